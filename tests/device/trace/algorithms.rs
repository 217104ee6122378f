//! Reductions, scans, maps, compactions and scatters, over lengths that reach each of their passes.

use devcopy::trace::{
    Compact, Indexed, Map, RadixSort, Reduce, Scan, Scatter, Sort, Sym, Trace, Val, kernel_assert,
    range, select,
};
use devcopy::{
    Buffer, Context, DeviceCopy, Error, Global, GlobalOut, GlobalShared, Kernel, Unpack,
};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, is_simulator, refused, require};

tests!(
    reduce_keeps_the_order,
    scans_keep_the_order,
    sums_of_large_elements,
    operators_see_only_the_input,
    any_functor_is_reduced_and_mapped,
    compaction_keeps_the_order,
    the_last_value_for_an_index_is_scattered,
    threads_share_an_algorithm,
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
pub(super) fn noise(len: usize, seed: u64) -> impl Iterator<Item = u32> {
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
pub(super) fn for_lengths(
    context: &Context,
    longest: usize,
    mut check: impl FnMut(usize, u64) -> Outcome,
) -> Outcome {
    let is_slow = is_simulator(context);
    let longest = if is_slow { 1_500 } else { longest };
    let limit = if is_slow { 600 } else { 20_000 };
    let cases = if is_slow { 3 } else { 30 };

    let powers = (0..17).map(|exponent| 1 << exponent);
    let tile_lengths = [224, 480, 1_792, 3_840, 7_936];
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
    let reduce = Reduce::<Affine>::new(context, compose_traced)?;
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
    let scan = Scan::<Affine>::new(context, compose_traced)?;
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
    let sum = Reduce::<u8, Wide>::mapped(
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

/// Each element is a span of indices, and so is each total. No span starts at 0, as padding would.
fn operators_see_only_the_input(context: &Context) -> Outcome {
    // A 64-bit end takes two words of a scan's link.
    type Span = (u16, u64);
    let join = |(start, middle): Sym<Span>, (next, end): Sym<Span>| {
        kernel_assert!(start.gt(0) & middle.eq(next.cast::<u64>()));
        (start, end)
    };
    let is_less = |a: Val<u16>, b: Val<u16>| {
        kernel_assert!(a.gt(0) & b.gt(0) & a.ne(b));
        a.lt(b)
    };
    let reduce = Reduce::<Span>::new(context, join)?;
    let scan = Scan::<Span>::new(context, join)?;
    let sort = Sort::<u16>::new(context, is_less)?;
    let queue = context.queue()?;
    let longest = if is_simulator(context) { 700 } else { 50_000 };
    for len in [1, 2, 17, 100, 481, longest] {
        let span = |start: u16, last: u16| (start, u64::from(last) + 1);
        let spans: Vec<_> = (2..len + 2).map(|i| span(i, i)).collect();
        let from = context.buffer_from(&spans)?;
        let mut to = context.buffer_from(&spans)?;
        assert_eq!(reduce.fold(&queue, (1, 2), from.view())?, span(1, len + 1));
        scan.exclusive(&queue, (1, 2), from.view(), to.view_out())?;
        assert!(to.to_vec()?.into_iter().eq((1..=len).map(|i| span(1, i))));

        let mut keys: Vec<_> = (1..=len).collect();
        fastrand::shuffle(&mut keys);
        let mut keys = context.buffer_from(&keys)?;
        sort.run(&queue, keys.view_mut())?;
        assert!(keys.to_vec()?.into_iter().eq(1..=len));
    }
    Ok(())
}

fn any_functor_is_reduced_and_mapped(context: &Context) -> Outcome {
    /// Two vectors, a weight, and a count of the closure's calls.
    type Functor<'a> = (Global<'a, i32>, Global<'a, u8>, i32, GlobalShared<'a, u32>);
    let term = |(x, y, weight, calls): &Sym<Functor>, i| {
        calls.fetch_add(0, 1);
        x.get(i) * y.get(i).cast::<i32>() + *weight
    };
    // The dot product, and the first of the greatest terms with its index.
    let summary = Reduce::<Indexed<Functor>, (i32, (i32, usize))>::indexed(
        context,
        |functor, i| {
            let term = term(functor, i);
            (term, (term, i))
        },
        |a, b| (a.0 + b.0, select(b.1.0.gt(a.1.0), b.1, a.1)),
    )?;
    let terms = Map::<Indexed<Functor>, i32>::indexed(context, term)?;
    let queue = context.queue()?;
    for_lengths(context, 50_000, |len, seed| {
        let x: Vec<_> = noise(len, seed).map(|bits| bits as i32 % 20).collect();
        let y: Vec<_> = noise(len, !seed).map(|bits| bits as u8 % 20).collect();
        let weight = seed as i32 % 100 - 1_000;
        let expected: Vec<_> = (0..len).map(|i| x[i] * i32::from(y[i]) + weight).collect();
        let greatest = expected
            .iter()
            .copied()
            .zip(0..len)
            .rev()
            .max_by_key(|pair| pair.0);

        let x = context.buffer_from(&x)?;
        let y = context.buffer_from(&y)?;
        let mut calls = context.buffer::<u32>(1)?;
        let mut to = context.buffer(len)?;
        let input = Indexed(
            len,
            (x.view(), y.view(), weight, calls.view_mut().into_shared()),
        );
        let got = summary.reduce(&queue, input)?;
        assert_eq!(
            got,
            greatest.map(|greatest| (expected.iter().sum(), greatest)),
            "{len}"
        );
        terms.run(&queue, input, to.view_out())?;
        assert!(to.to_vec()? == expected, "{len}");
        assert_eq!(calls.to_vec()?, [2 * len as u32]);
        Ok(())
    })
}

fn compaction_keeps_the_order(context: &Context) -> Outcome {
    // Zeros pass the test, so a tile's missing elements would show.
    let small = Compact::<Affine>::new(context, |affine| affine.shift.lt(40_000))?;
    let queue = context.queue()?;
    for_lengths(context, THREE_LEVELS, |len, seed| {
        let values = affines(len, seed);
        let mut expected = values.clone();
        expected.retain(|affine| affine.shift < 40_000);
        let count = expected.len();
        let from = context.buffer_from(&values)?;
        let mut to = context.buffer_filled(len + 1, &FIRST)?;

        if count > 0 {
            let short = small.run(&queue, from.view(), to.view_out().range(..count - 1)?);
            refused(short, &["the output", &count.to_string()]);
            assert_eq!(to.to_vec()?[count - 1], FIRST, "{len}");
        }
        assert_eq!(
            small.run(&queue, from.view(), to.view_out())?,
            count,
            "{len}"
        );
        expected.resize(len + 1, FIRST);
        assert!(to.to_vec()? == expected, "{len}");
        Ok(())
    })?;

    let multiples = Compact::<Indexed<usize>, u16>::indexed(context, |&divisor, i| {
        ((i % divisor).eq(0), i.cast())
    })?;
    let mut to = context.buffer(4)?;
    assert_eq!(
        multiples.run(&queue, Indexed(1_000, 300), to.view_out())?,
        4
    );
    assert_eq!(to.to_vec()?, [0, 300, 600, 900]);
    Ok(())
}

fn the_last_value_for_an_index_is_scattered(context: &Context) -> Outcome {
    let scatter = Scatter::<Affine, i16>::new(context)?;
    let queue = context.queue()?;
    let cases = (0..300_usize, prop::collection::vec(-5..305_i16, 0..600));
    for_random(8, cases, |(len, indices)| {
        let values = affines(indices.len(), 1);
        let mut expected = vec![FIRST; len];
        let mut to = context.buffer_from(&expected)?;
        for (&index, &value) in indices.iter().zip(&values) {
            if let Some(element) = expected.get_mut(index as usize) {
                *element = value;
            }
        }
        let from = context.buffer_from(&values)?;
        let indices = context.buffer_from(&indices)?;
        scatter.run(&queue, from.view(), indices.view(), to.view_out())?;
        assert_eq!(to.to_vec()?, expected);
        Ok(())
    })
}

/// There are more threads than queues that get scratch memory of their own, and some share a queue.
fn threads_share_an_algorithm(context: &Context) -> Outcome {
    let (len, rounds) = if is_simulator(context) {
        (500, 1)
    } else {
        (20_000, 20)
    };
    let scan = Scan::<u32>::sum(context)?;
    let sum = Reduce::<u32>::sum(context)?;
    let queues: Vec<_> = (0..6).map(|_| context.queue()).collect::<Result<_, _>>()?;
    let work = |thread: u32| -> Outcome {
        let queue = &queues[thread as usize % queues.len()];
        let len = len + 7 * thread;
        let from = context.buffer_filled(len as usize, &thread)?;
        let mut to = context.buffer(len as usize)?;
        for first in 0..rounds {
            scan.exclusive(queue, first, from.view(), to.view_out())?;
            let expected = first * len + thread * (len * (len - 1) / 2) + thread;
            assert_eq!(sum.fold(queue, thread, to.view())?, expected);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8)
            .map(|thread| scope.spawn(move || work(thread)))
            .collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().expect("it does not panic"))
    })
}

fn lengths_must_match(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let from = context.buffer_from(&[1_u8, 2, 3])?;
    let mut to = context.buffer(2)?;
    let map = Map::<u8>::new(context, |x| x + 1)?;
    let scan = Scan::sum(context)?;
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
        device.max_allocation_bytes() > LEN as u64 && device.memory_bytes() > 6 * LEN as u64;
    require(
        is_large && device.compute_units() >= 32,
        "a device with 24 GiB and 32 compute units",
    )?;
    let queue = context.queue()?;
    let mut a = context.buffer::<u8>(LEN)?;
    let mut b = context.buffer::<u8>(LEN)?;
    let sum = Reduce::<u8, u64>::mapped(context, |byte| byte.cast(), |a, b| a + b)?;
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

    let compact = Compact::<u8>::new(context, |byte| byte.lt(PERIOD as u8))?;
    assert_eq!(compact.run(&queue, a.view(), b.view_out())?, LEN);
    assert_eq!(window(&b, LEN - 4)?, window(&a, LEN - 4)?);

    RadixSort::<u8>::new(context)?.run(&queue, b.view_mut())?;
    Sort::<u8>::new(context, |a, b| a.lt(b))?.run(&queue, a.view_mut())?;
    assert_eq!(sum.fold(&queue, 0, a.view())?, sum_below(LEN));
    let differences = Reduce::<Indexed<[Global<u8>; 2]>, u64>::indexed(
        context,
        |[a, b], i| a.get(i).ne(b.get(i)).cast(),
        |a, b| a + b,
    )?;
    assert_eq!(
        differences.fold(&queue, 0, Indexed(LEN, [a.view(), b.view()]))?,
        0
    );
    let descents = Kernel::<(Global<u8>, GlobalOut<u8>)>::trace(context, |(from, to)| {
        to.iter_mut()
            .enumerate()
            .for_each(|(i, to)| to.set(from.get(i - 1).gt(from.get(i)).cast::<u8>()));
    })?;
    descents.launch(&queue, LEN, (a.view(), b.view_out()))?;
    assert_eq!(sum.fold(&queue, 0, b.view())?, 0);
    Ok(())
}
