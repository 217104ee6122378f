//! Buffers over memory that devcopy did not allocate.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, RangeBounds};
use std::sync::Arc;

use bytemuck::Pod;

use super::access::{ReadWrite, Readable, Writable};
use super::{Buffer, GlobalMut, GlobalOut, MapMut, MapOut};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::allocation::Allocation;

/// A buffer over memory that devcopy did not allocate: a [lent](crate::Scope::lend) slice, or an
/// adopted `cl_mem`.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let queue = context.queue()?;
/// let mut numbers = [1_u32, 2, 3];
/// queue.scope(|scope| {
///     let mut buffer = scope.lend(&mut numbers)?;
///     queue.fill(buffer.view_mut().range(1..)?, &9)?;
///     Ok(())
/// })?;
/// assert_eq!(numbers, [1, 9, 9]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// An `ExternalBuffer` dereferences to a [`Buffer`] for reading, and has a buffer's methods for
/// writing.
///
/// OpenCL gives such memory no address, so a view of it must be a kernel parameter of its own. On
/// an OpenCL device with SVM or USM, a functor or a table that holds such a view is refused with
/// [`Error::Unsupported`](crate::Error::Unsupported).
///
/// The manual has more under [buffers and views](crate::manual::memory).
pub struct ExternalBuffer<'a, T, H = ReadWrite, K = ReadWrite> {
    /// Users never get `&mut` to this buffer, because they could swap it out and keep it past `'a`.
    pub(super) buffer: Buffer<T, H, K>,
    lent: PhantomData<&'a mut ()>,
}

impl<T: DeviceCopy, H, K> ExternalBuffer<'_, T, H, K> {
    /// The requirements are those of [`Buffer::over`].
    pub(crate) fn over(allocation: Arc<Allocation>) -> Self {
        Self {
            buffer: Buffer::over(allocation),
            lent: PhantomData,
        }
    }

    /// A view for a kernel to read and write.
    pub fn view_mut(&mut self) -> GlobalMut<'_, T>
    where
        K: Readable + Writable,
    {
        self.buffer.view_mut()
    }

    /// A view for a kernel to write.
    pub fn view_out(&mut self) -> GlobalOut<'_, T>
    where
        K: Writable,
    {
        self.buffer.view_out()
    }

    /// Writes `data` from element `start` on, once the commands that use the buffer have finished.
    ///
    /// # Errors
    ///
    /// Those of [`Buffer::write`].
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()>
    where
        H: Writable,
    {
        self.buffer.write(start, data)
    }

    /// Lends `range` to the host for reading and writing, as [`Buffer::map_mut`] does.
    ///
    /// # Errors
    ///
    /// Those of [`Buffer::map`].
    pub fn map_mut(&mut self, range: impl RangeBounds<usize>) -> Result<MapMut<'_, T>>
    where
        T: Pod,
        H: Readable + Writable,
    {
        self.buffer.map_mut(range)
    }

    /// Lends `range` to the host for writing alone, as [`Buffer::map_out`] does.
    ///
    /// # Errors
    ///
    /// Those of [`Buffer::map`].
    pub fn map_out(&mut self, range: impl RangeBounds<usize>) -> Result<MapOut<'_, T>>
    where
        T: Pod,
        H: Writable,
    {
        self.buffer.map_out(range)
    }
}

impl<T, H, K> Deref for ExternalBuffer<'_, T, H, K> {
    type Target = Buffer<T, H, K>;

    fn deref(&self) -> &Self::Target {
        &self.buffer
    }
}

impl<T, H, K> fmt::Debug for ExternalBuffer<'_, T, H, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExternalBuffer")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
