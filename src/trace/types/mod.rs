//! The symbols of vectors, matrices, options and other types that are more than one plain number.
//!
//! A kernel in Rust sees each value of type `T` as a symbol of type [`Sym<T>`](super::Sym): a
//! placeholder that records what is done to it. The closure gets these symbols by itself, so you
//! name the types here only to make a new value, or to write a function.
//!
//! ```
//! use devcopy::trace::types::Vector;
//! use devcopy::trace::{Traced, Val};
//! use devcopy::{GlobalMut, vector::Float3};
//!
//! fn reflect(ray: Vector<Val<f32>, 3>, normal: Vector<Val<f32>, 3>) -> Vector<Val<f32>, 3> {
//!     ray - normal * (ray.dot(normal) * 2.0)
//! }
//!
//! let traced = Traced::<(GlobalMut<Float3>, Float3)>::new(|(rays, normal)| {
//!     rays.iter_mut().for_each(|mut ray| *ray = reflect(*ray, normal));
//! })?;
//! assert!(traced.to_string().contains("* 2.0f"));
//! # Ok::<(), devcopy::Error>(())
//! ```
//!
//! | On the host | In the kernel |
//! |---|---|
//! | the types of [`vector`](crate::vector), and vectors of glam and nalgebra | [`Vector`] |
//! | matrices and transforms of glam and nalgebra | [`Matrix`], [`Affine`] |
//! | complex numbers and quaternions | [`Complex`], [`Quaternion`] |
//! | `f16`, `bf16`, `Fp8E4M3`, `Fp8E5M2` | [`Narrow`] |
//! | `DeviceOption<T>`, `Option<NonZero<T>>` | [`Optional`] |
//! | `char`, `NonZero<T>` | [`Char`], [`NonZero`] |
//! | `u128`, `i128` | [`Wide`] |
//!
//! The manual lists the symbol of every type under
//! [types in Rust kernels](crate::manual::traced_types).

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
