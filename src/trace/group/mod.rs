//! Groups of work-items, their loops and their barriers.
//!
//! Where group memory changes hands, a line is kept for a barrier. It gets one only when a later
//! access must follow an earlier one and no barrier lies between them yet.

mod shared;

pub use shared::{Reader, Writer};

use super::control::counted;
use super::recorder::{self, Block, BlockId, Recorder, Varies};
use super::{Element, Iter, Shareable, Slice, Val, Value, select, val};

const MAX_TILE: usize = 1 << 30;

/// The work-items that share memory and barriers with this one.
///
/// Whole groups run, even where the range ends inside one. Whatever may be a barrier takes
/// `&mut Group`, which the closures of branches, loops and iterators cannot capture.
#[derive(Debug)]
pub struct Group {
    size: usize,
    place: [Val<usize>; 3],
    /// Every share is computed from this, so a group that strays into another kernel is refused.
    local: Val<usize>,
}

/// A number on which the work-items of a group agree: a constant, or made by [`Val::uniform`].
#[derive(Clone, Copy, Debug)]
pub struct Uniform(Val<usize>);

impl From<usize> for Uniform {
    fn from(constant: usize) -> Self {
        Self(val(constant))
    }
}

impl Val<usize> {
    /// Says that the work-items of a group agree on this value. The kernel is refused unless that
    /// is certain.
    ///
    /// It is certain of constants, lengths, the functor's integers, [`Group::index`], the indices
    /// of a group's loops, integers read at such indices, and what operators and `select` make of
    /// those.
    pub fn uniform(self) -> Uniform {
        self.require(
            Varies::ByGroup,
            "a value that may differ within a group is called `uniform`",
        );
        Uniform(self)
    }
}

impl Group {
    pub(super) fn new(extents: &[usize]) -> Self {
        recorder::with(|recorder| recorder.dimensions = extents.len());
        let along = |axis, extent: usize| {
            Val::builtin(&format!("(ulong)local_id({axis})"), Varies::ByItem)
                .at_most((extent as u64).checked_sub(1))
        };
        let place = [0, 1, 2].map(|axis| {
            extents
                .get(axis)
                .map_or(val(0), |&extent| along(axis, extent))
        });
        let axes = place.iter().zip(extents).rev();
        let local = axes.fold(val(0), |outer, (&at, &extent)| outer.times(extent) + at);
        let size = extents.iter().copied().fold(1, usize::saturating_mul);
        Self { size, place, local }
    }

    /// The number of work-items in a group.
    pub fn size(&self) -> usize {
        self.size
    }

    /// This group's number in the launch. The first axis is the fastest.
    pub fn index(&self) -> Val<usize> {
        Val::builtin("@group@", Varies::ByGroup)
    }

    /// This work-item's number in its group. The first axis is the fastest.
    pub fn local(&self) -> Val<usize> {
        self.local
    }

    /// This work-item's place in its group, as `[x, y, z]`.
    pub fn local_axes(&self) -> [Val<usize>; 3] {
        self.place
    }

    /// Hands the first work-item of group `i` element `i`.
    pub fn leader<'a, T: Element, M: Shareable>(&self, slice: Slice<T, M>) -> Iter<'a, M::Item<T>> {
        let index = self.index();
        Iter::new(self.local.eq(0) & index.lt(slice.len()), move || {
            slice.hand(index)
        })
    }

    /// Gives each group the next `count * size` elements, and each work-item `count` of those.
    ///
    /// Its `k`th is element `k * size + local` of the group's, so that neighbours reach
    /// neighbouring memory. At the end of the slice it has fewer, or none.
    pub fn stripes<T: Element, M: Shareable>(
        &self,
        slice: Slice<T, M>,
        count: usize,
    ) -> Slice<T, M::Part> {
        let tile = count.saturating_mul(self.size);
        if tile > MAX_TILE {
            let why = format!(
                "a group takes at most {MAX_TILE} elements, not {count} for each of {}",
                self.size
            );
            recorder::with(|recorder| recorder.fail(why));
        }
        // A GPU compares 32 bits twice as fast as 64.
        let start = self.index().scaled(tile);
        let size = self.size as u32;
        let in_tile = slice.len().saturating_sub(start).min(tile).cast::<u32>();
        let len = (in_tile + size.wrapping_sub(1) - self.local.cast::<u32>()) / size;
        slice
            .share(
                select(len.gt(0), start + self.local, val(0)),
                self.size,
                len.cast(),
            )
            .rebased()
    }

    /// Like [`fold`](super::fold), for a loop that the whole group runs together. It may hold
    /// barriers.
    pub fn fold<V: Value>(
        &mut self,
        count: impl Into<Uniform>,
        first: V,
        step: impl Fn(&mut Self, V, Val<usize>) -> V,
    ) -> V {
        self.together(count.into(), first, step)
    }

    fn together<V: Value>(
        &mut self,
        count: Uniform,
        first: V,
        step: impl FnOnce(&mut Self, V, Val<usize>) -> V,
    ) -> V {
        counted(count.0, true, first, |value, index| {
            let next = step(self, value, index);
            // The next round starts the loop's memory afresh.
            recorder::with(|recorder| {
                let Block { id, touched, .. } = *recorder.block();
                recorder.offer_barrier();
                recorder.follow(id, touched);
            });
            next
        })
    }

    /// Fails the trace unless the whole group is here, and here is the block `home`.
    fn gather(&mut self, home: Option<BlockId>) -> BlockId {
        recorder::with(|recorder| {
            recorder.fill("", &[self.local.leaf()]);
            let Block { id, uniform, .. } = *recorder.block();
            if !uniform {
                recorder
                    .fail("a barrier lies in a branch or loop that may differ between work-items");
            } else if home.is_some_and(|home| home != id) {
                recorder.fail(
                    "group memory changes hands in another loop than its own: use `Reader::passes`",
                );
            }
            id
        })
    }
}

impl Recorder {
    fn offer_barrier(&mut self) {
        self.block().offered = self.keep_line().1;
    }

    /// Makes what comes next follow, in all the group's work-items, all that came before `time`.
    ///
    /// Only the barriers of `home` itself count: one in a loop inside it may never run.
    fn follow(&mut self, home: BlockId, time: usize) {
        let Some(home) = self.blocks.iter_mut().find(|block| block.id == home) else {
            return;
        };
        if time > home.offered {
            self.fail("group memory changes hands without a barrier");
        } else if time > home.synced {
            home.synced = home.offered;
            let line = home.synced;
            self.append(line, "group_barrier();");
        }
    }
}
