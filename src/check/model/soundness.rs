//! Keeps out the types that C cannot have, which only damaged data describes.
//!
//! The code that uses [`Types`] follows indices without checks. It relies on each index being in
//! range, and on each cycle leading through both a pointer and a struct.

use alloc::vec;
use alloc::vec::Vec;
use core::iter::successors;

use super::{Description, Parameter, Shape, Type, TypeIndex, Types};

impl Shape {
    /// The type that a typedef, a pointer or an array is made from.
    fn derived_from(&self) -> Option<TypeIndex> {
        match *self {
            Self::Alias(inner)
            | Self::Pointer { target: inner, .. }
            | Self::Array { element: inner, .. } => Some(inner),
            _ => None,
        }
    }

    /// The types that lie directly in a value of this shape.
    fn held(&self) -> Vec<TypeIndex> {
        match self {
            Self::Record(members) => members.iter().map(|member| member.of_type).collect(),
            Self::Pointer { .. } => Vec::new(),
            _ => Vec::from_iter(self.derived_from()),
        }
    }
}

impl Types {
    /// Puts `new` in the place of a stand-in, to which other types may already refer. A type that
    /// would be made from itself matches nothing, so a reader can follow the types as it goes.
    pub fn define(&mut self, index: TypeIndex, mut new: Type) {
        let next = |&inner: &TypeIndex| self[inner].shape.derived_from();
        if successors(new.shape.derived_from(), next).any(|inner| inner == index) {
            new.shape = Shape::Other;
        }
        self[index] = new;
    }

    /// Whether every step that `inner` gives leads to a type, and no series of steps is a cycle.
    fn is_acyclic(&self, inner: impl Fn(&Shape) -> Vec<TypeIndex>) -> bool {
        let steps = Vec::from_iter(self.all.iter().map(|own| inner(&own.shape)));
        let mut users = vec![0_usize; steps.len()];
        for &index in steps.iter().flatten() {
            let Some(count) = users.get_mut(index) else {
                return false;
            };
            *count += 1;
        }
        // Types without users are taken away. Those in a cycle always keep one.
        let mut unused = Vec::from_iter(self.indices().filter(|&index| users[index] == 0));
        while let Some(outer) = unused.pop() {
            for &index in &steps[outer] {
                users[index] -= 1;
                unused.extend((users[index] == 0).then_some(index));
            }
        }
        users.iter().all(|&count| count == 0)
    }
}

impl Description {
    /// Whether C could have these types, and whether `parameters` refer only to them.
    pub fn is_sound<'a>(&'a self, parameters: impl IntoIterator<Item = &'a Parameter>) -> bool {
        let named = parameters.into_iter().chain(&self.variables);
        let answers = self.answers.iter().map(|&(index, _)| index);
        let mut roots = named.map(|parameter| parameter.of_type).chain(answers);
        let types = &self.types;
        roots.all(|index| types.indices().contains(&index))
            && types.is_acyclic(Shape::held)
            && types.is_acyclic(|shape| Vec::from_iter(shape.derived_from()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::declared::Space;
    use crate::check::model::Member;

    fn pointer(target: TypeIndex) -> Shape {
        Shape::Pointer {
            target,
            space: Space::Global,
            is_reference: false,
        }
    }

    fn record(of_type: TypeIndex) -> Shape {
        Shape::Record(vec![Member {
            of_type,
            ..Member::default()
        }])
    }

    fn described<const N: usize>(shapes: [Shape; N]) -> Description {
        let mut description = Description::default();
        for shape in shapes {
            description.types.add(Type::new("", 8, shape));
        }
        description
    }

    #[test]
    fn a_cycle_needs_a_pointer_and_a_struct() {
        assert!(described([record(1), pointer(0)]).is_sound([]));
        assert!(!described([record(1), Shape::Alias(0)]).is_sound([]));
        assert!(!described([Shape::Alias(1), pointer(0)]).is_sound([]));
    }

    #[test]
    fn every_index_must_be_in_range() {
        assert!(!described([record(1)]).is_sound([]));
        assert!(!described([pointer(1)]).is_sound([]));
        let mut description = described([Shape::Void]);
        description.answers.push((1, 4));
        assert!(!description.is_sound([]));
    }

    #[test]
    fn a_type_that_is_made_from_itself_matches_nothing() {
        let mut types = described([Shape::Other, pointer(0)]).types;
        types.define(0, Type::new("", 0, Shape::Alias(1)));
        assert!(matches!(types[0].shape, Shape::Other));
        types.define(0, Type::new("", 8, record(1)));
        assert!(matches!(types[0].shape, Shape::Record(_)));
    }

    #[test]
    fn the_size_of_an_array_does_not_overflow() {
        let array = |element| Shape::Array {
            element,
            len: usize::MAX / 2,
        };
        let types = described([Shape::Other, array(0), array(1)]).types;
        assert_eq!(types.with_array_sizes()[2].size, usize::MAX);
    }
}
