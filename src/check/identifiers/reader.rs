//! Follows the braces of one text, and collects the names inside structs, unions and enums.
//!
//! Every branch of an `#if` is read, each from the state before the `#if`. The expansions of a
//! macro are read as such branches too.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::mem;

use super::declaration::{Declaration, Keyword, Role};
use super::expand::{Expander, Expansions, Token};
use super::macros::{ELSE, END_IF, IF, INCLUDE, Macros, Place};
use super::{Body, Candidate, Identifiers, last_word};
use crate::check::names::fold;
use crate::declare::Dialect;

/// Braces and branches that are nested deeper than any compiler allows are not followed.
const MAX_DEPTH: usize = 256;

/// What a pair of braces encloses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// A namespace, an `extern "C"` block, or the whole text.
    Namespace,
    /// A struct, a class or a union, with the position of its body.
    Record(usize),
    /// An enum, with its position.
    Enum(usize),
    /// A function or an initialiser.
    Other,
}

/// Where the reader is.
#[derive(Clone, Default)]
struct State<'a> {
    /// The open braces, each with the declaration that it belongs to.
    scopes: Vec<(Kind, Declaration<'a>)>,
    declaration: Declaration<'a>,
    /// The struct or the enum that `declaration` has defined.
    defined: Option<Kind>,
    /// Whether `declaration` has declared a name.
    has_name: bool,
}

/// An `#if` that has not ended.
struct Condition<'a> {
    before: State<'a>,
    /// A struct or an enum that an earlier branch has opened, and that the next branch opens again.
    left_open: Option<Kind>,
    /// The names that earlier branches have given to the type of the current declaration.
    type_names: Vec<String>,
}

pub(super) struct Reader<'a, 'r> {
    dialect: Dialect,
    macros: &'r Macros<'a>,
    found: &'r mut Identifiers,
    state: State<'a>,
    conditions: Vec<Condition<'a>>,
    /// Whether functions and initialisers are passed over. If not, they count as namespaces.
    skips_functions: bool,
    /// Whether a brace was closed that had not been opened.
    has_stray_brace: bool,
}

impl<'a, 'r> Reader<'a, 'r> {
    pub fn new(dialect: Dialect, macros: &'r Macros<'a>, found: &'r mut Identifiers) -> Self {
        Self {
            dialect,
            macros,
            found,
            state: State::default(),
            conditions: Vec::new(),
            skips_functions: true,
            has_stray_brace: false,
        }
    }

    /// Reads the `tokens` of the text with the number `text`. Its macros use up `budget`.
    pub fn read(mut self, text: usize, tokens: &[&'a str], budget: &mut usize) {
        self.read_once(text, tokens, budget);
        if self.state.scopes.is_empty() && !self.has_stray_brace {
            return;
        }
        // A macro in a function, or a branch, has upset the braces. What has passed for a function
        // may be anything.
        self.state = State::default();
        self.skips_functions = false;
        self.read_once(text, tokens, budget);
        self.doubt_namespace();
    }

    fn read_once(&mut self, text: usize, tokens: &[&'a str], budget: &mut usize) {
        let mut at = 0;
        while let Some(&token) = tokens.get(at) {
            let place = Place { text, token: at };
            let mut definitions = self.macros.definitions(token).iter();
            if self.kind() == Kind::Other || !definitions.any(|it| it.reaches(place)) {
                self.token(token.into());
                at += 1;
                continue;
            }
            let call = &tokens[at..at + call_length(&tokens[at..], budget)];
            at += call.len();
            self.read_call(call, Expander::expansions(self.macros, call, place, budget));
        }
        self.token(";".into());
    }

    /// Reads the `expansions` of the macro in `call` as the branches of an `#if`.
    ///
    /// The compiler may skip a definition, or come to it only later. So each macro without
    /// parameters is also taken as a plain name.
    fn read_call(&mut self, call: &[&'a str], expansions: Option<Expansions<'a>>) {
        let Some(Expansions { all, replaced }) = expansions else {
            call.iter().for_each(|&token| self.token(token.into()));
            return self.token(INCLUDE.into());
        };
        self.token(IF.into());
        if let [name] = *call {
            self.token(name.into());
        }
        for expansion in all {
            self.token(ELSE.into());
            expansion.into_iter().for_each(|token| self.token(token));
        }
        self.token(END_IF.into());
        for name in replaced {
            self.add_member(&name, Vec::new());
        }
    }

    fn kind(&self) -> Kind {
        let innermost = self.state.scopes.last();
        innermost.map_or(Kind::Namespace, |&(kind, _)| kind)
    }

    fn token(&mut self, token: Token<'a>) {
        if let Some(role) = self.state.declaration.settle(&token) {
            let word = self.state.declaration.last.clone();
            self.word(&word, role, &token);
        }
        let last = &self.state.declaration.last;
        let is_after_bracket = last == "[";
        match &*token {
            IF | ELSE | END_IF => return self.branch(&token),
            INCLUDE => return self.include(),
            // In `namespace a::inline b` the word would pass for a name.
            "inline" => return,
            // In `const int a{1}, b{2};` the declaration goes on after the braces.
            "," => {}
            _ if last == "}" && self.state.defined.is_none() => self.start_declaration(),
            _ => {}
        }
        if let (true, "]", Kind::Record(body)) = (is_after_bracket, &*token, self.kind()) {
            self.found.bodies[body].is_irregular = true;
        }
        match &*token {
            "{" => self.open(),
            "}" => self.close(),
            ";" => {
                self.adopt_anonymous_members();
                self.start_declaration();
            }
            _ => self.state.declaration.read(token),
        }
    }

    fn start_declaration(&mut self) {
        self.state = State {
            scopes: mem::take(&mut self.state.scopes),
            ..State::default()
        };
    }

    fn branch(&mut self, directive: &str) {
        if directive == IF {
            if self.conditions.len() < MAX_DEPTH {
                self.conditions.push(Condition {
                    before: self.state.clone(),
                    left_open: None,
                    type_names: Vec::new(),
                });
            }
            return;
        }
        let Some(mut condition) = self.conditions.pop() else {
            return;
        };
        if self.state.scopes.len() > condition.before.scopes.len() {
            match self.kind() {
                Kind::Namespace => self.doubt_namespace(),
                Kind::Other => {}
                kind => condition.left_open = Some(kind),
            }
        }
        let declaration = &mut self.state.declaration;
        for name in mem::take(&mut declaration.type_names) {
            if !condition.type_names.contains(&name) && condition.type_names.len() < MAX_DEPTH {
                condition.type_names.push(name);
            }
        }
        if directive == ELSE {
            self.state.clone_from(&condition.before);
            self.conditions.push(condition);
            return;
        }
        declaration.type_names = condition.type_names;
        // Each branch may have one constant of an enum, without a comma.
        declaration.is_in_value &= condition.before.declaration.is_in_value;
    }

    /// Notes that the current scope may hold any text.
    fn include(&mut self) {
        match self.kind() {
            Kind::Record(body) => self.found.bodies[body].is_open = true,
            Kind::Enum(_) => drop(self.found.open_enums.insert(self.path())),
            Kind::Namespace => self.doubt_namespace(),
            Kind::Other => {}
        }
    }

    /// Notes that any constant may or may not be in the current namespace.
    fn doubt_namespace(&mut self) {
        let path = self.path();
        if !path.is_empty() {
            self.found.doubtful_namespaces.insert(path);
        }
    }

    fn open(&mut self) {
        let head = mem::take(&mut self.state.declaration);
        let left_open = self
            .conditions
            .last_mut()
            .and_then(|it| it.left_open.take());
        let found = &mut *self.found;
        let kind = match (head.keyword, left_open) {
            (Keyword::None, _) if head.last == "extern" => Kind::Namespace,
            (Keyword::None, _) if self.skips_functions => Kind::Other,
            (Keyword::None | Keyword::Namespace, _) => Kind::Namespace,
            (Keyword::Record, Some(kind @ Kind::Record(_)))
            | (Keyword::Enum | Keyword::ScopedEnum, Some(kind @ Kind::Enum(_))) => kind,
            (Keyword::Record, _) => {
                found.bodies.push(Body::default());
                Kind::Record(found.bodies.len() - 1)
            }
            (Keyword::Enum | Keyword::ScopedEnum, _) => {
                found.enum_names.push(Vec::new());
                Kind::Enum(found.enum_names.len() - 1)
            }
        };
        if !head.tag.is_empty() {
            found.types.extend(head.type_names.iter().cloned());
            self.name_type(kind, &head.tag);
        }
        if self.state.scopes.len() < MAX_DEPTH {
            self.state.scopes.push((kind, head));
        }
        self.start_declaration();
    }

    fn close(&mut self) {
        // Clang lets the last member go without a semicolon.
        self.adopt_anonymous_members();
        self.start_declaration();
        let Some((kind, mut declaration)) = self.state.scopes.pop() else {
            self.has_stray_brace = true;
            return;
        };
        if let Kind::Record(_) | Kind::Enum(_) = kind {
            self.state.defined = Some(kind);
            declaration.has_type = true;
        }
        // A struct without a tag goes by its number, which no name can be taken for.
        if let (Kind::Record(body), "") = (kind, &*declaration.tag) {
            self.name_type(kind, &body.to_string());
            declaration.type_names = Vec::from([body.to_string()]);
        }
        declaration.expect(Keyword::None);
        declaration.read("}".into());
        self.state.declaration = declaration;
    }

    /// Notes that `name` stands for the struct or the enum `kind`.
    fn name_type(&mut self, kind: Kind, name: &str) {
        match kind {
            Kind::Record(body) => {
                let bodies = self.found.bodies_called.entry(name.into()).or_default();
                bodies.insert(body);
            }
            Kind::Enum(position) => self.found.enum_names[position].push(name.into()),
            Kind::Namespace | Kind::Other => {}
        }
    }

    /// Gives the members of an anonymous struct or union to the struct around it.
    fn adopt_anonymous_members(&mut self) {
        if let (Kind::Record(outer), Some(Kind::Record(inner))) = (self.kind(), self.state.defined)
            && !self.state.has_name
            && outer != inner
        {
            let inner = mem::take(&mut self.found.bodies[inner]);
            let outer = &mut self.found.bodies[outer];
            outer.members.extend(inner.members);
            outer.is_open |= inner.is_open;
            outer.is_irregular = true;
        }
    }

    /// Takes note of `word`, which the token `next` follows.
    fn word(&mut self, word: &str, role: Role, next: &str) {
        let spellings = self.found.words.entry(fold(word)).or_default();
        if !spellings.contains(word) {
            spellings.insert(word.into());
        }
        match (self.kind(), role) {
            (Kind::Other, _) | (_, Role::Other) => {}
            (Kind::Enum(position), _) => {
                let name = self.path() + word;
                self.found.constants.push((name, Some(position)));
            }
            (_, Role::Type) => {}
            (_, Role::Name) => self.declare(word, next),
        }
    }

    /// Takes note of the declaration of `name` in a namespace or a struct.
    fn declare(&mut self, name: &str, next: &str) {
        self.state.has_name = true;
        if let Some(kind @ Kind::Enum(_)) = self.state.defined {
            self.name_type(kind, name);
        }
        let declaration = &self.state.declaration;
        let is_outermost = declaration.is_outermost();
        let may_be_constant = match next {
            // A typedef or a macro may hide the `const`.
            "=" | IF | ELSE | END_IF if self.kind() == Kind::Namespace => true,
            "(" => declaration.is_const && self.dialect == Dialect::Cuda,
            "=" | "{" | IF | ELSE | END_IF => declaration.is_const,
            _ => false,
        };
        if declaration.is_typedef {
            let meanings = declaration.type_names.iter().map(|it| last_word(it).into());
            let known = self.found.typedefs.entry(name.into()).or_default();
            known.extend(meanings);
            self.found.types.insert(name.into());
            return;
        }
        if may_be_constant && is_outermost && declaration.keyword != Keyword::Namespace {
            self.found.constants.push((self.path() + name, None));
        }
        if declaration.has_type {
            self.add_member(name, declaration.type_names.clone());
        }
    }

    /// Adds a candidate to the current struct, if there is one. DWARF lists the members in CUDA.
    fn add_member(&mut self, name: &str, type_names: Vec<String>) {
        let (Kind::Record(body), Dialect::OpenCl) = (self.kind(), self.dialect) else {
            return;
        };
        let mut definitions = self.macros.definitions(name).iter();
        let is_macro = definitions.any(|definition| definition.parameters.is_none());
        if is_macro {
            self.found.hidden_members.insert(name.into());
        }
        self.found.bodies[body].members.push(Candidate {
            name: name.into(),
            is_likely: !is_macro,
            type_names: type_names.into_iter().collect(),
        });
    }

    /// What C++ writes before the name of a constant in the current scope, such as `ops::Op::`.
    fn path(&self) -> String {
        let heads = self.state.scopes.iter().map(|(_, head)| head);
        let is_in_path = |head: &&Declaration<'_>| {
            self.dialect == Dialect::Cuda && !head.tag.is_empty() && head.keyword != Keyword::Enum
        };
        let heads = heads.filter(is_in_path);
        heads.flat_map(|head| [&head.tag, "::"]).collect()
    }
}

/// The number of `tokens` that make the name of a macro and all the parentheses after it.
fn call_length(tokens: &[&str], budget: &mut usize) -> usize {
    let mut length = 1;
    let mut depth = 0_usize;
    for (at, &token) in tokens.iter().enumerate().skip(1) {
        *budget = budget.saturating_sub(1);
        match token {
            _ if *budget == 0 => break,
            "(" => depth += 1,
            _ if depth == 0 => break,
            ")" => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            length = at + 1;
        }
    }
    length
}
