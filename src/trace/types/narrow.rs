//! The symbols of floats with 8 or 16 bits. Each is held as its bits, and computes as an `f32`.

use std::{fmt, ops};

use half::{bf16, f16};

use super::impl_value;
use super::lanes::assigning_operators;
use crate::layout::Scalar;
use crate::layout::fp8::{Fp8E4M3, Fp8E5M2};
use crate::trace::{Integer, Place, Trace, Val, constant, select, val};

/// `f16`, `bf16`, `Fp8E4M3` or `Fp8E5M2`.
pub trait NarrowFloat:
    Trace<Symbol = Narrow<Self>> + Copy + sealed::Convert<Self::Unsigned>
{
    /// The unsigned integer of the same size.
    type Unsigned: Integer;
}

mod sealed {
    use crate::trace::Val;

    pub trait Convert<Bits> {
        fn widen(bits: Val<Bits>) -> Val<f32>;

        fn round(value: Val<f32>) -> Val<Bits>;
    }
}

/// The symbol of a float of 16 or 8 bits, such as CUDA's `__half` or `__nv_bfloat16`.
/// [`NarrowFloat`] lists the types.
///
/// Each operator computes in `f32`, and rounds the result. To round only once, or to compare,
/// convert with [`to_f32`](Self::to_f32) first.
///
/// ```
/// use devcopy::trace::{Traced, types::Narrow};
/// use devcopy::{GlobalMut, f16};
///
/// let traced = Traced::<GlobalMut<f16>>::new(|y| {
///     y.iter_mut().for_each(|mut y| *y = Narrow::from_f32(y.to_f32().tanh()));
/// })?;
/// assert!(traced.to_string().contains("tanh("));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy)]
pub struct Narrow<T: NarrowFloat>(Val<T::Unsigned>);

impl<T: NarrowFloat> Narrow<T> {
    /// Rounds as the host's `from_f32` does: to nearest, ties to even. A NaN stays a NaN.
    pub fn from_f32(value: impl Into<Val<f32>>) -> Self {
        Self(T::round(value.into()))
    }

    /// The exact value.
    pub fn to_f32(self) -> Val<f32> {
        T::widen(self.0)
    }

    /// The number that has these bits.
    pub fn from_bits(bits: impl Into<Val<T::Unsigned>>) -> Self {
        Self(bits.into())
    }

    /// The bits of the number.
    pub fn to_bits(self) -> Val<T::Unsigned> {
        self.0
    }
}

impl<T: NarrowFloat> From<T> for Narrow<T> {
    fn from(number: T) -> Self {
        constant(number)
    }
}

impl<T: NarrowFloat> fmt::Debug for Narrow<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Narrow").field(&self.0).finish()
    }
}

// SAFETY: this is the only field.
impl_value!(unsafe impl[T: NarrowFloat] Narrow<T> { 0 });

macro_rules! operators {
    ($($Operator:ident $method:ident),*) => {$(
        impl<T: NarrowFloat, R: Into<Self>> ops::$Operator<R> for Narrow<T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                Self::from_f32(self.to_f32().$method(other.into().to_f32()))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);
assigning_operators!([T: NarrowFloat] Narrow<T>);

impl<T: NarrowFloat> ops::Neg for Narrow<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0 ^ Val::from_integer(1 << (8 * size_of::<T>() - 1)))
    }
}

macro_rules! narrow_floats {
    ($($Float:ty: $Bits:ty as $scalar:ident, $widen:expr, $round:expr;)*) => {$(
        impl NarrowFloat for $Float {
            type Unsigned = $Bits;
        }

        impl sealed::Convert<$Bits> for $Float {
            fn widen(bits: Val<$Bits>) -> Val<f32> {
                $widen(bits)
            }

            fn round(value: Val<f32>) -> Val<$Bits> {
                $round(value)
            }
        }

        // SAFETY: C declares the type as a struct whose one member is bound once.
        unsafe impl Trace for $Float {
            type Symbol = Narrow<Self>;

            fn bind(place: &Place<'_>) -> Narrow<Self> {
                Narrow(Val::from_leaf(place.leaf(".bits", Scalar::$scalar)))
            }
        }
    )*};
}

narrow_floats! {
    f16: u16 as U16, widen_f16, round_f16;
    bf16: u16 as U16, widen_bf16, round_bf16;
    Fp8E4M3: u8 as U8, |bits| E4M3.widen(bits), |value| E4M3.round(value);
    Fp8E5M2: u8 as U8, |bits| E5M2.widen(bits), |value| E5M2.round(value);
}

fn widen_f16(bits: Val<u16>) -> Val<f32> {
    Val::compute("devcopy_hidden_float(devcopy_from_f16($0))", &[bits.leaf()])
}

fn round_f16(value: Val<f32>) -> Val<u16> {
    Val::compute("devcopy_to_f16($0)", &[value.leaf()])
}

fn widen_bf16(bits: Val<u16>) -> Val<f32> {
    Val::<f32>::from_bits(bits.cast::<u32>() << 16)
}

fn round_bf16(value: Val<f32>) -> Val<u16> {
    const QUIET: u32 = 0x40;
    let bits = value.to_bits();
    select(
        value.is_nan(),
        bits >> 16 | QUIET,
        shift_and_round(bits, val(16)),
    )
    .cast()
}

/// Returns `digits >> count`, rounded to nearest, ties to even. `count` must not be 0.
fn shift_and_round(digits: Val<u32>, count: Val<u32>) -> Val<u32> {
    let just_under_half = (val(1) << (count - 1)) - 1;
    let is_odd = digits >> count & 1;
    (digits + just_under_half + is_odd) >> count
}

/// The number of bits after the point in an `f32`, and the bias of its exponent.
const F32_MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const F32_BIAS: u32 = 127;

/// What tells the two 8-bit formats apart.
struct Fp8 {
    mantissa_bits: u32,
    bias: u32,
    /// The bits of the greatest finite number.
    max: u32,
    /// The number whose bits follow `max`. All greater magnitudes are NaNs.
    after_max: f32,
}

const E4M3: Fp8 = Fp8 {
    mantissa_bits: 3,
    bias: 7,
    max: Fp8E4M3::MAX.to_bits() as u32,
    after_max: f32::NAN,
};

const E5M2: Fp8 = Fp8 {
    mantissa_bits: 2,
    bias: 15,
    max: Fp8E5M2::MAX.to_bits() as u32,
    after_max: f32::INFINITY,
};

impl Fp8 {
    const SIGN: u32 = 0x80;
    const NAN: u32 = 0x7f;

    fn widen(&self, bits: Val<u8>) -> Val<f32> {
        let bits = bits.cast::<u32>();
        let magnitude = bits & !Self::SIGN;
        let normal = (magnitude << (F32_MANTISSA_BITS - self.mantissa_bits))
            + ((F32_BIAS - self.bias) << F32_MANTISSA_BITS);
        let least = 1.0 / (1 << (self.bias - 1 + self.mantissa_bits)) as f32;
        let subnormal = (magnitude.cast::<f32>() * least).to_bits();
        let finite = select(magnitude.lt(1 << self.mantissa_bits), subnormal, normal);
        let [after_max, nan] = [self.after_max, f32::NAN].map(|number| val(number.to_bits()));
        let special = select(magnitude.eq(self.max + 1), after_max, nan);
        let unsigned = select(magnitude.le(self.max), finite, special);
        Val::<f32>::from_bits(unsigned | (bits & Self::SIGN) << 24)
    }

    fn round(&self, value: Val<f32>) -> Val<u8> {
        let bits = value.to_bits();
        let exponent = bits >> F32_MANTISSA_BITS & 0xff;
        // The leading 1 stays among the digits, so that rounding up carries into the exponent.
        let leading_one = 1 << F32_MANTISSA_BITS;
        let digits = bits & (leading_one - 1) | leading_one;
        // Below the least normal exponent, each step drops one more digit, until none is left.
        let least_normal = F32_BIAS + 1 - self.bias;
        let kept_exponent = exponent.max(least_normal);
        let dropped = kept_exponent - exponent + (F32_MANTISSA_BITS - self.mantissa_bits);
        let units = shift_and_round(digits, dropped.min(F32_MANTISSA_BITS + 2));
        let magnitude = ((kept_exponent - least_normal) << self.mantissa_bits) + units;
        let finite = magnitude.min(self.max) | bits >> 24 & Self::SIGN;
        select(value.is_nan(), val(Self::NAN), finite).cast()
    }
}
