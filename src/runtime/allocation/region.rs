//! A range of an allocation's bytes, and a command's use of such a range.

use std::any::type_name;
use std::collections::BTreeMap;
use std::ops::{Bound, Range, RangeBounds};
use std::ptr;

use super::Allocation;
use crate::backend::{Place, Storage};
use crate::error::{Error, Result};

/// A range of bytes that lies within one allocation, or a variable that the allocation
/// [stands for](Allocation::of_variables).
///
/// The type is `pub` only because sealed traits return it. Users cannot name it.
#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Region<'a> {
    pub(crate) allocation: &'a Allocation,
    pub(crate) address: u64,
    pub(crate) bytes: usize,
}

/// A region that a command reads or writes.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub region: Region<'a>,
    pub writes: bool,
    /// Identifies the operand that the region belongs to. For a launch, this is the offset of the
    /// region's pointer in the functor. For a replay, this is the index of the step.
    pub at: usize,
}

impl Use<'_> {
    /// The first of `uses` for each allocation. It writes if any use of that allocation does.
    ///
    /// The order is that of `uses`, so that no call of the driver depends on host addresses.
    pub fn merge(uses: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut merged = Vec::new();
        let mut positions = BTreeMap::new();
        for used in uses {
            let allocation = ptr::from_ref(used.region.allocation);
            let position = *positions.entry(allocation).or_insert_with(|| {
                merged.push(used);
                merged.len() - 1
            });
            merged[position].writes |= used.writes;
        }
        merged
    }
}

impl<'a> Region<'a> {
    /// The number of whole `T`s in the region.
    pub(crate) fn len<T>(&self) -> usize {
        self.bytes / size_of::<T>()
    }

    /// The region's distance from the start of the driver's memory.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        (self.address - self.allocation.memory.address) as usize
    }

    /// The region's start, in the form that the driver's calls take.
    #[inline]
    pub(crate) fn place(&self) -> Place {
        self.allocation.memory.place(self.offset())
    }

    #[inline]
    pub(crate) fn storage(&self) -> Storage {
        self.allocation.memory.storage
    }

    /// Whether the region is all of its allocation.
    #[inline]
    pub(crate) fn is_whole(&self) -> bool {
        self.bytes == self.allocation.bytes
    }

    pub(crate) fn reading(self) -> Use<'a> {
        Use {
            region: self,
            writes: false,
            at: 0,
        }
    }

    pub(crate) fn writing(self) -> Use<'a> {
        Use {
            writes: true,
            ..self.reading()
        }
    }

    /// The `bytes` from `offset` on. Panics if they are out of bounds, which the caller rules out.
    pub(crate) fn part(self, offset: usize, bytes: usize) -> Self {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset);
        Self {
            address: self.address + offset as u64,
            bytes,
            ..self
        }
    }

    /// The `len` elements from `start` on, or [`Error::OutOfBounds`].
    pub(crate) fn span<T>(self, start: usize, len: usize) -> Result<Self> {
        self.range::<T>(start..start.saturating_add(len))
    }

    /// The elements in `range`, or [`Error::OutOfBounds`].
    pub(crate) fn range<T>(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let elements = within(range, self.len::<T>())?;
        let size = size_of::<T>();
        Ok(self.part(elements.start * size, elements.len() * size))
    }

    /// Whether a kernel will see the region start at a multiple of `align`.
    ///
    /// A driver may use a lent slice where it lies, or work on a copy in an aligned object. So for
    /// an object, both the address and the offset must be aligned.
    pub(crate) fn is_aligned_to(&self, align: usize) -> bool {
        let is_aligned_in_object = self.storage() != Storage::Object
            || self.offset().is_multiple_of(align)
                && align <= self.allocation.context.info(0).base_align;
        is_aligned_in_object && self.address.is_multiple_of(align as u64)
    }

    /// Fails with [`Error::Cast`] unless the region is a whole number of aligned `U`s.
    pub(crate) fn check_cast<U>(&self) -> Result<()> {
        self.check_cast_aligned::<U>(align_of::<U>())
    }

    /// Like [`check_cast`](Self::check_cast), for `U`s that must be aligned to `align`.
    pub(crate) fn check_cast_aligned<U>(&self, align: usize) -> Result<()> {
        if self.bytes.is_multiple_of(size_of::<U>()) && self.is_aligned_to(align) {
            return Ok(());
        }
        Err(Error::Cast {
            target: type_name::<U>(),
            bytes: self.bytes,
            size: size_of::<U>(),
            align,
        })
    }

    pub(crate) fn overlaps(&self, other: &Region<'_>) -> bool {
        let end = |region: &Region<'_>| region.address + region.bytes as u64;
        ptr::eq(self.allocation, other.allocation)
            && self.address.max(other.address) < end(self).min(end(other))
    }

    /// Fails unless this region of `T`s is as long as `to`, and does not overlap it.
    pub(crate) fn check_copy_to<T>(&self, to: &Region<'_>) -> Result<()> {
        if self.bytes != to.bytes {
            return Err(Error::LengthMismatch {
                what: "the target of the copy",
                expected: self.len::<T>(),
                found: to.len::<T>(),
            });
        }
        if self.overlaps(to) {
            return Err(Error::Overlap {
                kernel: None,
                first: "the source of the copy".into(),
                second: "its target".into(),
            });
        }
        Ok(())
    }

    /// The storage that a copy to or from the host must pass through, if the region lies in an
    /// OpenCL object whose flags may forbid a direct copy.
    pub(crate) fn detour_to_host(&self) -> Option<Storage> {
        self.allocation.is_closed_to_host.then_some(Storage::Object)
    }

    /// The storage that a copy to `to` must pass through, if the driver cannot copy directly.
    ///
    /// OpenCL copies a buffer object only to or from another object, or the host if the object's
    /// flags allow that.
    pub(crate) fn detour_to(&self, to: &Region<'_>) -> Option<Storage> {
        let closed = self.detour_to_host().or(to.detour_to_host());
        match (self.storage(), to.storage()) {
            (Storage::Object, Storage::Object) => None,
            _ if closed.is_some() => closed,
            (Storage::Object, Storage::Addressed(_)) | (Storage::Addressed(_), Storage::Object) => {
                Some(Storage::Pinned)
            }
            _ => None,
        }
    }
}

/// The indices in `range`, or [`Error::OutOfBounds`] unless they are all below `len`.
#[inline]
pub(crate) fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => Some(start),
        Bound::Excluded(before) => before.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let end = match range.end_bound() {
        Bound::Included(last) => last.checked_add(1),
        Bound::Excluded(&end) => Some(end),
        Bound::Unbounded => Some(len),
    };
    match (start, end) {
        (Some(start), Some(end)) if start <= end && end <= len => Ok(start..end),
        _ => Err(Error::OutOfBounds {
            start: start.unwrap_or(usize::MAX),
            end: end.unwrap_or(usize::MAX),
            len,
        }),
    }
}
