//! A wrapper that keeps a value on the host.

use core::ops::{Deref, DerefMut};

use super::unpack::check_length;
use super::{Unpack, UnpackError};
use crate::layout::{DeviceCopy, Kind, Layout, Sink};

/// A value of any type that stays on the host: `#[device_ignore]` as a type.
///
/// Use it where the attribute cannot go: in a tuple or an array, or as a generic argument. The
/// value is never read. The device sees zeros, and unpacking gives `T::default()`.
///
/// ```
/// let mut block = devcopy::ArgBlock::new();
/// block.push(&devcopy::HostOnly(String::from("secret")));
/// assert_eq!(block.as_bytes(), [0; size_of::<String>()]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct HostOnly<T>(pub T);

// SAFETY: the description lists no part, and `write_parts` writes only zeros.
unsafe impl<T> DeviceCopy for HostOnly<T> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Ignored);

    #[inline]
    unsafe fn write_parts<S: Sink>(_: *const Self, out: *mut u8, _: &mut S) {
        // SAFETY: `out` has room for `Self`.
        unsafe { out.write_bytes(0, size_of::<Self>()) }
    }
}

impl<T: Default> Unpack for HostOnly<T> {
    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        check_length::<Self>(bytes).map(|()| Self::default())
    }
}

impl<T> From<T> for HostOnly<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> Deref for HostOnly<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for HostOnly<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
