//! Lets a kernel report to the host, as a traced kernel does that prints or asserts.
//!
//! Such a kernel has a buffer of its own, and gets the buffer as a parameter. Each launch or replay
//! holds the buffer's lock, waits for the kernel, and then reads the buffer. So a report always
//! reaches the call that caused it, whatever other threads launch. The buffer is idle whenever the
//! lock is free, and so needs no stamps.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::{Function, QueueInner};
use crate::backend::{Arg, Place, lock};
use crate::error::Result;
use crate::runtime::allocation::{Allocation, ContextInner, Request};
use crate::runtime::observe::Operation;

/// Understands what a kernel writes to its buffer of 64-bit words.
///
/// The first word is 0 when a launch begins, and stays 0 if the kernel has nothing to report.
pub(crate) trait ReadReports: fmt::Debug + Send + Sync + RefUnwindSafe {
    /// The number of words in the buffer, which is at least 1.
    fn words(&self) -> usize;

    /// Acts on the `words` that `kernel` has left. An error becomes that of the launch.
    fn read(&self, kernel: &str, words: &[u64]) -> Result<()>;
}

/// The buffer of one kernel.
pub(crate) struct Reports {
    reader: Arc<dyn ReadReports>,
    memory: Arc<Allocation>,
    turn: Mutex<()>,
    /// Whether a turn has begun since the buffer was last emptied. The lock orders its uses.
    is_dirty: AtomicBool,
}

impl Reports {
    pub fn new(context: &Arc<ContextInner>, reader: &Arc<dyn ReadReports>) -> Result<Box<Self>> {
        let request = Request {
            may_share: false,
            ..Request::array::<u64>(context, reader.words())?
        };
        let memory = Allocation::new(context, request)?;
        memory.whole().upload(&vec![0_u64; reader.words()])?;
        Ok(Box::new(Self {
            reader: Arc::clone(reader),
            memory,
            turn: Mutex::default(),
            is_dirty: AtomicBool::new(false),
        }))
    }

    /// The kernel's argument for the buffer.
    pub(super) fn arg(&self) -> Arg {
        match self.memory.whole().place() {
            Place::Object(object, _) => Arg::Object(object),
            _ => Arg::Address(self.memory.start),
        }
    }

    /// Discards any report that an earlier turn has left, because of an error or a panic.
    fn begin_turn(&self) -> Result<()> {
        if self.is_dirty.swap(true, Ordering::Relaxed) {
            self.clear()?;
        }
        Ok(())
    }

    /// Empties the buffer, and returns its words unless it was empty.
    fn take(&self) -> Result<Option<Vec<u64>>> {
        let whole = self.memory.whole();
        let mut words = None;
        if whole.span::<u64>(0, 1)?.to_vec::<u64>()? != [0] {
            words = Some(whole.to_vec()?);
            self.clear()?;
        }
        self.is_dirty.store(false, Ordering::Relaxed);
        Ok(words)
    }

    fn clear(&self) -> Result<()> {
        self.memory.whole().span::<u64>(0, 1)?.upload(&[0_u64])
    }
}

impl Function {
    /// Calls `launch`, which launches this kernel on `queue`. If the kernel can report, waits for
    /// the kernel and acts on its reports.
    #[inline(always)]
    pub fn watch<T>(&self, queue: &QueueInner, launch: impl FnOnce() -> Result<T>) -> Result<T> {
        let watch = match self.reports {
            Some(_) => Some(Watch::begin(queue, [self])?),
            None => None,
        };
        let mut result = launch();
        if let Some(mut watch) = watch {
            watch.end(&mut result);
        }
        result
    }
}

/// The turn of one operation with the buffers of its kernels.
///
/// The locks are taken before the queue's lock.
pub(crate) struct Watch<'a> {
    queue: &'a QueueInner,
    kernels: Vec<(&'a Function, &'a Reports)>,
    turns: Vec<MutexGuard<'a, ()>>,
    /// A `tracing` subscriber must not be called under the locks.
    _operation: Operation,
}

impl<'a> Watch<'a> {
    /// Locks the buffers of `functions`, which are about to run on `queue`. No function is listed
    /// twice.
    #[cold]
    pub fn begin(
        queue: &'a QueueInner,
        functions: impl IntoIterator<Item = &'a Function>,
    ) -> Result<Box<Self>> {
        let _operation = Operation::silent();
        let with_reports = |function: &'a Function| Some((function, &**function.reports.as_ref()?));
        let kernels: Vec<_> = functions.into_iter().filter_map(with_reports).collect();
        // All threads take the locks in the order of their addresses.
        let mut turns: Vec<_> = kernels.iter().map(|(_, reports)| &reports.turn).collect();
        turns.sort_unstable_by_key(|&turn| std::ptr::from_ref(turn));
        let watch = Box::new(Self {
            queue,
            kernels,
            turns: turns.into_iter().map(lock).collect(),
            _operation,
        });
        for (_, reports) in &watch.kernels {
            reports.begin_turn()?;
        }
        Ok(watch)
    }

    /// Waits for the kernels, and acts on their reports. The first error replaces a `result` that
    /// is `Ok`.
    #[inline]
    pub fn end<T>(&mut self, result: &mut Result<T>) {
        if let (Err(error), Ok(_)) = (self.read(), &result) {
            *result = Err(error);
        }
    }

    #[cold]
    fn read(&mut self) -> Result<()> {
        self.queue.finish_within_run()?;
        // Every buffer is emptied, even after an error.
        let taken: Vec<_> = self.kernels.iter().map(|(_, it)| it.take()).collect();
        self.turns.clear();
        let results = std::iter::zip(&self.kernels, taken).map(|((function, reports), words)| {
            words?.map_or(Ok(()), |words| reports.reader.read(&function.name, &words))
        });
        results.fold(Ok(()), Result::and)
    }
}

impl Drop for Watch<'_> {
    /// Keeps the buffers idle between turns, even after a panic.
    fn drop(&mut self) {
        if !self.turns.is_empty() {
            // A failure loses the context, which the next command reports.
            let _ = self.queue.finish_within_run();
        }
    }
}
