//! Follows the braces of one text, and collects the names inside structs, unions and enums.

use alloc::borrow::Cow;
use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::macros::{Definition, Macros, is_word, tokens};
use super::{Body, Candidate, Identifiers, NamedConstant};
use crate::check::names::fold;
use crate::declare::Dialect;
use crate::declare::reserved::is_opencl_word;

/// Braces that are nested deeper than any compiler allows are not followed.
const MAX_DEPTH: usize = 256;

/// What a pair of braces encloses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A namespace, or an `extern "C"` block.
    Namespace,
    /// A struct, a class or a union, with the position of its body.
    Record(usize),
    /// An enum, with the position of its first constant.
    Enum { first: usize, is_scoped: bool },
    /// The initialiser of a `const` variable.
    ConstantValue,
    /// A function or any other initialiser.
    Other,
}

#[derive(Clone)]
struct Scope<'a> {
    kind: Kind,
    /// Empty if the scope has no name. That of a namespace may be a path.
    name: Cow<'a, str>,
}

pub(super) struct Reader<'a, 'r> {
    dialect: Dialect,
    macros: &'r Macros<'a>,
    found: &'r mut Identifiers,
    scopes: Vec<Scope<'a>>,
    /// The scopes at each `#if` that has not ended. Every branch starts from them.
    branches: Vec<Vec<Scope<'a>>>,
    /// The macros that have been expanded since the last brace, and their words.
    expanded: BTreeSet<&'a str>,
    /// Whether the text is the body of a macro, whose arguments can be any names.
    is_in_macro: bool,
}

impl<'a, 'r> Reader<'a, 'r> {
    pub fn new(dialect: Dialect, macros: &'r Macros<'a>, found: &'r mut Identifiers) -> Self {
        Self {
            dialect,
            macros,
            found,
            scopes: Vec::new(),
            branches: Vec::new(),
            expanded: BTreeSet::new(),
            is_in_macro: false,
        }
    }

    /// `code` has no comments, no literals and no spliced lines.
    pub fn read(&mut self, code: &'a str) {
        // A directive becomes `#` and its name.
        let mut all = Vec::new();
        for line in code.lines() {
            if let Some(definition) = Definition::parse(line) {
                let mut reader = Reader::new(self.dialect, self.macros, self.found);
                reader.is_in_macro = true;
                reader.read_tokens(&definition.body);
            } else if line.trim_start().starts_with('#') {
                all.extend(["#", tokens(line).nth(1).unwrap_or("")]);
            } else {
                all.extend(tokens(line));
            }
        }
        self.read_tokens(&all);
    }

    fn read_tokens(&mut self, all: &[&'a str]) {
        // The tokens since the last `;` or brace, and how many of their brackets are open.
        let mut head = Vec::new();
        let mut depth = Depth::default();
        let mut positions = 0..all.len();
        while let Some(at) = positions.next() {
            let next = all.get(at + 1).copied().unwrap_or("");
            match all[at] {
                "#" if !self.is_in_macro => {
                    self.directive(next, &mut head);
                    positions.next();
                    continue;
                }
                "{" => self.open(&head),
                // In `const int a{1}, b{2};` the declaration goes on after the braces.
                "}" if next == "," && self.kind() == Some(Kind::ConstantValue) => {
                    self.close(next);
                    head = Vec::from(["const"]);
                    depth = Depth::default();
                    continue;
                }
                "}" => self.close(next),
                ";" => self.end_declaration(&head),
                token => {
                    depth.read(token, head.last().copied());
                    if is_word(token) {
                        self.word(token, &all[at + 1..], &head, depth);
                    }
                    head.push(token);
                    continue;
                }
            }
            head.clear();
            depth = Depth::default();
        }
    }

    /// Takes note of the declaration `head`, which a semicolon has ended.
    fn end_declaration(&mut self, head: &[&str]) {
        match (head, self.kind()) {
            ([.., "[", "]"], Some(Kind::Record(body))) => {
                self.found.bodies[body].is_irregular = true;
            }
            (&[.., "typedef", meaning, name] | &[.., "typedef", "enum", meaning, name], _) => {
                let meanings = self.found.typedefs.entry(name.into()).or_default();
                meanings.insert(meaning.into());
            }
            _ => {}
        }
    }

    fn directive(&mut self, name: &str, head: &mut Vec<&'a str>) {
        match name {
            "if" | "ifdef" | "ifndef" => self.branches.push(self.scopes.clone()),
            "else" | "elif" => {
                if let Some(scopes) = self.branches.last() {
                    self.scopes.clone_from(scopes);
                }
                head.clear();
            }
            "endif" => drop(self.branches.pop()),
            "include" => match self.kind() {
                Some(Kind::Record(body)) => self.found.bodies[body].is_open = true,
                Some(Kind::Enum { .. }) => self.open_enum(self.macros.prefixes().collect()),
                _ => {}
            },
            _ => {}
        }
    }

    fn kind(&self) -> Option<Kind> {
        self.scopes.last().map(|scope| scope.kind)
    }

    /// Enters the braces that follow `head`.
    fn open(&mut self, head: &[&'a str]) {
        let (keyword, name) = declared_scope(head).unwrap_or_default();
        let kind = match keyword {
            "namespace" | "extern" => Kind::Namespace,
            "enum" | "enum class" => Kind::Enum {
                first: self.found.constants.len(),
                is_scoped: keyword != "enum",
            },
            "" if declares_constant(head) => Kind::ConstantValue,
            "" => Kind::Other,
            _ => {
                self.found.bodies.push(Body {
                    is_open: self.is_in_macro,
                    ..Body::default()
                });
                Kind::Record(self.found.bodies.len() - 1)
            }
        };
        let name = match keyword {
            "namespace" if head.contains(&":") => namespace_path(head).into(),
            _ => name.into(),
        };
        self.expanded.clear();
        if self.scopes.len() < MAX_DEPTH {
            self.scopes.push(Scope { kind, name });
        }
    }

    /// Leaves a pair of braces, which the token `next` follows.
    fn close(&mut self, next: &str) {
        let Some(Scope { kind, name }) = self.scopes.pop() else {
            return;
        };
        self.expanded.clear();
        match (kind, self.kind()) {
            (Kind::Enum { first, .. }, _) => {
                let names = [&name, next].into_iter().filter(|name| is_word(name));
                let names: Vec<_> = names.map(String::from).collect();
                for constant in &mut self.found.constants[first..] {
                    constant.enum_names.clone_from(&names);
                }
            }
            // The members of an anonymous struct or union are those of the struct around it.
            (Kind::Record(inner), Some(Kind::Record(outer)))
                if name.is_empty() && (next == ";" || next == "#" || self.may_vanish(next)) =>
            {
                let Body {
                    mut members,
                    is_open,
                    ..
                } = core::mem::take(&mut self.found.bodies[inner]);
                members
                    .iter_mut()
                    .for_each(|member| member.is_likely &= next == ";");
                self.found.bodies[outer].members.extend(members);
                self.found.bodies[outer].is_open |= is_open;
                self.found.bodies[outer].is_irregular = true;
            }
            _ => {}
        }
    }

    /// Whether `word` may be an attribute, or a macro for one.
    fn may_vanish(&self, word: &str) -> bool {
        word.starts_with("__attribute") || self.macros.has(word)
    }

    /// Reads `word`, which the tokens `after` follow.
    fn word(&mut self, word: &'a str, after: &[&'a str], head: &[&'a str], depth: Depth) {
        let next = after.first().copied().unwrap_or("");
        let spellings = self.found.words.entry(fold(word)).or_default();
        if !spellings.contains(word) {
            spellings.insert(word.into());
        }
        match self.kind() {
            Some(Kind::Enum { .. }) => self.in_enum(word, next, head, depth),
            Some(Kind::ConstantValue | Kind::Other) => {}
            _ if ["=", "{"].contains(&next) && depth.is_outermost() && declares_constant(head) => {
                self.add_constant(word);
            }
            Some(Kind::Record(body)) if self.dialect == Dialect::OpenCl => {
                self.in_record(body, word, after, head, depth);
            }
            _ => {}
        }
    }

    fn in_enum(&mut self, word: &'a str, next: &str, head: &[&str], depth: Depth) {
        if head.last() == Some(&"=") {
            return;
        }
        if self.macros.has(word) {
            let expansion = self.macros.expand(word, &mut self.expanded);
            if expansion.is_open {
                self.open_enum(expansion.prefixes);
            }
            expansion
                .words
                .into_iter()
                .for_each(|word| self.add_constant(word));
        } else if self.is_in_macro {
            // The word may be a parameter of the macro, or be pasted to one.
            self.open_enum(Vec::from_iter((next == "#").then(|| word.into())));
        } else if !depth.is_outermost() || matches!(head.last(), None | Some(&",")) {
            self.add_constant(word);
        }
    }

    /// Notes that any word could be a constant of the current enum, also after one of `prefixes`.
    fn open_enum(&mut self, prefixes: Vec<String>) {
        let path = self.path();
        self.found.open_enums.insert(path);
        self.found.prefixes.extend(prefixes);
    }

    fn add_constant(&mut self, word: &str) {
        let name = self.path() + word;
        self.found.constants.push(NamedConstant {
            name,
            enum_names: Vec::new(),
        });
    }

    /// What C++ writes before the name of a constant in the current scope, such as `ops::Op::`.
    fn path(&self) -> String {
        let is_in_path = |scope: &&Scope<'_>| {
            let is_unscoped = matches!(
                scope.kind,
                Kind::Enum {
                    is_scoped: false,
                    ..
                }
            );
            self.dialect == Dialect::Cuda && !scope.name.is_empty() && !is_unscoped
        };
        let scopes = self.scopes.iter().filter(is_in_path);
        scopes.flat_map(|scope| [&scope.name, "::"]).collect()
    }

    fn in_record(
        &mut self,
        body: usize,
        word: &'a str,
        after: &[&'a str],
        head: &[&str],
        depth: Depth,
    ) {
        if depth.square > 0 || depth.attribute_from.is_some() {
            return;
        }
        let next = after.first().copied().unwrap_or("");
        let unlikely = |name: &str| Candidate {
            name: name.into(),
            is_likely: false,
            type_name: None,
        };
        let is_type = next == "*" || is_word(next) && !self.may_vanish(next);
        let is_name = |word: &&str| !is_opencl_word(word) && !word.starts_with("__attribute");
        let is_declared = depth.is_outermost() && [";", ",", "["].contains(&next);
        let is_macro =
            self.macros.has(word) && (next == "(" || !self.macros.is_like_function(word));
        let body = &mut self.found.bodies[body];
        if is_macro {
            let has_record = |word: &&str| ["struct", "union"].contains(word);
            let pasted = self.macros.paste(word, after);
            for word in pasted.unwrap_or_else(|| Vec::from([word.into()])) {
                let mut words = Vec::from([word.as_str()]);
                if let Some(name) = self.macros.find(&word) {
                    let expansion = self.macros.expand(name, &mut self.expanded);
                    body.is_open |= expansion.is_open;
                    body.is_irregular |= expansion.words.iter().any(has_record);
                    words = expansion.words;
                }
                body.members
                    .extend(words.into_iter().filter(is_name).map(unlikely));
            }
            // The macro may be defined only after the struct.
            if is_declared && !head.is_empty() && is_name(&word) {
                body.members.push(unlikely(word));
                if !self.macros.is_synonym(word) {
                    self.found.hidden_members.insert(word.into());
                }
            }
        } else if !is_type && is_name(&word) {
            body.members.push(Candidate {
                is_likely: is_declared,
                type_name: type_name(head),
                ..unlikely(word)
            });
        }
    }
}

/// The brackets that are open.
#[derive(Clone, Copy, Default)]
struct Depth {
    round: usize,
    square: usize,
    /// The number of round brackets around an `__attribute__` that has not ended.
    attribute_from: Option<usize>,
}

impl Depth {
    fn read(&mut self, token: &str, previous: Option<&str>) {
        match token {
            "(" => {
                if previous.is_some_and(|word| word.starts_with("__attribute")) {
                    self.attribute_from.get_or_insert(self.round);
                }
                self.round += 1;
            }
            ")" => {
                self.round = self.round.saturating_sub(1);
                self.attribute_from.take_if(|from| *from >= self.round);
            }
            "[" => self.square += 1,
            "]" => self.square = self.square.saturating_sub(1),
            _ => {}
        }
    }

    fn is_outermost(self) -> bool {
        self.round + self.square == 0
    }
}

/// The keyword and the name of the scope that `head` declares. `None` for a function or an
/// initialiser.
fn declared_scope<'a>(head: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let mut depth = Depth::default();
    let mut scope = None;
    let mut is_past_name = false;
    let mut previous = "";
    for (at, &token) in head.iter().enumerate() {
        depth.read(token, None);
        let has_arguments = head.get(at + 1) == Some(&"(");
        match (token, &mut scope) {
            _ if !depth.is_outermost() => continue,
            ("class" | "struct", _) if previous == "enum" => scope = Some(("enum class", "")),
            ("struct" | "union" | "class" | "enum" | "namespace", _) => {
                scope = Some((token, ""));
                is_past_name = false;
            }
            ("=", _) => scope = None,
            (":", Some(("namespace", _))) => {}
            (":", _) => is_past_name = true,
            // Between a keyword and its name, this is an attribute. Later it is a function.
            (_, Some((_, name))) if has_arguments && !name.is_empty() => scope = None,
            (_, Some((_, name)))
                if is_word(token) && !has_arguments && !is_past_name && token != "final" =>
            {
                *name = token;
            }
            _ => {}
        }
        previous = token;
    }
    scope.or((previous == "extern").then_some(("extern", "")))
}

/// Whether `head` starts like the declaration of a constant. Its first words are enough, and keep
/// the time linear.
fn declares_constant(head: &[&str]) -> bool {
    let is_constant = |word: &&str| ["const", "constexpr", "constant", "__constant"].contains(word);
    head.iter().take(8).any(is_constant)
}

/// The path that `head` declares, as in `namespace sim::ops`.
fn namespace_path(head: &[&str]) -> String {
    let after_keyword = head.rsplit(|&token| token == "namespace").next();
    let tokens = after_keyword.into_iter().flatten().copied();
    tokens.filter(|&token| token != "inline").collect()
}

/// The name of the type that the declaration `head` starts with, unless the type is built in.
fn type_name(head: &[&str]) -> Option<String> {
    let unqualified = head
        .iter()
        .position(|word| !["const", "volatile"].contains(word))?;
    match head[unqualified..] {
        [keyword @ ("struct" | "union" | "enum"), tag, ..]
            if is_word(tag) && !tag.starts_with("__") =>
        {
            Some(format!("{keyword} {tag}"))
        }
        [name] if is_word(name) && !is_opencl_word(name) => Some(name.into()),
        [name, first, ..]
            if is_word(name)
                && is_word(first)
                && !is_opencl_word(name)
                && !is_opencl_word(first) =>
        {
            Some(name.into())
        }
        _ => None,
    }
}
