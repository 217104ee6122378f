//! Fences: the driver events through which one stream waits for another, and through which the host
//! learns how far a stream has got.

use std::sync::Arc;
use std::time::Duration;

use super::{Link, Progress};
use crate::backend::{Callback, RawEvent, RawQueue};
use crate::error::Result;
use crate::runtime::observe;

/// The part of a stream that its fences keep alive.
///
/// A fence does not hold the stream itself, because an event that the user keeps would then keep
/// another library's queue alive. Every command writes `progress`, so the timeline has cache lines
/// of its own.
#[repr(align(128))]
pub(super) struct Timeline {
    pub link: Arc<Link>,
    pub progress: Progress,
}

/// A driver event that finishes after command `number` of its stream.
pub(crate) struct Fence {
    timeline: Arc<Timeline>,
    raw: RawEvent,
    pub number: u64,
}

impl Fence {
    /// Records a fence behind all commands that have been submitted to `queue`.
    ///
    /// # Safety
    ///
    /// `queue` is alive, and `timeline` counts its commands.
    pub(super) unsafe fn record(
        timeline: &Arc<Timeline>,
        queue: RawQueue,
        timed: bool,
    ) -> Result<Self> {
        // The number is read first, so that the event is behind at least that command.
        let number = timeline.progress.submitted();
        // SAFETY: the caller vouches for the queue.
        let raw = unsafe { timeline.link.driver.record(queue, timed) }?;
        Ok(Self {
            timeline: Arc::clone(timeline),
            raw,
            number,
        })
    }

    pub(super) fn raw(&self) -> RawEvent {
        self.raw
    }

    #[inline]
    pub fn link(&self) -> &Arc<Link> {
        &self.timeline.link
    }

    /// Whether command `number` of the fence's stream is known to have finished. The driver is not
    /// asked.
    #[inline]
    pub fn stream_has_finished(&self, number: u64) -> bool {
        self.timeline.progress.has_finished(number)
    }

    /// Whether the commands before the fence are known to have finished. The driver is not asked.
    #[inline]
    pub fn is_passed(&self) -> bool {
        self.stream_has_finished(self.number)
    }

    /// Whether the commands before the fence have finished. The driver is asked unless the answer
    /// is already known. If the work failed, the answer is `false`.
    pub fn poll_passed(&self) -> bool {
        self.is_passed() || self.is_done().unwrap_or(false)
    }

    /// Asks the driver whether the event has finished. A failure loses the context.
    pub fn is_done(&self) -> Result<bool> {
        let link = self.link();
        // SAFETY: the event lives as long as the fence.
        let done = unsafe { link.driver.is_done(self.raw) }.map_err(|cause| link.lose(cause))?;
        if done {
            self.timeline.progress.note_finished(self.number);
        }
        link.check()?;
        Ok(done)
    }

    /// Blocks until the event has finished. A failure loses the context.
    pub fn wait(&self) -> Result<()> {
        let link = self.link();
        // SAFETY: the event lives as long as the fence.
        let wait = || unsafe { link.driver.wait(self.raw) };
        observe::blocked(wait).map_err(|cause| link.lose(cause))?;
        self.timeline.progress.note_finished(self.number);
        link.check()
    }

    /// Has the driver call `done` once the event has finished or failed.
    ///
    /// # Safety
    ///
    /// `done` does not panic, block or call a driver.
    pub unsafe fn notify(&self, done: Callback) -> Result<()> {
        // SAFETY: the event lives as long as the fence, and the caller vouches for the callback.
        unsafe { self.link().driver.notify(self.raw, done) }
    }

    /// The time on the device from `start` to this fence.
    ///
    /// # Safety
    ///
    /// Both fences are of one timed stream, and both have finished.
    pub unsafe fn duration_since(&self, start: &Self) -> Result<Duration> {
        // SAFETY: the events live as long as their fences, and the caller vouches for the rest.
        unsafe { self.link().driver.elapsed(start.raw, self.raw) }
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: the fence owns the event, which is not used again.
        unsafe { self.link().driver.release_event(self.raw) };
    }
}
