//! Rebuilds values from the bytes that a device wrote, and checks that they are valid.

use alloc::format;
use alloc::string::String;
use core::fmt::Display;
use core::marker::PhantomData;
use core::mem::needs_drop;

use bytemuck::AnyBitPattern;
use zerocopy::FromBytes;

use crate::layout::DeviceCopy;

/// A type that can be rebuilt from bytes that a device wrote.
///
/// Deriving this trait says that any valid fields make a valid value. Each field is checked in
/// turn, and an ignored field comes from `Default`. A type with an invariant of its own implements
/// the trait by hand, in safe code. Views and pointers can never be read back.
///
/// ```
/// use devcopy::{DeviceCopy, Unpack, unpack};
///
/// #[derive(DeviceCopy, Unpack, Debug, PartialEq)]
/// #[repr(C)]
/// struct Verdict {
///     steps: u8,
///     converged: bool,
/// }
///
/// assert_eq!(unpack(&[9, 1]), Ok(Verdict { steps: 9, converged: true }));
/// let error = unpack::<Verdict>(&[9, 2]).unwrap_err();
/// assert_eq!(error.to_string(), "`converged` holds 2, which is no valid `bool`");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read back from a device",
    label = "not `Unpack`",
    note = "a type of your own needs `#[derive(Unpack)]`; views and pointers never come back"
)]
pub trait Unpack: DeviceCopy {
    /// Proof that any bytes are a valid `Self` without conversion. A download then skips `unpack`.
    #[doc(hidden)]
    const ANY_BITS: Option<AnyBits<Self>> = None;

    /// Builds a value from exactly `size_of::<Self>()` bytes, which need not be aligned.
    ///
    /// # Errors
    ///
    /// - [`UnpackError::Length`] if `bytes` has any other length.
    /// - [`UnpackError::Invalid`] if the bytes are not a valid value.
    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError>;
}

/// Proof that every pattern of initialised bytes is a valid `T`.
#[derive(Debug)]
pub struct AnyBits<T>(PhantomData<fn(T) -> T>);

impl<T: AnyBitPattern> AnyBits<T> {
    pub(crate) const BY_BYTEMUCK: Option<Self> = Some(Self(PhantomData));
}

impl<T: FromBytes + Copy> AnyBits<T> {
    pub(crate) const BY_ZEROCOPY: Option<Self> = Some(Self(PhantomData));
}

impl<T> AnyBits<T> {
    /// Returns the proof if every part of `T` accepts any bytes, and `T` has no destructor.
    ///
    /// # Safety
    ///
    /// `parts` says for each part of `T` whether that part accepts any bytes, and any valid parts
    /// make a valid `T`.
    pub const unsafe fn of_parts(mut parts: &[bool]) -> Option<Self> {
        while let [true, rest @ ..] = parts {
            parts = rest;
        }
        if parts.is_empty() && !needs_drop::<T>() {
            Some(Self(PhantomData))
        } else {
            None
        }
    }

    /// Reads a `T` from the start of `bytes`.
    #[inline]
    pub(super) fn read(&self, bytes: &[u8]) -> T {
        let start = bytes[..size_of::<T>()].as_ptr().cast::<T>();
        // SAFETY: the slice holds a `T`'s worth of initialised bytes, and `self` proves that any
        // such bytes are a valid `T`.
        unsafe { start.read_unaligned() }
    }
}

/// Why bytes could not be unpacked. [`Unpack`](trait@Unpack) has an example.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UnpackError {
    /// There are too few or too many bytes.
    #[error("`{name}` takes {expected} bytes, but {found} were given")]
    Length {
        /// The type being unpacked.
        name: &'static str,
        /// The size of that type.
        expected: usize,
        /// The number of bytes given.
        found: usize,
    },
    /// A part holds a number that its type does not allow. Create this variant with
    /// [`UnpackError::invalid`].
    #[error("{} holds {value}, which is no valid `{name}`", describe_path(path))]
    #[non_exhaustive]
    Invalid {
        /// The fields and indices that lead to the part, as in `.cells[3].state`. Empty if the
        /// part is the whole value.
        path: String,
        /// The type of the part.
        name: &'static str,
        /// The number that the part holds.
        value: i128,
    },
}

fn describe_path(path: &str) -> String {
    if path.is_empty() {
        "the value".into()
    } else {
        format!("`{}`", path.trim_start_matches('.'))
    }
}

impl UnpackError {
    /// An [`UnpackError::Invalid`] which says that `value` is not a valid `T`.
    #[cold]
    pub fn invalid<T>(value: impl Into<i128>) -> Self {
        Self::Invalid {
            path: String::new(),
            name: core::any::type_name::<T>(),
            value: value.into(),
        }
    }

    /// Puts `prefix`, such as `.field` or `[3]`, at the start of the error's path.
    #[cold]
    pub(super) fn within(mut self, prefix: impl Display) -> Self {
        if let Self::Invalid { path, .. } = &mut self {
            *path = format!("{prefix}{path}");
        }
        self
    }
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
/// - [`UnpackError::Length`] if `bytes` is not exactly as long as a `T`.
/// - [`UnpackError::Invalid`] if the bytes are not a valid `T`.
pub fn unpack<T: Unpack>(bytes: &[u8]) -> Result<T, UnpackError> {
    check_length::<T>(bytes)?;
    T::unpack(bytes)
}

/// Returns [`UnpackError::Length`] unless `bytes` is exactly as long as a `T`.
#[inline]
pub fn check_length<T: DeviceCopy>(bytes: &[u8]) -> Result<(), UnpackError> {
    if bytes.len() == size_of::<T>() {
        return Ok(());
    }
    Err(UnpackError::Length {
        name: T::LAYOUT.identity.path(),
        expected: size_of::<T>(),
        found: bytes.len(),
    })
}
