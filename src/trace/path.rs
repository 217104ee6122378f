//! Finds what a C path, such as `.pairs[2].key`, leads to in a type.

use crate::declare::names;
use crate::layout::{Kind, Layout, Role};

/// The offset and the layout of the part of `whole` at `path`, if there is such a part.
pub(super) fn follow<'a>(whole: &'a Layout, mut path: &str) -> Option<(usize, &'a Layout)> {
    let mut layout = whole;
    let mut offset = 0;
    while !path.is_empty() {
        let (part_offset, part) = match layout.kind {
            // C sees a transparent wrapper as its one field that has a size.
            Kind::Struct {
                fields,
                role: Role::Transparent,
                ..
            } => {
                let field = fields.iter().find(|field| field.layout.size > 0)?;
                (field.offset, field.layout)
            }
            Kind::Struct { fields, .. } => {
                let field = &fields[take_member(&mut path, &names::members(layout, fields))?];
                (field.offset, field.layout)
            }
            Kind::Array { element, .. } => {
                let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
                path = rest;
                (index.parse::<usize>().ok()? * element.size, element)
            }
            _ => return None,
        };
        offset += part_offset;
        layout = part;
    }
    Some((offset, layout))
}

/// Removes `.name` from the start of `path`, and returns the position of that name in `names`.
fn take_member(path: &mut &str, names: &[String]) -> Option<usize> {
    let rest = path.strip_prefix('.')?;
    let name;
    (name, *path) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
    names.iter().position(|member| member == name)
}
