use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::access::{ReadWrite, Readable, Writable};
use crate::runtime::memory::Allocation;
use crate::runtime::{Buffer, GlobalMut, GlobalOut};

/// A buffer over memory that devcopy did not allocate: a [lent](crate::Scope::lend) slice, or an
/// adopted `cl_mem`.
///
/// It reads as a [`Buffer`] does. OpenCL gives such memory no address, so its views go to kernels
/// as plain parameters. One in a functor or a table is refused, wherever those hold addresses.
pub struct ExternalBuffer<'a, T, H = ReadWrite, K = ReadWrite> {
    /// Never lent mutably: it could be swapped out, and outlive `'a`.
    buffer: Buffer<T, H, K>,
    lent: PhantomData<&'a mut ()>,
}

impl<T: DeviceCopy, H, K> ExternalBuffer<'_, T, H, K> {
    pub(crate) fn over(allocation: Arc<Allocation>) -> Self {
        Self {
            buffer: Buffer::over(allocation),
            lent: PhantomData,
        }
    }

    /// As [`Buffer::view_mut`].
    pub fn view_mut(&mut self) -> GlobalMut<'_, T>
    where
        K: Readable + Writable,
    {
        self.buffer.view_mut()
    }

    /// As [`Buffer::view_out`].
    pub fn view_out(&mut self) -> GlobalOut<'_, T>
    where
        K: Writable,
    {
        self.buffer.view_out()
    }

    /// As [`Buffer::write`].
    ///
    /// # Errors
    ///
    /// The same.
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()>
    where
        H: Writable,
    {
        self.buffer.write(start, data)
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
