//! Groups of work-items: their indices, their parts of a slice, and the loops that they run
//! together.

mod barrier;
mod collectives;
mod memory;
mod prefix;
mod slots;
mod teams;

pub use memory::{Atomics, Reader, Writer};
pub(super) use prefix::Prefix;

use super::control::record_loop;
use super::coverage::{Bound, note_iteration};
use super::memory::IsTable;
use super::recorder::{self, BlockId, Varies};
use super::{Element, Grid, Iter, NdSlice, Shareable, Slice, Sym, Trace, Val, Value, val};

/// The most elements that [`Group::stripes`] gives one group. Counts in a tile then fit 32 bits.
const MAX_TILE_LEN: usize = 1 << 30;

/// The group (CUDA's block) that a work-item belongs to. It gives a kernel its position in the
/// group, group memory (`__shared__`), barriers, reductions and scans.
///
/// ```
/// use devcopy::{Context, Global, GlobalOut, Kernel};
///
/// // Each group of two work-items adds up its two elements.
/// type Sums<'a> = (Global<'a, u32>, GlobalOut<'a, u32>);
/// let context = Context::new()?;
/// let sum = Kernel::<Sums>::trace_in_groups(&context, [2], |(x, sums), group| {
///     let total = group.reduce(x.iter().unwrap_or(0), |a, b| a + b);
///     group.leader(sums).for_each(|sum| sum.set(total));
/// })?;
///
/// let x = context.buffer_from(&[1, 2, 4])?;
/// let mut sums = context.buffer(2)?;
/// sum.run(&context.queue()?, (x.view(), sums.view_out()))?;
/// assert_eq!(sums.to_vec()?, [3, 4]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// Whole groups run, even where the range ends inside a group. Every method that may emit a barrier
/// takes `&mut Group`, which the closures of branches, loops and iterators cannot capture.
///
/// The manual has more under [groups](crate::manual::traced_groups).
#[derive(Debug)]
pub struct Group {
    size: usize,
    local_axes: [Val<usize>; 3],
    /// Every work-item's part is computed from this symbol. So if the group is used in another
    /// kernel, whose groups may have another size, the recorder refuses it.
    local: Val<usize>,
}

/// A number that is the same in every work-item of a group: a constant, or the result of
/// [`Val::uniform`]. A loop that holds a barrier needs such a count.
///
/// ```
/// use devcopy::trace::Traced;
///
/// // An argument of the kernel is uniform, and a work-item's own number is not.
/// assert!(Traced::<(usize,)>::in_groups([64], |(n,), _| _ = n.uniform()).is_ok());
/// assert!(Traced::<(usize,)>::in_groups([64], |_, group| _ = group.local().uniform()).is_err());
/// ```
///
/// The manual has more under [groups](crate::manual::traced_groups).
#[derive(Clone, Copy, Debug)]
pub struct Uniform(Val<usize>);

impl From<usize> for Uniform {
    fn from(constant: usize) -> Self {
        Self(val(constant))
    }
}

/// A [`Uniform`], or anything that converts to it, such as a `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to be the same in every work-item of a group",
    label = "expected a `Uniform` or a `usize`",
    note = "call `.uniform()` on a `Val<usize>`, and `.cast::<usize>().uniform()` on another `Val`"
)]
pub trait IntoUniform: Into<Uniform> {}

#[diagnostic::do_not_recommend]
impl<T: Into<Uniform>> IntoUniform for T {}

impl Val<usize> {
    /// Declares that the work-items of a group agree on this value. The trace is an error unless
    /// they are certain to agree.
    ///
    /// They are certain to agree on constants, the functor's integers and the lengths of its views,
    /// [`Group::index`], the indices of a group's loops, integers that are read from read-only
    /// views at such indices, and the results of operators and `select` on any of these.
    #[track_caller]
    pub fn uniform(self) -> Uniform {
        let reason = "a value that may differ within a group is called `uniform`";
        self.require_varies_at_most(Varies::ByGroup, reason);
        Uniform(self)
    }
}

impl Group {
    pub(super) fn new(extents: &[usize]) -> Self {
        recorder::with(|recorder| {
            recorder.needs.dimensions = extents.len();
            recorder.coverage.group = extents.into();
        });
        let local_axes = [0, 1, 2].map(|axis| match extents.get(axis) {
            Some(&extent) => Val::named(&format!("(ulong)local_id({axis})"), Varies::ByItem)
                .with_upper_bound((extent as u64).checked_sub(1)),
            None => val(0),
        });
        let mut local = val(0);
        for (&id, &extent) in local_axes.iter().zip(extents).rev() {
            local = local.times(extent) + id;
        }
        Self {
            size: extents.iter().copied().fold(1, usize::saturating_mul),
            local_axes,
            local,
        }
    }

    /// The number of work-items in a group.
    pub fn size(&self) -> usize {
        self.size
    }

    /// This group's number in the launch. The first axis is the fastest.
    pub fn index(&self) -> Val<usize> {
        Val::named("@group@", Varies::ByGroup)
    }

    /// This work-item's number in its group. The first axis is the fastest.
    pub fn local(&self) -> Val<usize> {
        self.local
    }

    /// This work-item's position in its group, as `[x, y, z]`.
    pub fn local_axes(&self) -> [Val<usize>; 3] {
        self.local_axes
    }

    /// Gives element `i` to the first work-item of group `i`.
    pub fn leader<'a, T: Element, M: Shareable>(&self, slice: Slice<T, M>) -> Iter<'a, M::Item<T>> {
        let index = self.index();
        let has_item = self.local.eq(0) & index.lt(slice.len());
        let bound = Bound::Groups {
            len: slice.len(),
            per_group: 1,
        };
        let extents = vec![slice.len()];
        let iter = Iter::new(has_item, move || slice.take_element(index));
        iter.within(bound).with_extents(extents)
    }

    /// Gives each group the next `count * size` elements, and each work-item `count` of those.
    ///
    /// A work-item's `k`th element is element `k * size + local` of its group's elements, so that
    /// neighbouring work-items reach neighbouring memory. At the end of the slice a work-item has
    /// fewer elements, or none.
    #[track_caller]
    pub fn stripes<T: Element, M: Shareable>(
        &self,
        slice: Slice<T, M>,
        count: usize,
    ) -> Slice<T, M::Part> {
        let tile_len = count.saturating_mul(self.size);
        if tile_len > MAX_TILE_LEN {
            recorder::fail(format!(
                "a group takes at most {MAX_TILE_LEN} elements, not {count} for each of {}",
                self.size
            ));
        }
        note_iteration(&[Bound::Groups {
            len: slice.len(),
            per_group: tile_len,
        }]);
        let tile_start = self.index().saturating_mul(tile_len);
        let remaining = slice.len().saturating_sub(tile_start);
        // A GPU compares 32 bits twice as fast as 64.
        let in_tile = remaining.min(tile_len).cast::<u32>();
        let size = self.size as u32;
        let len = (in_tile + size.wrapping_sub(1) - self.local.cast::<u32>()) / size;
        let start = tile_start + self.local;
        let part = slice.take_part(start, self.size, len.cast());
        part.with_limit(count).rebased()
    }

    /// Gives row `i` to group `i`, and each work-item its stripe of that row.
    ///
    /// A work-item's `k`th element is in column `k * size + local`, so the work-items of a group
    /// may differ by one in their number of elements. A group past the last row has no elements.
    #[track_caller]
    pub fn rows<T: Element, M: Shareable>(&self, grid: Grid<T, M>) -> Slice<T, M::Part> {
        self.rows_along(grid.into(), 1)
    }

    /// Like [`rows`](Self::rows), for the rows along `axis` of a view of any rank. The rows are
    /// numbered in the row-major order of the other axes.
    ///
    /// If there is no such axis, the trace is an error.
    #[track_caller]
    pub fn rows_along<T: Element, M: Shareable, const N: usize>(
        &self,
        view: NdSlice<T, M, N>,
        axis: usize,
    ) -> Slice<T, M::Part> {
        let (len, row) = view.row(axis, self.index());
        note_iteration(&[Bound::Groups { len, per_group: 1 }]);
        self.stripe(row)
    }

    /// Gives each work-item its stripe of `row`, whose `k`th element is in the same column as the
    /// `k`th element from [`rows`](Self::rows).
    ///
    /// The row is read-only, as a layer's weights are, or it is a view in this group's
    /// [`entry`](Self::entry). For any other writable view the trace is an error.
    #[track_caller]
    pub fn columns<T: Element, M: Shareable>(&self, row: Slice<T, M>) -> Slice<T, M::Part> {
        self.stripe(row.into_row_of_group())
    }

    /// Gives entry `i` of a [`Table`](crate::Table) to group `i`, which shares out the entry's
    /// writable views with [`columns`](Self::columns).
    ///
    /// For a group past the last entry, the numbers are zeros and the views are empty.
    #[track_caller]
    pub fn entry<T: Trace, M: IsTable>(&self, table: Slice<T, M>) -> Sym<T> {
        recorder::locate();
        note_iteration(&[Bound::Groups {
            len: table.len(),
            per_group: 1,
        }]);
        table.take_entry(self.index(), Varies::ByGroup)
    }

    /// This work-item's stripe of `row`. If `row` is writable, it must be this group's own.
    fn stripe<T: Element, M: Shareable>(&self, row: Slice<T, M>) -> Slice<T, M::Part> {
        let len = row.len().saturating_sub(self.local).div_ceil(self.size);
        let part = row.take_part(self.local, self.size, len);
        part.with_limit(row.len().div_ceil(self.size)).rebased()
    }

    /// Like [`repeat`](super::repeat), for a loop that the whole group runs together.
    ///
    /// `body` is given the group, so it may use collectives and wait at barriers.
    #[track_caller]
    pub fn repeat(&mut self, count: impl IntoUniform, body: impl Fn(&mut Self, Val<usize>)) {
        self.fold(count, (), |group, (), index| body(group, index));
    }

    /// Like [`fold`](super::fold), for a loop that the whole group runs together.
    ///
    /// `step` is given the group, so it may make group memory and wait at barriers. To change the
    /// owners of group memory that was made outside the loop, use [`Reader::passes`].
    #[track_caller]
    pub fn fold<V: Value>(
        &mut self,
        count: impl IntoUniform,
        first: V,
        step: impl Fn(&mut Self, V, Val<usize>) -> V,
    ) -> V {
        record_loop(count.into().0, Varies::ByGroup, first, |value, index| {
            let next = step(self, value, index);
            barrier::end_iteration();
            next
        })
    }

    /// Returns the innermost block, and fails the trace unless the whole group is in that block.
    #[track_caller]
    fn uniform_block(&mut self) -> BlockId {
        recorder::with(|recorder| {
            // Looking the symbol up refuses a group that belongs to another kernel.
            recorder.node(self.local.leaf());
            if !recorder.innermost().is_uniform {
                recorder
                    .fail("a barrier lies in a branch or loop that may differ between work-items");
            }
            recorder.innermost().id
        })
    }
}
