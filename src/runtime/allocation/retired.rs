//! The memory of dropped allocations, sorted into what is idle and what the device may still use.
//!
//! A busy block waits in the backlog of one stream that uses it. A stream runs in order, so polling
//! can stop at the first unfinished fence and the first busy block of each backlog, however many
//! wait behind them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use super::heap::Origin;
use crate::backend::Memory;
use crate::runtime::ordering::{Duty, Fence, Link, Stream};

/// The memory of one dropped allocation.
pub(super) struct Block {
    pub memory: Memory,
    pub device: usize,
    pub origin: Origin,
    /// The size of the memory.
    pub bytes: usize,
    /// Whether the block is worth keeping once it is idle: it came from the heap, and fits within
    /// the heap's bound.
    pub is_reusable: bool,
}

/// A block, and the commands that must finish before the block is idle.
pub(super) struct Pending {
    pub block: Block,
    /// The uses on service streams come first. The block waits in the backlog of the last use's
    /// stream.
    last_uses: Vec<LastUse>,
    /// The order in which blocks were retired. An older block has a lower serial.
    serial: u64,
}

/// The last command of one stream that uses a block.
struct LastUse {
    stream: Weak<Stream>,
    index: usize,
    is_service: bool,
    number: u64,
    /// A fence behind that command, and perhaps behind later commands too.
    fence: Arc<Fence>,
}

/// The busy blocks that wait for one stream, and the fences that tell when they are idle.
#[derive(Default)]
struct Backlog {
    /// In the stream's order.
    fences: VecDeque<Arc<Fence>>,
    /// By the number of the block's last use on this stream, and then by serial.
    blocks: BTreeMap<(u64, u64), Pending>,
}

/// All of a heap's blocks, idle or busy.
#[derive(Default)]
pub(super) struct Retired {
    /// The blocks that are not reusable come first. The others follow, the oldest first.
    idle: VecDeque<Pending>,
    /// By the index of the stream.
    backlogs: BTreeMap<usize, Backlog>,
    serial: u64,
    /// The total size of all blocks, idle or busy.
    pub bytes: usize,
    /// The number of all blocks.
    pub blocks: usize,
    /// The number of blocks that are not reusable.
    pub unreusable: usize,
}

impl Retired {
    /// Adds `block`, which will be idle after the numbered command of each of the `running`
    /// streams.
    pub fn add(&mut self, block: Block, running: &[(Arc<Stream>, u64)]) {
        let mut last_uses: Vec<_> = running
            .iter()
            .filter_map(|(stream, number)| self.last_use(stream, *number))
            .collect();
        last_uses.sort_unstable_by_key(|last| !last.is_service);
        self.bytes += block.bytes;
        self.blocks += 1;
        self.unreusable += usize::from(!block.is_reusable);
        self.serial += 1;
        self.insert(Pending {
            block,
            last_uses,
            serial: self.serial,
        });
    }

    /// Pairs command `number` of `stream` with a fence behind it, and reuses the backlog's last
    /// fence if that fence is late enough. Returns `None` if the driver could make no fence, in
    /// which case the stream has been waited for.
    fn last_use(&mut self, stream: &Arc<Stream>, number: u64) -> Option<LastUse> {
        let fences = &mut self.backlogs.entry(stream.index).or_default().fences;
        if fences.back().is_none_or(|fence| fence.number < number) {
            fences.push_back(Arc::new(stream.fence_or_finish()?));
        }
        Some(LastUse {
            stream: Arc::downgrade(stream),
            index: stream.index,
            is_service: stream.duty == Duty::Service,
            number,
            fence: Arc::clone(fences.back()?),
        })
    }

    /// Puts a block in the idle list, or in the backlog of a stream that still uses it. The driver
    /// is not asked.
    fn insert(&mut self, mut pending: Pending) {
        pending.last_uses.retain(|last| !last.has_ended());
        match pending.last_uses.last() {
            Some(last) => {
                let backlog = self.backlogs.entry(last.index).or_default();
                backlog
                    .blocks
                    .insert((last.number, pending.serial), pending);
            }
            None if pending.block.is_reusable => self.idle.push_back(pending),
            None => self.idle.push_front(pending),
        }
    }

    /// Asks the driver how far each stream has got, and moves the blocks that are no longer busy.
    pub fn poll(&mut self) {
        for Backlog { fences, .. } in self.backlogs.values_mut() {
            while fences.front().is_some_and(|fence| fence.poll_passed()) {
                fences.pop_front();
            }
        }
        let mut moving = Vec::new();
        self.backlogs.retain(|_, Backlog { fences, blocks }| {
            while let Some(first) = blocks
                .first_entry()
                .filter(|first| first.get().can_leave_backlog())
            {
                moving.push(first.remove());
            }
            !fences.is_empty() || !blocks.is_empty()
        });
        moving.into_iter().for_each(|pending| self.insert(pending));
    }

    /// Removes the first idle block that is `wanted`.
    pub fn take_idle(&mut self, wanted: impl Fn(&Block) -> bool) -> Option<Pending> {
        let position = self
            .idle
            .iter()
            .position(|pending| wanted(&pending.block))?;
        self.idle
            .remove(position)
            .inspect(|pending| self.subtract_from_totals(&pending.block))
    }

    /// Removes an idle block that is not reusable.
    pub fn take_unreusable(&mut self) -> Option<Pending> {
        if self.idle.front()?.block.is_reusable {
            None
        } else {
            self.take_idle(|_| true)
        }
    }

    /// Removes the oldest block that is first in its backlog and is `wanted`.
    pub fn take_busy(&mut self, wanted: impl Fn(&Pending) -> bool) -> Option<Pending> {
        let firsts = self
            .backlogs
            .values_mut()
            .filter_map(|backlog| backlog.blocks.first_entry());
        let oldest = firsts
            .filter(|first| wanted(first.get()))
            .min_by_key(|first| first.get().serial)?;
        Some(oldest.remove()).inspect(|pending| self.subtract_from_totals(&pending.block))
    }

    pub fn into_all(self) -> impl Iterator<Item = Pending> {
        let busy = self
            .backlogs
            .into_values()
            .flat_map(|backlog| backlog.blocks.into_values());
        self.idle.into_iter().chain(busy)
    }

    fn subtract_from_totals(&mut self, block: &Block) {
        self.bytes -= block.bytes;
        self.blocks -= 1;
        self.unreusable -= usize::from(!block.is_reusable);
    }
}

impl Pending {
    /// Whether the stream in whose backlog the block waits has finished with the block.
    fn can_leave_backlog(&self) -> bool {
        self.last_uses.last().is_none_or(LastUse::has_ended)
    }

    /// Whether only service streams still use the block. Their commands wait for no other work.
    pub fn ends_soon(&self) -> bool {
        self.last_uses.iter().all(|last| last.is_service)
    }

    /// Waits for the block's last uses, and returns whether they succeeded. If not, the context is
    /// lost.
    pub fn wait(&self) -> bool {
        // `all` would stop at the first failure, and every stream must be waited for.
        self.last_uses.iter().filter(|last| !last.wait()).count() == 0
    }

    pub fn free(self, link: &Link) {
        self.wait();
        if let Origin::Heap { .. } | Origin::Driver = self.block.origin {
            // SAFETY: the driver allocated the memory, and its last uses have finished or failed.
            unsafe { link.driver.free(self.block.memory) };
        }
    }
}

impl LastUse {
    fn has_ended(&self) -> bool {
        self.fence.stream_has_finished(self.number)
    }

    /// Waits for the command, and returns whether it succeeded. If the wait for the fence fails,
    /// this function waits for the whole stream. A stream that has been released needs no wait,
    /// because its work had finished.
    fn wait(&self) -> bool {
        self.has_ended()
            || self.fence.wait().is_ok()
            || self
                .stream
                .upgrade()
                .is_some_and(|stream| stream.finish().is_ok())
    }
}
