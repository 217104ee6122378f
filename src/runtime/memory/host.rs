//! Blocking transfers between a region and the host.

use std::slice;

use super::{Allocation, Region};
use crate::backend::{Place, lock};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::{ArgBlock, Unpack, Untracked};
use crate::runtime::queue::Lane;

/// Data that is not plain is packed in pieces of about this size.
const PIECE_BYTES: usize = 1 << 20;

impl Region<'_> {
    /// Overwrites the region with `data`, which is as long.
    pub(crate) fn upload<T: DeviceCopy>(self, data: &[T]) -> Result<()> {
        if T::LAYOUT.plain {
            // SAFETY: a plain type has no byte that is undefined or can change.
            return self.upload_bytes(unsafe {
                slice::from_raw_parts(data.as_ptr().cast(), size_of_val(data))
            });
        }
        let mut block = ArgBlock::new();
        let mut sent = 0;
        for piece in data.chunks(PIECE_BYTES.div_ceil(size_of::<T>())) {
            block.clear();
            block.extend(piece, &mut Untracked::default());
            self.part(sent, size_of_val(piece))
                .upload_bytes(block.as_bytes())?;
            sent += size_of_val(piece);
        }
        Ok(())
    }

    pub(crate) fn upload_bytes(self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the part is as long as `bytes`, which are only read.
        unsafe {
            self.part(0, bytes.len())
                .transfer(bytes.as_ptr().cast_mut(), true)
        }
    }

    /// Overwrites `out`, which is as long as the region. After an invalid element it is unchanged.
    pub(crate) fn download<T: Unpack>(self, out: &mut [T]) -> Result<()> {
        if T::ANY_BITS.is_none() {
            out.iter_mut()
                .zip(self.to_vec()?)
                .for_each(|(out, value)| *out = value);
            return Ok(());
        }
        // SAFETY: the part is as long as `out`, for which any bytes will do.
        unsafe {
            self.part(0, size_of_val(out))
                .transfer(out.as_mut_ptr().cast(), false)
        }
    }

    pub(crate) fn to_vec<T: Unpack>(self) -> Result<Vec<T>> {
        if T::ANY_BITS.is_none() {
            return unpack_all(&self.to_vec::<u8>()?);
        }
        // SAFETY: `ANY_BITS` is the proof.
        unsafe { self.to_vec_unchecked() }
    }

    /// # Safety
    ///
    /// Any initialised bytes are a valid `T`.
    pub(crate) unsafe fn to_vec_unchecked<T>(self) -> Result<Vec<T>> {
        let len = self.len::<T>();
        let mut values: Vec<T> = with_capacity(len)?;
        // SAFETY: the vector has room for the part.
        unsafe {
            self.part(0, len * size_of::<T>())
                .transfer(values.as_mut_ptr().cast(), false)
        }?;
        // SAFETY: the transfer has written that many elements, and the caller vouches for them.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    /// # Safety
    ///
    /// `host` is valid for as many bytes as the region: for reads if `up`, and otherwise for
    /// writes.
    pub(crate) unsafe fn transfer(self, host: *mut u8, up: bool) -> Result<()> {
        if self.bytes == 0 {
            return self.allocation.wait(up);
        }
        if self.allocation.context.is_foreign(host) {
            // SAFETY: the caller vouches for `host`.
            return unsafe { self.transfer_by_way_of_heap(host, up) };
        }
        let (to, from) = if up {
            (self.place(), Place::Host(host))
        } else {
            (Place::Host(host), self.place())
        };
        // SAFETY: the region is borrowed and idle, and the caller vouches for the host's side until
        // this returns.
        self.allocation.while_idle(up, |lane| unsafe {
            lane.link.driver.copy(lane.raw, to, from, self.bytes, true)
        })
    }

    /// # Safety
    ///
    /// As for [`transfer`](Self::transfer).
    #[cold]
    unsafe fn transfer_by_way_of_heap(self, host: *mut u8, up: bool) -> Result<()> {
        if up {
            let mut bytes = with_capacity(self.bytes)?;
            // SAFETY: the caller vouches for the bytes.
            bytes.extend_from_slice(unsafe { slice::from_raw_parts(host, self.bytes) });
            return self.upload_bytes(&bytes);
        }
        // SAFETY: the caller vouches for the room.
        self.to_vec::<u8>()
            .map(|bytes| unsafe { host.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) })
    }
}

impl Allocation {
    /// Waits until the host may read the memory or also write it, and runs a transfer that blocks.
    pub(crate) fn while_idle(
        &self,
        writes: bool,
        transfer: impl FnOnce(&Lane) -> Result<()>,
    ) -> Result<()> {
        // This is asked first: during the wait, a recording may be replayed and then dropped.
        let is_captured = self.is_captured();
        self.wait(writes)?;
        // It has ended on return, so it needs no stamp. Only a replay could slip in before it.
        let between_replays = is_captured.then(|| lock(&self.context.0.captured));
        if between_replays.is_some() {
            self.wait(writes)?;
        }
        let queue = self.service_queue()?;
        let lane = &queue.lanes[0];
        // The transfer may have been queued, and only its wait have failed.
        transfer(lane).or_else(|error| lane.finish().and(Err(error)))
    }
}

/// Unpacks consecutive values.
pub(crate) fn unpack_all<T: Unpack>(bytes: &[u8]) -> Result<Vec<T>> {
    let len = bytes.len() / size_of::<T>();
    let mut values: Vec<T> = with_capacity(len)?;
    if T::ANY_BITS.is_some() {
        // SAFETY: the vector has room for `len` elements, and `bytes` holds them.
        unsafe {
            values
                .as_mut_ptr()
                .cast::<u8>()
                .copy_from_nonoverlapping(bytes.as_ptr(), len * size_of::<T>())
        };
        // SAFETY: they have been written, and `ANY_BITS` is the proof that they are valid.
        unsafe { values.set_len(len) };
    } else {
        for (index, bytes) in bytes.chunks_exact(size_of::<T>()).enumerate() {
            values.push(T::unpack(bytes).map_err(|cause| Error::Unpack { index, cause })?);
        }
    }
    Ok(values)
}

pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let no_room = |_| Error::OutOfHostMemory {
        bytes: len * size_of::<T>(),
    };
    values
        .try_reserve_exact(len)
        .map_err(no_room)
        .map(|()| values)
}
