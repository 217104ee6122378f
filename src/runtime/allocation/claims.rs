//! The uses of an allocation that no stamp records: maps by the host, and loans to other code.
//!
//! Borrows keep ordinary commands away from these uses. A replay borrows nothing, so it checks
//! the claims instead.
//!
//! A map's guard may be forgotten, and then never ends its claim. Its slice may even stay in use.
//! But the guard borrows the buffer, so a later shared borrow proves that no guard can still write,
//! and a later exclusive borrow, or the buffer's drop, proves that none can read either. A loan
//! ends inside `Queue::lend`, so it cannot be forgotten.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::error::Holder;

/// The bit of `Claims::maps` for a guard that writes. Such a guard borrows the buffer exclusively,
/// so there is at most one.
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
    /// Whether a `DevicePtr` has ever reached the memory. Such a pointer can be made without a
    /// borrow, so a use of the memory no longer proves that there is one.
    has_bare_pointers: AtomicBool,
}

impl Claims {
    /// Callers go through `Allocation::claim`, which keeps replays out while the claim begins.
    pub(super) fn begin(&self, claim: Claim) {
        let (counter, amount) = self.counter(claim);
        counter.fetch_add(amount, AcqRel);
    }

    pub fn end(&self, claim: Claim) {
        let (counter, amount) = self.counter(claim);
        counter.fetch_sub(amount, AcqRel);
    }

    /// Ends the claims of the guards that must have been forgotten, given that the caller borrows
    /// the buffer, and does so with `&mut` if `exclusive`.
    #[inline]
    pub fn end_forgotten_maps(&self, exclusive: bool) {
        let forgotten = if exclusive { usize::MAX } else { WRITER };
        if self.maps.load(Relaxed) & forgotten != 0 {
            self.maps.fetch_and(!forgotten, Release);
        }
    }

    /// Ends the claims of the guards that must have been forgotten, given that a command or a table
    /// uses the memory through a view.
    #[inline]
    pub fn note_use(&self, writes: bool) {
        if !self.has_bare_pointers.load(Relaxed) {
            self.end_forgotten_maps(writes);
        }
    }

    /// Must be called before a command uses the memory through a `DevicePtr`.
    pub fn note_bare_pointer(&self) {
        self.has_bare_pointers.store(true, Relaxed);
    }

    /// The claim that forbids a replay to read the memory or, if `writes`, to write it.
    pub fn obstacle(&self, writes: bool) -> Option<Holder> {
        let maps = self.maps.load(Acquire);
        let [read_loans, write_loans] = self.loans.each_ref().map(|loans| loans.load(Acquire));
        if maps & WRITER != 0 || writes && maps != 0 {
            Some(Holder::Map)
        } else if write_loans > 0 || writes && read_loans > 0 {
            Some(Holder::Loan)
        } else {
            None
        }
    }

    /// The counter of such claims, and what one claim adds to it.
    fn counter(&self, claim: Claim) -> (&AtomicUsize, usize) {
        match claim {
            Claim::Map { writes } => (&self.maps, if writes { WRITER } else { 1 }),
            Claim::Loan { writes } => (&self.loans[usize::from(writes)], 1),
        }
    }
}
