//! A driver's in-order queue, whose commands are numbered.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::fence::Timeline;
use super::pace::Pace;
use super::{AccessClock, Fence, HoldsCommands, Link, Progress, Stamp, StreamClock, StreamPool};
use crate::backend::RawQueue;
use crate::error::Result;
use crate::runtime::observe;

/// A value from another library, held only to keep one of that library's handles alive.
pub(crate) type Keeper = Box<dyn Any + Send + Sync>;

/// What a stream is for. A stream is leased again only for the same duty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    /// The stream of a user's queue.
    Plain,
    /// The stream of a user's queue that measures each command.
    Timed,
    /// The runtime's own stream, for fills of new memory and for transfers that block the host.
    /// Such commands do not wait for other work, so a service stream may be leased again while it
    /// is busy. The one exception costs only time: another thread may begin to use a new buffer's
    /// slab just before the buffer is filled.
    Service,
    /// Another library's queue.
    Adopted,
}

pub(crate) struct Stream {
    pub raw: RawQueue,
    /// The position in the context's pool, by which the clocks name the stream.
    pub index: usize,
    /// The position of the stream's device among the context's devices.
    pub device: usize,
    pub duty: Duty,
    timeline: Arc<Timeline>,
    pace: Pace,
    pub(super) holder: Mutex<Option<Arc<dyn HoldsCommands>>>,
    /// Keeps an adopted queue alive. Without a keeper, the stream owns `raw`.
    keeper: Option<Keeper>,
}

impl Stream {
    /// A stream with the index `last.stream`, whose first command will be `last.number + 1`.
    pub(super) fn new(
        link: &Arc<Link>,
        raw: RawQueue,
        last: Stamp,
        device: usize,
        duty: Duty,
        keeper: Option<Keeper>,
    ) -> Self {
        let timeline = Timeline {
            link: Arc::clone(link),
            progress: Progress::after(last.number),
        };
        Self {
            raw,
            index: last.stream,
            device,
            duty,
            timeline: Arc::new(timeline),
            pace: Pace::after(last.number),
            holder: Mutex::default(),
            keeper,
        }
    }

    #[inline]
    pub fn link(&self) -> &Link {
        &self.timeline.link
    }

    /// A clock for this stream that knows of no other stream yet.
    pub fn new_clock(&self) -> StreamClock {
        StreamClock::new(self.link().key, self.index)
    }

    /// The number of the last command that the driver has been given.
    #[inline]
    pub fn submitted(&self) -> u64 {
        self.timeline.progress.submitted()
    }

    /// Notes that the driver has been given command `number`. Only the queue that has leased the
    /// stream calls this, or the stream's holder while that queue publishes nothing.
    #[inline]
    pub fn publish(&self, number: u64) {
        self.timeline.progress.publish(number);
    }

    /// Whether command `number` is known to have finished. The driver is not asked.
    #[inline]
    pub fn has_finished(&self, number: u64) -> bool {
        self.timeline.progress.has_finished(number)
    }

    /// Whether all submitted commands are known to have finished. The driver is not asked.
    pub fn is_idle(&self) -> bool {
        self.has_finished(self.submitted())
    }

    /// Keeps the host from running ahead without bound, and so may block. The queue that has leased
    /// the stream calls this after command `number`, which counts as `weight` commands.
    #[inline]
    pub fn pace(&self, number: u64, weight: usize) -> Result<()> {
        if self.pace.is_due(number, weight) {
            self.pace.pass_checkpoint(self, number)
        } else {
            Ok(())
        }
    }

    /// Sends the submitted commands to the device. If the driver refuses, they may never run, so
    /// the context is lost.
    pub fn flush(&self) -> Result<()> {
        let link = self.link();
        // SAFETY: the queue lives as long as the stream.
        unsafe { link.driver.flush(self.raw) }.map_err(|cause| link.lose(cause))?;
        link.check()
    }

    /// Waits for command `number`, and perhaps for the commands that were submitted after it.
    pub fn wait_for(&self, number: u64) -> Result<()> {
        if self.has_finished(number) {
            self.link().check()
        } else {
            self.send_through(number);
            self.finish()
        }
    }

    /// Waits for all submitted commands.
    ///
    /// The driver is asked even when the context is lost, because the caller may be about to free
    /// memory.
    pub fn finish(&self) -> Result<()> {
        let link = self.link();
        let submitted = self.submitted();
        // SAFETY: the queue lives as long as the stream.
        let finish = || unsafe { link.driver.finish(self.raw) };
        observe::blocked(finish).map_err(|cause| link.lose(cause))?;
        self.timeline.progress.note_finished(submitted);
        link.check()
    }

    /// Records a fence behind all submitted commands. Any thread may call this.
    pub fn fence(&self) -> Result<Fence> {
        // SAFETY: the queue lives as long as the stream, and the timeline is the stream's own.
        unsafe { Fence::record(&self.timeline, self.raw, self.duty == Duty::Timed) }
    }

    /// Records a fence. If the driver cannot make one, this waits for all submitted commands
    /// instead, and if the wait fails too, the context is lost.
    pub fn fence_or_finish(&self) -> Option<Fence> {
        self.fence().inspect_err(|_| drop(self.finish())).ok()
    }

    /// Makes this stream's later commands wait for `fence`, which belongs to the same context.
    pub fn follow(&self, fence: &Fence) -> Result<()> {
        // SAFETY: the queue lives as long as the stream, and the event as long as the fence.
        unsafe { self.link().driver.queue_after(self.raw, fence.raw()) }
    }

    /// Makes this stream wait, on the device, for the commands that conflict with a read or a write
    /// of the allocation that `access` belongs to.
    ///
    /// `clock` is this stream's, and the allocation is of the context that `pool` serves.
    #[inline]
    pub fn catch_up(
        &self,
        clock: &mut StreamClock,
        access: &AccessClock,
        writes: bool,
        pool: &StreamPool,
    ) -> Result<()> {
        access.conflicts(writes).try_for_each(|stamp| {
            if !clock.covers(stamp) {
                clock.raise(self.follow_command(stamp, pool)?);
            }
            Ok(())
        })
    }

    /// Makes this stream's later commands wait for `command` of another stream. Returns the other
    /// stream's last command that this stream is now known to follow.
    #[cold]
    fn follow_command(&self, command: Stamp, pool: &StreamPool) -> Result<Stamp> {
        let Some(other) = pool.running(command) else {
            return Ok(command);
        };
        let fence = other.fence()?;
        self.follow(&fence)?;
        Ok(Stamp {
            number: fence.number,
            ..command
        })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.keeper.is_none() {
            // SAFETY: the stream owns the queue, which is not used again.
            unsafe { self.link().driver.destroy_queue(self.raw) };
        }
    }
}
