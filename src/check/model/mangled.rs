//! Turns mangled names back into C++.
//!
//! A demangler writes for people, and some of what it writes is not C++. The text from here names
//! the same thing in the source, unless nothing can, as with the type of a lambda.

use alloc::string::String;
use core::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

use crate::declare::names::is_identifier_char;

/// The start of the namespace that the compiler invents for a `static` function, where that is an
/// argument of a template.
const INTERNAL: &str = "_INTERNAL_";

/// The longest demangled text. A symbol can refer to its own earlier parts, so the text can double
/// with every few bytes of the symbol.
const MAX_TEXT_BYTES: usize = 1 << 20;

/// A function, as its symbol spells it.
#[derive(Debug)]
pub struct Function {
    /// The name, such as `sim::advance<float, 3>`.
    pub path: String,
    /// The types of the parameters, such as `float*, int`.
    pub list: String,
}

impl Function {
    /// `None` unless `symbol` is the mangled name of a function.
    pub fn read(symbol: &str) -> Option<Self> {
        let parsed = parse(symbol)?;
        let spell = |options| Some(as_source(&text_of(&parsed, options)?));
        let options = DemangleOptions::new().no_return_type();
        let whole = spell(options)?;
        let path = spell(options.no_params())?;
        let list = whole.strip_prefix(&path)?.strip_prefix('(')?;
        let list = list.strip_suffix(')')?.into();
        Some(Self { path, list })
    }
}

/// The C++ for a `mangled` type, such as `N3sim4BodyE`, or for the symbol of a variable.
pub fn type_name(mangled: &str) -> Option<String> {
    let parsed = Symbol::new(mangled).ok()?;
    Some(as_source(&text_of(&parsed, DemangleOptions::new())?))
}

/// Demangles `name`, if it is mangled. The result is not C++, but it is the same in every build of
/// a source. A symbol need not be, as it may hold an id for the build.
pub(crate) fn demangled(name: &str) -> String {
    let text = parse(name).and_then(|parsed| text_of(&parsed, DemangleOptions::new()));
    text.map_or_else(|| name.into(), |text| without_internal_namespaces(&text))
}

/// Whether `symbol` holds an id for the build, as it does if anything in it is in an unnamed
/// namespace or is a `static` function.
pub(crate) fn has_build_id(symbol: &str) -> bool {
    parse(symbol).is_some() && (symbol.contains("_GLOBAL__N_") || symbol.contains(INTERNAL))
}

fn parse(symbol: &str) -> Option<Symbol<&str>> {
    // Without the prefix, a plain name such as `f` would be read as the mangled type `float`.
    Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()
}

/// What the demangler writes for `parsed`, unless it fails or the text is too long.
fn text_of(parsed: &Symbol<&str>, options: DemangleOptions) -> Option<String> {
    let mut text = BoundedText(String::new());
    parsed.structured_demangle(&mut text, &options).ok()?;
    Some(text.0)
}

/// A text that refuses to grow beyond [`MAX_TEXT_BYTES`].
struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.0.len() + more.len() > MAX_TEXT_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(more)
    }
}

fn as_source(demangled: &str) -> String {
    let text = without_internal_namespaces(demangled)
        .replace("(anonymous namespace)::", "")
        .replace("[abi:cxx11]", "");
    let mut source = String::new();
    for piece in without_signatures(&text).split_inclusive(|letter| !is_identifier_char(letter)) {
        let word = piece.trim_end_matches(|letter| !is_identifier_char(letter));
        source += match word {
            "restrict" if source.ends_with(' ') && source.contains('*') => "__restrict__",
            word => word,
        };
        source += &piece[word.len()..];
    }
    source
}

fn without_internal_namespaces(text: &str) -> String {
    let mut kept = String::new();
    for part in text.split_inclusive("::") {
        let path = part.strip_suffix("::").unwrap_or("");
        let before = path.trim_end_matches(is_identifier_char);
        let is_internal = path[before.len()..].starts_with(INTERNAL);
        kept += if is_internal { before } else { part };
    }
    kept
}

/// Turns `&op(float)` into `&op`, where the address of a function is an argument of a template.
fn without_signatures(text: &str) -> String {
    let mut kept = String::new();
    // The number of angle brackets that are open in the name after an `&`.
    let mut in_address = None;
    // The number of parentheses that are open in the list that is being dropped.
    let mut in_list = 0;
    for letter in text.chars() {
        match (letter, in_address) {
            ('(', _) if in_list > 0 => in_list += 1,
            (')', _) if in_list > 0 => {
                in_list -= 1;
                continue;
            }
            _ if in_list > 0 => {}
            ('&', None) if kept.ends_with('<') || kept.ends_with(", ") => in_address = Some(0),
            ('(', Some(0)) => {
                in_address = None;
                in_list = 1;
            }
            (',' | '>', Some(0)) => in_address = None,
            ('<', Some(open)) => in_address = Some(open + 1),
            ('>', Some(open)) => in_address = Some(open - 1),
            _ => {}
        }
        if in_list == 0 {
            kept.push(letter);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use alloc::format;

    use super::*;

    #[test]
    fn a_symbol_whose_text_doubles_with_each_parameter_stays_mangled() {
        let symbol = |earlier: &str| {
            let pairs = earlier.chars().map(|it| format!("S_IS{it}_S{it}_E"));
            format!("_Z1f1AIiiE{}", String::from_iter(pairs))
        };
        assert_eq!(
            demangled(&symbol("0")),
            "f(A<int, int>, A<A<int, int>, A<int, int> >)"
        );
        let long = symbol("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        assert_eq!(demangled(&long), long);
    }
}
