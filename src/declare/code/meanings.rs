//! Finds out what the Rust names in one type's device code stand for.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;

use crate::declare::{Declarations, names};
use crate::layout::{Argument, Kind, Layout, TypeKey};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Type(&'static Layout),
    Constant(i128),
    /// Several types have the name, and none of them is nearer than the others.
    Ambiguous,
}

/// The names that one type's code can use.
pub(super) struct Meanings(BTreeMap<String, Meaning>);

impl Meanings {
    /// In the order of precedence, the names are `Self`, the generic parameters of `owner`, the
    /// types that it holds or uses whatever its arguments are, and those in its other fields.
    ///
    /// The arguments themselves, and the types inside them, add no names. The author of the code
    /// does not know them, so they must not hide a name that the author meant, or give a meaning to
    /// one that had none.
    pub fn of(declarations: &Declarations, owner: &'static Layout) -> Self {
        let mut meanings = Self(BTreeMap::from([("Self".into(), Meaning::Type(owner))]));
        let mut arguments = BTreeSet::new();
        for param in owner.name().map_or(&[][..], |name| name.params) {
            let meaning = match param.argument {
                Argument::Const(value) => Meaning::Constant(value),
                Argument::Type(identity) => {
                    let Some(layout) = declarations.find(identity.id()) else {
                        continue;
                    };
                    arguments.insert(identity.id());
                    Meaning::Type(layout)
                }
            };
            meanings.0.insert(names::identifier(param.name), meaning);
        }
        let known = owner.code.map_or(&[][..], |code| code.known);
        let known = known.iter().map(|layout_of| layout_of());
        meanings.add_reached(known.collect(), BTreeSet::new());
        meanings.add_reached(Vec::from([owner]), arguments);
        meanings
    }

    pub fn get(&self, name: &str) -> Option<Meaning> {
        self.0.get(name).copied()
    }

    /// Adds the names of the types in `level` and of the types that they reach, nearest first. The
    /// types in `seen` are not entered.
    fn add_reached(&mut self, mut level: Vec<&'static Layout>, mut seen: BTreeSet<TypeKey>) {
        while !level.is_empty() {
            level.retain(|layout| seen.insert(layout.identity.id()));
            let mut found = BTreeMap::new();
            for &layout in &level {
                if let Some(name) = layout.name() {
                    found
                        .entry(names::identifier(name.base))
                        .and_modify(|meaning| *meaning = Meaning::Ambiguous)
                        .or_insert(Meaning::Type(layout));
                }
            }
            for (name, meaning) in found {
                self.0.entry(name).or_insert(meaning);
            }
            level = level.into_iter().flat_map(neighbours).collect();
        }
    }
}

/// The types in the `uses` of `layout`, and perhaps some of its fields' types.
pub(super) fn used(layout: &Layout) -> impl Iterator<Item = &'static Layout> + use<> {
    let lists = (layout.code.into_iter()).flat_map(|code| [code.known, code.generic]);
    lists.flatten().map(|layout_of| layout_of())
}

/// The types that `layout` directly sends, points to or uses.
pub(super) fn neighbours(layout: &'static Layout) -> impl Iterator<Item = &'static Layout> {
    let inner = match layout.kind {
        Kind::Array { element, .. } => Some(element),
        Kind::Pointer { target, .. } | Kind::GroupOffset { target } => Some(target()),
        _ => None,
    };
    let fields = layout.fields().map(|field| field.layout);
    let all = inner.into_iter().chain(fields).chain(used(layout));
    all.filter(|neighbour| !matches!(neighbour.kind, Kind::Ignored))
}
