//! Bounds how far the host can run ahead of a stream.
//!
//! There is a checkpoint after every 4,096 commands. At a checkpoint the host records a fence on
//! the stream, and waits for the fence of the previous checkpoint. So at most 8,192 commands are in
//! flight, and the device still has 4,096 to run when the host goes on.

use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Fence, Stream};
use crate::backend::lock;
use crate::error::Result;

const COMMANDS_PER_CHECKPOINT: u64 = 4096;

/// A stream's checkpoints. Only the queue that has leased the stream uses them, and they carry over
/// to the next lease.
pub(super) struct Pace {
    /// The number of the command after which the next checkpoint comes.
    due: AtomicU64,
    last_checkpoint: Mutex<Option<Fence>>,
}

impl Pace {
    /// The pace of a stream whose commands up to `number` have finished.
    pub fn after(number: u64) -> Self {
        Self {
            due: AtomicU64::new(number + COMMANDS_PER_CHECKPOINT),
            last_checkpoint: Mutex::default(),
        }
    }

    /// Counts command `number` as `weight` commands, and returns whether a checkpoint follows it.
    #[inline]
    pub fn is_due(&self, number: u64, weight: usize) -> bool {
        let mut due = self.due.load(Ordering::Relaxed);
        if weight > 1 {
            due = due.saturating_sub(weight as u64 - 1);
            self.due.store(due, Ordering::Relaxed);
        }
        number >= due
    }

    /// Records a fence behind command `number`, and waits for the previous checkpoint's fence.
    #[cold]
    pub fn pass_checkpoint(&self, stream: &Stream, number: u64) -> Result<()> {
        self.due
            .store(number + COMMANDS_PER_CHECKPOINT, Ordering::Relaxed);
        let fence = stream.fence_or_finish();
        let before = mem::replace(&mut *lock(&self.last_checkpoint), fence);
        match before {
            Some(fence) if !fence.is_passed() => fence.wait(),
            _ => stream.link().check(),
        }
    }
}
