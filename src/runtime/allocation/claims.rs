//! Counts *claims*, the uses of an allocation that no stamp records: maps by the host, and loans to
//! other code.
//!
//! Borrows keep ordinary commands away from these uses. A replay borrows nothing, so it checks
//! the claims instead.
//!
//! A map's guard may be leaked with `mem::forget`, and then never ends its claim. The guard's slice
//! may even stay in use. But the guard borrows the buffer. So a later shared borrow proves that no
//! guard can still write, and a later exclusive borrow, or the buffer's drop, proves that no guard
//! can read either. A loan ends inside `Queue::lend`, so it cannot be forgotten.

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
    /// borrow, so a use of the memory no longer proves that the user holds a borrow.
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

    /// Ends the claims of forgotten map guards. The caller borrows the buffer, which rules out a
    /// live guard that writes. If the borrow is `exclusive`, it rules out every live guard.
    #[inline]
    pub fn end_forgotten_maps(&self, exclusive: bool) {
        let forgotten = if exclusive { usize::MAX } else { WRITER };
        if self.maps.load(Relaxed) & forgotten != 0 {
            self.maps.fetch_and(!forgotten, Release);
        }
    }

    /// Ends the claims of forgotten map guards when a command or a table uses the memory. The view
    /// that is used proves a borrow, unless a bare pointer has ever reached the memory.
    #[inline]
    pub fn note_use(&self, writes: bool) {
        if !self.has_bare_pointers.load(Relaxed) {
            self.end_forgotten_maps(writes);
        }
    }

    /// Notes that a `DevicePtr` reaches the memory. This must be called before a command uses the
    /// memory through that pointer.
    pub fn note_bare_pointer(&self) {
        self.has_bare_pointers.store(true, Relaxed);
    }

    /// The holder of a claim that conflicts with a replay's use of the memory, if there is such a
    /// claim. The use is a write if `writes`, and otherwise a read.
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

    /// The counter for this kind of claim, and the amount that one claim adds to the counter.
    fn counter(&self, claim: Claim) -> (&AtomicUsize, usize) {
        match claim {
            Claim::Map { writes } => (&self.maps, if writes { WRITER } else { 1 }),
            Claim::Loan { writes } => (&self.loans[usize::from(writes)], 1),
        }
    }
}
