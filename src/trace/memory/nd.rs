//! [`NdSlice`], elements with extents and strides, and the ways to divide them among work-items.

use std::{array, fmt};

use super::mode::{IsReadWrite, MayAlias};
use super::position::{is_within, unflatten};
use super::{Atomic, Iter, ReadAnywhere, Shareable, Slice, WriteAnywhere};
use crate::runtime::access::{ReadOnly, SharedWrite, WriteOnly};
use crate::trace::control::guarded;
use crate::trace::debug::check;
use crate::trace::{Element, IntoIndex, Sym, Val, recorder, select, symbol, val};

/// An [`NdView`](crate::NdView) with `N` axes, or a tile of one, as a kernel in Rust sees it. It
/// has the same modes as a [`Slice`].
///
/// ```
/// use devcopy::{GlobalNd, GlobalNdMut, trace::Traced};
///
/// // Adds a bias to each column of a matrix, whatever the matrix's strides are.
/// let traced = Traced::<(GlobalNdMut<f32, 2>, GlobalNd<f32, 1>)>::new(|(matrix, bias)| {
///     let cells = matrix.cells().enumerate_nd();
///     cells.for_each(|([_row, column], mut cell)| *cell += bias.get([column]));
/// })?;
/// assert!(traced.to_string().contains("strides[1]"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A position has its indices in the order of the view's axes, as on the host. No method reaches
/// the elements in the gaps of a view.
///
/// The manual has more under [views in Rust kernels](crate::manual::traced_views).
pub struct NdSlice<T, M, const N: usize> {
    /// Each position within `extents` has an element of this slice, at the sum of its indices times
    /// `strides`. If the mode is writable, different positions have different elements. The slice's
    /// own length is not used.
    elements: Slice<T, M>,
    extents: [Val<usize>; N],
    strides: [Val<usize>; N],
}

impl<T, M: Copy, const N: usize> Clone for NdSlice<T, M, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M: Copy, const N: usize> Copy for NdSlice<T, M, N> {}

impl<T, M, const N: usize> fmt::Debug for NdSlice<T, M, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NdSlice")
            .field("extents", &self.extents)
            .finish_non_exhaustive()
    }
}

impl<T: Element, M, const N: usize> NdSlice<T, M, N> {
    /// The caller must ensure what the field `elements` says.
    pub(super) fn new(
        elements: Slice<T, M>,
        extents: [Val<usize>; N],
        strides: [Val<usize>; N],
    ) -> Self {
        // Without an axis, nothing could say that a view is empty.
        const { assert!(N > 0, "a view of rank 0 is not traced: send a `GlobalOne`") };
        Self {
            elements,
            extents,
            strides,
        }
    }

    /// The number of indices along each axis.
    pub fn extents(&self) -> [Val<usize>; N] {
        self.extents
    }

    /// Returns the element at `position`, or zeros if there is no such element.
    #[track_caller]
    pub fn get(&self, position: [impl IntoIndex; N]) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        let position = position.map(IntoIndex::into_index);
        check::position(&position, &self.extents);
        self.get_or(position, symbol::zeros::<T>())
    }

    /// Returns the element at `position`, or `fallback` if there is no such element.
    #[track_caller]
    pub fn get_or(&self, position: [impl IntoIndex; N], fallback: impl Into<Sym<T>>) -> Sym<T>
    where
        M: ReadAnywhere,
    {
        recorder::locate();
        let (exists, index) = self.locate(position.map(IntoIndex::into_index));
        self.elements.load_or(exists, index, fallback.into())
    }

    /// Stores `value` at `position`. Does nothing if there is no such element.
    #[track_caller]
    pub fn set(&self, position: [impl IntoIndex; N], value: impl Into<Sym<T>>)
    where
        M: WriteAnywhere,
    {
        let position = position.map(IntoIndex::into_index);
        check::position(&position, &self.extents);
        self.write_if_exists(position, value.into());
    }

    /// Like [`set`](Self::set), without the report of checked mode.
    pub(super) fn write_if_exists(&self, position: [Val<usize>; N], value: Sym<T>)
    where
        M: WriteAnywhere,
    {
        let (exists, index) = self.locate(position);
        guarded(exists, || self.elements.write(index, value, None));
    }

    /// The elements from `position` to the end of `axis`. The result is empty if there is no
    /// element at `position`.
    ///
    /// This is the way to atomics: `counts.along(1, [y, val(0)]).fetch_add(x, 1)`.
    #[track_caller]
    pub fn along(self, axis: usize, position: [impl IntoIndex; N]) -> Slice<T, M>
    where
        M: MayAlias,
    {
        let axis = checked_axis::<N>(axis);
        let position = position.map(IntoIndex::into_index);
        let exists = is_within(&position, &self.extents);
        let len = select(exists, self.extents[axis] - position[axis], val(0));
        self.elements
            .part(self.index_of(&position), self.strides[axis], len, false)
    }

    /// Gives up writing, so that any work-item may read any element.
    pub fn into_read(self) -> NdSlice<T, ReadOnly, N>
    where
        M: IsReadWrite,
    {
        self.map_elements(Slice::into_read)
    }

    /// Gives up reading.
    pub fn into_out(self) -> NdSlice<T, WriteOnly, N>
    where
        M: IsReadWrite,
    {
        self.map_elements(Slice::into_out)
    }

    /// The same positions over the same elements, whose mode `change` may alter.
    pub(super) fn map_elements<K>(
        self,
        change: impl FnOnce(Slice<T, M>) -> Slice<T, K>,
    ) -> NdSlice<T, K, N> {
        NdSlice::new(change(self.elements), self.extents, self.strides)
    }

    /// The bounds check of every access at a position of the user's. Returns whether the element
    /// exists, and its index in `elements` if it does.
    fn locate(&self, position: [Val<usize>; N]) -> (Val<bool>, Val<usize>) {
        (
            is_within(&position, &self.extents),
            self.index_of(&position),
        )
    }

    fn index_of(&self, position: &[Val<usize>]) -> Val<usize> {
        let steps = position.iter().zip(self.strides);
        steps.fold(val(0), |sum, (index, stride)| sum + index.times(stride))
    }

    /// The extents within which the rows along `axis` have their positions.
    fn extents_across(&self, axis: usize) -> Vec<Val<usize>> {
        [&self.extents[..axis], &self.extents[axis + 1..]].concat()
    }

    /// The index in `elements` at which the row along `axis` with the position `across` starts.
    fn row_start(&self, axis: usize, across: &[Val<usize>]) -> Val<usize> {
        self.index_of(&[&across[..axis], &[val(0)], &across[axis..]].concat())
    }

    /// Gives up plain reads and writes, so that any work-item may update any element through
    /// [`along`](Self::along).
    pub fn into_atomic(self) -> NdSlice<T, SharedWrite, N>
    where
        T: Atomic,
        M: IsReadWrite,
    {
        self.map_elements(Slice::into_atomic)
    }
}

// The ways to divide a view. Each gives a work-item elements at positions that no other gets.
impl<T: Element, M, const N: usize> NdSlice<T, M, N> {
    /// Gives each work-item one element.
    ///
    /// Zipped views give a work-item their elements at the same position, whatever their strides.
    /// Neighbouring work-items differ along the last axis, so that axis should have the least
    /// stride.
    pub fn cells<'a>(self) -> Iter<'a, M::Item<T>>
    where
        M: Shareable,
    {
        Iter::over(self.extents.into(), move |position| {
            self.elements.take_element(self.index_of(position))
        })
    }

    /// Gives each work-item one row: the elements whose positions differ only along `axis`.
    ///
    /// The rows zip with the cells of a view that lacks that axis, and the rows of a matrix also
    /// with a slice. If there is no such axis, the trace is an error.
    #[track_caller]
    pub fn rows_along<'a>(self, axis: usize) -> Iter<'a, Slice<T, M::Part>>
    where
        M: Shareable,
    {
        let axis = checked_axis::<N>(axis);
        Iter::over(self.extents_across(axis), move |across| {
            let start = self.row_start(axis, across);
            self.elements
                .take_part(start, self.strides[axis], self.extents[axis])
        })
    }

    /// Cuts the view into tiles with the extents `tile`, and gives each work-item one tile.
    ///
    /// The last tile along an axis may be smaller.
    pub fn tiles<'a>(self, tile: [usize; N]) -> Iter<'a, NdSlice<T, M::Part, N>>
    where
        M: Shareable,
    {
        let counts = (0..N).map(|axis| self.extents[axis].div_ceil(tile[axis]));
        Iter::over(counts.collect(), move |position| {
            let corner: [_; N] = array::from_fn(|axis| position[axis] * tile[axis]);
            let extents =
                array::from_fn(|axis| (self.extents[axis] - corner[axis]).min(tile[axis]));
            let elements = self.elements.take_part(self.index_of(&corner), 1, val(0));
            NdSlice::new(elements, extents, self.strides)
        })
    }

    /// Returns the number of rows along `axis`, and the row that is `number` in row-major order.
    /// That row is empty if there is no such row.
    ///
    /// The caller must share the row out so that no two work-items take the same element.
    #[track_caller]
    pub(in crate::trace) fn row(self, axis: usize, number: Val<usize>) -> (Val<usize>, Slice<T, M>)
    where
        M: Shareable,
    {
        self.elements.require_held_by_launch();
        let axis = checked_axis::<N>(axis);
        let across = self.extents_across(axis);
        // The product wraps only in an empty view, where any count will do.
        let count = across.iter().fold(val(1), |count, &extent| count * extent);
        let start = self.row_start(axis, &unflatten(number, &across));
        let len = select(number.lt(count), self.extents[axis], val(0));
        let row = self.elements.part(start, self.strides[axis], len, false);
        (count, row)
    }
}

/// Returns `axis`. If a view of rank `N` has no such axis, fails the trace and returns another.
#[track_caller]
fn checked_axis<const N: usize>(axis: usize) -> usize {
    if axis >= N {
        recorder::fail(format!("a view of rank {N} has no axis {axis}"));
    }
    axis.min(N - 1)
}
