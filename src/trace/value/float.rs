//! The functions of floats. Both dialects overload C's names for `float` and `double`.

use super::{Float, Val};
use crate::trace::spelling::c_type;

macro_rules! functions {
    ($($method:ident($($operand:ident),*) => $template:literal,)*) => {
        impl<T: Float> Val<T> {$(
            #[doc = concat!("Computes [`f32::", stringify!($method), "`] on the device.")]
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
}

impl<T: Float> Val<T> {
    /// Computes [`f32::is_nan`] on the device.
    pub fn is_nan(self) -> Val<bool> {
        Val::compute("isnan($0) != 0", &[self.leaf()])
    }

    /// Computes [`f32::is_finite`] on the device.
    pub fn is_finite(self) -> Val<bool> {
        Val::compute("isfinite($0) != 0", &[self.leaf()])
    }

    /// Computes [`f32::to_bits`] on the device.
    pub fn to_bits(self) -> Val<T::Unsigned> {
        let template = format!("devcopy_{}_to_bits($0)", c_type(T::SCALAR));
        Val::compute(&template, &[self.leaf()])
    }

    /// Computes [`f32::from_bits`] on the device.
    pub fn from_bits(bits: Val<T::Unsigned>) -> Self {
        let template = format!("devcopy_{}_from_bits($0)", c_type(T::SCALAR));
        Self::compute(&template, &[bits.leaf()])
    }
}
