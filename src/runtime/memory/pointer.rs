//! Converts views into bare pointers, which carry an address and no length.

use super::View;
use super::access::{ReadOnly, ReadWrite};
use crate::layout::{DevicePtr, DevicePtrMut};

impl<T, M, L> View<'_, T, M, L> {
    /// An empty view gives null, because it may point just past its allocation, which may be the
    /// start of another allocation.
    fn address_or_null(&self) -> u64 {
        if self.is_empty() {
            0
        } else {
            self.region().address
        }
    }
}

/// The address of the first element. An empty view gives null.
impl<'a, T, L> From<View<'a, T, ReadOnly, L>> for DevicePtr<'a, T> {
    fn from(view: View<'a, T, ReadOnly, L>) -> Self {
        Self::at(view.address_or_null())
    }
}

/// The address of the first element. An empty view gives null.
impl<'a, T, L> From<View<'a, T, ReadWrite, L>> for DevicePtrMut<'a, T> {
    fn from(view: View<'a, T, ReadWrite, L>) -> Self {
        Self::at(view.address_or_null())
    }
}
