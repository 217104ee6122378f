//! Follows a computed `#include` through the definitions of its macros.
//!
//! Which definition is in force is not known, so every one is tried. Macros with parameters are not
//! followed.

use std::collections::HashMap;

use super::directives::{HeaderName, split_identifier};
use crate::declare::names::is_identifier_char;

/// The most replacements that are made for one operand. This also ends a macro that names itself.
const MAX_REPLACEMENTS: usize = 256;

/// Every definition of every macro. Each starts right after the macro's name.
#[derive(Default)]
pub(super) struct Macros<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Macros<'a> {
    /// Adds the lines of [`Directives::definitions`](super::directives::Directives::definitions).
    pub fn add(&mut self, definitions: &'a str) {
        for (name, rest) in definitions.lines().map(split_identifier) {
            self.0.entry(name).or_default().push(rest);
        }
    }

    /// Every header that `operand` may name, or `None` if that cannot be told.
    pub fn expand(&self, operand: &str) -> Option<Vec<HeaderName>> {
        let mut headers = Vec::new();
        // Each text is final up to the position beside it.
        let mut pending = vec![(operand.trim().to_owned(), 0)];
        let mut replacements = 0;
        while let Some((text, done)) = pending.pop() {
            if text.contains("##") {
                return None;
            }
            let next_word = text[done..].find(is_identifier_char);
            let Some(start) = next_word.filter(|_| !text.starts_with('"')) else {
                let header = HeaderName::parse(&text);
                // Compilers differ in which blanks they keep between `<` and `>`.
                if (header.as_ref()).is_some_and(|it| !it.is_quoted && it.name.contains(' ')) {
                    return None;
                }
                headers.extend(header);
                continue;
            };
            let (before, rest) = text.split_at(done + start);
            let (word, after) = split_identifier(rest);
            let definitions = self.0.get(word).map_or(&[][..], Vec::as_slice);
            if definitions.is_empty() && may_be_predefined(word) {
                return None;
            }
            for definition in definitions {
                replacements += 1;
                if replacements > MAX_REPLACEMENTS {
                    return None;
                }
                if !definition.starts_with('(') {
                    let replaced = [before, definition.trim(), after].concat();
                    pending.push((replaced.trim_start().into(), before.len()));
                } else if after.contains('(') {
                    return None;
                }
            }
            // The macro may also be undefined here.
            let done = before.len() + word.len();
            pending.push((text, done));
        }
        Some(headers)
    }
}

/// Whether a compiler may define `word` itself.
fn may_be_predefined(word: &str) -> bool {
    let prefixes = ["__", "CL_", "cl_", "CUDA"];
    prefixes.iter().any(|prefix| word.starts_with(prefix)) || ["linux", "unix"].contains(&word)
}
