//! The scalar types that a kernel computes with, grouped by the operations that they have.

use crate::layout::{DeviceCopy, Scalar};

/// A type that a [`Val`](super::Val) can stand for: a [`Number`] or `bool`.
// rustc reports a type that is not `Trace` as not `Primitive` wherever it looks for the symbol.
#[diagnostic::on_unimplemented(
    message = "a kernel written in Rust cannot use `{Self}` here",
    label = "not a number or a `bool`",
    note = "if the type is yours, add `devcopy::trace::Trace` to its `#[derive(..)]`",
    note = "`val` takes a number or a `bool`, and `constant` any other type that is `Trace`"
)]
pub trait Primitive: DeviceCopy + Copy + sealed::Sealed + 'static {}

/// An [`Integer`] or a [`Float`].
pub trait Number: Primitive {}

/// An [`Integer`] or `bool`. These types have the operators `&`, `|`, `^` and `!`.
pub trait Bits: Primitive {}

/// An integer of 8 to 64 bits, `usize` and `isize` included.
pub trait Integer: Number + Bits {
    /// The unsigned integer of the same size.
    type Unsigned: Integer;
}

/// `f32` or `f64`.
pub trait Float: Number {
    /// The unsigned integer of the same size.
    type Unsigned: Integer;
}

mod sealed {
    pub trait Sealed {
        const SCALAR: super::Scalar;

        /// The value's bits. A signed integer is sign-extended.
        fn bits(self) -> u64;
    }
}

macro_rules! primitive {
    ($rust:ty => $scalar:ident, $to_bits:expr, $($trait:ident)*) => {
        impl sealed::Sealed for $rust {
            const SCALAR: Scalar = Scalar::$scalar;

            fn bits(self) -> u64 {
                $to_bits(self) as u64
            }
        }

        impl Primitive for $rust {}
        $(impl $trait for $rust {})*
    };
}

macro_rules! integers {
    ($($unsigned:ty => $unsigned_scalar:ident, $signed:ty => $signed_scalar:ident;)*) => {$(
        primitive!($unsigned => $unsigned_scalar, std::convert::identity, Number Bits);
        primitive!($signed => $signed_scalar, std::convert::identity, Number Bits);

        impl Integer for $unsigned {
            type Unsigned = Self;
        }

        impl Integer for $signed {
            type Unsigned = $unsigned;
        }
    )*};
}

integers! {
    u8 => U8, i8 => I8;
    u16 => U16, i16 => I16;
    u32 => U32, i32 => I32;
    u64 => U64, i64 => I64;
    usize => U64, isize => I64;
}
primitive!(bool => Bool, u8::from, Bits);
primitive!(f32 => F32, f32::to_bits, Number);
primitive!(f64 => F64, f64::to_bits, Number);

impl Float for f32 {
    type Unsigned = u32;
}

impl Float for f64 {
    type Unsigned = u64;
}
