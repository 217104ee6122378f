use alloc::vec::Vec;
use core::marker::PhantomData;

use bytemuck::AnyBitPattern;

use crate::layout::DeviceCopy;

/// A type that can be rebuilt from bytes that a device wrote.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read back from a device",
    label = "not `Unpack`"
)]
pub trait Unpack: DeviceCopy {
    /// Proof that any bytes are a valid `Self` as they lie, which lets a download skip `unpack`.
    #[doc(hidden)]
    const ANY_BITS: Option<AnyBits<Self>> = None;

    /// Builds a value from exactly `size_of::<Self>()` bytes, which need not be aligned.
    ///
    /// # Errors
    ///
    /// If the bytes are no valid value.
    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError>;
}

/// Proof that every pattern of initialised bytes is a valid `T`.
#[derive(Debug)]
pub struct AnyBits<T>(PhantomData<fn(T) -> T>);

impl<T: AnyBitPattern> AnyBits<T> {
    const PROOF: Option<Self> = Some(Self(PhantomData));
}

/// Why bytes are no valid value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnpackError {
    /// There are too few or too many bytes.
    #[error("`{name}` takes {expected} bytes, but {found} were given")]
    Length {
        /// The type being unpacked.
        name: &'static str,
        /// Its size.
        expected: usize,
        /// The number of bytes given.
        found: usize,
    },
}

/// Rebuilds a `T` from its device form, checking that it is valid.
///
/// ```
/// assert_eq!(devcopy::unpack::<[u8; 2]>(&[1, 2]), Ok([1, 2]));
/// assert!(devcopy::unpack::<u32>(&[1, 2]).is_err());
/// ```
///
/// # Errors
///
/// If `bytes` is not as long as a `T`, or holds no valid `T`.
pub fn unpack<T: Unpack>(bytes: &[u8]) -> Result<T, UnpackError> {
    check_length::<T>(bytes)?;
    T::unpack(bytes)
}

fn check_length<T: DeviceCopy>(bytes: &[u8]) -> Result<(), UnpackError> {
    if bytes.len() == size_of::<T>() {
        return Ok(());
    }
    Err(UnpackError::Length { name: T::LAYOUT.identity.path(), expected: size_of::<T>(), found: bytes.len() })
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Unpack for $number {
            const ANY_BITS: Option<AnyBits<Self>> = AnyBits::PROOF;

            fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                check_length::<Self>(bytes).map(|()| bytemuck::pod_read_unaligned(bytes))
            }
        }
    )*};
}

numbers!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

impl<T: Unpack, const N: usize> Unpack for [T; N] {
    const ANY_BITS: Option<AnyBits<Self>> =
        if T::ANY_BITS.is_some() { Some(AnyBits(PhantomData)) } else { None };

    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        check_length::<Self>(bytes)?;
        let element = |index| T::unpack(&bytes[index * size_of::<T>()..][..size_of::<T>()]);
        let elements: Vec<T> = (0..N).map(element).collect::<Result<_, _>>()?;
        Ok(elements.try_into().unwrap_or_else(|_| unreachable!("`N` elements were collected")))
    }
}
