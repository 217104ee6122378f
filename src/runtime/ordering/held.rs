//! Commands that have their numbers and have left their stamps, but are held back from the driver.
//!
//! A recording's run holds its commands back, to send them as one graph. Whoever needs one of them
//! to finish meets its number first, in a stamp or a receipt, and finds that number unpublished.
//! That thread then sends what is held, and goes on as it would after any other command.

use std::sync::Arc;

use super::{Keeper, Stream};
use crate::backend::lock;

/// Holds back the latest commands of one stream.
///
/// Any thread may call these methods, under any of the runtime's other locks. So they take no lock
/// but the holder's own, and drop no allocation under that lock.
pub(crate) trait HoldsCommands: Send + Sync {
    /// Gives the held commands to the driver, and publishes their numbers. A failure loses the
    /// context, because the commands have been reported as queued.
    fn send(&self, stream: &Stream);

    /// Like [`send`](Self::send), and also gives up the memory that the holder keeps alive. The
    /// memory is released when the result is dropped.
    fn shed(&self, stream: &Stream) -> Keeper;
}

impl Stream {
    /// Replaces the stream's holder, after sending the commands of the old holder. Only the queue
    /// that has leased the stream calls this.
    pub fn set_holder(&self, new: Option<Arc<dyn HoldsCommands>>) {
        let mut holder = lock(&self.holder);
        if let Some(old) = &*holder {
            old.send(self);
        }
        *holder = new;
    }

    /// Sends the commands that are held back, if there are any.
    pub fn send_held(&self) {
        if let Some(holder) = &*lock(&self.holder) {
            holder.send(self);
        }
    }

    /// Makes sure that command `number` is not held back.
    #[inline]
    pub fn send_through(&self, number: u64) {
        if self.submitted() < number {
            self.send_held();
        }
    }

    /// Sends the commands that are held back, and releases the memory that their holder keeps.
    /// Returns whether there is a holder.
    pub fn shed_held(&self) -> bool {
        let memory = lock(&self.holder).as_ref().map(|holder| holder.shed(self));
        memory.is_some()
    }
}
