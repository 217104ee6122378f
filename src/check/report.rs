//! Picks the cause of a mismatch, and sets the two sides next to each other.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};

use super::cure::cure;
use super::probe::{Findings, Found};
use super::{Checks, Fault, Row};
use crate::declare::table::Columns;

pub(crate) struct Report {
    /// The path to the field or parameter. Empty if the fault is with the whole.
    pub field: String,
    pub table: String,
    pub cure: String,
}

/// A table shows this many rows on either side of the one at fault.
const CONTEXT: usize = 20;

impl Checks {
    /// The first fault in a group. One inside a field comes before the offsets that it has moved.
    pub(super) fn report(&self, all: &BTreeMap<usize, Findings>, index: usize) -> Option<Report> {
        let group = &self.groups[index];
        let findings = all.get(&index)?;
        let mut totals = group.totals.iter().zip(&findings.totals);
        let total = totals
            .find(|(total, device)| total.rust as u64 != **device)
            .map(|(total, _)| total.fault);
        if total != Some(Fault::Count) {
            for (at, (row, found)) in group.rows.iter().zip(&findings.rows).enumerate() {
                let inside = row.inner.and_then(|inner| self.report(all, inner));
                let fault = found
                    .has(Fault::Type)
                    .then_some(Fault::Type)
                    .filter(|_| !found.has(Fault::Order));
                match (inside, fault.or(found.faults.first().copied())) {
                    (Some(report), None | Some(Fault::Offset)) => return Some(report),
                    (_, Some(fault)) => return Some(self.blame(index, findings, Some(at), fault)),
                    (None, None) => {}
                }
            }
        }
        total.map(|fault| self.blame(index, findings, None, fault))
    }

    /// Reports `fault` in a group, or in one of its rows.
    pub(super) fn blame(
        &self,
        index: usize,
        findings: &Findings,
        row: Option<usize>,
        fault: Fault,
    ) -> Report {
        let group = &self.groups[index];
        let is_list = group.totals.iter().any(|total| total.fault == Fault::Count);
        let mut columns = Columns::new(
            &[
                if is_list { "parameter" } else { &group.title },
                "offset",
                "Rust",
                "offset",
                "device",
                "",
            ],
            &[1, 3],
        );
        let shown = row.map_or(0..group.rows.len(), |at| {
            at.saturating_sub(CONTEXT)..at + CONTEXT + 1
        });
        let mark = |is_wrong| String::from(if is_wrong { "<-" } else { "" });
        let number =
            |number: Option<u64>| number.map(|number| number.to_string()).unwrap_or_default();
        let size = group
            .totals
            .iter()
            .find(|total| total.fault == Fault::Size)
            .map(|total| total.rust);
        let mut end = 0;
        for (at, (own, found)) in group.rows.iter().zip(&findings.rows).enumerate() {
            let offset = number(own.offset.map(|offset| offset as u64));
            let is_wrong = !found.faults.is_empty();
            if shown.contains(&at) {
                let cells = [
                    &own.name,
                    &offset,
                    &own.rust,
                    &number(found.offset),
                    &self.device(own, found),
                ];
                columns.push(cells.into_iter().cloned().chain([mark(is_wrong)]));
            }
            end = end.max(own.offset.unwrap_or(0) + own.size);
            let next = group
                .rows
                .get(at + 1)
                .map_or(size, |next| next.offset)
                .unwrap_or(0);
            if next > end && shown.contains(&at) {
                let cells = [
                    "(padding)".into(),
                    end.to_string(),
                    format!("{} unused", next - end),
                ];
                columns.push(cells.into_iter().chain([
                    String::new(),
                    String::new(),
                    mark(fault == Fault::Members),
                ]));
            }
        }
        for (total, &device) in group.totals.iter().zip(&findings.totals) {
            let name = format!("({})", total.fault.noun());
            let rust = total.rust as u64;
            columns.push([
                name,
                String::new(),
                rust.to_string(),
                String::new(),
                device.to_string(),
                mark(rust != device),
            ]);
        }
        let row = row.map(|at| (&group.rows[at], &findings.rows[at]));
        let device = row
            .map(|(row, found)| self.device(row, found))
            .unwrap_or_default();
        let field = match row {
            // The one row of a type's first group is the type itself.
            Some((row, _)) if is_list || index > 0 => format!("{}{}", group.path, row.name),
            _ => group.path.trim_end_matches('.').into(),
        };
        Report {
            field,
            table: columns.to_string(),
            cure: cure(self.dialect, fault, row, &device),
        }
    }

    /// What the table says of a row's C type.
    fn device(&self, row: &Row, found: &Found) -> String {
        let Some(declared) = &row.declared else {
            let is_absent = found.has(Fault::Missing) || found.has(Fault::Count);
            return match (&*found.c_type, is_absent) {
                (_, true) => "none".into(),
                ("", _) => "any one member".into(),
                (c_type, _) => c_type.into(),
            };
        };
        let spelling = declared
            .around(self.dialect, &declared.base)
            .replace("__", "");
        let mut words = format!("{spelling} {}", declared.name).replace("* ", "*");
        if !found.c_type.is_empty() && found.c_type != declared.base {
            words += &format!(" ({})", found.c_type);
        }
        words
    }
}
