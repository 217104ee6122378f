//! The arrays behind a piece of group memory, and the loads and stores that reach them.

use std::cell::Cell;

use super::{Group, barrier};
use crate::layout::Scalar;
use crate::trace::memory::Address;
use crate::trace::recorder::{self, BlockId, Leaf, TOP_LINE, Varies};
use crate::trace::spelling::c_type;
use crate::trace::value::{leaves, map_leaves};
use crate::trace::{Val, Value};

/// Says which work-item owns each slot. Two accesses under equal owners need no barrier between
/// them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owners {
    /// Every work-item may read every slot, and none may write.
    Nobody,
    /// Every work-item may reach every slot, but only by atomics.
    Everybody,
    /// See [`Reader::stripes`](super::Reader::stripes).
    Stripes,
    /// See [`Reader::blocks`](super::Reader::blocks).
    Blocks,
    /// See [`Reader::pairs`](super::Reader::pairs). The leaf is the mask.
    Pairs(Leaf),
}

/// A load or a store.
#[derive(Clone, Copy)]
struct Access {
    owners: Owners,
    /// The position among the recorded lines.
    position: usize,
}

/// Group memory in which each slot holds a `V`.
pub(super) struct Slots<V> {
    /// One array for each scalar of a `V`.
    arrays: Vec<Leaf>,
    /// A `V` whose scalars are all zero.
    pub zeros: V,
    pub len: usize,
    /// The only block in which the owners may change.
    pub home: BlockId,
    last_access: Cell<Access>,
}

impl<V: Value> Slots<V> {
    /// Declares `len` slots for values that have the shape of `sample`. The caller must write every
    /// slot under [`Owners::Stripes`] before anything reads it.
    #[track_caller]
    pub fn declare(group: &mut Group, sample: V, len: usize) -> Self {
        let home = group.uniform_block();
        let arrays = leaves(sample)
            .into_iter()
            .map(|leaf| declare_array(leaf.scalar, len))
            .collect();
        Self {
            arrays,
            zeros: map_leaves(sample, |leaf| Leaf::zero(leaf.scalar)),
            len,
            home,
            last_access: Cell::new(Access {
                owners: Owners::Stripes,
                position: 0,
            }),
        }
    }

    /// Reads slot `index`, or returns `fallback` if there is no such slot.
    pub fn load(&self, owners: Owners, index: Val<usize>, fallback: V) -> V {
        let exists = index.is_below(self.len);
        let template = if exists.is_always_true() {
            "$0[$1]"
        } else {
            "$2 ? $0[$1] : $3"
        };
        let mut arrays = self.arrays.iter();
        self.access(owners, || {
            map_leaves(fallback, |fallback| {
                let array = *arrays.next().expect("each scalar has an array");
                let operands = [array, index.leaf(), exists.leaf(), fallback];
                recorder::with(|recorder| recorder.read(fallback.scalar, template, &operands))
            })
        })
    }

    /// Writes slot `index`, which must exist and be this work-item's own under `owners`.
    pub fn store(&self, owners: Owners, index: Val<usize>, value: V) {
        self.access(owners, || {
            for (&array, leaf) in self.arrays.iter().zip(leaves(value)) {
                let operands = [array, index.leaf(), leaf];
                recorder::with(|recorder| recorder.statement("$0[$1] = $2;", &operands));
            }
        });
    }

    /// Records an atomic access to slot `index`, where a `V` is one scalar.
    pub fn access_atomically<R>(&self, index: Val<usize>, record: impl FnOnce(Address) -> R) -> R {
        let address = Address {
            space: "DEVCOPY_LOCAL",
            element: [self.arrays[0], index.leaf()],
        };
        self.access(Owners::Everybody, || record(address))
    }

    /// Runs `record`, after a barrier if the owners have changed since the last access.
    fn access<R>(&self, owners: Owners, record: impl FnOnce() -> R) -> R {
        if self.last_access.get().owners != owners {
            self.require_barrier();
        }
        let result = record();
        let position = barrier::note_access(self.home);
        self.last_access.set(Access { owners, position });
        result
    }

    /// Allows the owners to change at this point, by reserving a line for a barrier.
    #[track_caller]
    pub fn release(&self, group: &mut Group) {
        if group.uniform_block() != self.home {
            recorder::fail(
                "group memory changes hands in another loop than its own: use `Reader::passes`",
            );
        }
        barrier::reserve();
    }

    /// Ensures that a barrier lies between the last access and whatever is recorded next.
    pub fn require_barrier(&self) {
        barrier::require_after(self.home, self.last_access.get().position);
    }

    /// The same memory as it is seen in the block `home`, where a barrier must already follow every
    /// earlier access.
    pub fn moved_to(&self, home: BlockId) -> Self {
        Self {
            arrays: self.arrays.clone(),
            zeros: self.zeros,
            len: self.len,
            home,
            last_access: Cell::new(Access {
                owners: Owners::Nobody,
                position: 0,
            }),
        }
    }

    pub fn is_same_memory(&self, other: &Self) -> bool {
        self.arrays == other.arrays
    }
}

/// Declares an array of group memory at the top of the kernel, where OpenCL requires it to be.
fn declare_array(scalar: Scalar, len: usize) -> Leaf {
    let stored = match scalar {
        Scalar::Bool => Scalar::U8,
        _ => scalar,
    };
    recorder::with(|recorder| {
        let bytes = len.saturating_mul(stored.size());
        recorder.needs.group_bytes = recorder.needs.group_bytes.saturating_add(bytes);
        let name = recorder.fresh_name("shared");
        let declaration = format!("DEVCOPY_SHARED {} {name}[{len}];", c_type(stored));
        recorder.append(TOP_LINE, &declaration);
        recorder.leaf(Scalar::U64, name, Varies::ByGroup)
    })
}
