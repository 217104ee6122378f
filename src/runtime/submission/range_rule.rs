//! The range that a kernel works out from its functor.

use std::cell::Cell;
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::{Function, Range};
use crate::error::{Error, Result};
use crate::layout::write::write_values;
use crate::layout::{DeviceCopy, Reach, Sink};
use crate::pack::Untracked;

/// Computes a kernel's range from some numbers in its packed functor.
///
/// No kernel's soundness depends on its rule, because a kernel is sound for every range.
pub(crate) trait RangeRule: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    /// The offset of each number that the rule reads. A number has at most 8 bytes.
    fn offsets(&self) -> &[usize];

    /// The range for the `packed` functor. Either every functor gives an error, or none does.
    fn range(&self, packed: &[u8]) -> Result<Range>;
}

thread_local! {
    /// Room for a packed functor, which is kept so that a repeated launch allocates nothing.
    static PACKED: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl Function {
    /// The range that the kernel works out for the `packed` functor.
    #[inline]
    pub fn range_for_packed(&self, packed: &[u8]) -> Result<Range> {
        let mut range = match &self.range_rule {
            Some(rule) => rule.range(packed),
            None => Err(unknown_range("it is not written in Rust")),
        };
        self.name_in_error(&mut range);
        range
    }

    /// The range that the kernel works out for `functor`, whose type it was loaded for.
    ///
    /// The rule reads the packed form, because only that form has every number at a known offset.
    #[inline]
    pub fn range_for<F: DeviceCopy>(&self, functor: &F) -> Result<Range> {
        let mut packed = PACKED.try_with(Cell::take).unwrap_or_default();
        if packed.len() < size_of::<F>() {
            packed.resize(size_of::<F>(), 0);
        }
        let out = packed.as_mut_ptr();
        let mut sink = OnlyNumbers {
            start: out.addr(),
            offsets: self.range_rule.as_ref().map_or(&[], |rule| rule.offsets()),
            group_memory: Untracked::default(),
        };
        // SAFETY: the functor is borrowed, and `packed` has room for an `F`.
        unsafe { write_values(functor, 1, out, &mut sink) };
        let range = self.range_for_packed(&packed);
        // This fails only while the thread ends, when the room is no longer needed.
        _ = PACKED.try_with(|room| room.set(packed));
        range
    }
}

/// The error of a kernel that cannot work out its range, because of `reason`.
#[cold]
pub(crate) fn unknown_range(reason: &str) -> Error {
    Error::Invalid(format!(
        "the kernel cannot work out its range, because {reason}: give it a range with `launch`"
    ))
}

/// A sink that copies from a long run only the numbers at `offsets`, so that a large array in a
/// functor costs nothing.
struct OnlyNumbers<'a> {
    /// The address from which the offsets count.
    start: usize,
    offsets: &'a [usize],
    group_memory: Untracked,
}

impl Sink for OnlyNumbers<'_> {
    #[inline]
    fn pointer(&mut self, _: *mut u8, _: Reach) {}

    fn group_memory(&mut self, bytes: u64, align: u64) -> u64 {
        self.group_memory.group_memory(bytes, align)
    }

    unsafe fn long_run(&mut self, from: *const u8, to: *mut u8, len: usize) {
        let run_offset = to.addr().wrapping_sub(self.start);
        for offset in self.offsets {
            let at = offset.wrapping_sub(run_offset);
            if at < len {
                let bytes = size_of::<u64>().min(len - at);
                let to = to.wrapping_add(at);
                // SAFETY: the bytes lie within the run, for which the caller vouches.
                unsafe { to.copy_from_nonoverlapping(from.wrapping_add(at), bytes) };
            }
        }
    }
}
