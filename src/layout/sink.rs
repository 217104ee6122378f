use core::ptr::NonNull;

/// Hears, while a value is written, about the memory that it refers to.
///
/// An implementation of [`write_parts`](super::DeviceCopy::write_parts) passes its sink on to its
/// fields and otherwise leaves it alone.
pub trait Sink {
    /// A device address has been written to `at`.
    fn pointer(&mut self, at: *mut u8, reach: Reach);

    /// Reserves group memory and returns its offset.
    fn group_memory(&mut self, bytes: u64, align: u64) -> u64;

    /// Copies a long run of plain bytes. A launch may send them from where they lie instead, so a
    /// writer does not read its output back.
    ///
    /// # Safety
    ///
    /// As for [`core::ptr::copy_nonoverlapping`], and the bytes are initialised.
    #[inline]
    unsafe fn long_run(&mut self, from: *const u8, to: *mut u8, len: usize) {
        // SAFETY: the caller vouches for both ranges.
        unsafe { to.copy_from_nonoverlapping(from, len) }
    }
}

/// The device memory that one pointer reaches. Only this crate's views make one.
#[derive(Debug)]
pub struct Reach {
    /// The runtime's record of the allocation, alive while the value being written is borrowed.
    /// A bare pointer has none, and is looked up by its address.
    pub(crate) owner: Option<NonNull<()>>,
    pub(crate) address: u64,
    /// How far the view extends. Zero if that is not known.
    pub(crate) bytes: u64,
    pub(crate) writes: bool,
}
