//! Cuts small buffers from shared slabs, for a driver that charges a launch for each allocation.
//!
//! OpenCL does not let one queue write an allocation while another queue uses it. So all buffers of
//! a slab have the slab's clock, and are ordered as one buffer that has been split. That also lets
//! a part be given out again as soon as it is dropped: its next use follows its last anyway.
//!
//! Threads usually work on buffers that they have made themselves. So each thread cuts from slabs
//! of its own, and its queue does not wait for the queues of other threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use range_alloc::RangeAllocator;

use super::heap::Origin;
use super::{Allocation, ContextInner, Request};
use crate::backend::lock;
use crate::error::Result;
use crate::runtime::ordering::Duty;

/// A slab has this size, or a quarter of the heap's bound if that is less.
const SLAB_BYTES: usize = 16 << 20;
/// A part takes at most this fraction of its slab.
const MIN_PARTS: usize = 16;
/// Every part starts at a multiple of this, as an allocation of its own would.
const GRANULE: usize = 512;
/// Once a context has this many slabs, a thread also cuts from those of other threads.
const MAX_UNSHARED: usize = 16;

static THREADS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// Tells threads apart. Unlike `thread::current`, it can be read while a thread ends.
    static THREAD: u64 = THREADS.fetch_add(1, Ordering::Relaxed);
}

/// A context's slabs. Their parts keep them alive, and an empty slab goes back to the heap.
#[derive(Default)]
pub(super) struct Slabs(Mutex<Vec<Weak<Slab>>>);

struct Slab {
    allocation: Arc<Allocation>,
    /// The [`THREAD`] that made the slab.
    maker: u64,
    /// Counts in granules.
    free: Mutex<RangeAllocator<usize>>,
}

/// The memory of one buffer within a slab.
pub(super) struct SlabPart {
    slab: Arc<Slab>,
    granules: Range<usize>,
}

impl Slabs {
    /// A part of a slab for `request`, or `None` if the request needs an allocation of its own.
    ///
    /// A new buffer is written at once, and that write must not wait for the user's commands. So a
    /// busy slab gives out nothing. The slabs together take no more than the heap's bound.
    pub fn take(&self, context: &Arc<ContextInner>, request: &Request) -> Result<Option<SlabPart>> {
        let slab_bytes = SLAB_BYTES.min(context.heap.max_bytes / 4);
        let suits = request.may_share
            && context.has_quirk(|quirks| quirks.charges_for_each_allocation)
            && context.driver().lists_addresses()
            && (1..=slab_bytes / MIN_PARTS).contains(&request.bytes)
            && request.align <= GRANULE;
        if !suits {
            return Ok(None);
        }
        let granules = request.bytes.div_ceil(GRANULE);
        // No slab is dropped under the lock of the list, as dropping one may call the driver.
        let mut slabs: Vec<_> = lock(&self.0).iter().filter_map(Weak::upgrade).collect();
        let max_slabs = context.heap.max_bytes / slab_bytes;
        let is_at_bound = slabs.len() >= max_slabs;
        let may_use_others = is_at_bound || slabs.len() >= MAX_UNSHARED;
        let thread = THREAD.with(|&thread| thread);
        slabs.sort_by_key(|slab| slab.maker != thread);
        let usable = slabs
            .iter()
            .filter(|slab| slab.maker == thread || may_use_others);
        let mut a_busy_slab_has_room = false;
        for part in usable.filter_map(|slab| slab.take(granules)) {
            if !part.slab.is_busy() {
                return Ok(Some(part));
            }
            a_busy_slab_has_room = true;
        }
        if a_busy_slab_has_room || is_at_bound {
            return Ok(None);
        }
        let Some(slab) = Slab::new(context, request, slab_bytes)? else {
            return Ok(None);
        };
        let mut list = lock(&self.0);
        list.retain(|slab| slab.strong_count() > 0);
        if list.len() >= max_slabs {
            // Other threads have made slabs meanwhile. The lock is released before `slab` drops.
            return Ok(None);
        }
        list.push(Arc::downgrade(&slab));
        Ok(slab.take(granules))
    }
}

impl Slab {
    /// A slab of `bytes` in the storage of `request`, unless the device has no room.
    fn new(
        context: &Arc<ContextInner>,
        request: &Request,
        bytes: usize,
    ) -> Result<Option<Arc<Self>>> {
        let Request {
            storage, device, ..
        } = *request;
        let Some((memory, capacity)) = context.heap.take(storage, device, bytes, bytes)? else {
            return Ok(None);
        };
        // The slab's own allocation is empty, so that an address leads to the part that holds it.
        let aligned_start = Request {
            align: GRANULE,
            ..Request::new(storage, device, 0)
        };
        let origin = Origin::Heap { capacity };
        let allocation = Allocation::from_memory(context, memory, origin, aligned_start);
        let granules = (bytes - allocation.whole().offset()) / GRANULE;
        Ok(Some(Arc::new(Self {
            allocation,
            maker: THREAD.with(|&thread| thread),
            free: Mutex::new(RangeAllocator::new(0..granules)),
        })))
    }

    fn take(self: &Arc<Self>, granules: usize) -> Option<SlabPart> {
        let granules = lock(&self.free).allocate_range(granules).ok()?;
        Some(SlabPart {
            slab: Arc::clone(self),
            granules,
        })
    }

    /// Whether a command of the user's may still be using the slab.
    fn is_busy(&self) -> bool {
        let streams = &self.allocation.context.streams;
        let mut stamps = self.allocation.clock.conflicts(true);
        stamps.any(|stamp| {
            streams
                .unfinished(stamp)
                .is_some_and(|stream| stream.duty != Duty::Service)
        })
    }
}

impl SlabPart {
    /// The allocation whose clock orders all parts of the slab.
    #[inline]
    pub fn slab(&self) -> &Allocation {
        &self.slab.allocation
    }

    /// The address of the part's first byte.
    pub fn start(&self) -> u64 {
        self.slab().start + (self.granules.start * GRANULE) as u64
    }
}

impl Drop for SlabPart {
    fn drop(&mut self) {
        lock(&self.slab.free).free_range(self.granules.clone());
    }
}
