//! From an address to its allocation.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use super::Allocation;
use crate::backend::{MemoryKind, Storage, lock};
use crate::runtime::{Context, Device};

/// That of each context.
static INDEXES: Mutex<Vec<Weak<Index>>> = Mutex::new(Vec::new());

/// The allocation that an address lies in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The kind of its memory.
    pub kind: MemoryKind,
    /// The context that it belongs to.
    pub context: Context,
    /// The device that it was made for.
    pub device: Device,
    /// The address of its first byte.
    pub base: u64,
    /// Its size.
    pub bytes: usize,
}

/// Finds the buffer, USM or table that `address` lies in, in any context. `None` if it is not ours.
pub fn locate(address: u64) -> Option<Location> {
    let allocation = find_anywhere(address)?;
    let Storage::Addressed(kind) = allocation.memory.storage else {
        return None;
    };
    let context = allocation.context.clone();
    let base = allocation.start;
    let bytes = allocation.bytes;
    Some(Location {
        kind,
        device: context.devices()[allocation.device],
        context,
        base,
        bytes,
    })
}

pub(super) fn find_anywhere(address: u64) -> Option<Arc<Allocation>> {
    lock(&INDEXES)
        .iter()
        .find_map(|index| index.upgrade()?.find(address))
}

impl Context {
    /// Whether `host` points into a map of another context's memory. OpenCL forbids copies between
    /// the two.
    pub(crate) fn is_foreign(&self, host: *const u8) -> bool {
        find_anywhere(host.addr() as u64).is_some_and(|allocation| allocation.context != *self)
    }
}

/// A context's live allocations, by their first address. Empty ones hold no address, and are left
/// out.
pub(crate) struct Index(Mutex<BTreeMap<u64, (usize, Weak<Allocation>)>>);

impl Index {
    pub fn new() -> Arc<Self> {
        let this = Arc::new(Self(Mutex::default()));
        let mut all = lock(&INDEXES);
        all.retain(|index| index.strong_count() > 0);
        all.push(Arc::downgrade(&this));
        this
    }

    pub fn insert(&self, allocation: &Arc<Allocation>) {
        if allocation.bytes > 0 {
            lock(&self.0).insert(
                allocation.start,
                (allocation.bytes, Arc::downgrade(allocation)),
            );
        }
    }

    pub fn remove(&self, allocation: &Allocation) {
        if allocation.bytes > 0 {
            lock(&self.0).remove(&allocation.start);
        }
    }

    pub fn find(&self, address: u64) -> Option<Arc<Allocation>> {
        let index = lock(&self.0);
        let (start, (bytes, allocation)) = index.range(..=address).next_back()?;
        (address - start < *bytes as u64).then(|| allocation.upgrade())?
    }
}
