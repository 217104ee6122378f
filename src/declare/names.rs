//! Turns Rust names into C identifiers. A name gets the same identifier in both dialects.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::reserved::is_reserved;
use crate::layout::{Argument, Field, Layout, Name, Variant};

/// Whether a C identifier may contain `letter`.
pub(crate) fn is_identifier_char(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Spells `rust_name` as a C identifier that neither dialect reserves.
pub(crate) fn identifier(rust_name: &str) -> String {
    let mut name = String::new();
    if rust_name.is_empty() || rust_name.starts_with(|first: char| first.is_ascii_digit()) {
        name.push('_');
    }
    for letter in rust_name.chars() {
        if is_identifier_char(letter) {
            name.push(letter);
        } else {
            name += &format!("_u{:04x}", u32::from(letter));
        }
    }
    // C reserves every name that starts like `__x` or `_X`, so a suffix would not free these.
    if matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]) {
        name.insert(0, 'r');
    } else if is_reserved(&name) {
        name.push('_');
    }
    name
}

/// The type's `c_name` attribute, unless that has a C++ namespace or template arguments.
pub(crate) fn plain_c_name(layout: &Layout) -> Option<&'static str> {
    layout.c_name().filter(|name| !name.contains([':', '<']))
}

/// The name of a type without its generic arguments.
///
/// This is the type's [`plain_c_name`] without a keyword such as `struct`, or else its Rust name.
pub(crate) fn base(layout: &Layout, name: &Name) -> &'static str {
    plain_c_name(layout)
        .and_then(|c_name| c_name.rsplit(' ').next())
        .unwrap_or(name.base)
}

/// The identifier of a type with its generic arguments: `Grid<f32, 3>` becomes `Grid_f32_3`.
pub(crate) fn instantiation(layout: &Layout, name: &Name) -> String {
    let mut words = Vec::from([base(layout, name).to_string()]);
    for param in name.params {
        match param.argument {
            Argument::Type(identity) => words.extend(path_words(identity.path()).map(String::from)),
            Argument::Const(value) => words.push(value.to_string().replace('-', "m")),
        }
    }
    identifier(&words.join("_"))
}

/// The C expression for the argument of a const parameter.
pub(crate) fn constant(value: i128) -> String {
    let suffix = if value > i64::MAX.into() { "u" } else { "" };
    format!("({value}{suffix})")
}

/// The words of a type's path, without modules or lifetimes.
fn path_words(path: &str) -> impl Iterator<Item = &str> {
    path.split(|letter: char| !letter.is_alphanumeric() && !"_:'".contains(letter))
        .filter_map(|path| path.rsplit(':').next())
        .filter(|word| !word.is_empty() && !word.starts_with('\''))
}

/// The C names of the fields of the struct or union `owner`.
pub(crate) fn members(owner: &Layout, fields: &[Field]) -> Vec<String> {
    let wanted = |field: &Field| owner.c_member(field.name).unwrap_or(field.name);
    distinct_identifiers(&[], fields.iter().map(wanted))
}

/// The C names of the fields of one variant of the enum `owner`.
pub(crate) fn variant_members(owner: &Layout, variant: &Variant) -> Vec<String> {
    let wanted = |field: &Field| {
        let path = format!("{}.{}", variant.name, field.name);
        owner.c_member(&path).unwrap_or(field.name)
    };
    distinct_identifiers(&[], variant.fields.iter().map(wanted))
}

/// The C names of the members that hold the variants of the enum `owner`.
///
/// These members are in an anonymous union, where C++ forbids `c_name`, the enum's own name.
pub(crate) fn variants(owner: &Layout, c_name: &str, variants: &[Variant]) -> Vec<String> {
    let wanted = |variant: &Variant| owner.c_member(variant.name).unwrap_or(variant.name);
    distinct_identifiers(&["tag", c_name], variants.iter().map(wanted))
}

/// The C names of the lanes of a vector that is declared as a struct.
pub(crate) fn lanes(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(move |index| {
        if count <= 4 {
            "xyzw"[index..=index].into()
        } else {
            format!("s{index:x}")
        }
    })
}

/// Returns an identifier for each of `wanted`. They differ from each other and from `taken`.
fn distinct_identifiers<'a>(taken: &[&str], wanted: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut scope = Scope::default();
    scope.taken.extend(taken.iter().copied().map(String::from));
    // Names that are valid as they stand are taken first, so that no renamed member displaces them.
    let mut names = Vec::new();
    for rust_name in wanted {
        let name = identifier(rust_name);
        let is_final = name == rust_name && scope.taken.insert(name.clone());
        names.push((name, is_final));
    }
    let finish = |(name, is_final)| if is_final { name } else { scope.take(name) };
    names.into_iter().map(finish).collect()
}

/// A set of C identifiers that must differ from each other.
#[derive(Default)]
pub(crate) struct Scope {
    taken: BTreeSet<String>,
    /// The last suffix that was tried for each name that was wanted more than once.
    last_suffixes: BTreeMap<String, usize>,
}

impl Scope {
    /// Takes and returns the first free name among `wanted`, `wanted_2`, `wanted_3` and so on.
    pub fn take(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while !self.taken.insert(name.clone()) {
            let suffix = self.last_suffixes.entry(wanted.clone()).or_insert(1);
            *suffix += 1;
            name = identifier(&format!("{}_{suffix}", wanted.trim_end_matches('_')));
        }
        name
    }

    pub fn contains(&self, name: &str) -> bool {
        self.taken.contains(name)
    }
}
