//! [`Prefix`], a total that may be of no values at all.

use crate::trace::{Val, Value, Visitor, branch, select, val};

/// The total of the values before some point. An operator need not have an identity to stand for
/// "no values", so a flag says whether there is a total.
///
/// The operator is never run on a total that does not exist, because it may loop or assert.
#[derive(Clone, Copy)]
pub(in crate::trace) struct Prefix<V> {
    pub exists: Val<bool>,
    pub total: V,
}

impl<V: Value> Prefix<V> {
    pub fn of(total: V) -> Self {
        Self {
            exists: val(true),
            total,
        }
    }

    /// The total of this prefix followed by `next`.
    pub fn total_with(self, next: V, combine: impl Fn(V, V) -> V) -> V {
        branch(self.exists, || combine(self.total, next), || next)
    }

    /// This prefix followed by `next`.
    pub fn join(self, next: Self, combine: impl Fn(V, V) -> V) -> Self {
        let both = || combine(self.total, next.total);
        let either = || select(next.exists, next.total, self.total);
        Self {
            exists: self.exists | next.exists,
            total: branch(self.exists & next.exists, both, either),
        }
    }
}

// SAFETY: each field is visited once, in order.
unsafe impl<V: Value> Value for Prefix<V> {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        self.exists.visit(visitor);
        self.total.visit(visitor);
    }
}
