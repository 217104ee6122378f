//! Reads that are queued, and whose elements arrive later.

use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::{fmt, slice};

use super::{Event, Queue};
use crate::backend::{Storage, host_pointer};
use crate::error::Result;
use crate::pack::Unpack;
use crate::runtime::allocation::{Allocation, Region, Request, unpack_all};
use crate::runtime::memory::access::{Access, Readable};
use crate::runtime::memory::{Buffer, Variable};

/// A copy to the host that is under way, like a `cudaMemcpyAsync` into memory that devcopy owns.
/// Await it, or call [`wait`](Self::wait), to get the elements.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let queue = context.queue()?;
/// let mut buffer = context.buffer_from(&[1, 2, 3])?;
/// let download = queue.read(&buffer, 1..)?;
/// // A later command does not change what arrives.
/// queue.fill(&mut buffer, &0)?;
/// assert_eq!(download.wait()?, [2, 3]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A download borrows nothing, and may be dropped at any time. The bytes land in memory that is
/// freed only after the copy.
///
/// The manual has more under [buffers and views](crate::manual::memory).
#[must_use = "the elements are lost unless it is awaited or waited for"]
pub struct Download<T> {
    event: Event,
    landing: Arc<Allocation>,
    element: PhantomData<fn() -> T>,
}

impl Queue {
    /// Starts reading `range` of `buffer`. Later commands do not change the elements that arrive.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the range does not fit.
    /// - [`Error::Foreign`](crate::Error::Foreign) if the buffer is of another context.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the driver has no host memory left.
    pub fn read<T: Unpack, H: Readable, K: Access>(
        &self,
        buffer: &Buffer<T, H, K>,
        range: impl RangeBounds<usize>,
    ) -> Result<Download<T>> {
        self.download(buffer.region().range::<T>(range)?)
    }

    /// Starts reading `range` of `variable`, as [`read`](Self::read) does for a buffer.
    ///
    /// # Errors
    ///
    /// Those of [`read`](Self::read).
    pub fn read_variable<T: Unpack, H>(
        &self,
        variable: &Variable<T, H>,
        range: impl RangeBounds<usize>,
    ) -> Result<Download<T>> {
        self.download(variable.region().range::<T>(range)?)
    }

    fn download<T>(&self, from: Region<'_>) -> Result<Download<T>> {
        let queue = self.inner();
        let request = Request::new(Storage::Pinned, queue.device(), from.bytes);
        let landing = Allocation::new(&queue.context, request)?;
        let event = Event::after(queue.copy_directly(from, landing.whole())?)?;
        Ok(Download {
            event,
            landing,
            element: PhantomData,
        })
    }
}

impl<T: Unpack> Download<T> {
    /// The event of the copy.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Blocks until the elements have arrived.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if work failed on the device, and
    /// [`Error::Unpack`](crate::Error::Unpack) if an element is not a valid `T`.
    pub fn wait(self) -> Result<Vec<T>> {
        self.elements()
    }

    fn elements(&self) -> Result<Vec<T>> {
        self.event.wait()?;
        // SAFETY: the copy has finished, it wrote all of these bytes, and nothing else knows of
        // them.
        unpack_all(unsafe {
            slice::from_raw_parts(host_pointer(self.landing.start), self.landing.bytes)
        })
    }
}

impl<T: Unpack> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.event)
            .poll(task)
            .map(|finished| finished.and_then(|()| self.elements()))
    }
}

impl<T> fmt::Debug for Download<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download")
            .field("bytes", &self.landing.bytes)
            .finish_non_exhaustive()
    }
}
