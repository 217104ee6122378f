//! Indices. Upper bounds on them are followed through arithmetic, so that checks which cannot fail
//! are left out.

use super::{Primitive, Val, val};
use crate::layout::Scalar;
use crate::trace::recorder;

impl<T: Primitive> Val<T> {
    /// No value of an unsigned 64-bit integer is greater. Of other types it says nothing.
    pub(in crate::trace) fn most(self) -> u64 {
        let recorded =
            || recorder::with(|recorder| recorder.node(self.leaf()).map(|node| node.most));
        self.known().or_else(recorded).unwrap_or(u64::MAX)
    }

    /// Notes what [`most`](Self::most) will say. It must hold wherever the value can be used.
    pub(in crate::trace) fn at_most(self, most: Option<u64>) -> Self {
        if let (Scalar::U64, Some(most)) = (T::SCALAR, most) {
            recorder::with(|recorder| recorder.node(self.leaf()).map(|node| node.most = most));
        }
        self
    }
}

impl Val<usize> {
    /// `self - other`, or 0 if that is less.
    pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
        Self::compute("$0 > $1 ? $0 - $1 : 0", &[self.leaf(), other.into().leaf()])
    }

    /// `self / other`, rounded up. It is 0 if `other` is.
    pub fn div_ceil(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self / other + ((self % other).ne(0) & other.ne(0)).cast::<usize>()
    }

    /// `self * scale`, or `usize::MAX` where that overflows.
    pub(in crate::trace) fn scaled(self, scale: usize) -> Self {
        let last = usize::MAX.checked_div(scale).unwrap_or(usize::MAX);
        crate::trace::select(self.le(last), self * scale, val(usize::MAX))
    }

    /// Like `*`, but a constant if `self` is.
    pub(in crate::trace) fn times(self, factor: usize) -> Self {
        self.known().map_or_else(
            || self * factor,
            |own| val(factor.wrapping_mul(own as usize)),
        )
    }

    /// Like [`lt`](Self::lt), but a constant where it is sure to hold.
    pub(in crate::trace) fn below(self, len: usize) -> Val<bool> {
        if self.most() < len as u64 {
            val(true)
        } else {
            self.lt(len)
        }
    }
}
