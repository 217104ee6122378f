//! Picks the cause of a mismatch, and shows the Rust side and the C side in one table.

use alloc::format;
use alloc::string::{String, ToString};

use super::findings::{Findings, GroupFindings, RowFindings};
use super::{Checks, Fault, Group, Row, cure};
use crate::declare::Columns;

/// The parts of a mismatch message.
pub(crate) struct Report {
    /// The path to the field or parameter at fault. Empty if the fault is with the whole.
    pub field: String,
    pub table: String,
    /// The most likely remedy.
    pub cure: String,
}

/// A table shows this many rows on either side of the row at fault.
const CONTEXT_ROWS: usize = 20;

impl Checks {
    /// Reports the first fault in the group at `index`, or in a group inside it.
    pub(super) fn first_fault(&self, findings: &Findings, index: usize) -> Option<Report> {
        let group = &self.groups[index];
        let found = findings.get(&index)?;
        let mut totals = group.totals.iter().zip(&found.totals);
        let total_fault = totals
            .find(|(total, in_c)| total.rust as u64 != **in_c)
            .map(|(total, _)| total.fault);
        // With the wrong number of parameters, the rows may be paired wrongly too.
        if total_fault == Some(Fault::Count) {
            return Some(self.report_group(index, found, Fault::Count));
        }
        for (position, (row, found_row)) in group.rows.iter().zip(&found.rows).enumerate() {
            let inside = row.inner.and_then(|at| self.first_fault(findings, at));
            match (inside, found_row.main_fault()) {
                // A fault inside a struct can change its alignment, and so explains its offset.
                (Some(report), None | Some(Fault::Offset)) => return Some(report),
                (_, Some(fault)) => return Some(self.report_row(index, found, position, fault)),
                (None, None) => {}
            }
        }
        total_fault.map(|fault| self.report_group(index, found, fault))
    }

    /// Reports a fault in the group at `index` as a whole.
    pub(super) fn report_group(&self, index: usize, found: &GroupFindings, fault: Fault) -> Report {
        let group = &self.groups[index];
        Report {
            field: group.path.trim_end_matches('.').into(),
            table: group.table(found, None, fault),
            cure: cure::for_group(self.dialect, fault),
        }
    }

    /// Reports a fault in the row at `position` of the group at `index`.
    fn report_row(
        &self,
        index: usize,
        found: &GroupFindings,
        position: usize,
        fault: Fault,
    ) -> Report {
        let group = &self.groups[index];
        let row = &group.rows[position];
        let found_row = &found.rows[position];
        // When a type is checked, the only row of the first group is that type and not a field.
        let field = if index == 0 && !group.is_parameter_list() {
            String::new()
        } else {
            format!("{}{}", group.path, row.name)
        };
        let c_type = c_type_cell(row, found_row);
        Report {
            field,
            table: group.table(found, Some(position), fault),
            cure: cure::for_row(self.dialect, fault, row, found_row, &c_type),
        }
    }
}

impl RowFindings {
    /// The fault to report. A wrong type wins over other faults, unless the order explains it.
    fn main_fault(&self) -> Option<Fault> {
        if self.has(Fault::Type) && !self.has(Fault::Order) {
            Some(Fault::Type)
        } else {
            self.faults.first().copied()
        }
    }
}

impl Group {
    fn is_parameter_list(&self) -> bool {
        self.totals.iter().any(|total| total.fault == Fault::Count)
    }

    /// The size of the struct in Rust. A variant and a parameter list have none.
    fn size(&self) -> Option<usize> {
        let total = self.totals.iter().find(|total| total.fault == Fault::Size);
        total.map(|total| total.rust)
    }

    /// Sets Rust and C side by side. With a `focus`, only the rows around that position are shown.
    fn table(&self, found: &GroupFindings, focus: Option<usize>, fault: Fault) -> String {
        let title = if self.is_parameter_list() {
            "parameter"
        } else {
            &self.title
        };
        let mut table = Columns::new(&[title, "offset", "Rust", "offset", "device", ""], &[1, 3]);
        let mut end = 0;
        for (position, (row, found_row)) in self.rows.iter().zip(&found.rows).enumerate() {
            end = end.max(row.offset.unwrap_or(0) + row.size);
            if focus.is_some_and(|focus| focus.abs_diff(position) > CONTEXT_ROWS) {
                continue;
            }
            table.push([
                row.name.clone(),
                number_cell(row.offset),
                row.rust.clone(),
                number_cell(found_row.offset),
                c_type_cell(row, found_row),
                arrow_cell(!found_row.faults.is_empty()),
            ]);
            let next_row = self.rows.get(position + 1);
            let next_start = next_row.map_or_else(|| self.size(), |next| next.offset);
            if let Some(next_start) = next_start.filter(|&start| start > end) {
                table.push([
                    "(padding)".into(),
                    end.to_string(),
                    format!("{} unused", next_start - end),
                    String::new(),
                    String::new(),
                    arrow_cell(fault == Fault::Members),
                ]);
            }
        }
        for (total, &in_c) in self.totals.iter().zip(&found.totals) {
            table.push([
                format!("({})", total.noun()),
                String::new(),
                total.rust.to_string(),
                String::new(),
                in_c.to_string(),
                arrow_cell(total.rust as u64 != in_c),
            ]);
        }
        table.to_string()
    }
}

fn number_cell(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

fn arrow_cell(is_wrong: bool) -> String {
    String::from(if is_wrong { "<-" } else { "" })
}

/// Describes a row's C type. An OpenCL parameter is shown as declared, and then with its typedefs
/// resolved.
fn c_type_cell(row: &Row, found: &RowFindings) -> String {
    let resolved = &found.c_type;
    if let Some(declared) = &row.declared {
        let c_type = declared.display_type().replace("__", "");
        let declaration = format!("{c_type} {}", declared.name).replace("* ", "*");
        if resolved.is_empty() || *resolved == declared.base {
            declaration
        } else {
            format!("{declaration} ({resolved})")
        }
    } else if found.has(Fault::Missing) || found.has(Fault::Count) {
        "none".into()
    } else if resolved.is_empty() {
        "any one member".into()
    } else {
        resolved.clone()
    }
}
