use std::ops::{Bound, RangeBounds};
use std::ptr;

use super::Allocation;
use crate::backend::Place;
use crate::error::{Error, Result};
use crate::runtime::queue::Use;

/// Bytes of an allocation. They are always in bounds.
///
/// It is `pub` only because sealed traits return it. Users cannot name it.
#[derive(Clone, Copy)]
pub struct Region<'a> {
    pub(crate) allocation: &'a Allocation,
    pub(crate) address: u64,
    pub(crate) bytes: usize,
}

impl<'a> Region<'a> {
    pub(crate) fn len<T>(&self) -> usize {
        self.bytes / size_of::<T>()
    }

    /// Its distance from the start of the driver's memory.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        (self.address - self.allocation.memory.address) as usize
    }

    #[inline]
    pub(crate) fn place(&self) -> Place {
        self.allocation.memory.place(self.offset())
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
            region: self,
            writes: true,
            at: 0,
        }
    }

    /// Some of its bytes. The caller has checked that they are.
    pub(crate) fn part(self, offset: usize, bytes: usize) -> Self {
        assert!(offset <= self.bytes && bytes <= self.bytes - offset);
        Self {
            address: self.address + offset as u64,
            bytes,
            ..self
        }
    }

    /// `len` of its elements, from `start` on.
    pub(crate) fn span<T>(self, start: usize, len: usize) -> Result<Self> {
        self.range::<T>(start..start.saturating_add(len))
    }

    /// Some of its elements.
    pub(crate) fn range<T>(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let len = self.len::<T>();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::Invalid(format!(
                "elements {start}..{end} are not among the {len} that there are"
            )));
        }
        Ok(self.part(start * size_of::<T>(), (end - start) * size_of::<T>()))
    }

    /// A driver may use a lent slice where it lies or work on a copy, so its offset counts too.
    pub(crate) fn is_aligned_to(&self, align: usize) -> bool {
        let in_object = match self.place() {
            Place::Object(_, offset) => {
                offset.is_multiple_of(align)
                    && align <= self.allocation.context.device().0.base_align
            }
            _ => true,
        };
        in_object && self.address.is_multiple_of(align as u64)
    }

    /// Whether it is a whole number of `U`s, at an address that is aligned for them.
    pub(crate) fn check_cast<U>(&self) -> Result<()> {
        let name = std::any::type_name::<U>();
        let size = size_of::<U>();
        let align = align_of::<U>();
        if !self.bytes.is_multiple_of(size) {
            Err(Error::Invalid(format!(
                "{} bytes are no whole number of `{name}`, which takes {size}",
                self.bytes
            )))
        } else if !self.is_aligned_to(align) {
            Err(Error::Invalid(format!(
                "the memory does not start at a multiple of {align}, as `{name}` must"
            )))
        } else {
            Ok(())
        }
    }

    pub(crate) fn overlaps(&self, other: &Region<'_>) -> bool {
        let end = |region: &Region<'_>| region.address + region.bytes as u64;
        ptr::eq(self.allocation, other.allocation)
            && self.address.max(other.address) < end(self).min(end(other))
    }
}
