//! Declares a set of types in C.
//!
//! [`order`] sorts the types, and this module names them. [`define`] writes the definition of each
//! type, with help from [`body`] and [`enums`]. [`declarator`] spells a type where it is used.
//! [`indexing`] adds the macros for N-dimensional views.

mod body;
mod declarator;
mod define;
mod enums;
mod indexing;
mod order;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::Dialect;
use super::fingerprint::hash;
use super::names::{self, Scope};
use super::quiet::without_warnings;
use crate::layout::{Layout, TypeKey};
use enums::Constant;
use order::Order;

/// Some root types and every type that they reach. `Display` writes their C declarations.
pub(crate) struct Declarations {
    pub dialect: Dialect,
    /// Every type that is reached, each after the types that it holds.
    pub types: Vec<&'static Layout>,
    /// The identifiers that the types and constants have taken.
    pub scope: Scope,
    names: BTreeMap<TypeKey, String>,
    /// The constants that are declared after each enum.
    constants: BTreeMap<TypeKey, Vec<Constant>>,
    /// The array types that hold a pointer to themselves. C has no arrays of incomplete types, even
    /// behind a pointer, so such a pointer is declared as a pointer to the first element.
    recursive_arrays: BTreeSet<TypeKey>,
}

impl Declarations {
    pub fn new(dialect: Dialect, roots: &[&'static Layout]) -> Self {
        let order = Order::of(roots);
        let mut scope = Scope::default();
        let mut type_names = BTreeMap::new();
        for layout in order.outer_first {
            if let Some(name) = layout.name() {
                let c_name = scope.take(names::instantiation(layout, &name));
                type_names.insert(layout.identity.id(), c_name);
            }
        }
        // The constants are named last, so that a type never loses its name to a constant.
        let constants = enums::name_constants(&order.inner_first, &type_names, &mut scope);
        Self {
            dialect,
            types: order.inner_first,
            scope,
            names: type_names,
            constants,
            recursive_arrays: order.recursive_arrays,
        }
    }

    /// The types that get a definition of their own, in the order of declaration.
    pub fn named_types(&self) -> impl Iterator<Item = &'static Layout> {
        let types = self.types.iter().copied();
        types.filter(|layout| layout.name().is_some())
    }

    /// The type with this identity, if it is declared or needs no declaration.
    pub fn find(&self, id: TypeKey) -> Option<&'static Layout> {
        let mut known = self.types.iter().chain(Layout::SCALARS).copied();
        known.find(|layout| layout.identity.id() == id)
    }

    /// The C name of one of the [`named_types`](Self::named_types).
    pub fn name(&self, layout: &Layout) -> &str {
        &self.names[&layout.identity.id()]
    }
}

impl fmt::Display for Declarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::from(include_str!("../assertions.h"));
        for layout in self.named_types() {
            text += &guarded(self.name(layout), &self.definition(layout));
            text += &self.indexing(layout);
            if let Some(constants) = self.constants.get(&layout.identity.id()) {
                text += &guarded(&constants[0].name, &enums::declare_constants(constants));
            }
        }
        f.write_str(&without_warnings(self.dialect, &text))
    }
}

/// Puts `definition` inside an include guard that is made from its name and its hash.
///
/// Two generated texts can therefore be joined if they define a name alike. If they define it
/// differently, both definitions are compiled, and the compiler reports the conflict.
fn guarded(name: &str, definition: &str) -> String {
    let guard = format!("DEVCOPY_DEFINED_{name}_{:016x}", hash(definition));
    format!("\n#ifndef {guard}\n#define {guard}\n{definition}#endif\n")
}
