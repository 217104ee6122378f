//! Integer expressions: each operator on the values at the edges, and random trees of them.

use devcopy::Context;
use devcopy::trace::{Integer, Val, branch, fold, pick, select, val};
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
    a_narrow_negation_wraps,
);

#[derive(Clone, Debug)]
enum Tree<T> {
    Input(usize),
    Constant(T),
    /// An operator by its number, and its operands.
    Apply(usize, Box<[Tree<T>; 2]>),
}

impl<T: Copy> Tree<T> {
    fn run<V: Copy>(&self, inputs: [V; 2], constant: fn(T) -> V, apply: fn(usize, V, V) -> V) -> V {
        match self {
            Self::Input(which) => inputs[*which],
            Self::Constant(value) => constant(*value),
            Self::Apply(operator, operands) => {
                let [a, b] = operands
                    .each_ref()
                    .map(|operand| operand.run(inputs, constant, apply));
                apply(*operator, a, b)
            }
        }
    }
}

const OPERATORS: usize = 26;
const TREES: usize = 3 * OPERATORS + 30;

fn traced<T: Integer>(operator: usize, a: Val<T>, b: Val<T>) -> Val<T> {
    match operator {
        0 => a + b,
        1 => a - b,
        2 => a * b,
        3 => a / b,
        4 => a % b,
        5 => a & b,
        6 => a | b,
        7 => a ^ b,
        8 => a << b.cast::<u32>(),
        9 => a >> b.cast::<u32>(),
        10 => -a,
        11 => !a,
        12 => a.min(b),
        13 => a.max(b),
        14 => a.abs(),
        15 => a.count_ones().cast(),
        16 => a.leading_zeros().cast(),
        17 => (a.lt(b) | !a.ge(-b)).cast(),
        18 => (a.le(b) & a.ne(!b)).cast(),
        19 => (a.gt(b) ^ a.eq(-b)).cast(),
        20 => select(a.lt(b), a - b, a),
        21 => branch(a.gt(b), || a * b, || b),
        22 => {
            fold(b.cast::<usize>() % 4, (a, b), |(a, b), i| {
                (b, a + i.cast::<T>())
            })
            .0
        }
        23 => pick(&[a, b, !a], b.cast::<usize>() % 4, -b),
        24 => a.cast::<f32>().cast(),
        _ => (a.cast::<i8>() * b.cast::<i8>()).cast(),
    }
}

macro_rules! integers {
    ($($test:ident: $T:ty),*) => {$(
        fn $test(context: &Context) -> Outcome {
            fn plain(operator: usize, a: $T, b: $T) -> $T {
                match operator {
                    0 => a.wrapping_add(b),
                    1 => a.wrapping_sub(b),
                    2 => a.wrapping_mul(b),
                    3 => if b == 0 { 0 } else { a.wrapping_div(b) },
                    4 => if b == 0 { a } else { a.wrapping_rem(b) },
                    5 => a & b,
                    6 => a | b,
                    7 => a ^ b,
                    8 => a.wrapping_shl(b as u32),
                    9 => a.wrapping_shr(b as u32),
                    10 => a.wrapping_neg(),
                    11 => !a,
                    12 => a.min(b),
                    13 => a.max(b),
                    14 => a.abs_diff(0) as $T,
                    15 => a.count_ones() as $T,
                    16 => a.leading_zeros() as $T,
                    17 => (a < b || a < b.wrapping_neg()).into(),
                    18 => (a <= b && a != !b).into(),
                    19 => ((a > b) ^ (a == b.wrapping_neg())).into(),
                    20 => if a < b { a.wrapping_sub(b) } else { a },
                    21 => if a > b { a.wrapping_mul(b) } else { b },
                    22 => (0..b as usize % 4).fold((a, b), |(a, b), i| (b, a.wrapping_add(i as $T))).0,
                    23 => [a, b, !a, b.wrapping_neg()][b as usize % 4],
                    24 => a as f32 as $T,
                    _ => (a as i8).wrapping_mul(b as i8) as $T,
                }
            }
            let (least, most, bits) = (<$T>::MIN, <$T>::MAX, <$T>::BITS as $T);
            check::<$T>(context, &[0, 1, 2, !0, least, least + 1, most, most / 2 + 1, bits - 1, bits, bits + 1], plain)
        }
    )*};
}

integers!(u8_expressions: u8, u16_expressions: u16, u32_expressions: u32, u64_expressions: u64);
integers!(i8_expressions: i8, i16_expressions: i16, i32_expressions: i32, i64_expressions: i64);

/// One kernel holds all the trees, because compiling is what takes the time.
fn check<T>(context: &Context, edges: &[T], plain: fn(usize, T, T) -> T) -> Outcome
where
    T: Integer + Arbitrary + PartialEq + devcopy::Unpack + bytemuck::Zeroable,
{
    let number = || prop_oneof![prop::sample::select(edges.to_vec()), any::<T>()];
    let leaf = prop_oneof![3 => (0..2_usize).prop_map(Tree::Input), 1 => number().prop_map(Tree::Constant)];
    let apply = |operator, a, b| Tree::Apply(operator, Box::new([a, b]));
    let tree = leaf.prop_recursive(4, 16, 2, move |inner| {
        (0..OPERATORS, inner.clone(), inner).prop_map(move |(operator, a, b)| apply(operator, a, b))
    });
    let trees = prop::collection::vec(tree, TREES - 3 * OPERATORS);
    let constants = prop::collection::vec([number(), number()], OPERATORS);
    let inputs = prop::collection::vec([any::<T>(), any::<T>()], 32);

    for_random(
        1,
        (trees, constants, inputs),
        |(mut trees, constants, mut inputs)| {
            for (operator, [a, b]) in constants.into_iter().enumerate() {
                trees.push(apply(operator, Tree::Input(0), Tree::Input(1)));
                trees.push(apply(operator, Tree::Constant(a), Tree::Input(1)));
                trees.push(apply(operator, Tree::Input(0), Tree::Constant(b)));
            }
            inputs.extend(
                edges
                    .iter()
                    .flat_map(|&a| edges.iter().map(move |&b| [a, b])),
            );
            let results = mapped::<_, [T; TREES]>(context, &inputs, |inputs| {
                std::array::from_fn(|which| trees[which].run(inputs, val, traced))
            })?;
            for (inputs, results) in inputs.into_iter().zip(results) {
                for (tree, result) in trees.iter().zip(results) {
                    assert_eq!(
                        result,
                        tree.run(inputs, |constant| constant, plain),
                        "{tree:?} of {inputs:?}"
                    );
                }
            }
            Ok(())
        },
    )
}

/// NVIDIA's compiler would negate in 16 bits here, and not wrap. No two share an operand, which
/// would hide that.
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
        (
            |[a, b]| pick(&[val(7), a, val(5)], b.cast(), val(3)),
            [9, 5],
        ),
        (
            |[a, b]| (a.cast::<f32>() * b.cast::<f32>() * 10.0).cast(),
            [90, 127],
        ),
    ];
    // Each has a kernel of its own, because one choice changes how the next is compiled.
    for (choose, expected) in choices {
        assert_eq!(
            mapped::<_, i8>(context, &[[9_i8, 1], [9, 2]], choose)?,
            expected
        );
    }
    Ok(())
}
