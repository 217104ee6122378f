//! Captures: uses of memory that a recording or a resident functor keeps after the borrow has
//! ended.

use std::ptr;
use std::sync::Arc;

use super::{Allocation, Region, Use};

/// A [`Use`] that owns its allocation.
///
/// The allocation, and all that it reaches as a table, count as [captured](Allocation::capture)
/// while the `Capture` lives. Commands and maps on them then take the context's capture lock, which
/// keeps conflicting uses apart as the borrow did.
pub(crate) struct Capture {
    allocation: Arc<Allocation>,
    address: u64,
    bytes: usize,
    writes: bool,
    at: usize,
}

impl Capture {
    pub fn new(used: &Use<'_>) -> Self {
        for reached in used.with_reached() {
            reached.region.allocation.capture();
        }
        Self {
            allocation: used.region.allocation.to_arc(),
            address: used.region.address,
            bytes: used.region.bytes,
            writes: used.writes,
            at: used.at,
        }
    }

    #[inline]
    pub fn as_use(&self) -> Use<'_> {
        let region = Region {
            allocation: &self.allocation,
            address: self.address,
            bytes: self.bytes,
        };
        Use {
            region,
            writes: self.writes,
            at: self.at,
        }
    }

    /// Takes over the range of `used` if `used` has the same allocation and access, and returns
    /// whether it did. Unlike a new capture, this changes no atomic count.
    #[inline]
    pub fn try_update(&mut self, used: &Use<'_>) -> bool {
        let is_same =
            ptr::eq(&*self.allocation, used.region.allocation) && self.writes == used.writes;
        if is_same {
            self.address = used.region.address;
            self.bytes = used.region.bytes;
            self.at = used.at;
        }
        is_same
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        for reached in self.as_use().with_reached() {
            reached.region.allocation.release_capture();
        }
    }
}
