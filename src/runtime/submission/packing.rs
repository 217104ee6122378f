//! Packs a value, and collects the memory that its views use in the same pass.

use std::mem;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use super::guard::Stamper;
use super::non_temporal;
use crate::layout::write::write_values;
use crate::layout::{DeviceCopy, Reach, Sink};
use crate::pack::{ArgBlock, Untracked};
use crate::runtime::allocation::{Allocation, ContextInner, Region, Use};

/// The memory that packed values need from a launch. The values are borrowed for `'a`.
pub(crate) struct Needs<'a> {
    /// The use of each view, in the order of the views' offsets. Views that were stamped while they
    /// were packed are left out.
    pub uses: Vec<Use<'a>>,
    /// The bytes of group memory that the values ask for.
    pub group_bytes: u64,
}

/// Packs `values` into `block`, in place of its contents. The returned uses reuse the vector in
/// `spare`.
#[inline]
pub(crate) fn pack<'a, T: DeviceCopy>(
    context: &ContextInner,
    values: &'a [T],
    block: &mut ArgBlock,
    spare: &mut SpareUses,
) -> Needs<'a> {
    block.clear();
    block.reserve(size_of_val(values), align_of::<T>());
    let mut packer = Packer::new(context, None, LongRuns::Copy, spare);
    packer.start = block.as_bytes().as_ptr().addr();
    block.extend(values, &mut packer);
    packer.into_needs()
}

/// An empty vector of uses that is kept for its capacity, so that a repeated launch allocates
/// nothing.
#[derive(Default)]
pub(crate) struct SpareUses(Vec<Use<'static>>);

impl SpareUses {
    #[inline]
    pub fn take<'a>(&mut self) -> Vec<Use<'a>> {
        mem::take(&mut self.0)
    }

    /// Ends the borrows of `uses`, and keeps the vector's memory.
    #[inline]
    pub fn put_back(&mut self, mut uses: Vec<Use<'_>>) {
        uses.clear();
        // This changes only the lifetime, so `collect` reuses the vector's memory.
        self.0 = uses.into_iter().map(|_| unreachable!()).collect();
    }
}

/// What becomes of the long runs of plain bytes in a value.
pub(super) enum LongRuns {
    Copy,
    /// The runs go where the host will not read them again, so they may bypass the cache.
    BypassCache,
    /// The runs within these offsets are not written, because the driver reads them where they lie.
    Skip(Range<usize>),
}

/// The sink to which packing reports each view. Only values that are borrowed for `'a` are written
/// through this sink.
pub(super) struct Packer<'a, 's> {
    context: &'s ContextInner,
    stamper: Option<Stamper<'s>>,
    long_runs: LongRuns,
    /// The address of the first packed byte, from which `Use::at` counts.
    start: usize,
    uses: Vec<Use<'a>>,
    group_memory: Untracked,
}

impl<'a, 's> Packer<'a, 's> {
    #[inline]
    pub fn new(
        context: &'s ContextInner,
        stamper: Option<Stamper<'s>>,
        long_runs: LongRuns,
        spare: &mut SpareUses,
    ) -> Self {
        Self {
            context,
            stamper,
            long_runs,
            start: 0,
            uses: spare.take(),
            group_memory: Untracked::default(),
        }
    }

    /// Packs `value` into `out`.
    ///
    /// # Safety
    ///
    /// `value` is borrowed for `'a`, and `out` is valid for writes of a `T`.
    #[inline]
    pub unsafe fn pack_at<T: DeviceCopy>(mut self, value: *const T, out: *mut u8) -> Needs<'a> {
        self.start = out.addr();
        // SAFETY: the caller vouches for both pointers.
        unsafe { write_values(value, 1, out, &mut self) };
        self.into_needs()
    }

    #[inline]
    fn into_needs(self) -> Needs<'a> {
        Needs {
            uses: self.uses,
            group_bytes: self.group_memory.group_bytes,
        }
    }

    /// Stamps the memory of the pointer that was written to `at`, or else adds it to the uses.
    ///
    /// The other parameters are the fields of a [`Reach`]. Passing the struct would make the
    /// compiler build it in memory for every view, even when this function is not called.
    ///
    /// # Safety
    ///
    /// The value that holds the pointer is borrowed for `'a`.
    #[inline(never)]
    unsafe fn note_pointer(
        &mut self,
        at: *mut u8,
        owner: Option<NonNull<()>>,
        address: u64,
        bytes: u64,
        writes: bool,
    ) {
        let found = owner.map(|owner| owner.as_ptr().cast_const().cast());
        let Some(allocation) = found.or_else(|| self.look_up(address)) else {
            return;
        };
        // SAFETY: the value keeps the allocation alive.
        let allocation: &Allocation = unsafe { &*allocation };
        if let (Some(_), Some(stamper)) = (owner, &mut self.stamper)
            && stamper.try_stamp(allocation, writes)
        {
            return;
        }
        // A bare pointer has no length, so it may reach everything from its address to the end of
        // its allocation.
        let bytes = match owner {
            Some(_) => bytes,
            None => allocation.start + allocation.bytes as u64 - address,
        };
        let region = Region {
            allocation,
            address,
            bytes: bytes as usize,
        };
        self.uses.push(Use {
            region,
            writes,
            at: at.addr() - self.start,
        });
    }

    /// The allocation that a bare pointer points into, unless its memory is not devcopy's.
    #[cold]
    fn look_up(&self, address: u64) -> Option<*const Allocation> {
        let allocation = self.context.find(address)?;
        for used in allocation.whole().reading().with_reached() {
            used.region.allocation.claims.note_bare_pointer();
        }
        Some(Arc::as_ptr(&allocation))
    }
}

impl Sink for Packer<'_, '_> {
    #[inline(always)]
    fn pointer(&mut self, at: *mut u8, reach: Reach) {
        if let (Some(owner), Some(stamper)) = (reach.owner, &mut self.stamper) {
            // SAFETY: the value that holds this pointer keeps its allocation alive.
            let allocation = unsafe { owner.cast::<Allocation>().as_ref() };
            if stamper.try_stamp_inline(allocation, reach.writes) {
                return;
            }
        }
        // SAFETY: only values that are borrowed for `'a` are written through this sink.
        unsafe { self.note_pointer(at, reach.owner, reach.address, reach.bytes, reach.writes) }
    }

    fn group_memory(&mut self, bytes: u64, align: u64) -> u64 {
        self.group_memory.group_memory(bytes, align)
    }

    #[inline]
    unsafe fn long_run(&mut self, from: *const u8, to: *mut u8, len: usize) {
        let at = to.addr().wrapping_sub(self.start);
        match &self.long_runs {
            LongRuns::Skip(skipped) if skipped.contains(&at) && len <= skipped.end - at => {}
            // SAFETY: the caller vouches for both ranges.
            LongRuns::BypassCache => unsafe { non_temporal::copy(from, to, len) },
            // SAFETY: the caller vouches for both ranges.
            _ => unsafe { to.copy_from_nonoverlapping(from, len) },
        }
    }
}
