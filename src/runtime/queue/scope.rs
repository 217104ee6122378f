//! Work on borrowed host memory, inside a scope that waits for the work before the borrows end.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::{fmt, ptr};

use bytemuck::{AnyBitPattern, Pod};

use super::{Queue, Queued};
use crate::backend::Place;
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::allocation::Allocation;
use crate::runtime::memory::access::{Access, Readable, Writable};
use crate::runtime::memory::{Buffer, DeviceArray, ExternalBuffer, assert_all_sent};
use crate::runtime::observe;
use crate::runtime::submission::{Command, Work};

/// Queues copies from and to your own slices, like `cudaMemcpyAsync`. The slices stay borrowed
/// until [`Queue::scope`] has waited for the work.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let buffer = context.buffer_from(&[1_u32, 2, 3])?;
/// let mut tail = [0; 2];
/// context.queue()?.scope(|scope| {
///     scope.read(&buffer, 1, &mut tail)?;
///     Ok(())
/// })?;
/// assert_eq!(tail, [2, 3]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [buffers and views](crate::manual::memory).
pub struct Scope<'scope, 'env: 'scope> {
    queue: &'env Queue,
    lent_slices: RefCell<Vec<LentSlice>>,
    /// Both lifetimes are invariant, as in [`std::thread::Scope`].
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// A host slice that [`Scope::lend`] has lent, and the allocation that stands for the slice.
struct LentSlice {
    allocation: Arc<Allocation>,
    host: *mut u8,
}

impl LentSlice {
    /// Waits for every queue that has used the buffer, and copies its contents back to the slice.
    fn end(self) -> Result<()> {
        self.allocation.wait(true)?;
        // SAFETY: the slice is as long as the allocation, may hold any bytes, and is still
        // borrowed. OpenCL allows a read into the very memory of an idle buffer, for just this
        // purpose.
        unsafe { self.allocation.whole().download_bytes(self.host) }
    }
}

impl Queue {
    /// Runs `body`, which may let the device use borrowed slices, and then waits for this queue.
    ///
    /// The wait happens even if `body` fails or panics, or leaks a value with `mem::forget`.
    ///
    /// ```
    /// # let context = devcopy::Context::new()?;
    /// # let queue = context.queue()?;
    /// let mut buffer = context.buffer::<u32>(3)?;
    /// let input = [1, 2, 3];
    /// let mut output = [0; 3];
    /// queue.scope(|scope| {
    ///     scope.write(&mut buffer, 0, &input)?;
    ///     scope.read(&buffer, 0, &mut output)?;
    ///     Ok(())
    /// })?;
    /// assert_eq!(output, input);
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The error of `body`, or else that of the wait.
    pub fn scope<'env, R>(
        &'env self,
        body: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> Result<R>,
    ) -> Result<R> {
        let scope = Scope {
            queue: self,
            lent_slices: RefCell::default(),
            lifetimes: PhantomData,
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| body(&scope)));
        // A subscriber that panics must not cut these waits short.
        let _silent = observe::Operation::silent();
        // A wait that fails may have returned early, so it is tried again before the borrows end.
        let finished = self.finish().or_else(|_| self.finish());
        let finished = scope
            .lent_slices
            .take()
            .into_iter()
            .map(LentSlice::end)
            .fold(finished, Result::and);
        let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        finished.map(|()| value)
    }
}

impl<'scope> Scope<'scope, '_> {
    /// A buffer over `slice`, for any queue of the context. When the scope ends, the slice holds
    /// the buffer's contents.
    ///
    /// OpenCL uses the slice in place where it can. CUDA works on a copy in device memory.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the device has no room for a copy.
    pub fn lend<T: DeviceCopy + Pod>(
        &self,
        slice: &'scope mut [T],
    ) -> Result<ExternalBuffer<'scope, T>> {
        const { assert_all_sent::<T>() };
        let host = ptr::from_mut(slice);
        // SAFETY: the slice stays borrowed until the loan has ended, and the buffer cannot be used
        // after that.
        let allocation = unsafe { Allocation::lending(&self.queue.inner().context, host) }?;
        self.lent_slices.borrow_mut().push(LentSlice {
            allocation: Arc::clone(&allocation),
            host: host.cast(),
        });
        Ok(ExternalBuffer::over(allocation))
    }

    /// Queues a copy of `data` to `array`, from element `start` on. Plain data is not staged.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the data does not fit, and
    /// [`Error::Foreign`](crate::Error::Foreign) if the array is of another context.
    pub fn write<T: DeviceCopy, H: Writable>(
        &self,
        array: &mut impl DeviceArray<T, H>,
        start: usize,
        data: &'scope [T],
    ) -> Result<Queued<'scope>> {
        let queue = self.queue.inner();
        if !T::LAYOUT.plain || queue.context.is_foreign(data.as_ptr().cast()) {
            return self.queue.write(array, start, data);
        }
        // A run never holds this copy back, so it need not keep a variable's program.
        let (elements, _) = array.elements_mut();
        let to = elements.span::<T>(start, data.len())?;
        let work = Work::CopyBorrowed {
            to: to.place(),
            from: Place::Host(data.as_ptr().cast_mut().cast()),
            bytes: to.bytes,
        };
        // SAFETY: the use is the work's target. `data` is as long, is only read, and stays borrowed
        // until the scope has waited.
        unsafe { queue.submit(Command::new(&[to.writing()], work)) }.map(Queued)
    }

    /// Queues a copy from element `start` of `buffer` on, into `out`. The copy has filled `out` by
    /// the end of the scope.
    ///
    /// If `out` is a map of another context's memory, this method waits for the copy.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the buffer is too short, and
    /// [`Error::Foreign`](crate::Error::Foreign) if it is of another context.
    pub fn read<T: DeviceCopy + AnyBitPattern, H: Readable, K: Access>(
        &self,
        buffer: &Buffer<T, H, K>,
        start: usize,
        out: &'scope mut [T],
    ) -> Result<Queued<'scope>> {
        let queue = self.queue.inner();
        let from = buffer.region().span::<T>(start, out.len())?;
        let host = out.as_mut_ptr().cast();
        if queue.context.is_foreign(host) {
            let receipt = queue.order(&[from.reading()])?;
            // SAFETY: `out` is as long as the region, and may hold any bytes.
            unsafe { from.download_bytes(host) }?;
            return Ok(Queued(receipt));
        }
        let work = Work::CopyBorrowed {
            to: Place::Host(host),
            from: from.place(),
            bytes: from.bytes,
        };
        // SAFETY: the use is the work's source. `out` is as long, may hold any bytes, and stays
        // borrowed until the scope has waited.
        unsafe { queue.submit(Command::new(&[from.reading()], work)) }.map(Queued)
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(self.queue).finish()
    }
}
