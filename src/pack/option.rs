//! An optional value that a kernel can read.

use devcopy_derive::{DeviceCopy, Unpack};

/// An `Option` with a fixed layout. Rust's own `Option` can be sent only if it holds a view or a
/// `NonZero`.
///
/// A kernel tests `x.tag == DeviceOption_Some`, or just `x.tag`, and reads `x.Some.value`.
///
/// ```
/// let mut block = devcopy::ArgBlock::new();
/// block.push(&[Some(7_u8), None].map(devcopy::DeviceOption::from));
/// assert_eq!(block.as_bytes(), [1, 7, 0, 0]);
/// ```
#[derive(DeviceCopy, Unpack, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(C, u8)]
pub enum DeviceOption<T> {
    /// No value. Every byte is zero.
    #[default]
    None,
    /// A value.
    Some(#[device_copy(c_name = "value")] T),
}

impl<T> DeviceOption<T> {
    /// The same value as an `Option`.
    pub fn into_option(self) -> Option<T> {
        match self {
            Self::None => None,
            Self::Some(value) => Some(value),
        }
    }
}

impl<T> From<Option<T>> for DeviceOption<T> {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::None, Self::Some)
    }
}

impl<T> From<DeviceOption<T>> for Option<T> {
    fn from(option: DeviceOption<T>) -> Self {
        option.into_option()
    }
}
