//! The names in a source and its headers that could be members or constants.
//!
//! OpenCL has no way to list either, and DWARF has no constant that is used only as an `int`. But a
//! compiler can be asked about any one name. So the text supplies the *candidates*, and the
//! compiler confirms or rejects each. No type, offset or value is ever read from the text.
//!
//! | File | Job |
//! |---|---|
//! | `macros.rs` | Splits a text into tokens, and takes out the definitions of macros. |
//! | `expand.rs` | Expands one use of a macro. |
//! | `declaration.rs` | Tells the names in a declaration from its types and values. |
//! | `reader.rs` | Follows the braces and the branches, and collects the names. |

mod declaration;
mod expand;
mod macros;
mod reader;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::mem;

use self::macros::{Macros, is_word_letter};
use self::reader::Reader;
use super::names::fold;
use super::scan::plain_code;
use crate::declare::Dialect;

/// The most struct bodies whose names are tried for a struct that is not found by its name.
const MAX_BODIES: usize = 16;

/// The most scopes under which one name is tried as a constant, besides its own.
const MAX_SCOPES: usize = 64;

/// The steps that the macros of any source may take in all.
const BASE_STEPS: usize = 1 << 22;

/// The further steps that they may take for each token. This keeps the time linear.
const STEPS_PER_TOKEN: usize = 64;

/// The candidates of one source.
#[derive(Default)]
pub(crate) struct Identifiers {
    bodies: Vec<Body>,
    /// For each folded name of a member, the positions of the bodies that have it.
    bodies_with: BTreeMap<String, BTreeSet<usize>>,
    /// For each tag, the positions of its bodies.
    bodies_called: BTreeMap<String, BTreeSet<usize>>,
    /// Every identifier, by its folded name.
    words: BTreeMap<String, BTreeSet<String>>,
    /// The name of each constant, and the position of its enum.
    constants: Vec<(String, Option<usize>)>,
    /// For each enum, its tag and the names that are declared with it.
    enum_names: Vec<Vec<String>>,
    /// The types that the source defines, such as `real` and `struct point`.
    types: BTreeSet<String>,
    /// For each typedef, the tags and the typedefs that it may be made from.
    typedefs: BTreeMap<String, BTreeSet<String>>,
    /// The names of members that are also macros without parameters.
    hidden_members: BTreeSet<String>,
    /// The scope, such as `ops::`, of each enum whose constants a header may supply.
    open_enums: BTreeSet<String>,
    /// The namespaces that are open at an `#include`, or that only some branch opens.
    doubtful_namespaces: BTreeSet<String>,
}

/// The names between the braces of a struct or a union.
#[derive(Default)]
pub(super) struct Body {
    pub members: Vec<Candidate>,
    /// Whether the struct could have a member whose name is not among them, as it has an `#include`
    /// or a macro that could not be expanded.
    pub is_open: bool,
    /// Whether the struct may have an anonymous struct or union, or an array without a length. The
    /// compiler may fail to count its members even if they match.
    pub is_irregular: bool,
}

/// The bodies that could be that of one struct.
pub(super) struct Bodies<'a> {
    /// The likeliest first.
    pub all: Vec<&'a Body>,
    /// Whether they were found by the struct's name. If not, they only have like members, and all
    /// may belong to other structs.
    pub are_named: bool,
    /// Whether bodies that are as likely had to be left out.
    pub is_cut: bool,
}

/// A name that could be that of a member.
#[derive(Clone, Default)]
pub(super) struct Candidate {
    pub name: String,
    /// Whether the name stands in a declaration, and is no macro.
    pub is_likely: bool,
    /// What the type before the name may be called, such as `real` or `struct point`.
    pub type_names: BTreeSet<String>,
}

/// A name that could be that of an integer constant.
#[derive(Clone)]
pub(super) struct NamedConstant {
    /// In C++, with its scopes.
    pub name: String,
    /// The tag of the enum that has the constant, and the names that are declared with that enum.
    pub enum_names: Vec<String>,
}

impl Identifiers {
    /// Reads `texts`, which may be anything.
    pub fn new<'a>(dialect: Dialect, texts: impl IntoIterator<Item = &'a str>) -> Self {
        let texts = Vec::from_iter(texts);
        let mut macros = Macros::new(&texts);
        let codes: Vec<_> = texts.into_iter().map(plain_code).collect();
        let numbered = codes.iter().enumerate();
        let texts = Vec::from_iter(numbered.map(|(text, code)| macros.scan(text, code)));
        let mut budget = BASE_STEPS + STEPS_PER_TOKEN * texts.iter().map(Vec::len).sum::<usize>();
        let mut found = Self::default();
        for (text, tokens) in texts.iter().enumerate() {
            Reader::new(dialect, &macros, &mut found).read(text, tokens, &mut budget);
        }
        let values = macros.values().map(|name| (name.into(), None));
        found.constants.extend(values);
        for (position, body) in found.bodies.iter_mut().enumerate() {
            body.members = merged(mem::take(&mut body.members));
            for member in &body.members {
                found
                    .bodies_with
                    .entry(fold(&member.name))
                    .or_default()
                    .insert(position);
            }
        }
        found
    }

    /// The bodies of a struct that has one of `type_names`, and should have the members `names`.
    pub(super) fn bodies<'n>(
        &self,
        type_names: &[String],
        names: impl Iterator<Item = &'n str>,
    ) -> Bodies<'_> {
        let tags = type_names.iter().flat_map(|name| self.synonyms(name));
        let called = tags.filter_map(|tag| self.bodies_called.get(tag)).flatten();
        let mut hits = BTreeMap::from_iter(called.map(|&position| (position, 0)));
        let are_named = !hits.is_empty();
        for name in BTreeSet::from_iter(names.map(fold)) {
            let Some(having) = self.bodies_with.get(&name) else {
                continue;
            };
            if are_named {
                for (position, count) in &mut hits {
                    *count += usize::from(having.contains(position));
                }
            } else {
                for &position in having {
                    *hits.entry(position).or_default() += 1;
                }
            }
        }
        let most = hits.values().max().copied().unwrap_or(0);
        let mut ranked = Vec::from_iter(hits.into_iter().filter(|it| are_named || it.1 == most));
        ranked
            .sort_by_key(|&(position, count)| (most - count, self.bodies[position].members.len()));
        let is_cut = !are_named && ranked.len() > MAX_BODIES;
        if is_cut {
            ranked.truncate(MAX_BODIES);
        }
        let all = Vec::from_iter(ranked.iter().map(|&(position, _)| &self.bodies[position]));
        Bodies {
            all,
            are_named,
            is_cut,
        }
    }

    /// Whether the source defines a type that is called `name`, with its keyword if it needs one.
    pub(super) fn has_type(&self, name: &str) -> bool {
        self.types.contains(name)
    }

    /// Text that undefines the macros which would hide a member from a question, as
    /// `#define width (params.width)` does after the struct.
    pub(super) fn undefine_member_names(&self) -> String {
        let names = self.hidden_members.iter();
        names.flat_map(|name| ["#undef ", name, "\n"]).collect()
    }

    /// The last word of the type `name`, and all that it may stand for through typedefs.
    pub(super) fn synonyms<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let mut found = BTreeSet::new();
        let mut pending = Vec::from([last_word(name)]);
        while let Some(name) = pending.pop() {
            if found.insert(name) {
                let meanings = self.typedefs.get(name).into_iter().flatten();
                pending.extend(meanings.map(String::as_str));
            }
        }
        found
    }

    /// Whether any body has `name`, without case and underscores.
    pub(super) fn is_member(&self, name: &str) -> bool {
        self.bodies_with.contains_key(&fold(name))
    }

    /// Whether `name` is in a body that has an anonymous struct or union, or may have one.
    pub(super) fn is_in_irregular_body(&self, name: &str) -> bool {
        let positions = self.bodies_with.get(&fold(name)).into_iter().flatten();
        let mut bodies = positions.map(|&position| &self.bodies[position]);
        bodies.any(|body| body.is_irregular || body.is_open)
    }

    /// The identifiers that equal `name` without case and underscores.
    pub(super) fn spellings(&self, name: &str) -> impl Iterator<Item = &str> {
        self.words
            .get(&fold(name))
            .into_iter()
            .flatten()
            .map(String::as_str)
    }

    /// Whether the type `name` may be an enum of the source, also through typedefs.
    pub(super) fn has_enum(&self, name: &str) -> bool {
        let names = self.synonyms(name);
        let mut own = self.enum_names.iter().flatten();
        own.any(|name| names.contains(name.as_str()))
    }

    /// The constants for whose names `is_wanted` holds, each once.
    pub(super) fn constants(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<NamedConstant> {
        let mut found = BTreeMap::<String, Vec<String>>::new();
        for (name, of_enum) in self.constants.iter().filter(|(name, _)| is_wanted(name)) {
            let enum_names = of_enum.iter().flat_map(|&at| &self.enum_names[at]);
            let known = found.entry(name.clone()).or_default();
            known.extend(enum_names.cloned());
        }
        for scope in self.open_enums.iter().take(MAX_SCOPES) {
            for word in self.words.values().flatten().filter(|word| is_wanted(word)) {
                found.entry(format!("{scope}{word}")).or_default();
            }
        }
        for (name, enum_names) in found.clone() {
            for namespace in self.doubtful_namespaces.iter().take(MAX_SCOPES) {
                let moved = match name.strip_prefix(namespace) {
                    Some(outside) => outside.into(),
                    None => format!("{namespace}{name}"),
                };
                found.entry(moved).or_insert_with(|| enum_names.clone());
            }
        }
        let constant = |(name, enum_names)| NamedConstant { name, enum_names };
        found.into_iter().map(constant).collect()
    }
}

/// `members` with each name once. Several branches may have the same member.
fn merged(members: Vec<Candidate>) -> Vec<Candidate> {
    let mut positions = BTreeMap::new();
    let mut merged = Vec::<Candidate>::new();
    for member in members {
        let position = *positions.entry(member.name.clone()).or_insert(merged.len());
        match merged.get_mut(position) {
            Some(first) => first.type_names.extend(member.type_names),
            None => merged.push(member),
        }
    }
    merged
}

/// The tag or the typedef in the name of a type, as `point` in `const struct point *`.
fn last_word(type_name: &str) -> &str {
    let element = type_name.split('[').next().unwrap_or("");
    let mut words = element.rsplit(|letter| !is_word_letter(letter));
    words.find(|word| !word.is_empty()).unwrap_or("")
}

#[cfg(test)]
mod tests;
