//! Device memory for the bytes that a kept command reads.
//!
//! A plain command takes such bytes from a staging slot. Slots are reused, so a command that is
//! sent again would find other bytes there.

use std::sync::Arc;

use crate::error::Result;
use crate::runtime::allocation::{Allocation, ContextInner, Region, Request};
use crate::runtime::submission::{QueueInner, Receipt, Work};

/// Bytes on the host, and the device's copy of them.
pub(crate) struct Stash {
    allocation: Arc<Allocation>,
    bytes: Vec<u8>,
    /// Whether the upload of `bytes` has been queued.
    is_sent: bool,
}

impl Stash {
    pub fn new(context: &Arc<ContextInner>, request: Request) -> Result<Self> {
        Ok(Self {
            allocation: Allocation::new(context, request)?,
            bytes: Vec::new(),
            is_sent: true,
        })
    }

    /// Whether the stash can serve `request`.
    pub(super) fn suits(&self, request: &Request) -> bool {
        let room = self.allocation.whole();
        room.storage() == request.storage
            && room.bytes >= request.bytes
            && room.is_aligned_to(request.align)
    }

    /// Where the device finds the bytes.
    pub fn region(&self) -> Region<'_> {
        self.allocation.whole().part(0, self.bytes.len())
    }

    /// Replaces the bytes with `count` copies of `piece`, for which the stash has room.
    pub fn set_repeated(&mut self, piece: &[u8], count: usize) {
        let is_same = self.bytes.len() == count * piece.len()
            && self.bytes.starts_with(piece)
            && self.bytes.starts_with(&self.bytes[piece.len()..]);
        if !is_same {
            self.bytes.clear();
            (0..count).for_each(|_| self.bytes.extend_from_slice(piece));
            self.is_sent = false;
        }
    }

    /// Uploads the bytes unless the device has them. No command that is held back uses the stash.
    ///
    /// The upload is ordered as a write, so a command that is in flight keeps the bytes that it
    /// had.
    pub fn send<'q>(&mut self, queue: &'q QueueInner) -> Result<Option<Receipt<'q>>> {
        if self.is_sent {
            return Ok(None);
        }
        let receipt = queue.upload_as(self.region(), &self.bytes, |to, from| Work::CopyAhead {
            to,
            from,
        })?;
        self.is_sent = true;
        Ok(Some(receipt))
    }
}
