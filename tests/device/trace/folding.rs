//! Float expressions that an optimiser may simplify only if it ignores NaN, infinity, the sign of
//! zero or rounding. Mesa's optimiser does so wherever it can see that an operand is zero.

use devcopy::trace::{Val, branch, fold, pick, select, val};
use devcopy::{Context, GlobalMut, Kernel};

use super::mapped;
use crate::harness::{Outcome, require_doubles};

tests!(
    f32_zeros_are_not_folded_away,
    f64_zeros_are_not_folded_away,
    f32_operands_do_not_cancel,
    f64_operands_do_not_cancel,
    an_atomic_addition_of_zero_is_not_folded_away,
);

/// Defines the tests of one float type, in the module `$module`.
macro_rules! float_tests {
    ($module:ident, $Float:ty, $Bits:ty) => {
        mod $module {
            use super::*;

            type Float = $Float;

            const EDGES: [Float; 9] = [
                0.0,
                -0.0,
                0.1,
                -3.0,
                1e20,
                Float::MAX,
                Float::INFINITY,
                Float::NEG_INFINITY,
                Float::NAN,
            ];

            fn is_same(got: Float, expected: Float) -> bool {
                got.to_bits() == expected.to_bits() || (got.is_nan() && expected.is_nan())
            }

            /// Makes +0.0 of an integer that is 1 at run time, which the compiler does not know.
            type Zero = fn(Val<u32>) -> Val<Float>;

            const ZEROS: [(&str, Zero); 18] = [
                ("a literal", |_| val(0.0)),
                ("a cast constant", |_| val(0_i32).cast()),
                ("a cast byte", |_| val(0_u8).cast()),
                ("i - i", |i| (i - i).cast()),
                ("i * 0", |i| (i * 0).cast()),
                ("i ^ i", |i| (i ^ i).cast()),
                ("a constant bool", |_| val(false).cast()),
                ("a bool that folds", |i| i.ne(i).cast()),
                ("a bool that does not fold", |i| i.eq(0).cast()),
                ("constant bits", |_| Val::from_bits(val(0))),
                ("bits that fold", |i| Val::from_bits(i.cast::<$Bits>() & 0)),
                ("the bits of a literal", |_| {
                    Val::from_bits(val::<Float>(0.0).to_bits())
                }),
                ("the negated bits of a literal", |_| {
                    Val::from_bits(-val::<Float>(0.0).to_bits())
                }),
                ("a selected integer", |i| {
                    select(i.eq(i), val(0), val(1)).cast()
                }),
                ("a selected float", |i| select(i.eq(i), val(0.0), val(1.0))),
                ("a branch", |i| {
                    branch(i.eq(1), || val(0).cast(), || val(0).cast())
                }),
                ("a picked element", |_| {
                    let picked = pick(&[val(0).cast(), val(1.0)], val(0), val(2.0));
                    fold(2, picked, |zero, _| zero)
                }),
                ("a function of infinity", |_| val(Float::NEG_INFINITY).exp()),
            ];

            pub fn zeros_are_not_folded_away(context: &Context) -> Outcome {
                const USES: [&str; 5] = ["x + 0", "0 - x", "x * 0", "0 / x", "x.mul_add(0, 0)"];
                let inputs = EDGES.map(|x| (x, 1_u32));
                let results =
                    mapped::<_, [[Float; USES.len()]; ZEROS.len()]>(context, &inputs, |(x, i)| {
                        ZEROS.map(|(_, make_zero)| {
                            let zero = make_zero(i);
                            [
                                x + zero,
                                zero - x,
                                x * zero,
                                zero / x,
                                x.mul_add(zero, zero),
                            ]
                        })
                    })?;

                let mut wrong = Vec::new();
                for (x, results) in EDGES.into_iter().zip(results) {
                    let expected = [x + 0.0, 0.0 - x, x * 0.0, 0.0 / x, x.mul_add(0.0, 0.0)];
                    for ((zero, _), results) in ZEROS.iter().zip(results) {
                        for ((name, got), expected) in USES.iter().zip(results).zip(expected) {
                            if !is_same(got, expected) {
                                wrong.push(format!("{zero}: {name} of {x:?} is {got:?}"));
                            }
                        }
                    }
                }
                assert!(wrong.is_empty(), "{wrong:#?}");
                Ok(())
            }

            /// An expression's text, its value on the host, and its traced form.
            type Case = (
                &'static str,
                fn(Float, Float) -> Float,
                fn(Val<Float>, Val<Float>) -> Val<Float>,
            );

            const CASES: [Case; 9] = [
                ("a - a", |a, _| a - a, |a, _| a - a),
                ("a + -a", |a, _| a + -a, |a, _| a + -a),
                ("b * (a - a)", |a, b| b * (a - a), |a, b| b * (a - a)),
                ("(a + b) - a", |a, b| (a + b) - a, |a, b| (a + b) - a),
                ("a * b + a * a", |a, b| a * b + a * a, |a, b| a * b + a * a),
                ("a == a", |a, _| Float::from(a == a), |a, _| a.eq(a).cast()),
                (
                    "!(a < b)",
                    |a, b| Float::from(!a.lt(&b)),
                    |a, b| (!a.lt(b)).cast(),
                ),
                (
                    "a - b < 0",
                    |a, b| Float::from(a - b < 0.0),
                    |a, b| (a - b).lt(0.0).cast(),
                ),
                (
                    "if a < b { a } else { b }",
                    |a, b| if a < b { a } else { b },
                    |a, b| select(a.lt(b), a, b),
                ),
            ];

            /// Hiding the origins of floats is enough only while no arithmetic on them folds.
            pub fn operands_do_not_cancel(context: &Context) -> Outcome {
                let inputs = EDGES.map(|a| EDGES.map(|b| [a, b])).concat();
                let results = mapped::<_, [Float; CASES.len()]>(context, &inputs, |[a, b]| {
                    CASES.map(|(_, _, traced)| traced(a, b))
                })?;

                let mut wrong = Vec::new();
                for ([a, b], results) in inputs.into_iter().zip(results) {
                    for ((name, on_host, _), got) in CASES.iter().zip(results) {
                        if !is_same(got, on_host(a, b)) {
                            wrong.push(format!("{name}: of {a:?} and {b:?} is {got:?}"));
                        }
                    }
                }
                assert!(wrong.is_empty(), "{wrong:#?}");
                Ok(())
            }
        }
    };
}

float_tests!(single, f32, u32);
float_tests!(double, f64, u64);

fn f32_zeros_are_not_folded_away(context: &Context) -> Outcome {
    single::zeros_are_not_folded_away(context)
}

fn f64_zeros_are_not_folded_away(context: &Context) -> Outcome {
    require_doubles(context)?;
    double::zeros_are_not_folded_away(context)
}

fn f32_operands_do_not_cancel(context: &Context) -> Outcome {
    single::operands_do_not_cancel(context)
}

fn f64_operands_do_not_cancel(context: &Context) -> Outcome {
    require_doubles(context)?;
    double::operands_do_not_cancel(context)
}

/// -0.0 + 0.0 is +0.0.
fn an_atomic_addition_of_zero_is_not_folded_away(context: &Context) -> Outcome {
    let kernel = Kernel::<GlobalMut<f32>>::trace(context, |sums| {
        let sums = sums.into_atomic();
        sums.fetch_add(0, 0.0);
        sums.fetch_add(1, val(0).cast::<f32>());
    })?;
    let mut sums = context.buffer_from(&[-0.0; 2])?;
    kernel.launch(&context.queue()?, 1, sums.view_mut())?;
    let sums = sums.to_vec()?;
    assert!(sums.iter().all(|sum| sum.to_bits() == 0), "{sums:?}");
    Ok(())
}
