//! Reductions, scans, sorts and maps, over lengths that reach each of their passes.

use devcopy::trace::{Map, Reduce, Scan, Sort, Sym, Trace, range};
use devcopy::{Buffer, Context, DeviceCopy, Error, Global, GlobalOut, Kernel, Unpack};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, is_simulator, refused, require};

tests!(
    reduce_keeps_the_order,
    scans_keep_the_order,
    sums_of_large_elements,
    sort_equals_the_standard_one,
    an_inconsistent_order_gives_a_permutation,
    lengths_must_match,
);
tests!(alone: lengths_past_32_bits);

/// The function `x ↦ scale * x + shift`. Composition is associative but not commutative, and the
/// all-zero value is not its identity.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Trace, Unpack)]
#[repr(C)]
struct Affine {
    scale: u16,
    shift: u32,
}

const FIRST: Affine = Affine {
    scale: 7,
    shift: 11,
};

fn compose(a: Affine, b: Affine) -> Affine {
    let shift = (a.shift.wrapping_mul(b.scale.into()).wrapping_add(b.shift)) & 0xffff;
    Affine {
        scale: a.scale.wrapping_mul(b.scale),
        shift,
    }
}

fn compose_traced(a: Sym<Affine>, b: Sym<Affine>) -> Sym<Affine> {
    Sym::<Affine> {
        scale: a.scale * b.scale,
        shift: (a.shift * b.scale.cast::<u32>() + b.shift) & 0xffff,
    }
}

/// `len` pseudo-random numbers.
fn noise(len: usize, seed: u64) -> impl Iterator<Item = u32> {
    const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
    let mut state = seed;
    (0..len).map(move |_| {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(1);
        (state >> 32) as u32
    })
}

/// Random functions. Each has an odd scale, which loses no bits, so it affects every later total.
fn affines(len: usize, seed: u64) -> Vec<Affine> {
    noise(len, seed)
        .map(|bits| Affine {
            scale: bits as u16 | 1,
            shift: bits >> 16,
        })
        .collect()
}

/// Calls `check` with a length and a seed. The lengths are the neighbours of powers of two and of
/// whole tiles, then `longest`, and then random lengths.
fn for_lengths(
    context: &Context,
    longest: usize,
    mut check: impl FnMut(usize, u64) -> Outcome,
) -> Outcome {
    let is_slow = is_simulator(context);
    let longest = if is_slow { 1_500 } else { longest };
    let limit = if is_slow { 600 } else { 20_000 };
    let cases = if is_slow { 3 } else { 30 };

    let powers = (0..17).map(|exponent| 1 << exponent);
    let tile_lengths = [480, 960, 1_792, 3_840];
    let edges = powers.chain(tile_lengths).filter(|&edge| edge < limit);
    let neighbours = edges.flat_map(|edge| edge - 1..=edge + 1);
    // A short input follows the longest, so that it reuses scratch memory that is too large.
    for len in neighbours.chain([longest, 3]) {
        check(len, len as u64)?;
    }
    let random = (0..limit, any::<u64>());
    for_random(cases, random, |(len, seed)| check(len, seed))
}

/// A length that takes three levels of tiles: more than the square of a tile on any device.
const THREE_LEVELS: usize = 3_300_000;

fn reduce_keeps_the_order(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut reduce = Reduce::<Affine>::new(context, compose_traced)?;
    let mut total = context.buffer_from(&[FIRST])?;
    for_lengths(context, THREE_LEVELS, |len, seed| {
        let values = affines(len, seed);
        let buffer = context.buffer_from(&values)?;
        let expected = values.iter().copied().reduce(compose);
        assert_eq!(reduce.reduce(&queue, buffer.view())?, expected, "{len}");
        let folded = reduce.fold(&queue, FIRST, buffer.view())?;
        assert_eq!(folded, values.into_iter().fold(FIRST, compose), "{len}");
        let queued = reduce.reduce_into(&queue, buffer.view(), total.view_mut().one(0)?);
        match expected {
            Some(expected) => assert_eq!(queued.and_then(|_| total.to_vec())?, [expected], "{len}"),
            None => drop(refused(queued, &["empty", "fold"])),
        }
        Ok(())
    })
}

fn scans_keep_the_order(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut scan = Scan::<Affine>::new(context, compose_traced)?;
    for_lengths(context, THREE_LEVELS, |len, seed| {
        let values = affines(len, seed);
        // The element after the output must stay as it is.
        let from = context.buffer_from(&values)?;
        let mut to = context.buffer_filled(len + 1, &FIRST)?;
        let mut inclusive = values.clone();
        let mut exclusive = vec![FIRST; len];
        for i in 1..len {
            inclusive[i] = compose(inclusive[i - 1], values[i]);
            exclusive[i] = compose(FIRST, inclusive[i - 1]);
        }
        inclusive.push(FIRST);
        exclusive.push(FIRST);

        // These are too long for `assert_eq!` to print.
        scan.inclusive(&queue, from.view(), to.view_out().range(..len)?)?;
        assert!(to.to_vec()? == inclusive, "{len}");
        scan.exclusive(&queue, FIRST, from.view(), to.view_out().range(..len)?)?;
        assert!(to.to_vec()? == exclusive, "{len}");
        Ok(())
    })
}

/// Few large elements fit in group memory, so a tile is small and a short input has several levels.
fn sums_of_large_elements(context: &Context) -> Outcome {
    type Wide = [u64; 12];
    let mut sum = Reduce::<u8, Wide>::mapped(
        context,
        |byte| std::array::from_fn(|power| byte.cast::<u64>() << power as u32),
        |a, b| std::array::from_fn(|i| a[i] + b[i]),
    )?;
    let len = if is_simulator(context) { 400 } else { 30_000 };
    let bytes: Vec<u8> = noise(len, 1).map(|bits| bits as u8).collect();
    let total: u64 = bytes.iter().copied().map(u64::from).sum();
    let got = sum.reduce(&context.queue()?, context.buffer_from(&bytes)?.view())?;
    assert_eq!(got, Some(std::array::from_fn(|power| total << power)));
    Ok(())
}

fn sort_equals_the_standard_one(context: &Context) -> Outcome {
    // In this order the zeros that stand for missing elements would come first.
    let sort = Sort::<(i16, u32)>::new(context, |a, b| a.0.gt(b.0) | (a.0.eq(b.0) & a.1.lt(b.1)))?;
    let queue = context.queue()?;
    let check = |len, seed| {
        let mut values: Vec<_> = noise(len, seed)
            .map(|bits| (-((bits % 50) as i16), bits))
            .collect();
        // This element lies after the sorted range. It would move to the front if it were included.
        let guard = (i16::MAX, 0);
        let mut buffer = context.buffer_from(&[&values[..], &[guard]].concat())?;
        sort.run(&queue, buffer.view_mut().range(..len)?)?;
        values.sort_by_key(|&(key, bits)| (-key, bits));
        values.push(guard);
        assert!(buffer.to_vec()? == values, "{len}");
        Ok(())
    };
    if is_simulator(context) {
        return [0, 1, 2, 513, 1_025]
            .into_iter()
            .try_for_each(|len| check(len, 1));
    }
    for_lengths(context, 100_003, check)
}

fn an_inconsistent_order_gives_a_permutation(context: &Context) -> Outcome {
    let values: Vec<f32> = noise(600, 2)
        .map(|bits| if bits % 5 == 0 { f32::NAN } else { bits as f32 })
        .collect();
    let mut buffer = context.buffer_from(&values)?;
    Sort::<f32>::new(context, |a, b| !a.ge(b))?.run(&context.queue()?, buffer.view_mut())?;
    let [before, after] = [values, buffer.to_vec()?].map(|mut values| {
        values.sort_by(f32::total_cmp);
        bytemuck::cast_vec::<f32, u32>(values)
    });
    assert_eq!(before, after);
    Ok(())
}

fn lengths_must_match(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let from = context.buffer_from(&[1_u8, 2, 3])?;
    let mut to = context.buffer(2)?;
    let map = Map::<u8>::new(context, |x| x + 1)?;
    let mut scan = Scan::sum(context)?;
    for result in [
        map.run(&queue, from.view(), to.view_out()),
        scan.inclusive(&queue, from.view(), to.view_out()),
        scan.exclusive(&queue, 0, from.view(), to.view_out()),
    ] {
        let Err(Error::LengthMismatch {
            expected, found, ..
        }) = result
        else {
            panic!("the lengths differ, but the result is {result:?}");
        };
        assert_eq!((expected, found), (3, 2));
    }
    map.run(&queue, from.view().range(..0)?, to.view_out().range(..0)?)?;
    assert_eq!(to.to_vec()?, [0, 0]);
    Ok(())
}

/// The period of the input of [`lengths_past_32_bits`].
const PERIOD: usize = 251;

/// The sum of `i % PERIOD` for each `i` below `len`.
fn sum_below(len: usize) -> u64 {
    let triangle = |n: usize| (n * n.saturating_sub(1) / 2) as u64;
    (len / PERIOD) as u64 * triangle(PERIOD) + triangle(len % PERIOD)
}

/// The results are checked on the device, by a reduction that is itself checked against a closed
/// form.
fn lengths_past_32_bits(context: &Context) -> Outcome {
    const LEN: usize = (1 << 32) + 1_003;
    let device = context.device();
    let is_large =
        device.max_allocation_bytes() > LEN as u64 && device.memory_bytes() > 4 * LEN as u64;
    require(
        is_large && device.compute_units() >= 32,
        "a device with 16 GiB and 32 compute units",
    )?;
    let queue = context.queue()?;
    let mut a = context.buffer::<u8>(LEN)?;
    let mut b = context.buffer::<u8>(LEN)?;
    let mut sum = Reduce::<u8, u64>::mapped(context, |byte| byte.cast(), |a, b| a + b)?;
    let window = |buffer: &Buffer<u8>, start| {
        let mut bytes = [0; 4];
        buffer.read(start, &mut bytes).map(|()| bytes)
    };
    let starts = [0, (1 << 31) - 2, (1 << 32) - 2, LEN - 4];

    let count = Kernel::<GlobalOut<u8>>::trace(context, |to| {
        to.iter_mut()
            .zip(range())
            .for_each(|(to, index)| to.set((index % PERIOD).cast::<u8>()));
    })?;
    count.launch(&queue, LEN, a.view_out())?;
    assert_eq!(sum.fold(&queue, 0, a.view())?, sum_below(LEN));

    Scan::sum(context)?.exclusive(&queue, 0, a.view(), b.view_out())?;
    for start in starts {
        let expected = std::array::from_fn(|i| sum_below(start + i) as u8);
        assert_eq!(window(&b, start)?, expected, "{start}");
    }

    Map::<u8>::new(context, |byte| byte + 1)?.run(&queue, a.view(), b.view_out())?;
    assert_eq!(sum.fold(&queue, 0, b.view())?, sum_below(LEN) + LEN as u64);

    Sort::<u8>::new(context, |a, b| a.lt(b))?.run(&queue, a.view_mut())?;
    assert_eq!(sum.fold(&queue, 0, a.view())?, sum_below(LEN));
    let descents = Kernel::<(Global<u8>, GlobalOut<u8>)>::trace(context, |(from, to)| {
        to.iter_mut()
            .enumerate()
            .for_each(|(i, to)| to.set(from.get(i - 1).gt(from.get(i)).cast::<u8>()));
    })?;
    descents.launch(&queue, LEN, (a.view(), b.view_out()))?;
    assert_eq!(sum.fold(&queue, 0, b.view())?, 0);
    Ok(())
}
