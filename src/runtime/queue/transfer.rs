//! The queue's copies, writes, fills and hints.

use super::{Queue, Queued};
use crate::backend::{Advice, Hint};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::allocation::Region;
use crate::runtime::memory::access::Writable;
use crate::runtime::memory::usm::{Shared, Usm};
use crate::runtime::memory::{DeviceArray, Source, Target};
use crate::runtime::submission::{Command, Work};

impl Queue {
    /// Copies between two arrays or views of the same length.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) if the lengths differ.
    /// - [`Error::Overlap`](crate::Error::Overlap) if the two overlap.
    /// - [`Error::Foreign`](crate::Error::Foreign) if either is of another context.
    pub fn copy<T>(&self, from: impl Source<T>, to: impl Target<T>) -> Result<Queued<'_>> {
        self.inner().keep(from.variables());
        self.inner().keep(to.variables());
        let from = from.source();
        let to = to.target();
        from.check_copy_to::<T>(&to)?;
        self.inner().copy(from, to).map(Queued)
    }

    /// Writes `data` to `array`, from element `start` on.
    ///
    /// The data is packed into the queue's staging pool before this returns, so the caller may
    /// change or drop it at once.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the data does not fit, and
    /// [`Error::Foreign`](crate::Error::Foreign) if the array is of another context.
    pub fn write<T: DeviceCopy, H: Writable>(
        &self,
        array: &mut impl DeviceArray<T, H>,
        start: usize,
        data: &[T],
    ) -> Result<Queued<'_>> {
        let (elements, variables) = array.elements_mut();
        self.inner().keep(variables);
        let to = elements.span::<T>(start, data.len())?;
        self.inner().upload(to, data).map(Queued)
    }

    /// Sets every element of an array or a view to `value`.
    ///
    /// # Errors
    ///
    /// [`Error::Foreign`](crate::Error::Foreign) if the memory is of another context.
    pub fn fill<T: DeviceCopy>(&self, to: impl Target<T>, value: &T) -> Result<Queued<'_>> {
        self.inner().keep(to.variables());
        self.inner().fill(to.target(), value).map(Queued)
    }

    /// Starts moving managed memory to this queue's device, ahead of the kernel that needs it.
    ///
    /// # Errors
    ///
    /// [`Error::Foreign`](crate::Error::Foreign) if the memory is of another context.
    pub fn prefetch<T>(&self, memory: &Usm<T, Shared>) -> Result<Queued<'_>> {
        self.hint(memory.region(), Hint::Prefetch)
    }

    /// Tells the driver how managed memory will be used. Advice changes speed, and never results.
    ///
    /// # Errors
    ///
    /// [`Error::Foreign`](crate::Error::Foreign) if the memory is of another context.
    pub fn advise<T>(&self, memory: &Usm<T, Shared>, advice: Advice) -> Result<Queued<'_>> {
        self.hint(memory.region(), Hint::Advise(advice))
    }

    /// `region` lies in shared memory.
    fn hint(&self, region: Region<'_>, hint: Hint) -> Result<Queued<'_>> {
        let work = match region.bytes {
            0 => Work::Nothing,
            _ => Work::Hint(region, hint),
        };
        // SAFETY: the use is the work's region, which is shared memory and is not empty.
        unsafe { self.inner().submit(Command::new(&[region.reading()], work)) }.map(Queued)
    }
}
