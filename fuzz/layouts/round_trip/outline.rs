//! Reduces a layout to its numbers, so that two Rust types for one C type can be compared.

use std::fmt::Write;

use devcopy::layout::{Kind, Layout, Role, Scalar};

/// One line for the size and the alignment of `layout`, and one for each of its parts, like
/// `8 12 float`. A part is a number, or bytes that are `ignored`, `opaque` or a `union`.
pub fn outline(layout: &Layout) -> String {
    let mut text = format!("{} {}\n", layout.size(), layout.align());
    add(&mut text, layout, 0);
    text
}

fn add(text: &mut String, layout: &Layout, start: usize) {
    let end = start + layout.size();
    let mut part = |start: usize, end: usize, class: &str| {
        writeln!(text, "{start} {end} {class}").unwrap();
    };
    match layout.kind() {
        _ if start == end => {}
        Kind::Scalar(scalar) => part(start, end, class(scalar)),
        Kind::Vector { element, lanes, .. } => {
            let has_spare = layout.size().is_power_of_two();
            let size = layout.size()
                / if has_spare {
                    lanes.next_power_of_two()
                } else {
                    lanes
                };
            for lane in 0..lanes {
                part(
                    start + lane * size,
                    start + (lane + 1) * size,
                    class(element),
                );
            }
            part(start + lanes * size, end, "ignored");
        }
        Kind::Array { element, len } => {
            (0..len).for_each(|index| add(text, element, start + index * element.size()));
        }
        Kind::Struct {
            role: Role::Opaque, ..
        } => part(start, end, "opaque"),
        Kind::Struct { fields, .. } | Kind::Union { fields, .. } => {
            if matches!(layout.kind(), Kind::Union { .. }) {
                part(start, end, "union");
            }
            fields
                .iter()
                .for_each(|it| add(text, it.layout, start + it.offset));
        }
        Kind::Enum {
            tag,
            payload,
            variants,
            ..
        } => {
            let bits: usize = format!("{tag:?}")[1..].parse().unwrap();
            part(start, start + bits / 8, class(tag));
            let fields = variants.iter().flat_map(|variant| variant.fields);
            fields.for_each(|it| add(text, it.layout, start + payload + it.offset));
        }
        _ => part(start, end, "ignored"),
    }
}

/// Generated C has the bits of a `bool` or a narrow float as an unsigned integer.
fn class(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::F32 | Scalar::F64 => "float",
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => "signed",
        _ => "unsigned",
    }
}
