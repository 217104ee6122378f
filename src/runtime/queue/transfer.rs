//! Queued copies, fills and uploads.

use std::slice;

use super::{Command, Lane, Purpose, Queue, Queued};
use crate::backend::{Place, Storage};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::layout::write::write_values;
use crate::pack::{ArgBlock, Untracked};
use crate::runtime::memory::access::{Access, Writable};
use crate::runtime::memory::{Allocation, Buffer, Region, Request, Source, Target};

/// An upload travels in pieces of about this size, so that packing one overlaps sending another.
const PIECE_BYTES: usize = 4 << 20;

impl Queue {
    /// Copies between buffers, views or USM of the same length.
    ///
    /// # Errors
    ///
    /// If the lengths differ, the two overlap, or one is of another context.
    pub fn copy<T>(&self, from: impl Source<T>, to: impl Target<T>) -> Result<Queued<'_>> {
        let (from, to) = (from.source(), to.target());
        from.check_copy_to::<T>(&to)?;
        if !from.copies_straight_to(&to) {
            let between =
                Allocation::new(self.context(), Request::new(Storage::Pinned, self.position(), to.bytes))?;
            self.copy_region(from, between.whole())?;
            return self.copy_region(between.whole(), to);
        }
        self.copy_region(from, to)
    }

    /// The two are equally long and disjoint, and a driver can copy straight from one to the other.
    pub(super) fn copy_region(&self, from: Region<'_>, to: Region<'_>) -> Result<Queued<'_>> {
        // SAFETY: the submitted uses are these regions, which are equally long and disjoint.
        self.submit(&[from.reading(), to.writing()], |lane| unsafe {
            lane.copy(to.place(), from.place(), to.bytes)
        })
    }

    /// Sets every element of a buffer, a view or USM to `value`.
    ///
    /// # Errors
    ///
    /// If the memory is of another context.
    pub fn fill<T: DeviceCopy>(&self, to: impl Target<T>, value: &T) -> Result<Queued<'_>> {
        let to = to.target();
        let mut block = ArgBlock::new();
        block.push(value);
        let bytes = block.as_bytes();
        let repeats_every = |&period: &usize| {
            to.is_aligned_to(period) && bytes.chunks(period).all(|chunk| Some(chunk) == bytes.get(..period))
        };
        if let Some(period) = [1, 2, 4].into_iter().find(repeats_every).or((to.bytes == 0).then_some(1)) {
            return self.fill_pattern(to, &bytes[..period]);
        }
        // Drivers repeat only short patterns, so one element is sent and then doubled.
        self.upload(to.part(0, bytes.len()), slice::from_ref(value))?;
        self.submit(&[to.writing()], |lane| {
            let mut filled = bytes.len();
            while filled < to.bytes {
                let next = to.part(filled, filled.min(to.bytes - filled));
                // SAFETY: both lie in the submitted region, and the source ends where the target starts or before.
                unsafe { lane.copy(next.place(), to.place(), next.bytes) }?;
                filled += next.bytes;
            }
            Ok(())
        })
    }

    /// `pattern` has 1, 2 or 4 bytes, and both ends of `to` are multiples of that.
    pub(crate) fn fill_pattern(&self, to: Region<'_>, pattern: &[u8]) -> Result<Queued<'_>> {
        self.submit(&[to.writing()], |lane| match to.bytes {
            0 => Ok(()),
            // SAFETY: the region is the submitted one, and fits the pattern.
            bytes => unsafe { lane.link.driver.fill(lane.raw, to.place(), pattern, bytes) },
        })
    }

    /// Writes `data` to `buffer`, from element `start` on.
    ///
    /// The data is packed into the queue's staging pool before this returns, and is then free again.
    ///
    /// # Errors
    ///
    /// If the data does not fit, or the buffer is of another context.
    pub fn write<T: DeviceCopy, H: Writable, K: Access>(
        &self,
        buffer: &mut Buffer<T, H, K>,
        start: usize,
        data: &[T],
    ) -> Result<Queued<'_>> {
        self.upload(buffer.region().span::<T>(start, data.len())?, data)
    }

    /// `to` is as long as `data`.
    pub(crate) fn upload<T: DeviceCopy>(&self, to: Region<'_>, data: &[T]) -> Result<Queued<'_>> {
        let (mut sent, mut last) = (0, None);
        for piece in data.chunks(PIECE_BYTES.div_ceil(size_of::<T>())) {
            let to = to.part(sent, size_of_val(piece));
            let state = &mut *self.lock();
            last = Some(state.staging.with_slot(self, to.bytes, Purpose::Transfer, |slot| {
                // SAFETY: the slot is ours alone and has room for the piece.
                unsafe { write_values(piece.as_ptr(), piece.len(), slot.start(), &mut Untracked::default()) };
                let uses = [slot.host().reading(), to.writing()];
                state.order.submit(self, &Command::transfer(&uses), |lane, _| {
                    // SAFETY: both are among the submitted uses, and hold that many bytes.
                    unsafe { lane.copy(to.place(), Place::Host(slot.start()), to.bytes) }
                })
            })?);
            sent += to.bytes;
        }
        last.map_or_else(|| self.submit(&[to.writing()], |_| Ok(())), Ok)
    }
}

impl Lane {
    /// Queues a copy, which may be empty.
    ///
    /// # Safety
    ///
    /// As for the driver's copy.
    pub(crate) unsafe fn copy(&self, to: Place, from: Place, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the ranges.
        if bytes == 0 { Ok(()) } else { unsafe { self.link.driver.copy(self.raw, to, from, bytes, false) } }
    }
}

impl Region<'_> {
    /// Whether it makes sense to copy this region of `T`s to `to`.
    pub(crate) fn check_copy_to<T>(&self, to: &Region<'_>) -> Result<()> {
        if self.bytes != to.bytes {
            let (from, to) = (self.len::<T>(), to.len::<T>());
            Err(Error::Invalid(format!("cannot copy {from} elements to {to}: take a `range` of the longer")))
        } else if self.overlaps(to) {
            Err(Error::Invalid("the source and the target of a copy overlap".into()))
        } else {
            Ok(())
        }
    }

    /// OpenCL has no copy between a buffer object and memory with an address.
    pub(crate) fn copies_straight_to(&self, to: &Region<'_>) -> bool {
        let is_object = |region: &Region<'_>| region.allocation.memory.storage == Storage::Object;
        is_object(self) == is_object(to)
    }
}
