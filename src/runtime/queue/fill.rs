//! Queued fills.
//!
//! Drivers repeat only short patterns, and not in all memory. Any other fill sends its first few
//! elements, and doubles them on the device.

use super::{Command, Lane, Purpose, Queue, Queued};
use crate::backend::{Place, Storage};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::pack::ArgBlock;
use crate::runtime::memory::{Region, Target};

/// About this much is sent.
const SEED_BYTES: usize = 16 << 10;

/// A source that outlives any copy, so that new memory needs no staging slot.
static ZEROS: [u8; SEED_BYTES] = [0; SEED_BYTES];

impl Queue {
    /// Sets every element of a buffer, a view or USM to `value`.
    ///
    /// # Errors
    ///
    /// If the memory is of another context.
    pub fn fill<T: DeviceCopy>(&self, to: impl Target<T>, value: &T) -> Result<Queued<'_>> {
        let to = to.target();
        let mut block = ArgBlock::new();
        let element = block.pack(value).as_bytes();
        if to.bytes == 0 || element.iter().all(|&byte| byte == 0) {
            return self.zero(to);
        }
        let repeats_every = |&period: &usize| {
            to.is_aligned_to(period)
                && element
                    .chunks(period)
                    .all(|chunk| Some(chunk) == element.get(..period))
        };
        match [1, 2, 4].into_iter().find(repeats_every) {
            Some(period) if self.driver_fills(to) => self.fill_by_driver(to, &element[..period]),
            _ if to.allocation.closed_to_host => {
                let open = self.temporary(Storage::Object, &[to])?;
                let filled = self.fill_by_copies(open.whole(), element)?;
                Ok(self.copy_region(open.whole(), to)?.after(filled))
            }
            _ => self.fill_by_copies(to, element),
        }
    }

    pub(crate) fn zero(&self, to: Region<'_>) -> Result<Queued<'_>> {
        if to.bytes > 0 && self.driver_fills(to) {
            return self.fill_by_driver(to, &[0]);
        }
        // SAFETY: the region is the submitted one, and the zeros never change.
        self.submit(&[to.writing()], |lane| unsafe {
            lane.repeat(to, ZEROS.as_ptr(), SEED_BYTES)
        })
    }

    fn driver_fills(&self, to: Region<'_>) -> bool {
        self.context().driver().fills(to.allocation.memory.storage)
    }

    /// `pattern` has 1, 2 or 4 bytes, and both ends of `to` are multiples of that. It is not empty.
    fn fill_by_driver(&self, to: Region<'_>, pattern: &[u8]) -> Result<Queued<'_>> {
        // SAFETY: the region is the submitted one, and fits the pattern. The driver fills such
        // memory.
        self.submit(&[to.writing()], |lane| unsafe {
            lane.link
                .driver
                .fill(lane.raw, to.place(), pattern, to.bytes)
        })
    }

    /// `to` holds a whole number of elements, and at least one.
    fn fill_by_copies(&self, to: Region<'_>, element: &[u8]) -> Result<Queued<'_>> {
        let seed = element.repeat((SEED_BYTES.min(to.bytes) / element.len()).max(1));
        let state = &mut *self.lock();
        state
            .staging
            .with_slot(self, seed.len(), Purpose::Transfer, |slot| {
                // SAFETY: the slot is ours alone, and has that much room.
                unsafe {
                    slot.start()
                        .copy_from_nonoverlapping(seed.as_ptr(), seed.len())
                };
                let uses = [slot.host().reading(), to.writing()];
                // SAFETY: both are among the submitted uses.
                state
                    .order
                    .submit(self, &Command::transfer(&uses), |lane, _| unsafe {
                        lane.repeat(to, slot.start(), seed.len())
                    })
            })
    }
}

impl Lane {
    /// Queues the copies that fill `to` with the `len` bytes at `seed`, over and over.
    ///
    /// # Safety
    ///
    /// The lane comes from submitting a write of `to`. The seed is host memory that is not empty,
    /// and is left alone until the command has run.
    unsafe fn repeat(&self, to: Region<'_>, seed: *const u8, len: usize) -> Result<()> {
        let mut filled = len.min(to.bytes);
        // SAFETY: the caller vouches for both, and the seed is only read.
        unsafe { self.copy(to.place(), Place::Host(seed.cast_mut()), filled) }?;
        while filled < to.bytes {
            let next = to.part(filled, filled.min(to.bytes - filled));
            // SAFETY: both lie in `to`, and the source ends where the target starts or before.
            unsafe { self.copy(next.place(), to.place(), next.bytes) }?;
            filled += next.bytes;
        }
        Ok(())
    }
}
