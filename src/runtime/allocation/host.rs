//! Blocking transfers between a region and the host.
//!
//! The host first waits for the commands that conflict with the transfer. The transfer ends before
//! the caller's borrow does, so the transfer needs no sequence number and leaves no stamp.

use std::slice;
use std::sync::Arc;

use super::{Allocation, Region, Request};
use crate::backend::{Place, Storage};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::pack::{ArgBlock, Unpack, Untracked};
use crate::runtime::ordering::{Duty, Stream};

/// Data that is not plain is packed in pieces of about this size.
const PIECE_BYTES: usize = 1 << 20;

impl Region<'_> {
    /// Overwrites the region with `data`, which is as long as the region.
    pub(crate) fn upload<T: DeviceCopy>(self, data: &[T]) -> Result<()> {
        if T::LAYOUT.plain {
            // SAFETY: a plain type has no byte that is undefined or can change.
            let bytes = unsafe { slice::from_raw_parts(data.as_ptr().cast(), size_of_val(data)) };
            return self.upload_bytes(bytes);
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

    /// Overwrites the start of the region with `bytes`.
    pub(crate) fn upload_bytes(self, bytes: &[u8]) -> Result<()> {
        let to = self.part(0, bytes.len());
        if bytes.is_empty() {
            return to.allocation.wait(true);
        }
        if to.allocation.context.is_foreign(bytes.as_ptr()) {
            let mut copy = with_capacity(bytes.len())?;
            copy.extend_from_slice(bytes);
            return to.upload_bytes(&copy);
        }
        let from = Place::Host(bytes.as_ptr().cast_mut());
        to.allocation.while_idle(true, |stream| {
            // SAFETY: the region is borrowed and idle. It is as long as `bytes`, which are only
            // read.
            unsafe { blocking_copy(stream, to.place(), from, to.bytes) }
        })
    }

    /// Overwrites `out`, which is as long as the region. If an element is invalid, `out` is
    /// unchanged.
    pub(crate) fn download<T: Unpack>(self, out: &mut [T]) -> Result<()> {
        if T::ANY_BITS.is_none() {
            for (element, value) in out.iter_mut().zip(self.to_vec()?) {
                *element = value;
            }
            return Ok(());
        }
        let from = self.part(0, size_of_val(out));
        // SAFETY: `from` is as long as `out`, and `ANY_BITS` proves that any bytes are valid there.
        unsafe { from.download_bytes(out.as_mut_ptr().cast()) }
    }

    pub(crate) fn to_vec<T: Unpack>(self) -> Result<Vec<T>> {
        if T::ANY_BITS.is_none() {
            return unpack_all(&self.to_vec::<u8>()?);
        }
        // SAFETY: `ANY_BITS` proves that any bytes are a valid `T`.
        unsafe { self.to_vec_unchecked() }
    }

    /// Copies the region to a new vector, without validating the elements.
    ///
    /// # Safety
    ///
    /// Any initialised bytes are a valid `T`.
    pub(crate) unsafe fn to_vec_unchecked<T>(self) -> Result<Vec<T>> {
        let len = self.len::<T>();
        let mut values: Vec<T> = with_capacity(len)?;
        let from = self.part(0, len * size_of::<T>());
        // SAFETY: the vector has room for `from`.
        unsafe { from.download_bytes(values.as_mut_ptr().cast()) }?;
        // SAFETY: the transfer has written that many elements, and the caller vouches for them.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    /// Copies the region to `host`.
    ///
    /// # Safety
    ///
    /// `host` is valid for writes of as many bytes as the region has.
    pub(crate) unsafe fn download_bytes(self, host: *mut u8) -> Result<()> {
        if self.bytes == 0 {
            return self.allocation.wait(false);
        }
        if self.allocation.context.is_foreign(host) {
            let copy = self.to_vec::<u8>()?;
            // SAFETY: the caller vouches for the room, and `copy` is a fresh vector.
            unsafe { host.copy_from_nonoverlapping(copy.as_ptr(), copy.len()) };
            return Ok(());
        }
        self.allocation.while_idle(false, |stream| {
            // SAFETY: the region is borrowed and idle, and the caller vouches for `host`.
            unsafe { blocking_copy(stream, Place::Host(host), self.place(), self.bytes) }
        })
    }

    /// A copy of the region, which lies in an OpenCL object, in a new object that the host may
    /// read.
    pub(crate) fn readable_copy(self) -> Result<Arc<Allocation>> {
        let request = Request::new(Storage::Object, self.allocation.device, self.bytes);
        let copy = Allocation::new(&self.allocation.context, request)?;
        if self.bytes > 0 {
            self.allocation.while_idle(false, |stream| {
                // SAFETY: both ranges are idle, in different objects, and of that many bytes.
                unsafe { blocking_copy(stream, copy.whole().place(), self.place(), self.bytes) }
            })?;
        }
        Ok(copy)
    }
}

impl Allocation {
    /// Waits until the host may read the memory or, if `writes`, also write it. Then runs
    /// `transfer`, which blocks, on a service stream.
    pub fn while_idle(
        &self,
        writes: bool,
        transfer: impl FnOnce(&Stream) -> Result<()>,
    ) -> Result<()> {
        // The capture is checked before the wait, because a recording may be replayed and dropped
        // during the wait.
        let is_captured = self.is_captured();
        self.wait(writes)?;
        // The caller's borrow does not keep out a replay, or any use of a program's variables. The
        // long wait is made without the lock, and a second wait covers the uses that came in the
        // meantime.
        let between_replays = is_captured.then(|| self.context.lock_captured());
        if between_replays.is_some() {
            self.wait(writes)?;
        }
        let stream = self.context.streams.lease(self.device, Duty::Service)?;
        // After an error the transfer may be queued all the same, and it must end before the
        // caller's borrow does.
        let transferred = transfer(&stream).or_else(|error| stream.finish().and(Err(error)));
        self.context.streams.give_back(stream);
        transferred
    }
}

/// Copies `bytes` on `stream`, and returns once the copy has finished.
///
/// # Safety
///
/// As for the driver's copy.
unsafe fn blocking_copy(stream: &Stream, to: Place, from: Place, bytes: usize) -> Result<()> {
    // SAFETY: the queue lives as long as the stream, and the caller vouches for the ranges.
    unsafe { stream.link().driver.copy(stream.raw, to, from, bytes, true) }
}

/// Unpacks consecutive values.
pub(crate) fn unpack_all<T: Unpack>(bytes: &[u8]) -> Result<Vec<T>> {
    let len = bytes.len() / size_of::<T>();
    let mut values: Vec<T> = with_capacity(len)?;
    if T::ANY_BITS.is_some() {
        let to = values.as_mut_ptr().cast::<u8>();
        // SAFETY: the vector has room for `len` elements, and `bytes` holds as many.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), len * size_of::<T>()) };
        // SAFETY: the elements have been written, and `ANY_BITS` proves that they are valid.
        unsafe { values.set_len(len) };
    } else {
        for (index, bytes) in bytes.chunks_exact(size_of::<T>()).enumerate() {
            values.push(T::unpack(bytes).map_err(|cause| Error::Unpack { index, cause })?);
        }
    }
    Ok(values)
}

/// Like [`Vec::with_capacity`], but fails with [`Error::OutOfHostMemory`] in place of an abort.
pub(crate) fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    match values.try_reserve_exact(len) {
        Ok(()) => Ok(values),
        Err(_) => Err(Error::OutOfHostMemory {
            bytes: len.saturating_mul(size_of::<T>()),
        }),
    }
}
