//! Compares a struct, a union or an enum with fields, member by member.
//!
//! Every field must stand for a member, for bit-fields or for padding. Every member that no field
//! stands for must be another variant of a union, and must lie in bytes that fields stand for.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::members::{CMember, CMembers};
use super::{Comparison, Difference, Site, Verdict, require};
use crate::check::Fault;
use crate::check::model::{Shape, TypeIndex};
use crate::check::names::fold;
use crate::check::record::{Content, Member, Record};
use crate::check::report::{Line, Table, Total};
use crate::layout::{Kind, Layout, Scalar};

/// One field, and what it stands for.
struct Row {
    field: Member,
    /// The position of the member that the table shows beside the field.
    member: Option<usize>,
    /// Whether the field stands for bit-fields.
    holds_bits: bool,
    verdict: Verdict,
}

/// A set of bytes, as sorted ranges that do not touch.
struct Bytes(Vec<Range<usize>>);

impl Bytes {
    fn of(ranges: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        Self(ranges)
    }

    /// The first range that ends after `offset`.
    fn from(&self, offset: usize) -> Option<&Range<usize>> {
        self.0.get(self.0.partition_point(|own| own.end <= offset))
    }

    fn contains(&self, range: &Range<usize>) -> bool {
        let holds = |own: &Range<usize>| own.start <= range.start && range.end <= own.end;
        range.is_empty() || self.from(range.start).is_some_and(holds)
    }

    fn overlaps(&self, range: &Range<usize>) -> bool {
        self.from(range.start)
            .is_some_and(|own| own.start < range.end)
    }
}

/// The members of a C struct, with the bytes that they take.
struct Struct<'a> {
    members: CMembers<'a>,
    size: usize,
    /// The bytes of the members that hold data.
    used: Bytes,
    /// The bytes of the bit-fields.
    bit_fields: Bytes,
    /// The bytes of the members that a field which is sent has by name.
    named: Bytes,
}

impl Struct<'_> {
    /// The positions of the members that start in `bytes`.
    fn starting_in(&self, bytes: &Range<usize>) -> Range<usize> {
        let before = |offset| (self.members.all).partition_point(|it| it.bytes.start < offset);
        before(bytes.start)..before(bytes.end)
    }
}

impl Comparison<'_> {
    /// Compares `record` with the struct or union at `index`.
    pub(super) fn record(&mut self, record: &Record, index: TypeIndex, site: &Site) -> Verdict {
        let types = self.types;
        let members = CMembers::of(types, index);
        let pairs = members.pair_with(self.dialect, &record.members);
        let holds_data =
            |member: &CMember<'_>| !member.name.is_empty() && !types.is_empty_class(member.of_type);
        let bytes = |member: &CMember<'_>| member.bytes.clone();
        let sent = pairs.iter().filter(|(field, _)| field.is_sent());
        let named = sent.filter_map(|&(_, at)| Some(&members.all[at?]));
        let in_c = Struct {
            size: types.resolved(index).size,
            used: Bytes::of(members.all.iter().filter(|it| holds_data(it)).map(bytes)),
            bit_fields: Bytes::of(members.all.iter().filter(|it| it.bits.is_some()).map(bytes)),
            named: Bytes::of(named.map(bytes)),
            members,
        };
        let rows: Vec<_> = pairs
            .into_iter()
            .map(|(field, member)| self.row(field, member, &in_c, site))
            .collect();
        let mut extras = extra_members(record, &rows, &in_c);
        let lacks_field = |&at: &usize| {
            let member = &in_c.members.all[at];
            holds_data(member) || !member.name.is_empty() && !has_empty_field(record, member.name)
        };

        let mut totals = Vec::new();
        if let Some(layout) = record.layout {
            let align = self.alignment(layout, index, site);
            totals.push(Total::new(Fault::Size, layout.size, in_c.size));
            totals.extend(align.map(|align| Total::new(Fault::Align, layout.align, align)));
        }
        let is_whole = !extras.iter().any(lacks_field) && totals.iter().all(Total::agrees);
        if is_whole && rows.iter().all(|row| row.verdict.is_ok()) {
            return Ok(());
        }
        // An empty class takes a byte that a unit struct does not, which may be the cause.
        let shown = BTreeSet::from_iter(rows.iter().filter_map(|row| row.member));
        let has_row = |at: &usize| shown.contains(at) && rows.iter().any(|it| it.verdict.is_err());
        extras.retain(|at| !in_c.members.all[*at].name.is_empty() && !has_row(at));
        let mut table = Table::new(self.dialect, types, &record.title);
        table.record = record.layout.map(|layout| (layout, index));
        table.totals = totals;
        Err(explain(table, rows, &extras, &in_c.members, site))
    }

    /// Compares one field. `member` is the position of the member that has the field's name.
    fn row(&mut self, field: Member, member: Option<usize>, in_c: &Struct<'_>, site: &Site) -> Row {
        let bytes = field.bytes();
        let namesake = member.map(|at| &in_c.members.all[at]);
        let is_free = field.name.is_none() || field.is_padding() && member.is_none();
        let holds_bits = match namesake {
            _ if is_free && !in_c.bit_fields.overlaps(&bytes) => false,
            Some(namesake) => namesake.bits.is_some(),
            None => !field.is_stated && in_c.bit_fields.overlaps(&bytes),
        };
        let (member, verdict) = match namesake {
            _ if holds_bits => {
                let first = in_c.starting_in(&bytes).next();
                (member.or(first), self.bits(&field, namesake, site))
            }
            _ if is_free => find_by_place(&field, member, in_c),
            Some(namesake) => {
                let site = Site {
                    name: field.own_name().into(),
                    path: site.path_to(&field.rust_name),
                    place: in_c.members.place_of(namesake, &site.place),
                };
                (member, self.member(&field, namesake, &site))
            }
            None => (None, Err(Difference::Here(Fault::Missing))),
        };
        Row {
            field,
            member,
            holds_bits,
            verdict,
        }
    }

    /// Compares a field that lies over bit-fields. `namesake` is the bit-field that has its name.
    fn bits(&mut self, field: &Member, namesake: Option<&CMember<'_>>, site: &Site) -> Verdict {
        let Content::Sent(layout) = field.content else {
            return Ok(());
        };
        require(holds_only_integers(layout), Fault::Bits)?;
        let Some(member) = namesake else {
            return Ok(());
        };
        require(field.bytes().contains(&member.bytes.start), Fault::Offset)?;
        let first_bit = member.bits.as_ref().map(|bits| bits.start);
        require(first_bit == Some(8 * field.offset), Fault::Bits)?;
        let site = Site {
            path: site.path_to(&field.rust_name),
            ..site.clone()
        };
        self.constants(layout.peeled(), Some(member.of_type), &site)
    }

    /// Compares a field with the member of its name. A fault inside a struct can change its
    /// alignment, and so comes before a wrong offset.
    fn member(&mut self, field: &Member, member: &CMember<'_>, site: &Site) -> Verdict {
        let shape = &self.types.resolved(member.of_type).shape;
        match (&field.content, shape) {
            (Content::Sent(layout), _) => self.value(layout, member.of_type, site)?,
            (Content::Ignored, _) => require(member.bytes.len() == field.size, Fault::Size)?,
            (Content::Variant(record), Shape::Record(_)) => {
                self.record(record, member.of_type, site)?;
            }
            (Content::Variant(_), _) => require(false, Fault::Type)?,
        }
        require(member.bytes.start == field.offset, Fault::Offset)
    }
}

/// Whether `record` has a field without bytes for the empty class that C++ calls `name`.
fn has_empty_field(record: &Record, name: &str) -> bool {
    let Some(layout) = record.layout else {
        return false;
    };
    let mut empty = layout.fields().filter(|field| field.layout.size == 0);
    empty.any(|field| fold(layout.c_member(field.name).unwrap_or(field.name)) == fold(name))
}

fn holds_only_integers(layout: &Layout) -> bool {
    match (layout.scalar_or_tag(), layout.kind) {
        (Some(scalar), _) => scalar == Scalar::Bool || scalar.range().is_some(),
        (_, Kind::Array { element, .. }) => holds_only_integers(element),
        (_, Kind::Struct { fields, .. }) => {
            let mut sent = fields.iter().filter(|field| field.is_sent());
            sent.all(|field| holds_only_integers(field.layout))
        }
        _ => false,
    }
}

/// Finds what a field stands for whose name in C may be any: one member of its offset and size, or
/// padding. Also returns the position of the member to show beside the field.
fn find_by_place(
    field: &Member,
    namesake: Option<usize>,
    in_c: &Struct<'_>,
) -> (Option<usize>, Verdict) {
    let bytes = field.bytes();
    let all = &in_c.members.all;
    let inside = in_c.starting_in(&bytes);
    let is_variant = field.offset == 0 && field.is_sent();
    let is_taken = in_c.named.overlaps(&bytes) && !is_variant;
    let exact = inside.clone().find(|&at| all[at].bytes == bytes);
    let is_padding = !in_c.used.overlaps(&bytes) && bytes.end <= in_c.size;
    let fits = match field.content {
        _ if field.is_padding() => is_padding || exact.is_some() && exact == namesake,
        Content::Sent(_) => exact.is_some(),
        _ => is_padding || exact.is_some() || in_c.members.parts.contains(&bytes),
    };
    // In a union, an ignored field may share its bytes with others.
    if fits && (!is_taken || exact.is_some() && exact == namesake) {
        return (exact, Ok(()));
    }
    let is_free = |at: &usize| !in_c.named.overlaps(&all[*at].bytes);
    let nearest = namesake.or(inside.clone().find(is_free));
    let fault = match nearest.map(|at| &all[at].bytes) {
        Some(_) if field.is_padding() => Fault::Members,
        Some(other) if other.len() != bytes.len() => Fault::Size,
        Some(_) => Fault::Offset,
        None => Fault::Missing,
    };
    (nearest, Err(Difference::Here(fault)))
}

/// The positions of the members that no field stands for.
fn extra_members(record: &Record, rows: &[Row], in_c: &Struct<'_>) -> Vec<usize> {
    let all = &in_c.members.all;
    let bytes_of = |row: &Row| match row.member {
        Some(at) if !row.holds_bits => all[at].bytes.clone(),
        _ => row.field.bytes(),
    };
    let found = rows
        .iter()
        .filter(|row| row.member.is_some() || row.verdict.is_ok());
    let for_members = Bytes::of(found.clone().filter(|row| !row.holds_bits).map(bytes_of));
    let for_bits = Bytes::of(found.map(bytes_of));
    // C may have more variants than an enum has in Rust.
    let payload = record.layout.and_then(|layout| match layout.kind {
        Kind::Enum { payload, .. } => Some(payload),
        _ => None,
    });
    let is_covered = |member: &CMember<'_>| match member.bits {
        Some(_) => for_bits.contains(&member.bytes),
        None => for_members.contains(&member.bytes) || Some(member.bytes.start) == payload,
    };
    (0..all.len()).filter(|&at| !is_covered(&all[at])).collect()
}

/// Reports the first field that differs, or else the fault in the struct as a whole.
fn explain(
    mut table: Table<'_>,
    rows: Vec<Row>,
    extras: &[usize],
    members: &CMembers<'_>,
    site: &Site,
) -> Difference {
    let mut first = None;
    for (position, row) in rows.into_iter().enumerate() {
        let mut line = Line::of_member(&row.field);
        if let Some(at) = row.member {
            show_member(&mut line, &members.all[at]);
        }
        match row.verdict {
            Err(Difference::Inside(report)) if first.is_none() => {
                return Difference::Inside(report);
            }
            Err(Difference::Here(fault)) => {
                line.fault = Some(fault);
                first.get_or_insert((position, site.path_to(&row.field.rust_name)));
            }
            Ok(()) | Err(Difference::Inside(_)) => {}
        }
        table.lines.push(line);
    }
    for &at in extras {
        let mut line = Line {
            fault: Some(Fault::Members),
            ..Line::default()
        };
        show_member(&mut line, &members.all[at]);
        table.extras.push(line);
    }
    Difference::Inside(match first {
        Some((position, path)) => table.report_line(position, path),
        None => table.report_whole(site.path.clone()),
    })
}

fn show_member(line: &mut Line, member: &CMember<'_>) {
    line.c_name = String::from(member.name);
    line.c_offset = Some(member.bytes.start);
    line.c_type = Some(member.of_type);
    line.c_bits = member.bits.as_ref().map(Range::len);
}
