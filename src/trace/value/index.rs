//! Indices, and arithmetic on them.
//!
//! The recorder follows an upper bound on each index through `+`, `*`, `/` and `%`, so that a
//! bounds check which cannot fail is left out. It also knows that the index of a loop is below the
//! loop's count, and so below each length of which the count is the minimum.

use super::{Integer, Primitive, Val, val};
use crate::layout::Scalar;
use crate::trace::recorder::{self, Leaf};
use crate::trace::select;

/// The most operands that a minimum remembers, which keeps a long chain of minima linear in time.
const MAX_LEAST_OF: usize = 16;

/// An index: a [`Val`] of any integer type, or a `usize` such as a literal.
///
/// A negative index is out of range.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no index",
    label = "expected a `Val` of an integer type, or a `usize`",
    note = "convert a `Val` with `.cast::<usize>()`, and a number on the host with `as usize`"
)]
pub trait IntoIndex: Copy {
    /// Converts as `as usize` does, which puts a negative number past the end of every view.
    fn into_index(self) -> Val<usize>;

    /// Converts a bound of a sub-slice, for which a negative number counts as 0.
    #[doc(hidden)]
    fn into_bound(self) -> Val<usize> {
        self.into_index()
    }
}

// This is the only implementation for a host integer, so that a literal is inferred as `usize`.
impl IntoIndex for usize {
    fn into_index(self) -> Val<usize> {
        val(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Integer> IntoIndex for Val<T> {
    fn into_index(self) -> Val<usize> {
        if let Some(bits) = self.constant_bits() {
            return val(bits as usize);
        }
        let bound = match T::SCALAR.range() {
            Some((0, max)) if T::SCALAR != Scalar::U64 => Some(max as u64),
            _ => None,
        };
        self.cast::<usize>().with_upper_bound(bound)
    }

    fn into_bound(self) -> Val<usize> {
        if Self::IS_SIGNED_INTEGER {
            self.cast::<i64>().max(0).into_index()
        } else {
            self.into_index()
        }
    }
}

impl<T: Primitive> Val<T> {
    /// A number that the value never exceeds. It is meaningful only for an unsigned 64-bit integer.
    #[track_caller]
    pub(in crate::trace) fn upper_bound(self) -> u64 {
        if let Some(bits) = self.constant_bits() {
            return bits;
        }
        recorder::with(|recorder| {
            let node = recorder.node(self.leaf());
            node.map_or(u64::MAX, |node| node.upper_bound)
        })
    }

    /// Records the value's [`upper_bound`](Self::upper_bound), if there is a `bound`.
    ///
    /// The bound must hold wherever the value can be used, and not only in the current branch.
    pub(in crate::trace) fn with_upper_bound(self, bound: Option<u64>) -> Self {
        if let (Scalar::U64, Some(bound)) = (T::SCALAR, bound) {
            recorder::with(|recorder| {
                if let Some(node) = recorder.node(self.leaf()) {
                    node.upper_bound = bound;
                }
            });
        }
        self
    }

    /// Records that the value is the minimum of `operands`.
    pub(super) fn with_least_of(self, operands: [Self; 2]) -> Self {
        if T::SCALAR == Scalar::U64 {
            let leaves = operands.into_iter().flat_map(|it| ceilings(it.leaf()));
            let least_of = leaves.take(MAX_LEAST_OF).collect();
            recorder::with(|recorder| {
                if let Some(node) = recorder.node(self.leaf()) {
                    node.least_of = least_of;
                }
            });
        }
        self
    }
}

/// `leaf` itself, and the values of which it is known to be the minimum.
fn ceilings(leaf: Leaf) -> Vec<Leaf> {
    let mut ceilings = vec![leaf];
    recorder::with(|recorder| {
        let node = recorder.node(leaf);
        ceilings.extend(node.iter().flat_map(|node| &node.least_of));
    });
    ceilings
}

impl Val<usize> {
    /// Records that the value is below `count`, which must hold wherever the value can be used.
    pub(in crate::trace) fn known_below(self, count: Self) -> Self {
        recorder::with(|recorder| {
            if let Some(node) = recorder.node(self.leaf()) {
                node.below = Some(count.leaf());
            }
        });
        self.with_upper_bound(count.upper_bound().checked_sub(1))
    }

    /// Like [`lt`](Self::lt), but the result is the constant `true` if a loop's count proves it.
    pub(in crate::trace) fn is_index_of(self, len: Self) -> Val<bool> {
        let count = recorder::with(|recorder| recorder.node(self.leaf())?.below);
        if count.is_some_and(|count| ceilings(count).contains(&len.leaf())) {
            val(true)
        } else {
            self.lt(len)
        }
    }

    /// Returns `self * factor`, or `usize::MAX` if the product overflows.
    pub(in crate::trace) fn saturating_mul(self, factor: usize) -> Self {
        let largest_safe = usize::MAX.checked_div(factor).unwrap_or(usize::MAX);
        select(self.le(largest_safe), self * factor, val(usize::MAX))
    }

    /// Like [`min`](Self::min), but computed in 32 bits if either operand is known to fit them. A
    /// GPU then needs one instruction in place of four, and so do the loops that follow.
    pub(in crate::trace) fn narrow_min(self, other: Self) -> Self {
        let fits = |value: Self| value.upper_bound() <= u32::MAX.into();
        if !fits(self) && !fits(other) {
            return self.min(other);
        }
        let [left, right] = [self, other].map(|value| match fits(value) {
            true => value.cast::<u32>(),
            false => value.min(u32::MAX as usize).cast::<u32>(),
        });
        left.min(right).into_index()
    }

    /// Like `*`, but the result is a constant if both factors are, or if `self` is 0.
    pub(in crate::trace) fn times(self, factor: impl Into<Self>) -> Self {
        let factor = factor.into();
        match (self.constant_bits(), factor.constant_bits()) {
            (Some(0), _) => self,
            (Some(left), Some(right)) => val(left.wrapping_mul(right) as usize),
            _ => self * factor,
        }
    }

    /// Like [`lt`](Self::lt), but the result is the constant `true` if the upper bound proves it.
    pub(in crate::trace) fn is_below(self, len: usize) -> Val<bool> {
        if self.upper_bound() < len as u64 {
            val(true)
        } else {
            self.lt(len)
        }
    }
}
