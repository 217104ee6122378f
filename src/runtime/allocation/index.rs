//! Finds the allocation that an address lies in.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::{Allocation, ContextInner};
use crate::backend::lock;

/// The index of each context in the process.
static INDEXES: Mutex<Vec<Weak<Index>>> = Mutex::new(Vec::new());

/// How many open contexts have ever mapped memory in place.
///
/// `Relaxed` is enough. A context is counted before it hands out its first slice, and stays counted
/// until it closes, so whoever holds such a slice sees the count.
static MAPPING_CONTEXTS: AtomicUsize = AtomicUsize::new(0);

/// The live allocations of one context. Empty allocations hold no address, and are left out.
#[derive(Default)]
pub(super) struct Index {
    /// Each allocation and its size, by its first address.
    by_start: Mutex<BTreeMap<u64, (usize, Weak<Allocation>)>>,
    /// Set after the context has been counted in `MAPPING_CONTEXTS`.
    has_mapped_in_place: OnceLock<()>,
}

impl Index {
    pub fn new() -> Arc<Self> {
        let index = Arc::new(Self::default());
        let mut all = lock(&INDEXES);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&index));
        index
    }

    pub fn insert(&self, allocation: &Arc<Allocation>) {
        if allocation.bytes > 0 {
            let entry = (allocation.bytes, Arc::downgrade(allocation));
            lock(&self.by_start).insert(allocation.start, entry);
        }
    }

    pub fn remove(&self, allocation: &Allocation) {
        if allocation.bytes > 0 {
            lock(&self.by_start).remove(&allocation.start);
        }
    }

    fn find(&self, address: u64) -> Option<Arc<Allocation>> {
        let by_start = lock(&self.by_start);
        let (start, (bytes, allocation)) = by_start.range(..=address).next_back()?;
        if address - start < *bytes as u64 {
            allocation.upgrade()
        } else {
            None
        }
    }

    pub fn note_map_in_place(&self) {
        self.has_mapped_in_place.get_or_init(|| {
            MAPPING_CONTEXTS.fetch_add(1, Ordering::Relaxed);
        });
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        if self.has_mapped_in_place.get().is_some() {
            MAPPING_CONTEXTS.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

/// The allocation of any context that `address` lies in. This takes a process-wide lock.
pub(crate) fn find_anywhere(address: u64) -> Option<Arc<Allocation>> {
    lock(&INDEXES)
        .iter()
        .find_map(|index| index.upgrade()?.find(address))
}

impl ContextInner {
    /// The allocation that `address` lies in. This context's own allocations are searched first.
    pub fn find(&self, address: u64) -> Option<Arc<Allocation>> {
        self.index.find(address).or_else(|| find_anywhere(address))
    }

    /// Whether any other context has mapped memory in place. While this context is making its own
    /// first such map, the answer may wrongly be `true`, which costs only a lookup.
    pub fn others_have_mapped_in_place(&self) -> bool {
        let own = usize::from(self.index.has_mapped_in_place.get().is_some());
        MAPPING_CONTEXTS.load(Ordering::Relaxed) > own
    }

    /// Whether `host` points into a map of another context's memory. OpenCL forbids a copy between
    /// such memory and this context's.
    ///
    /// Every blocking transfer calls this function, which takes no lock unless another context has
    /// mapped memory in place.
    pub fn is_foreign(&self, host: *const u8) -> bool {
        self.others_have_mapped_in_place()
            && find_anywhere(host.addr() as u64)
                .is_some_and(|allocation| !allocation.belongs_to(self))
    }
}
