//! The memory of dropped allocations, sorted into what is idle and what the device may still use.
//!
//! A busy block waits in the backlog of one lane that uses it. A lane runs in order, so only the
//! first marker and the first block of each backlog need a look, however many wait behind them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use super::allocation::Origin;
use crate::backend::Memory;
use crate::runtime::link::Link;
use crate::runtime::queue::{Duty, Lane, Marker};

pub(super) struct Block {
    pub memory: Memory,
    pub device: usize,
    pub origin: Origin,
    /// The size of the memory.
    pub bytes: usize,
    /// Whether it is worth keeping once it is idle: it is the heap's own, and fits within the
    /// heap's bound.
    pub reusable: bool,
}

/// A block, and the work that still has to finish.
pub(super) struct Pending {
    pub block: Block,
    /// The block is in the backlog of the last of these. Those on service lanes come first.
    last_uses: Vec<LastUse>,
    /// Counts up as blocks are retired.
    serial: u64,
}

/// The last command of one lane that uses a block.
struct LastUse {
    lane: Weak<Lane>,
    index: usize,
    is_service: bool,
    number: u64,
    /// It is behind that command, and perhaps behind later ones too.
    marker: Arc<Marker>,
}

#[derive(Default)]
struct Backlog {
    /// In the lane's order.
    markers: VecDeque<Arc<Marker>>,
    /// By the number of the block's last use on this lane, and then by serial.
    blocks: BTreeMap<(u64, u64), Pending>,
}

#[derive(Default)]
pub(super) struct Retired {
    /// Those that are not reusable come first, and then the others from the oldest on.
    idle: VecDeque<Pending>,
    /// By the index of the lane.
    backlogs: BTreeMap<usize, Backlog>,
    serial: u64,
    /// The bytes and the number of all blocks, idle or busy, and how many are not reusable.
    pub bytes: usize,
    pub blocks: usize,
    pub unwanted: usize,
}

impl Retired {
    /// Adds `block`, which will be idle after the numbered command of each of the `running` lanes.
    pub fn add(&mut self, block: Block, running: &[(Arc<Lane>, u64)]) {
        let mut last_uses: Vec<_> = running
            .iter()
            .filter_map(|(lane, number)| self.last_use(lane, *number))
            .collect();
        last_uses.sort_unstable_by_key(|last| !last.is_service);
        self.bytes += block.bytes;
        self.blocks += 1;
        self.unwanted += usize::from(!block.reusable);
        self.serial += 1;
        self.file(Pending {
            block,
            last_uses,
            serial: self.serial,
        });
    }

    /// Blocks that are dropped with no command between them share a marker.
    fn last_use(&mut self, lane: &Arc<Lane>, number: u64) -> Option<LastUse> {
        let markers = &mut self.backlogs.entry(lane.index).or_default().markers;
        if markers.back().is_none_or(|marker| marker.number < number) {
            markers.push_back(Arc::new(lane.mark_or_finish()?));
        }
        Some(LastUse {
            lane: Arc::downgrade(lane),
            index: lane.index,
            is_service: lane.duty == Duty::Service,
            number,
            marker: Arc::clone(markers.back()?),
        })
    }

    /// Puts a block where it belongs, going by what is known without asking the driver.
    fn file(&mut self, mut pending: Pending) {
        pending.last_uses.retain(|last| !last.has_ended());
        match pending.last_uses.last() {
            Some(last) => {
                let backlog = self.backlogs.entry(last.index).or_default();
                backlog
                    .blocks
                    .insert((last.number, pending.serial), pending);
            }
            None if pending.block.reusable => self.idle.push_back(pending),
            None => self.idle.push_front(pending),
        }
    }

    /// Asks the driver how far each lane has got, and moves the blocks that are no longer busy.
    pub fn poll(&mut self) {
        for Backlog { markers, .. } in self.backlogs.values_mut() {
            while markers.front().is_some_and(|marker| marker.poll_passed()) {
                markers.pop_front();
            }
        }
        let mut moving = Vec::new();
        self.backlogs.retain(|_, Backlog { markers, blocks }| {
            while let Some(first) = blocks
                .first_entry()
                .filter(|first| first.get().leaves_its_backlog())
            {
                moving.push(first.remove());
            }
            !markers.is_empty() || !blocks.is_empty()
        });
        moving.into_iter().for_each(|pending| self.file(pending));
    }

    /// The first idle block that is `wanted`.
    pub fn take_idle(&mut self, wanted: impl Fn(&Block) -> bool) -> Option<Pending> {
        let position = self
            .idle
            .iter()
            .position(|pending| wanted(&pending.block))?;
        self.idle
            .remove(position)
            .inspect(|pending| self.discount(&pending.block))
    }

    /// An idle block that is not reusable.
    pub fn take_unwanted(&mut self) -> Option<Pending> {
        if self.idle.front()?.block.reusable {
            None
        } else {
            self.take_idle(|_| true)
        }
    }

    /// Among the blocks that are first in their backlogs, the oldest that is `wanted`.
    pub fn take_busy(&mut self, wanted: impl Fn(&Pending) -> bool) -> Option<Pending> {
        let firsts = self
            .backlogs
            .values_mut()
            .filter_map(|backlog| backlog.blocks.first_entry());
        let oldest = firsts
            .filter(|first| wanted(first.get()))
            .min_by_key(|first| first.get().serial)?;
        Some(oldest.remove()).inspect(|pending| self.discount(&pending.block))
    }

    pub fn into_all(self) -> impl Iterator<Item = Pending> {
        let busy = self
            .backlogs
            .into_values()
            .flat_map(|backlog| backlog.blocks.into_values());
        self.idle.into_iter().chain(busy)
    }

    fn discount(&mut self, block: &Block) {
        self.bytes -= block.bytes;
        self.blocks -= 1;
        self.unwanted -= usize::from(!block.reusable);
    }
}

impl Pending {
    fn leaves_its_backlog(&self) -> bool {
        self.last_uses.last().is_none_or(LastUse::has_ended)
    }

    /// Whether only service lanes still use the block. Their commands wait for no other work.
    pub fn ends_soon(&self) -> bool {
        self.last_uses.iter().all(|last| last.is_service)
    }

    /// Returns whether the work ended well. If not, the context is lost.
    pub fn wait(&self) -> bool {
        // Every lane is waited for, whatever an earlier one said.
        self.last_uses.iter().filter(|last| !last.wait()).count() == 0
    }

    pub fn free(self, link: &Link) {
        self.wait();
        if let Origin::Heap(_) | Origin::Driver = self.block.origin {
            // SAFETY: the driver allocated it, and its last uses have ended, one way or the other.
            unsafe { link.driver.free(self.block.memory) };
        }
    }
}

impl LastUse {
    fn has_ended(&self) -> bool {
        self.marker.progress.has_passed(self.number)
    }

    /// Returns whether the command ended well. A lane is gone only after its work has finished.
    fn wait(&self) -> bool {
        self.has_ended()
            || self.marker.wait().is_ok()
            || self
                .lane
                .upgrade()
                .is_some_and(|lane| lane.finish().is_ok())
    }
}
