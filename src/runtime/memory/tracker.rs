//! Collects the memory that a value reaches, while it is packed.

use std::sync::Arc;

use super::locate::find_anywhere;
use super::{Allocation, Region};
use crate::layout::write::write_values;
use crate::layout::{DeviceCopy, Reach, Sink};
use crate::pack::{ArgBlock, Untracked};
use crate::runtime::Context;
use crate::runtime::queue::Use;

/// What some packed values, which are borrowed for `'a`, need from a launch.
pub(crate) struct Tracker<'a> {
    context: &'a Context,
    /// The address that `Use::at` counts from.
    start: usize,
    pub uses: Vec<Use<'a>>,
    group: Untracked,
}

impl<'a> Tracker<'a> {
    /// `uses` is empty, and lends its memory.
    #[inline]
    pub fn new(context: &'a Context, uses: Vec<Use<'a>>) -> Self {
        Self { context, start: 0, uses, group: Untracked::default() }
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
    /// `out` is valid for writes of a `T`.
    #[inline]
    pub unsafe fn pack_at<T: DeviceCopy>(&mut self, value: &'a T, out: *mut u8) {
        self.start = out.addr();
        // SAFETY: the value is borrowed, and the caller vouches for `out`.
        unsafe { write_values(value, 1, out, &mut Lent(self)) };
    }

    /// The bytes of group memory that the values ask for.
    #[inline]
    pub fn group_bytes(&self) -> u64 {
        self.group.group_bytes
    }

    /// A bare pointer may point into any allocation, or into memory that is not ours at all.
    #[cold]
    fn look_up(&self, address: u64) -> Option<*const Allocation> {
        let allocation = self.context.0.heap.index.find(address).or_else(|| find_anywhere(address))?;
        Some(Arc::as_ptr(&allocation))
    }
}

/// The tracker as a sink. Only values that are borrowed for `'a` are written through it.
struct Lent<'t, 'a>(&'t mut Tracker<'a>);

impl Sink for Lent<'_, '_> {
    #[inline]
    fn pointer(&mut self, at: *mut u8, reach: Reach) {
        let Reach { owner, address, bytes, writes } = reach;
        let found = match owner {
            Some(owner) => Some(owner.as_ptr().cast_const().cast()),
            None => self.0.look_up(address),
        };
        let Some(allocation) = found else { return };
        // SAFETY: the value that holds this pointer keeps its allocation alive, and is borrowed for `'a`.
        let allocation: &Allocation = unsafe { &*allocation };
        let bytes =
            if owner.is_some() { bytes } else { allocation.start + allocation.bytes as u64 - address };
        let at = at.addr() - self.0.start;
        self.0.uses.push(Use { region: Region { allocation, address, bytes: bytes as usize }, writes, at });
    }

    fn group_memory(&mut self, bytes: u64, align: u64) -> u64 {
        self.0.group.group_memory(bytes, align)
    }
}

/// Empties `uses` and ends its borrows, but keeps its memory: `collect` works in place.
#[inline]
pub(crate) fn recycle<'b>(mut uses: Vec<Use<'_>>) -> Vec<Use<'b>> {
    uses.clear();
    uses.into_iter().map(|_| unreachable!("it is empty")).collect()
}
