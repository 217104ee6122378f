//! Packed bytes with the size and alignment of the value that they came from.

use core::mem::ManuallyDrop;
use core::{fmt, ptr, slice};

/// The device form of a `T`: bytes with `T`'s size and alignment that are never used as a `T`.
///
/// It has no destructor and gives out no `&T`. Moving a union need not keep its padding, so a
/// `Packed` exists only behind the reference that [`ArgBlock::pack`](crate::ArgBlock::pack)
/// returns.
#[repr(C)]
pub union Packed<T> {
    _shape: ManuallyDrop<T>,
    _bytes: (),
}

// SAFETY: the contents are bytes that nothing writes, whatever `T` is.
unsafe impl<T> Sync for Packed<T> {}

impl<T> Packed<T> {
    /// All `size_of::<T>()` bytes.
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: only `ArgBlock::pack` makes a `&Packed`, over bytes that it has all initialised.
        unsafe { slice::from_raw_parts(ptr::from_ref(self).cast(), size_of::<T>()) }
    }
}

impl<T> fmt::Debug for Packed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Packed").field(&self.as_bytes()).finish()
    }
}
