//! A queue: the streams that it has leased, and the state that submitting to them needs.

use std::sync::{Arc, Mutex, MutexGuard};

use super::launch::Scratch;
use super::schedule::Schedule;
use super::staging::Staging;
use super::{Command, Receipt, Submission};
use crate::backend::lock;
use crate::error::Result;
use crate::runtime::allocation::ContextInner;
use crate::runtime::ordering::{Duty, Stream};

/// The state behind the public `Queue`. The runtime also makes a `QueueInner` of its own to fill
/// new memory.
///
/// Each command writes the state, so the alignment keeps neighbouring queues off its cache lines.
#[repr(align(128))]
pub(crate) struct QueueInner {
    pub context: Arc<ContextInner>,
    /// An in-order queue has one stream. All streams are of one device and one duty.
    pub streams: Vec<Arc<Stream>>,
    state: Mutex<State>,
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
        Self {
            context: Arc::clone(context),
            streams,
            state: Mutex::new(state),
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

    /// Waits for all submitted commands.
    pub fn finish(&self) -> Result<()> {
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

impl Drop for QueueInner {
    fn drop(&mut self) {
        give_back(&self.context, &mut self.streams);
    }
}

fn give_back(context: &ContextInner, streams: &mut Vec<Arc<Stream>>) {
    for stream in streams.drain(..) {
        context.streams.give_back(stream);
    }
}
