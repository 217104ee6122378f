//! Reads the kernels and the debug sections out of the PTX that NVRTC writes.

use std::iter;

/// The head of one kernel.
pub(super) struct Entry<'a> {
    pub symbol: &'a str,
    /// The number of its parameters.
    pub parameters: usize,
}

/// The kernels that `ptx` defines.
pub(super) fn entries(ptx: &str) -> impl Iterator<Item = Entry<'_>> {
    let mut lines = ptx.lines();
    iter::from_fn(move || {
        let (symbol, rest) = lines.find_map(entry_head)?;
        // Each parameter has a line of its own.
        let list = lines.clone().take_while(|line| !line.starts_with(')'));
        let parameters = if rest.contains(')') { 0 } else { list.count() };
        Some(Entry { symbol, parameters })
    })
}

/// Splits a line like `.visible .entry scale(` into the symbol and the text after the parenthesis.
fn entry_head(line: &str) -> Option<(&str, &str)> {
    let linkages = [".visible ", ".weak ", ""];
    let mut definitions = linkages.iter().filter_map(|word| line.strip_prefix(word));
    let head = definitions.find_map(|rest| rest.strip_prefix(".entry "))?;
    head.split_once('(')
}

/// Assembles the section `name`, which PTX spells as lines like `.b8 1,17` and `.b64 label`.
///
/// A label becomes zero. The only label that the reader follows is the start of `.debug_abbrev`,
/// for which zero is right.
pub(super) fn section(ptx: &str, name: &str) -> Option<Vec<u8>> {
    let mut lines = ptx.lines().map(str::trim);
    lines.find(|line| line.split_whitespace().eq([".section", name]))?;
    let mut bytes = Vec::new();
    for line in lines.take_while(|line| *line != "}") {
        let Some(data) = line.strip_prefix(".b") else {
            continue;
        };
        let (bits, values) = data.split_once(char::is_whitespace)?;
        let width = bits.parse::<usize>().ok()? / 8;
        for value in values.split(',') {
            let number = value.trim().parse::<i128>().unwrap_or(0);
            bytes.extend(number.to_le_bytes().get(..width)?);
        }
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::{entries, section};

    #[test]
    fn only_defined_kernels_are_listed() {
        let ptx = "// .entry comment(\n.extern .entry elsewhere(\n)\n\
                   .visible .entry none()\n{\n}\n\
                   .func helper(\n\t.param .b32 x\n)\n\
                   .weak .entry two(\n\t.param .u64 a,\n\t.param .u8 b\n)\n{\n}\n\
                   .entry private(\n\t.param .u64 a\n)\n";
        let found: Vec<_> = entries(ptx)
            .map(|entry| (entry.symbol, entry.parameters))
            .collect();
        assert_eq!(found, [("none", 0), ("two", 2), ("private", 1)]);
    }

    #[test]
    fn a_section_ends_at_its_brace() {
        let ptx = "\t.section\t.debug_info\n\t{\n.b32 258\n.b8 1,255\n.b16 label\n\n\t}\n\
                   \t.section\t.debug_abbrev\n\t{\n.b8 7\n\t}\n";
        assert_eq!(
            section(ptx, ".debug_info").unwrap(),
            [2, 1, 0, 0, 1, 255, 0, 0]
        );
        assert_eq!(section(ptx, ".debug_abbrev").unwrap(), [7]);
        assert_eq!(section(ptx, ".debug_str"), None);
    }
}
