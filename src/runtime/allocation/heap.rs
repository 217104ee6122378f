//! Gets memory from the driver, and gives it back once the device is done with it.
//!
//! Freeing makes some drivers wait for the whole device, so the heap keeps a bounded amount of
//! *retired* memory, the memory of dropped allocations, for reuse. Memory that is dropped while it
//! is busy can take the heap past that bound. The next wait or drop then frees what has become
//! idle, and the next allocation waits for the rest.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{env, mem};

use super::retired::{Block, Pending, Retired};
use super::slab::SlabPart;
use super::{Allocation, MAX_ALIGN};
use crate::backend::{Memory, Storage, lock};
use crate::error::Result;
use crate::runtime::ordering::{Keeper, Link, Stream};

/// The heap keeps at most this much, and no more than a sixteenth of the device's memory.
const MAX_BYTES: u64 = 1 << 30;
const MAX_BLOCKS: usize = 1024;

/// Where memory came from, and so where it goes after its last use.
pub(super) enum Origin {
    /// The heap gave out a block of `capacity` bytes, which it may give out again.
    Heap { capacity: usize },
    /// The driver frees the memory, and it is not reused.
    Driver,
    /// The memory is part of a program, and goes when the program is unloaded.
    Program,
    /// The memory is a part of a slab, to which it returns when the part is dropped.
    Slab(SlabPart),
    /// Another library frees the memory when the keeper is dropped.
    #[cfg_attr(
        not(feature = "cudarc"),
        expect(dead_code, reason = "only cudarc's memory has a keeper")
    )]
    Kept { _keeper: Keeper },
}

pub(super) struct Heap {
    link: Arc<Link>,
    retired: Mutex<Retired>,
    pub max_bytes: usize,
    /// Whether no size is rounded up. Checked mode asks for this, so that a sanitizer sees an
    /// overrun of a single element.
    is_exact: bool,
    /// Whether some block is to be freed as soon as it is idle. The flag is written under the lock,
    /// and lets most calls of `collect` return without locking.
    has_excess: AtomicBool,
}

impl Heap {
    pub fn new(link: &Arc<Link>, device_bytes: u64) -> Self {
        Self {
            link: Arc::clone(link),
            retired: Mutex::default(),
            max_bytes: MAX_BYTES.min(device_bytes / 16) as usize,
            is_exact: env::var_os("DEVCOPY_CHECKED").is_some_and(|value| value == "1"),
            has_excess: AtomicBool::new(false),
        }
    }

    /// Reuses or allocates a block of at least `bytes` and at most `largest` bytes, which no
    /// command uses. Returns the block and its capacity, or `None` if the driver has no room.
    pub fn take(
        &self,
        storage: Storage,
        device: usize,
        bytes: usize,
        largest: usize,
    ) -> Result<Option<(Memory, usize)>> {
        self.link.check()?;
        let exact = bytes.max(1);
        // An object keeps its exact size, which the driver checks accesses against.
        let capacity = if storage == Storage::Object || self.is_exact {
            exact
        } else {
            size_class(bytes).min(largest)
        };
        let fits = |block: &Block| {
            matches!(block.origin, Origin::Heap { .. })
                && block.memory.storage == storage
                && block.device == device
                && block.bytes == capacity
        };
        let idle = self.with_retired(|retired| {
            retired.take_idle(fits).or_else(|| {
                retired.poll();
                retired.take_idle(fits)
            })
        });
        if let Some(reused) = idle.or_else(|| self.make_room(fits)) {
            self.collect();
            return Ok(Some((reused.block.memory, capacity)));
        }
        self.link.check()?;
        if let Some(fresh) = self.allocate(storage, device, capacity)? {
            return Ok(Some(fresh));
        }
        self.release_all();
        self.allocate(storage, device, exact)
    }

    fn allocate(
        &self,
        storage: Storage,
        device: usize,
        bytes: usize,
    ) -> Result<Option<(Memory, usize)>> {
        let Some(mut memory) = self.link.driver.allocate(device, storage, bytes)? else {
            return Ok(None);
        };
        if storage == Storage::Object {
            memory.address = made_up_address(bytes);
        }
        Ok(Some((memory, bytes)))
    }

    /// Frees blocks until the heap is within its bound. If a block that would be freed is `wanted`,
    /// this function waits until that block is idle and returns it instead.
    ///
    /// A host that runs far ahead of the device waits here, which bounds what the heap keeps.
    pub fn make_room(&self, wanted: impl Fn(&Block) -> bool) -> Option<Pending> {
        loop {
            let pending = self.take_excess(|_| true)?;
            if wanted(&pending.block) && pending.wait() {
                return Some(pending);
            }
            pending.free(&self.link);
        }
    }

    /// Takes the memory of an allocation that is being dropped. `running` lists the streams that
    /// may still use the memory, each with the number of its last use.
    pub fn retire(&self, allocation: &Allocation, origin: Origin, running: &[(Arc<Stream>, u64)]) {
        let (bytes, is_reusable) = match origin {
            Origin::Heap { capacity } => (capacity, capacity <= self.max_bytes),
            Origin::Driver | Origin::Kept { .. } => (allocation.bytes, false),
            Origin::Program | Origin::Slab(_) => return,
        };
        let block = Block {
            memory: allocation.memory,
            device: allocation.device,
            origin,
            bytes,
            is_reusable,
        };
        self.with_retired(|retired| retired.add(block, running));
        self.collect();
    }

    /// Frees the idle blocks that are not worth keeping. This does not wait for the user's
    /// commands, although the driver's own free may.
    ///
    /// This function does wait for a service stream that is filling a new buffer. Such a fill is
    /// short, and nothing else waits for the fill, so the block would otherwise go on counting as
    /// busy.
    pub fn collect(&self) {
        while let Some(pending) = self.take_excess(Pending::ends_soon) {
            pending.free(&self.link);
        }
    }

    /// Waits for all retired blocks, and frees them.
    pub fn release_all(&self) {
        for pending in self.with_retired(mem::take).into_all() {
            pending.free(&self.link);
        }
    }

    /// The next block to free, if there is one. A busy block is chosen only if the heap is past its
    /// bound, no block is idle, and the caller `may_wait` for that block.
    fn take_excess(&self, may_wait: impl Fn(&Pending) -> bool) -> Option<Pending> {
        if !self.has_excess.load(Ordering::Relaxed) {
            return None;
        }
        self.with_retired(|retired| {
            retired.poll();
            if self.is_past_bound(retired) {
                retired
                    .take_idle(|_| true)
                    .or_else(|| retired.take_busy(may_wait))
            } else {
                retired.take_unreusable()
            }
        })
    }

    fn is_past_bound(&self, retired: &Retired) -> bool {
        retired.bytes > self.max_bytes || retired.blocks > MAX_BLOCKS
    }

    /// Runs `change` under the lock, and then updates `has_excess`.
    fn with_retired<R>(&self, change: impl FnOnce(&mut Retired) -> R) -> R {
        let mut retired = lock(&self.retired);
        let result = change(&mut retired);
        let has_excess = self.is_past_bound(&retired) || retired.unreusable > 0;
        self.has_excess.store(has_excess, Ordering::Relaxed);
        result
    }
}

/// Rounds `bytes` up by at most an eighth, so that sizes that vary a little can reuse one block.
fn size_class(bytes: usize) -> usize {
    let granule = (bytes.next_power_of_two() / 16).clamp(256, 64 << 20);
    bytes.max(1).next_multiple_of(granule)
}

/// An address for an OpenCL object of `bytes`, which has none of its own. No real memory and no
/// other object has the address, so views of objects work as all other views do.
pub(super) fn made_up_address(bytes: usize) -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1 << 62);
    let room = (bytes + 1).next_multiple_of(MAX_ALIGN);
    NEXT.fetch_add(room as u64, Ordering::Relaxed)
}
