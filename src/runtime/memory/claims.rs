//! The uses of an allocation that no stamp records: maps by the host, and loans to other code.
//!
//! Borrows keep ordinary commands away from these uses. A replay borrows nothing, so it asks here.
//!
//! A map's guard may be forgotten, and then never ends its claim. Its slice may even stay in use.
//! But the guard borrows the buffer, so a later shared borrow proves that no guard can still write,
//! and a later exclusive borrow, or the buffer's drop, proves that none can read either. A loan
//! ends inside `Queue::lend`, so it cannot be forgotten.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// The bit of `Claims::maps` for a guard that writes. It borrows the buffer exclusively, so there
/// is one at most.
const WRITER: usize = 1 << (usize::BITS - 1);

#[derive(Clone, Copy)]
pub(crate) enum Claim {
    Map { writes: bool },
    Loan { writes: bool },
}

#[derive(Default)]
#[repr(C)]
pub(crate) struct Claims {
    /// `WRITER`, plus the number of guards that read.
    maps: AtomicUsize,
    /// How many loans read, and how many write.
    loans: [AtomicUsize; 2],
    /// Whether a pointer that borrows nothing has ever reached the memory. A use then proves no
    /// borrow.
    has_bare_pointers: AtomicBool,
}

impl Claims {
    /// Use `Allocation::claim`, which also keeps replays out meanwhile.
    pub(super) fn begin(&self, claim: Claim) {
        let (counter, step) = self.counter(claim);
        counter.fetch_add(step, AcqRel);
    }

    pub fn end(&self, claim: Claim) {
        let (counter, step) = self.counter(claim);
        counter.fetch_sub(step, AcqRel);
    }

    /// Ends the maps that the caller's borrow of the owner, shared or `exclusive`, proves
    /// forgotten.
    #[inline]
    pub fn end_forgotten_maps(&self, exclusive: bool) {
        let forgotten = if exclusive { usize::MAX } else { WRITER };
        if self.maps.load(Relaxed) & forgotten != 0 {
            self.maps.fetch_and(!forgotten, Release);
        }
    }

    /// The same for a command or a table that uses the memory, through a borrow unless the pointer
    /// is bare.
    #[inline]
    pub fn note_use(&self, writes: bool) {
        if !self.has_bare_pointers.load(Relaxed) {
            self.end_forgotten_maps(writes);
        }
    }

    /// Comes before the use of a pointer that was made from an address.
    pub fn note_bare_pointer(&self) {
        self.has_bare_pointers.store(true, Relaxed);
    }

    /// What forbids a replay to read the memory or to write it, in words that follow the memory's
    /// name.
    pub fn obstacle(&self, writes: bool) -> Option<&'static str> {
        let maps = self.maps.load(Acquire);
        let [read_loans, write_loans] = self.loans.each_ref().map(|loans| loans.load(Acquire));
        if maps & WRITER != 0 || writes && maps != 0 {
            Some(
                "is mapped by the host: drop the map, or if it was forgotten, borrow the buffer mutably, \
                 as `view_mut()` does",
            )
        } else {
            (write_loans > 0 || writes && read_loans > 0).then_some("is lent to other code")
        }
    }

    fn counter(&self, claim: Claim) -> (&AtomicUsize, usize) {
        match claim {
            Claim::Map { writes } => (&self.maps, if writes { WRITER } else { 1 }),
            Claim::Loan { writes } => (&self.loans[usize::from(writes)], 1),
        }
    }
}
