//! Reads figures from the tables of a Markdown page.

use crate::Result;

pub struct Table<'a> {
    heading: &'a str,
    columns: Vec<&'a str>,
    rows: Vec<&'a str>,
}

impl<'a> Table<'a> {
    /// The first table under `heading`.
    pub fn under(page: &'a str, heading: &'a str) -> Result<Self> {
        let mut lines = page
            .lines()
            .skip_while(|line| {
                line.rsplit_once("## ")
                    .is_none_or(|(_, text)| text != heading)
            })
            .skip(1)
            .take_while(|line| !line.starts_with("##"))
            .skip_while(|line| !line.starts_with('|'))
            .map_while(|line| line.strip_prefix("| ").or(line.strip_prefix('|')));
        let header = lines.next().ok_or(format!("no table under `{heading}`"))?;
        Ok(Self {
            heading,
            columns: header.split('|').map(str::trim).collect(),
            rows: lines.skip(1).collect(),
        })
    }

    /// The figure in `column` of the one row whose text starts with `start`.
    pub fn figure(&self, start: &str, column: &str) -> Result<f64> {
        let heading = self.heading;
        let figures = self.rows.iter().zip(self.column(column)?);
        let mut matches = figures.filter(|(row, _)| row.starts_with(start));
        match (matches.next(), matches.next()) {
            (Some((_, Some(figure))), None) => Ok(figure),
            _ => Err(format!("`{heading}` needs one figure at `{start}`, `{column}`").into()),
        }
    }

    /// The figure of each row in the column `name`.
    pub fn column(&self, name: &str) -> Result<Vec<Option<f64>>> {
        let index = self.columns.iter().position(|column| *column == name);
        let index = index.ok_or(format!("`{}` has no column `{name}`", self.heading))?;
        let cells = self.rows.iter().map(|row| row.split('|').nth(index));
        Ok(cells.map(|cell| cell.and_then(figure_in)).collect())
    }
}

/// The ratio in `cell` if it has one, as `2.19 (0.87×)` does, and otherwise its first number.
fn figure_in(cell: &str) -> Option<f64> {
    let cell = cell.replace([',', '*', '(', ')'], "");
    let mut words = cell.split_whitespace();
    let ratio = words.clone().find_map(|word| word.strip_suffix('×'));
    ratio.or(words.next())?.parse().ok()
}
