//! Shows the Rust side and the C side of a mismatch in one table.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::model::{TypeIndex, Types};
use super::record::{Content, Member};
use super::{Fault, cure};
use crate::declare::{Columns, Dialect, rust_name};
use crate::layout::Layout;

/// The parts of a mismatch message.
pub(crate) struct Report {
    /// The path to the field or parameter at fault. Empty if the fault is with the whole.
    pub field: String,
    pub table: String,
    /// The most likely remedy.
    pub cure: String,
}

/// A table shows this many rows on either side of the row at fault.
pub(super) const CONTEXT_ROWS: usize = 20;

/// One struct or one list of parameters, on both sides.
pub(super) struct Table<'a> {
    pub dialect: Dialect,
    pub types: &'a Types,
    title: &'a str,
    pub lines: Vec<Line>,
    /// The members that only C has, in the order of their offsets.
    pub extras: Vec<Line>,
    /// A struct's type in Rust and in C. `None` for parameters, and for a variant of an enum.
    pub record: Option<(&'static Layout, TypeIndex)>,
    pub totals: Vec<Total>,
}

/// One field beside its member or parameter. Either side may be absent.
#[derive(Default)]
pub(super) struct Line {
    pub name: String,
    /// The name that was looked for in C.
    pub wanted: String,
    /// `None` for a parameter.
    pub offset: Option<usize>,
    pub size: usize,
    /// The name of the Rust type.
    pub rust: String,
    /// `None` unless the field's bytes are sent to the device.
    pub layout: Option<&'static Layout>,
    pub c_name: String,
    pub c_offset: Option<usize>,
    pub c_type: Option<TypeIndex>,
    /// The width of a bit-field.
    pub c_bits: Option<usize>,
    pub fault: Option<Fault>,
}

/// A number that describes a whole table: a size, an alignment or a count of parameters.
pub(super) struct Total {
    pub fault: Fault,
    pub rust: usize,
    pub device: usize,
}

impl Total {
    pub fn new(fault: Fault, rust: usize, device: usize) -> Self {
        Self {
            fault,
            rust,
            device,
        }
    }

    pub fn agrees(&self) -> bool {
        self.rust == self.device
    }
}

impl Line {
    pub fn of_field(name: &str, layout: &'static Layout) -> Self {
        Self {
            name: name.into(),
            size: layout.size,
            rust: rust_name(layout),
            layout: Some(layout),
            ..Self::default()
        }
    }

    pub fn of_member(member: &Member) -> Self {
        let (rust, layout) = match member.content {
            Content::Sent(layout) => (rust_name(layout), Some(layout)),
            Content::Ignored => (format!("{} ignored", member.size), None),
            Content::Variant(_) => ("variant".into(), None),
        };
        // The number of a tuple's field is no name in C.
        let mut names = member
            .wanted()
            .exact
            .into_iter()
            .filter(|_| member.name.is_some());
        let wanted = names.find(|name| name.parse::<usize>().is_err());
        Self {
            name: member.rust_name.clone(),
            wanted: wanted.unwrap_or_default().into(),
            offset: Some(member.offset),
            size: member.size,
            rust,
            layout,
            ..Self::default()
        }
    }
}

impl<'a> Table<'a> {
    pub fn new(dialect: Dialect, types: &'a Types, title: &'a str) -> Self {
        Self {
            dialect,
            types,
            title,
            lines: Vec::new(),
            extras: Vec::new(),
            record: None,
            totals: Vec::new(),
        }
    }

    /// Reports the fault of the line at `position`, whose field has the path `field`.
    pub fn report_line(&self, position: usize, field: String) -> Report {
        Report {
            field,
            table: self.text(Some(position)),
            cure: cure::for_line(self, &self.lines[position]),
        }
    }

    /// Reports a member that only C has, or else a total that differs.
    pub fn report_whole(&self, field: String) -> Report {
        // A wrong alignment is listed last, and is the cause of a wrong size.
        let total = self.totals.iter().rfind(|total| !total.agrees());
        let cure = match (self.extras.first(), total) {
            (Some(extra), _) => cure::for_line(self, extra),
            (None, total) => total.map_or_else(String::new, |it| cure::for_total(self, it)),
        };
        let before_extra =
            |extra: &Line| self.lines.partition_point(|it| it.offset < extra.c_offset);
        Report {
            field,
            table: self.text(self.extras.first().map(before_extra)),
            cure,
        }
    }

    /// With a `focus`, only the lines around that position are shown.
    fn text(&self, focus: Option<usize>) -> String {
        let headings = [self.title, "offset", "Rust", "offset", "device", ""];
        let mut table = Columns::new(&headings, &[1, 3]);
        let mut extras = self.extras.iter().peekable();
        let mut end = 0;
        for (position, line) in self.lines.iter().enumerate() {
            end = end.max(line.offset.unwrap_or(0) + line.size);
            let next_start = self
                .lines
                .get(position + 1)
                .map_or(self.record.map(|(layout, _)| layout.size), |it| it.offset);
            let is_last = position + 1 == self.lines.len();
            let mut rows = Vec::from([self.cells(line)]);
            while let Some(extra) = extras.next_if(|it| is_last || it.c_offset < next_start) {
                rows.push(self.cells(extra));
            }
            if let Some(next_start) = next_start.filter(|&start| start > end) {
                // The padding shares its row with the first member that lies in it.
                rows.resize_with(rows.len().max(2), Default::default);
                rows[1][0] = "(padding)".into();
                rows[1][1] = end.to_string();
                rows[1][2] = format!("{} unused", next_start - end);
            }
            if focus.is_none_or(|focus| focus.abs_diff(position) <= CONTEXT_ROWS) {
                rows.into_iter()
                    .take(CONTEXT_ROWS)
                    .for_each(|row| table.push(row));
            }
        }
        for total in &self.totals {
            table.push([
                format!("({})", total.fault.noun()),
                String::new(),
                total.rust.to_string(),
                String::new(),
                total.device.to_string(),
                arrow(!total.agrees()),
            ]);
        }
        table.to_string()
    }

    fn cells(&self, line: &Line) -> [String; 6] {
        let number = |number: Option<usize>| number.map(|it| it.to_string()).unwrap_or_default();
        let rust = if line.rust.is_empty() {
            "none"
        } else {
            &line.rust
        };
        [
            line.name.clone(),
            number(line.offset),
            rust.into(),
            number(line.c_offset),
            self.declaration(line),
            arrow(line.fault.is_some()),
        ]
    }

    /// The C side of `line`. Its name is left out if it is a member's, and is the same as in Rust.
    fn declaration(&self, line: &Line) -> String {
        let Some(index) = line.c_type else {
            return if line.fault.is_some() {
                "none"
            } else {
                "padding"
            }
            .into();
        };
        let mut text = self.types.spell(index);
        if !line.c_name.is_empty() && (line.c_offset.is_none() || line.c_name != line.name) {
            let (element, lengths) = text.split_at(text.find('[').unwrap_or(text.len()));
            text = format!("{element} {}{lengths}", line.c_name)
                .replace("* ", "*")
                .replace("& ", "&");
        }
        text.extend(line.c_bits.map(|width| format!(" : {width}")));
        text.extend(
            self.types
                .meaning(index)
                .map(|meaning| format!(" ({meaning})")),
        );
        text
    }
}

pub(super) fn arrow(is_wrong: bool) -> String {
    String::from(if is_wrong { "<-" } else { "" })
}
