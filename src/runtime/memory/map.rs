//! Guards through which the host uses device memory as a slice.
//!
//! Memory that the host can touch is mapped in place. Other memory is copied to the host, and
//! copied back if it may have changed. The driver never holds a mapping, so a forgotten guard
//! leaves the driver nothing to undo.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::ptr::NonNull;
use std::{fmt, slice};

use bytemuck::{AnyBitPattern, Pod};

use super::access::{Readable, Writable};
use super::{Buffer, assert_all_sent};
use crate::backend::{MemoryKind, Storage, host_pointer};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::allocation::{Claim, Region};
use crate::runtime::observe;

impl<T: DeviceCopy, H, K> Buffer<T, H, K> {
    /// Lends `range` to the host for reading, once the commands that write the buffer have
    /// finished.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the range does not lie within the
    /// buffer, and [`Error::Lost`](crate::Error::Lost) if work failed on the device.
    pub fn map(&self, range: impl RangeBounds<usize>) -> Result<Map<'_, T>>
    where
        T: AnyBitPattern,
        H: Readable,
    {
        Mapping::open(self.region().range::<T>(range)?, false).map(Map)
    }

    /// Lends `range` for reading and writing, once the commands that use the buffer have finished.
    ///
    /// `T` must have no padding or ignored fields: a store by the host would leave bytes there that
    /// are not zeros.
    ///
    /// # Errors
    ///
    /// Those of [`map`](Self::map).
    pub fn map_mut(&mut self, range: impl RangeBounds<usize>) -> Result<MapMut<'_, T>>
    where
        T: Pod,
        H: Readable + Writable,
    {
        MapMut::open(self.region_mut().range::<T>(range)?)
    }

    /// Like [`map_mut`](Self::map_mut), but the host cannot read. The elements that the host does
    /// not write keep their values.
    ///
    /// # Errors
    ///
    /// Those of [`map`](Self::map).
    pub fn map_out(&mut self, range: impl RangeBounds<usize>) -> Result<MapOut<'_, T>>
    where
        T: Pod,
        H: Writable,
    {
        MapMut::open(self.region_mut().range::<T>(range)?).map(MapOut)
    }
}

/// What the three guards have in common.
struct Mapping<'a, T> {
    region: Region<'a>,
    /// The claim that makes conflicting replays fail, if the mapping needs a claim.
    claim: Option<Claim>,
    /// The first element, in `copy` or else in the region itself.
    start: NonNull<T>,
    copy: Option<Vec<T>>,
    lends: PhantomData<&'a mut [T]>,
}

// SAFETY: a mapping is a slice that is borrowed or owned.
unsafe impl<T: Send + Sync> Send for Mapping<'_, T> {}
// SAFETY: a shared reference to a mapping gives only `&[T]`.
unsafe impl<T: Sync> Sync for Mapping<'_, T> {}

impl<'a, T: AnyBitPattern> Mapping<'a, T> {
    /// The caller holds a borrow of the region that allows this access.
    fn open(region: Region<'a>, writes: bool) -> Result<Self> {
        let _operation = observe::wait("map");
        let allocation = region.allocation;
        let in_place = match allocation.memory.storage {
            Storage::Addressed(MemoryKind::Host) => true,
            Storage::Addressed(kind) => allocation
                .context
                .support(kind)
                .is_some_and(|support| support.concurrent),
            Storage::Object | Storage::Pinned => false,
        };
        // A copy that is only read needs no claim, because a replay cannot disturb it. A copy that
        // is written back does need a claim, because writing it back would undo a replay's work.
        let claim = (in_place || writes).then_some(Claim::Map { writes });
        if let Some(claim) = claim {
            allocation.claim(claim);
        }
        let mut this = Self {
            region,
            claim,
            start: NonNull::dangling(),
            copy: None,
            lends: PhantomData,
        };
        allocation.wait(writes)?;
        let start = if in_place {
            allocation.note_map_in_place();
            host_pointer(region.address).cast()
        } else {
            // The flags of an adopted buffer may let the host write it, but not read it.
            let is_write_only = writes && region.detour_to_host().is_some();
            let detour = is_write_only.then(|| region.readable_copy()).transpose()?;
            let readable = detour.as_ref().map_or(region, |detour| detour.whole());
            // SAFETY: `T` is `AnyBitPattern`.
            let copy = unsafe { readable.to_vec_unchecked() }?;
            this.copy.insert(copy).as_mut_ptr()
        };
        this.start = NonNull::new(start).unwrap_or(this.start);
        Ok(this)
    }
}

impl<T> Mapping<'_, T> {
    fn elements(&self) -> &[T] {
        // SAFETY: the memory is aligned and holds that many valid elements. It is either the
        // mapping's own copy, or memory that the device has finished writing, where the borrow and
        // the claim keep the device from starting again.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.region.len::<T>()) }
    }
}

impl<T> Drop for Mapping<'_, T> {
    fn drop(&mut self) {
        if let Some(claim) = self.claim {
            self.region.allocation.claims.end(claim);
        }
    }
}

/// A range of a buffer that the host reads as a slice. It comes from [`Buffer::map`], and dropping
/// it ends the map.
///
/// ```
/// let buffer = devcopy::Context::new()?.buffer_from(&[1_u32, 2, 3])?;
/// let tail = buffer.map(1..)?;
/// assert_eq!(tail.iter().sum::<u32>(), 5);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [buffers and views](crate::manual::memory).
pub struct Map<'a, T>(Mapping<'a, T>);

impl<T> Deref for Map<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.elements()
    }
}

/// A range of a buffer that the host reads and writes as a slice. It comes from
/// [`Buffer::map_mut`].
///
/// ```
/// let mut buffer = devcopy::Context::new()?.buffer_from(&[3_u32, 1, 2])?;
/// let mut map = buffer.map_mut(..)?;
/// map.sort();
/// map.unmap()?;
/// assert_eq!(buffer.to_vec()?, [1, 2, 3]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The device is sure to see the changes once the guard is dropped or [unmapped](Self::unmap).
///
/// The manual has more under [buffers and views](crate::manual::memory).
pub struct MapMut<'a, T: Pod>(Mapping<'a, T>);

impl<'a, T: Pod> MapMut<'a, T> {
    fn open(region: Region<'a>) -> Result<Self>
    where
        T: DeviceCopy,
    {
        const { assert_all_sent::<T>() };
        Mapping::open(region, true).map(Self)
    }

    /// Ends the map, as dropping does, but reports a failure at once.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if the changes could not be written back.
    pub fn unmap(mut self) -> Result<()> {
        self.write_back()
    }

    /// Uploads the copy, if there is one. The guard's slice must not be used after this.
    fn write_back(&mut self) -> Result<()> {
        let Some(copy) = self.0.copy.take() else {
            return Ok(());
        };
        // A subscriber that panics must not lose the changes.
        let _silent = observe::Operation::silent();
        let region = self.0.region;
        region
            .upload_bytes(bytemuck::cast_slice(&copy))
            .map_err(|cause| region.allocation.context.link.lose(cause))
    }
}

impl<T: Pod> Deref for MapMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.elements()
    }
}

impl<T: Pod> DerefMut for MapMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for reading. The device has also finished reading, and the borrow is
        // exclusive.
        unsafe { slice::from_raw_parts_mut(self.0.start.as_ptr(), self.0.region.len::<T>()) }
    }
}

impl<T: Pod> Drop for MapMut<'_, T> {
    fn drop(&mut self) {
        // A failure has lost the context, so the next use of the buffer reports the failure.
        let _ = self.write_back();
    }
}

/// A range of a buffer that the host writes, and cannot read. It comes from [`Buffer::map_out`].
///
/// ```
/// let mut buffer = devcopy::Context::new()?.buffer_from(&[1_u32, 2, 3])?;
/// let mut map = buffer.map_out(1..)?;
/// map.write(0, &[9])?;
/// map.unmap()?;
/// assert_eq!(buffer.to_vec()?, [1, 9, 3]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [buffers and views](crate::manual::memory).
pub struct MapOut<'a, T: Pod>(MapMut<'a, T>);

impl<T: Pod> MapOut<'_, T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes `data` from element `start` on.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`](crate::Error::OutOfBounds) if the data does not fit.
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<()> {
        self.0.0.region.span::<T>(start, data.len())?;
        self.0[start..][..data.len()].copy_from_slice(data);
        Ok(())
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) {
        self.0.fill(value);
    }

    /// Ends the map, as dropping does, but reports a failure at once.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if the changes could not be written back.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<T: fmt::Debug> fmt::Debug for Map<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.elements().fmt(f)
    }
}

impl<T: Pod + fmt::Debug> fmt::Debug for MapMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.elements().fmt(f)
    }
}

impl<T: Pod> fmt::Debug for MapOut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MapOut")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
