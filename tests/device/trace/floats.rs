//! Float operators and functions.

use devcopy::Context;
use devcopy::trace::Val;
use proptest::prelude::*;

use super::{for_random, mapped};
use crate::harness::{Outcome, require};

tests!(
    f32_is_exact,
    f64_is_exact,
    f32_functions_are_close,
    f64_functions_are_close
);

/// Evaluates each expression over `a` and `b` on the host and on the device, and asserts that the
/// results `agree`.
///
/// An expression that must be written differently for symbols is given as `plain => traced`.
macro_rules! compare {
    (
        $context:ident, $T:ty, $inputs:expr, $agree:expr,
        |$a:ident, $b:ident| $($plain:expr $(=> $traced:expr)?,)*
    ) => {{
        const NAMES: &[&str] = &[$(stringify!($plain)),*];
        let inputs: Vec<[$T; 2]> = $inputs;
        let results = mapped::<_, [$T; NAMES.len()]>($context, &inputs, |[$a, $b]| {
            [$(compare!(@first $($traced,)? $plain)),*]
        })?;
        for ([$a, $b], results) in inputs.into_iter().zip(results) {
            for ((name, got), expected) in NAMES.iter().zip(results).zip([$($plain),*]) {
                let agree = (got.is_nan() && expected.is_nan()) || $agree(got, expected);
                assert!(agree, "{name} of {:?} is {got:?}, not {expected:?}", [$a, $b]);
            }
        }
        Ok(())
    }};
    (@first $first:expr $(, $other:expr)?) => { $first };
}

/// The error function by its Taylor series, which converges quickly below 1.
fn erf(x: f64) -> f64 {
    let series = (0..25).rev().map(f64::from);
    let sum = series.fold(0.0, |rest, n| {
        1.0 / (2.0 * n + 1.0) - rest * x * x / (n + 1.0)
    });
    std::f64::consts::FRAC_2_SQRT_PI * x * sum
}

/// Defines the two tests of the float type `$T`.
macro_rules! float_tests {
    ($T:ident: $is_exact:ident, $functions_are_close:ident) => {
        fn $is_exact(context: &Context) -> Outcome {
            require(size_of::<$T>() == 4 || context.device().has_doubles(), "doubles")?;
            let edges = [
                0.0, -0.0, 0.5, -1.5, 2.5, 0.1, 3.0, 1e20,
                $T::MAX, $T::INFINITY, $T::NEG_INFINITY, $T::NAN,
            ];
            let is_same = |got: $T, expected: $T| got.to_bits() == expected.to_bits();
            let flag = |holds: bool| $T::from(u8::from(holds));
            let pairs = prop::collection::vec([-1e3 as $T..1e3, -1e3 as $T..1e3], 100);
            for_random(1, pairs, |mut inputs| {
                inputs.extend(edges.iter().flat_map(|&a| edges.map(|b| [a, b])));
                compare!(context, $T, inputs, is_same, |a, b|
                    a + b, a - b, a * b, a % b, -a, a.abs(),
                    0.1 - a, a * -2.5e-7, a + $T::NEG_INFINITY, a * $T::NAN,
                    a + 0.0, 0.0 - a, a * 0.0, 0.0 / a,
                    a * b + a, a - b * 0.3, a.mul_add(b, a), a.copysign(b.abs()),
                    a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(),
                    // Of 0.0 and -0.0, either may be returned. The addition hides which.
                    a.min(b) + 0.0, a.max(b) + 0.0,
                    a.max(-1.0).min(2.0) => a.clamp(-1.0, 2.0),
                    flag(a < b) => a.lt(b).cast(),
                    flag(a >= b) => a.ge(b).cast(),
                    flag(a != b) => a.ne(b).cast(),
                    flag(a.is_nan()) => a.is_nan().cast(),
                    flag(a.is_finite()) => a.is_finite().cast(),
                    a.signum(), a.fract(), a.rem_euclid(b), a.to_radians(),
                    a * (a * a) => a.powi(3), 1.0 => a.powi(0),
                    flag(a.is_infinite()) => a.is_infinite().cast(),
                    flag(a.is_sign_negative()) => a.is_sign_negative().cast(),
                    flag(a.is_sign_positive()) => a.is_sign_positive().cast(),
                    $T::from_bits(a.to_bits() >> 2) => Val::from_bits(a.to_bits() >> 2),
                )
            })
        }

        fn $functions_are_close(context: &Context) -> Outcome {
            require(size_of::<$T>() == 4 || context.device().has_doubles(), "doubles")?;
            // OpenCL allows `pow` an error of 16 ulp, and the other functions less.
            let is_close = |got: $T, expected: $T| {
                (got - expected).abs() <= 20.0 * $T::EPSILON * expected.abs()
            };
            let pairs = prop::collection::vec([-0.99 as $T..0.99, 0.01 as $T..20.0], 100);
            for_random(1, pairs, |inputs| {
                compare!(context, $T, inputs, is_close, |a, b|
                    a / b, 1.0 / b, a.sqrt(), a.cbrt(), a.hypot(b), b.powf(a),
                    a.exp(), a.exp2(), a.exp_m1(), b.ln(), a.ln_1p(), b.log2(), b.log10(),
                    a.sin(), a.cos(), a.tan(), a.asin(), a.acos(), a.atan(), a.atan2(b),
                    a.sinh(), a.cosh(), a.tanh(), a.asinh(), (b + 1.5).acosh(),
                    (a * 0.5).atanh(), b.log(3.0), b.recip(), a.to_degrees(), a.sin_cos().1,
                    b.powi(-3), 1.0 / b.sqrt() => b.rsqrt(),
                    b.powi((a * 9.0) as i32) => b.powi((a * 9.0).cast::<i32>()),
                    // These quotients are far from whole numbers, however the division rounds.
                    ((a * 50.0).floor() + 0.5).div_euclid(-b.ceil()),
                    erf(a.into()) as $T => a.erf(),
                    (1.0 - erf((-a.abs()).into())) as $T => (-a.abs()).erfc(),
                )
            })
        }
    };
}

float_tests!(f32: f32_is_exact, f32_functions_are_close);
float_tests!(f64: f64_is_exact, f64_functions_are_close);
