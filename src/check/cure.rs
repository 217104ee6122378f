//! Suggests the most likely remedy for each fault. A test follows each of them.

use alloc::format;
use alloc::string::String;
use core::cmp::Ordering;

use super::compare::matches_leaf;
use super::declared::Space;
use super::model::{Shape, TypeIndex};
use super::report::{Line, Table, Total};
use super::{Fault, twin};
use crate::declare::image::{ImageAccess, ImageKind, ImageType};
use crate::declare::reserved::split_vector;
use crate::declare::signature::Passed;
use crate::declare::{Dialect, pixel_name, rust_name};
use crate::layout::{Kind, Layout, Role, Scalar};

/// The remedy for a `total` in which a struct or a list of parameters differs.
pub(super) fn for_total(table: &Table<'_>, total: &Total) -> String {
    let Some((layout, index)) = table.record else {
        return format!(
            "give the signature one field for each of the kernel's parameters, in its order; \
             one struct `S` by value is the signature `(S,)`{}",
            table.dialect.pick(
                "",
                ", an empty class is a unit struct, and a `Local` is no parameter"
            )
        );
    };
    let c_name = &table.types.resolved(index).name;
    let in_c = total.device;
    match (total.fault, layout.kind) {
        (_, Kind::Vector { .. }) if is_vector(c_name) => for_vector(table.dialect, c_name),
        _ if !is_derived(layout) => for_fixed_members(layout),
        (Fault::Size, Kind::Enum { .. }) => {
            format!("the type has {in_c} bytes in C: add the largest variant that C has")
        }
        (Fault::Size, _) => {
            format!("the type has {in_c} bytes in C: add a `#[device_ignore]` field for the rest")
        }
        _ => for_alignment(layout, in_c),
    }
}

/// Names the `repr` that gives `layout` the alignment which it has `in_c`.
fn for_alignment(layout: &'static Layout, in_c: usize) -> String {
    let of_fields = layout.fields().map(|field| field.layout.align).max();
    let of_tag = match layout.kind {
        Kind::Enum { tag, .. } => tag.size(),
        _ => 1,
    };
    let change = match in_c.cmp(&of_fields.unwrap_or(1).max(of_tag)) {
        Ordering::Greater => format!("give it `repr(align({in_c}))` in Rust"),
        Ordering::Less => format!("give it `repr(packed({in_c}))` in Rust"),
        Ordering::Equal if layout.align > in_c => "remove `repr(align)` in Rust".into(),
        Ordering::Equal => "remove `repr(packed)` in Rust".into(),
    };
    format!("the type has an alignment of {in_c} in C: {change}")
}

/// Whether the user has written the fields of `layout`, and so can change them.
fn is_derived(layout: &Layout) -> bool {
    match layout.kind {
        Kind::Struct { role, .. } => matches!(role, Role::Record),
        kind => !matches!(kind, Kind::Vector { .. }),
    }
}

/// The remedy where C has other members than those that this crate gives `layout`.
fn for_fixed_members(layout: &'static Layout) -> String {
    let name = rust_name(layout);
    format!("C does not declare this type as `{name}` needs it: write a struct with C's members")
}

/// The remedy for a field that has no member.
fn for_missing(table: &Table<'_>, line: &Line) -> String {
    let Line { name, wanted, .. } = line;
    let is_tag = |layout: &Layout| matches!(layout.kind, Kind::Enum { .. }) && name == "tag";
    let owner = table.record.map(|(layout, _)| layout);
    if let Some(owner) = owner.filter(|&owner| !is_derived(owner) || is_tag(owner)) {
        return for_fixed_members(owner);
    }
    if owner.is_some_and(|owner| matches!(owner.kind, Kind::Enum { .. })) {
        return format!(
            "C has no member `{wanted}` in an anonymous union: state its name with \
             `#[device_copy(c_name = \"..\")]` on the variant, or write a struct with C's members"
        );
    }
    if line.layout.is_none() && wanted.is_empty() {
        return format!("C has no member in the place of `{name}`: remove the field");
    }
    let missing = if wanted.is_empty() { name } else { wanted };
    match table.extras.iter().find(|it| it.c_offset == line.offset) {
        Some(Line { c_name, .. }) => format!(
            "C has no member `{missing}`: if `{c_name}` is meant, say so with \
             `#[device_copy(c_name = {c_name:?})]`"
        ),
        None => format!(
            "C has no member `{missing}`: remove the field, or state its name there with \
             `#[device_copy(c_name = \"..\")]`"
        ),
    }
}

/// The remedy for a field whose member has another offset.
fn for_offset(table: &Table<'_>, line: &Line) -> String {
    let name = &line.name;
    let is_crossed = |other: &Line| {
        let is_after = other.offset > line.offset;
        other.c_offset.is_some() && is_after && other.c_offset < line.c_offset
    };
    if table.lines.iter().any(is_crossed) {
        return format!("`{name}` comes later in C: put the fields in its order");
    }
    if line.c_offset < line.offset {
        return format!(
            "`{name}` comes earlier in C: put the fields in its order, or if it is packed add \
             `repr(packed)`"
        );
    }
    match table.extras.iter().find(|it| it.c_offset < line.c_offset) {
        Some(extra) => format!(
            "`{name}` comes later in C, after `{}`: add a field of that member's size, with \
             `#[device_ignore]` if the host does not fill it",
            extra.c_name
        ),
        None => format!(
            "`{name}` comes later in C: fill the room before it with a `#[device_ignore]` field"
        ),
    }
}

/// The remedy for the fault in one field or parameter, or for a member that only C has.
pub(super) fn for_line(table: &Table<'_>, line: &Line) -> String {
    let Line {
        name,
        wanted,
        c_name,
        ..
    } = line;
    let own_name = name.rsplit('.').next().unwrap_or(name);
    let Some(index) = line.c_type else {
        return for_missing(table, line);
    };
    let c_type = table.types.spell(index);
    let is_variant_of_line = |other: &Line| {
        other.c_offset == line.c_offset && other.c_name != *c_name && other.c_bits.is_none()
    };
    match line.fault.unwrap_or(Fault::Type) {
        Fault::Members if line.c_bits.is_some() => format!(
            "C has the bit-field `{c_name}` where Rust has padding: cover it with an integer field"
        ),
        Fault::Members if table.lines.iter().any(is_variant_of_line) => format!(
            "`{c_name}` shares its place with a field, and reaches beyond it: describe the \
             union's largest variant"
        ),
        Fault::Members => format!(
            "C has the member `{c_name}` where Rust has no field for it: add a field, with \
             `#[device_ignore]` if the host does not fill it"
        ),
        Fault::Order if c_name.is_empty() => {
            format!("the kernel has `{wanted}` in another place: put the fields in its order")
        }
        Fault::Order => format!(
            "the kernel has `{wanted}` in another place: put the fields in its order, or if \
             `{name}` means this parameter say so with `#[device_copy(c_name = {c_name:?})]`"
        ),
        Fault::Name => {
            format!(
                "the kernel has no parameter `{wanted}`: correct the field's `c_name`, or remove it"
            )
        }
        Fault::Const => format!(
            "`{name}` is read-only in Rust, and the kernel could write through it: add `const` in \
             C, pass a {}, or if it never writes say so with `assume_const({own_name:?})` or \
             `assume_all_const()`",
            match table.types.resolved(index).shape {
                _ if line.offset.is_some() => "`DevicePtrMut`",
                Shape::Pointer {
                    is_reference: true, ..
                } => "`GlobalOneMut`",
                _ => "`GlobalMut` or `DevicePtrMut`",
            }
        ),
        Fault::Space => "the address spaces differ: a view is `global` or `constant`, a `Local` \
                         is `local`, and a pointer inside a struct is `global`"
            .into(),
        Fault::Offset => for_offset(table, line),
        Fault::Size => {
            let size = table.types.resolved(index).size;
            format!("`{name}` has {size} bytes in C: give the ignored field as many")
        }
        Fault::OpaqueSize { rust, device } => format!(
            "the opaque type of `{name}` has the size {rust}, and C's has {device}: use a `Pod` \
             type of that size"
        ),
        Fault::OpaqueAlign { rust, device } => format!(
            "the opaque type of `{name}` has the alignment {rust}, and C's has {device}: use a \
             `Pod` type of that alignment"
        ),
        Fault::Bits => format!(
            "C has bit-fields there: cover them with an integer, and unless `{c_name}` starts at \
             its first bit give that integer a name of its own"
        ),
        Fault::Incomplete => format!(
            "the source does not define what `{c_type}` points to: include its definition, or \
             point to `u8` or `()` in Rust"
        ),
        _ => for_confused_types(table, line, index).unwrap_or_else(|| {
            let meaning = table.types.meaning(index);
            let meaning = meaning.map(|name| format!(" ({name})"));
            let rust_type = &line.rust;
            let meaning = meaning.unwrap_or_default();
            format!("Rust has `{rust_type}` where C has `{c_type}`{meaning}: change one of them")
        }),
    }
}

/// A specific remedy, if the Rust type and the C type are a pair that is often confused.
fn for_confused_types(table: &Table<'_>, line: &Line, index: TypeIndex) -> Option<String> {
    let layout = line.layout?;
    let passed = Passed::of(layout);
    let (is_pointer_in_rust, base) = match passed {
        Passed::Pointer { target, .. } | Passed::Group { target } => (true, target),
        Passed::Value | Passed::Handle(_) => (false, layout),
    };
    let is_member = line.offset.is_some();
    let innermost = table.types.innermost(index);
    let is_handle = matches!(passed, Passed::Handle(_))
        || innermost.name.ends_with("_t") && innermost.size == 0;
    if let Some(image) = ImageType::parse(&innermost.name) {
        return Some(for_image(image, layout));
    }
    let is_newtype = match base.peeled().kind {
        Kind::Struct { fields: [only], .. } => {
            matches_leaf(table.dialect, only.layout.peeled(), innermost) == Some(true)
        }
        _ => false,
    };
    let element = element_of(base);
    let twin = twin::of(table.dialect, &innermost.name);
    let has_no_twin = matches!(innermost.shape, Shape::Other) && innermost.size > 0
        || innermost.name.starts_with("__nv_fp") && twin.is_none();
    // The twin is no remedy if Rust already has it there.
    let twin = twin.filter(|twin| twin.identity.id() != element.identity.id());

    let cure = match table.types.resolved(index).shape {
        // Inside a struct, a view is a pointer and a length.
        Shape::Pointer { .. }
            if is_member && !matches!(layout.peeled().kind, Kind::Pointer { .. }) =>
        {
            "C takes a pointer: inside a struct, pass a `DevicePtr` or a `DevicePtrMut`"
        }
        Shape::Pointer {
            is_reference: true, ..
        } if !is_pointer_in_rust => {
            "C takes a reference to device memory: pass a `GlobalOne` or a `GlobalOneMut`"
        }
        Shape::Pointer {
            space: Space::Group,
            ..
        } if !is_pointer_in_rust => "C takes a pointer to group memory: pass a `Local`",
        Shape::Pointer { .. } if !is_pointer_in_rust => "C takes a pointer: pass a view",
        _ if is_handle => return None,
        _ if has_no_twin => {
            "Rust has no such type: send its bytes in a `Pod` type of its size and alignment, and \
             mark that type or its field `#[device_copy(opaque)]`"
        }
        ref shape
            if is_pointer_in_rust && !is_member && !matches!(shape, Shape::Pointer { .. }) =>
        {
            "C takes a value, not a pointer: pass the value itself"
        }
        _ if twin.is_some() => return twin.map(|twin| for_twin(&innermost.name, twin)),
        _ if !is_own_vector(table.dialect, element) && is_vector(&innermost.name) => {
            return Some(for_vector(table.dialect, &innermost.name));
        }
        _ if innermost.name == "bool" && element.scalar_or_tag() != Some(Scalar::Bool) => {
            "a `bool` is one byte, and is 0 or 1: use Rust's `bool`"
        }
        _ if !is_member && table.types.is_empty_class(index) => {
            "C takes an empty class: pass a unit struct"
        }
        _ if is_newtype => "a newtype stands for its field only if it is `repr(transparent)`",
        _ => return None,
    };
    Some(cure.into())
}

/// Names the Rust type for a parameter that is an `image`, in place of `layout`.
fn for_image(image: ImageType, layout: &'static Layout) -> String {
    let view = match image.access {
        ImageAccess::ReadOnly => "view()",
        ImageAccess::WriteOnly => "view_out()",
        ImageAccess::ReadWrite => "view_mut()",
    };
    let source = match image.kind {
        ImageKind::OverBuffer => format!("`{view}.into_image()` of a `Buffer`"),
        ImageKind::Array1 | ImageKind::Array2 => format!("`{view}` of an `ImageArray`"),
        _ => format!("`{view}` of an `Image`"),
    };
    let rust_type = image.rust_type(&pixel_name(layout.peeled()));
    format!(
        "for `{}` use `{rust_type}`, which is {source}",
        image.c_type()
    )
}

/// The type that is left of `layout` without wrappers and arrays.
fn element_of(layout: &'static Layout) -> &'static Layout {
    match layout.peeled().kind {
        Kind::Array { element, .. } => element_of(element),
        _ => layout.peeled(),
    }
}

/// Names `twin`, which is the Rust type for the C type `c_name`.
fn for_twin(c_name: &str, twin: &Layout) -> String {
    let module = match twin.kind {
        Kind::Vector { .. } => "vector::",
        _ => "",
    };
    format!("for `{c_name}` use `{module}{}`", rust_name(twin))
}

/// Whether `layout` is one of the vectors of `dialect`. The plain remedy then shows how it differs.
fn is_own_vector(dialect: Dialect, layout: &'static Layout) -> bool {
    matches!(layout.kind, Kind::Vector { .. }) && dialect.vector(layout).is_some()
}

/// Whether Rust has a vector type for the C type `name`.
fn is_vector(name: &str) -> bool {
    // Vectors of halves have a `twin`.
    split_vector(name).is_some_and(|(element, lanes)| lanes > 1 && element != "half")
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
