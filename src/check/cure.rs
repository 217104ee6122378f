//! Suggests the most likely remedy for each fault.

use alloc::format;
use alloc::string::String;

use super::findings::RowFindings;
use super::{Fault, Row};
use crate::declare::Dialect;
use crate::declare::signature::Passed;
use crate::layout::Kind;

/// The remedy for a fault in a struct or a parameter list as a whole.
pub(super) fn for_group(dialect: Dialect, fault: Fault) -> String {
    match fault {
        Fault::Count => format!(
            "give the signature one field for each of the kernel's parameters, in its order; \
             one struct `S` by value is the signature `(S,)`{}",
            dialect.pick("", ", and a `Local` is no parameter")
        ),
        Fault::Size => "the fields agree but the size does not: look for a last member, an \
                        alignment or a `packed` that only one side has"
            .into(),
        Fault::Align => {
            "give both sides the same alignment, with `repr(align(N))` or `repr(packed(N))`".into()
        }
        _ => "C has a member where Rust has padding, or not exactly one for an ignored field: \
              add a field for each member, and a name to an anonymous struct or union beside the \
              padding"
            .into(),
    }
}

/// The remedy for a fault in one field or parameter. `c_type` is its C type as the table shows it.
pub(super) fn for_row(
    dialect: Dialect,
    fault: Fault,
    row: &Row,
    found: &RowFindings,
    c_type: &str,
) -> String {
    let name = &row.name;
    let is_earlier_in_c = found.offset < row.offset.map(|offset| offset as u64);
    match fault {
        Fault::Missing => format!(
            "C has no member `{}`: state its name there with `#[device_copy(c_name = \"..\")]`",
            row.c_name().unwrap_or(name)
        ),
        Fault::Order => {
            format!("the kernel has `{name}` in another place: put the fields in its order")
        }
        Fault::Const => format!(
            "`{name}` is read-only in Rust, and the kernel could write through it: add `const` in \
             C, pass a `GlobalMut` or `DevicePtrMut`, or if it never writes say so with \
             `assume_const({name:?})`"
        ),
        Fault::Space => "the address spaces differ: a view is `global` or `constant`, a `Local` \
                         is `local`, and a pointer inside a struct is `global`"
            .into(),
        Fault::Offset if is_earlier_in_c => format!(
            "`{name}` comes earlier in C: put the fields in its order, or if it is packed add \
             `repr(packed)`"
        ),
        Fault::Offset => format!(
            "`{name}` comes later in C: put the fields in its order, and look for a member or an \
             alignment that Rust lacks"
        ),
        Fault::Size => format!(
            "`{name}` has {} bytes in C: give the ignored field as many",
            found.size
        ),
        _ => for_confused_types(dialect, row, found).unwrap_or_else(|| {
            let rust_type = &row.rust;
            format!("Rust has `{rust_type}` where C has `{c_type}`: change one of them")
        }),
    }
}

/// A specific remedy, if the Rust type and the C type are a pair that is often confused.
fn for_confused_types(dialect: Dialect, row: &Row, found: &RowFindings) -> Option<String> {
    let layout = row.layout?;
    let (is_pointer_in_rust, base) = match Passed::of(layout) {
        Passed::Pointer { target, .. } | Passed::Group { target } => (true, target),
        Passed::Value | Passed::Handle(_) => (false, layout),
    };
    let is_pointer_in_c = match &row.declared {
        Some(declared) => declared.is_pointer,
        None => found.c_type.ends_with('*'),
    };
    let c_base = found
        .c_type
        .trim_start_matches("global ")
        .trim_start_matches("const ")
        .split(['[', '*'])
        .next()?
        .trim_end();
    // `__nv_bfloat16` also ends in a digit.
    let is_vector =
        c_base.ends_with(|last: char| last.is_ascii_digit()) && !c_base.starts_with("__");
    let is_newtype = matches!(base.peeled().kind, Kind::Struct { fields: [_], .. });

    let cure = if is_pointer_in_c && !is_pointer_in_rust {
        "C takes a pointer: pass a view, or inside a struct a `DevicePtr`"
    } else if is_pointer_in_rust && !is_pointer_in_c {
        "C takes a value, not a pointer: pass the value itself"
    } else if is_vector {
        return Some(for_vector(dialect, c_base));
    } else if c_base == "void" {
        "for `void *`, pass bytes: `cast` the view to `u8`"
    } else if c_base == "bool" {
        "a `bool` is one byte, and is 0 or 1: use Rust's `bool`"
    } else if is_newtype && !c_base.ends_with("struct") {
        "a newtype stands for its field only if it is `repr(transparent)`"
    } else {
        return None;
    };
    Some(cure.into())
}

/// Names the Rust type that matches a C vector type such as `float3`.
fn for_vector(dialect: Dialect, c_vector: &str) -> String {
    let module = dialect.pick("vector", "vector::cuda");
    let mut name = c_vector.replace("longlong", "long");
    name[..1].make_ascii_uppercase();
    let note = if dialect == Dialect::OpenCl && name.ends_with('3') {
        ", which takes the room of four lanes"
    } else {
        ""
    };
    format!("for `{c_vector}` use `{module}::{name}`{note}")
}
