//! Group memory and its barriers.
//!
//! Oclgrind reports a missing barrier as a race. Counting barriers catches a needless one.

use devcopy::trace::{Group, Reader, Sym, Traced, Val, fold, global_id, val, when};
use devcopy::{Context, Error, Global, GlobalMut, GlobalOut, Kernel, Limit};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, is_simulator, refused};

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
        let functor = (from.view(), to.view_out(), lasts.view_mut());
        kernel.launch(&queue, range, functor)?;

        let value = |i: usize| if i < range.min(len) { i as u32 } else { 77 };
        let mut mirrored = vec![0; len];
        for (i, element) in mirrored.iter_mut().enumerate().take(range) {
            *element = value(i / 6 * 6 + 5 - i % 6);
        }
        assert_eq!(to.to_vec()?, mirrored);

        let expected_lasts = [0, 6, 12].map(|leader| {
            if leader < range {
                u32::from(value(leader + 5) != 77) + value(leader)
            } else {
                0
            }
        });
        assert_eq!(lasts.to_vec()?, expected_lasts);
        Ok(())
    })
}

fn a_tiled_product_reuses_its_memory(context: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, i32>, GlobalOut<'a, i32>, usize);
    let traced = Traced::<Functor>::in_groups([4, 4], |(a, square, n), group| {
        let a = a.grid(n);
        let [x, y, _] = group.local_axes();
        let sum = group.fold(n.div_ceil(4).uniform(), val(0), |group, sum, tile| {
            let left = a.get(tile * 4 + x, global_id(1));
            let left = group.share([left]).barrier(group);
            let right = a.get(global_id(0), tile * 4 + y);
            let right = group.share([right]).barrier(group);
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
        let a: Vec<i32> = (0..n * n).map(|i| i as i32 % 17 - 8).collect();
        let input = context.buffer_from(&a)?;
        let mut square = context.buffer(n * n)?;
        kernel.launch(&queue, [n, n], (input.view(), square.view_out(), n))?;
        let cell = |x, y| (0..n).map(|k| a[y * n + k] * a[k * n + x]).sum::<i32>();
        let expected: Vec<_> = (0..n * n).map(|i| cell(i % n, i / n)).collect();
        assert_eq!(square.to_vec()?, expected, "{n}");
    }
    Ok(())
}

fn what_is_read_before_a_barrier_outlasts_a_write(context: &Context) -> Outcome {
    let kernel = Kernel::<GlobalMut<u32>>::trace_in_groups(context, [4], |data, group| {
        // A checked read is a branch, which hides the load from a compiler that would repeat it.
        // SAFETY: the one launch has an element for each work-item, which alone uses it.
        let get = || unsafe { data.get_unchecked(global_id(0)) };
        // SAFETY: the same holds for the store.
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

const GROUP_SIZE: usize = 4;
const PER_ITEM: usize = 4;
const SLOTS: usize = GROUP_SIZE * PER_ITEM;

/// A way to divide group memory among the work-items.
#[derive(Clone, Copy, Debug)]
enum Owners {
    Stripes,
    Blocks,
    Pairs { mask: usize },
}

impl Owners {
    /// The `k`th slot of work-item `local`. It may be past the end.
    fn slot(self, local: usize, k: usize) -> usize {
        match self {
            Self::Stripes => k * GROUP_SIZE + local,
            Self::Blocks => local * PER_ITEM + k,
            Self::Pairs { mask } => {
                let mask = mask.max(1);
                let mut lower_slots = (0..).filter(|low| low ^ mask > *low);
                let low = lower_slots.nth(k / 2 * GROUP_SIZE + local).unwrap();
                if k.is_multiple_of(2) { low } else { low ^ mask }
            }
        }
    }
}

/// One change of owners, from a `Reader` to a `Writer` and back.
#[derive(Clone, Copy, Debug)]
struct Round {
    /// Whether each work-item first reads a slot that is not its own.
    reads: bool,
    owners: Owners,
    /// Whether each work-item then writes its own slots.
    writes: bool,
    /// If the round is in a loop, the number of passes.
    passes: Option<usize>,
}

impl Round {
    fn strategy() -> impl Strategy<Value = Self> {
        let owners = prop_oneof![
            1 => Just(Owners::Stripes),
            1 => Just(Owners::Blocks),
            2 => (0..20_usize).prop_map(|mask| Owners::Pairs { mask }),
        ];
        let writes = prop::bool::weighted(0.7);
        let passes = prop::option::weighted(0.3, 0..3_usize);
        (any::<bool>(), owners, writes, passes).prop_map(|(reads, owners, writes, passes)| Self {
            reads,
            owners,
            writes,
            passes,
        })
    }

    /// Records one pass of the round.
    fn trace(self, group: &mut Group, all: Reader<Val<u32>>) -> Reader<Val<u32>> {
        let local = group.local();
        let seen = if self.reads {
            all.get((local * 5 + 3) % SLOTS)
        } else {
            val(1)
        };
        let own = match self.owners {
            Owners::Stripes => all.stripes(group),
            Owners::Blocks => all.blocks(group),
            Owners::Pairs { mask } => all.pairs(group, mask),
        };
        if self.writes {
            // The last `k` is past the work-item's slots, so its write must do nothing.
            for k in 0..=PER_ITEM {
                let write = || own.set(k, own.get(k) * 3 + seen + local.cast::<u32>());
                when(local.ne(k), write);
            }
        }
        own.barrier(group)
    }

    /// Does one pass of the round on the host, to one group's memory.
    fn model(self, all: &mut [u32]) {
        if !self.writes {
            return;
        }
        let before = all.to_vec();
        for local in 0..GROUP_SIZE {
            let seen = if self.reads {
                before[(local * 5 + 3) % SLOTS]
            } else {
                1
            };
            for k in (0..PER_ITEM).filter(|&k| k != local) {
                if let Some(value) = all.get_mut(self.owners.slot(local, k)) {
                    *value = value
                        .wrapping_mul(3)
                        .wrapping_add(seen)
                        .wrapping_add(local as u32);
                }
            }
        }
    }
}

fn random_changes_of_hands_match_a_model(context: &Context) -> Outcome {
    // The zero keeps the counts of the loops from the compiler.
    type Functor<'a> = (GlobalMut<'a, u32>, usize);
    let queue = context.queue()?;
    let cases = if is_simulator(context) { 30 } else { 3 };
    let rounds = prop::collection::vec(Round::strategy(), 1..7);
    for_random(cases, rounds, |rounds| {
        let traced = Traced::<Functor>::in_groups([GROUP_SIZE], |(data, zero), group| {
            let data = group.stripes(data, PER_ITEM);
            let mut all = group.share_with(PER_ITEM, |k| data.get(k)).barrier(group);
            for round in &rounds {
                all = match round.passes {
                    Some(count) => {
                        let count = (zero + count).uniform();
                        all.passes(group, count, |group, all, _| round.trace(group, all))
                    }
                    None => round.trace(group, all),
                };
            }
            for k in 0..PER_ITEM {
                data.set(k, all.get(group.local() + k * GROUP_SIZE));
            }
        })?;

        // There are elements for two groups, and a third group has none.
        let mut expected: Vec<u32> = (0..2 * SLOTS as u32).collect();
        let mut data = context.buffer_from(&expected)?;
        let kernel = traced.build(context)?;
        kernel.launch(&queue, 3 * GROUP_SIZE, (data.view_mut(), 0))?;
        for tile in expected.chunks_mut(SLOTS) {
            for round in &rounds {
                for _ in 0..round.passes.unwrap_or(1) {
                    round.model(tile);
                }
            }
        }
        assert_eq!(data.to_vec()?, expected);
        Ok(())
    })
}

fn barriers<F>(traced: &Traced<F>) -> usize {
    format!("{traced:?}").matches("group_barrier()").count()
}

fn only_needed_barriers_are_emitted(_: &Context) -> Outcome {
    let count = |body: fn(&mut Group, Val<u32>) -> Val<u32>| {
        let traced = Traced::<GlobalOut<u32>>::in_groups([8], |to: Sym<GlobalOut<u32>>, group| {
            let result = body(group, group.local().cast());
            to.iter_mut().for_each(|to| to.set(result));
        });
        traced.map(|traced| barriers(&traced))
    };
    let read = count(|group, own| group.share([own]).barrier(group).get(0))?;
    assert_eq!(read, 1);
    let same_owners = count(|group, own| group.share([own]).barrier(group).stripes(group).get(0))?;
    assert_eq!(same_owners, 0);
    let new_owners = count(|group, own| {
        let all = group.share([own, own]).barrier(group);
        all.blocks(group).get(0)
    })?;
    assert_eq!(new_owners, 1);
    let read_between = |group: &mut Group, own| {
        let all = group.share([own]).barrier(group);
        let first = all.get(0);
        let own = all.stripes(group);
        own.set(0, first);
        own.barrier(group).get(1)
    };
    assert_eq!(count(read_between)?, 3);
    let no_memory = count(|group, own| group.fold(3, own, |_, value, _| value + 1))?;
    assert_eq!(no_memory, 0);
    Ok(())
}

/// The limit that `result` is over, and the number that was asked for.
#[track_caller]
fn exceeded<T>(result: Result<T, Error>) -> (Limit, u64) {
    match result.err() {
        Some(Error::OverLimit { limit, asked, .. }) => (limit, asked),
        other => panic!("expected a limit to be exceeded, but the error is {other:?}"),
    }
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
    let long = Traced::<GlobalOut<u8>>::in_groups([4], |to, group| {
        group.stripes(to, (1 << 28) + 1).set(0, val(1));
    });
    refused(long, &["at most 1073741824 elements", "not 268435457"]);
    assert_eq!(exceeded(trace(1 << 14, 1)), (Limit::GroupSize, 1 << 14));
    let wide = Kernel::<u64>::trace_in_groups(context, [256], |value, group| {
        drop(group.share([[value; 512]; 32]))
    });
    assert_eq!(exceeded(wide), (Limit::GroupMemory, 8 * 512 * 32 * 256));
    Ok(())
}
