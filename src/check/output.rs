//! Reads the few facts that the checks need from a compiler's binaries and logs.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use bytemuck::pod_read_unaligned;

use super::Row;
use super::declared::POCL_PREFIX;
use super::log::{Severity, messages};

/// The file name of a part of a [`probe`](super::probe), without the part's number.
pub(super) const PART: &str = "devcopy_part";

/// Whether `binary` is empty, or is an ELF file or a fatbin that is shorter than its header says.
pub(crate) fn is_cut_short(binary: &[u8]) -> bool {
    minimum_length(binary).is_none_or(|minimum| minimum > binary.len() as u64)
}

/// The length that the header of `binary` implies. `None` if the header is incomplete or overflows.
fn minimum_length(binary: &[u8]) -> Option<u64> {
    let u16_at = |offset: usize| {
        let bytes = binary.get(offset..offset + 2)?;
        Some(u64::from(pod_read_unaligned::<u16>(bytes)))
    };
    let u64_at = |offset: usize| Some(pod_read_unaligned::<u64>(binary.get(offset..offset + 8)?));
    match binary {
        // A 64-bit, little-endian ELF file. Its header gives the start of each of two tables, the
        // size of an entry, and the number of entries.
        [0x7f, b'E', b'L', b'F', 2, 1, ..] => {
            let program_headers_end = u64_at(0x20)?.checked_add(u16_at(0x36)? * u16_at(0x38)?)?;
            let section_headers_end = u64_at(0x28)?.checked_add(u16_at(0x3a)? * u16_at(0x3c)?)?;
            Some(program_headers_end.max(section_headers_end))
        }
        // A fatbin.
        [0x50, 0xed, 0x55, 0xba, ..] => {
            let header_size = u16_at(6)?;
            let payload_size = u64_at(8)?;
            payload_size.checked_add(header_size)
        }
        _ => Some(1),
    }
}

/// What a compiler has said about one part of a probe.
#[derive(Default)]
pub(super) struct Reply {
    pub answers: Vec<u64>,
    /// The first line of each error that is no answer.
    pub errors: String,
}

impl Reply {
    /// Whether the errors say that a struct lacks the member which `row` names.
    pub fn lacks(&self, row: &Row) -> bool {
        let names = missing_members(&self.errors);
        row.c_name().is_some_and(|name| names.contains(name))
    }
}

/// Sorts the errors in the `log` of a probe by the probe's `parts`. The result ends with the last
/// part that the compiler has mentioned.
///
/// An error that mentions no part counts for the next one. An error in the source thereby spoils
/// the first part. The last part has nothing but an answer, so no earlier error counts for it.
pub(super) fn replies(log: &str, parts: usize) -> Vec<Reply> {
    let mut replies = Vec::<Reply>::new();
    let mut next = 0;
    for message in messages(log) {
        let heading = message.heading;
        if message.severity != Severity::Error || heading.contains("too many errors") {
            continue;
        }
        let numbers = revealed_numbers(heading);
        let named = match numbers.first() {
            Some(&part) => usize::try_from(part).ok(),
            None => message.lines.iter().find_map(|line| mentioned_part(line)),
        };
        let named = named.filter(|&part| part < parts);
        let is_before_last = next > 0 && next == parts - 1;
        let unnamed = next - usize::from(is_before_last);
        let part = named.unwrap_or(unnamed).min(parts - 1);
        if named.is_some() {
            next = next.max(part + 1);
        }
        replies.resize_with(replies.len().max(part + 1), Reply::default);
        let reply = &mut replies[part];
        if let [_, answers @ ..] = &numbers[..] {
            reply.answers.extend(answers);
        } else {
            reply.errors += &heading.replace(&format!("{PART}{part}"), "devcopy");
            reply.errors += "\n";
        }
    }
    replies
}

/// The numbers in an error that a probe has provoked to reveal them. Empty for any other error.
fn revealed_numbers(heading: &str) -> Vec<u64> {
    if heading.contains("'struct devcopy_answer'") {
        // Clang prints the number `n` as the type `char (*)[n + 1]`.
        let lengths = heading.split(")[").skip(1).filter_map(leading_number);
        lengths.filter_map(|length| length.checked_sub(1)).collect()
    } else if let Some((_, arguments)) = heading.split_once("\"devcopy_numbers<") {
        arguments.split(", ").filter_map(leading_number).collect()
    } else {
        Vec::new()
    }
}

/// The number of the first part whose file name is in `line`.
fn mentioned_part(line: &str) -> Option<usize> {
    leading_number(line.split_once(PART)?.1)?.try_into().ok()
}

fn leading_number(text: &str) -> Option<u64> {
    let digits = text.split(|letter: char| !letter.is_ascii_digit()).next()?;
    digits.parse().ok()
}

/// The names of the members that, by the `log` of Clang or NVRTC, some struct lacks.
pub(super) fn missing_members(log: &str) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for (phrase, quote) in [("no member named '", '\''), ("has no member \"", '"')] {
        for rest in log.split(phrase).skip(1) {
            let name = rest.split(quote).next().unwrap_or(rest);
            names.insert(name);
            names.extend(name.strip_prefix(POCL_PREFIX));
        }
    }
    names
}

#[cfg(all(test, feature = "opencl"))]
mod tests {
    use alloc::format;
    use alloc::vec::Vec;

    use super::replies;
    use crate::check::log::errors_first;

    #[test]
    fn an_error_without_a_place_spoils_no_answer() {
        let answer = |part: usize| {
            let types = format!("'struct devcopy_answer' vs 'void (char (*)[{}])'", part + 1);
            format!("error: devcopy_part{part}:2:1: {types}\n")
        };
        let unplaced = "error: <invalid loc>: initializer overrides prior initialization\n";
        for placed in ["", "error: devcopy_part3:1:1: missing braces\n"] {
            let log = answer(2) + placed + unplaced + &answer(4);
            let replies = replies(&errors_first(&log), 5);
            let spoilt: Vec<_> = replies.iter().map(|it| !it.errors.is_empty()).collect();
            assert_eq!(spoilt, [false, false, false, true, false], "{log}");
        }
    }
}
