//! Builds the baseline's hand-written CUDA kernels, and compares their results with devcopy's.

use devcopy_bench::{Raw, RawKernel, RawMemory, Result};

/// The flag with which devcopy compiles a traced kernel, by default and with `fast_math`.
pub const EXACT: &str = "--fmad=false";
pub const FAST: &str = "--use_fast_math";

/// Builds the kernel of `source` that the macro `name` chooses. It may use `reduce.cuh`.
pub fn kernel(raw: &Raw, source: &str, name: &str, size: usize, flag: &str) -> Result<RawKernel> {
    let reduce = include_str!("reduce.cuh");
    let source = format!("#define {name}\n#define BLOCK {size}\n{reduce}{source}");
    Ok(raw.cuda_kernel(&source, &[flag])?.in_groups_of(size))
}

/// # Safety
///
/// `memory` holds at least `len` values.
pub unsafe fn read<T: bytemuck::Pod>(raw: &Raw, memory: RawMemory, len: usize) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); len];
    // SAFETY: the caller vouches for the length.
    unsafe { raw.download(bytemuck::cast_slice_mut(&mut values), memory) }?;
    Ok(values)
}

/// Fails unless the distance between two vectors is below `tolerance` times the norm of `expected`.
pub fn compare(rival: &str, found: &[f32], expected: &[f32], tolerance: f64) -> Result {
    let square = |x: f32| f64::from(x).powi(2);
    let errors = found.iter().zip(expected).map(|(a, b)| square(a - b));
    let squares = expected.iter().copied().map(square);
    let distance = (errors.sum::<f64>() / squares.sum::<f64>()).sqrt();
    if distance < tolerance {
        Ok(())
    } else {
        Err(format!("the result of \"{rival}\" is {distance:e} from the baseline's").into())
    }
}
