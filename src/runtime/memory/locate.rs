//! From an address to its allocation.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use super::Allocation;
use crate::backend::{MemoryKind, Storage, lock};
use crate::runtime::context::Shared;
use crate::runtime::{Context, Device};

static CONTEXTS: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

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
    let Storage::Addressed(kind) = allocation.memory.storage else { return None };
    let (context, base, bytes) = (allocation.context.clone(), allocation.start, allocation.bytes);
    Some(Location { kind, device: context.devices()[allocation.device], context, base, bytes })
}

pub(super) fn find_anywhere(address: u64) -> Option<Arc<Allocation>> {
    let contexts: Vec<_> = lock(&CONTEXTS).iter().filter_map(Weak::upgrade).collect();
    contexts.iter().find_map(|shared| shared.heap.index.find(address))
}

impl Context {
    pub(crate) fn register(&self) {
        let mut contexts = lock(&CONTEXTS);
        contexts.retain(|context| context.strong_count() > 0);
        contexts.push(Arc::downgrade(&self.0));
    }
}

/// A context's live allocations, by their first address. Empty ones hold no address, and are left out.
#[derive(Default)]
pub(crate) struct Index(Mutex<BTreeMap<u64, (usize, Weak<Allocation>)>>);

impl Index {
    pub fn insert(&self, allocation: &Arc<Allocation>) {
        if allocation.bytes > 0 {
            lock(&self.0).insert(allocation.start, (allocation.bytes, Arc::downgrade(allocation)));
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
