#![doc = include_str!("../../../docs/traced-types.md")]

// Any leaves make a valid symbol, because memory may hold any bits and a read past the end gives
// zeros. So a type that does not allow all bits, such as an enum or a `char`, makes its leaves
// valid wherever they are looked at, and again where they are stored.

mod checked;
mod complex;
pub(super) mod element;
pub(super) mod enums;
mod foreign;
mod lanes;
mod matrix;
mod narrow;
mod optional;
mod vector;
mod wide;
mod wrappers;

pub use checked::{Char, NonZero};
pub use complex::{Complex, Quaternion};
#[doc(hidden)]
pub use enums::Tag;
pub use matrix::{Affine, Matrix};
pub use narrow::{Narrow, NarrowFloat};
pub use optional::Optional;
pub use vector::{Vector, Xy, Xyz, Xyzw};
pub use wide::Wide;
#[doc(hidden)]
pub use wrappers::WithForm;

/// Implements `Value` for a struct whose fields are all values.
///
/// # Safety
///
/// The listed fields are all that have leaves, in the order in which `Trace::bind` binds them.
macro_rules! impl_value {
    (unsafe impl[$($generics:tt)*] $Type:ty { $($field:tt),* }) => {
        // SAFETY: by the macro's contract, each scalar is visited once, in order.
        unsafe impl<$($generics)*> $crate::trace::Value for $Type {
            fn visit(&mut self, visitor: &mut $crate::trace::Visitor<'_>) {
                $($crate::trace::Value::visit(&mut self.$field, visitor);)*
            }
        }
    };
}

use impl_value;
