//! Declares a set of types, each after those that it holds.

mod declarator;
mod define;
mod enums;

use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt;

use super::Dialect;
use super::fingerprint::hash;
use super::names::{self, Scope};
use crate::layout::{Kind, Layout};

/// Some types and all that they reach. `Display` writes their C declarations.
pub(crate) struct Declarations {
    pub dialect: Dialect,
    /// Every type reached, in an order in which they can be declared.
    pub types: Vec<&'static Layout>,
    pub scope: Scope,
    names: BTreeMap<TypeId, String>,
    /// The constants that are declared with each enum.
    constants: BTreeMap<TypeId, Vec<(String, i128)>>,
    /// Arrays that hold what points to them. C has no arrays of incomplete types, even behind a
    /// pointer, so a pointer to one of these is declared as a pointer to its first element.
    decayed: BTreeSet<TypeId>,
}

/// The state of the walk that orders the types.
#[derive(Default)]
struct Walk {
    seen: BTreeSet<TypeId>,
    /// The types whose parts are being visited.
    open: Vec<TypeId>,
    /// What is only pointed to waits its turn, as it may hold the type that points to it.
    waiting: VecDeque<&'static Layout>,
}

impl Walk {
    /// `passed` are the types that have been looked into already.
    fn holds_open(&self, layout: &'static Layout, passed: &mut BTreeSet<TypeId>) -> bool {
        let id = layout.identity.id();
        match layout.kind {
            _ if self.open.contains(&id) => true,
            Kind::Ignored => false,
            _ if !passed.insert(id) => false,
            Kind::Array { element, .. } => self.holds_open(element, passed),
            _ => layout
                .fields()
                .any(|field| self.holds_open(field.layout, passed)),
        }
    }
}

impl Declarations {
    pub fn new(dialect: Dialect, roots: &[&'static Layout]) -> Self {
        let (types, scope, names, constants, decayed) = Default::default();
        let mut this = Self {
            dialect,
            types,
            scope,
            names,
            constants,
            decayed,
        };
        let mut walk = Walk {
            waiting: roots.iter().copied().collect(),
            ..Walk::default()
        };
        while let Some(layout) = walk.waiting.pop_front() {
            this.visit(layout, &mut walk);
        }
        this.name_constants();
        this
    }

    fn visit(&mut self, layout: &'static Layout, walk: &mut Walk) {
        let id = layout.identity.id();
        // One Rust type may be ignored in one place and sent in another.
        if matches!(layout.kind, Kind::Ignored) || !walk.seen.insert(id) {
            return;
        }
        if let Some(name) = layout.name() {
            self.names
                .insert(id, self.scope.claim(names::instantiation(layout, &name)));
        }
        walk.open.push(id);
        match layout.kind {
            Kind::Array { element, .. } => self.visit(element, walk),
            Kind::Pointer { target, .. } | Kind::GroupOffset { target } => {
                self.visit_target(target(), walk)
            }
            _ => layout
                .fields()
                .for_each(|field| self.visit(field.layout, walk)),
        }
        walk.open.pop();
        self.types.push(layout);
    }

    fn visit_target(&mut self, target: &'static Layout, walk: &mut Walk) {
        let peeled = target.peeled();
        let is_array = matches!(target.peeled().kind, Kind::Array { .. });
        let is_spelled_out = is_array || matches!(peeled.kind, Kind::Pointer { .. });
        if is_spelled_out && !walk.holds_open(target, &mut BTreeSet::new()) {
            return self.visit(target, walk);
        }
        if is_array {
            self.decayed.insert(peeled.identity.id());
        }
        walk.waiting.push_back(target);
    }

    /// The C name of a struct, union, enum or vector among these types.
    pub fn name(&self, layout: &Layout) -> &str {
        &self.names[&layout.identity.id()]
    }
}

impl fmt::Display for Declarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(include_str!("../assertions.h"))?;
        for &layout in self.types.iter().filter(|layout| layout.name().is_some()) {
            let name = self.name(layout);
            let mut definition = String::new();
            self.define(&mut definition, layout)?;
            write_once(f, name, &definition)?;
            if let Some(constants @ [(first, _), ..]) = self
                .constants
                .get(&layout.identity.id())
                .map(|all| &all[..])
            {
                write_once(f, first, &enums::constants(constants))?;
            }
        }
        Ok(())
    }
}

/// Two texts that share a definition can be joined. Two that disagree about a name cannot.
fn write_once(f: &mut fmt::Formatter<'_>, name: &str, definition: &str) -> fmt::Result {
    let guard = format!("DEVCOPY_DEFINED_{name}_{:016x}", hash(definition));
    write!(
        f,
        "\n#ifndef {guard}\n#define {guard}\n{definition}#endif\n"
    )
}

#[cfg(test)]
mod tests {
    use alloc::boxed::Box;

    use super::*;
    use crate::layout::{DeviceCopy, Field, Name};

    struct Level<const N: usize>(#[expect(dead_code, reason = "it gives the size")] u8);

    /// A union that holds `inner` 256 times. rustc itself is too slow for such types.
    fn wider<const N: usize>(inner: &'static Layout) -> &'static Layout {
        let fields = Box::leak(Box::new(
            [Field {
                name: "any",
                offset: 0,
                layout: inner,
            }; 256],
        ));
        let name = Name {
            base: "Level",
            params: &[],
        };
        Box::leak(Box::new(Layout::of::<Level<N>>(Kind::Union {
            name,
            fields,
        })))
    }

    #[test]
    fn a_type_that_is_held_many_times_is_looked_into_once() {
        let outer = wider::<4>(wider::<3>(wider::<2>(wider::<1>(wider::<0>(u8::LAYOUT)))));
        assert!(!Walk::default().holds_open(outer, &mut BTreeSet::new()));
    }
}
