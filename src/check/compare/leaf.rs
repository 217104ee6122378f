//! Compares the types that have no parts: numbers, enums without fields, and built-in vectors.

use alloc::format;

use crate::check::model::{Shape, Type};
use crate::check::twin;
use crate::declare::Dialect;
use crate::layout::{Kind, Layout, Scalar};

/// Whether `c_type` matches `layout`. `None` if `layout` has parts, which must be compared.
pub fn matches(dialect: Dialect, layout: &Layout, c_type: &Type) -> Option<bool> {
    if let Some(scalar) = layout.scalar_or_tag() {
        return Some(is_scalar(dialect, scalar, c_type));
    }
    match layout.kind {
        Kind::Vector { element, lanes, .. } if element.is_narrow_float() => {
            match (dialect, &c_type.shape) {
                // The toolkit's classes are known by their names, as some hide their lanes.
                (Dialect::Cuda, _) => {
                    twin::of(dialect, &c_type.name)?;
                    let is_incomplete = matches!(c_type.shape, Shape::Incomplete);
                    let has_name = dialect.vector(layout).as_ref() == Some(&c_type.name);
                    Some(has_name && (is_incomplete || c_type.size == layout.size))
                }
                (Dialect::OpenCl, Shape::Record(_)) => None,
                // OpenCL has no `bf16` or fp8, so a kernel takes their bits.
                (Dialect::OpenCl, _) => {
                    let name = format!("{}{lanes}", dialect.scalar(element));
                    Some(is_built_in(c_type, &name) && c_type.size == layout.align)
                }
            }
        }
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
        (Shape::Record(_), _) => has_size && is_struct_for(dialect, scalar, c_type),
        // DWARF gives no size for a class that no code looks into.
        (Shape::Incomplete, _) => is_struct_for(dialect, scalar, c_type),
        _ => false,
    }
}

fn is_built_in(c_type: &Type, name: &str) -> bool {
    matches!(&c_type.shape, Shape::BuiltIn(own) if own == name)
}

/// Whether `c_type` has the name of the struct that stands for `scalar` in CUDA's headers or in
/// generated declarations.
fn is_struct_for(dialect: Dialect, scalar: Scalar, c_type: &Type) -> bool {
    let name = c_type.name.trim_start_matches("struct ");
    let is_toolkit_s = dialect == Dialect::Cuda && name == dialect.scalar(scalar);
    !dialect.always_has(scalar) && (is_toolkit_s || scalar.declared_name() == Some(name))
}
