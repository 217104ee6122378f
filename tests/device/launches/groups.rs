//! A group size for each launch.

use devcopy::{Context, GlobalMut, LaunchConfig, Limit, Options, Range, Result, UnsafeKernel};

use super::{is_cuda, load, over};
use crate::harness::{Outcome, both_transports, refused, require};

tests![
    each_launch_has_its_own_group,
    a_functor_runs_exactly_its_range_in_any_group,
    a_fixed_group_takes_no_other,
    a_group_past_a_limit_is_refused,
    the_sources_bounds_hold_for_each_launch,
    recordings_and_residents_keep_each_group,
];

type Counter = UnsafeKernel<GlobalMut<'static, u32>>;

/// Counts the work-items that run. The first of them also writes the size of its group.
const COUNT: [&str; 2] = [
    "kernel void test(global uint *out) {
        if (atomic_inc(out) == 0) for (int d = 0; d < 3; d++) out[1 + d] = get_local_size(d);
    }",
    "__global__ void test(unsigned *out) {
        if (atomicAdd(out, 1) == 0) out[1] = blockDim.x, out[2] = blockDim.y, out[3] = blockDim.z;
    }",
];

/// The same for a functor, which counts only the work-items that are in range.
const COUNT_IN_RANGE: &str = "DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    if (in_range() && atomic_inc(f->ptr) == 0)
        for (int d = 0; d < 3; d++) f->ptr[1 + d] = local_size(d);
}";

fn count(context: &Context, kernel: &Counter, config: LaunchConfig) -> Result<Vec<u32>> {
    let mut out = context.buffer(4)?;
    let queue = context.queue()?;
    // SAFETY: the kernels write four numbers, and only one work-item writes the last three.
    unsafe { kernel.launch(&queue, config, out.view_mut()) }?;
    out.to_vec()
}

fn each_launch_has_its_own_group(context: &Context) -> Outcome {
    let kernel = load(context, COUNT, &Options::new())?;
    for (config, expected) in [
        (LaunchConfig::new(60).group(6), [60, 6, 1, 1]),
        (LaunchConfig::new(60).group(20), [60, 20, 1, 1]),
        (LaunchConfig::grid(3, 32), [96, 32, 1, 1]),
        (LaunchConfig::new([8, 6]).group([4, 3]), [48, 4, 3, 1]),
        (LaunchConfig::new([8, 3, 2]).group(4), [48, 4, 1, 1]),
        (LaunchConfig::grid(2, [2, 3, 4]), [48, 2, 3, 4]),
        (LaunchConfig::new(7), [7, 7, 1, 1]),
        (LaunchConfig::new([0, 5]).group([4, 4]), [0; 4]),
        (LaunchConfig::grid(0, 8), [0; 4]),
    ] {
        assert_eq!(count(context, &kernel, config)?, expected, "{config:?}");
    }
    refused(
        count(context, &kernel, LaunchConfig::new(61).group(6)),
        &["[61, 1, 1]", "[6, 1, 1]", "round the range up"],
    );
    Ok(())
}

fn a_functor_runs_exactly_its_range_in_any_group(context: &Context) -> Outcome {
    // Without the test, only the prelude keeps the spare work-items from counting.
    let source = COUNT_IN_RANGE.replace("in_range() && ", "");
    for options in both_transports(Options::new().dimensions(2)) {
        let kernel = UnsafeKernel::functor_with(context, &source, "test", &options)?;
        for (config, expected) in [
            (LaunchConfig::new(61).group(6), [61, 6, 1, 1]),
            (LaunchConfig::new([5, 7]).group([4, 3]), [35, 4, 3, 1]),
            (LaunchConfig::grid([2, 2], [4, 3]), [48, 4, 3, 1]),
        ] {
            assert_eq!(count(context, &kernel, config)?, expected, "{config:?}");
        }
        let deep = LaunchConfig::new(8).group([2, 2, 2]);
        assert_eq!(
            over(count(context, &kernel, deep), Limit::Dimensions),
            [3, 2]
        );
    }
    Ok(())
}

fn a_fixed_group_takes_no_other(context: &Context) -> Outcome {
    let options = Options::new().group(8);
    let functor = UnsafeKernel::functor_with(context, COUNT_IN_RANGE, "test", &options)?;
    for (kernel, counted) in [(functor, 13), (load(context, COUNT, &options)?, 16)] {
        let same = LaunchConfig::new(13).group(8);
        assert_eq!(count(context, &kernel, same)?, [counted, 8, 1, 1]);
        refused(
            count(context, &kernel, LaunchConfig::new(16).group(4)),
            &["[8, 1, 1]", "[4, 1, 1]"],
        );
    }
    Ok(())
}

fn a_group_past_a_limit_is_refused(context: &Context) -> Outcome {
    let kernel: Counter = load(context, COUNT, &Options::new())?;
    let run = |group: [usize; 3]| count(context, &kernel, LaunchConfig::grid(1, group));
    let most = kernel.attributes().max_group_size;
    assert_eq!(run([most, 1, 1])?, [most, most, 1, 1].map(|n| n as u32));
    assert_eq!(
        over(run([most + 1, 1, 1]), Limit::GroupSize),
        [most + 1, most]
    );
    over(run([usize::MAX, 2, 1]), Limit::GroupSize);
    refused(run([4, 0, 1]), &["no work-items"]);
    let deepest = context.device().max_group_extent()[2];
    if deepest < most {
        assert_eq!(
            over(run([1, 1, deepest + 1]), Limit::GroupExtent),
            [deepest + 1, deepest]
        );
    }
    let endless = LaunchConfig::new(Range::groups(usize::MAX)).group(2);
    over(count(context, &kernel, endless), Limit::GroupCount);
    Ok(())
}

fn the_sources_bounds_hold_for_each_launch(context: &Context) -> Outcome {
    require(context.device().max_group_size() >= 256, "groups of 256")?;
    let opencl = format!(
        "__attribute__((reqd_work_group_size(16, 16, 1))) {}",
        COUNT[0]
    );
    let cuda = COUNT[1].replace("void", "void __launch_bounds__(256)");
    let kernel: Counter = load(context, [&opencl, &cuda], &Options::new())?;
    assert_eq!(kernel.attributes().max_group_size, 256);
    let tiles = LaunchConfig::new([32, 16]);
    assert_eq!(
        count(context, &kernel, tiles.group([16, 16]))?,
        [512, 16, 16, 1]
    );
    let larger = count(context, &kernel, tiles.group([32, 16]));
    if is_cuda(context) {
        assert_eq!(over(larger, Limit::GroupSize), [512, 256]);
    } else {
        refused(larger, &["[16, 16, 1]", "[32, 16, 1]"]);
        assert_eq!(count(context, &kernel, tiles)?, [512, 16, 16, 1]);
        assert_eq!(kernel.attributes().fixed_group, Some([16, 16, 1]));
    }
    Ok(())
}

fn recordings_and_residents_keep_each_group(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let staged = Options::new().staged();
    let functor: Counter = UnsafeKernel::functor_with(context, COUNT_IN_RANGE, "test", &staged)?;
    for kernel in [functor, load(context, COUNT, &Options::new())?] {
        let mut recording = context.recording();
        let resident = kernel.resident()?;
        let mut recorded = Vec::new();
        for size in [3, 4, 6] {
            let config = LaunchConfig::new(12).group(size);
            let expected = [12, size as u32, 1, 1];
            let mut out = context.buffer(4)?;
            resident.store(out.view_mut())?;
            // SAFETY: as in `count`.
            unsafe { resident.launch(&queue, config) }?;
            assert_eq!(out.to_vec()?, expected);

            let mut out = context.buffer(4)?;
            // SAFETY: as in `count`.
            let step = unsafe { recording.launch_unchecked(&kernel, config) }?;
            recording.set(step, out.view_mut())?;
            recorded.push((out, expected));
        }
        recording.replay(&queue)?;
        for (out, expected) in recorded {
            assert_eq!(out.to_vec()?, expected);
        }
    }
    Ok(())
}
