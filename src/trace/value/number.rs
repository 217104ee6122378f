//! The methods that all numbers have, and those that all integers have.

use super::{Integer, Number, Val};
use crate::layout::Scalar;

impl<T: Number> Val<T> {
    /// Returns the lesser of the two numbers. If one is NaN, returns the other.
    pub fn min(self, other: impl Into<Self>) -> Self {
        let template = match T::SCALAR {
            Scalar::F32 | Scalar::F64 => "fmin($0, $1)",
            _ => "$0 < $1 ? $0 : $1",
        };
        self.exact(template, other.into(), |[a, b, _]| a.min(b))
    }

    /// Returns the greater of the two numbers. If one is NaN, returns the other.
    pub fn max(self, other: impl Into<Self>) -> Self {
        let template = match T::SCALAR {
            Scalar::F32 | Scalar::F64 => "fmax($0, $1)",
            _ => "$0 > $1 ? $0 : $1",
        };
        self.exact(template, other.into(), |[a, b, _]| a.max(b))
    }

    /// Returns `self.max(min).min(max)`.
    pub fn clamp(self, min: impl Into<Self>, max: impl Into<Self>) -> Self {
        self.max(min).min(max)
    }

    /// Returns the absolute value. The least value of a signed integer is returned unchanged.
    pub fn abs(self) -> Self {
        match T::SCALAR {
            Scalar::F32 | Scalar::F64 => Self::compute("fabs($0)", &[self.leaf()]),
            _ if Self::IS_SIGNED_INTEGER => {
                self.exact("$0 < 0 ? $1 : $0", -self, |[a, ..]| a.abs())
            }
            _ => self,
        }
    }
}

impl<T: Integer> Val<T> {
    const BITS: u32 = 8 * T::SCALAR.size() as u32;

    /// Returns the number of bits that are set.
    pub fn count_ones(self) -> Val<u32> {
        let wide = self.zero_extended();
        Val::compute("(uint)devcopy_count_ones($0)", &[wide.leaf()])
            .on_host(&[wide.leaf()], |[a, ..]| a.count_ones().into())
    }

    /// Returns the number of zeros above the highest bit that is set.
    pub fn leading_zeros(self) -> Val<u32> {
        let wide = self.zero_extended();
        let wide_zeros = Val::<u32>::compute("(uint)devcopy_leading_zeros($0)", &[wide.leaf()])
            .on_host(&[wide.leaf()], |[a, ..]| (a as u64).leading_zeros().into());
        wide_zeros - (u64::BITS - Self::BITS)
    }

    fn zero_extended(self) -> Val<u64> {
        let wide = self.cast::<u64>();
        if Self::BITS == u64::BITS {
            wide
        } else {
            wide & ((1 << Self::BITS) - 1)
        }
    }
}
