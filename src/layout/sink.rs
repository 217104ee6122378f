//! The callbacks through which a launch learns what memory its arguments refer to.

use core::ptr::NonNull;

/// Receives a report of each piece of memory that a value refers to, while the value is written.
///
/// An implementation of [`write_parts`](super::DeviceCopy::write_parts) passes its sink on to its
/// fields and does not call the sink itself.
pub trait Sink {
    /// Reports that a device address has been written to `at`.
    fn pointer(&mut self, at: *mut u8, reach: Reach);

    /// Reserves group memory and returns its offset.
    fn group_memory(&mut self, bytes: u64, align: u64) -> u64;

    /// Copies a long run of plain bytes. A launch may skip the copy and send the bytes straight
    /// from `from`, so `write_parts` must not read its own output.
    ///
    /// # Safety
    ///
    /// As for [`core::ptr::copy_nonoverlapping`], and the bytes are initialised.
    #[inline]
    unsafe fn long_run(&mut self, from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the caller guarantees that both ranges are valid and do not overlap.
        unsafe { to.copy_from_nonoverlapping(from, len) }
    }
}

/// The device memory that one pointer reaches. Only this crate can create a `Reach`.
#[derive(Debug)]
pub struct Reach {
    /// The runtime's record of the allocation, alive while the value being written is borrowed.
    /// A bare pointer has no record, so its allocation is looked up by its address.
    pub(crate) owner: Option<NonNull<()>>,
    pub(crate) address: u64,
    /// How far the view extends. Zero if that is not known.
    pub(crate) bytes: u64,
    pub(crate) writes: bool,
}
