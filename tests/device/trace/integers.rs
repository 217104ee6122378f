//! Integer expressions: each operator on edge values, and random trees of operators.

use devcopy::Context;
use devcopy::trace::types::NonZero;
use devcopy::trace::{Integer, Val, branch, fold, lit, pick, select, val};
use proptest::prelude::*;

use super::{for_random, mapped};
use crate::harness::Outcome;

tests!(
    u8_expressions,
    i8_expressions,
    u16_expressions,
    i16_expressions,
    u32_expressions,
    i32_expressions,
    u64_expressions,
    i64_expressions,
    a_byte_may_be_chosen_against_a_constant,
    a_flag_may_be_rotated_by_nothing,
    the_least_integer_stays_negative,
    a_narrow_negation_wraps,
);

macro_rules! operators {
    ($($operator:ident)*) => {
        /// An operation on two integers. Some operations ignore the second integer.
        #[derive(Clone, Copy, Debug)]
        enum Operator {
            $($operator),*
        }

        const OPERATORS: &[Operator] = &[$(Operator::$operator),*];
    };
}

operators! {
    Add Sub Mul Div Rem And Or Xor Shl Shr Neg Not Min Max Abs CountOnes LeadingZeros
    BoolOr BoolAnd BoolXor Select Branch Fold Pick ThroughFloat ThroughByte
    Signum RemEuclid DivEuclid DivCeil SaturatingAdd SaturatingSub AbsDiff Pow Log2
    RotateLeft RotateRight BitCounts Reverse Switch
}

const RANDOM_TREES: usize = 30;
/// Each operator also has three trees of its own: on two inputs, and with a constant on each side.
const TREES: usize = RANDOM_TREES + 3 * OPERATORS.len();

/// An expression over two inputs.
#[derive(Clone, Debug)]
enum Tree<T> {
    Input(usize),
    Constant(T),
    Apply(Operator, Box<[Tree<T>; 2]>),
}

impl<T: Copy> Tree<T> {
    fn apply(operator: Operator, a: Self, b: Self) -> Self {
        Self::Apply(operator, Box::new([a, b]))
    }

    /// Evaluates the tree on values of type `V`, which are either numbers or symbols.
    fn evaluate<V: Copy>(
        &self,
        inputs: [V; 2],
        constant: fn(T) -> V,
        apply: fn(Operator, V, V) -> V,
    ) -> V {
        match self {
            Self::Input(index) => inputs[*index],
            Self::Constant(value) => constant(*value),
            Self::Apply(operator, operands) => {
                let a = operands[0].evaluate(inputs, constant, apply);
                let b = operands[1].evaluate(inputs, constant, apply);
                apply(*operator, a, b)
            }
        }
    }
}

fn traced<T: Integer>(operator: Operator, a: Val<T>, b: Val<T>) -> Val<T> {
    match operator {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div => a / b,
        Operator::Rem => a % b,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::Shl => a << b.cast::<u32>(),
        Operator::Shr => a >> b.cast::<u32>(),
        Operator::Neg => -a,
        Operator::Not => !a,
        Operator::Min => a.min(b),
        Operator::Max => a.max(b),
        Operator::Abs => a.abs(),
        Operator::CountOnes => a.count_ones().cast(),
        Operator::LeadingZeros => a.leading_zeros().cast(),
        Operator::BoolOr => (a.lt(b) | !a.ge(-b)).cast(),
        Operator::BoolAnd => (a.le(b) & a.ne(!b)).cast(),
        Operator::BoolXor => (a.gt(b) ^ a.eq(-b)).cast(),
        Operator::Select => select(a.lt(b), a - b, a),
        Operator::Branch => branch(a.gt(b), || a * b, || b),
        Operator::Fold => {
            let count = b.cast::<usize>() % 4;
            fold(count, (a, b), |(a, b), i| (b, a + i.cast::<T>())).0
        }
        Operator::Pick => pick(&[a, b, !a], b.cast::<usize>() % 4, -b),
        Operator::ThroughFloat => a.cast::<f32>().cast(),
        Operator::ThroughByte => (a.cast::<i8>() * b.cast::<i8>()).cast(),
        Operator::Signum => a.signum(),
        Operator::RemEuclid => a.rem_euclid(b),
        Operator::DivEuclid => a.div_euclid(b),
        Operator::DivCeil => a.div_ceil(b),
        Operator::SaturatingAdd => a.saturating_add(b),
        Operator::SaturatingSub => a.saturating_sub(b),
        Operator::AbsDiff => a.abs_diff(b).cast(),
        Operator::Pow => a.pow(b.cast::<u32>() % 9).wrapping_add(b.pow(5)),
        Operator::Log2 => (a.ilog2() * 2 + a.is_power_of_two().cast::<u32>()).cast(),
        Operator::RotateLeft => a.rotate_left(b.cast::<u32>()),
        Operator::RotateRight => a.rotate_right(b.cast::<u32>()),
        Operator::BitCounts => {
            let ones = b.leading_ones() * 3 + b.trailing_ones() * 5;
            (a.trailing_zeros() + a.count_zeros() * 7 + ones).cast()
        }
        Operator::Reverse => a.reverse_bits().wrapping_sub(b.swap_bytes()),
        Operator::Switch => NonZero::new(a).switch(|a| match a {
            Some(a) => a.get().wrapping_mul(b),
            None => b + lit(3),
        }),
    }
}

/// Defines the test of each integer type, with the reference for each operator in plain Rust.
macro_rules! integers {
    ($($test:ident: $T:ty),*) => {$(
        fn $test(context: &Context) -> Outcome {
            fn plain(operator: Operator, a: $T, b: $T) -> $T {
                match operator {
                    Operator::Add => a.wrapping_add(b),
                    Operator::Sub => a.wrapping_sub(b),
                    Operator::Mul => a.wrapping_mul(b),
                    Operator::Div => if b == 0 { 0 } else { a.wrapping_div(b) },
                    Operator::Rem => if b == 0 { a } else { a.wrapping_rem(b) },
                    Operator::And => a & b,
                    Operator::Or => a | b,
                    Operator::Xor => a ^ b,
                    Operator::Shl => a.wrapping_shl(b as u32),
                    Operator::Shr => a.wrapping_shr(b as u32),
                    Operator::Neg => a.wrapping_neg(),
                    Operator::Not => !a,
                    Operator::Min => a.min(b),
                    Operator::Max => a.max(b),
                    Operator::Abs => a.abs_diff(0) as $T,
                    Operator::CountOnes => a.count_ones() as $T,
                    Operator::LeadingZeros => a.leading_zeros() as $T,
                    Operator::BoolOr => (a < b || a < b.wrapping_neg()).into(),
                    Operator::BoolAnd => (a <= b && a != !b).into(),
                    Operator::BoolXor => ((a > b) ^ (a == b.wrapping_neg())).into(),
                    Operator::Select => if a < b { a.wrapping_sub(b) } else { a },
                    Operator::Branch => if a > b { a.wrapping_mul(b) } else { b },
                    Operator::Fold => {
                        let next = |(a, b): ($T, $T), i| (b, a.wrapping_add(i as $T));
                        (0..b as usize % 4).fold((a, b), next).0
                    }
                    Operator::Pick => [a, b, !a, b.wrapping_neg()][b as usize % 4],
                    Operator::ThroughFloat => a as f32 as $T,
                    Operator::ThroughByte => (a as i8).wrapping_mul(b as i8) as $T,
                    Operator::Signum => i128::from(a).signum() as $T,
                    Operator::RemEuclid => if b == 0 { a } else { a.wrapping_rem_euclid(b) },
                    Operator::DivEuclid => if b == 0 { 0 } else { a.wrapping_div_euclid(b) },
                    Operator::DivCeil => {
                        let [a, b] = [a, b].map(i128::from);
                        -(-a * b.signum()).checked_div_euclid(b.abs()).unwrap_or(0) as $T
                    }
                    Operator::SaturatingAdd => a.saturating_add(b),
                    Operator::SaturatingSub => a.saturating_sub(b),
                    Operator::AbsDiff => a.abs_diff(b) as $T,
                    Operator::Pow => a.wrapping_pow(b as u32 % 9).wrapping_add(b.wrapping_pow(5)),
                    Operator::Log2 => {
                        let is_power_of_two = a > 0 && (a as u128).is_power_of_two();
                        (a.checked_ilog2().unwrap_or(0) * 2 + u32::from(is_power_of_two)) as $T
                    }
                    Operator::RotateLeft => a.rotate_left(b as u32),
                    Operator::RotateRight => a.rotate_right(b as u32),
                    Operator::BitCounts => {
                        let ones = b.leading_ones() * 3 + b.trailing_ones() * 5;
                        (a.trailing_zeros() + a.count_zeros() * 7 + ones) as $T
                    }
                    Operator::Reverse => a.reverse_bits().wrapping_sub(b.swap_bytes()),
                    Operator::Switch => if a != 0 { a.wrapping_mul(b) } else { b.wrapping_add(3) },
                }
            }
            let min = <$T>::MIN;
            let max = <$T>::MAX;
            let bits = <$T>::BITS as $T;
            let edges = [0, 1, 2, !0, min, min + 1, max, max / 2 + 1, bits - 1, bits, bits + 1];
            check::<$T>(context, &edges, plain)
        }
    )*};
}

integers!(u8_expressions: u8, u16_expressions: u16, u32_expressions: u32, u64_expressions: u64);
integers!(i8_expressions: i8, i16_expressions: i16, i32_expressions: i32, i64_expressions: i64);

/// Compares trees on the device with the same trees under `plain`. One kernel holds all the trees,
/// because compiling takes most of the time.
fn check<T>(context: &Context, edges: &[T], plain: fn(Operator, T, T) -> T) -> Outcome
where
    T: Integer + Arbitrary + PartialEq + devcopy::Unpack + bytemuck::Zeroable,
{
    let number = || prop_oneof![prop::sample::select(edges.to_vec()), any::<T>()];
    let leaf = prop_oneof![
        3 => (0..2_usize).prop_map(Tree::Input),
        1 => number().prop_map(Tree::Constant),
    ];
    let tree = leaf.prop_recursive(4, 16, 2, |operand| {
        (prop::sample::select(OPERATORS), operand.clone(), operand)
            .prop_map(|(operator, a, b)| Tree::apply(operator, a, b))
    });
    let trees = prop::collection::vec(tree, RANDOM_TREES);
    let constants = prop::collection::vec([number(), number()], OPERATORS.len());
    let inputs = prop::collection::vec([any::<T>(), any::<T>()], 32);
    let cases = (trees, constants, inputs);

    for_random(1, cases, |(mut trees, constants, mut inputs)| {
        for (&operator, [a, b]) in OPERATORS.iter().zip(constants) {
            trees.push(Tree::apply(operator, Tree::Input(0), Tree::Input(1)));
            trees.push(Tree::apply(operator, Tree::Constant(a), Tree::Input(1)));
            trees.push(Tree::apply(operator, Tree::Input(0), Tree::Constant(b)));
        }
        for &a in edges {
            inputs.extend(edges.iter().map(|&b| [a, b]));
        }
        let results = mapped::<_, [T; TREES]>(context, &inputs, |inputs| {
            std::array::from_fn(|index| trees[index].evaluate(inputs, val, traced))
        })?;
        for (inputs, results) in inputs.into_iter().zip(results) {
            for (tree, got) in trees.iter().zip(results) {
                let expected = tree.evaluate(inputs, |constant| constant, plain);
                assert_eq!(got, expected, "{tree:?} of {inputs:?}");
            }
        }
        Ok(())
    })
}

/// NVIDIA's compiler would negate in 16 bits here, and not wrap. Each expression has operands of
/// its own, because a second use of an operand would hide the fault.
fn a_narrow_negation_wraps(context: &Context) -> Outcome {
    let inputs = [i16::MIN, i16::MIN, -3456, i16::MIN, 0, i16::MIN, i16::MIN];
    let results = mapped::<_, [i16; 4]>(context, &[inputs], |[a, b, c, d, e, f, g]| {
        let [f, g] = [f, g].map(|narrow| narrow.cast::<u16>().cast::<u32>());
        [
            a.eq(-b).cast(),
            c * (c.cast::<i8>() * -1).cast::<i16>(),
            d.abs().lt(e).cast(),
            (-f & 0xffff).eq(g).cast(),
        ]
    })?;
    assert_eq!(results, [[1, -16384, 1, 1]]);
    Ok(())
}

/// A choice between a byte and a constant can crash Mesa's llvmpipe 25.0.
fn a_byte_may_be_chosen_against_a_constant(context: &Context) -> Outcome {
    type Choice = fn([Val<i8>; 2]) -> Val<i8>;
    let choices: [(Choice, [i8; 2]); 5] = [
        (|[a, b]| select(b.lt(2), a, val(7)), [9, 7]),
        (|[a, b]| select(b.lt(2), a, b & !b), [9, 0]),
        (|[a, b]| branch(b.lt(2), || a, || val(7)), [9, 7]),
        (|[a, b]| pick(&[val(7), a, val(5)], b, val(3)), [9, 5]),
        (
            |[a, b]| (a.cast::<f32>() * b.cast::<f32>() * 10.0).cast(),
            [90, 127],
        ),
    ];
    // Each choice has a kernel of its own, because one choice changes how the next is compiled.
    for (choose, expected) in choices {
        let results = mapped::<_, i8>(context, &[[9_i8, 1], [9, 2]], choose)?;
        assert_eq!(results, expected);
    }
    Ok(())
}

/// With the usual spelling of a rotation, NVIDIA's assembler doubles the 64-bit flag.
fn a_flag_may_be_rotated_by_nothing(context: &Context) -> Outcome {
    fn check<T: Integer>(context: &Context) -> Outcome {
        let results = mapped::<_, i8>(context, &[[4_i8, 17], [4, 18], [4, -18]], |[a, b]| {
            let flag = (b.le(17) & b.ne(!val(17))).cast::<T>();
            a ^ flag.rotate_right(val(64_i8).cast::<u32>()).cast::<i8>()
        })?;
        assert_eq!(results, [5, 4, 4]);
        Ok(())
    }
    check::<i8>(context)?;
    check::<i16>(context)?;
    check::<i32>(context)?;
    check::<i64>(context)
}

/// Each of these is an absolute value to a compiler.
fn the_least_integer_stays_negative(context: &Context) -> Outcome {
    let results = mapped::<_, [i32; 4]>(context, &[[i32::MIN, -7], [-9, -7]], |[a, b]| {
        let chosen = select(a.lt(0), 0 - a, a);
        [a.abs(), a.max(-a), chosen, a.abs_diff(0).cast()].map(|absolute| absolute % b)
    })?;
    assert_eq!(results, [[i32::MIN % -7; 4], [2; 4]]);
    Ok(())
}
