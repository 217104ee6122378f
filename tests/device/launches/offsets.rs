//! OpenCL's global offset.

use devcopy::{Context, Error, GlobalMut, LaunchConfig, Limit, Options, Result, UnsafeKernel};

use super::{is_cuda, load, over};
use crate::harness::{Outcome, refused, require};

tests![
    an_offset_moves_every_index,
    the_largest_offset_arrives_whole,
    recordings_and_residents_keep_each_offset,
    an_offset_is_refused_where_there_is_none,
];

type Indices = UnsafeKernel<GlobalMut<'static, [u64; 3]>>;

/// Each work-item writes its index.
const INDICES: [&str; 2] = [
    "kernel void test(global ulong (*out)[3]) {
        ulong at = 0;
        for (int d = 2; d >= 0; d--)
            at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        for (int d = 0; d < 3; d++) out[at][d] = get_global_id(d);
    }",
    "__global__ void test(unsigned long long (*out)[3]) {}",
];

/// Launches at most `len` work-items, and returns their indices.
fn indices(
    context: &Context,
    kernel: &Indices,
    config: LaunchConfig,
    len: usize,
) -> Result<Vec<[u64; 3]>> {
    let mut out = context.buffer(len)?;
    let queue = context.queue()?;
    // SAFETY: each work-item has an element of its own.
    unsafe { kernel.launch(&queue, config, out.view_mut()) }?;
    out.to_vec()
}

fn an_offset_moves_every_index(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let kernel = load(context, INDICES, &Options::new())?;
    let pair = LaunchConfig::new(2);
    for (config, expected) in [
        (pair.offset(5), [[5, 0, 0], [6, 0, 0]]),
        (pair, [[0, 0, 0], [1, 0, 0]]),
        (pair.offset([0, 0, 9]).group(1), [[0, 0, 9], [1, 0, 9]]),
        (LaunchConfig::new([1, 2]).offset(3), [[3, 0, 0], [3, 1, 0]]),
        (
            LaunchConfig::grid([1, 2], 1).offset([3, 7]),
            [[3, 7, 0], [3, 8, 0]],
        ),
        (LaunchConfig::new(0).offset(usize::MAX), [[0; 3]; 2]),
    ] {
        assert_eq!(
            indices(context, &kernel, config, 2)?,
            expected,
            "{config:?}"
        );
    }
    Ok(())
}

fn the_largest_offset_arrives_whole(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let kernel = load(context, INDICES, &Options::new())?;
    let run =
        |offset: [usize; 2]| indices(context, &kernel, LaunchConfig::new(2).offset(offset), 2);
    let [_, most] = over(run([usize::MAX, 0]), Limit::OffsetEnd);
    assert!(most >= i32::MAX as usize);
    assert_eq!(over(run([most - 1, 0]), Limit::OffsetEnd), [most + 1, most]);
    assert_eq!(over(run([0, most]), Limit::OffsetEnd), [most + 1, most]);
    let last = most as u64 - 1;
    assert_eq!(
        run([most - 2, most - 1])?,
        [[last - 1, last, 0], [last, last, 0]]
    );
    Ok(())
}

fn recordings_and_residents_keep_each_offset(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let kernel: Indices = load(context, INDICES, &Options::new())?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    let resident = kernel.resident()?;
    resident.store(out.view_mut())?;
    for offset in [4, 0, 9] {
        // SAFETY: the one work-item has an element.
        unsafe { resident.launch(&queue, LaunchConfig::new(1).offset(offset)) }?;
        assert_eq!(out.to_vec()?, [[offset as u64, 0, 0]]);
    }
    let mut recording = context.recording();
    // SAFETY: the one work-item has an element.
    let step = unsafe { recording.launch_unchecked(&kernel, LaunchConfig::new(1).offset([2, 3])) }?;
    recording.set(step, out.view_mut())?;
    recording.replay(&queue)?;
    assert_eq!(out.to_vec()?, [[2, 3, 0]]);
    Ok(())
}

fn an_offset_is_refused_where_there_is_none(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->ptr[0][0] = global_id(0) + 1; }";
    let functor = UnsafeKernel::functor(context, source, "test")?;
    let one = LaunchConfig::new(1);
    assert_eq!(indices(context, &functor, one.offset(0), 1)?, [[1, 0, 0]]);
    let mut kernels = vec![functor];
    if is_cuda(context) {
        kernels.push(load(context, INDICES, &Options::new())?);
    }
    for kernel in kernels {
        let launched = indices(context, &kernel, one.offset(1), 1);
        let error = refused(launched, &["no global offset"]);
        assert!(matches!(error, Error::Unsupported(_)));
    }
    Ok(())
}
