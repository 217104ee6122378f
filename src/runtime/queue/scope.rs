//! Work on borrowed host memory, inside a closure that waits for it.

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
use crate::runtime::ExternalBuffer;
use crate::runtime::memory::access::{Access, Readable, Writable};
use crate::runtime::memory::{Allocation, Buffer, assert_all_sent};

/// Lets the device use host memory that is borrowed for `'scope`. See [`Queue::scope`].
pub struct Scope<'scope, 'env: 'scope> {
    queue: &'env Queue,
    loans: RefCell<Vec<Loan>>,
    /// Both lifetimes are invariant, as in [`std::thread::Scope`].
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// A slice that a buffer stands for.
struct Loan {
    allocation: Arc<Allocation>,
    host: *mut u8,
}

impl Loan {
    /// Waits for every queue that has used the buffer, and brings its contents home.
    fn end(self) -> Result<()> {
        self.allocation.wait(true)?;
        // SAFETY: the slice is as long as the allocation, may hold any bytes, and is still
        // borrowed. OpenCL allows a read into the very memory of an idle buffer, for just this
        // purpose.
        unsafe { self.allocation.whole().transfer(self.host, false) }
    }
}

impl Queue {
    /// Runs `body`, which may let the device use borrowed slices, and then waits for this queue.
    ///
    /// It waits even if `body` fails or panics, and nothing that `body` can forget changes that.
    ///
    /// ```
    /// # let context = devcopy::Context::new()?;
    /// # let queue = context.queue()?;
    /// let mut buffer = context.buffer::<u32>(3)?;
    /// let (input, mut output) = ([1, 2, 3], [0; 3]);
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
            loans: RefCell::default(),
            lifetimes: PhantomData,
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| body(&scope)));
        // A wait that fails may have returned early, and the borrows end here.
        let finished = self.finish().or_else(|_| self.finish());
        let finished = scope
            .loans
            .take()
            .into_iter()
            .map(Loan::end)
            .fold(finished, Result::and);
        let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        finished.map(|()| value)
    }
}

impl<'scope> Scope<'scope, '_> {
    /// A buffer over `slice`, for any queue of the context. The slice has its contents when the
    /// scope ends.
    ///
    /// OpenCL uses the slice in place where it can. CUDA works on a copy in device memory.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn lend<T: DeviceCopy + Pod>(
        &self,
        slice: &'scope mut [T],
    ) -> Result<ExternalBuffer<'scope, T>> {
        const { assert_all_sent::<T>() };
        let host = ptr::from_mut(slice);
        // SAFETY: the slice stays borrowed until the loan has ended, and the buffer cannot be used
        // after that.
        let allocation = unsafe { Allocation::lending(self.queue.context(), host) }?;
        self.loans.borrow_mut().push(Loan {
            allocation: Arc::clone(&allocation),
            host: host.cast(),
        });
        Ok(ExternalBuffer::over(allocation))
    }

    /// Queues a copy of `data` to `buffer`, from element `start` on. Plain data is not staged.
    ///
    /// # Errors
    ///
    /// If the data does not fit, or the buffer is of another context.
    pub fn write<T: DeviceCopy, H: Writable, K: Access>(
        &self,
        buffer: &mut Buffer<T, H, K>,
        start: usize,
        data: &'scope [T],
    ) -> Result<Queued<'scope>> {
        if !T::LAYOUT.plain || self.queue.context().is_foreign(data.as_ptr().cast()) {
            return self.queue.write(buffer, start, data);
        }
        let to = buffer.region().span::<T>(start, data.len())?;
        let from = Place::Host(data.as_ptr().cast_mut().cast());
        // SAFETY: `data` is as long as the submitted region, and stays borrowed until the scope has
        // waited.
        self.queue.submit(&[to.writing()], |lane| unsafe {
            lane.copy(to.place(), from, to.bytes)
        })
    }

    /// Queues a copy from `buffer`, from element `start` on, that fills `out` by the end of the
    /// scope.
    ///
    /// If `out` is a map of another context's memory, this waits for the copy.
    ///
    /// # Errors
    ///
    /// If the buffer is too short, or of another context.
    pub fn read<T: DeviceCopy + AnyBitPattern, H: Readable, K: Access>(
        &self,
        buffer: &Buffer<T, H, K>,
        start: usize,
        out: &'scope mut [T],
    ) -> Result<Queued<'scope>> {
        let from = buffer.region().span::<T>(start, out.len())?;
        let host = out.as_mut_ptr().cast();
        if self.queue.context().is_foreign(host) {
            let queued = self.queue.submit(&[from.reading()], |_| Ok(()))?;
            // SAFETY: `out` is as long as the region, and may hold any bytes.
            return unsafe { from.transfer(host, false) }.map(|()| queued);
        }
        // SAFETY: `out` is as long as the submitted region, may hold any bytes, and stays borrowed
        // until the scope has waited.
        self.queue.submit(&[from.reading()], |lane| unsafe {
            lane.copy(Place::Host(host), from.place(), from.bytes)
        })
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(self.queue).finish()
    }
}
