//! Group memory and its barriers. Oclgrind sees a barrier that is missing, and the counts here one
//! too many.

use devcopy::trace::{Group, Sym, Traced, Val, fold, global_id, val, when};
use devcopy::{Context, Global, GlobalMut, GlobalOut, Kernel};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, refused};

tests!(
    the_ragged_end_reaches_the_barrier,
    a_tiled_product_reuses_its_memory,
    random_changes_of_hands_match_a_model,
    what_is_read_before_a_barrier_outlasts_a_write,
    only_needed_barriers_are_emitted,
    groups_past_a_limit_are_refused,
);

fn the_ragged_end_reaches_the_barrier(context: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, u32>, GlobalOut<'a, u32>, GlobalMut<'a, u32>);
    let kernel = Kernel::<Functor>::trace_in_groups(context, [6], |(from, to, lasts), group| {
        let own = from
            .iter()
            .map(|value| (value, val(true)))
            .unwrap_or((val(77), val(false)));
        let all = group.share([own]).barrier(group);
        to.iter_mut()
            .for_each(|to| to.set(all.get(5 - group.local()).0));
        group
            .leader(lasts)
            .for_each(|mut last| *last += all.get(5).1.cast::<u32>() + all.get_or(6, own).0);
    })?;
    let queue = context.queue()?;
    for_random(20, [0..30_usize, 0..30], |[range, len]| {
        let from = context.buffer_from(&(0..len as u32).collect::<Vec<_>>())?;
        let mut to = context.buffer(len)?;
        let mut lasts = context.buffer(3)?;
        kernel.launch(
            &queue,
            range,
            (from.view(), to.view_out(), lasts.view_mut()),
        )?;
        let value = |at: usize| if at < range.min(len) { at as u32 } else { 77 };
        let mirrored = (0..len).map(|at| {
            if at < range {
                value(at / 6 * 6 + 5 - at % 6)
            } else {
                0
            }
        });
        assert_eq!(to.to_vec()?, mirrored.collect::<Vec<_>>());
        let last = |first| {
            if first < range {
                u32::from(value(first + 5) != 77) + value(first)
            } else {
                0
            }
        };
        assert_eq!(lasts.to_vec()?, [0, 6, 12].map(last));
        Ok(())
    })
}

fn a_tiled_product_reuses_its_memory(context: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, i32>, GlobalOut<'a, i32>, usize);
    let traced = Traced::<Functor>::in_groups([4, 4], |(a, square, n), group| {
        let a = a.grid(n);
        let [x, y, _] = group.local_axes();
        let sum = group.fold(n.div_ceil(4).uniform(), val(0), |group, sum, step| {
            let left = group
                .share([a.get(step * 4 + x, global_id(1))])
                .barrier(group);
            let right = group
                .share([a.get(global_id(0), step * 4 + y)])
                .barrier(group);
            fold(4, sum, |sum, k| {
                sum + left.get(y * 4 + k) * right.get(k * 4 + x)
            })
        });
        square.grid(n).cells().for_each(|cell| cell.set(sum));
    })?;
    assert_eq!(
        barriers(&traced),
        2,
        "one for both tiles, and one before the next round: {traced}"
    );
    let kernel = traced.build(context)?;
    let queue = context.queue()?;
    for n in [0, 1, 4, 11] {
        let a: Vec<i32> = (0..n * n).map(|at| at as i32 % 17 - 8).collect();
        let mut square = context.buffer(n * n)?;
        kernel.launch(
            &queue,
            [n, n],
            (context.buffer_from(&a)?.view(), square.view_out(), n),
        )?;
        let cell = |at: usize| {
            (0..n)
                .map(|k| a[at / n * n + k] * a[k * n + at % n])
                .sum::<i32>()
        };
        assert!(square.to_vec()?.into_iter().eq((0..n * n).map(cell)), "{n}");
    }
    Ok(())
}

fn what_is_read_before_a_barrier_outlasts_a_write(context: &Context) -> Outcome {
    let kernel = Kernel::<GlobalMut<u32>>::trace_in_groups(context, [4], |data, group| {
        // A checked read is a branch, which hides the load from a compiler that would repeat it.
        // SAFETY: the one launch has an element for each work-item, which alone uses it.
        let get = || unsafe { data.get_unchecked(global_id(0)) };
        // SAFETY: as above.
        let set = |value| unsafe { data.set_unchecked(global_id(0), value) };
        let old = get();
        set(val(100));
        let all = group.share([old]).barrier(group);
        let neighbour = all.get(3 - group.local());
        let slots = all.stripes(group);
        slots.set(0, val(200));
        let last = slots.barrier(group).get(0);
        set(get() + last + 10 * old + neighbour);
    })?;
    let mut data = context.buffer_from(&[1, 2, 3, 4])?;
    kernel.launch(&context.queue()?, 4, data.view_mut())?;
    assert_eq!(data.to_vec()?, [314, 323, 332, 341]);
    Ok(())
}

const SIZE: usize = 4;
const EACH: usize = 4;

/// Each work-item may read a slot, takes its own slots anew, and may write those. All that may be
/// in a loop.
#[derive(Clone, Copy, Debug)]
struct Round {
    reads: bool,
    /// 0 for stripes, 1 for blocks, and else pairs with this mask, less 2.
    owners: usize,
    writes: bool,
    passes: Option<usize>,
}

impl Round {
    fn trace(
        self,
        group: &mut Group,
        all: devcopy::trace::Reader<Val<u32>>,
    ) -> devcopy::trace::Reader<Val<u32>> {
        let seen = if self.reads {
            all.get((group.local() * 5 + 3) % (SIZE * EACH))
        } else {
            val(1)
        };
        let own = match self.owners {
            0 => all.stripes(group),
            1 => all.blocks(group),
            mask => all.pairs(group, mask - 2),
        };
        for k in (0..=EACH).filter(|_| self.writes) {
            when(group.local().ne(k), || {
                own.set(k, own.get(k) * 3 + seen + group.local().cast::<u32>())
            });
        }
        own.barrier(group)
    }

    fn model(self, all: &mut [u32]) {
        let before = all.to_vec();
        for (local, k) in (0..SIZE * EACH)
            .map(|at| (at / EACH, at % EACH))
            .filter(|(local, k)| local != k)
        {
            let slot = match self.owners {
                0 => k * SIZE + local,
                1 => local * EACH + k,
                mask => {
                    let mask = (mask - 2).max(1);
                    let low = (0..)
                        .filter(|low| low ^ mask > *low)
                        .nth(k / 2 * SIZE + local)
                        .unwrap();
                    if k % 2 == 0 { low } else { low ^ mask }
                }
            };
            let seen = if self.reads {
                before[(local * 5 + 3) % (SIZE * EACH)]
            } else {
                1
            };
            if let Some(value) = all.get_mut(slot).filter(|_| self.writes) {
                *value = value
                    .wrapping_mul(3)
                    .wrapping_add(seen)
                    .wrapping_add(local as u32);
            }
        }
    }
}

fn random_changes_of_hands_match_a_model(context: &Context) -> Outcome {
    let owners = prop_oneof![0..2_usize, 2..22_usize];
    let round = (
        any::<bool>(),
        owners,
        prop::bool::weighted(0.7),
        prop::option::weighted(0.3, 0..3_usize),
    )
        .prop_map(|(reads, owners, writes, passes)| Round {
            reads,
            owners,
            writes,
            passes,
        });
    let queue = context.queue()?;
    let cases = if crate::harness::is_simulator(context) {
        30
    } else {
        3
    };
    for_random(cases, prop::collection::vec(round, 1..7), |rounds| {
        let kernel = Kernel::<(GlobalMut<u32>, usize)>::trace_in_groups(
            context,
            [SIZE],
            |(data, zero), group| {
                let data = group.stripes(data, EACH);
                let mut all = group.share_with(EACH, |k| data.get(k)).barrier(group);
                for round in &rounds {
                    all = match round.passes {
                        Some(count) => {
                            all.passes(group, (zero + count).uniform(), |group, all, _| {
                                round.trace(group, all)
                            })
                        }
                        None => round.trace(group, all),
                    };
                }
                (0..EACH).for_each(|k| data.set(k, all.get(group.local() + k * SIZE)));
            },
        )?;
        let mut expected: Vec<u32> = (0..2 * SIZE * EACH).map(|at| at as u32).collect();
        let mut data = context.buffer_from(&expected)?;
        kernel.launch(&queue, 3 * SIZE, (data.view_mut(), 0))?;
        for (round, tile) in rounds
            .iter()
            .flat_map(|round| [(round, 0), (round, SIZE * EACH)])
        {
            (0..round.passes.unwrap_or(1))
                .for_each(|_| round.model(&mut expected[tile..][..SIZE * EACH]));
        }
        assert_eq!(data.to_vec()?, expected);
        Ok(())
    })
}

fn barriers<F>(traced: &Traced<F>) -> usize {
    traced.to_string().matches("group_barrier()").count()
}

fn only_needed_barriers_are_emitted(_: &Context) -> Outcome {
    let count = |body: fn(&mut Group, Val<u32>) -> Val<u32>| {
        let traced = Traced::<GlobalOut<u32>>::in_groups([8], |to: Sym<GlobalOut<u32>>, group| {
            let result = body(group, group.local().cast());
            to.iter_mut().for_each(|to| to.set(result));
        });
        traced.map(|traced| barriers(&traced))
    };
    assert_eq!(
        count(|group, own| group.share([own]).barrier(group).get(0))?,
        1
    );
    assert_eq!(
        count(|group, own| group.share([own]).barrier(group).stripes(group).get(0))?,
        0,
        "the same owners"
    );
    assert_eq!(
        count(|group, own| group.share([own, own]).barrier(group).blocks(group).get(0))?,
        1,
        "no reads"
    );
    let read_between = |group: &mut Group, own| {
        let all = group.share([own]).barrier(group);
        let first = all.get(0);
        let own = all.stripes(group);
        own.set(0, first);
        own.barrier(group).get(1)
    };
    assert_eq!(count(read_between)?, 3);
    assert_eq!(
        count(|group, own| group.fold(3, own, |_, value, _| value + 1))?,
        0,
        "no memory"
    );
    Ok(())
}

fn groups_past_a_limit_are_refused(context: &Context) -> Outcome {
    let trace = |size, count| {
        Kernel::<GlobalOut<u8>>::trace_in_groups(context, [size], |to, group| {
            let all = group.share_with(count, |_| val(1)).barrier(group);
            group.stripes(to, count).set(0, all.get(1));
        })
    };
    refused(trace(0, 1), &["0 work-items"]);
    refused(trace(4, 0), &["1 to 262144 slots", "not 0"]);
    refused(trace(4, usize::MAX), &["1 to 262144 slots"]);
    refused(trace(1 << 14, 1), &["work-items in a group"]);
    let wide = Kernel::<u64>::trace_in_groups(context, [256], |value, group| {
        drop(group.share([[value; 512]; 32]))
    });
    refused(wide, &["bytes of group memory", "33554432"]);
    Ok(())
}
