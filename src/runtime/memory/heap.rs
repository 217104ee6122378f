//! Gets memory from the driver, and gives it back once the device is done with it.
//!
//! Freeing makes some drivers wait for the whole device, so a little is kept for reuse. Memory that
//! is dropped while it is busy can take the heap past that bound. The next wait or drop then frees
//! what has become idle, and the next allocation waits for the rest.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::allocation::{Allocation, MAX_ALIGN, Origin};
use super::locate::Index;
use super::retired::{Block, Pending, Retired};
use crate::backend::{Memory, Storage, lock};
use crate::error::Result;
use crate::runtime::link::Link;
use crate::runtime::queue::Lane;
use crate::runtime::{Context, Queue};

/// At most this much is kept, and no more than a sixteenth of the device's memory.
const MAX_BYTES: u64 = 1 << 30;
const MAX_BLOCKS: usize = 1024;

pub(crate) struct Heap {
    /// The allocations that are alive.
    pub index: Arc<Index>,
    /// Those that have been dropped.
    retired: Mutex<Retired>,
    most_bytes: usize,
}

impl Heap {
    pub fn new(device_bytes: u64) -> Self {
        let most_bytes = MAX_BYTES.min(device_bytes / 16) as usize;
        Self {
            index: Index::new(),
            retired: Mutex::default(),
            most_bytes,
        }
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
        let capacity = if storage == Storage::Object {
            bytes.max(1)
        } else {
            size_class(bytes).min(largest)
        };
        let fits = |block: &Block| {
            matches!(block.origin, Origin::Heap(_))
                && (block.memory.storage, block.device, block.bytes) == (storage, device, capacity)
        };
        let idle = self.with_retired(link, |retired| {
            retired.take_idle(fits).or_else(|| {
                retired.poll();
                retired.take_idle(fits)
            })
        });
        if let Some(Pending { block, .. }) = idle.or_else(|| self.make_room(link, fits)) {
            self.collect(link);
            return Ok(Some((block.memory, capacity)));
        }
        link.check()?;
        if let Some(memory) = link.driver.allocate(device, storage, capacity)? {
            return Ok(Some((with_address(memory, capacity), capacity)));
        }
        self.release_all(link);
        let exact = bytes.max(1);
        Ok(link
            .driver
            .allocate(device, storage, exact)?
            .map(|memory| (with_address(memory, exact), exact)))
    }

    /// Frees blocks until the heap is within its bound, or stops at one that is `wanted` and
    /// returns it idle.
    ///
    /// A host that runs far ahead of the device waits here, which bounds what is kept.
    pub(super) fn make_room(
        &self,
        link: &Link,
        wanted: impl Fn(&Block) -> bool,
    ) -> Option<Pending> {
        loop {
            let pending = self.take_excess(link, |_| true)?;
            if wanted(&pending.block) && pending.wait() {
                return Some(pending);
            }
            pending.free(link);
        }
    }

    /// Takes the memory of an allocation that is being dropped, and that the `running` commands
    /// still use.
    pub fn retire(&self, allocation: &Allocation, origin: Origin, running: &[(Arc<Lane>, u64)]) {
        let link = &allocation.context.0.link;
        let (bytes, reusable) = match origin {
            Origin::Heap(capacity) => (capacity, capacity <= self.most_bytes),
            _ => (allocation.bytes, false),
        };
        let block = Block {
            memory: allocation.memory,
            device: allocation.device,
            origin,
            bytes,
            reusable,
        };
        self.with_retired(link, |retired| retired.add(block, running));
        self.collect(link);
    }

    /// Frees what is idle and not worth keeping. Only the driver's own free may wait for the user's
    /// commands.
    ///
    /// This function does wait for the service lane that fills a new buffer. That fill is short,
    /// and nothing else waits for it, so the block would otherwise go on counting as busy.
    pub fn collect(&self, link: &Link) {
        while let Some(pending) = self.take_excess(link, Pending::ends_soon) {
            pending.free(link);
        }
    }

    /// Waits for all that has been retired, and frees it.
    pub fn release_all(&self, link: &Link) {
        self.with_retired(link, std::mem::take)
            .into_all()
            .for_each(|pending| pending.free(link));
    }

    /// The next block to free, if there is one. A busy block comes last, and only if `may_wait` for
    /// it.
    fn take_excess(&self, link: &Link, may_wait: impl Fn(&Pending) -> bool) -> Option<Pending> {
        if !link.has_excess_memory.load(Ordering::Relaxed) {
            return None;
        }
        self.with_retired(link, |retired| {
            retired.poll();
            if self.is_full(retired) {
                retired
                    .take_idle(|_| true)
                    .or_else(|| retired.take_busy(may_wait))
            } else {
                retired.take_unwanted()
            }
        })
    }

    fn is_full(&self, retired: &Retired) -> bool {
        retired.bytes > self.most_bytes || retired.blocks > MAX_BLOCKS
    }

    /// Runs `change` under the lock, and tells later waits whether they have memory to free.
    fn with_retired<R>(&self, link: &Link, change: impl FnOnce(&mut Retired) -> R) -> R {
        let mut retired = lock(&self.retired);
        let result = change(&mut retired);
        let has_excess = self.is_full(&retired) || retired.unwanted > 0;
        // Each launch reads the link's cache line, so the line is written only for a change.
        if link.has_excess_memory.load(Ordering::Relaxed) != has_excess {
            link.has_excess_memory.store(has_excess, Ordering::Relaxed);
        }
        result
    }
}

impl Context {
    /// Gives the memory that dropped buffers have left back to the driver, waiting for their last
    /// uses.
    ///
    /// A context keeps up to 1 GiB of it for reuse. It does this by itself before it reports that
    /// memory has run out, but another library in the process cannot ask.
    pub fn trim(&self) {
        Queue::drop_parked();
        self.0.heap.release_all(&self.0.link);
        self.0.link.collect();
    }
}

/// Rounds up by at most an eighth, so that sizes that vary a little can share blocks.
fn size_class(bytes: usize) -> usize {
    bytes
        .max(1)
        .next_multiple_of((bytes.next_power_of_two() / 16).clamp(256, 64 << 20))
}

/// Gives an object a made-up address that nothing else has, so that all views work alike.
pub(super) fn with_address(memory: Memory, bytes: usize) -> Memory {
    static NEXT: AtomicU64 = AtomicU64::new(1 << 62);
    if memory.storage != Storage::Object {
        return memory;
    }
    let room = (bytes + 1).next_multiple_of(MAX_ALIGN) as u64;
    Memory {
        address: NEXT.fetch_add(room, Ordering::Relaxed),
        ..memory
    }
}
