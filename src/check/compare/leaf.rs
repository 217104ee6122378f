//! Compares the types that have no parts: numbers, enums without fields, and OpenCL's vectors.

use crate::check::model::{Shape, Type};
use crate::declare::Dialect;
use crate::layout::{Kind, Layout, Scalar};

/// Whether `c_type` matches `layout`. `None` if `layout` has parts, which must be compared.
pub(super) fn matches(dialect: Dialect, layout: &Layout, c_type: &Type) -> Option<bool> {
    if let Some(scalar) = layout.scalar_or_tag() {
        return Some(is_scalar(dialect, scalar, c_type));
    }
    match layout.kind {
        // CUDA's vectors are structs, and are compared member by member.
        Kind::Vector { .. } if dialect == Dialect::OpenCl => {
            Some(is_built_in(c_type, &dialect.vector(layout)?))
        }
        Kind::Ignored | Kind::GroupOffset { .. } if layout.size > 0 => {
            Some(c_type.size == layout.size)
        }
        _ => None,
    }
}

fn is_scalar(dialect: Dialect, scalar: Scalar, c_type: &Type) -> bool {
    let has_size = c_type.size == scalar.size();
    match (&c_type.shape, scalar) {
        (Shape::BuiltIn(name), Scalar::Bool) if name == "bool" => has_size,
        (Shape::BuiltIn(name), _) => name == dialect.scalar(scalar),
        // The compiler chooses the sign of an enum, so an enum matches integers of either sign.
        (Shape::Enum(_), _) => has_size && scalar.range().is_some(),
        (Shape::Record(_), Scalar::F16) => has_size && is_called(c_type, ["__half", "f16"]),
        (Shape::Record(_), Scalar::Bf16) => {
            has_size && is_called(c_type, ["__nv_bfloat16", "bf16"])
        }
        // DWARF gives no size for a class that no code looks into.
        (Shape::Incomplete, Scalar::F16) => is_called(c_type, ["__half", "f16"]),
        (Shape::Incomplete, Scalar::Bf16) => is_called(c_type, ["__nv_bfloat16", "bf16"]),
        _ => false,
    }
}

fn is_built_in(c_type: &Type, name: &str) -> bool {
    matches!(&c_type.shape, Shape::BuiltIn(own) if own == name)
}

/// The small floats are structs in CUDA's headers and in generated declarations, and are known by
/// their names.
fn is_called(c_type: &Type, names: [&str; 2]) -> bool {
    names.contains(&c_type.name.trim_start_matches("struct "))
}
