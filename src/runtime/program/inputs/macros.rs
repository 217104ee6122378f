//! Follows a computed `#include` through the definitions of its macros.
//!
//! Which definition is in force is not known, so every one is tried. Of the macros with parameters,
//! only those that put their argument in quotes are followed.

use std::collections::HashMap;

use super::directives::{HeaderName, split_identifier};
use crate::declare::names::is_identifier_char;

/// The most replacements that are made for one operand. This also ends a macro that names itself.
const MAX_REPLACEMENTS: usize = 256;

/// The longest chain of macros through which an argument gets its quotes, and the most definitions
/// of each.
const MAX_QUOTING_DEPTH: usize = 4;
const MAX_QUOTING_DEFINITIONS: usize = 4;

/// Every definition of every macro. Each starts right after the macro's name.
#[derive(Default)]
pub(super) struct Macros<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Macros<'a> {
    /// Adds the lines of [`Directives::definitions`](super::directives::Directives::definitions).
    pub fn add(&mut self, definitions: &'a str) {
        for (name, rest) in definitions.lines().map(split_identifier) {
            let known = self.0.entry(name).or_default();
            // More definitions than this are never followed.
            if known.len() <= MAX_REPLACEMENTS && !known.contains(&rest) {
                known.push(rest);
            }
        }
    }

    /// Every header that `operand` may name, or `None` if that cannot be told.
    pub fn expand(&self, operand: &str) -> Option<Vec<HeaderName>> {
        let (name, rest) = split_identifier(operand.trim());
        let argument = rest
            .trim()
            .strip_prefix('(')
            .and_then(|it| it.strip_suffix(')'));
        let Some(argument) = argument.filter(|_| self.quotes(name, MAX_QUOTING_DEPTH)) else {
            return self.replace(operand);
        };
        let mut headers = self.replace(&format!("<{}>", argument.trim()))?;
        for header in &mut headers {
            header.is_quoted = true;
        }
        // Quoting would escape these, and the others would end the name too early.
        let is_plain = |text: &str| !text.contains(['"', '\\', '(', ')', '<', '>']);
        (is_plain(argument) && headers.iter().all(|it| is_plain(&it.name))).then_some(headers)
    }

    /// Whether every definition of `name` is like `(x) #x`, or hands `x` on to such a macro.
    fn quotes(&self, name: &str, depth: usize) -> bool {
        let quotes = |definition: &&str| {
            let (parameter, body) = definition.strip_prefix('(')?.split_once(')')?;
            let (parameter, body) = (parameter.trim(), body.trim());
            if let Some(operand) = body.strip_prefix('#') {
                return Some(operand.trim() == parameter);
            }
            let (callee, rest) = split_identifier(body);
            let argument = rest.trim().strip_prefix('(')?.strip_suffix(')')?;
            Some(argument.trim() == parameter && self.quotes(callee, depth.checked_sub(1)?))
        };
        self.0.get(name).is_some_and(|definitions| {
            definitions.len() <= MAX_QUOTING_DEFINITIONS
                && definitions.iter().all(|it| quotes(it) == Some(true))
        })
    }

    /// Every header that `operand` may become when macros without parameters are replaced.
    fn replace(&self, operand: &str) -> Option<Vec<HeaderName>> {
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
