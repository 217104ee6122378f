//! Expands one use of a macro, once for each definition that it or a macro inside it may have.

use alloc::borrow::Cow;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::mem;

use super::macros::{Definition, INCLUDE, Macros, Place, is_word_letter};

/// The most steps for one use of a macro. A step handles one token or one definition.
const MAX_STEPS: usize = 1 << 20;

/// The most calls that may lie in each other's arguments. This bounds the stack.
const MAX_DEPTH: usize = 64;

pub(super) type Token<'a> = Cow<'a, str>;

/// For each macro, the position of the definition to take among those in force. The default is 0.
type Choices<'a> = BTreeMap<Token<'a>, usize>;

/// What is left to read.
enum Pending<'a> {
    Token(Token<'a>),
    /// The body of this macro ends here, so that the macro can be expanded again.
    End(Token<'a>),
}

/// What one use of a macro may stand for.
pub(super) struct Expansions<'a> {
    pub all: Vec<Vec<Token<'a>>>,
    /// The macros without parameters that were expanded inside the use.
    pub replaced: BTreeSet<Token<'a>>,
}

/// Each method returns `None` for a macro that is too long, or that cannot be expanded.
pub(super) struct Expander<'a, 'm> {
    macros: &'m Macros<'a>,
    place: Place,
    steps_left: usize,
    choices: Choices<'a>,
    /// The choices for further expansions. Each differs from an earlier one in one macro.
    untried: Vec<Choices<'a>>,
    /// The macros whose further definitions have been added to `untried`.
    varied: BTreeSet<Token<'a>>,
    /// The macros whose bodies are being read. C does not expand those again.
    active: BTreeSet<Token<'a>>,
    replaced: BTreeSet<Token<'a>>,
}

impl<'a, 'm> Expander<'a, 'm> {
    /// What the `tokens` at `place` may expand to. The steps are taken from `budget`.
    pub fn expansions(
        macros: &'m Macros<'a>,
        tokens: &[&'a str],
        place: Place,
        budget: &mut usize,
    ) -> Option<Expansions<'a>> {
        let steps = MAX_STEPS.min(*budget);
        let mut expander = Self {
            macros,
            place,
            steps_left: steps,
            choices: Choices::new(),
            untried: Vec::from([Choices::new()]),
            varied: BTreeSet::new(),
            active: BTreeSet::new(),
            replaced: BTreeSet::new(),
        };
        let all = expander.expand_each_way(tokens);
        *budget -= steps - expander.steps_left;
        let mut replaced = expander.replaced;
        replaced.remove(tokens[0]);
        Some(Expansions {
            all: all?,
            replaced,
        })
    }

    fn expand_each_way(&mut self, tokens: &[&'a str]) -> Option<Vec<Vec<Token<'a>>>> {
        let mut all = Vec::new();
        while let Some(choices) = self.untried.pop() {
            self.choices = choices;
            all.push(self.expand(tokens.iter().copied().map(Token::from).collect(), 0)?);
        }
        Some(all)
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        (self.steps_left > 0).then_some(())
    }

    fn expand(&mut self, tokens: Vec<Token<'a>>, depth: usize) -> Option<Vec<Token<'a>>> {
        if depth > MAX_DEPTH {
            return None;
        }
        let mut pending = Vec::from_iter(tokens.into_iter().rev().map(Pending::Token));
        let mut expanded = Vec::new();
        while let Some(token) = self.next(&mut pending) {
            self.spend(1 + self.macros.definitions(&token).len())?;
            let Some(definition) = self.choose(&token) else {
                // Only the compiler knows a name that has such a number pasted to it.
                let is_numbered = |number| token != number && token.contains(number);
                if ["__LINE__", "__COUNTER__"].into_iter().any(is_numbered) {
                    expanded.push(INCLUDE.into());
                }
                expanded.push(token);
                continue;
            };
            let mut arguments = Vec::new();
            if definition.parameters.is_some() {
                let next = self.next(&mut pending);
                if next.as_deref() != Some("(") {
                    pending.extend(next.map(Pending::Token));
                    expanded.push(token);
                    continue;
                }
                arguments = self.arguments(definition, &mut pending)?;
            } else {
                self.replaced.insert(token.clone());
            }
            let body = self.substitute(definition, &arguments, depth)?;
            self.active.insert(token.clone());
            pending.push(Pending::End(token));
            pending.extend(body.into_iter().rev().map(Pending::Token));
        }
        Some(expanded)
    }

    fn next(&mut self, pending: &mut Vec<Pending<'a>>) -> Option<Token<'a>> {
        loop {
            match pending.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::End(name) => self.active.remove(&name),
            };
        }
    }

    /// The definition to take for `name`, if `name` is to be expanded.
    fn choose(&mut self, name: &Token<'a>) -> Option<&'m Definition<'a>> {
        if self.active.contains(name) {
            return None;
        }
        let all = self.macros.definitions(name).iter();
        let in_force = Vec::from_iter(all.filter(|it| it.reaches(self.place)));
        if in_force.len() > 1 && self.varied.insert(name.clone()) {
            for position in 1..in_force.len() {
                self.spend(self.choices.len())?;
                let mut choices = self.choices.clone();
                choices.insert(name.clone(), position);
                self.untried.push(choices);
            }
        }
        let chosen = self.choices.get(name).copied().unwrap_or(0);
        in_force.get(chosen).copied()
    }

    /// Takes the arguments of a call from `pending`, up to the closing parenthesis.
    fn arguments(
        &mut self,
        definition: &Definition<'a>,
        pending: &mut Vec<Pending<'a>>,
    ) -> Option<Vec<Vec<Token<'a>>>> {
        let count = definition.parameters.as_ref()?.len();
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut depth = 0;
        loop {
            self.spend(1)?;
            let token = self.next(pending)?;
            let takes_all = definition.is_variadic && arguments.len() + 1 >= count;
            match &*token {
                ")" if depth == 0 => break,
                "," if depth == 0 && !takes_all => {
                    arguments.push(mem::take(&mut argument));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            argument.push(token);
        }
        arguments.push(argument);
        arguments.resize(count, Vec::new());
        Some(arguments)
    }

    /// The body of `definition`, with `arguments` for its parameters and with its tokens pasted.
    fn substitute(
        &mut self,
        definition: &Definition<'a>,
        arguments: &[Vec<Token<'a>>],
        depth: usize,
    ) -> Option<Vec<Token<'a>>> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let body = &definition.body;
        let mut result = Vec::<Token<'a>>::new();
        // Where the left operand of a `##` starts in `result`. The operand may be empty.
        let mut operand = 0;
        for (at, &token) in body.iter().enumerate() {
            let previous = at.checked_sub(1).map_or("", |at| body[at]);
            let is_pasted = previous == "##" || body.get(at + 1) == Some(&"##");
            let mut tokens = match parameters.iter().position(|&name| name == token) {
                _ if token == "__VA_OPT__" => return None,
                // Like any literal, a string that `#` makes is left out.
                _ if ["#", "##"].contains(&token) || previous == "#" => continue,
                Some(index) if is_pasted => arguments[index].clone(),
                Some(index) => self.expand(arguments[index].clone(), depth + 1)?,
                None => Vec::from([token.into()]),
            };
            self.spend(1 + tokens.len())?;
            if previous != "##" {
                operand = result.len();
            }
            if let ([.., left], Some(right)) = (&mut result[operand..], tokens.first())
                && left.starts_with(is_word_letter)
            {
                self.spend(left.len() + right.len())?;
                left.to_mut().push_str(&tokens.remove(0));
            }
            result.extend(tokens);
        }
        Some(result)
    }
}
