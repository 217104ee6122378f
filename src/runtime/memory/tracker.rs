//! Collects the memory that a value reaches, while it is packed.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use super::locate::find_anywhere;
use super::{Allocation, Region, stream};
use crate::layout::write::write_values;
use crate::layout::{DeviceCopy, Reach, Sink};
use crate::pack::{ArgBlock, Untracked};
use crate::runtime::Context;
use crate::runtime::queue::{Stamper, Use};

/// What some packed values, which are borrowed for `'a`, need from a launch.
pub(crate) struct Tracker<'a> {
    context: &'a Context,
    /// The address that `Use::at` counts from.
    start: usize,
    /// In the order in which they were written, without those that `stamper` has dealt with.
    pub uses: Vec<Use<'a>>,
    pub stamper: Option<Stamper<'a>>,
    pub long_runs: LongRuns,
    group: Untracked,
}

/// What becomes of long runs of plain bytes.
pub(crate) enum LongRuns {
    Copy,
    /// They go where the host will not read them again.
    Stream,
    /// Those within these offsets are not written, as they will be read where they lie.
    Skip(Range<usize>),
}

impl<'a> Tracker<'a> {
    /// `uses` is empty, and lends its memory.
    #[inline]
    pub fn new(context: &'a Context, uses: Vec<Use<'a>>) -> Self {
        Self {
            context,
            start: 0,
            uses,
            stamper: None,
            long_runs: LongRuns::Copy,
            group: Untracked::default(),
        }
    }

    /// Makes `values` the contents of `block`.
    #[inline]
    pub fn pack<T: DeviceCopy>(&mut self, values: &'a [T], block: &mut ArgBlock) {
        block.clear();
        block.reserve(size_of_val(values), align_of::<T>());
        self.start = block.as_bytes().as_ptr().addr();
        block.extend(values, &mut Lent(self));
    }

    /// # Safety
    ///
    /// `value` is borrowed for `'a`, and `out` is valid for writes of a `T`.
    #[inline]
    pub unsafe fn pack_at<T: DeviceCopy>(&mut self, value: *const T, out: *mut u8) {
        self.start = out.addr();
        // SAFETY: the caller vouches for both.
        unsafe { write_values(value, 1, out, &mut Lent(self)) };
    }

    /// The bytes of group memory that the values ask for.
    #[inline]
    pub fn group_bytes(&self) -> u64 {
        self.group.group_bytes
    }

    /// Ends the borrows, and gives the memory of `uses` back.
    #[inline]
    pub fn recycle(self) -> Vec<Use<'static>> {
        recycle(self.uses)
    }

    /// Adds a use. It takes a [`Reach`] apart, which keeps that out of memory when this is not
    /// called.
    ///
    /// # Safety
    ///
    /// The value that holds the pointer is borrowed for `'a`.
    #[inline(never)]
    unsafe fn note(
        &mut self,
        at: *mut u8,
        owner: Option<NonNull<()>>,
        address: u64,
        bytes: u64,
        writes: bool,
    ) {
        let found = owner
            .map(|owner| owner.as_ptr().cast_const().cast())
            .or_else(|| self.look_up(address));
        let Some(allocation) = found else { return };
        // SAFETY: the value keeps the allocation alive.
        let allocation: &Allocation = unsafe { &*allocation };
        let bytes = if owner.is_some() {
            bytes
        } else {
            allocation.start + allocation.bytes as u64 - address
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

    /// A bare pointer may point into any allocation, or into memory that is not ours at all.
    #[cold]
    fn look_up(&self, address: u64) -> Option<*const Allocation> {
        let allocation = self
            .context
            .0
            .heap
            .index
            .find(address)
            .or_else(|| find_anywhere(address))?;
        let uses = allocation.whole().reading().with_reached();
        uses.for_each(|used| used.region.allocation.claims.note_bare_pointer());
        Some(Arc::as_ptr(&allocation))
    }
}

/// The tracker as a sink. Only values that are borrowed for `'a` are written through it.
struct Lent<'t, 'a>(&'t mut Tracker<'a>);

impl Sink for Lent<'_, '_> {
    #[inline(always)]
    fn pointer(&mut self, at: *mut u8, reach: Reach) {
        if let (Some(owner), Some(stamper)) = (reach.owner, &mut self.0.stamper) {
            // SAFETY: the value that holds this pointer keeps its allocation alive.
            let allocation = unsafe { owner.cast::<Allocation>().as_ref() };
            if stamper.stamp(&allocation.stamps, reach.writes) {
                return;
            }
        }
        // SAFETY: that value is borrowed for `'a`.
        unsafe {
            self.0
                .note(at, reach.owner, reach.address, reach.bytes, reach.writes)
        }
    }

    fn group_memory(&mut self, bytes: u64, align: u64) -> u64 {
        self.0.group.group_memory(bytes, align)
    }

    #[inline]
    unsafe fn long_run(&mut self, from: *const u8, to: *mut u8, len: usize) {
        let at = to.addr().wrapping_sub(self.0.start);
        match self.0.long_runs {
            LongRuns::Skip(ref plain) if plain.contains(&at) && len <= plain.end - at => {}
            // SAFETY: the caller vouches for both ranges.
            LongRuns::Stream => unsafe { stream::copy(from, to, len) },
            // SAFETY: as above.
            _ => unsafe { to.copy_from_nonoverlapping(from, len) },
        }
    }
}

/// Empties `uses` and ends its borrows, but keeps its memory: `collect` works in place.
#[inline]
pub(crate) fn recycle<'b>(mut uses: Vec<Use<'_>>) -> Vec<Use<'b>> {
    uses.clear();
    uses.into_iter()
        .map(|_| unreachable!("it is empty"))
        .collect()
}
