//! Shows the layout of a type as a table, for people to read.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use core::ops::Range;

use super::{Columns, rust_name};
use crate::layout::{DeviceCopy, Field, Kind, Layout, TypeKey};

/// Returns a table of the offset, size and type of each field of `T`.
///
/// The table also lists padding and ignored fields, which the device sees as zeros. The fields of
/// a nested struct are listed where that struct first occurs. An array shows its first element.
///
/// ```
/// #[derive(devcopy::DeviceCopy)]
/// #[repr(C)]
/// struct Blur {
///     count: u8,
///     scale: [f32; 2],
///     #[device_ignore]
///     cache: u32,
/// }
///
/// let table = "\
/// Blur         offset  size  type
/// count             0     1  u8
/// (padding)         1     3
/// scale             4     8  [f32; 2]
/// cache            12     4  ignored
/// (size)                 16
/// (alignment)             4
/// ";
/// assert_eq!(devcopy::layout_table::<Blur>(), table);
/// ```
pub fn layout_table<T: DeviceCopy>() -> String {
    let title = rust_name(T::LAYOUT);
    let mut table = Table {
        columns: Columns::new(&[&title, "offset", "size", "type"], &[1, 2]),
        listed: BTreeSet::new(),
    };
    table.list_contents(T::LAYOUT, "", 0);
    table.push_total("(size)", T::LAYOUT.size);
    table.push_total("(alignment)", T::LAYOUT.align);
    table.columns.to_string()
}

struct Table {
    columns: Columns,
    /// The types whose contents are in the table already.
    listed: BTreeSet<TypeKey>,
}

impl Table {
    fn push_row(&mut self, name: String, offset: usize, size: usize, type_name: String) {
        let cells = [name, offset.to_string(), size.to_string(), type_name];
        self.columns.push(cells);
    }

    fn push_padding(&mut self, prefix: &str, gap: Range<usize>) {
        if !gap.is_empty() {
            let name = format!("{prefix}(padding)");
            self.push_row(name, gap.start, gap.len(), String::new());
        }
    }

    fn push_total(&mut self, name: &str, bytes: usize) {
        let cells = [name.into(), String::new(), bytes.to_string()];
        self.columns.push(cells);
    }

    /// Lists the contents of the value at `path`, which has the offset `start` in the whole type.
    fn list_contents(&mut self, layout: &'static Layout, path: &str, start: usize) {
        let layout = layout.peeled();
        if let Kind::Array { element, .. } = layout.kind {
            return self.list_contents(element, &format!("{path}[0]"), start);
        }
        let is_leaf = matches!(layout.kind, Kind::Ignored)
            || layout.bare_tag().is_some()
            || layout.is_opaque();
        if is_leaf || !self.listed.insert(layout.identity.id()) {
            return;
        }
        let prefix = match path {
            "" => String::new(),
            _ => format!("{path}."),
        };
        let end = start + layout.size;
        match layout.kind {
            Kind::Struct { fields, .. } | Kind::Union { fields, .. } => {
                self.list_fields(fields, &prefix, start, start..end);
            }
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => {
                let tag_type = format!("{tag:?}").to_lowercase();
                self.push_row(format!("{prefix}(tag)"), start, tag.size(), tag_type);
                for variant in variants {
                    let prefix = format!("{prefix}{}.", variant.name);
                    let after_tag = start + tag.size()..end;
                    self.list_fields(variant.fields, &prefix, start + payload, after_tag);
                }
            }
            _ => {}
        }
    }

    /// Lists `fields`, whose offsets count from `base`. The rest of `span` is listed as padding.
    fn list_fields(&mut self, fields: &[Field], prefix: &str, base: usize, span: Range<usize>) {
        let mut end = span.start;
        for field in fields.iter().filter(|field| field.layout.size > 0) {
            let path = format!("{prefix}{}", field.name);
            let offset = base + field.offset;
            let type_name = match field.layout.kind {
                Kind::Ignored => "ignored".into(),
                _ => rust_name(field.layout),
            };
            self.push_padding(prefix, end..offset);
            self.push_row(path.clone(), offset, field.layout.size, type_name);
            self.list_contents(field.layout, &path, offset);
            end = end.max(offset + field.layout.size);
        }
        self.push_padding(prefix, end..span.end);
    }
}
