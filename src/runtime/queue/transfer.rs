//! Queued copies and uploads.

use std::sync::Arc;

use super::{Command, Lane, Purpose, Queue, Queued};
use crate::backend::{Place, Storage};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::layout::write::write_values;
use crate::pack::Untracked;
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
        let from = from.source();
        let to = to.target();
        from.check_copy_to::<T>(&to)?;
        self.copy_any(from, to)
    }

    /// The two are equally long and disjoint.
    fn copy_any(&self, from: Region<'_>, to: Region<'_>) -> Result<Queued<'_>> {
        let Some(storage) = from.stop_before(&to) else {
            return self.copy_region(from, to);
        };
        let between = self.temporary(storage, &[from, to])?;
        let first = self.copy_any(from, between.whole())?;
        Ok(self.copy_any(between.whole(), to)?.after(first))
    }

    /// Uninitialised memory as long as `ends`, for one command on them to write and the next to
    /// read.
    pub(super) fn temporary(
        &self,
        storage: Storage,
        ends: &[Region<'_>],
    ) -> Result<Arc<Allocation>> {
        // Memory of another context may call for storage that this one does not have.
        if let Some(owner) = ends.iter().find_map(|end| end.allocation.refuses(self)) {
            return Err(Error::Foreign {
                what: "the memory".into(),
                owner,
            });
        }
        Allocation::new(
            self.context(),
            Request::new(storage, self.position(), ends[0].bytes),
        )
    }

    /// The two are equally long and disjoint, and a driver can copy straight from one to the other.
    pub(super) fn copy_region(&self, from: Region<'_>, to: Region<'_>) -> Result<Queued<'_>> {
        // SAFETY: the submitted uses are these regions, which are equally long and disjoint.
        self.submit(&[from.reading(), to.writing()], |lane| unsafe {
            lane.copy(to.place(), from.place(), to.bytes)
        })
    }

    /// Writes `data` to `buffer`, from element `start` on.
    ///
    /// The data is packed into the queue's staging pool before this returns, and is then free
    /// again.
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
        let mut sent = 0;
        let mut last = None;
        for piece in data.chunks(PIECE_BYTES.div_ceil(size_of::<T>())) {
            let to = to.part(sent, size_of_val(piece));
            let state = &mut *self.lock();
            let queued = state
                .staging
                .with_slot(self, to.bytes, Purpose::Transfer, |slot| {
                    // SAFETY: the slot is ours alone and has room for the piece.
                    unsafe {
                        write_values(
                            piece.as_ptr(),
                            piece.len(),
                            slot.start(),
                            &mut Untracked::default(),
                        )
                    };
                    let uses = [slot.host().reading(), to.writing()];
                    state
                        .order
                        .submit(self, &Command::transfer(&uses), |lane, _| {
                            // SAFETY: both are among the submitted uses, and hold that many bytes.
                            unsafe { lane.copy(to.place(), Place::Host(slot.start()), to.bytes) }
                        })
                })?;
            last = Some(queued.after(last));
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
        if bytes == 0 {
            Ok(())
        } else {
            unsafe { self.link.driver.copy(self.raw, to, from, bytes, false) }
        }
    }
}

impl Region<'_> {
    /// Whether it makes sense to copy this region of `T`s to `to`.
    pub(crate) fn check_copy_to<T>(&self, to: &Region<'_>) -> Result<()> {
        if self.bytes != to.bytes {
            let from = self.len::<T>();
            let to = to.len::<T>();
            Err(Error::Invalid(format!(
                "cannot copy {from} elements to {to}: take a `range` of the longer"
            )))
        } else if self.overlaps(to) {
            Err(Error::Invalid(
                "the source and the target of a copy overlap".into(),
            ))
        } else {
            Ok(())
        }
    }

    /// The memory that a copy to `to` must pass through, if the driver cannot make it straight.
    ///
    /// OpenCL copies a buffer object only to or from another, or the host if its flags allow.
    pub(crate) fn stop_before(&self, to: &Region<'_>) -> Option<Storage> {
        match [self, to].map(|region| region.allocation.memory.storage) {
            [Storage::Object, Storage::Object] => None,
            _ if self.allocation.closed_to_host || to.allocation.closed_to_host => {
                Some(Storage::Object)
            }
            [Storage::Object, Storage::Addressed(_)] | [Storage::Addressed(_), Storage::Object] => {
                Some(Storage::Pinned)
            }
            _ => None,
        }
    }
}
