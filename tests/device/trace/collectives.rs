//! Reductions, scans, broadcasts and votes within a group, and atomics in group memory.

use devcopy::trace::{Group, Sym, Traced, Val, range, select, val, when};
use devcopy::{Context, Global, GlobalMut, GlobalOut, Kernel, Range, UnsafeKernel};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, refused};

tests!(
    collectives_keep_the_order,
    a_loop_runs_while_any_work_item_goes_on,
    an_unsafe_kernel_repeats_a_collective,
    atomics_in_group_memory_count_and_scatter,
    a_barrier_separates_two_rounds_of_atomics,
    only_votes_and_broadcasts_are_uniform,
);

/// The function `x ↦ a * x + b` on bytes, whose composition is not commutative. Two sums and a
/// parity go with it, so that every width of scalar is exchanged.
type Item = (i8, i8, f32, u64, bool);

fn compose(x: Item, y: Item) -> Item {
    let shift = x.1.wrapping_mul(y.0).wrapping_add(y.1);
    (
        x.0.wrapping_mul(y.0),
        shift,
        x.2 + y.2,
        x.3.wrapping_add(y.3),
        x.4 ^ y.4,
    )
}

fn compose_traced(x: Sym<Item>, y: Sym<Item>) -> Sym<Item> {
    (x.0 * y.0, x.1 * y.0 + y.1, x.2 + y.2, x.3 + y.3, x.4 ^ y.4)
}

fn collectives_keep_the_order(context: &Context) -> Outcome {
    // Whole warps, a last warp and a last team that lack lanes, and rows that are no whole teams.
    for size in [[1, 1], [64, 1], [37, 1], [7, 6]] {
        check_collectives(context, size)?;
    }
    Ok(())
}

fn check_collectives(context: &Context, size: [usize; 2]) -> Outcome {
    type Results = ([Item; 4], [bool; 2]);
    const FIRST: Item = (3, 5, 0.5, 7, true);
    let len = size[0] * size[1];
    let trace = |(from, to): Sym<(Global<Item>, GlobalOut<Results>)>, group: &mut Group| {
        let own = group.stripes(from, 1).get(0);
        let first = (
            val(FIRST.0),
            val(FIRST.1),
            val(FIRST.2),
            val(FIRST.3),
            val(FIRST.4),
        );
        let inclusive = group.inclusive_scan(own, compose_traced);
        let (exclusive, total) = group.exclusive_scan(first, own, compose_traced);
        let chosen = group.broadcast(own, (group.index() * 5).uniform());
        let votes = [group.any(own.2.eq(0.0)), group.all(own.2.lt(99.0))];
        group
            .stripes(to, 1)
            .set(0, ([inclusive, exclusive, total, chosen], votes));
    };
    let kernel = Kernel::trace_in_groups(context, size, trace)?;
    let item = any::<(i8, i8, u64, bool)>();
    let item = (item, 0..100_u8)
        .prop_map(|((a, b, wide, parity), sum)| (a | 1, b, sum.into(), wide, parity));
    for_random(
        4,
        prop::collection::vec(item, 3 * len),
        |items: Vec<Item>| {
            let from = context.buffer_from(&items)?;
            let mut to = context.buffer_filled(3 * len, &([FIRST; 4], [false; 2]))?;
            let kernel: &Kernel<(Global<Item>, GlobalOut<Results>)> = &kernel;
            kernel.launch(
                &context.queue()?,
                Range::groups(3),
                (from.view(), to.view_out()),
            )?;

            let mut expected = Vec::new();
            for (number, items) in items.chunks(len).enumerate() {
                let after_first = |end| items[..end].iter().copied().fold(FIRST, compose);
                let chosen = items[(number * 5).min(len - 1)];
                let any = items.iter().any(|item| item.2 == 0.0);
                let all = items.iter().all(|item| item.2 < 99.0);
                expected.extend((0..len).map(|local| {
                    let inclusive = items[1..=local].iter().copied().fold(items[0], compose);
                    (
                        [inclusive, after_first(local), after_first(len), chosen],
                        [any, all],
                    )
                }));
            }
            assert_eq!(to.to_vec()?, expected, "{size:?}");
            Ok(())
        },
    )
}

fn an_unsafe_kernel_repeats_a_collective(context: &Context) -> Outcome {
    type Counts<'a> = (Global<'a, usize>, GlobalOut<'a, u32>, usize);
    let kernel = UnsafeKernel::<Counts>::trace_in_groups(context, [4], |(from, to, k), group| {
        let label = from.iter().unwrap_or(k);
        group.repeat(k.uniform(), |group, cluster| {
            let count = group.reduce(label.eq(cluster).cast::<u32>(), |a, b| a + b);
            when(group.local().eq(0), || {
                // SAFETY: each launch promises that `to` has `k` elements for each group.
                unsafe { to.set_unchecked(group.index() * k + cluster, count) }
            });
        });
    })?;
    let labels = context.buffer_from(&[2, 0, 2, 2, 1, 1])?;
    let mut counts = context.buffer(6)?;
    let queue = context.queue()?;
    // SAFETY: there are two groups, and `counts` has three elements for each.
    unsafe { kernel.launch(&queue, 6, (labels.view(), counts.view_out(), 3)) }?;
    assert_eq!(counts.to_vec()?, [1, 0, 3, 0, 2, 0]);
    Ok(())
}

fn a_loop_runs_while_any_work_item_goes_on(context: &Context) -> Outcome {
    const SIZE: usize = 40;
    // Each turn takes 1 from the greatest numbers, until all are below the round's limit.
    let kernel = Kernel::<GlobalMut<u32>>::trace_in_groups(context, [SIZE], |data, group| {
        let own = group.stripes(data, 1);
        let last = group.fold(2, own.get(0), |group, x, round| {
            let limit = 8 - 3 * round.cast::<u32>();
            group.while_any(
                x,
                |x| x.ge(limit),
                |group, x| {
                    let most = group.reduce(x, Val::max);
                    select(x.eq(most), x - 1, x)
                },
            )
        });
        own.set(0, last);
    })?;
    let queue = context.queue()?;
    let values = (1..12_u32).prop_flat_map(|end| prop::collection::vec(0..end, 1..3 * SIZE));
    for_random(6, values, |values| {
        let mut data = context.buffer_from(&values)?;
        kernel.run(&queue, data.view_mut())?;
        let expected: Vec<_> = values.iter().map(|&x| x.min(4)).collect();
        assert_eq!(data.to_vec()?, expected);
        Ok(())
    })
}

fn atomics_in_group_memory_count_and_scatter(context: &Context) -> Outcome {
    const SIZE: usize = 48;
    type Functor<'a> = (Global<'a, u8>, GlobalOut<'a, (u32, f32)>);
    let kernel = Kernel::<Functor>::trace_in_groups(context, [SIZE], |(keys, to), group| {
        let key = group.stripes(keys, 1).get(0);
        let counts = group.share([val(0_u32)]).barrier(group).atomics(group);
        let marks = group.share([val(-1.0_f32)]).barrier(group).atomics(group);
        range().for_each(|_| {
            counts.fetch_add(key, 1);
            marks.store(key, key.cast::<f32>());
        });
        let counts = counts.barrier(group);
        let marks = marks.barrier(group);
        let local = group.local();
        group
            .stripes(to, 1)
            .set(0, (counts.get(local), marks.get(local)));
    })?;
    for_random(5, prop::collection::vec(0..SIZE as u8, SIZE), |keys| {
        let from = context.buffer_from(&keys)?;
        let mut to = context.buffer_filled(SIZE, &(0, 0.0))?;
        kernel.launch(&context.queue()?, SIZE, (from.view(), to.view_out()))?;
        let expected = (0..SIZE as u8).map(|bin| {
            let count = keys.iter().filter(|&&key| key == bin).count() as u32;
            (count, if count > 0 { bin.into() } else { -1.0 })
        });
        assert_eq!(to.to_vec()?, expected.collect::<Vec<_>>());
        Ok(())
    })
}

fn a_barrier_separates_two_rounds_of_atomics(context: &Context) -> Outcome {
    let kernel = Kernel::<GlobalOut<u32>>::trace_in_groups(context, [128], |seen, group| {
        let count = group.share([val(0_u32)]).barrier(group).atomics(group);
        count.fetch_add(0, 1);
        let count = count.barrier(group).atomics(group);
        seen.iter_mut().for_each(|seen| seen.set(count.load(0)));
    })?;
    let mut seen = context.buffer(128)?;
    kernel.run(&context.queue()?, seen.view_out())?;
    assert_eq!(seen.to_vec()?, [128; 128]);
    Ok(())
}

fn only_votes_and_broadcasts_are_uniform(_: &Context) -> Outcome {
    let trace = |make: fn(&mut Group, Val<usize>) -> Val<usize>| {
        Traced::<u8>::in_groups([8], |_, group| _ = make(group, group.local()).uniform())
    };
    trace(|group, own| group.any(own.eq(1)).cast())?;
    trace(|group, own| group.broadcast(own, 3))?;
    // An operator may use a value that differs between work-items, as this one does.
    let reduced = trace(|group, own| group.reduce(own, |a, b| a + b + own));
    refused(reduced, &["may differ within a group"]);
    let loaded = trace(|group, own| {
        let slots = group.share([own]).barrier(group).atomics(group);
        slots.load(0)
    });
    refused(loaded, &["may differ within a group"]);
    Ok(())
}
