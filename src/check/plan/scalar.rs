//! Lists the C types that match each Rust scalar.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::check::c_type;
use crate::declare::Dialect;
use crate::layout::Scalar;

/// An expression that is true if the C type `alias` has the size and meaning of `scalar`.
pub(super) fn matches(dialect: Dialect, scalar: Scalar, alias: &str) -> String {
    let mut tests = Vec::from([c_type::is(alias, dialect.scalar(scalar))]);
    tests.extend(is_synonym(dialect, scalar, alias));
    if dialect == Dialect::OpenCl {
        tests.extend(c_type::is_atomic(alias, scalar));
    }
    // The compiler chooses the sign of an enum, so an enum matches integers of either sign. In
    // OpenCL an enum always has 32 bits.
    let is_integer = scalar.range().is_some();
    if is_integer && (dialect == Dialect::Cuda || scalar.size() == 4) {
        tests.push(format!("DEVCOPY_IS_ENUM({alias})"));
    }
    let is_any = tests.join(" || ");

    // Most claims are about scalars, so they decide the build time. The size is only tested where
    // the types above do not fix it.
    let is_size_fixed = match scalar {
        Scalar::F32 | Scalar::F64 => true,
        Scalar::Bool | Scalar::F16 | Scalar::Bf16 => false,
        _ => dialect == Dialect::OpenCl,
    };
    if is_size_fixed {
        is_any
    } else {
        format!("({is_any}) && DEVCOPY_SIZE({alias}) == {}", scalar.size())
    }
}

/// The test for the other C types that may stand for `scalar`, if there are any.
fn is_synonym(dialect: Dialect, scalar: Scalar, alias: &str) -> Option<String> {
    let is = |name| c_type::is(alias, name);
    Some(match (scalar, dialect) {
        (Scalar::Bool, _) => is("bool"),
        (Scalar::I8, Dialect::OpenCl) => is("signed char"),
        // A pointer to bytes matches `void *`.
        (Scalar::U8, Dialect::OpenCl) => is("void"),
        // In CUDA, the sign of `char` and the size of `long` depend on the host.
        (Scalar::I8, Dialect::Cuda) => format!("({} && (int)(char)-1 < 0)", is("char")),
        (Scalar::U8, Dialect::Cuda) => {
            format!("{} || ({} && (int)(char)-1 > 0)", is("void"), is("char"))
        }
        (Scalar::I32 | Scalar::I64, Dialect::Cuda) => is("long"),
        (Scalar::U32 | Scalar::U64, Dialect::Cuda) => is("unsigned long"),
        // Generated declarations wrap the bits of a 16-bit float in a struct.
        (Scalar::F16, Dialect::OpenCl) => is("struct f16"),
        (Scalar::Bf16, Dialect::OpenCl) => is("struct bf16"),
        // This macro's second argument names the other 16-bit float, which must not match.
        (Scalar::F16, Dialect::Cuda) => format!("DEVCOPY_WRAPS_BITS({alias}, devcopy_bf16)"),
        (Scalar::Bf16, Dialect::Cuda) => format!("DEVCOPY_WRAPS_BITS({alias}, devcopy_f16)"),
        _ => return None,
    })
}
