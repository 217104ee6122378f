//! Floats of 8 and 16 bits convert as they do on the host.

use devcopy::trace::Sym;
use devcopy::vector::{Half2, cuda::Bfloat162};
use devcopy::{Context, Fp8E4M3, Fp8E5M2, bf16, f16};
use proptest::prelude::*;

use super::{for_random, mapped};
use crate::harness::{Outcome, is_simulator};

tests!(
    conversions_round_as_on_the_host,
    operators_round_each_result
);

type Narrow = (f16, bf16, Fp8E4M3, Fp8E5M2);

fn round(x: f32) -> Narrow {
    let halves = (f16::from_f32(x), bf16::from_f32(x));
    (
        halves.0,
        halves.1,
        Fp8E4M3::from_f32(x),
        Fp8E5M2::from_f32(x),
    )
}

fn widen((a, b, c, d): Narrow) -> [f32; 4] {
    [a.into(), b.into(), c.into(), d.into()]
}

fn with_bits(bits: u16) -> Narrow {
    let [low, _] = bits.to_le_bytes();
    let bytes = (Fp8E4M3::from_bits(low), Fp8E5M2::from_bits(low));
    (
        f16::from_bits(bits),
        bf16::from_bits(bits),
        bytes.0,
        bytes.1,
    )
}

/// The bits of `number`, which are the same for all NaNs.
fn bits(number: f32) -> Option<u32> {
    (!number.is_nan()).then_some(number.to_bits())
}

fn conversions_round_as_on_the_host(context: &Context) -> Outcome {
    // The step is odd, so that the low byte takes every value.
    let step = if is_simulator(context) { 251 } else { 1 };
    let mut inputs = Vec::new();
    for pattern in (0..=u16::MAX).step_by(step) {
        let narrow = with_bits(pattern);
        // Each type is given its ties, and the numbers on either side of them.
        let neighbours = widen(narrow).into_iter().zip(widen(with_bits(pattern ^ 1)));
        let ties = neighbours.map(|(a, b)| (a / 2.0 + b / 2.0).to_bits());
        let near = ties.flat_map(|tie| [tie.wrapping_sub(1), tie, tie.wrapping_add(1)]);
        inputs.extend(near.map(|bits| (narrow, f32::from_bits(bits))));
    }
    let edges = [
        0.0,
        -0.0,
        65_520.0,
        f32::MAX,
        f32::INFINITY,
        f32::NEG_INFINITY,
    ];
    inputs.extend(edges.map(|edge| (round(edge), edge)));

    let results = mapped::<_, ([f32; 4], Narrow)>(context, &inputs, |((a, b, c, d), x)| {
        let rounded = (
            Sym::<f16>::from_f32(x),
            Sym::<bf16>::from_f32(x),
            Sym::<Fp8E4M3>::from_f32(x),
            Sym::<Fp8E5M2>::from_f32(x),
        );
        ([a.to_f32(), b.to_f32(), c.to_f32(), d.to_f32()], rounded)
    })?;
    for ((narrow, x), (widened, rounded)) in inputs.into_iter().zip(results) {
        assert_eq!(widened.map(bits), widen(narrow).map(bits), "{narrow:?}");
        assert_eq!(widen(rounded).map(bits), widen(round(x)).map(bits), "{x:e}");
    }
    Ok(())
}

fn operators_round_each_result(context: &Context) -> Outcome {
    let pairs = prop::collection::vec([-50.0_f32..50.0, -50.0_f32..50.0], 50);
    for_random(1, pairs, |pairs| {
        let pack = |pair: &[f32; 2]| -> (Half2, Bfloat162) {
            (
                pair.map(f16::from_f32).into(),
                pair.map(bf16::from_f32).into(),
            )
        };
        let inputs: Vec<_> = pairs.iter().map(pack).collect();
        let results = mapped::<_, (Half2, bf16)>(context, &inputs, |(mut a, b)| {
            a.x -= f16::ONE;
            (-a * a.y, b.dot(b) / bf16::from_f32(4.0))
        })?;
        for ((a, b), result) in inputs.into_iter().zip(results) {
            let product = Half2::from([-(a.x - f16::ONE) * a.y, -a.y * a.y]);
            assert_eq!(
                result,
                (product, (b.x * b.x + b.y * b.y) / bf16::from_f32(4.0))
            );
        }
        Ok(())
    })
}
