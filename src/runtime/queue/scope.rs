//! Work on borrowed host memory, inside a closure that waits for it.

use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bytemuck::AnyBitPattern;

use super::{Queue, Queued};
use crate::backend::Place;
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::memory::Buffer;
use crate::runtime::memory::access::{Access, Readable, Writable};

/// Lets the device use host memory that is borrowed for `'scope`. See [`Queue::scope`].
pub struct Scope<'scope, 'env: 'scope> {
    queue: &'env Queue,
    /// Both lifetimes are invariant, as in [`std::thread::Scope`].
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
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
        let scope = Scope { queue: self, lifetimes: PhantomData };
        let outcome = catch_unwind(AssertUnwindSafe(|| body(&scope)));
        // A wait that fails may have returned early, and the borrows end here.
        let finished = self.finish().or_else(|_| self.finish());
        let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
        finished.map(|()| value)
    }
}

impl<'scope> Scope<'scope, '_> {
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
        if !T::LAYOUT.plain {
            return self.queue.write(buffer, start, data);
        }
        let (to, from) =
            (buffer.region().span::<T>(start, data.len())?, Place::Host(data.as_ptr().cast_mut().cast()));
        // SAFETY: `data` is as long as the submitted region, and stays borrowed until the scope has waited.
        self.queue.submit(&[to.writing()], |lane| unsafe { lane.copy(to.place(), from, to.bytes) })
    }

    /// Queues a copy from `buffer`, from element `start` on, that fills `out` by the end of the scope.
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
        let (from, to) = (buffer.region().span::<T>(start, out.len())?, Place::Host(out.as_mut_ptr().cast()));
        // SAFETY: `out` is as long as the submitted region, may hold any bytes, and stays borrowed
        // until the scope has waited.
        self.queue.submit(&[from.reading()], |lane| unsafe { lane.copy(to, from.place(), from.bytes) })
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(self.queue).finish()
    }
}
