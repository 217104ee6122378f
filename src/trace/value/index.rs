//! Arithmetic on indices.
//!
//! The recorder follows an upper bound on each index through `+`, `*`, `/` and `%`, so that a
//! bounds check which cannot fail is left out.

use super::{Primitive, Val, val};
use crate::layout::Scalar;
use crate::trace::{recorder, select};

impl<T: Primitive> Val<T> {
    /// A number that the value never exceeds. It is meaningful only for an unsigned 64-bit integer.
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
}

impl Val<usize> {
    /// Returns `self - other`, or 0 if `other` is the greater.
    pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
        self.binary("$0 > $1 ? $0 - $1 : 0", other.into())
    }

    /// Returns `self / other`, rounded up, or 0 if `other` is 0.
    pub fn div_ceil(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let quotient = self / other;
        let rounds_up = (self % other).ne(0) & other.ne(0);
        quotient + rounds_up.cast::<usize>()
    }

    /// Returns `self * factor`, or `usize::MAX` if the product overflows.
    pub(in crate::trace) fn saturating_mul(self, factor: usize) -> Self {
        let largest_safe = usize::MAX.checked_div(factor).unwrap_or(usize::MAX);
        select(self.le(largest_safe), self * factor, val(usize::MAX))
    }

    /// Like `*`, but the result is a constant if `self` is a constant.
    pub(in crate::trace) fn times(self, factor: usize) -> Self {
        match self.constant_bits() {
            Some(constant) => val(factor.wrapping_mul(constant as usize)),
            None => self * factor,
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
