//! Gets memory from the driver, and gives it back once the device is done with it.
//!
//! Freeing makes some drivers wait for the whole device, so a little is kept for reuse.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::allocation::{MOST_ALIGN, Origin};
use super::locate::Index;
use crate::backend::{Memory, Storage, lock};
use crate::error::Result;
use crate::runtime::link::Link;
use crate::runtime::queue::Marker;
use crate::runtime::{Context, Queue};

/// At most this much is kept, and no more than a sixteenth of the device's memory.
const MOST_BYTES: u64 = 1 << 30;
const MOST_BLOCKS: usize = 1024;

pub(crate) struct Heap {
    /// The allocations that are alive.
    pub index: Arc<Index>,
    /// Those that have been dropped, the oldest first.
    retired: Mutex<Retired>,
    most_bytes: usize,
}

#[derive(Default)]
struct Retired {
    blocks: VecDeque<Block>,
    bytes: usize,
}

struct Block {
    memory: Memory,
    device: usize,
    origin: Origin,
    /// The work that still has to finish.
    markers: Vec<Marker>,
}

impl Heap {
    pub fn new(device_bytes: u64) -> Self {
        let most_bytes = MOST_BYTES.min(device_bytes / 16) as usize;
        Self { index: Index::new(), retired: Mutex::default(), most_bytes }
    }

    /// Idle memory of at least `bytes`, with its capacity. `None` if there is no room.
    pub fn take(
        &self,
        context: &Context,
        storage: Storage,
        device: usize,
        bytes: usize,
    ) -> Result<Option<(Memory, usize)>> {
        let link = &context.0.link;
        link.check()?;
        // An object keeps its exact size, which the driver checks accesses against.
        let largest = context.devices()[device].max_allocation_bytes() as usize;
        let capacity = if storage == Storage::Object { bytes.max(1) } else { size_class(bytes).min(largest) };
        let fits = |block: &Block| {
            (block.memory.storage, block.device, block.capacity()) == (storage, device, capacity)
        };

        // Work finishes roughly in order, so only the oldest that fits is worth asking about.
        if let Some(block) = self.remove(|retired| {
            let oldest = retired.blocks.iter().position(fits)?;
            retired.blocks[oldest].is_idle().then_some(oldest)
        }) {
            return Ok(Some((block.memory, capacity)));
        }
        // A host that runs far ahead of the device waits here, which bounds what is kept.
        while let Some(block) = self.remove(|retired| self.is_full(retired).then_some(0)) {
            if fits(&block) && block.wait() {
                return Ok(Some((block.memory, capacity)));
            }
            block.free(link);
        }
        link.check()?;
        if let Some(memory) = link.driver.allocate(device, storage, capacity)? {
            return Ok(Some((with_address(memory, capacity), capacity)));
        }
        self.release_all(link);
        let exact = bytes.max(1);
        Ok(link.driver.allocate(device, storage, exact)?.map(|memory| (with_address(memory, exact), exact)))
    }

    /// Takes memory that will be idle after `markers`. It does not wait for them.
    pub fn retire(&self, link: &Link, memory: Memory, device: usize, origin: Origin, markers: Vec<Marker>) {
        let block = Block { memory, device, origin, markers };
        let mut retired = lock(&self.retired);
        retired.bytes += block.capacity();
        // What is not ours to reuse goes first.
        if block.capacity() == 0 {
            retired.blocks.push_front(block)
        } else {
            retired.blocks.push_back(block)
        }
        drop(retired);
        self.collect(link);
    }

    /// Frees what is idle and not worth keeping. It does not wait for anything that is not.
    pub fn collect(&self, link: &Link) {
        while let Some(block) = self.remove(|retired| {
            let unwanted = retired.blocks.front()?.capacity() == 0 || self.is_full(retired);
            (unwanted && retired.blocks[0].is_idle()).then_some(0)
        }) {
            block.free(link);
        }
    }

    /// Waits for all that has been retired, and frees it.
    pub fn release_all(&self, link: &Link) {
        let blocks = std::mem::take(&mut *lock(&self.retired)).blocks;
        blocks.into_iter().for_each(|block| block.free(link));
    }

    fn is_full(&self, retired: &Retired) -> bool {
        retired.bytes > self.most_bytes || retired.blocks.len() > MOST_BLOCKS
    }

    fn remove(&self, choose: impl FnOnce(&mut Retired) -> Option<usize>) -> Option<Block> {
        let mut retired = lock(&self.retired);
        let position = choose(&mut retired)?;
        let block = retired.blocks.remove(position)?;
        retired.bytes -= block.capacity();
        Some(block)
    }
}

impl Context {
    /// Gives the memory that dropped buffers have left back to the driver, waiting for their last uses.
    ///
    /// A context keeps up to 1 GiB of it for reuse. It does this by itself before it reports that
    /// memory has run out, but another library in the process cannot ask.
    pub fn trim(&self) {
        Queue::drop_parked();
        self.0.heap.release_all(&self.0.link);
    }
}

impl Block {
    /// Zero for memory that is not the heap's.
    fn capacity(&self) -> usize {
        if let Origin::Heap(capacity) = self.origin { capacity } else { 0 }
    }

    fn is_idle(&mut self) -> bool {
        self.markers
            .retain(|marker| !marker.lane.has_passed(marker.number) && !marker.is_done().unwrap_or(false));
        self.markers.is_empty()
    }

    /// Returns whether the work ended well. If not, the context is lost.
    fn wait(&self) -> bool {
        let ended_well = |marker: &&Marker| marker.wait().or_else(|_| marker.lane.finish()).is_ok();
        self.markers.iter().filter(ended_well).count() == self.markers.len()
    }

    fn free(self, link: &Link) {
        self.wait();
        if let Origin::Heap(_) | Origin::Driver = self.origin {
            // SAFETY: the driver allocated it, and its last uses have ended, one way or the other.
            unsafe { link.driver.free(self.memory) };
        }
    }
}

/// Rounds up by at most an eighth, so that sizes that vary a little can share blocks.
fn size_class(bytes: usize) -> usize {
    bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).clamp(256, 64 << 20))
}

/// Gives an object a made-up address that nothing else has, so that all views work alike.
pub(super) fn with_address(memory: Memory, bytes: usize) -> Memory {
    static NEXT: AtomicU64 = AtomicU64::new(1 << 62);
    if memory.storage != Storage::Object {
        return memory;
    }
    let room = (bytes + 1).next_multiple_of(MOST_ALIGN) as u64;
    Memory { address: NEXT.fetch_add(room, Ordering::Relaxed), ..memory }
}
