//! Splits code into tokens, and notes where each macro is defined.
//!
//! No condition is evaluated, except that `#if 0` is dropped. So a macro may have several
//! definitions in one place.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::iter;

// Each of these tokens stands for a whole directive.
pub(super) const IF: &str = "#if";
pub(super) const ELSE: &str = "#else";
pub(super) const END_IF: &str = "#endif";
/// Stands for any text that is not known: a header, or a macro that could not be expanded.
pub(super) const INCLUDE: &str = "#include";

/// The tokens of several characters that matter here, each with its usual spelling.
const PUNCTUATORS: [(&str, &str); 10] = [
    ("%:%:", "##"),
    ("%:", "#"),
    ("<%", "{"),
    ("%>", "}"),
    ("<::", "<"),
    ("<:", "["),
    (":>", "]"),
    ("##", "##"),
    ("::", "::"),
    ("...", "..."),
];

/// Splits off the first identifier, number or punctuator of `code`.
fn split_token(code: &str) -> Option<(&str, &str)> {
    let code = code.trim_start();
    let first = code.chars().next()?;
    if is_word_letter(first) {
        let end = code.find(|letter| !is_word_letter(letter));
        return Some(code.split_at(end.unwrap_or(code.len())));
    }
    let mut punctuators = PUNCTUATORS.into_iter();
    let found = punctuators.find_map(|(text, token)| Some((token, code.strip_prefix(text)?)));
    Some(found.unwrap_or(code.split_at(first.len_utf8())))
}

fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        let token;
        (token, code) = split_token(code)?;
        Some(token)
    })
}

pub(super) fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| is_word_letter(first) && !first.is_numeric())
}

fn is_balanced(tokens: &[&str], open: &str, close: &str) -> bool {
    let count = |mark| tokens.iter().filter(|&&token| token == mark).count();
    count(open) == count(close)
}

/// The position of a token among those of one text.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub text: usize,
    pub token: usize,
}

/// One `#define`.
pub(super) struct Definition<'a> {
    /// `None` for a macro without parentheses.
    pub parameters: Option<Vec<&'a str>>,
    /// Whether the last parameter takes all the remaining arguments.
    pub is_variadic: bool,
    pub body: Vec<&'a str>,
    start: Place,
    /// The position of the `#undef` in the same text.
    end: Option<usize>,
    /// Whether other texts may see the definition.
    is_shared: bool,
}

impl<'a> Definition<'a> {
    /// `rest` is the text after the macro's name.
    fn parse(rest: &'a str, start: Place) -> Self {
        let (list, body) = match rest.strip_prefix('(').and_then(|it| it.split_once(')')) {
            Some((list, body)) => (Some(list), body),
            None => (None, rest),
        };
        let name = |parameter| match tokens(parameter).next()? {
            "..." => Some("__VA_ARGS__"),
            name => Some(name),
        };
        Self {
            parameters: list.map(|list| list.split(',').filter_map(name).collect()),
            is_variadic: list.is_some_and(|list| list.contains("...")),
            body: tokens(body).collect(),
            start,
            end: None,
            is_shared: true,
        }
    }

    /// Whether the definition may be in force at `place`.
    pub fn reaches(&self, place: Place) -> bool {
        if place.text != self.start.text {
            return self.is_shared;
        }
        self.start.token <= place.token && self.end.is_none_or(|end| place.token < end)
    }

    /// Whether the macro could be an integer, and cannot upset the text around its use.
    fn is_value(&self) -> bool {
        let is_of_statement = |token: &&str| ["{", "}", ";", "#"].contains(token);
        self.parameters.is_none()
            && !self.body.is_empty()
            && is_balanced(&self.body, "(", ")")
            && is_balanced(&self.body, "[", "]")
            && !self.body.iter().any(is_of_statement)
    }
}

/// All the definitions of each macro, in any branch of any text.
pub(super) struct Macros<'a> {
    by_name: BTreeMap<&'a str, Vec<Definition<'a>>>,
    /// Whether a `pop_macro` may bring back what an `#undef` has ended.
    may_return: bool,
}

impl<'a> Macros<'a> {
    /// No macros yet, for a source that consists of `texts`.
    pub fn new(texts: &[&str]) -> Self {
        Self {
            by_name: BTreeMap::new(),
            may_return: texts.iter().any(|text| text.contains("pop_macro")),
        }
    }

    /// Takes the definitions from `code`, and returns its other tokens. `text` numbers the code,
    /// which has no comments, no literals and no spliced lines.
    pub fn scan(&mut self, text: usize, code: &'a str) -> Vec<&'a str> {
        let mut all = Vec::new();
        // Where each branch starts that has not ended.
        let mut branches = Vec::new();
        // The number of those branches around an `#if 0`, while its own branch lasts.
        let mut dead_depth = None;
        let mut last_include = None;
        for line in code.lines() {
            let directive = split_token(line).filter(|&(first, _)| first == "#");
            let Some((directive, rest)) = directive.and_then(|(_, rest)| split_token(rest)) else {
                all.extend(tokens(line).take_while(|_| dead_depth.is_none()));
                continue;
            };
            let token = all.len();
            match (directive, split_token(rest)) {
                ("if" | "ifdef" | "ifndef", _) => {
                    if rest.trim() == "0" {
                        dead_depth.get_or_insert(branches.len());
                    }
                    all.push(IF);
                    branches.push(all.len());
                }
                ("else" | "elif" | "elifdef" | "elifndef" | "endif", _) => {
                    branches.pop();
                    dead_depth.take_if(|depth| *depth == branches.len());
                    if directive == "endif" {
                        all.push(END_IF);
                    } else {
                        all.push(ELSE);
                        branches.push(all.len());
                    }
                }
                _ if dead_depth.is_some() => {}
                ("include" | "include_next" | "import", _) => {
                    last_include = Some(token);
                    all.push(INCLUDE);
                }
                ("define", Some((name, rest))) if is_word(name) => {
                    let definition = Definition::parse(rest, Place { text, token });
                    self.by_name.entry(name).or_default().push(definition);
                }
                ("undef", Some((name, _))) if !self.may_return => {
                    let branch = branches.last().copied().unwrap_or(0);
                    self.undefine(name, Place { text, token }, branch, last_include);
                }
                _ => {}
            }
        }
        all
    }

    /// Ends the definitions of `name` that an `#undef` at `place` is certain to end: those in its
    /// own branch, which starts at the position `branch`.
    fn undefine(&mut self, name: &str, place: Place, branch: usize, last_include: Option<usize>) {
        let is_ended = |it: &&mut Definition<'_>| {
            it.start.text == place.text && it.start.token >= branch && it.end.is_none()
        };
        let latest_first = self.by_name.get_mut(name).into_iter().flatten().rev();
        for definition in latest_first.take_while(is_ended) {
            definition.end = Some(place.token);
            definition.is_shared = last_include >= Some(definition.start.token);
        }
    }

    pub fn definitions(&self, name: &str) -> &[Definition<'a>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The names of the macros that could be integers.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        let is_value = |(_, all): &(_, &Vec<_>)| all.iter().all(Definition::is_value);
        self.by_name.iter().filter(is_value).map(|(&name, _)| name)
    }
}
