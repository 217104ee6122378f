//! Traced kernels that need much private memory, or a very long range.

#![forbid(unsafe_code)]

use devcopy::trace::{Group, Sym, global_id, pick, range, val, when};
use devcopy::{Context, Error, GlobalMut, Kernel, Limit, Result};

use crate::harness::{Outcome, in_own_process, is_simulator, refused, require};

tests![
    a_free_group_shrinks_until_its_private_memory_fits,
    a_fixed_group_runs_within_its_stack_or_is_refused,
    a_range_may_be_long_on_any_axis,
    a_range_may_be_deeper_than_any_group_can_cover,
    groups_are_numbered_along_a_long_axis,
];

type Numbers<'a> = GlobalMut<'a, u64>;

/// Adds 1, by way of a private array.
fn through_an_array(y: Sym<Numbers>, len: usize) {
    y.iter_mut().for_each(|mut y| {
        let array: Vec<_> = (0..len)
            .map(|i| if i % 2 == 0 { *y } else { *y + 1 })
            .collect();
        *y = pick(&array, *y % 7 * 2 + 1, val(0));
    });
}

/// Adds 1, by way of values that all live across a barrier.
fn across_a_barrier(y: Sym<Numbers>, group: &mut Group, count: u64) {
    let own = group.stripes(y, 1);
    let first = own.get(0);
    let mut values = Vec::new();
    let mut value = first;
    for _ in 0..count {
        values.push(value);
        value = value * value + 3;
    }
    // The compiler cannot know that this is zero, so it must keep every value.
    let zero = group.share([val(0_u8)]).barrier(group).get(0).cast::<u64>();
    let mut sum = first + 1;
    for value in values {
        sum += value & zero;
    }
    own.set(0, sum);
}

/// Launches a kernel that adds 1. If the kernel overflows a CPU's stack, it either ends the process
/// or writes to nearby allocations, which are checked.
fn assert_adds_one(context: &Context, kernel: &Kernel<Numbers<'static>>) -> Outcome {
    let kernel: &Kernel<Numbers> = kernel;
    let bystanders: Vec<Vec<u64>> = (0..64).map(|_| vec![0; 1 << 17]).collect();
    let mut y = context.buffer_from(&[0xbad; 4096])?;
    kernel.launch(&context.queue()?, 4096, y.view_mut())?;
    assert!(y.to_vec()? == [0xbae; 4096]);
    let mut words = std::hint::black_box(&bystanders).iter().flatten();
    assert!(words.all(|&word| word == 0));
    Ok(())
}

fn a_free_group_shrinks_until_its_private_memory_fits(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that is quick enough")?;
    in_own_process("a_free_group_shrinks_until_its_private_memory_fits", || {
        let kernel = Kernel::trace(context, |y| through_an_array(y, 4400))?;
        assert_adds_one(context, &kernel)
    })
}

fn a_fixed_group_runs_within_its_stack_or_is_refused(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that is quick enough")?;
    in_own_process("a_fixed_group_runs_within_its_stack_or_is_refused", || {
        let largest = context.device().max_group_size().min(4096);
        let loads: [&dyn Fn(usize) -> Result<Kernel<Numbers<'static>>>; 2] = [
            &|size| Kernel::trace_in_groups(context, [size], |y, _| through_an_array(y, 512)),
            &|size| {
                Kernel::trace_in_groups(context, [size], |y, group| across_a_barrier(y, group, 300))
            },
        ];
        for load in loads {
            // The largest group that loads is the most likely to overflow.
            let mut size = largest;
            let kernel = loop {
                match load(size) {
                    Err(Error::OverLimit {
                        limit: Limit::PrivateMemory | Limit::GroupSize,
                        ..
                    }) => size /= 2,
                    loaded => break loaded?,
                }
            };
            assert!(size >= 128, "only groups of {size} load");
            assert_adds_one(context, &kernel)?;
            if context.device().platform().contains("PoCL") && size < largest {
                refused(load(largest), &["private memory", "smaller group"]);
            }
        }
        Ok(())
    })
}

/// CUDA allows only 65,535 groups along the second and third axes.
fn a_range_may_be_long_on_any_axis(context: &Context) -> Outcome {
    type Positions<'a> = GlobalMut<'a, [u32; 3]>;
    require(!is_simulator(context), "a device that is quick enough")?;
    let mark = |positions: Sym<Positions>| {
        positions.iter_mut().for_each(|mut position| {
            *position = [0, 1, 2].map(|axis| position[axis] + global_id(axis).cast())
        });
    };
    let free = Kernel::<Positions>::trace(context, mark)?;
    let fixed =
        Kernel::<Positions>::trace_in_groups(context, [2, 2, 1], |positions, _| mark(positions))?;
    let queue = context.queue()?;
    for [x, y, z] in [[3, 140_001, 2], [3, 2, 70_000], [5, 4, 3]] {
        let expected: Vec<_> = (0..x * y * z)
            .map(|i| [i % x, i / x % y, i / x / y].map(|along| along as u32))
            .collect();
        for kernel in [&free, &fixed] {
            let kernel: &Kernel<Positions> = kernel;
            let mut positions = context.buffer(x * y * z)?;
            kernel.launch(&queue, [x, y, z], positions.view_mut())?;
            assert!(positions.to_vec()? == expected, "over {:?}", [x, y, z]);
        }
    }
    Ok(())
}

/// Even the deepest groups would need more than 65,535 groups along the third axis.
fn a_range_may_be_deeper_than_any_group_can_cover(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that is quick enough")?;
    let queue = context.queue()?;
    let count = Kernel::<GlobalMut<u32>>::trace(context, |counts| {
        let counts = counts.into_atomic();
        range().for_each(|_| {
            when((global_id(2) % 1_000_000).eq(999_999), || {
                counts.fetch_add(global_id(2) / 1_000_000, 1);
            });
        });
    })?;
    let mut counts = context.buffer(6)?;
    count.launch(&queue, [2, 1, 5_000_000], counts.view_mut())?;
    assert_eq!(counts.to_vec()?, [2, 2, 2, 2, 2, 0]);
    Ok(())
}

fn groups_are_numbered_along_a_long_axis(context: &Context) -> Outcome {
    require(!is_simulator(context), "a device that is quick enough")?;
    let queue = context.queue()?;
    let number = Kernel::<GlobalMut<u32>>::trace_in_groups(context, [1, 2], |numbers, group| {
        let index = group.index();
        group
            .leader(numbers)
            .for_each(|mut number| *number += index.cast::<u32>());
    })?;
    let mut numbers = context.buffer(210_000)?;
    number.launch(&queue, [3, 140_000], numbers.view_mut())?;
    assert!(numbers.to_vec()?.into_iter().eq(0..210_000));
    Ok(())
}
