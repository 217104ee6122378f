//! Scans C and C++ source without parsing it or expanding its macros.
//!
//! The results are estimates. Every function accepts any text, including text that is not C.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use crate::declare::names::is_identifier_char;
use crate::declare::tokens::skip_comment_or_literal;

/// How many uses of a function's name an [`Outline`] keeps. This bounds its running time.
const MAX_CANDIDATES: usize = 16;

/// Replaces each comment, string literal and character literal in `source` with a space.
fn strip_comments_and_literals(mut source: &str) -> String {
    let mut code = String::new();
    while let Some(start) = source.find(['/', '"', '\'']) {
        let (before, rest) = source.split_at(start);
        let (kept, after) = match skip_comment_or_literal(before, rest) {
            Some(after) => (" ", after),
            None => rest.split_at(1),
        };
        code.extend([before, kept]);
        source = after;
    }
    code + source
}

/// `source` without its comments and literals, and with its continued lines joined.
pub(super) fn plain_code(source: &str) -> String {
    let mut joined = String::new();
    for line in source.trim_start_matches('\u{feff}').lines() {
        // Compilers allow white space after the backslash.
        match line.trim_end().strip_suffix('\\') {
            Some(start) => joined += start,
            None => joined.extend([line, "\n"]),
        }
    }
    strip_comments_and_literals(&joined)
}

/// The places in a source where a function may be declared: each `name(` that follows white space.
pub(super) struct Outline {
    /// The source without its comments and literals.
    code: String,
    /// For each name, the positions in `code` just after its parentheses open.
    openings: BTreeMap<String, Vec<usize>>,
}

impl Outline {
    pub fn new(source: &str) -> Self {
        let code = strip_comments_and_literals(source);
        let mut openings = BTreeMap::<_, Vec<_>>::new();
        for (position, _) in code.match_indices('(') {
            let before = code[..position].trim_end();
            let before_name = before.trim_end_matches(is_identifier_char);
            if before_name.ends_with(char::is_whitespace) {
                let name = &before[before_name.len()..];
                let positions = openings.entry(name.into()).or_default();
                if positions.len() < MAX_CANDIDATES {
                    positions.push(position + 1);
                }
            }
        }
        Self { code, openings }
    }

    /// For each `name(..)`, the text between the parentheses and the text after them.
    pub fn parameter_lists(&self, name: &str) -> impl Iterator<Item = (&str, &str)> {
        let positions = self.openings.get(name).into_iter().flatten();
        positions.filter_map(|&start| split_at_closing_parenthesis(&self.code[start..]))
    }
}

/// Splits `text`, which follows a `(`, around the matching `)`.
fn split_at_closing_parenthesis(text: &str) -> Option<(&str, &str)> {
    let mut depth = 1_isize;
    text.split_once(|letter| {
        depth += isize::from(letter == '(') - isize::from(letter == ')');
        depth == 0
    })
}

/// Splits a parameter list at the commas that are outside all brackets.
pub(super) fn split_parameters(list: &str) -> impl Iterator<Item = &str> {
    let mut open_brackets = 0_usize;
    list.split(move |letter| {
        match letter {
            '(' | '[' | '{' => open_brackets += 1,
            ')' | ']' | '}' => open_brackets = open_brackets.saturating_sub(1),
            _ => {}
        }
        letter == ',' && open_brackets == 0
    })
}

/// The largest number of operators in one expression of `source`.
///
/// Each element of an initialiser list counts as an expression of its own, so a table may have any
/// length.
pub(crate) fn longest_expression(source: &str) -> usize {
    let code = plain_code(source);
    let mut counter = OperatorCounter::default();
    for line in code.lines() {
        line.bytes().for_each(|byte| counter.read(byte));
        // A directive ends with its line. A table inside a macro therefore counts as a list too.
        if line.trim_start().starts_with('#') {
            counter.restart();
        }
    }
    counter.longest
}

/// Counts operators in two ways, because a comma may be an operator or may separate the elements of
/// a list. Only the end tells which: a statement ends in `;`, and a list does not.
#[derive(Default)]
struct OperatorCounter {
    longest: usize,
    /// The operators since the last comma.
    in_element: usize,
    /// The operators and commas since the start of the statement or list.
    in_statement: usize,
}

impl OperatorCounter {
    fn read(&mut self, byte: u8) {
        match byte {
            b';' => {
                self.longest = self.longest.max(self.in_statement);
                self.restart();
            }
            b'{' | b'}' | b'#' => self.restart(),
            b',' => {
                self.in_element = 0;
                self.in_statement += 1;
            }
            _ if b"+-*/%&|^~!<>=?([".contains(&byte) => {
                self.in_element += 1;
                self.in_statement += 1;
                self.longest = self.longest.max(self.in_element);
            }
            _ => {}
        }
    }

    fn restart(&mut self) {
        self.in_element = 0;
        self.in_statement = 0;
    }
}
