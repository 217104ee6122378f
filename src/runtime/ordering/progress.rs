//! Counts the commands that a stream has been given, and those that it has finished. The [page of
//! this layer](super) argues for the memory orderings.

use std::sync::atomic::Ordering::{Acquire, Release};

use super::sync::AtomicU64;

/// Two sequence numbers of one stream. Both only grow.
pub(crate) struct Progress {
    submitted: AtomicU64,
    finished: AtomicU64,
}

impl Progress {
    /// The progress of a stream whose commands up to `number` have finished.
    pub fn after(number: u64) -> Self {
        Self {
            submitted: AtomicU64::new(number),
            finished: AtomicU64::new(number),
        }
    }

    /// The number of the last command that the driver has been given.
    #[inline]
    pub fn submitted(&self) -> u64 {
        self.submitted.load(Acquire)
    }

    /// Notes that the driver has been given command `number`. Only the stream's submitting thread
    /// calls this.
    #[inline]
    pub fn publish(&self, number: u64) {
        self.submitted.store(number, Release);
    }

    /// Whether command `number` is known to have finished. The driver is not asked.
    #[inline]
    pub fn has_finished(&self, number: u64) -> bool {
        self.finished.load(Acquire) >= number
    }

    /// Notes that the driver has reported command `number` as finished. Any thread may call this.
    pub fn note_finished(&self, number: u64) {
        self.finished.fetch_max(number, Release);
    }
}
