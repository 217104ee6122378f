//! Guards through which the host uses device memory as a slice.
//!
//! Memory that the host can touch is lent as it lies. Any other is copied down, and back if it may
//! have changed. The driver never holds a mapping, so a forgotten guard leaves it nothing to undo.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::ptr::NonNull;
use std::{fmt, slice};

use bytemuck::{AnyBitPattern, Pod};

use super::access::{Readable, Writable};
use super::{Buffer, Claim, Region, assert_all_sent};
use crate::backend::{MemoryKind, Storage, host_pointer};
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;

impl<T: DeviceCopy, H, K> Buffer<T, H, K> {
    /// Lends `range` to the host for reading, once the commands that write the buffer have
    /// finished.
    ///
    /// # Errors
    ///
    /// If the range is out of bounds, or work failed on the device.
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
    /// As for [`map`](Self::map).
    pub fn map_mut(&mut self, range: impl RangeBounds<usize>) -> Result<MapMut<'_, T>>
    where
        T: Pod,
        H: Readable + Writable,
    {
        MapMut::open(self.region_mut().range::<T>(range)?)
    }

    /// Like [`map_mut`](Self::map_mut), but the host cannot read. What it does not write stays as
    /// it was.
    ///
    /// # Errors
    ///
    /// As for [`map`](Self::map).
    pub fn map_out(&mut self, range: impl RangeBounds<usize>) -> Result<MapOut<'_, T>>
    where
        T: Pod,
        H: Writable,
    {
        MapMut::open(self.region_mut().range::<T>(range)?).map(MapOut)
    }
}

struct Mapping<'a, T> {
    region: Region<'a>,
    /// What keeps replays away, if the mapping needs that.
    claim: Option<Claim>,
    /// The elements, in `copy` or else in the region itself.
    start: NonNull<T>,
    copy: Option<Vec<T>>,
    lends: PhantomData<&'a mut [T]>,
}

// SAFETY: a mapping is a slice that is borrowed or owned.
unsafe impl<T: Send + Sync> Send for Mapping<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapping<'_, T> {}

impl<'a, T: AnyBitPattern> Mapping<'a, T> {
    /// The caller holds a borrow of the region that allows this access.
    fn open(region: Region<'a>, writes: bool) -> Result<Self> {
        let allocation = region.allocation;
        let in_place = match allocation.memory.storage {
            Storage::Addressed(MemoryKind::Host) => true,
            Storage::Addressed(kind) => allocation
                .context
                .support(kind)
                .is_some_and(|support| support.concurrent),
            Storage::Object | Storage::Pinned => false,
        };
        // A replay cannot disturb a copy that is only read. Writing a copy back would undo a
        // replay's work.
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
            host_pointer(region.address).cast()
        } else {
            // SAFETY: `T` is `AnyBitPattern`.
            this.copy
                .insert(unsafe { region.to_vec_unchecked() }?)
                .as_mut_ptr()
        };
        this.start = NonNull::new(start).unwrap_or(this.start);
        Ok(this)
    }
}

impl<T> Mapping<'_, T> {
    fn elements(&self) -> &[T] {
        // SAFETY: the memory is aligned and holds that many valid elements. It is either our own
        // copy, or the device has finished writing it, and the borrow and the claim keep the device
        // from starting again.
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

/// Elements that are lent to the host for reading. It dereferences to a slice.
pub struct Map<'a, T>(Mapping<'a, T>);

impl<T> Deref for Map<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.elements()
    }
}

/// Elements that are lent to the host for reading and writing. It dereferences to a slice.
///
/// The device is sure to see the changes once the guard is dropped or [unmapped](Self::unmap).
pub struct MapMut<'a, T: Pod>(Mapping<'a, T>);

impl<'a, T: Pod> MapMut<'a, T> {
    fn open(region: Region<'a>) -> Result<Self>
    where
        T: DeviceCopy,
    {
        const { assert_all_sent::<T>() };
        Mapping::open(region, true).map(Self)
    }

    /// Ends the loan, as dropping does, but reports a failure at once.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if the changes could not be written back.
    pub fn unmap(mut self) -> Result<()> {
        self.write_back()
    }

    /// After this, the guard is only dropped.
    fn write_back(&mut self) -> Result<()> {
        let (Some(copy), region) = (self.0.copy.take(), self.0.region) else {
            return Ok(());
        };
        region
            .upload_bytes(bytemuck::cast_slice(&copy))
            .map_err(|cause| region.allocation.context.0.link.lose(cause))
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
        // A failure has lost the context, so whoever next uses the buffer hears of it.
        let _ = self.write_back();
    }
}

/// Elements that are lent to the host for writing alone.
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
    /// If it does not fit.
    pub fn write(&mut self, start: usize, data: &[T]) -> Result<(), Error> {
        self.0.0.region.span::<T>(start, data.len())?;
        self.0[start..][..data.len()].copy_from_slice(data);
        Ok(())
    }

    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) {
        self.0.fill(value);
    }

    /// As [`MapMut::unmap`].
    ///
    /// # Errors
    ///
    /// The same.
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
