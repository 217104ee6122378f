//! The commands that fill a region with one element.
//!
//! Drivers repeat only short patterns, and not in all memory. Any other fill uploads a *seed*,
//! which is a short run of copies of the element, and then doubles the filled part on the device
//! until the region is full. A fill that a recording keeps has its seed in a [`Stash`].

use std::{mem, slice};

use super::command::doublings;
use super::queue::State;
use super::staging::SlotPurpose;
use super::{Batch, Command, QueueInner, Receipt, Stash, Submission, Work};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::allocation::{ContextInner, Region, Request};

/// A seed has about this size.
const SEED_BYTES: usize = 16 << 10;

/// A seed that outlives any copy, so that zeroing new memory needs no staging slot.
static ZEROS: [u8; SEED_BYTES] = [0; SEED_BYTES];

impl QueueInner {
    /// Sets every element of `to`, which holds a whole number of `T`s, to `value`.
    pub fn fill<T: DeviceCopy>(&self, to: Region<'_>, value: &T) -> Result<Receipt<'_>> {
        if T::LAYOUT.plain {
            let start = (&raw const *value).cast();
            // SAFETY: a plain type has no byte that is undefined or can change.
            let bytes = unsafe { slice::from_raw_parts(start, size_of::<T>()) };
            return self.fill_with_bytes(to, bytes);
        }
        let mut block = mem::take(&mut self.lock().scratch.block);
        let filled = self.fill_with_bytes(to, block.pack(value).as_bytes());
        self.lock().scratch.block = block;
        filled
    }

    /// Sets every byte of `to` to zero.
    pub fn zero(&self, to: Region<'_>) -> Result<Receipt<'_>> {
        if let Some(pattern) = driver_pattern(&self.context, to, &[0]) {
            return self.fill_by_driver(to, pattern);
        }
        if let Some(batch) = &self.batch {
            return self.fill_from_stash(batch, to, &[0]);
        }
        let work = Work::Repeat {
            to,
            seed: ZEROS.as_ptr(),
            len: SEED_BYTES,
        };
        // SAFETY: the use is the work's region, and the seed never changes.
        unsafe { self.submit(Command::new(&[to.writing()], work)) }
    }

    fn fill_with_bytes(&self, to: Region<'_>, element: &[u8]) -> Result<Receipt<'_>> {
        if to.bytes == 0 || element.iter().all(|&byte| byte == 0) {
            return self.zero(to);
        }
        if let Some(pattern) = driver_pattern(&self.context, to, element) {
            return self.fill_by_driver(to, pattern);
        }
        if let Some(batch) = &self.batch {
            return self.fill_from_stash(batch, to, element);
        }
        let Some(storage) = to.detour_to_host() else {
            return self.fill_by_copies(to, element);
        };
        let between = self.temporary(storage, &[to])?;
        let filled = self.fill_by_copies(between.whole(), element)?;
        Ok(self.copy_directly(between.whole(), to)?.after(Some(filled)))
    }

    /// Has the driver fill `to`. `pattern` comes from [`driver_pattern`].
    fn fill_by_driver(&self, to: Region<'_>, pattern: &[u8]) -> Result<Receipt<'_>> {
        // SAFETY: the use is the work's region. The driver fills such memory, the region is not
        // empty, and both of its ends are multiples of the pattern.
        unsafe { self.submit(Command::new(&[to.writing()], Work::Fill { to, pattern })) }
    }

    /// Fills `to` from a seed in a staging slot. `to` holds a whole number of elements, and at
    /// least one.
    fn fill_by_copies(&self, to: Region<'_>, element: &[u8]) -> Result<Receipt<'_>> {
        let len = seed_bytes(to, element);
        let State {
            schedule, staging, ..
        } = &mut *self.lock();
        staging.with_slot(self, len, SlotPurpose::Transfer, |slot| {
            let seed = slot.start();
            // SAFETY: nothing else uses the slot, which has room for at least one element.
            unsafe { seed.copy_from_nonoverlapping(element.as_ptr(), element.len()) };
            for (offset, bytes) in doublings(element.len(), len) {
                // SAFETY: both ranges lie in the slot, and the source ends before the target
                // starts.
                unsafe {
                    seed.wrapping_add(offset)
                        .copy_from_nonoverlapping(seed, bytes)
                };
            }
            let uses = [slot.host().reading(), to.writing()];
            let command = Command::new(&uses, Work::Repeat { to, seed, len });
            // SAFETY: the uses are the work's region and the slot, which holds the seed.
            unsafe { Submission::begin(self, schedule).submit(command) }
        })
    }

    /// Fills `to`, which holds a whole number of elements, with commands that `batch` can keep.
    fn fill_from_stash(
        &self,
        batch: &Batch,
        to: Region<'_>,
        element: &[u8],
    ) -> Result<Receipt<'_>> {
        if to.bytes == 0 {
            return self.order(&[to.writing()]);
        }
        to.allocation
            .check_reachable(&self.context, self.device(), || "the memory".into())?;
        batch.with_stash(
            &self.context,
            Stash::request_for_seed(to, element),
            |stash| {
                stash.set_seed(to, element);
                let mut last = stash.send(self)?;
                for (from, to) in copies_from_seed(stash.region(), to) {
                    last = Some(self.copy_directly(from, to)?.after(last));
                }
                Ok(last.expect("a fill that is not empty has a copy"))
            },
        )
    }
}

impl Stash {
    /// Room for the seed with which `to` is filled with `element`.
    pub fn request_for_seed(to: Region<'_>, element: &[u8]) -> Request {
        Request::source_for(
            &to.allocation.context,
            to.storage(),
            seed_bytes(to, element),
        )
    }

    /// Makes the stash hold the seed for [that request](Self::request_for_seed).
    pub fn set_seed(&mut self, to: Region<'_>, element: &[u8]) {
        self.set_repeated(element, seed_bytes(to, element) / element.len());
    }
}

/// The 1, 2 or 4 bytes that `element` repeats, if the driver can fill `to` with such a pattern.
pub(crate) fn driver_pattern<'a>(
    context: &ContextInner,
    to: Region<'_>,
    element: &'a [u8],
) -> Option<&'a [u8]> {
    if to.bytes == 0 || !context.driver().fills(to.storage()) {
        return None;
    }
    let mut patterns = [1, 2, 4].into_iter().filter_map(|len| element.get(..len));
    patterns.find(|pattern| {
        let mut chunks = element.chunks(pattern.len());
        to.is_aligned_to(pattern.len()) && chunks.all(|chunk| chunk == *pattern)
    })
}

/// The size of the seed for filling `to` with `element`.
fn seed_bytes(to: Region<'_>, element: &[u8]) -> usize {
    (SEED_BYTES.min(to.bytes) / element.len()).max(1) * element.len()
}

/// The copies that repeat `seed` throughout `to`, each as its source and its target.
pub(crate) fn copies_from_seed<'a>(
    seed: Region<'a>,
    to: Region<'a>,
) -> impl Iterator<Item = (Region<'a>, Region<'a>)> {
    let double = move |(offset, bytes)| (to.part(0, bytes), to.part(offset, bytes));
    let first = (seed, to.part(0, seed.bytes));
    [first]
        .into_iter()
        .chain(doublings(seed.bytes, to.bytes).map(double))
}
