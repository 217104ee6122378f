//! Replaces the Rust names and the method calls in one text.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::meanings::{Meaning, Meanings};
use crate::declare::tokens::Tokens;
use crate::declare::{Declarations, names};
use crate::layout::c_name::is_identifier;
use crate::layout::{Kind, Layout, TypeKey};

/// Makes the replacements in one text: the code of `owner`, or a kernel whose functor is `owner`.
pub(super) struct Rewriter<'a> {
    declarations: &'a Declarations,
    owner: &'static Layout,
    meanings: Meanings,
    /// The [`members`] of each type that a path has led through.
    members: BTreeMap<TypeKey, BTreeMap<String, &'static Layout>>,
    pub tokens: Tokens<'a>,
    /// The types whose code the text refers to.
    pub callees: Vec<&'static Layout>,
    /// The declarations of names for generic arguments that have none in C, such as `float[3]`.
    pub typedefs: BTreeSet<String>,
}

impl<'a> Rewriter<'a> {
    pub fn new(declarations: &'a Declarations, owner: &'static Layout, text: &'a str) -> Self {
        Self {
            declarations,
            owner,
            meanings: Meanings::of(declarations, owner),
            members: BTreeMap::new(),
            tokens: Tokens::new(text.strip_prefix('\u{feff}').unwrap_or(text)),
            callees: Vec::new(),
            typedefs: BTreeSet::new(),
        }
    }

    /// Replaces only the references to code. The [aliases](crate::declare::aliases) give a kernel
    /// its names for types.
    pub fn rewrite_kernel(&mut self) {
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

    pub fn rewrite_code(&mut self) {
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
        let last = self.tokens.closing(end + 2)?;
        let function = self.refer_to(receiver, self.tokens.get(end + 1))?;
        let comma = if last > end + 3 { ", " } else { "" };
        let tokens = &mut self.tokens;
        if receiver.size > 0 {
            let address_of = if tokens.get(end) == "->" { "" } else { "&" };
            let call = format!("{function}({address_of}{}", tokens.get(start));
            tokens.replace(start..start + 1, call);
            tokens.replace(end..end + 3, comma.into());
            return Some(());
        }
        // C has no member for a field without bytes, and the function has nothing to read. Only the
        // indices of the path remain, for their side effects: `((void)(i++), B__method(0, x))`.
        tokens.replace(start..start + 1, "(".into());
        let mut at = start + 1;
        while at < end {
            if let Some(closing) = tokens.closing(at) {
                tokens.replace(at..at + 1, "(void)(".into());
                tokens.replace(closing..closing + 1, "), ".into());
                at = closing;
            } else {
                tokens.replace(at..at + 1, String::new());
            }
            at += 1;
        }
        tokens.replace(end..end + 3, format!("{function}(0{comma}"));
        tokens.replace(last..last + 1, "))".into());
        Some(())
    }

    /// Follows members and indices from the owner at `start` to a method's name. Returns the type
    /// that has been reached, and the index of the `.` or `->` before the name.
    fn receiver(&mut self, start: usize) -> Option<(&'static Layout, usize)> {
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
                    let owner = layout.peeled();
                    let is_enum = matches!(owner.kind, Kind::Enum { .. });
                    let end = at + if is_enum { 4 } else { 2 };
                    let path: String = (at + 1..end).map(|index| tokens.get(index)).collect();
                    let known = self.members.entry(owner.identity.id());
                    let known = known.or_insert_with(|| members(self.declarations, owner));
                    layout = known.get(&path)?;
                    at = end;
                }
                _ => return None,
            }
        }
    }

    /// The C name of `item` in the code of `layout`. Adds that type to the callees. A transparent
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

/// The type of each member of `owner`, by its name in C. An enum's are like `Variant.field`.
fn members(declarations: &Declarations, owner: &Layout) -> BTreeMap<String, &'static Layout> {
    let c_names = match owner.kind {
        Kind::Struct { fields, .. } | Kind::Union { fields, .. } => names::members(owner, fields),
        Kind::Enum { variants, .. } => {
            let of_variants = names::variants(owner, declarations.name(owner), variants);
            let paths = of_variants
                .iter()
                .zip(variants)
                .flat_map(|(name, variant)| {
                    let of_fields = names::variant_members(owner, variant).into_iter();
                    of_fields.map(move |field| format!("{name}.{field}"))
                });
            paths.collect()
        }
        _ => Vec::new(),
    };
    let layouts = owner.fields().map(|field| field.layout);
    c_names.into_iter().zip(layouts).collect()
}
