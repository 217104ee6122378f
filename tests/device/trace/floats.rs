//! Floats, and casts between all the numbers.

use devcopy::Context;
use devcopy::trace::Val;
use proptest::prelude::*;

use super::{for_random, mapped};
use crate::harness::{Outcome, is_simulator, require, require_doubles};

tests!(
    f32_is_exact,
    f64_is_exact,
    f32_functions_are_close,
    f64_functions_are_close
);
tests!(casts_are_those_of_as, casts_without_doubles_are_those_of_as);

/// Checks expressions that read the same on numbers and on symbols, unless a second form is given.
macro_rules! compare {
    ($context:ident, $T:ty, $inputs:expr, $agree:expr, |$a:ident, $b:ident| $($plain:expr $(=> $traced:expr)?,)*) => {{
        const NAMES: &[&str] = &[$(stringify!($plain)),*];
        let inputs: Vec<[$T; 2]> = $inputs;
        let results = mapped::<_, [$T; NAMES.len()]>($context, &inputs, |[$a, $b]| [$(compare!(@ $($traced,)? $plain)),*])?;
        for ([$a, $b], results) in inputs.into_iter().zip(results) {
            for ((name, got), expected) in NAMES.iter().zip(results).zip([$($plain),*]) {
                let agree = (got.is_nan() && expected.is_nan()) || $agree(got, expected);
                assert!(agree, "{name} of {:?} is {got:?}, not {expected:?}", [$a, $b]);
            }
        }
        Ok(())
    }};
    (@ $first:expr $(, $other:expr)?) => { $first };
}

macro_rules! floats {
    ($($exact:ident, $close:ident: $T:ident),*) => {$(
        fn $exact(context: &Context) -> Outcome {
            require(size_of::<$T>() == 4 || context.device().has_doubles(), "doubles")?;
            let edges = [0.0, -0.0, 0.5, -1.5, 2.5, 0.1, 3.0, 1e20, $T::MAX, $T::INFINITY, $T::NEG_INFINITY, $T::NAN];
            let same = |got: $T, expected: $T| got.to_bits() == expected.to_bits();
            let flag = |holds: bool| $T::from(u8::from(holds));
            for_random(1, prop::collection::vec([-1e3 as $T..1e3, -1e3 as $T..1e3], 100), |mut inputs| {
                inputs.extend(edges.iter().flat_map(|&a| edges.map(|b| [a, b])));
                compare!(context, $T, inputs, same, |a, b|
                    a + b, a - b, a * b, a % b, -a, a.abs(), 0.1 - a, a * -2.5e-7, a + $T::NEG_INFINITY, a * $T::NAN,
                    a + 0.0, 0.0 - a, a * 0.0, 0.0 / a, a * b + a, a - b * 0.3, a.mul_add(b, a), a.copysign(b.abs()),
                    a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(),
                    // Either zero is the lesser of the two.
                    a.min(b) + 0.0, a.max(b) + 0.0,
                    a.max(-1.0).min(2.0) => a.clamp(-1.0, 2.0),
                    flag(a < b) => a.lt(b).cast(),
                    flag(a >= b) => a.ge(b).cast(),
                    flag(a != b) => a.ne(b).cast(),
                    flag(a.is_nan()) => a.is_nan().cast(),
                    flag(a.is_finite()) => a.is_finite().cast(),
                    $T::from_bits(a.to_bits() >> 2) => Val::from_bits(a.to_bits() >> 2),
                )
            })
        }

        fn $close(context: &Context) -> Outcome {
            require(size_of::<$T>() == 4 || context.device().has_doubles(), "doubles")?;
            // OpenCL allows `pow` 16 ulp, and the others less.
            let close = |got: $T, expected: $T| (got - expected).abs() <= 20.0 * $T::EPSILON * expected.abs();
            for_random(1, prop::collection::vec([-0.99 as $T..0.99, 0.01 as $T..20.0], 100), |inputs| {
                compare!(context, $T, inputs, close, |a, b|
                    a / b, 1.0 / b, a.sqrt(), a.cbrt(), a.hypot(b), b.powf(a), a.exp(), a.exp2(), a.exp_m1(),
                    b.ln(), a.ln_1p(), b.log2(), b.log10(), a.sin(), a.cos(), a.tan(), a.asin(), a.acos(),
                    a.atan(), a.atan2(b), a.sinh(), a.cosh(), a.tanh(),
                )
            })
        }
    )*};
}

floats!(f32_is_exact, f32_functions_are_close: f32, f64_is_exact, f64_functions_are_close: f64);

/// Checks the casts from each kind of number to the others. `$Real` is the widest float.
macro_rules! check_casts {
    ($context:ident, $Real:ty) => {{
        let inputs: Vec<_> = cast_inputs($context).into_iter().map(|(bits, real)| (bits, real as $Real)).collect();
        type All = (u8, i8, u16, i16, u32, i32, u64, i64, f32, $Real);
        let from = $context.buffer_from(&inputs)?;
        let mut to = $context.buffer_filled(inputs.len(), &[All::default(); 9])?;
        let casts = devcopy::trace::Map::<(u64, $Real), [All; 9]>::new($context, |(bits, real)| {
            check_casts!(@from traced, $Real, bits, real)
        })?;
        casts.run(&$context.queue()?, from.view(), to.view_out())?;
        for ((bits, real), got) in inputs.into_iter().zip(to.to_vec()?) {
            let expected = check_casts!(@from plain, $Real, bits, real);
            // As text, NaN equals itself.
            assert_eq!(format!("{got:?}"), format!("{expected:?}"), "{bits:#x}, {real:?}");
        }
        Ok(())
    }};
    (@from $cast:ident, $Real:ty, $bits:ident, $real:ident) => {
        [
            check_casts!(@to $cast, $Real, $real),
            check_casts!(@to $cast, $Real, $cast!($real, f32)),
            check_casts!(@to $cast, $Real, $bits),
            check_casts!(@to $cast, $Real, $cast!($bits, f32)),
            check_casts!(@to $cast, $Real, $cast!($bits, i64)),
            check_casts!(@to $cast, $Real, $cast!($bits, u32)),
            check_casts!(@to $cast, $Real, $cast!($bits, i32)),
            check_casts!(@to $cast, $Real, $cast!($bits, u16)),
            check_casts!(@to $cast, $Real, $cast!($bits, i8)),
        ]
    };
    (@to $cast:ident, $Real:ty, $from:expr) => {
        check_casts!(@each $cast, $from, u8, i8, u16, i16, u32, i32, u64, i64, f32, $Real)
    };
    (@each $cast:ident, $from:expr, $($to:ty),*) => { ($($cast!($from, $to),)*) };
}

macro_rules! plain {
    ($from:expr, $to:ty) => {
        $from as $to
    };
}

macro_rules! traced {
    ($from:expr, $to:ty) => {
        $from.cast::<$to>()
    };
}

/// Integers and floats on either side of each type's bounds.
fn cast_inputs(context: &Context) -> Vec<(u64, f64)> {
    let powers = [0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64].map(|power| 1_u128 << power);
    let near = |power: u128| {
        [-1.0, -0.5, 0.0, 1.0]
            .map(|step| ((power as i128 + step as i128) as u64, power as f64 + step))
    };
    let mut inputs: Vec<_> = powers.into_iter().flat_map(near).collect();
    inputs.extend(
        inputs
            .clone()
            .into_iter()
            .map(|(bits, real)| (!bits, -real)),
    );
    // Rounding this to `f64` and then to `f32` is wrong. Oclgrind does just that.
    let twice = if is_simulator(context) {
        5
    } else {
        0x0100_0001_0000_0001
    };
    inputs.extend([f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300].map(|real| (twice, real)));
    inputs
}

fn casts_are_those_of_as(context: &Context) -> Outcome {
    require_doubles(context)?;
    check_casts!(context, f64)
}

fn casts_without_doubles_are_those_of_as(context: &Context) -> Outcome {
    check_casts!(context, f32)
}
