//! How far a lane has got, and the driver events through which the host learns that.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::backend::RawEvent;
use crate::error::Result;
use crate::runtime::link::Link;

/// What is known of a lane's finished work. Markers hold this in place of the lane, so that an
/// event which the user keeps does not keep another library's queue.
pub(crate) struct Progress {
    pub link: Arc<Link>,
    /// The number of a command that is known to have finished.
    completed: AtomicU64,
}

impl Progress {
    pub(super) fn new(link: &Arc<Link>, completed: u64) -> Arc<Self> {
        Arc::new(Self {
            link: Arc::clone(link),
            completed: AtomicU64::new(completed),
        })
    }

    /// Whether command `number` is known to have finished. The driver is not asked.
    #[inline]
    pub fn has_passed(&self, number: u64) -> bool {
        self.completed.load(Ordering::Acquire) >= number
    }

    pub(super) fn note_passed(&self, number: u64) {
        self.completed.fetch_max(number, Ordering::Release);
    }
}

/// A driver event that finishes after command `number` of its lane.
pub(crate) struct Marker {
    pub progress: Arc<Progress>,
    pub raw: RawEvent,
    pub number: u64,
}

impl Marker {
    #[inline]
    pub fn link(&self) -> &Arc<Link> {
        &self.progress.link
    }

    /// Whether the commands before the marker are known to have finished. The driver is not asked.
    #[inline]
    pub fn is_passed(&self) -> bool {
        self.progress.has_passed(self.number)
    }

    /// Like [`is_passed`](Self::is_passed), but asks the driver if need be. Work that failed has
    /// not passed.
    pub fn poll_passed(&self) -> bool {
        self.is_passed() || self.is_done().unwrap_or(false)
    }

    pub fn is_done(&self) -> Result<bool> {
        let link = self.link();
        // SAFETY: the event lives as long as the marker.
        let done = unsafe { link.driver.is_done(self.raw) }.map_err(|cause| link.lose(cause))?;
        if done {
            self.progress.note_passed(self.number);
        }
        link.check().map(|()| done)
    }

    pub fn wait(&self) -> Result<()> {
        let link = self.link();
        // SAFETY: the event lives as long as the marker.
        unsafe { link.driver.wait(self.raw) }.map_err(|cause| link.lose(cause))?;
        self.progress.note_passed(self.number);
        link.check()
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and is not used again.
        unsafe { self.link().driver.release_event(self.raw) };
    }
}
