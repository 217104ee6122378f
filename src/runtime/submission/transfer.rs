//! The commands that copy between regions, and from the host to a region.

use std::sync::Arc;

use super::queue::State;
use super::staging::SlotPurpose;
use super::{Command, QueueInner, Receipt, Submission, Work};
use crate::backend::Storage;
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::layout::write::write_values;
use crate::pack::Untracked;
use crate::runtime::allocation::{Allocation, Region, Request, Use};

/// An upload travels in pieces of about this size, so that packing one overlaps sending another.
const PIECE_BYTES: usize = 4 << 20;

/// Makes the work that copies to its first region from its second.
type MakeCopy = for<'a> fn(Region<'a>, Region<'a>) -> Work<'a>;

impl QueueInner {
    /// Submits a command that does nothing, but is ordered as if it had `uses`.
    pub fn order(&self, uses: &[Use<'_>]) -> Result<Receipt<'_>> {
        // SAFETY: `Work::Nothing` touches no memory.
        unsafe { self.submit(Command::new(uses, Work::Nothing)) }
    }

    /// Copies `from` to `to`, by way of temporary memory if the driver needs that. The regions are
    /// equally long, and do not overlap.
    pub fn copy(&self, from: Region<'_>, to: Region<'_>) -> Result<Receipt<'_>> {
        let Some(storage) = from.detour_to(&to) else {
            return self.copy_directly(from, to);
        };
        let between = self.temporary(storage, &[from, to])?;
        let first = self.copy(from, between.whole())?;
        Ok(self.copy(between.whole(), to)?.after(Some(first)))
    }

    /// Like [`copy`](Self::copy), for regions that the driver can copy between.
    pub fn copy_directly(&self, from: Region<'_>, to: Region<'_>) -> Result<Receipt<'_>> {
        let work = Work::Copy { to, from };
        // SAFETY: the uses are the work's two ranges, which are equally long and do not overlap.
        unsafe { self.submit(Command::new(&[from.reading(), to.writing()], work)) }
    }

    /// Uninitialised memory for one command to write and the next to read. `ends` are the regions
    /// that the data comes from and goes to, and the memory is as long as each of them.
    pub(super) fn temporary(
        &self,
        storage: Storage,
        ends: &[Region<'_>],
    ) -> Result<Arc<Allocation>> {
        // Memory of another context may call for storage that this context does not have.
        for end in ends {
            end.allocation
                .check_reachable(&self.context, self.device(), || "the memory".into())?;
        }
        let request = Request::new(storage, self.device(), ends[0].bytes);
        Allocation::new(&self.context, request)
    }

    /// Packs `data` into staging slots, and copies those to `to`, which is as long as `data`.
    pub fn upload<T: DeviceCopy>(&self, to: Region<'_>, data: &[T]) -> Result<Receipt<'_>> {
        self.upload_as(to, data, |to, from| Work::Copy { to, from })
    }

    /// Like [`upload`](Self::upload), with the kind of copy that `copy` makes.
    pub(super) fn upload_as<T: DeviceCopy>(
        &self,
        to: Region<'_>,
        data: &[T],
        copy: MakeCopy,
    ) -> Result<Receipt<'_>> {
        let mut sent = 0;
        let mut last = None;
        for piece in data.chunks(PIECE_BYTES.div_ceil(size_of::<T>())) {
            let part = to.part(sent, size_of_val(piece));
            last = Some(self.upload_piece(part, piece, copy)?.after(last));
            sent += part.bytes;
        }
        last.map_or_else(|| self.order(&[to.writing()]), Ok)
    }

    /// Packs `piece` into one staging slot, and queues the copy from that slot to `to`.
    fn upload_piece<T: DeviceCopy>(
        &self,
        to: Region<'_>,
        piece: &[T],
        copy: MakeCopy,
    ) -> Result<Receipt<'_>> {
        let State {
            schedule, staging, ..
        } = &mut *self.lock();
        staging.with_slot(self, to.bytes, SlotPurpose::Transfer, |slot| {
            let sink = &mut Untracked::default();
            // SAFETY: nothing else uses the slot, which has room for the piece.
            unsafe { write_values(piece.as_ptr(), piece.len(), slot.start(), sink) };
            let from = slot.host().part(0, to.bytes);
            let uses = [from.reading(), to.writing()];
            let work = copy(to, from);
            // SAFETY: the uses are the slot and `to`, which both hold that many bytes.
            unsafe { Submission::begin(self, schedule).submit(Command::new(&uses, work)) }
        })
    }
}
