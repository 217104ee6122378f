//! The likely remedy for each fault.

use alloc::format;
use alloc::string::String;

use super::probe::Found;
use super::{Fault, Row};
use crate::declare::Dialect;
use crate::declare::signature::Passed;
use crate::layout::Kind;

/// `device` is what the table says of the row's C type.
pub(super) fn cure(
    dialect: Dialect,
    fault: Fault,
    row: Option<(&Row, &Found)>,
    device: &str,
) -> String {
    let Some((row, found)) = row else {
        return whole(dialect, fault).into();
    };
    let name = &row.name;
    match fault {
        Fault::Missing => format!(
            "C has no member `{}`: state its name there with `#[device_copy(c_name = \"..\")]`",
            row.member.as_ref().map_or(name, |member| &member.c_name)
        ),
        Fault::Order => {
            format!("the kernel has `{name}` in another place: put the fields in its order")
        }
        Fault::Const => format!(
            "`{name}` is read-only in Rust, and the kernel could write through it: add `const` in C, pass a \
             `GlobalMut` or `DevicePtrMut`, or if it never writes say so with `assume_const({name:?})`"
        ),
        Fault::Space => {
            "the address spaces differ: a view is `global` or `constant`, a `Local` is `local`, \
                         and a pointer inside a struct is `global`"
                .into()
        }
        Fault::Offset if found.offset < row.offset.map(|offset| offset as u64) => format!(
            "`{name}` comes earlier in C: put the fields in its order, or if it is packed add `repr(packed)`"
        ),
        Fault::Offset => format!(
            "`{name}` comes later in C: put the fields in its order, and look for a member or an alignment \
             that Rust lacks"
        ),
        Fault::Size => format!(
            "`{name}` has {} bytes in C: give the ignored field as many",
            found.size
        ),
        _ => retype(dialect, row, found).unwrap_or_else(|| {
            format!(
                "Rust has `{}` where C has `{device}`: change one of them",
                row.rust
            )
        }),
    }
}

fn whole(dialect: Dialect, fault: Fault) -> &'static str {
    match fault {
        Fault::Count => dialect.pick(
            "give the signature one field for each of the kernel's parameters, in its order; one struct `S` \
             by value is the signature `(S,)`",
            "give the signature one field for each of the kernel's parameters, in its order; one struct `S` \
             by value is the signature `(S,)`, and a `Local` is no parameter",
        ),
        Fault::Size => {
            "the fields agree but the size does not: look for a last member, an alignment or a \
                        `packed` that only one side has"
        }
        Fault::Align => "give both sides the same alignment, with `repr(align(N))` or `repr(packed(N))`",
        _ => {
            "C has a member where Rust has padding, or not exactly one for an ignored field: add a field for \
              each member, and a name to an anonymous struct or union beside the padding"
        }
    }
}

/// The remedy for two types that are often confused.
fn retype(dialect: Dialect, row: &Row, found: &Found) -> Option<String> {
    let (is_pointer, layout) = match Passed::of(row.layout?) {
        Passed::Pointer { target, .. } | Passed::Group { target } => (true, target),
        Passed::Value | Passed::Handle(_) => (false, row.layout?),
    };
    let c_is_pointer = row
        .declared
        .as_ref()
        .map_or(found.c_type.ends_with('*'), |own| own.is_pointer);
    let c_type = found
        .c_type
        .trim_start_matches("global ")
        .trim_start_matches("const ");
    let c_type = c_type.split(['[', '*']).next()?.trim_end();
    let is_vector =
        c_type.ends_with(|last: char| last.is_ascii_digit()) && !c_type.starts_with("__");
    let is_newtype = matches!(layout.peeled().kind, Kind::Struct { fields: [_], .. });
    Some(match c_type {
        _ if c_is_pointer && !is_pointer => {
            "C takes a pointer: pass a view, or inside a struct a `DevicePtr`".into()
        }
        _ if is_pointer && !c_is_pointer => {
            "C takes a value, not a pointer: pass the value itself".into()
        }
        _ if is_vector => {
            let name = c_type.replace("longlong", "long");
            let name = name[..1].to_uppercase() + &name[1..];
            let room = dialect.pick(", which takes the room of four lanes", "");
            let room = if name.ends_with('3') { room } else { "" };
            format!(
                "for `{c_type}` use `{}::{name}`{room}",
                dialect.pick("vector", "vector::cuda")
            )
        }
        "void" => "for `void *`, pass bytes: `cast` the view to `u8`".into(),
        "bool" => "a `bool` is one byte, and is 0 or 1: use Rust's `bool`".into(),
        _ if is_newtype && !c_type.ends_with("struct") => {
            "a newtype stands for its field only if it is `repr(transparent)`".into()
        }
        _ => return None,
    })
}
