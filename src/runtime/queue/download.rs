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
use crate::runtime::memory::access::{Access, Readable};
use crate::runtime::memory::{Allocation, Buffer, Request, unpack_all};

/// A queued read. Await it, or [`wait`](Self::wait), for the elements.
///
/// It borrows nothing. The bytes land in memory that is freed only after the copy, so it may be
/// dropped at any time.
#[must_use = "the elements are lost unless it is awaited or waited for"]
pub struct Download<T> {
    event: Event,
    landing: Arc<Allocation>,
    element: PhantomData<fn() -> T>,
}

impl Queue {
    /// Starts reading `range` of `buffer`. Later commands do not change what it gives.
    ///
    /// # Errors
    ///
    /// If the range does not fit, the buffer is of another context, or memory runs out.
    pub fn read<T: Unpack, H: Readable, K: Access>(
        &self,
        buffer: &Buffer<T, H, K>,
        range: impl RangeBounds<usize>,
    ) -> Result<Download<T>> {
        let from = buffer.region().range::<T>(range)?;
        let landing = Allocation::new(
            self.context(),
            Request::new(Storage::Pinned, self.position(), from.bytes),
        )?;
        let event = self.copy_region(from, landing.whole())?.event()?;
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
    /// If work failed on the device, or an element is no valid `T`.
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
