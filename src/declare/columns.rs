//! Sets text in aligned columns.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

/// A table of text, which `Display` writes. A column with nothing under its heading is left out.
pub(crate) struct Columns {
    /// The first row holds the headings.
    rows: Vec<Vec<String>>,
    /// The indices of the columns that are aligned to the right.
    right_aligned: &'static [usize],
}

impl Columns {
    pub fn new(headings: &[&str], right_aligned: &'static [usize]) -> Self {
        let headings = headings.iter().copied().map(String::from).collect();
        Self {
            rows: vec![headings],
            right_aligned,
        }
    }

    /// Adds a row. It may have fewer cells than there are headings.
    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// The cells of one column, starting with its heading.
    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        let rows = self.rows.iter();
        rows.map(move |row| row.get(column).map_or("", String::as_str))
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width_of = |cell: &str| cell.chars().count();
        let mut lines = vec![String::new(); self.rows.len()];
        for column in 0..self.rows[0].len() {
            if self.cells(column).skip(1).all(str::is_empty) {
                continue;
            }
            let width = self.cells(column).map(width_of).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(self.cells(column)) {
                let padding = " ".repeat(width - width_of(cell));
                if self.right_aligned.contains(&column) {
                    line.extend([&padding, cell, "  "]);
                } else {
                    line.extend([cell, &padding, "  "]);
                }
            }
        }
        for line in lines {
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
