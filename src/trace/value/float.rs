//! The functions of floats. Both dialects overload C's names for `float` and `double`.

use std::f64::consts::PI;

use super::{Float, Val, lit, val};
use crate::trace::select;
use crate::trace::spelling::c_type;

macro_rules! functions {
    ($($method:ident($($operand:ident),*) => $template:literal,)*) => {
        impl<T: Float> Val<T> {$(
            #[doc = concat!("Computes [`f32::", stringify!($method), "`] on the device.")]
            #[track_caller]
            pub fn $method(self, $($operand: impl Into<Self>),*) -> Self {
                Self::compute($template, &[self.leaf(), $($operand.into().leaf()),*])
            }
        )*}
    };
}

functions! {
    floor() => "floor($0)",
    ceil() => "ceil($0)",
    trunc() => "trunc($0)",
    round() => "round($0)",
    round_ties_even() => "rint($0)",
    copysign(sign) => "copysign($0, $1)",
    mul_add(a, b) => "devcopy_fma($0, $1, $2)",
    sqrt() => "sqrt($0)",
    cbrt() => "cbrt($0)",
    hypot(other) => "hypot($0, $1)",
    powf(n) => "pow($0, $1)",
    exp() => "exp($0)",
    exp2() => "exp2($0)",
    exp_m1() => "expm1($0)",
    ln() => "log($0)",
    ln_1p() => "log1p($0)",
    log2() => "log2($0)",
    log10() => "log10($0)",
    sin() => "sin($0)",
    cos() => "cos($0)",
    tan() => "tan($0)",
    asin() => "asin($0)",
    acos() => "acos($0)",
    atan() => "atan($0)",
    atan2(other) => "atan2($0, $1)",
    sinh() => "sinh($0)",
    cosh() => "cosh($0)",
    tanh() => "tanh($0)",
    asinh() => "asinh($0)",
    acosh() => "acosh($0)",
    atanh() => "atanh($0)",
}

impl<T: Float> Val<T> {
    /// Returns `1 / sqrt(self)`, which is one instruction on a GPU.
    #[track_caller]
    pub fn rsqrt(self) -> Self {
        Self::compute("rsqrt($0)", &[self.leaf()])
    }

    /// Computes the error function.
    #[track_caller]
    pub fn erf(self) -> Self {
        Self::compute("erf($0)", &[self.leaf()])
    }

    /// Returns `1 - erf(self)`, which stays accurate where `erf` is close to 1.
    #[track_caller]
    pub fn erfc(self) -> Self {
        Self::compute("erfc($0)", &[self.leaf()])
    }

    /// Computes [`f32::powi`] on the device, by repeated squaring.
    #[track_caller]
    pub fn powi(self, n: impl Into<Val<i32>>) -> Self {
        let n = n.into();
        let (magnitude, is_negative) = match n.constant_bits() {
            Some(bits) => (val((bits as i32).unsigned_abs()), val((bits as i32) < 0)),
            None => (n.abs().cast(), n.lt(0)),
        };
        let power = self.power(magnitude);
        select(is_negative, power.recip(), power)
    }

    /// Computes [`f32::log`] on the device.
    #[track_caller]
    pub fn log(self, base: impl Into<Self>) -> Self {
        self.ln() / base.into().ln()
    }

    /// Computes [`f32::recip`] on the device.
    #[track_caller]
    pub fn recip(self) -> Self {
        lit(1) / self
    }

    /// Computes [`f32::fract`] on the device.
    #[track_caller]
    pub fn fract(self) -> Self {
        self - self.trunc()
    }

    /// Computes [`f32::sin_cos`] on the device.
    #[track_caller]
    pub fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// Computes [`f32::to_degrees`] on the device.
    #[track_caller]
    pub fn to_degrees(self) -> Self {
        self * lit(180.0 / PI)
    }

    /// Computes [`f32::to_radians`] on the device.
    #[track_caller]
    pub fn to_radians(self) -> Self {
        self * lit(PI / 180.0)
    }

    /// Computes [`f32::is_sign_negative`] on the device.
    #[track_caller]
    pub fn is_sign_negative(self) -> Val<bool> {
        Val::compute("signbit($0) != 0", &[self.leaf()])
    }

    /// Computes [`f32::is_sign_positive`] on the device.
    #[track_caller]
    pub fn is_sign_positive(self) -> Val<bool> {
        !self.is_sign_negative()
    }

    /// Computes [`f32::is_infinite`] on the device.
    #[track_caller]
    pub fn is_infinite(self) -> Val<bool> {
        Val::compute("isinf($0) != 0", &[self.leaf()])
    }

    /// Computes [`f32::is_nan`] on the device.
    #[track_caller]
    pub fn is_nan(self) -> Val<bool> {
        Val::compute("isnan($0) != 0", &[self.leaf()])
    }

    /// Computes [`f32::is_finite`] on the device.
    #[track_caller]
    pub fn is_finite(self) -> Val<bool> {
        Val::compute("isfinite($0) != 0", &[self.leaf()])
    }

    /// Computes [`f32::to_bits`] on the device.
    #[track_caller]
    pub fn to_bits(self) -> Val<T::Unsigned> {
        let template = format!("devcopy_{}_to_bits($0)", c_type(T::SCALAR));
        Val::compute(&template, &[self.leaf()])
    }

    /// Computes [`f32::from_bits`] on the device.
    #[track_caller]
    pub fn from_bits(bits: Val<T::Unsigned>) -> Self {
        let template = format!("devcopy_{}_from_bits($0)", c_type(T::SCALAR));
        Self::compute(&template, &[bits.leaf()])
    }
}
