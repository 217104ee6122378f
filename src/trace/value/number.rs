//! The methods that all numbers have.

use std::ops::Mul;

use super::{Number, Val, val};
use crate::layout::Scalar;
use crate::trace::{fold, select};

impl<T: Number> Val<T> {
    /// Returns the lesser of the two numbers. If one is NaN, returns the other.
    #[track_caller]
    pub fn min(self, other: impl Into<Self>) -> Self {
        let template = match T::SCALAR {
            Scalar::F32 | Scalar::F64 => "fmin($0, $1)",
            _ => "$0 < $1 ? $0 : $1",
        };
        let other = other.into();
        let least: Self = self.exact(template, other, |[a, b, _]| a.min(b));
        least.with_least_of([self, other])
    }

    /// Returns the greater of the two numbers. If one is NaN, returns the other.
    #[track_caller]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let template = match T::SCALAR {
            Scalar::F32 | Scalar::F64 => "fmax($0, $1)",
            _ => "$0 > $1 ? $0 : $1",
        };
        self.exact(template, other.into(), |[a, b, _]| a.max(b))
    }

    /// Returns `self.max(min).min(max)`.
    #[track_caller]
    pub fn clamp(self, min: impl Into<Self>, max: impl Into<Self>) -> Self {
        self.max(min).min(max)
    }

    /// Returns the absolute value. The least value of a signed integer is returned unchanged.
    #[track_caller]
    pub fn abs(self) -> Self {
        match T::SCALAR {
            Scalar::F32 | Scalar::F64 => Self::compute("fabs($0)", &[self.leaf()]),
            _ if Self::IS_SIGNED_INTEGER => {
                self.exact("$0 < 0 ? $1 : $0", -self, |[a, ..]| a.abs())
            }
            _ => self,
        }
    }

    /// Returns 1 or -1, by the sign. The integer 0 and NaN are returned unchanged.
    #[track_caller]
    pub fn signum(self) -> Self {
        let [minus_one, zero, one] = [-1, 0, 1].map(Self::from_integer);
        if Self::IS_FLOAT {
            Self::compute(
                "isnan($0) ? $0 : copysign($1, $0)",
                &[self.leaf(), one.leaf()],
            )
        } else {
            select(self.lt(zero), minus_one, self.min(one))
        }
    }

    /// Returns the remainder that is not negative. For integers it is `self` if `other` is 0.
    #[track_caller]
    pub fn rem_euclid(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let remainder = self % other;
        select(
            remainder.is_below_zero(),
            remainder + other.abs(),
            remainder,
        )
    }

    /// Returns the quotient that goes with [`rem_euclid`](Self::rem_euclid). For integers it is 0
    /// if `other` is 0.
    #[track_caller]
    pub fn div_euclid(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let mut quotient = self / other;
        if Self::IS_FLOAT {
            quotient = Self::compute("trunc($0)", &[quotient.leaf()]);
        }
        select(
            (self % other).is_below_zero(),
            quotient - other.signum(),
            quotient,
        )
    }

    /// Computes `self < 0`, which is a constant for an unsigned integer.
    #[track_caller]
    pub(super) fn is_below_zero(self) -> Val<bool> {
        if Self::IS_FLOAT || Self::IS_SIGNED_INTEGER {
            self.lt(Self::from_integer(0))
        } else {
            val(false)
        }
    }

    /// Returns `self` to the power of `exponent`, by repeated squaring. A constant exponent needs
    /// no loop.
    #[track_caller]
    pub(super) fn power(self, exponent: Val<u32>) -> Self {
        let one = Self::from_integer(1);
        if let Some(exponent) = exponent.constant_bits() {
            let squares = std::iter::successors(Some(self), |&square| Some(square * square));
            let bits = (0..u64::BITS - exponent.leading_zeros()).map(|bit| exponent >> bit & 1);
            let factors = bits.zip(squares).filter(|&(bit, _)| bit == 1);
            return factors
                .map(|(_, square)| square)
                .reduce(Mul::mul)
                .unwrap_or(one);
        }
        let bit_count = (u32::BITS - exponent.leading_zeros()).cast::<usize>();
        let (product, _) = fold(bit_count, (one, self), |(product, square), bit| {
            let is_set = (exponent >> bit.cast::<u32>() & 1).eq(1);
            (select(is_set, product * square, product), square * square)
        });
        product
    }
}
