//! The scalar types, and how C spells them and their constants.

use crate::layout::{DeviceCopy, Scalar};

/// A type that a [`Val`](super::Val) can stand for: a [`Number`] or `bool`.
pub trait Primitive: DeviceCopy + Copy + sealed::Sealed + 'static {}

/// An [`Integer`] or a [`Float`].
pub trait Number: Primitive {}

/// An [`Integer`] or `bool`: what `&`, `|`, `^` and `!` take.
pub trait Bits: Primitive {}

/// An integer of 8 to 64 bits, `usize` and `isize` included.
pub trait Integer: Number + Bits {}

/// `f32` or `f64`.
pub trait Float: Number {
    /// The unsigned integer of its size.
    type Unsigned: Integer;
}

mod sealed {
    pub trait Sealed {
        const SCALAR: super::Scalar;

        /// A signed integer's are extended with its sign.
        fn bits(self) -> u64;
    }
}

macro_rules! primitive {
    ($rust:ty => $scalar:ident, $bits:expr, $($trait:ident)*) => {
        impl sealed::Sealed for $rust {
            const SCALAR: Scalar = Scalar::$scalar;

            fn bits(self) -> u64 {
                $bits(self) as u64
            }
        }

        impl Primitive for $rust {}
        $(impl $trait for $rust {})*
    };
}

macro_rules! integers {
    ($($rust:ty => $scalar:ident),*) => {
        $(primitive!($rust => $scalar, std::convert::identity, Number Bits Integer);)*
    };
}

integers!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, usize => U64);
integers!(i8 => I8, i16 => I16, i32 => I32, i64 => I64, isize => I64);
primitive!(bool => Bool, u8::from, Bits);
primitive!(f32 => F32, f32::to_bits, Number);
primitive!(f64 => F64, f64::to_bits, Number);

impl Float for f32 {
    type Unsigned = u32;
}

impl Float for f64 {
    type Unsigned = u64;
}

/// A spelling that the prelude gives both dialects.
pub(in crate::trace) fn c_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "signed char",
        Scalar::I64 => "slong",
        _ => crate::declare::Dialect::OpenCl.scalar(scalar),
    }
}

/// A constant of exactly that type, which needs no brackets as an operand.
pub(in crate::trace) fn literal(scalar: Scalar, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    let signed = bits as i64;
    let text = match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 if single.is_finite() => format!("{single:?}f"),
        Scalar::F64 if double.is_finite() => format!("{double:?}"),
        Scalar::F32 => format!("devcopy_float_from_bits({bits:#x}u)"),
        Scalar::F64 => format!("devcopy_double_from_bits({bits:#x}ul)"),
        Scalar::U32 => format!("{bits}u"),
        Scalar::I32 if signed > i32::MIN.into() => signed.to_string(),
        Scalar::U64 | Scalar::I64
            if bits > i64::MAX as u64 && (scalar == Scalar::U64 || signed == i64::MIN) =>
        {
            format!("({}){bits:#x}ul", c_type(scalar))
        }
        _ => format!("({}){signed}", c_type(scalar)),
    };
    if text.starts_with('-') {
        format!("({text})")
    } else {
        text
    }
}
