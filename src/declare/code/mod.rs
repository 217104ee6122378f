//! Puts the device code of types in front of a functor kernel that calls it.
//!
//! OpenCL C has neither classes nor templates. So the code of each instantiation of a type is
//! emitted by itself, with these replacements. [`meanings`] finds out what a name stands for.
//!
//! | Written | Emitted |
//! |---|---|
//! | `Self`, a generic parameter, or the Rust name of a type | The C name, or the constant. |
//! | `Type::item` | `Type__item`, with the C name of the type. |
//! | `self->a.b[i].method(x)` | `B__method(&self->a.b[i], x)`, where `B` is the type of `b[i]`. |
//!
//! A type's code is emitted only if the kernel refers to it, directly or through other code. That
//! matters for safety: giving a type code is safe, so a kernel that is sound for every element
//! type must not get text from the element type that its author never asked for.

mod meanings;

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::quiet::without_warnings;
use super::tokens::Tokens;
use super::{Declarations, names};
use crate::layout::c_name::is_identifier;
use crate::layout::{Kind, Layout, TypeKey};
use meanings::{Meaning, Meanings};

/// A kernel's source, with the code that it calls.
pub(super) struct Linked {
    /// The code of each type, after the code that it calls.
    pub code: String,
    /// The source, in which the calls have been replaced.
    pub source: String,
}

/// The functor, and then every type that is named by the `uses` of a type that is reached.
pub(super) fn roots(functor: &'static Layout) -> Vec<&'static Layout> {
    let mut roots = Vec::from([functor]);
    let mut seen = BTreeSet::new();
    let mut pending = roots.clone();
    while let Some(layout) = pending.pop() {
        if seen.insert(layout.identity.id()) {
            roots.extend(meanings::used(layout));
            pending.extend(meanings::neighbours(layout));
        }
    }
    roots
}

/// Returns `None` if `source` calls no type's code. `declarations` are those of [`roots`].
pub(super) fn link(
    declarations: &Declarations,
    functor: &'static Layout,
    source: &str,
) -> Option<Linked> {
    declarations.types.iter().find_map(|layout| layout.code)?;
    let mut rewriter = Rewriter::new(declarations, functor, source);
    rewriter.rewrite_kernel();
    let mut code = String::new();
    let mut emitted = BTreeSet::new();
    for &callee in &rewriter.callees {
        emit(declarations, callee, &mut emitted, &mut code);
    }
    let source = rewriter.tokens.to_string();
    (!emitted.is_empty()).then_some(Linked { code, source })
}

/// Appends the code of `owner` to `out` after the code that it calls, unless it is there already.
fn emit(
    declarations: &Declarations,
    owner: &'static Layout,
    emitted: &mut BTreeSet<TypeKey>,
    out: &mut String,
) {
    if !emitted.insert(owner.identity.id()) {
        return;
    }
    let text = owner.code.map_or("", |code| code.text);
    let mut rewriter = Rewriter::new(declarations, owner, text);
    rewriter.rewrite_code();
    for &callee in &rewriter.callees {
        emit(declarations, callee, emitted, out);
    }
    let typedefs = String::from_iter(rewriter.typedefs);
    let typedefs = without_warnings(declarations.dialect, &typedefs);
    // The compiler's messages give the type's path in place of a file name.
    let path = owner.identity.path().replace(['"', '\\'], "_");
    let code = rewriter.tokens;
    // The blank line ends a last line that a backslash continues.
    *out += &format!("{typedefs}#line 1 \"{path}\"\n{code}\n\n#line 1 \"devcopy\"\n");
}

/// Makes the replacements in one text: the code of `owner`, or a kernel whose functor is `owner`.
struct Rewriter<'a> {
    declarations: &'a Declarations,
    owner: &'static Layout,
    meanings: Meanings,
    tokens: Tokens<'a>,
    /// The types whose code the text refers to.
    callees: Vec<&'static Layout>,
    /// The declarations of names for generic arguments that have none in C, such as `float[3]`.
    typedefs: BTreeSet<String>,
}

impl<'a> Rewriter<'a> {
    fn new(declarations: &'a Declarations, owner: &'static Layout, text: &'a str) -> Self {
        Self {
            declarations,
            owner,
            meanings: Meanings::of(declarations, owner),
            tokens: Tokens::new(text.strip_prefix('\u{feff}').unwrap_or(text)),
            callees: Vec::new(),
            typedefs: BTreeSet::new(),
        }
    }

    /// Replaces only the references to code. The [aliases](super::aliases) give a kernel its names
    /// for types.
    fn rewrite_kernel(&mut self) {
        let tokens = &self.tokens;
        let bindings = (0..tokens.len()).filter(|&at| tokens.get(at) == "DEVCOPY_FUNCTOR");
        let functors: BTreeSet<_> = bindings.map(|at| tokens.get(at + 2)).collect();
        for at in 0..tokens.len() {
            match self.free_word(at) {
                Some(word) if functors.contains(word) => self.rewrite_method_call(at),
                Some(_) => self.rewrite_item(at),
                None => None,
            };
        }
    }

    fn rewrite_code(&mut self) {
        for at in 0..self.tokens.len() {
            match self.free_word(at) {
                Some("self") => self.rewrite_method_call(at),
                Some(_) => self.rewrite_item(at).or_else(|| self.rewrite_name(at)),
                None => None,
            };
        }
    }

    /// The token at `at`, unless it names a member or has been replaced.
    fn free_word(&self, at: usize) -> Option<&'a str> {
        let is_member = at > 0 && matches!(self.tokens.get(at - 1), "." | "->" | "::");
        (!is_member && !self.tokens.is_replaced(at)).then(|| self.tokens.get(at))
    }

    /// Replaces `Type::item`, if that starts at `at` and the type has code.
    fn rewrite_item(&mut self, at: usize) -> Option<()> {
        if self.tokens.get(at + 1) != "::" {
            return None;
        }
        let Meaning::Type(layout) = self.meanings.get(self.tokens.get(at))? else {
            return None;
        };
        let item = self.refer_to(layout, self.tokens.get(at + 2))?;
        self.tokens.replace(at..at + 3, item);
        Some(())
    }

    /// Replaces the name of a type or of a generic parameter, if the token at `at` is one.
    fn rewrite_name(&mut self, at: usize) -> Option<()> {
        let word = self.tokens.get(at);
        let name = match self.meanings.get(word)? {
            Meaning::Constant(value) => names::constant(value),
            Meaning::Type(layout) if layout.name().is_some() => {
                self.declarations.name(layout).into()
            }
            Meaning::Type(layout) => {
                let alias = format!("{}__{word}", self.declarations.name(self.owner));
                let declarator = self.declarations.declarator(layout, &alias);
                self.typedefs.insert(format!("typedef {declarator};\n"));
                alias
            }
            // Nothing declares this name, so the compiler shows it in an error.
            Meaning::Ambiguous => format!("{word}_names_several_types"),
        };
        self.tokens.replace(at..at + 1, name);
        Some(())
    }

    /// Replaces a call like `self->a.b[i].method(`, if that starts at `start` and the receiver's
    /// type has code.
    fn rewrite_method_call(&mut self, start: usize) -> Option<()> {
        let (receiver, end) = self.receiver(start)?;
        let function = self.refer_to(receiver, self.tokens.get(end + 1))?;
        if receiver.size == 0 {
            // C has no member for a field without bytes, and the function has nothing to read.
            self.tokens.replace(start..end, format!("{function}(0"));
        } else {
            let is_pointer = self.tokens.get(end) == "->";
            let address_of = if is_pointer { "" } else { "&" };
            let call = format!("{function}({address_of}{}", self.tokens.get(start));
            self.tokens.replace(start..start + 1, call);
        }
        let has_arguments = self.tokens.get(end + 3) != ")";
        let separator = if has_arguments { ", " } else { "" };
        self.tokens.replace(end..end + 3, separator.into());
        Some(())
    }

    /// Follows members and indices from the owner at `start` to a method's name. Returns the type
    /// that has been reached, and the index of the `.` or `->` before the name.
    fn receiver(&self, start: usize) -> Option<(&'static Layout, usize)> {
        let tokens = &self.tokens;
        let mut layout = self.owner;
        let mut at = start + 1;
        loop {
            let operator = tokens.get(at);
            if operator == "[" || (operator == "->" && at > start + 1) {
                layout = element(layout)?;
            }
            match operator {
                "[" => at = tokens.closing(at)? + 1,
                "." | "->" if tokens.get(at + 2) == "(" => return Some((layout, at)),
                "." | "->" => {
                    layout = member(layout, tokens.get(at + 1))?;
                    at += 2;
                }
                _ => return None,
            }
        }
    }

    /// The C name of `item` in the code of `layout`, which is from now on a callee. A transparent
    /// wrapper without code has the code of its field.
    fn refer_to(&mut self, mut layout: &'static Layout, item: &str) -> Option<String> {
        while layout.code.is_none() {
            layout = layout.wrapped()?;
        }
        if layout.name().is_none() || !is_identifier(item) {
            return None;
        }
        self.callees.push(layout);
        Some(format!("{}__{item}", self.declarations.name(layout)))
    }
}

/// The type that C gets by indexing a value of the type `layout`.
fn element(layout: &'static Layout) -> Option<&'static Layout> {
    match layout.peeled().kind {
        Kind::Array { element, .. } => Some(element),
        Kind::Pointer { target, .. } => Some(target()),
        _ => None,
    }
}

/// The type of the member of a struct or union that C calls `name`.
fn member(layout: &'static Layout, name: &str) -> Option<&'static Layout> {
    let layout = layout.peeled();
    let (Kind::Struct { fields, .. } | Kind::Union { fields, .. }) = layout.kind else {
        return None;
    };
    let c_names = names::members(layout, fields);
    let position = c_names.iter().position(|c_name| c_name == name)?;
    Some(fields[position].layout)
}
