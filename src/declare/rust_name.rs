//! Spells a type as Rust source would, for messages and tables.

use alloc::format;
use alloc::string::String;

use super::image::ImageType;
use crate::layout::{Argument, Kind, Layout, Role};

/// The name of a type as its user wrote it, without modules or lifetimes.
pub(crate) fn rust_name(layout: &Layout) -> String {
    match layout.kind {
        Kind::Array { element, len } => format!("[{}; {len}]", rust_name(element)),
        Kind::Pointer { target, writable } => {
            let pointer = if writable {
                "DevicePtrMut"
            } else {
                "DevicePtr"
            };
            format!("{pointer}<{}>", type_name(target()))
        }
        Kind::GroupOffset { .. } => "group offset".into(),
        Kind::Vector { .. }
            if layout
                .identity
                .path()
                .starts_with("devcopy::vector::cuda::") =>
        {
            format!("cuda::{}", shorten(layout.identity.path()))
        }
        Kind::Vector { name, .. } => name.base.into(),
        Kind::Struct { name, fields, role } => match (role, fields) {
            (Role::Transparent, [field]) if name.base == "Option" => {
                format!("Option<{}>", rust_name(field.layout))
            }
            // Users know a view by its alias, such as `GlobalMut`, which the type's path lacks.
            (Role::View, _) => match name.params.first().map(|param| param.argument) {
                Some(Argument::Type(element)) => {
                    format!("{}<{}>", name.base, shorten(element.path()))
                }
                _ => name.base.into(),
            },
            (Role::Handle(c_type), _) => match ImageType::parse(c_type) {
                Some(image) => image.rust_type(&pixel_name(layout)),
                None => name.base.into(),
            },
            _ => type_name(layout),
        },
        _ => type_name(layout),
    }
}

/// What rustc calls the type, or will call it once the importer has written it.
fn type_name(layout: &Layout) -> String {
    match layout.name() {
        Some(name) if layout.identity.is_numbered() => name.base.into(),
        _ => shorten(layout.identity.path()),
    }
}

/// The type of the pixels if `layout` is that of an image, and otherwise `P`.
pub(crate) fn pixel_name(layout: &Layout) -> String {
    match layout.handle_argument("P") {
        Some(Argument::Type(pixel)) => shorten(pixel.path()),
        _ => "P".into(),
    }
}

/// Removes modules and lifetimes from a type's path: `a::Grid<'_, b::Cell>` becomes `Grid<Cell>`.
fn shorten(path: &str) -> String {
    let ends_path = |letter: char| !letter.is_alphanumeric() && !"_:{}".contains(letter);
    let name: String = path
        .split_inclusive(ends_path)
        .filter_map(|path| path.rsplit("::").next())
        .collect();
    name.replace("'_, ", "").replace("<'_>", "")
}
