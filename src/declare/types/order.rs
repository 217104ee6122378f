//! Finds every type that a set of roots reaches, and orders them for declaration.

use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;

use crate::layout::{Kind, Layout, TypeKey};

/// The result of a depth-first walk over types.
#[derive(Default)]
pub(super) struct Order {
    /// Each type before the types that it holds. Names are given out in this order.
    pub outer_first: Vec<&'static Layout>,
    /// Each type after the types that it holds. C needs the declarations in this order.
    pub inner_first: Vec<&'static Layout>,
    /// The array types that hold a pointer to themselves, at any depth.
    pub recursive_arrays: BTreeSet<TypeKey>,
}

impl Order {
    pub fn of(roots: &[&'static Layout]) -> Self {
        let mut walk = Walk {
            postponed: roots.iter().copied().collect(),
            ..Walk::default()
        };
        while let Some(layout) = walk.postponed.pop_front() {
            walk.visit(layout);
        }
        walk.order
    }
}

#[derive(Default)]
struct Walk {
    order: Order,
    seen: BTreeSet<TypeKey>,
    /// The types whose parts are being visited. C would call them incomplete.
    incomplete: Vec<TypeKey>,
    /// The types to visit once no type is incomplete.
    postponed: VecDeque<&'static Layout>,
}

impl Walk {
    fn visit(&mut self, layout: &'static Layout) {
        let id = layout.identity.id();
        // One Rust type may be ignored in one place and sent in another, so an ignored field must
        // not mark its type as seen.
        if matches!(layout.kind, Kind::Ignored) || !self.seen.insert(id) {
            return;
        }
        self.order.outer_first.push(layout);
        self.incomplete.push(id);
        match layout.kind {
            Kind::Array { element, .. } => self.visit(element),
            Kind::Vector { element, .. } if element.is_narrow_float() => {
                self.visit(element.layout());
            }
            Kind::Pointer { target, .. } | Kind::GroupOffset { target } => {
                self.visit_target(target());
            }
            _ => layout.fields().for_each(|field| self.visit(field.layout)),
        }
        self.incomplete.pop();
        self.order.inner_first.push(layout);
    }

    /// Visits or postpones the target of a pointer.
    ///
    /// A struct is postponed, because it may hold the type that points to it, and C can point to a
    /// struct that is declared later. An array or a pointer has no name, and is spelled out in the
    /// pointer's declarator, so its parts are declared first wherever that is possible.
    fn visit_target(&mut self, target: &'static Layout) {
        let peeled = target.peeled();
        let is_array = matches!(peeled.kind, Kind::Array { .. });
        let is_spelled_out = is_array || matches!(peeled.kind, Kind::Pointer { .. });
        if is_spelled_out && !self.holds_incomplete(target, &mut BTreeSet::new()) {
            return self.visit(target);
        }
        if is_array {
            self.order.recursive_arrays.insert(peeled.identity.id());
        }
        self.postponed.push_back(target);
    }

    /// Whether `layout` is or holds an incomplete type. Types in `searched` are not searched again.
    fn holds_incomplete(&self, layout: &'static Layout, searched: &mut BTreeSet<TypeKey>) -> bool {
        let id = layout.identity.id();
        if self.incomplete.contains(&id) {
            return true;
        }
        if matches!(layout.kind, Kind::Ignored) || !searched.insert(id) {
            return false;
        }
        match layout.kind {
            Kind::Array { element, .. } => self.holds_incomplete(element, searched),
            _ => layout
                .fields()
                .any(|field| self.holds_incomplete(field.layout, searched)),
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::boxed::Box;

    use super::*;
    use crate::layout::{DeviceCopy, Field, Name};

    struct Level<const N: usize>(#[expect(dead_code, reason = "it gives the size")] u8);

    /// Describes a union that holds `inner` 256 times. rustc is too slow to compile such types.
    fn wider<const N: usize>(inner: &'static Layout) -> &'static Layout {
        let field = Field {
            name: "any",
            offset: 0,
            layout: inner,
        };
        let name = Name {
            base: "Level",
            params: &[],
        };
        let fields = Box::leak(Box::new([field; 256]));
        let layout = Layout::of::<Level<N>>(Kind::Union { name, fields });
        Box::leak(Box::new(layout))
    }

    #[test]
    fn a_type_that_is_held_many_times_is_searched_once() {
        let outer = wider::<4>(wider::<3>(wider::<2>(wider::<1>(wider::<0>(u8::LAYOUT)))));
        assert!(!Walk::default().holds_incomplete(outer, &mut BTreeSet::new()));
    }
}
