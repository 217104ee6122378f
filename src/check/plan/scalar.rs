//! Lists the C types that match each Rust scalar.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::check::c_type;
use crate::declare::Dialect;
use crate::layout::Scalar;

/// An expression that is true if the C type `alias` has the size and meaning of `scalar`.
pub(super) fn matches(scalar: Scalar, alias: &str) -> String {
    let mut tests = Vec::from([c_type::is(alias, Dialect::OpenCl.scalar(scalar))]);
    tests.extend(synonym(scalar).map(|name| c_type::is(alias, name)));
    tests.extend(c_type::is_atomic(alias, scalar));
    // The compiler chooses the sign of an enum, so an enum matches integers of either sign. An enum
    // always has 32 bits.
    if matches!(scalar, Scalar::I32 | Scalar::U32) {
        tests.push(format!("DEVCOPY_IS_ENUM({alias})"));
    }
    let is_any = tests.join(" || ");

    // Most claims are about scalars, so they decide the build time. The size is only tested where
    // the types above do not fix it.
    match scalar {
        Scalar::Bool | Scalar::F16 | Scalar::Bf16 => {
            format!("({is_any}) && DEVCOPY_SIZE({alias}) == {}", scalar.size())
        }
        _ => is_any,
    }
}

/// The other C type that may stand for `scalar`, if there is one.
fn synonym(scalar: Scalar) -> Option<&'static str> {
    Some(match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "signed char",
        // The bytes that a parameter points to may be `void`.
        Scalar::U8 => "void",
        // Generated declarations wrap the bits of a 16-bit float in a struct.
        Scalar::F16 => "struct f16",
        Scalar::Bf16 => "struct bf16",
        _ => return None,
    })
}
