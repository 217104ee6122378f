//! Finds what the user has said about a kernel, a type or a place.

use std::sync::atomic::{AtomicBool, Ordering};

use devcopy::__import::is_type_name;
use glob::Pattern;

use crate::built_in::BuiltIn;
use crate::error::{Error, Result};

/// A kind of thing that C cannot say. `Import` has a method for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hint {
    Kernel,
    ReadOnly,
    Nullable,
    HostOnly,
    Element,
    Pixel,
    RustType,
    Opaque,
}

/// One hint, as the user has given it.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub hint: Hint,
    pub pattern: String,
    /// A type, or else empty.
    pub value: String,
}

/// A parameter or a member.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    /// Each name that C has for the kernel or the struct.
    pub owners: &'a [String],
    pub name: &'a str,
}

/// The statements of one import. They note whether they have applied to anything, in any file.
pub(crate) struct Hints<'a>(Vec<Rule<'a>>);

struct Rule<'a> {
    statement: &'a Statement,
    /// The pattern for the kernel or the struct of a place, if the place names one.
    owner: Option<Pattern>,
    name: Pattern,
    is_used: AtomicBool,
}

impl<'a> Hints<'a> {
    /// Fails if a pattern or a type is malformed.
    pub fn new(statements: &'a [Statement]) -> Result<Self> {
        statements
            .iter()
            .map(Rule::new)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The value of the last `hint` that matches `place`.
    pub fn for_place(&self, hint: Hint, place: Place<'_>) -> Option<&'a str> {
        self.last(hint, |rule| {
            let has_owner = |pattern| matches_any(pattern, place.owners);
            rule.name.matches(place.name) && rule.owner.as_ref().is_none_or(has_owner)
        })
    }

    /// The value of the last `hint` that matches one of the `names` of a kernel or a type.
    pub fn for_names(&self, hint: Hint, names: &[String]) -> Option<&'a str> {
        self.last(hint, |rule| matches_any(&rule.name, names))
    }

    pub fn has(&self, hint: Hint) -> bool {
        self.0.iter().any(|rule| rule.statement.hint == hint)
    }

    /// Fails if a statement has applied to nothing.
    pub fn check_all_used(&self) -> Result<()> {
        let unused = self.0.iter().find(|it| !it.is_used.load(Ordering::Relaxed));
        let Some(Statement { hint, pattern, .. }) = unused.map(|rule| rule.statement) else {
            return Ok(());
        };
        let subject = match hint {
            Hint::Kernel => "kernel",
            Hint::ReadOnly => "pointer that could be read-only",
            Hint::Nullable => "pointer that could be null",
            Hint::HostOnly => "member that could be host-only",
            Hint::Element => "`void *` that could take an element type",
            Hint::Pixel => "image that could take a pixel type",
            Hint::RustType => "type that a Rust type could stand for",
            Hint::Opaque => "struct or union that could be opaque",
        };
        Err(Error::Invalid(format!(
            "`{pattern}` matches no {subject}: use the names that C has, of something that an \
             imported kernel reaches"
        )))
    }

    fn last(&self, hint: Hint, is_match: impl Fn(&Rule<'_>) -> bool) -> Option<&'a str> {
        let mut value = None;
        let rules = self.0.iter().filter(|rule| rule.statement.hint == hint);
        for rule in rules.filter(|rule| is_match(rule)) {
            rule.is_used.store(true, Ordering::Relaxed);
            value = Some(rule.statement.value.as_str());
        }
        value
    }
}

impl<'a> Rule<'a> {
    fn new(statement: &'a Statement) -> Result<Self> {
        let Statement {
            hint,
            pattern,
            value,
        } = statement;
        let flaw = match hint {
            Hint::Element if !is_element(value) => Some("name of a C type or of a Rust number"),
            Hint::Pixel | Hint::RustType if !is_rust_type(value) => Some("Rust type"),
            _ => None,
        };
        if let Some(expected) = flaw {
            return Err(Error::Invalid(format!(
                "{value:?}, which is given for `{pattern}`, is no {expected}"
            )));
        }
        let compile = |part: &str| {
            Pattern::new(&without_spaces(part)).map_err(|error| {
                Error::Invalid(format!("{pattern:?} is no pattern: {}", error.msg))
            })
        };
        let is_place = !matches!(hint, Hint::Kernel | Hint::RustType | Hint::Opaque);
        let (owner, name) = match pattern.rsplit_once('.').filter(|_| is_place) {
            Some((owner, name)) => (Some(compile(owner)?), name),
            None => (None, pattern.as_str()),
        };
        Ok(Self {
            statement,
            owner,
            name: compile(name)?,
            is_used: AtomicBool::new(false),
        })
    }
}

/// Whether `text` names a type and holds no other code. C's numbers may have several words.
fn is_element(text: &str) -> bool {
    let is_word = |word| ["signed", "unsigned", "char", "short", "int", "long"].contains(&word);
    is_type_name(text) || text.split(' ').all(is_word) || BuiltIn::in_rust(text).is_some()
}

/// Whether `text` is a type, with no comment that would hide the code after it. The parser skips a
/// byte order mark, but only at the start of its input.
fn is_rust_type(text: &str) -> bool {
    syn::parse_str::<syn::Type>(text).is_ok() && !text.contains(['/', '\u{feff}'])
}

fn matches_any(pattern: &Pattern, names: &[String]) -> bool {
    names.iter().any(|it| pattern.matches(&without_spaces(it)))
}

/// C++ can write one name with or without spaces between its template arguments.
fn without_spaces(text: &str) -> String {
    text.replace(' ', "")
}

#[cfg(test)]
mod tests {
    use super::is_rust_type;

    #[test]
    fn a_type_has_no_byte_order_mark() {
        assert!(is_rust_type("u8"));
        assert!(!is_rust_type("\u{feff}u8"));
    }
}
