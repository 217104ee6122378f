//! Borrowed device memory with extents and strides.

use std::fmt;
use std::ops::RangeBounds;

use bytemuck::Pod;
use devcopy_derive::DeviceCopy;

use super::shape::{Order, Shape};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::layout::opaque::{Elements, Opaque, OpaqueField};
use crate::runtime::allocation::within;
use crate::runtime::memory::View;
use crate::runtime::memory::access::{Mode, ReadOnly, ReadWrite};

/// An array of rank `N` that a kernel reads. It is `Copy`, and may repeat elements.
pub type GlobalNd<'a, T, const N: usize> = NdView<'a, T, ReadOnly, N>;
/// An array of rank `N` that a kernel reads and writes. Different indices are different elements,
/// and no other view has any of them.
pub type GlobalNdMut<'a, T, const N: usize> = NdView<'a, T, ReadWrite, N>;

/// A borrow of device memory with `N` axes. It stands in for a pointer with sizes and a pitch, and
/// is usually written as [`GlobalNd`] or [`GlobalNdMut`].
///
/// A view comes from an [`NdBuffer`](crate::NdBuffer), or from [`View::shaped`] or
/// [`View::strided`]. Slicing and reshaping copy no elements. No method can make a view that leaves
/// its memory, or a writable view that overlaps itself.
///
/// In C, `view.extents[axis]` is an extent, and `DEVCOPY_AT2(view, i, j)` is an element of a view
/// of rank 2. Code for any rank writes `DEVCOPY_AT(view, at)`, where `at` is an array of `ulong`.
/// The macros add `view.strides` to `view.data.ptr`, and check no bounds. The elements that lie
/// *between* those of the view may belong to another view, so a kernel must not touch them.
///
/// ```
/// use devcopy::Order;
/// # let context = devcopy::Context::new()?;
/// # let queue = context.queue()?;
/// let buffer = context.buffer_from(&[0, 1, 2, 10, 11, 12])?;
/// let matrix = buffer.view().shaped([2, 3], Order::RowMajor)?;
/// let corners = matrix.step(1, 2)?.transpose();
/// assert_eq!(corners.to_vec(&queue)?, [0, 10, 2, 12]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [N-dimensional views](crate::manual::nd_views).
#[derive(DeviceCopy)]
#[device_copy(bound(T: DeviceCopy, M: Mode))]
#[repr(C)]
pub struct NdView<'a, T, M, const N: usize> {
    /// Runs from the first element to the last. The halves of a split can interleave, so this view
    /// must never reach a user.
    pub(super) data: View<'a, T, M>,
    extents: [usize; N],
    strides: [usize; N],
}

impl<'a, T, M: Mode, L> View<'a, T, M, L> {
    /// The same elements as a dense array with `extents`.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) unless the product of the extents
    ///   is the view's length.
    /// - [`Error::Invalid`](crate::Error::Invalid) if that product overflows.
    #[inline]
    pub fn shaped<const N: usize>(
        self,
        extents: [usize; N],
        order: Order,
    ) -> Result<NdView<'a, T, M, N>> {
        let shape = Shape::filling(self.len(), extents, order)?;
        Ok(NdView::over(View::over(self.region()), shape))
    }

    /// An array that starts at the view's first element, and moves `strides[axis]` elements for
    /// each step along an axis. The view may be longer than the array needs.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfBounds`](crate::Error::OutOfBounds) if an element would lie past the view.
    /// - [`Error::Overlap`](crate::Error::Overlap) for a writable view, unless each stride is
    ///   larger than all that the smaller strides reach together.
    /// - [`Error::Invalid`](crate::Error::Invalid) if a count overflows.
    pub fn strided<const N: usize>(
        self,
        extents: [usize; N],
        strides: [usize; N],
    ) -> Result<NdView<'a, T, M, N>> {
        let shape = Shape::new(extents, strides)?;
        if M::WRITES || M::THROUGH {
            shape.check_distinct()?;
        }
        Ok(NdView::over(self.range(..shape.span())?, shape))
    }
}

impl<'a, T, M, const N: usize> NdView<'a, T, M, N> {
    /// `data` is as long as the shape's span. If `M` writes, the shape's elements are distinct, and
    /// the caller holds the only borrow of them.
    #[inline]
    pub(super) fn over(data: View<'a, T, M>, shape: Shape<N>) -> Self {
        let Shape { extents, strides } = shape;
        Self {
            data,
            extents,
            strides,
        }
    }

    #[inline]
    pub(super) fn shape(&self) -> Shape<N> {
        Shape {
            extents: self.extents,
            strides: self.strides,
        }
    }

    /// A view of the elements of `shape` from `offset` on, which are all elements of this view.
    fn part<const R: usize>(&self, offset: usize, shape: Shape<R>) -> NdView<'a, T, M, R> {
        let size = size_of::<T>();
        let region = self.data.region().part(offset * size, shape.span() * size);
        NdView::over(View::over(region), shape)
    }

    /// The number of indices along each axis.
    pub fn extents(&self) -> [usize; N] {
        self.extents
    }

    /// The distance in elements between neighbours along each axis.
    pub fn strides(&self) -> [usize; N] {
        self.strides
    }

    /// The number of elements, which is the product of the extents.
    pub fn len(&self) -> usize {
        self.shape().len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.shape().is_empty()
    }

    /// Reborrows the view for a shorter lifetime, after which the original view can be used again.
    #[inline]
    pub fn reborrow(&mut self) -> NdView<'_, T, M, N> {
        let shape = self.shape();
        NdView::over(self.data.reborrow(), shape)
    }

    /// The elements whose index along `axis` lies in `range`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if there is no such axis, and
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the range does not lie within it.
    pub fn slice(self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self> {
        let indices = within(range, self.shape().extent(axis)?)?;
        let (offset, shape) = self.shape().part(axis, indices);
        Ok(self.part(offset, shape))
    }

    /// The elements with this `index` along `axis`, without that axis: a row or a column of a
    /// matrix. `R` must be `N - 1`.
    ///
    /// # Errors
    ///
    /// Those of [`slice`](Self::slice).
    pub fn select<const R: usize>(self, axis: usize, index: usize) -> Result<NdView<'a, T, M, R>> {
        const { assert!(R + 1 == N, "`select` removes exactly one axis") };
        let slice = self.slice(axis, index..=index)?;
        let kept = |position| position + usize::from(position >= axis);
        Ok(slice.part(0, slice.shape().with_axes(kept)))
    }

    /// Every `step`th element along `axis`, from the first on.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if there is no such axis, or `step` is 0.
    pub fn step(self, axis: usize, step: usize) -> Result<Self> {
        Ok(self.part(0, self.shape().step(axis, step)?))
    }

    /// The view whose axis `i` is the axis `axes[i]` of this one.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) unless `axes` names each axis once.
    pub fn permute(self, axes: [usize; N]) -> Result<Self> {
        Ok(self.part(0, self.shape().permute(axes)?))
    }

    /// The view with its axes in reverse order.
    pub fn transpose(self) -> Self {
        self.part(0, self.shape().with_axes(|axis| N - 1 - axis))
    }

    /// The same elements with other extents. Counted through in `order`, both views give the same
    /// sequence.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) if the number of elements differs.
    /// - [`Error::Invalid`](crate::Error::Invalid) if no strides can do that, as when the rows of a
    ///   slice would have to be joined across their gaps.
    pub fn reshape<const R: usize>(
        self,
        extents: [usize; R],
        order: Order,
    ) -> Result<NdView<'a, T, M, R>> {
        Ok(self.part(0, self.shape().reshape(extents, order)?))
    }

    /// Splits the view into the elements before `middle` along `axis`, and the rest. The two share
    /// no element, even where they interleave in memory.
    ///
    /// # Errors
    ///
    /// Those of [`slice`](Self::slice).
    pub fn split_at(self, axis: usize, middle: usize) -> Result<(Self, Self)>
    where
        M: Mode,
    {
        let whole = || self.part(0, self.shape());
        let front = whole().slice(axis, ..middle)?;
        let back = whole().slice(axis, middle..)?;
        if M::WRITES {
            self.data.region().allocation.note_split();
        }
        Ok((front, back))
    }
}

impl<'a, T, const N: usize> GlobalNd<'a, T, N> {
    /// Repeats the elements to fill `extents`, by NumPy's rule: the axes are matched from the last,
    /// and each must have the wanted extent or 1. `R` must be at least `N`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if an axis does not match, or the number of
    /// elements overflows.
    pub fn broadcast<const R: usize>(self, extents: [usize; R]) -> Result<GlobalNd<'a, T, R>> {
        const { assert!(R >= N, "`broadcast` cannot remove an axis") };
        Ok(self.part(0, self.shape().broadcast(extents)?))
    }
}

impl<T, const N: usize> GlobalNdMut<'_, T, N> {
    /// A view of the same elements for reading.
    #[inline]
    pub fn view(&self) -> GlobalNd<'_, T, N> {
        NdView::over(self.data.view(), self.shape())
    }
}

// SAFETY: the view is `repr(C)`, and only `data` depends on `T`. So the argument for `View` holds.
#[diagnostic::do_not_recommend]
unsafe impl<'a, T: Pod, M: Mode, const N: usize> OpaqueField<Elements> for NdView<'a, T, M, N> {
    type Element = T;
    type Sent = NdView<'a, Opaque<T>, M, N>;
    type SentAs<C: DeviceCopy + 'static> = NdView<'a, C, M, N>;
}

impl<T, M: Copy, const N: usize> Clone for NdView<'_, T, M, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, M: Copy, const N: usize> Copy for NdView<'_, T, M, N> {}

impl<T, M, const N: usize> fmt::Debug for NdView<'_, T, M, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NdView")
            .field("extents", &self.extents)
            .field("strides", &self.strides)
            .finish_non_exhaustive()
    }
}
