//! A driver's in-order queue, with a count of its commands.

use std::any::Any;
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::marker::{Marker, Progress};
use crate::backend::{RawQueue, lock};
use crate::error::Result;
use crate::runtime::link::Link;

/// After this many commands a lane gets a marker, and the host waits for the marker before. So at
/// most twice as many are in flight, and the device has this many left to run when the host goes
/// on.
const COMMANDS_PER_CHECKPOINT: u64 = 4096;

pub(crate) type Owner = Box<dyn Any + Send + Sync>;

/// What a lane is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    Plain,
    Timed,
    /// Filling new memory, and copies that block. These never wait for other work, so one lane
    /// serves all.
    Service,
    /// It is another library's queue.
    Adopted,
}

pub(crate) struct Lane {
    pub link: Arc<Link>,
    pub raw: RawQueue,
    pub index: usize,
    pub device: usize,
    pub duty: Duty,
    /// The number of the last command given to the driver. Only the leaseholder writes it.
    submitted: AtomicU64,
    /// The number of the command after which the next checkpoint is due. Only the leaseholder uses
    /// it.
    checkpoint_due: AtomicU64,
    checkpoint: Mutex<Option<Marker>>,
    progress: Arc<Progress>,
    /// What keeps an adopted queue alive.
    owner: Option<Owner>,
}

impl Lane {
    /// A lane at `index`, where the commands up to number `last` were an earlier lane's and have
    /// finished.
    pub(super) fn new(
        link: &Arc<Link>,
        raw: RawQueue,
        (index, last): (usize, u64),
        device: usize,
        duty: Duty,
        owner: Option<Owner>,
    ) -> Self {
        Self {
            link: Arc::clone(link),
            raw,
            index,
            device,
            duty,
            submitted: AtomicU64::new(last),
            checkpoint_due: AtomicU64::new(last + COMMANDS_PER_CHECKPOINT),
            checkpoint: Mutex::default(),
            progress: Progress::new(link, last),
            owner,
        }
    }

    #[inline]
    pub fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    #[inline]
    pub fn publish(&self, number: u64) {
        self.submitted.store(number, Ordering::Release);
    }

    /// Whether command `number` is known to have finished. The driver is not asked.
    #[inline]
    pub fn has_passed(&self, number: u64) -> bool {
        self.progress.has_passed(number)
    }

    /// Whether all of its commands are known to have finished.
    pub fn is_idle(&self) -> bool {
        self.has_passed(self.submitted())
    }

    /// Keeps the host from running ahead without bound. The leaseholder calls this after command
    /// `number`.
    #[inline]
    pub fn pace(&self, number: u64) -> Result<()> {
        if number < self.checkpoint_due.load(Ordering::Relaxed) {
            Ok(())
        } else {
            self.pass_checkpoint(number)
        }
    }

    #[cold]
    fn pass_checkpoint(&self, number: u64) -> Result<()> {
        self.checkpoint_due
            .store(number + COMMANDS_PER_CHECKPOINT, Ordering::Relaxed);
        let before = mem::replace(&mut *lock(&self.checkpoint), self.mark_or_finish());
        before
            .filter(|marker| !marker.is_passed())
            .map_or_else(|| self.link.check(), |marker| marker.wait())
    }

    /// Counts a replay, which has one command number, as `steps` commands towards the next
    /// checkpoint.
    pub fn count_steps(&self, steps: usize) {
        let due = self.checkpoint_due.load(Ordering::Relaxed);
        self.checkpoint_due.store(
            due.saturating_sub(steps.saturating_sub(1) as u64),
            Ordering::Relaxed,
        );
    }

    /// Sends the submitted commands to the device. If the driver refuses, they may never run, so
    /// the context is lost.
    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue lives as long as the lane.
        unsafe { self.link.driver.flush(self.raw) }.map_err(|cause| self.link.lose(cause))?;
        self.link.check()
    }

    /// Waits for command `number`, and for whatever has been queued since.
    pub fn wait_for(&self, number: u64) -> Result<()> {
        if self.has_passed(number) {
            self.link.check()
        } else {
            self.finish()
        }
    }

    /// Asks the driver even when the context is lost: a caller may be about to free memory.
    pub fn finish(&self) -> Result<()> {
        let submitted = self.submitted();
        // SAFETY: the queue lives as long as the lane.
        unsafe { self.link.driver.finish(self.raw) }.map_err(|cause| self.link.lose(cause))?;
        self.progress.note_passed(submitted);
        self.link.check()
    }

    /// A marker behind all that has been submitted. Any thread may ask for one.
    pub fn mark(&self) -> Result<Marker> {
        let number = self.submitted();
        // SAFETY: the queue lives as long as the lane.
        let raw = unsafe { self.link.driver.record(self.raw, self.duty == Duty::Timed) }?;
        Ok(Marker {
            progress: Arc::clone(&self.progress),
            raw,
            number,
        })
    }

    /// A marker, or else a wait for all that has been submitted. If that fails too, the context is
    /// lost.
    pub fn mark_or_finish(&self) -> Option<Marker> {
        self.mark().inspect_err(|_| drop(self.finish())).ok()
    }

    /// Holds back this lane's later commands until `marker`, which is of the same context.
    pub fn follow(&self, marker: &Marker) -> Result<()> {
        // SAFETY: the queue and the event live as long as their owners.
        unsafe { self.link.driver.queue_after(self.raw, marker.raw) }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        if self.owner.is_none() {
            // SAFETY: the queue is ours, and is not used again.
            unsafe { self.link.driver.destroy_queue(self.raw) };
        }
    }
}
