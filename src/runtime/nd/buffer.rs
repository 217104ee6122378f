//! A buffer that knows its extents.

use std::fmt;

use bytemuck::Zeroable;

use super::shape::{Order, Shape};
use super::view::{GlobalNd, GlobalNdMut, NdView};
use crate::error::{Refused, Result};
use crate::layout::DeviceCopy;
use crate::runtime::context::Context;
use crate::runtime::memory::{Buffer, GlobalMut};

/// A dense array with `N` axes in device memory, such as a matrix or a volume. It is a [`Buffer`]
/// with an extent (a size) along each axis.
///
/// ```
/// use devcopy::Order;
/// # let context = devcopy::Context::new()?;
/// # let queue = context.queue()?;
/// let rows = context.buffer_from(&[1, 2, 3, 4, 5, 6])?.shaped([2, 3], Order::RowMajor)?;
/// let mut columns = context.nd_buffer([2, 3], Order::ColumnMajor)?;
/// queue.copy_nd(rows.view(), columns.view_mut())?;
/// assert_eq!(columns.buffer().to_vec()?, [1, 4, 2, 5, 3, 6]);
///
/// queue.fill(columns.flat_mut(), &0)?;
/// columns.write(1, &[7])?;
/// assert_eq!(columns.view().to_vec(&queue)?, [0, 0, 0, 7, 0, 0]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [N-dimensional views](crate::manual::nd_views).
pub struct NdBuffer<T, const N: usize> {
    pub(super) buffer: Buffer<T>,
    /// Has each element of the buffer exactly once.
    pub(super) shape: Shape<N>,
}

impl Context {
    /// An array of zeros with `extents`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if the product of the extents overflows, and the
    /// errors of [`buffer`](Self::buffer).
    pub fn nd_buffer<T: DeviceCopy + Zeroable, const N: usize>(
        &self,
        extents: [usize; N],
        order: Order,
    ) -> Result<NdBuffer<T, N>> {
        let shape = Shape::dense(extents, order)?;
        let buffer = self.buffer(shape.len())?;
        Ok(NdBuffer { buffer, shape })
    }
}

impl<T> Buffer<T> {
    /// The same elements as a dense array with `extents`. Nothing is copied.
    ///
    /// # Errors
    ///
    /// Gives the buffer back, with the errors of [`View::shaped`](crate::View::shaped).
    #[expect(clippy::result_large_err, reason = "it gives the buffer back")]
    pub fn shaped<const N: usize>(
        self,
        extents: [usize; N],
        order: Order,
    ) -> Result<NdBuffer<T, N>, Refused<Self>> {
        match Shape::filling(self.len(), extents, order) {
            Ok(shape) => Ok(NdBuffer {
                buffer: self,
                shape,
            }),
            Err(error) => Err(Refused { value: self, error }),
        }
    }
}

impl<T, const N: usize> NdBuffer<T, N> {
    /// The number of indices along each axis.
    pub fn extents(&self) -> [usize; N] {
        self.shape.extents
    }

    /// A view for a kernel to read.
    #[inline]
    pub fn view(&self) -> GlobalNd<'_, T, N> {
        NdView::over(self.buffer.view(), self.shape)
    }

    /// A view for a kernel to read and write.
    #[inline]
    pub fn view_mut(&mut self) -> GlobalNdMut<'_, T, N> {
        NdView::over(self.buffer.view_mut(), self.shape)
    }

    /// The elements, in the order of memory.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }

    /// A flat view of the elements in the order of memory, for a fill, a copy or a kernel to write.
    pub fn flat_mut(&mut self) -> GlobalMut<'_, T> {
        self.buffer.view_mut()
    }

    /// Writes `data` from element `start` on, in the order of memory, as [`Buffer::write`] does.
    ///
    /// # Errors
    ///
    /// Those of [`Buffer::write`].
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()>
    where
        T: DeviceCopy,
    {
        self.buffer.write(start, data)
    }

    /// Gives up the extents.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

impl<T, const N: usize> fmt::Debug for NdBuffer<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NdBuffer")
            .field("extents", &self.shape.extents)
            .field("strides", &self.shape.strides)
            .finish_non_exhaustive()
    }
}
