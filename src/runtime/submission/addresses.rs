//! The list of the allocations that a launch reaches.
//!
//! OpenCL lets a kernel follow a stored SVM pointer only if the launch lists its allocation.

use crate::backend::Storage;
use crate::runtime::allocation::{Allocation, ContextInner, Use};

/// The addresses by which the driver knows some allocations. The list stays empty if the driver
/// does not need such a list.
pub(crate) struct AddressList {
    is_wanted: bool,
    addresses: Vec<u64>,
}

impl AddressList {
    pub fn new(context: &ContextInner) -> Self {
        Self {
            is_wanted: context.driver().lists_addresses(),
            addresses: Vec::new(),
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.addresses.clear();
    }

    /// Adds `allocation`, unless it has no address that a kernel could follow.
    #[inline(always)]
    pub fn add(&mut self, allocation: &Allocation) {
        if self.is_wanted && matches!(allocation.memory.storage, Storage::Addressed(_)) {
            self.addresses.push(allocation.memory.address);
        }
    }

    /// Replaces the list with the allocations that `uses` reach, each listed once.
    pub fn set<'a>(&mut self, uses: impl Iterator<Item = Use<'a>>) {
        if !self.is_wanted {
            return;
        }
        self.clear();
        for used in uses.flat_map(Use::with_reached) {
            self.add(used.region.allocation);
        }
        self.addresses.sort_unstable();
        self.addresses.dedup();
    }

    #[inline]
    pub fn as_slice(&self) -> &[u64] {
        &self.addresses
    }
}
