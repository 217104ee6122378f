//! What the derives call.

pub use super::unpack::{AnyBits, check_length};
use super::{Unpack, UnpackError};
use crate::layout::DeviceCopy;
use crate::layout::write::FieldWrite;

/// `Unpack`, as asked of field `INDEX` of a derived type. The index keeps the bounds apart.
///
/// # Safety
///
/// The one implementation is here.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read back from a device",
    label = "derive `Unpack` for the field's type, or mark the field `#[device_ignore]`; views and pointers never come back"
)]
pub unsafe trait Received<const INDEX: usize>: Sized {
    /// Whether any bytes are a valid value.
    const ANY_BITS: bool;

    /// Unpacks the field at `offset` in the bytes of its owner. `path` names it in an error.
    fn read(owner: &[u8], offset: usize, path: &str) -> Result<Self, UnpackError>;
}

// SAFETY: this is that implementation.
#[diagnostic::do_not_recommend]
unsafe impl<T: Unpack, const INDEX: usize> Received<INDEX> for T {
    const ANY_BITS: bool = <T as Unpack>::ANY_BITS.is_some();

    #[inline]
    fn read(owner: &[u8], offset: usize, path: &str) -> Result<Self, UnpackError> {
        T::unpack(&owner[offset..][..size_of::<T>()]).map_err(|error| error.within(path))
    }
}

/// `Default`, as asked of the ignored field `INDEX`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default, so an ignored field of this type cannot be filled in",
    label = "implement `Default` for the field's type, or wrap it in an `Option`"
)]
pub trait Restored<const INDEX: usize> {
    /// The default value.
    fn restore() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default, const INDEX: usize> Restored<INDEX> for T {
    fn restore() -> Self {
        Self::default()
    }
}

/// Runs part of the work on a type with many fields, in a function of its own.
#[inline(never)]
pub fn apart<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// The offset of a variant's field from the start of the enum `T`.
pub const fn offset_in<T: DeviceCopy>(variant: usize, position: usize) -> usize {
    FieldWrite::to(T::LAYOUT, variant, position).offset
}

/// The tag in the bytes of the enum `T`.
#[inline]
pub fn read_tag<T: DeviceCopy>(bytes: &[u8]) -> i128 {
    const { T::LAYOUT.as_enum().0 }.read(bytes)
}

/// Unpacks a type for which any bytes will do.
#[inline]
pub fn read_any_bits<T: Unpack>(bytes: &[u8]) -> Result<T, UnpackError> {
    check_length::<T>(bytes)?;
    Ok(
        const { T::ANY_BITS.expect("the type must accept any bytes, and have no destructor") }
            .read(bytes),
    )
}
