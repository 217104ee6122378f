//! Packed bytes with the size and alignment of the value that they came from.

use core::mem::ManuallyDrop;
use core::{fmt, ptr, slice};

/// The bytes that a device gets for a `T`, with `T`'s size and alignment. Pass a `&Packed<T>` to a
/// driver API that takes a kernel's argument by reference.
///
/// ```
/// #[derive(devcopy::DeviceCopy)]
/// #[repr(C)]
/// struct Padded(u8, u16);
///
/// let mut block = devcopy::ArgBlock::new();
/// let packed = block.pack(&Padded(1, 0x0202));
/// assert_eq!(packed.as_bytes(), [1, 0, 2, 2]);
/// ```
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
