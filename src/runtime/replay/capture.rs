use std::ptr;
use std::sync::Arc;

use crate::runtime::memory::{Allocation, Region};
use crate::runtime::queue::Use;

/// A use of memory that outlives its borrow.
///
/// It keeps the allocation alive and marks it and all that it reaches, so that commands and maps on
/// it take the context's lock, which then does what the borrow did.
pub(super) struct Capture {
    allocation: Arc<Allocation>,
    address: u64,
    bytes: usize,
    writes: bool,
    at: usize,
}

impl Capture {
    pub fn new(used: &Use<'_>) -> Self {
        let Use {
            region:
                Region {
                    allocation,
                    address,
                    bytes,
                },
            writes,
            at,
        } = *used;
        used.with_reached()
            .for_each(|used| used.region.allocation.set_captured(true));
        Self {
            allocation: allocation.share(),
            address,
            bytes,
            writes,
            at,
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

    /// Becomes `used` if that is of the same allocation and access, which costs no count.
    #[inline]
    pub fn follow(&mut self, used: &Use<'_>) -> bool {
        let same = ptr::eq(&*self.allocation, used.region.allocation) && self.writes == used.writes;
        if same {
            (self.address, self.bytes, self.at) = (used.region.address, used.region.bytes, used.at);
        }
        same
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.as_use()
            .with_reached()
            .for_each(|used| used.region.allocation.set_captured(false));
    }
}
