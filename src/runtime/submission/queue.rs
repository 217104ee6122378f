//! A queue: the streams that it has leased, and the state that submitting to them needs.

use std::any::Any;
use std::ops::Deref;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::launch::Scratch;
use super::schedule::Schedule;
use super::staging::Staging;
use super::{Batch, Command, Receipt, Submission};
use crate::backend::lock;
use crate::error::Result;
use crate::runtime::allocation::ContextInner;
use crate::runtime::ordering::{Duty, Stream};

/// The state behind the public `Queue`: a handle to a [`Lease`]. The runtime also makes a
/// `QueueInner` of its own to fill new memory.
pub(crate) struct QueueInner {
    pub(super) lease: Arc<Lease>,
    /// Collects the commands of the second handle that a recording's run gives its closure.
    pub batch: Option<Arc<Batch>>,
}

/// What all handles to one queue share.
///
/// Each command writes the state, so the alignment keeps neighbouring queues off its cache lines.
#[repr(align(128))]
pub(crate) struct Lease {
    pub context: Arc<ContextInner>,
    /// An in-order queue has one stream. All streams are of one device and one duty.
    pub streams: Vec<Arc<Stream>>,
    /// How many calls of `Queue::lend` are letting other code put commands on the stream.
    pub loans: AtomicUsize,
    /// The kernels that the queue's own commands launch, whose type belongs to a higher layer. The
    /// context cannot hold them, because they hold the context.
    pub kernels: OnceLock<Box<dyn Any + Send + Sync>>,
    state: Mutex<State>,
}

impl Deref for QueueInner {
    type Target = Lease;

    #[inline]
    fn deref(&self) -> &Lease {
        &self.lease
    }
}

/// What the queue's lock guards.
pub(super) struct State {
    pub schedule: Schedule,
    pub staging: Staging,
    pub scratch: Scratch,
}

impl QueueInner {
    /// A queue over `streams`, which the caller has leased from `context`. There is at least one.
    pub fn new(context: &Arc<ContextInner>, streams: Vec<Arc<Stream>>) -> Self {
        let state = State {
            schedule: Schedule::new(context, &streams),
            staging: Staging::default(),
            scratch: Scratch::default(),
        };
        let lease = Lease {
            context: Arc::clone(context),
            streams,
            loans: AtomicUsize::new(0),
            kernels: OnceLock::new(),
            state: Mutex::new(state),
        };
        Self {
            lease: Arc::new(lease),
            batch: None,
        }
    }

    /// A queue over `count` streams of the device at position `device`.
    pub fn lease(
        context: &Arc<ContextInner>,
        device: usize,
        duty: Duty,
        count: usize,
    ) -> Result<Self> {
        let mut streams = Vec::with_capacity(count);
        for _ in 0..count {
            match context.streams.lease(device, duty) {
                Ok(stream) => streams.push(stream),
                Err(error) => {
                    give_back(context, &mut streams);
                    return Err(error);
                }
            }
        }
        Ok(Self::new(context, streams))
    }

    /// The position of the queue's device among the context's devices.
    #[inline]
    pub fn device(&self) -> usize {
        self.streams[0].device
    }

    #[inline]
    pub(super) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Locks the queue, and submits a command that needs no packing and no staging slot.
    ///
    /// # Safety
    ///
    /// As for [`Submission::submit`].
    pub unsafe fn submit(&self, command: Command<'_>) -> Result<Receipt<'_>> {
        let schedule = &mut self.lock().schedule;
        // SAFETY: the caller vouches for the command.
        unsafe { Submission::begin(self, schedule).submit(command) }
    }

    /// Sends the commands that a run holds back. A run uses only the first stream.
    pub fn send_held(&self) {
        self.streams[0].send_held();
    }

    /// Waits for all commands.
    pub fn finish(&self) -> Result<()> {
        self.send_held();
        self.finish_sent()
    }

    /// Waits for the commands that the driver has been given.
    pub(super) fn finish_sent(&self) -> Result<()> {
        // Every stream is waited for, even after an error.
        let finished = self
            .streams
            .iter()
            .map(|stream| stream.finish())
            .fold(Ok(()), Result::and);
        self.context.collect();
        finished
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        give_back(&self.context, &mut self.streams);
    }
}

fn give_back(context: &ContextInner, streams: &mut Vec<Arc<Stream>>) {
    for stream in streams.drain(..) {
        context.streams.give_back(stream);
    }
}
