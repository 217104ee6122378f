//! Which work-items run.

use devcopy::{Context, GlobalMut, Options, Range};

use super::{SAXPY, Saxpy};
use crate::harness::{Outcome, is_simulator, load, refused, require};

tests![
    exactly_the_range_runs,
    a_fixed_group_runs_whole,
    empty_ranges_and_buffers_do_nothing,
    ranges_that_do_not_suit_the_kernel_are_refused,
    the_largest_group_of_the_device_runs,
    a_free_group_suits_a_long_second_axis,
    a_range_that_cannot_be_counted_is_refused,
];

/// Counts the work-items that run, counts those that are in range, adds up the linear indices of
/// those in range, and counts inconsistent indices.
const COUNT: &str = "DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    atomic_inc(f->ptr);
    if (!in_range()) return;
    atomic_inc(f->ptr + 1);
    ulong row = global_id(1) + range_size(1) * global_id(2);
    atomic_add(f->ptr + 2, (uint)(global_id(0) + range_size(0) * row));
    for (int d = 0; d < 3; d++) {
        ulong expected = group_id(d) * local_size(d) + local_id(d);
        if (global_id(d) != expected || group_id(d) >= group_count(d)) atomic_inc(f->ptr + 3);
    }
}";

fn check(context: &Context, options: Options, cases: &[(Range, u32, u32)]) -> Outcome {
    let kernel = load::<GlobalMut<u32>>(context, COUNT, &options)?;
    let queue = context.queue()?;
    for &(range, ran, inside) in cases {
        let mut counts = context.buffer(4)?;
        kernel.launch(&queue, range, counts.view_mut())?;
        assert_eq!(
            counts.to_vec()?,
            [ran, inside, inside * (inside - 1) / 2, 0],
            "{range:?}"
        );
    }
    Ok(())
}

fn exactly_the_range_runs(context: &Context) -> Outcome {
    check(
        context,
        Options::new(),
        &[1, 255, 256, 257].map(|len| (Range::from(len), len as u32, len as u32)),
    )?;
    let shapes = [
        ([7, 5, 3].into(), 105, 105),
        ([1, 300].into(), 300, 300),
        (9.into(), 9, 9),
    ];
    check(context, Options::new().dimensions(3), &shapes)
}

fn a_fixed_group_runs_whole(context: &Context) -> Outcome {
    check(
        context,
        Options::new().group(6),
        &[(13.into(), 18, 13), (Range::groups(2), 12, 12)],
    )?;
    let shapes = [
        ([5, 3, 1].into(), 8 * 4 * 3, 15),
        (Range::groups([2, 1, 2]), 96, 96),
    ];
    check(context, Options::new().group([4, 2, 3]), &shapes)
}

fn empty_ranges_and_buffers_do_nothing(context: &Context) -> Outcome {
    let kernel = load::<Saxpy>(context, SAXPY, &Options::new().dimensions(2))?;
    let queue = context.queue()?;
    let none = context.buffer_from::<f32>(&[])?;
    let ones = context.buffer_from(&[1.0; 2])?;
    let mut no_target = context.buffer::<f32>(0)?;
    let mut y = context.buffer_from(&[5.0; 2])?;
    kernel.launch(&queue, 0, Saxpy::new(ones.view(), y.view_mut(), 1.0))?;
    kernel.launch(
        &queue,
        [usize::MAX, 0],
        Saxpy::new(ones.view(), y.view_mut(), 1.0),
    )?;
    kernel.launch(&queue, 2, Saxpy::new(none.view(), y.view_mut(), 1.0))?;
    kernel.launch(
        &queue,
        2,
        Saxpy::new(ones.view().range(2..)?, y.view_mut(), 1.0),
    )?;
    kernel.launch(
        &queue,
        2,
        Saxpy::new(ones.view(), no_target.view_mut(), 1.0),
    )?;
    assert_eq!((y.to_vec()?, no_target.to_vec()?), (vec![5.0; 2], vec![]));
    Ok(())
}

fn ranges_that_do_not_suit_the_kernel_are_refused(context: &Context) -> Outcome {
    let kernel = load::<GlobalMut<u32>>(context, COUNT, &Options::new())?;
    let queue = context.queue()?;
    let mut counts = context.buffer(4)?;
    refused(
        kernel.launch(&queue, [2, 2], counts.view_mut()),
        &["dimensions: 2", "limit of 1"],
    );
    refused(
        kernel.launch(&queue, Range::groups(1), counts.view_mut()),
        &["Options::group"],
    );
    refused(
        kernel.launch(&queue, usize::MAX, counts.view_mut()),
        &["groups along one axis", "2147483647"],
    );
    assert_eq!(counts.to_vec()?, [0; 4]);

    let most = context.device().max_group_size();
    let try_load = |options| load::<GlobalMut<u32>>(context, COUNT, &options);
    refused(
        try_load(Options::new().group(most + 1)),
        &[&(most + 1).to_string(), &most.to_string()],
    );
    refused(
        try_load(Options::new().group([usize::MAX, 2])),
        &["work-items in a group"],
    );
    refused(try_load(Options::new().group([4, 0])), &["no work-items"]);
    refused(try_load(Options::new().dimensions(4)), &["dimensions: 4"]);
    refused(try_load(Options::new().dimensions(0)), &["0 dimensions"]);
    refused(
        try_load(Options::new().dimensions(1).group([2, 2])),
        &["at least 2"],
    );
    Ok(())
}

fn the_largest_group_of_the_device_runs(context: &Context) -> Outcome {
    let most = context.device().max_group_size().min(1024);
    check(
        context,
        Options::new().group(most),
        &[(5.into(), most as u32, 5)],
    )
}

fn a_free_group_suits_a_long_second_axis(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that is quick enough")?;
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->ptr[global_id(1) * 256 + global_id(0)] += 1;
    }";
    let kernel = load::<GlobalMut<u8>>(context, source, &Options::new().dimensions(2))?;
    let mut visits = context.buffer(256 * 70_000)?;
    kernel.launch(&context.queue()?, [256, 70_000], visits.view_mut())?;
    assert!(visits.to_vec()? == vec![1; 256 * 70_000]);
    Ok(())
}

fn a_range_that_cannot_be_counted_is_refused(context: &Context) -> Outcome {
    let kernel = load::<GlobalMut<u32>>(context, COUNT, &Options::new().dimensions(3))?;
    let queue = context.queue()?;
    let mut counts = context.buffer(4)?;
    for range in [[1 << 30, 1 << 30, 1 << 12], [1 << 38, 1 << 15, 1 << 15]] {
        refused(
            kernel.launch(&queue, range, counts.view_mut()),
            &["over the limit"],
        );
    }
    assert_eq!(counts.to_vec()?, [0; 4]);
    Ok(())
}
