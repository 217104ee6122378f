//! Layouts as tables for people to read.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt;

use crate::layout::{Argument, DeviceCopy, Field, Kind, Layout, Role};

/// Where each field of `T` lies, with padding and ignored bytes. The device sees both as zeros.
///
/// A struct inside `T` is opened the first time that it occurs, and an array shows its first
/// element.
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
    let columns = Columns::new(&[&rust_name(T::LAYOUT), "offset", "size", "type"], &[1, 2]);
    let mut table = Table {
        columns,
        opened: BTreeSet::new(),
    };
    table.open(T::LAYOUT, "", 0);
    for (name, number) in [("(size)", T::LAYOUT.size), ("(alignment)", T::LAYOUT.align)] {
        table
            .columns
            .push([name.into(), String::new(), number.to_string()]);
    }
    table.columns.to_string()
}

struct Table {
    columns: Columns,
    opened: BTreeSet<TypeId>,
}

impl Table {
    fn row(&mut self, name: String, offset: usize, size: usize, what: String) {
        self.columns
            .push([name, offset.to_string(), size.to_string(), what]);
    }

    /// Lists what is inside `layout`, which `path` leads to.
    fn open(&mut self, layout: &'static Layout, path: &str, start: usize) {
        let layout = layout.peeled();
        let prefix = if path.is_empty() {
            String::new()
        } else {
            format!("{path}.")
        };
        let end = start + layout.size;
        match layout.kind {
            Kind::Array { element, .. } => self.open(element, &format!("{path}[0]"), start),
            Kind::Ignored => {}
            _ if layout.bare_tag().is_some() || !self.opened.insert(layout.identity.id()) => {}
            Kind::Struct { fields, .. } | Kind::Union { fields, .. } => {
                self.fields(fields, &prefix, start, start..end)
            }
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => {
                self.row(
                    format!("{prefix}(tag)"),
                    start,
                    tag.size(),
                    format!("{tag:?}").to_lowercase(),
                );
                for variant in variants {
                    let prefix = format!("{prefix}{}.", variant.name);
                    self.fields(
                        variant.fields,
                        &prefix,
                        start + payload,
                        start + tag.size()..end,
                    );
                }
            }
            _ => {}
        }
    }

    /// Lists `fields`, whose offsets count from `base`, and what they leave of `room`.
    fn fields(
        &mut self,
        fields: &[Field],
        prefix: &str,
        base: usize,
        room: core::ops::Range<usize>,
    ) {
        let mut end = room.start;
        let padding = |table: &mut Self, from: usize, to: usize| {
            if to > from {
                table.row(format!("{prefix}(padding)"), from, to - from, String::new());
            }
        };
        for &Field {
            name,
            offset,
            layout,
        } in fields.iter().filter(|field| field.layout.size > 0)
        {
            let path = format!("{prefix}{name}");
            let offset = base + offset;
            padding(self, end, offset);
            let what = if matches!(layout.kind, Kind::Ignored) {
                "ignored".into()
            } else {
                rust_name(layout)
            };
            self.row(path.clone(), offset, layout.size, what);
            self.open(layout, &path, offset);
            end = end.max(offset + layout.size);
        }
        padding(self, end, room.end);
    }
}

/// A type as its user wrote it, without modules or lifetimes.
pub(crate) fn rust_name(layout: &Layout) -> String {
    match layout.kind {
        Kind::Array { element, len } => format!("[{}; {len}]", rust_name(element)),
        Kind::Pointer { target, writable } => {
            format!(
                "DevicePtr{}<{}>",
                if writable { "Mut" } else { "" },
                short(target().identity.path())
            )
        }
        Kind::GroupOffset { .. } => "group offset".into(),
        Kind::Vector { name, .. } => name.base.replace("Cuda", "cuda::"),
        // Views are known by their aliases.
        Kind::Struct {
            name,
            fields: [field],
            role: Role::Transparent,
        } if name.base == "Option" => {
            format!("Option<{}>", rust_name(field.layout))
        }
        Kind::Struct {
            name,
            role: Role::View,
            ..
        } => match name.params.first().map(|param| param.argument) {
            Some(Argument::Type(element)) => format!("{}<{}>", name.base, short(element.path())),
            _ => name.base.into(),
        },
        Kind::Struct {
            name,
            role: Role::Handle(_),
            ..
        } => name.base.into(),
        _ => short(layout.identity.path()),
    }
}

fn short(path: &str) -> String {
    let words =
        path.split_inclusive(|letter: char| !letter.is_alphanumeric() && !"_:{}".contains(letter));
    let name: String = words.filter_map(|word| word.rsplit("::").next()).collect();
    name.replace("'_, ", "").replace("<'_>", "")
}

/// Text in columns. One with nothing under its heading is left out.
pub(crate) struct Columns {
    rows: Vec<Vec<String>>,
    /// The columns that are set flush right.
    numeric: &'static [usize],
}

impl Columns {
    pub fn new(headings: &[&str], numeric: &'static [usize]) -> Self {
        Self {
            rows: Vec::from([headings.iter().copied().map(String::from).collect()]),
            numeric,
        }
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = |column| {
            self.rows
                .iter()
                .map(move |row| row.get(column).map_or("", String::as_str))
        };
        let mut lines = alloc::vec![String::new(); self.rows.len()];
        for column in (0..self.rows[0].len())
            .filter(|&column| cells(column).skip(1).any(|cell| !cell.is_empty()))
        {
            let width = cells(column)
                .map(|cell| cell.chars().count())
                .max()
                .unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells(column)) {
                let gap = &*" ".repeat(width - cell.chars().count());
                line.extend(if self.numeric.contains(&column) {
                    [gap, cell, "  "]
                } else {
                    [cell, gap, "  "]
                });
            }
        }
        lines
            .iter()
            .try_for_each(|line| writeln!(f, "{}", line.trim_end()))
    }
}
