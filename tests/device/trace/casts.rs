//! Casts between all the number types, which must give the results of `as`.

use devcopy::Context;
use devcopy::trace::Map;

use crate::harness::{Outcome, is_simulator, require_doubles};

tests!(casts_are_those_of_as, casts_without_doubles_are_those_of_as);

macro_rules! host_cast {
    ($from:expr, $to:ty) => {
        $from as $to
    };
}

macro_rules! traced_cast {
    ($from:expr, $to:ty) => {
        $from.cast::<$to>()
    };
}

/// A tuple of `$from` cast to every type, with the macro `$cast`. `$Float` is the widest float.
macro_rules! to_every_type {
    ($cast:ident, $Float:ty, $from:expr) => {
        to_every_type!(@each $cast, $from, u8, i8, u16, i16, u32, i32, u64, i64, f32, $Float)
    };
    (@each $cast:ident, $from:expr, $($to:ty),*) => { ($($cast!($from, $to),)*) };
}

/// Makes numbers of several types from an integer and a float, and casts each to every type.
macro_rules! all_casts {
    ($cast:ident, $Float:ty, $integer:ident, $float:ident) => {
        [
            to_every_type!($cast, $Float, $float),
            to_every_type!($cast, $Float, $cast!($float, f32)),
            to_every_type!($cast, $Float, $integer),
            to_every_type!($cast, $Float, $cast!($integer, f32)),
            to_every_type!($cast, $Float, $cast!($integer, i64)),
            to_every_type!($cast, $Float, $cast!($integer, u32)),
            to_every_type!($cast, $Float, $cast!($integer, i32)),
            to_every_type!($cast, $Float, $cast!($integer, u16)),
            to_every_type!($cast, $Float, $cast!($integer, i8)),
        ]
    };
}

/// Compares [`all_casts`] on the device and on the host.
macro_rules! check_casts {
    ($context:ident, $Float:ty) => {{
        type EveryType = (u8, i8, u16, i16, u32, i32, u64, i64, f32, $Float);
        let inputs: Vec<_> = inputs($context)
            .into_iter()
            .map(|(integer, float)| (integer, float as $Float))
            .collect();
        let from = $context.buffer_from(&inputs)?;
        let mut to = $context.buffer_filled(inputs.len(), &[EveryType::default(); 9])?;
        let casts = Map::<(u64, $Float), [EveryType; 9]>::new($context, |(integer, float)| {
            all_casts!(traced_cast, $Float, integer, float)
        })?;
        casts.run(&$context.queue()?, from.view(), to.view_out())?;
        for ((integer, float), got) in inputs.into_iter().zip(to.to_vec()?) {
            // The results are compared as text, in which NaN equals itself.
            let got = format!("{got:?}");
            let expected = format!("{:?}", all_casts!(host_cast, $Float, integer, float));
            assert_eq!(got, expected, "{integer:#x}, {float:?}");
        }
        Ok(())
    }};
}

/// Integers and floats on either side of each type's bounds.
fn inputs(context: &Context) -> Vec<(u64, f64)> {
    let mut inputs = Vec::new();
    for exponent in [0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64] {
        let power = 1_i128 << exponent;
        for offset in [-1.0, -0.5, 0.0, 1.0] {
            let integer = (power + offset as i128) as u64;
            let float = power as f64 + offset;
            inputs.extend([(integer, float), (!integer, -float)]);
        }
    }
    // Rounding this integer to `f64` and then to `f32` gives a wrong result. Oclgrind does round
    // twice, so it gets a harmless integer.
    let integer = if is_simulator(context) {
        5
    } else {
        0x0100_0001_0000_0001
    };
    let floats = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300];
    inputs.extend(floats.map(|float| (integer, float)));
    inputs
}

fn casts_are_those_of_as(context: &Context) -> Outcome {
    require_doubles(context)?;
    check_casts!(context, f64)
}

fn casts_without_doubles_are_those_of_as(context: &Context) -> Outcome {
    check_casts!(context, f32)
}
