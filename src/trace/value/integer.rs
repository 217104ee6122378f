//! The methods that all integers have.

use super::{Integer, Val, val};
use crate::trace::select;

impl<T: Integer> Val<T> {
    const BITS: u32 = 8 * T::SCALAR.size() as u32;

    /// Returns `self + other`, which wraps.
    #[track_caller]
    pub fn wrapping_add(self, other: impl Into<Self>) -> Self {
        self + other
    }

    /// Returns `self - other`, which wraps.
    #[track_caller]
    pub fn wrapping_sub(self, other: impl Into<Self>) -> Self {
        self - other
    }

    /// Returns `self * other`, which wraps.
    #[track_caller]
    pub fn wrapping_mul(self, other: impl Into<Self>) -> Self {
        self * other
    }

    /// Computes [`i32::saturating_add`] on the device.
    #[track_caller]
    pub fn saturating_add(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let sum = self + other;
        if Self::IS_SIGNED_INTEGER {
            let overflows = ((sum ^ self) & (sum ^ other)).is_below_zero();
            select(overflows, self.nearest_limit(), sum)
        } else {
            select(sum.lt(self), Self::from_integer(-1), sum)
        }
    }

    /// Computes [`i32::saturating_sub`] on the device.
    #[track_caller]
    pub fn saturating_sub(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        if Self::IS_SIGNED_INTEGER {
            let difference = self - other;
            let overflows = ((self ^ other) & (self ^ difference)).is_below_zero();
            select(overflows, self.nearest_limit(), difference)
        } else {
            self.exact("$0 > $1 ? $0 - $1 : 0", other, |[a, b, _]| (a - b).max(0))
        }
    }

    /// The least value of a signed type if `self` is negative, and otherwise the greatest.
    fn nearest_limit(self) -> Self {
        let least = 1 << (Self::BITS - 1);
        let [min, max] = [least, least - 1].map(Self::from_integer);
        select(self.is_below_zero(), min, max)
    }

    /// Computes [`i32::abs_diff`] on the device.
    #[track_caller]
    pub fn abs_diff(self, other: impl Into<Self>) -> Val<T::Unsigned> {
        let other = other.into();
        select(self.lt(other), other - self, self - other).cast()
    }

    /// Returns `self / other`, rounded up, or 0 if `other` is 0.
    #[track_caller]
    pub fn div_ceil(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let zero = Self::from_integer(0);
        let rounds_up = match other.constant_bits() {
            Some(1) => return self,
            Some(2..) => (self % other).ne(zero),
            _ => (self % other).ne(zero) & other.ne(zero),
        };
        let quotient = self / other;
        if Self::IS_SIGNED_INTEGER {
            return quotient + (rounds_up & (self ^ other).ge(zero)).cast::<T>();
        }
        // This one formula is quicker on the host than those of the steps above.
        let on_host = |[a, b, _]: [i128; 3]| (a + b - 1).checked_div(b).unwrap_or(0);
        (quotient + rounds_up.cast::<T>()).on_host(&[self.leaf(), other.leaf()], on_host)
    }

    /// Returns `self` to the power of `exponent`, which wraps.
    #[track_caller]
    pub fn pow(self, exponent: impl Into<Val<u32>>) -> Self {
        self.power(exponent.into())
    }

    /// Returns the base 2 logarithm, rounded down, or 0 if `self` is not positive.
    #[track_caller]
    pub fn ilog2(self) -> Val<u32> {
        Self::BITS - 1 - self.max(Self::from_integer(1)).leading_zeros()
    }

    /// Whether `self` is one of 1, 2, 4 and so on.
    #[track_caller]
    pub fn is_power_of_two(self) -> Val<bool> {
        self.count_ones().eq(1) & self.gt(Self::from_integer(0))
    }

    /// Returns the number of bits that are set.
    #[track_caller]
    pub fn count_ones(self) -> Val<u32> {
        let wide = self.zero_extended();
        Val::compute("(uint)devcopy_count_ones($0)", &[wide.leaf()])
            .on_host(&[wide.leaf()], |[a, ..]| a.count_ones().into())
    }

    /// Returns the number of bits that are not set.
    #[track_caller]
    pub fn count_zeros(self) -> Val<u32> {
        (!self).count_ones()
    }

    /// Returns the number of zeros above the highest bit that is set.
    #[track_caller]
    pub fn leading_zeros(self) -> Val<u32> {
        let wide = self.zero_extended();
        let wide_zeros = Val::<u32>::compute("(uint)devcopy_leading_zeros($0)", &[wide.leaf()])
            .on_host(&[wide.leaf()], |[a, ..]| (a as u64).leading_zeros().into());
        wide_zeros - (u64::BITS - Self::BITS)
    }

    /// Returns the number of zeros below the lowest bit that is set.
    #[track_caller]
    pub fn trailing_zeros(self) -> Val<u32> {
        (!self & (self - Self::from_integer(1))).count_ones()
    }

    /// Returns the number of ones above the highest bit that is not set.
    #[track_caller]
    pub fn leading_ones(self) -> Val<u32> {
        (!self).leading_zeros()
    }

    /// Returns the number of ones below the lowest bit that is not set.
    #[track_caller]
    pub fn trailing_ones(self) -> Val<u32> {
        (!self).trailing_zeros()
    }

    /// Computes [`u32::rotate_left`] on the device.
    #[track_caller]
    pub fn rotate_left(self, count: impl Into<Val<u32>>) -> Self {
        let count = count.into();
        let bits = self.cast::<T::Unsigned>();
        // A shift takes its count modulo the width. With `>> -count`, a rotation of 32 bits
        // becomes one instruction. At other widths that spelling can crash Intel's GPU compiler or
        // mislead NVIDIA's assembler, so those shift in two steps.
        let wrapped = match size_of::<T>() {
            4 => bits >> -count,
            _ => bits >> 1 >> !count,
        };
        (bits << count | wrapped).cast()
    }

    /// Computes [`u32::rotate_right`] on the device.
    #[track_caller]
    pub fn rotate_right(self, count: impl Into<Val<u32>>) -> Self {
        self.rotate_left(-count.into())
    }

    /// Reverses the order of the bytes.
    #[track_caller]
    pub fn swap_bytes(self) -> Self {
        self.reverse_runs(8)
    }

    /// Reverses the order of the bits.
    #[track_caller]
    pub fn reverse_bits(self) -> Self {
        self.reverse_runs(1)
    }

    /// Reverses the order of the runs of `run` bits, by swapping neighbours of each greater width.
    #[track_caller]
    fn reverse_runs(self, run: u32) -> Self {
        let mut bits = self.cast::<T::Unsigned>();
        for level in run.ilog2()..Self::BITS.ilog2() {
            let width = 1 << level;
            let lower_neighbours = Val::from_integer((u64::MAX / ((1 << width) + 1)).into());
            bits = (bits & lower_neighbours) << val(width) | bits >> val(width) & lower_neighbours;
        }
        bits.cast()
    }

    #[track_caller]
    fn zero_extended(self) -> Val<u64> {
        let wide = self.cast::<u64>();
        if Self::BITS == u64::BITS {
            wide
        } else {
            wide & ((1 << Self::BITS) - 1)
        }
    }
}
