//! The traits and functions that derived impls call.

use bytemuck::Pod;

use super::unpack::check_length;
use super::{Unpack, UnpackError};
use crate::layout::DeviceCopy;
use crate::layout::write::FieldWrite;

/// The bound that the derive puts on the type of sent field `INDEX`. It is equivalent to `Unpack`.
///
/// The index makes each bound distinct, as it does for [`Member`](crate::layout::write::Member).
///
/// # Safety
///
/// Do not implement this trait. Derived code relies on the blanket impl being the only one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read back from a device",
    label = "derive `Unpack` for the field's type, or mark the field `#[device_ignore]`; views \
             and pointers never come back"
)]
pub unsafe trait Received<const INDEX: usize>: Sized {
    /// Whether any bytes are a valid value.
    const ANY_BITS: bool;

    /// Unpacks the field at `offset` in the bytes of its owner. An error names it as `path`.
    fn read(owner: &[u8], offset: usize, path: &str) -> Result<Self, UnpackError>;
}

// SAFETY: this is the blanket impl, which forwards to `Unpack`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Unpack, const INDEX: usize> Received<INDEX> for T {
    const ANY_BITS: bool = <T as Unpack>::ANY_BITS.is_some();

    #[inline]
    fn read(owner: &[u8], offset: usize, path: &str) -> Result<Self, UnpackError> {
        T::unpack(&owner[offset..][..size_of::<T>()]).map_err(|error| error.within(path))
    }
}

/// The bound that the derive puts on the type of opaque field `INDEX`, or on an opaque type. It is
/// equivalent to `Pod`.
///
/// # Safety
///
/// Do not implement this trait. Derived code relies on the blanket impl being the only one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read back as opaque bytes, because it is not `Pod`",
    label = "derive `bytemuck::Pod` for this type; views and pointers never come back"
)]
pub unsafe trait ReceivedOpaque<const INDEX: usize>: Sized {
    /// Any bytes are a valid value.
    const ANY_BITS: bool = true;

    /// Copies the field at `offset` out of the bytes of its owner. This never fails.
    fn read(owner: &[u8], offset: usize, path: &str) -> Result<Self, UnpackError>;
}

// SAFETY: this is the blanket impl, and any bytes are a valid value of a `Pod` type.
#[diagnostic::do_not_recommend]
unsafe impl<T: Pod, const INDEX: usize> ReceivedOpaque<INDEX> for T {
    #[inline]
    fn read(owner: &[u8], offset: usize, _: &str) -> Result<Self, UnpackError> {
        Ok(bytemuck::pod_read_unaligned(
            &owner[offset..][..size_of::<T>()],
        ))
    }
}

/// The bound that the derive puts on the type of ignored field `INDEX`. It is equivalent to
/// `Default`.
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

/// Runs `work` in a function of its own. The derives use this to split the code for a type with
/// many fields, which would be slow to compile as one function.
#[inline(never)]
pub fn out_of_line<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// The offset of a variant's field from the start of the enum `T`.
pub const fn offset_in_enum<T: DeviceCopy>(variant: usize, position: usize) -> usize {
    FieldWrite::of_field(T::LAYOUT, variant, position).offset
}

/// The tag in the bytes of the enum `T`.
#[inline]
pub fn read_tag<T: DeviceCopy>(bytes: &[u8]) -> i128 {
    const { T::LAYOUT.as_enum().0 }.read(bytes)
}

/// Unpacks a type that accepts any bytes.
#[inline]
pub fn read_any_bits<T: Unpack>(bytes: &[u8]) -> Result<T, UnpackError> {
    check_length::<T>(bytes)?;
    let proof =
        const { T::ANY_BITS.expect("the type must accept any bytes, and have no destructor") };
    Ok(proof.read(bytes))
}
