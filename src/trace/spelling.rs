//! How C spells scalar types and their constants, in text that both dialects accept.

use crate::declare::Dialect;
use crate::layout::Scalar;

/// The name of `scalar` in C. The prelude defines these names for both dialects.
pub(super) fn c_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "signed char",
        Scalar::I64 => "slong",
        _ => Dialect::OpenCl.scalar(scalar),
    }
}

/// A constant of exactly the type `scalar`, which needs no brackets as an operand.
///
/// The `bits` of a signed integer are sign-extended.
pub(super) fn literal(scalar: Scalar, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    let signed = bits as i64;
    // C has no negative literals, so it cannot spell the least value of a signed type directly.
    let text = match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F32 if single.is_finite() => format!("{single:?}f"),
        Scalar::F64 if double.is_finite() => format!("{double:?}"),
        Scalar::F32 => format!("devcopy_float_from_bits({bits:#x}u)"),
        Scalar::F64 => format!("devcopy_double_from_bits({bits:#x}ul)"),
        Scalar::U32 => format!("{bits}u"),
        Scalar::I32 if signed > i32::MIN.into() => signed.to_string(),
        Scalar::U64 if signed < 0 => format!("(ulong){bits:#x}ul"),
        Scalar::I64 if signed == i64::MIN => format!("(slong){bits:#x}ul"),
        _ => format!("({}){signed}", c_type(scalar)),
    };
    if text.starts_with('-') {
        format!("({text})")
    } else {
        text
    }
}
