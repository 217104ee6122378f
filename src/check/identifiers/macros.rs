//! Splits code into tokens, and finds the words that each macro can expand to.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::iter;

/// The most words that are followed from one use of a macro. This bounds the running time.
const MAX_WORDS: usize = 1 << 14;

/// The most tokens in the arguments, or in all the bodies, of a macro whose pasting is followed.
const MAX_PASTED_TOKENS: usize = 256;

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

    fn pastes(&self) -> bool {
        self.body.windows(2).any(|pair| pair == ["#", "#"])
    }

    /// The words of the body, with `arguments` in the operands of `##`. `None` unless each such
    /// argument is at most one token.
    fn pasted_words(&self, arguments: &[&[&'a str]]) -> Option<Vec<String>> {
        let parameters = self.parameters.as_ref();
        let parameters = parameters.filter(|all| all.len() == arguments.len())?;
        let position = |token| parameters.iter().position(|&name| name == token);
        let operand = |token: &'a str| match position(token).map(|at| arguments[at]) {
            None => (!token.starts_with("__VA_")).then_some(token),
            Some(argument) => (argument.len() < 2).then(|| *argument.first().unwrap_or(&"")),
        };
        let mut words = Vec::new();
        let mut rest = &self.body[..];
        while let [first, after @ ..] = rest {
            rest = after;
            // The reader meets an argument that is not pasted in the text itself.
            if position(first).is_some() && !rest.starts_with(&["#", "#"]) {
                continue;
            }
            let mut word = String::from(operand(first)?);
            while let ["#", "#", next, after @ ..] = rest {
                word += operand(next)?;
                rest = after;
            }
            words.push(word);
        }
        words.retain(|word| is_word(word));
        Some(words)
    }

    /// The words that the macro pastes before its parameters, as `OP_` in `OP_ ## name`.
    fn prefixes(&self) -> impl Iterator<Item = String> {
        let is_parameter = |token: &str| self.parameters.iter().flatten().any(|&it| it == token);
        self.body
            .windows(4)
            .filter_map(move |tokens| match *tokens {
                [before, "#", "#", _] if is_word(before) && !is_parameter(before) => {
                    Some(before.into())
                }
                _ => None,
            })
    }
}

/// The arguments of a macro, if `tokens` start with them and they are short and hold no directive.
fn arguments<'t, 'a>(tokens: &'t [&'a str]) -> Option<Vec<&'t [&'a str]>> {
    let tokens = tokens.strip_prefix(&["("])?;
    let mut arguments = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, &token) in tokens.iter().enumerate().take(MAX_PASTED_TOKENS) {
        match token {
            "#" => break,
            "," | ")" if depth == 0 => {
                arguments.push(&tokens[start..at]);
                start = at + 1;
                if token == ")" {
                    return Some(arguments);
                }
            }
            "(" => depth += 1,
            ")" => depth -= 1,
            _ => {}
        }
    }
    None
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
    pub prefixes: Vec<String>,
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

    /// Whether the macro `name` always has parameters, and so leaves a bare `name` alone.
    pub fn is_like_function(&self, name: &str) -> bool {
        self.definitions(name).all(|it| it.parameters.is_some())
    }

    /// Whether the macro `name` may expand to one other name.
    pub fn is_synonym(&self, name: &str) -> bool {
        let mut definitions = self.definitions(name);
        definitions.any(|it| matches!(it.body[..], [word] if is_word(word)))
    }

    fn definitions(&self, name: &str) -> impl Iterator<Item = &Definition<'a>> {
        self.0.get(name).into_iter().flatten()
    }

    /// The names of the macros that could be integers.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        let values = self
            .0
            .iter()
            .filter(|(_, all)| all.iter().all(Definition::is_value));
        values.map(|(&name, _)| name)
    }

    /// The words of the macro `name` where the tokens `after` follow it, if it pastes tokens and
    /// the results are certain. They are when the text itself calls the macro, as `##` takes its
    /// operands as they are written. Some of the words may be macros.
    pub fn paste(&self, name: &str, after: &[&'a str]) -> Option<Vec<String>> {
        let definitions = self.0.get(name)?;
        let mut tokens = 0;
        let is_short = definitions.iter().all(|definition| {
            tokens += 1 + definition.body.len();
            tokens <= MAX_PASTED_TOKENS
        });
        if !is_short || !definitions.iter().any(Definition::pastes) {
            return None;
        }
        let arguments = arguments(after)?;
        let words = definitions.iter().map(|it| it.pasted_words(&arguments));
        Some(words.collect::<Option<Vec<_>>>()?.concat())
    }

    /// `name` with the lifetime of the code, if it is a macro.
    pub fn find(&self, name: &str) -> Option<&'a str> {
        self.0.get_key_value(name).map(|(&name, _)| name)
    }

    /// The words that any macro pastes before its parameters.
    pub fn prefixes(&self) -> impl Iterator<Item = String> {
        self.0.values().flatten().flat_map(Definition::prefixes)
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
                expansion.is_open |= definition.pastes();
                expansion.prefixes.extend(definition.prefixes());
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
