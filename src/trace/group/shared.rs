//! Group memory. At any time either each slot has one owner, or nobody writes.

use std::cell::Cell;

use super::{Group, Uniform};
use crate::layout::Scalar;
use crate::trace::control::guarded;
use crate::trace::memory::pair;
use crate::trace::recorder::{self, BlockId, Leaf, Origin, Varies};
use crate::trace::value::{c_type, leaves, map, zip};
use crate::trace::{Val, Value, select, val};

/// Group memory that any work-item of the group may read, and none may write.
pub struct Reader<V>(Memory<V>);

/// Group memory of which each work-item may read and write only its own slots.
pub struct Writer<V> {
    memory: Memory<V>,
    owners: Owners,
    local: Val<usize>,
    size: usize,
}

/// Who may touch which slot. Accesses under equal terms need no barrier between them.
#[derive(Clone, Copy, PartialEq)]
enum Owners {
    Nobody,
    Stripes,
    Blocks,
    Pairs(Leaf),
}

struct Memory<V> {
    /// One array for each scalar of a `V`.
    arrays: Vec<Leaf>,
    zeros: V,
    len: usize,
    /// The only block in which it may change hands.
    home: BlockId,
    /// The terms and the time of the latest access.
    last: Cell<(Owners, usize)>,
}

impl<V: Value> Memory<V> {
    fn access<R>(&self, owners: Owners, access: impl FnOnce() -> R) -> R {
        let (before, time) = self.last.get();
        if before != owners {
            recorder::with(|recorder| recorder.follow(self.home, time));
        }
        let result = access();
        recorder::with(|recorder| {
            let now = recorder.lines.len();
            self.last.set((owners, now));
            recorder
                .blocks
                .iter_mut()
                .filter(|block| block.id == self.home)
                .for_each(|home| home.touched = now);
        });
        result
    }

    fn load(&self, owners: Owners, index: Val<usize>, fallback: V) -> V {
        let exists = index.below(self.len);
        let mut arrays = self.arrays.iter();
        let template = if exists.known() == Some(1) {
            "$0[$1]"
        } else {
            "$2 ? $0[$1] : $3"
        };
        let mut load = |fallback: Leaf| {
            let operands = [
                *arrays.next().unwrap_or(&fallback),
                index.leaf(),
                exists.leaf(),
                fallback,
            ];
            recorder::with(|recorder| recorder.read(fallback.scalar, template, &operands))
        };
        self.access(owners, || {
            zip(fallback, fallback, |fallback, _| load(fallback))
        })
    }

    /// The slot exists.
    fn store(&self, owners: Owners, index: Val<usize>, value: V) {
        self.access(owners, || {
            for (&array, leaf) in self.arrays.iter().zip(leaves(value)) {
                recorder::with(|recorder| {
                    recorder.statement("$0[$1] = $2;", &[array, index.leaf(), leaf])
                });
            }
        });
    }

    fn change_hands(self, group: &mut Group) -> Self {
        group.gather(Some(self.home));
        recorder::with(|recorder| recorder.offer_barrier());
        self
    }
}

impl Group {
    /// Group memory that starts out as each work-item's `values`, in [stripes](Reader::stripes).
    ///
    /// So nothing in it is ever read before it is written. With one value each, slot `i` is
    /// work-item `i`'s.
    pub fn share<V: Value, const N: usize>(&mut self, values: [V; N]) -> Writer<V> {
        const { assert!(N > 0, "each work-item shares at least one value") };
        self.share_with(N, |k| values[k])
    }

    /// Like [`share`](Self::share), with `value(k)` for each `k` below `count`, and at least for 0.
    pub fn share_with<V: Value>(&mut self, count: usize, value: impl Fn(usize) -> V) -> Writer<V> {
        const MAX_SLOTS: usize = 1 << 18;
        let len = count.saturating_mul(self.size);
        let count = if (1..=MAX_SLOTS).contains(&len) {
            count
        } else {
            let why = format!(
                "group memory has 1 to {MAX_SLOTS} slots, not {count} for each of {} work-items",
                self.size
            );
            recorder::with(|recorder| recorder.fail(why));
            1
        };
        let values: Vec<_> = (0..count).map(value).collect();
        let home = self.gather(None);
        let declare = |Leaf { scalar, .. }| {
            recorder::with(|recorder| {
                let name = recorder.fresh("shared");
                let stored = if scalar == Scalar::Bool {
                    Scalar::U8
                } else {
                    scalar
                };
                recorder.group_bytes = recorder
                    .group_bytes
                    .saturating_add(len.saturating_mul(stored.size()));
                recorder.append(
                    0,
                    &format!("DEVCOPY_SHARED {} {name}[{len}];", c_type(stored)),
                );
                recorder.name(Scalar::U64, name, Varies::ByGroup)
            })
        };
        let arrays = leaves(values[0]).into_iter().map(declare).collect();
        let zeros = map(values[0], |leaf| Leaf {
            origin: Origin::Constant(0),
            ..leaf
        });
        let memory = Memory {
            arrays,
            zeros,
            len,
            home,
            last: Cell::new((Owners::Stripes, 0)),
        };
        let writer = self.writer(memory, Owners::Stripes);
        for (k, value) in values.into_iter().enumerate() {
            writer.memory.store(Owners::Stripes, writer.slot(k), value);
        }
        writer
    }

    fn writer<V>(&self, memory: Memory<V>, owners: Owners) -> Writer<V> {
        Writer {
            memory,
            owners,
            local: self.local,
            size: self.size.max(1),
        }
    }
}

impl<V: Value> Writer<V> {
    /// How many slots each work-item has.
    pub fn count(&self) -> usize {
        self.memory.len / self.size
    }

    /// Where this work-item's `k`th slot lies in the whole. It is past the end if there is no such
    /// slot.
    pub fn slot(&self, k: impl Into<Val<usize>>) -> Val<usize> {
        let k = k.into();
        let slot = match self.owners {
            Owners::Blocks => self.local * self.count() + k,
            Owners::Pairs(mask) => {
                let [low, high] = pair(k / 2 * self.size + self.local, Val::of(mask));
                select((k & 1).eq(0), low, high)
            }
            _ => self.local + k.times(self.size),
        };
        select(k.below(self.count()), slot, val(usize::MAX))
    }

    /// This work-item's `k`th value, or zeros if there is none.
    pub fn get(&self, k: impl Into<Val<usize>>) -> V {
        self.memory
            .load(self.owners, self.slot(k), self.memory.zeros)
    }

    /// Stores this work-item's `k`th value, if there is such a slot.
    pub fn set(&self, k: impl Into<Val<usize>>, value: V) {
        let slot = self.slot(k);
        guarded(slot.below(self.memory.len), || {
            self.memory.store(self.owners, slot, value)
        });
    }

    /// Waits for the whole group, after which anyone may read anywhere.
    pub fn barrier(self, group: &mut Group) -> Reader<V> {
        Reader(self.memory.change_hands(group))
    }
}

impl<V: Value> Reader<V> {
    /// The value at `index`, or zeros if there is none.
    pub fn get(&self, index: impl Into<Val<usize>>) -> V {
        self.get_or(index, self.0.zeros)
    }

    /// The value at `index`, or `fallback` if there is none.
    pub fn get_or(&self, index: impl Into<Val<usize>>, fallback: V) -> V {
        self.0.load(Owners::Nobody, index.into(), fallback)
    }

    fn partition(self, group: &mut Group, owners: Owners) -> Writer<V> {
        let memory = self.0.change_hands(group);
        group.writer(memory, owners)
    }

    /// Waits for the whole group, and makes slot `k * size + local` a work-item's `k`th.
    pub fn stripes(self, group: &mut Group) -> Writer<V> {
        self.partition(group, Owners::Stripes)
    }

    /// Waits for the whole group, and makes slot `local * count + k` a work-item's `k`th.
    pub fn blocks(self, group: &mut Group) -> Writer<V> {
        self.partition(group, Owners::Blocks)
    }

    /// Waits for the whole group, and hands out the pairs of slots whose indices differ in the bits
    /// of `mask`.
    ///
    /// A work-item's slots 0 and 1 are a pair, the lower first, as are 2 and 3. A `mask` of 0
    /// counts as 1.
    pub fn pairs(self, group: &mut Group, mask: impl Into<Uniform>) -> Writer<V> {
        self.partition(group, Owners::Pairs(mask.into().0.leaf()))
    }

    /// A loop that the whole group runs together, in which this memory may change hands.
    ///
    /// Each pass is given the reader and its own index, and must give the same reader back.
    pub fn passes(
        self,
        group: &mut Group,
        count: impl Into<Uniform>,
        pass: impl Fn(&mut Group, Self, Val<usize>) -> Self,
    ) -> Self {
        let Memory {
            arrays,
            zeros,
            len,
            home,
            last,
        } = self.0.change_hands(group);
        recorder::with(|recorder| recorder.follow(home, last.get().1));
        // Every pass starts after a barrier, and so does what follows the loop.
        let at = |home| {
            Self(Memory {
                arrays: arrays.clone(),
                zeros,
                len,
                home,
                last: Cell::new((Owners::Nobody, 0)),
            })
        };
        group.together(count.into(), (), |group, (), index| {
            let reader = at(group.gather(None));
            if pass(group, reader, index).0.arrays != arrays {
                recorder::with(|recorder| {
                    recorder.fail("a pass gives back other group memory than it was given")
                });
            }
        });
        at(home)
    }
}
