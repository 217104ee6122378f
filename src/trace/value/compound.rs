//! [`Value`], which lets one operation apply to every scalar of an array, a tuple or a struct.

use std::fmt;

use super::{Primitive, Val};
use crate::layout::tuple::for_each_tuple;
use crate::trace::recorder::Leaf;

/// A [`Val`], or any other symbol that holds no slice, such as a tuple or a derived struct.
///
/// Branches and loops can return a value, and group memory can hold one.
///
/// # Safety
///
/// Implement this trait only by deriving [`Trace`](crate::trace::Trace). Kernels rely on each
/// scalar being visited exactly once, and always in the same order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no value of a kernel",
    note = "a value is a symbol that holds no view; `val(..)` makes one of a number, \
            `constant(..)` of any other host value, and `.into()` of a `Variant`"
)]
pub unsafe trait Value: Copy {
    /// Lets `visitor` replace each `Val` in `self`.
    #[doc(hidden)]
    fn visit(&mut self, visitor: &mut Visitor<'_>);
}

/// Replaces each scalar of a value. Only [`Value::visit`] is ever given a `Visitor`.
pub struct Visitor<'a>(&'a mut dyn FnMut(Leaf) -> Leaf);

impl Visitor<'_> {
    pub(in crate::trace) fn replace(&mut self, leaf: &mut Leaf) {
        *leaf = self.0(*leaf);
    }
}

impl fmt::Debug for Visitor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visitor").finish_non_exhaustive()
    }
}

/// Returns `value` with each leaf replaced, in order.
pub(in crate::trace) fn map_leaves<V: Value>(
    mut value: V,
    mut replace: impl FnMut(Leaf) -> Leaf,
) -> V {
    value.visit(&mut Visitor(&mut replace));
    value
}

/// The leaves of `value`, in order.
pub(in crate::trace) fn leaves<V: Value>(value: V) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    map_leaves(value, |leaf| {
        leaves.push(leaf);
        leaf
    });
    leaves
}

/// Combines each leaf of `left` with the matching leaf of `right`.
pub(in crate::trace) fn zip_leaves<V: Value>(
    left: V,
    right: V,
    mut combine: impl FnMut(Leaf, Leaf) -> Leaf,
) -> V {
    let mut right_leaves = leaves(right).into_iter();
    map_leaves(left, |left| {
        let right = right_leaves.next().expect("both values have one type");
        combine(left, right)
    })
}

// SAFETY: the one scalar is visited once.
unsafe impl<T: Primitive> Value for Val<T> {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        *self = Self::from_leaf(visitor.0(self.leaf()));
    }
}

// SAFETY: each element is visited once, in order.
unsafe impl<V: Value, const N: usize> Value for [V; N] {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        for element in self {
            element.visit(visitor);
        }
    }
}

// SAFETY: there is nothing to visit.
unsafe impl Value for () {
    fn visit(&mut self, _: &mut Visitor<'_>) {}
}

macro_rules! impl_value_for_tuple {
    ($($index:tt $V:ident)*) => {
        // SAFETY: each field is visited once, in order.
        unsafe impl<$($V: Value),*> Value for ($($V,)*) {
            fn visit(&mut self, visitor: &mut Visitor<'_>) {
                $(self.$index.visit(visitor);)*
            }
        }
    };
}

for_each_tuple!(impl_value_for_tuple);
