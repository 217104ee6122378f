//! Applies SiLU to a permuted tensor of halves with candle's `usilu_f16`, which then takes its
//! strided path.

use devcopy::{Context, LaunchConfig, Program};
use devcopy_bench::Result;
use half::f16;

use super::{Tolerance, numbers};
use crate::Outcome;
use crate::code_base::File;
use crate::signatures::candle::Unary;

pub const FILE: &str = "unary.cu";
const KERNEL: &str = "usilu_f16";

/// A contiguous tensor of 29 by 67 by 53, seen with its last axis first.
const EXTENTS: [usize; 3] = [53, 29, 67];
const STRIDES: [usize; 3] = [1, 67 * 53, 53];

/// The kernel rounds to a half after the exponential, the sum and the quotient. Each may be off by
/// a whole step, which is at most 2⁻¹⁰ of the value, or 2⁻²⁴ near zero.
const TOLERANCE: Tolerance = Tolerance {
    absolute: 1e-6,
    relative: 3e-3,
};

pub fn run(context: &Context, file: &File) -> Result<Outcome> {
    if !context.device().has_halves() {
        return Ok(Outcome::Skipped("the device has no halves".into()));
    }
    let program = Program::with_options(context, &file.text, &file.options())?;
    let silu = program.kernel::<Unary<f16>>(KERNEL)?;

    let count: usize = EXTENTS.iter().product();
    let values = numbers(5, count, -6.0, 6.0);
    let values: Vec<_> = values.into_iter().map(f16::from_f32).collect();
    let input = context.buffer_from(&values)?;
    let info = [EXTENTS, STRIDES].map(|list| list.map(|number| number as u64));
    let info = context.buffer_from(info.as_flattened())?;
    let mut output = context.buffer::<f16>(count)?;
    let arguments = Unary {
        numel: count as u64,
        num_dims: EXTENTS.len() as u64,
        info: Some(info.view()),
        inp: Some(input.view()),
        out: output.view_mut(),
    };
    let threads = silu.attributes().max_group_size;
    let config = LaunchConfig::grid(count.div_ceil(threads), threads);
    let queue = context.queue()?;
    // SAFETY: the strides permute the `count` elements of the input, and each thread below `count`
    // writes its own element of the output.
    unsafe { silu.launch(&queue, config, arguments) }?;

    let found: Vec<_> = output.to_vec()?.into_iter().map(f32::from).collect();
    Ok(TOLERANCE.judge(KERNEL, &found, &permuted_silu(&values)))
}

/// `x / (1 + e⁻ˣ)` of each element, in the row-major order of the permuted tensor.
fn permuted_silu(values: &[f16]) -> Vec<f64> {
    let mut results = Vec::new();
    for i in 0..EXTENTS[0] {
        for j in 0..EXTENTS[1] {
            for k in 0..EXTENTS[2] {
                let x = f64::from(values[i * STRIDES[0] + j * STRIDES[1] + k * STRIDES[2]]);
                results.push(x / (1.0 + (-x).exp()));
            }
        }
    }
    results
}
