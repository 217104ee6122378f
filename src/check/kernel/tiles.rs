//! Compares the `Local` of a signature with a CUDA kernel's *tiles*: the `extern __shared__` arrays
//! that the kernel uses.
//!
//! All tiles start at one address, and a launch gives them the room of the one `Local`. So the
//! `Local` must have the element type of each, unless either side counts in bytes.

use alloc::format;
use alloc::string::String;

use super::{Expected, Offered};
use crate::check::compare::Comparison;
use crate::check::model::{Parameter, Shape, TypeIndex, Types};
use crate::check::report::{Line, Table};
use crate::check::{Fault, Report, twin};
use crate::declare::signature::{KernelParameter, local};
use crate::declare::{Dialect, rust_name};
use crate::layout::{Kind, Layout, Scalar};

/// Fails unless the signature gives room to the tiles of the `offered` kernel.
pub(super) fn compare_tiles(
    expected: &Expected,
    offered: &Offered<'_>,
    assumed_const: &[String],
) -> Result<(), Report> {
    let Offered { tiles, types, .. } = *offered;
    let Some(first) = tiles.first() else {
        return Ok(());
    };
    let local = local(expected.signature).ok_or_else(|| report(None, first, offered))?;
    let element = local.base();
    if matches!(element.peeled().kind, Kind::Scalar(Scalar::U8)) {
        return Ok(());
    }
    for tile in tiles.iter().filter(|tile| !is_byte(types, tile.of_type)) {
        // What DWARF leaves out, such as the alignment, has no bearing on the room. It cannot be
        // asked for either, as no text outside a function can name a tile in it.
        Comparison::new(Dialect::Cuda, types, assumed_const)
            .of_type(element, tile.of_type)
            .map_err(|inner| placed(inner, &local, tile, offered))?;
    }
    Ok(())
}

/// Whether the type is a `char` of any sign, or `std::byte`.
fn is_byte(types: &Types, index: TypeIndex) -> bool {
    let element = types.resolved(index);
    // NVRTC describes an enum without constants as its integer.
    element.size == 1 && matches!(&element.shape, Shape::BuiltIn(name) if name != "bool")
}

/// The report for an element that differs from that of `tile`, as `inner` says.
fn placed(
    inner: Report,
    local: &KernelParameter,
    tile: &Parameter,
    offered: &Offered<'_>,
) -> Report {
    // Between two structs or two enums, the inner report shows more.
    let are_alike = matches!(
        (
            local.base().peeled().kind,
            &offered.types.resolved(tile.of_type).shape
        ),
        (Kind::Struct { .. }, Shape::Record(_)) | (Kind::Enum { .. }, Shape::Enum(_))
    );
    if common_element(offered).is_none() || inner.field.is_empty() && !are_alike {
        return report(Some(local), tile, offered);
    }
    let dot = if inner.field.is_empty() { "" } else { "." };
    Report {
        field: [local.field.name, dot, &inner.field].concat(),
        ..inner
    }
}

/// Shows `local`, or that there is none, beside `tile`.
fn report(local: Option<&KernelParameter>, tile: &Parameter, offered: &Offered<'_>) -> Report {
    let types = offered.types;
    let field = local.map(|local| local.field);
    let mut table = Table::new(Dialect::Cuda, types, "group memory");
    table.lines.push(Line {
        c_name: format!("{}[]", tile.name),
        c_type: Some(tile.of_type),
        fault: Some(Fault::Type),
        ..field.map_or_else(Line::default, |own| Line::of_field(own.name, own.layout))
    });
    let verb = if local.is_some() {
        "make the field"
    } else {
        "add to the signature"
    };
    let in_bytes = "a `Local<u8>`, which counts in bytes";
    let cure = match common_element(offered) {
        None => {
            format!("the kernel uses `extern __shared__` memory of no one type: {verb} {in_bytes}")
        }
        Some(element) => {
            let typed = match rust_element(types, element) {
                Some(name) => format!("a `Local<{name}>`"),
                None => format!("a `Local` of what Rust has for `{}`", types.spell(element)),
            };
            format!("the kernel uses an `extern __shared__` array: {verb} {typed}, or {in_bytes}")
        }
    };
    Report {
        cure,
        ..table.report_line(0, field.map_or("", |own| own.name).into())
    }
}

/// The element of all tiles that are not bytes, if there are some and they agree.
fn common_element(offered: &Offered<'_>) -> Option<TypeIndex> {
    let types = offered.types;
    let elements = offered.tiles.iter().map(|tile| tile.of_type);
    let mut typed = elements.filter(|&element| !is_byte(types, element));
    let first = typed.next()?;
    let is_known = !matches!(types.resolved(first).shape, Shape::Other);
    let spell = |element| types.spell(types.resolve(element));
    (is_known && typed.all(|other| spell(other) == spell(first))).then_some(first)
}

/// The Rust name of the type at `index`, if it is a number or one of CUDA's narrow types.
fn rust_element(types: &Types, index: TypeIndex) -> Option<String> {
    let element = types.resolved(index);
    let Shape::BuiltIn(name) = &element.shape else {
        return twin::of(Dialect::Cuda, &element.name).map(rust_name);
    };
    let is_it = |scalar| Dialect::Cuda.scalar(scalar) == name;
    let mut layouts = Layout::SCALARS.iter();
    let found = layouts.find(|layout| layout.scalar_or_tag().is_some_and(is_it))?;
    Some(rust_name(found))
}
