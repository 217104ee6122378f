use devcopy::trace::{Map, Reduce, Scan, Sort, Sym, Trace, range};
use devcopy::{Context, DeviceCopy, Error, GlobalOut, Kernel, Unpack};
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

/// `x ↦ scale * x + shift`. Composing these is associative and not commutative, and zeros are no
/// identity.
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

fn noise(len: usize, seed: u64) -> impl Iterator<Item = u32> {
    let step = |state: &u64| {
        Some(
            state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1),
        )
    };
    std::iter::successors(Some(seed), step)
        .skip(1)
        .take(len)
        .map(|state| (state >> 32) as u32)
}

/// An odd scale loses nothing, so each element shows in every later total.
fn affines(len: usize, seed: u64) -> Vec<Affine> {
    noise(len, seed)
        .map(|bits| Affine {
            scale: bits as u16 | 1,
            shift: bits >> 16,
        })
        .collect()
}

/// Checks 0, the neighbours of powers of two and of whole tiles, a length of three levels, and
/// random lengths.
fn for_lengths(
    context: &Context,
    longest: usize,
    mut check: impl FnMut(usize, u64) -> Outcome,
) -> Outcome {
    let (longest, most, cases) = if is_simulator(context) {
        (1_500, 600, 3)
    } else {
        (longest, 20_000, 30)
    };
    let edges = (0..17)
        .map(|power| 1 << power)
        .chain([480, 960, 1_792, 3_840])
        .filter(|&edge| edge < most);
    for len in edges
        .flat_map(|edge| edge - 1..=edge + 1)
        .chain([longest, 3])
    {
        check(len, len as u64)?;
    }
    for_random(cases, (0..most, any::<u64>()), |(len, seed)| {
        check(len, seed)
    })
}

/// More than the square of a tile of `Affine`s, on any device.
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
        assert_eq!(
            reduce.fold(&queue, FIRST, buffer.view())?,
            values.into_iter().fold(FIRST, compose),
            "{len}"
        );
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
        let mut totals = values.clone();
        (1..len).for_each(|at| totals[at] = compose(totals[at - 1], values[at]));

        scan.inclusive(&queue, from.view(), to.view_out().range(..len)?)?;
        assert!(
            to.to_vec()?
                .into_iter()
                .eq(totals.iter().copied().chain([FIRST])),
            "{len}"
        );
        scan.exclusive(&queue, FIRST, from.view(), to.view_out().range(..len)?)?;
        let before = [FIRST]
            .into_iter()
            .chain(totals.iter().map(|&total| compose(FIRST, total)));
        assert!(
            to.to_vec()?.into_iter().eq(before.take(len).chain([FIRST])),
            "{len}"
        );
        Ok(())
    })
}

/// Few of these fit group memory, so a tile is small and a short input has several levels.
fn sums_of_large_elements(context: &Context) -> Outcome {
    type Wide = [u64; 12];
    let mut sum = Reduce::<u8, Wide>::mapped(
        context,
        |byte| std::array::from_fn(|power| byte.cast::<u64>() << power as u32),
        |a, b| std::array::from_fn(|at| a[at] + b[at]),
    )?;
    let bytes: Vec<u8> = noise(if is_simulator(context) { 400 } else { 30_000 }, 1)
        .map(|bits| bits as u8)
        .collect();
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
        let mut buffer = context.buffer_from(&[&values[..], &[(i16::MAX, 0)]].concat())?;
        sort.run(&queue, buffer.view_mut().range(..len)?)?;
        values.sort_by_key(|&(key, bits)| (-key, bits));
        assert!(
            buffer
                .to_vec()?
                .into_iter()
                .eq(values.into_iter().chain([(i16::MAX, 0)])),
            "{len}"
        );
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
    let sum_below = |len: usize, period: usize| {
        let triangle = |n: usize| (n * n.saturating_sub(1) / 2) as u64;
        (len / period) as u64 * triangle(period) + triangle(len % period)
    };
    let window = |buffer: &devcopy::Buffer<u8>, start| {
        let mut bytes = [0; 4];
        buffer.read(start, &mut bytes).map(|()| bytes)
    };
    let starts = [0, (1 << 31) - 2, (1 << 32) - 2, LEN - 4];

    let count = Kernel::<GlobalOut<u8>>::trace(context, |to| {
        to.iter_mut()
            .zip(range())
            .for_each(|(to, index)| to.set((index % 251).cast::<u8>()));
    })?;
    count.launch(&queue, LEN, a.view_out())?;
    assert_eq!(sum.fold(&queue, 0, a.view())?, sum_below(LEN, 251));

    Scan::sum(context)?.exclusive(&queue, 0, a.view(), b.view_out())?;
    for start in starts {
        assert_eq!(
            window(&b, start)?,
            std::array::from_fn(|at| sum_below(start + at, 251) as u8),
            "{start}"
        );
    }

    Map::<u8>::new(context, |byte| byte + 1)?.run(&queue, a.view(), b.view_out())?;
    assert_eq!(
        sum.fold(&queue, 0, b.view())?,
        sum_below(LEN, 251) + LEN as u64
    );

    Sort::<u8>::new(context, |a, b| a.lt(b))?.run(&queue, a.view_mut())?;
    assert_eq!(sum.fold(&queue, 0, a.view())?, sum_below(LEN, 251));
    let descents = Kernel::<(devcopy::Global<u8>, GlobalOut<u8>)>::trace(context, |(from, to)| {
        to.iter_mut()
            .enumerate()
            .for_each(|(at, to)| to.set(from.get(at - 1).gt(from.get(at)).cast::<u8>()));
    })?;
    descents.launch(&queue, LEN, (a.view(), b.view_out()))?;
    assert_eq!(sum.fold(&queue, 0, b.view())?, 0);
    Ok(())
}
