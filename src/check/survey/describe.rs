//! Turns the answers of a survey into types.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::{Step, Survey};
use crate::check::declared::Space;
use crate::check::model::{Member, Shape, Type, TypeIndex, Types};
use crate::declare::Dialect;

impl Survey<'_> {
    /// A type with parts has the shape [`Shape::Unknown`] until its node has been opened.
    pub(super) fn describe(&self) -> Types {
        let mut types = Types::new(Dialect::OpenCl);
        for _ in &self.nodes {
            types.add(Type::default());
        }
        for index in 0..self.nodes.len() {
            types[index] = self.describe_node(index, &mut types);
        }
        let mut called = BTreeSet::new();
        for (index, node) in self.nodes.iter().enumerate() {
            match (&node.step, node.parent, node.answers()) {
                (Step::Root(name), ..) => call(&mut types, index, name),
                (Step::Handle(_, handle), _, [1]) => types[index - 1] = Type::built_in(handle, 0),
                (Step::CalledAs(name), Some(parent), [1]) if called.insert(parent) => {
                    call(&mut types, parent, name);
                }
                _ => {}
            }
        }
        types
    }

    fn describe_node(&self, index: usize, types: &mut Types) -> Type {
        let node = &self.nodes[index];
        let Some(facts) = node.facts() else {
            // No question about an incomplete type is valid.
            return Type::new("", 0, Shape::Incomplete);
        };
        let mut described = facts.describe(&self.codes);
        let mut inner = None;
        let mut members = Vec::new();
        for &at in &node.children {
            match (&self.nodes[at].step, self.nodes[at].answers()) {
                (&Step::SameAs(twin), [1]) => {
                    described.shape = Shape::Alias(twin);
                    return described;
                }
                (Step::Inner, _) => inner = Some(at),
                (Step::Member(name), &[.., offset]) => members.push(Member {
                    name: name.clone(),
                    offset: offset as usize,
                    of_type: at,
                    bits: None,
                }),
                _ => {}
            }
        }
        if node.opened_as.is_none() {
            // The elements of an array are enough to name it in a message.
            if facts.is_array() {
                let element = facts.describe_element(&self.codes);
                let len = facts.size / element.size.max(1);
                if !element.name.is_empty() {
                    described.name = alloc::format!("{}[{len}]", element.name);
                }
            }
        } else if facts.is_record(&self.codes) {
            described.shape = Shape::Record(members);
        } else if facts.is_array() {
            let element = facts.describe_element(&self.codes);
            described.shape = Shape::Array {
                len: facts.size / element.size.max(1),
                element: inner.unwrap_or_else(|| types.add(element)),
            };
        } else if facts.is_pointer() {
            let target_facts = inner.and_then(|at| self.nodes[at].facts());
            described.shape = Shape::Pointer {
                target: inner.unwrap_or_else(|| types.add(Type::new("...", 0, Shape::Other))),
                space: target_facts.map_or(Space::Global, |facts| facts.space),
                is_reference: false,
            };
        }
        described
    }
}

/// Gives the type at `index` the `name` that the source has for it. A type that has a name already
/// stays behind the new one, as it does behind a typedef.
fn call(types: &mut Types, index: TypeIndex, name: &str) {
    let own = types[index].clone();
    if name.contains("DEVCOPY_") || own.name == name {
        return;
    }
    if !own.name.is_empty() && !matches!(own.shape, Shape::Unknown) {
        types[index].shape = Shape::Alias(types.add(own));
    }
    types[index].name = name.into();
}
