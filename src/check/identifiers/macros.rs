//! Splits code into tokens, and finds the words that each macro can expand to.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::iter;

/// The most words that are followed from one use of a macro. This bounds the running time.
const MAX_WORDS: usize = 1 << 14;

/// The identifiers, the numbers and the other single characters of `code`.
pub(super) fn tokens(mut code: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        code = code.trim_start();
        let first = code.chars().next()?;
        let word_end = code
            .find(|letter| !is_word_letter(letter))
            .unwrap_or(code.len());
        let (token, rest) = code.split_at(word_end.max(first.len_utf8()));
        code = rest;
        Some(token)
    })
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| is_word_letter(first) && !first.is_numeric())
}

/// One `#define`.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// `None` for a macro without parentheses.
    parameters: Option<Vec<&'a str>>,
    pub body: Vec<&'a str>,
}

impl<'a> Definition<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let rest = directive.strip_prefix("define")?.trim_start();
        let name = tokens(rest).next().filter(|name| is_word(name))?;
        let rest = &rest[name.len()..];
        let (parameters, body) = match rest.strip_prefix('(') {
            Some(rest) => {
                let (list, body) = rest.split_once(')')?;
                (Some(tokens(list).filter(|it| is_word(it)).collect()), body)
            }
            None => (None, rest),
        };
        let body = tokens(body).collect();
        Some(Self {
            name,
            parameters,
            body,
        })
    }

    /// Whether the macro could be an integer, and cannot upset the text around its use.
    fn is_value(&self) -> bool {
        let count = |mark| self.body.iter().filter(|&&token| token == mark).count();
        let is_balanced = count("(") == count(")") && count("[") == count("]");
        let has_statement = self
            .body
            .iter()
            .any(|token| ["{", "}", ";", "#"].contains(token));
        self.parameters.is_none() && !self.body.is_empty() && is_balanced && !has_statement
    }

    /// The words that the macro pastes before and after its parameters, as `OP_` in `OP_ ## name`.
    fn affixes(&self) -> impl Iterator<Item = (String, String)> {
        let is_parameter = |token: &str| self.parameters.iter().flatten().any(|&it| it == token);
        self.body
            .windows(4)
            .filter_map(move |tokens| match *tokens {
                [before, "#", "#", _] if is_word(before) && !is_parameter(before) => {
                    Some((before.into(), String::new()))
                }
                _ => None,
            })
    }
}

/// All the definitions of each macro, in any branch of any file.
pub(super) struct Macros<'a>(BTreeMap<&'a str, Vec<Definition<'a>>>);

/// What a macro can expand to, through any other macros.
#[derive(Default)]
pub(super) struct Expansion<'a> {
    /// The words that are no macros.
    pub words: Vec<&'a str>,
    /// Whether it can also expand to other words.
    pub is_open: bool,
    pub affixes: Vec<(String, String)>,
}

impl<'a> Macros<'a> {
    pub fn of(codes: &'a [String]) -> Self {
        let mut macros = BTreeMap::<_, Vec<_>>::new();
        for definition in codes
            .iter()
            .flat_map(|code| code.lines())
            .filter_map(Definition::parse)
        {
            macros.entry(definition.name).or_default().push(definition);
        }
        Self(macros)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The names of the macros that could be integers.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        let values = self
            .0
            .iter()
            .filter(|(_, all)| all.iter().all(Definition::is_value));
        values.map(|(&name, _)| name)
    }

    /// Expands the macro `name`. The macros in `seen` are left out, and are added to it.
    pub fn expand(&self, name: &'a str, seen: &mut BTreeSet<&'a str>) -> Expansion<'a> {
        let mut expansion = Expansion::default();
        let mut pending = Vec::from([name]);
        while let Some(word) = pending.pop() {
            if !seen.insert(word) {
                continue;
            }
            let Some(definitions) = self.0.get(word) else {
                expansion.words.push(word);
                continue;
            };
            for definition in definitions {
                let body = &definition.body;
                expansion.is_open |= body.windows(2).any(|pair| pair == ["#", "#"]);
                expansion.affixes.extend(definition.affixes());
                pending.extend(body.iter().rev().filter(|token| is_word(token)));
            }
            if seen.len() > MAX_WORDS {
                expansion.is_open = true;
                break;
            }
        }
        expansion
    }
}
