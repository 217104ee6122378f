//! What a queue knows about the order of its streams, and which of them takes the next command.

use std::sync::Arc;

use super::{AddressList, Batch, QueueInner};
use crate::error::Result;
use crate::runtime::allocation::{ContextInner, Use};
use crate::runtime::ordering::{Fence, Stream, StreamClock};

/// The ordering state of a queue. The vectors have an entry for each of the queue's streams, in the
/// same order.
pub(super) struct Schedule {
    pub clocks: Vec<StreamClock>,
    /// On an out-of-order queue, a fence behind each stream's last command.
    pub tails: Vec<Option<Fence>>,
    /// The round-robin position: the stream that was last chosen when every stream was busy.
    turn: usize,
    /// The allocations of the command that is being submitted.
    pub addresses: AddressList,
    /// The batch of the run that has last used the queue. The first stream has the same batch as
    /// its holder, and this copy lets a command check for one without the stream's lock.
    pub holder: Option<Arc<Batch>>,
    /// The number of the last command that has been held back.
    pub last_held: u64,
}

impl Schedule {
    pub fn new(context: &ContextInner, streams: &[Arc<Stream>]) -> Self {
        Self {
            clocks: streams.iter().map(|stream| stream.new_clock()).collect(),
            tails: streams.iter().map(|_| None).collect(),
            turn: 0,
            addresses: AddressList::new(context),
            holder: None,
            last_held: 0,
        }
    }

    /// The position of the stream for a command with `uses` that goes to the driver at once. Any
    /// commands that a run holds are sent first.
    ///
    /// The first choice is a stream whose last command the new command must follow anyway, then an
    /// idle stream, then the next in turn.
    pub fn choose(&mut self, queue: &QueueInner, uses: &[Use<'_>]) -> Result<usize> {
        if self.holder.is_some() {
            queue.send_held();
        }
        if queue.streams.len() == 1 {
            return Ok(0);
        }
        let conflicts = uses
            .iter()
            .flat_map(|used| used.with_reached())
            .filter(|used| used.region.allocation.belongs_to(&queue.context))
            .flat_map(|used| {
                used.region
                    .allocation
                    .ordering_clock()
                    .conflicts(used.writes)
            });
        for stamp in conflicts {
            let ends_with_stamp = |stream: &Arc<Stream>| {
                stream.index == stamp.stream && stream.submitted() == stamp.number
            };
            if let Some(position) = queue.streams.iter().position(ends_with_stamp) {
                return Ok(position);
            }
        }
        for (position, (stream, tail)) in queue.streams.iter().zip(&self.tails).enumerate() {
            if stream.is_idle() || tail.as_ref().map_or(Ok(false), Fence::is_done)? {
                return Ok(position);
            }
        }
        self.turn = (self.turn + 1) % queue.streams.len();
        Ok(self.turn)
    }
}
