//! The range that a kernel works out from its functor.

use devcopy::trace::{
    Group, Integer, Sym, Trace, Traced, Val, global_id, once, range, select, val,
};
use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel, Options, Range, field};
use proptest::prelude::*;

use super::for_random;
use super::iterators::{Guarded, or_zero};
use crate::harness::{Outcome, load, refused};

tests!(
    each_way_of_sharing_out_gets_the_least_range,
    several_iterations_are_all_covered,
    the_host_computes_integers_as_rust_does,
    recordings_and_residents_follow_their_functors,
    an_unknown_range_is_an_error,
);

/// The length of the view, a number that an iteration may use, and which iteration gets both.
type Choice<'a> = (Global<'a, u8>, usize, usize);

fn each_way_of_sharing_out_gets_the_least_range(context: &Context) -> Outcome {
    // Only the chosen iteration has elements, so one kernel serves for all of them.
    let kernel = Kernel::<Choice>::trace_in_groups(context, [4], |(x, n, choice), group| {
        let x_for = |way: usize| x.slice(0, select(choice.eq(way), x.len(), val(0)));
        x_for(0).iter().zip(x.slice(n, usize::MAX)).for_each(drop);
        x_for(1).pairs(n).for_each(drop);
        x_for(2).grid(n + 1).rows().for_each(drop);
        _ = group.leader(x_for(3)).unwrap_or(0);
        _ = group.stripes(x_for(4), 3);
        _ = group.rows(x_for(5).grid(n));
        // A bound that only the device knows can only shorten the slice.
        x_for(6).slice(x.get(0), x.get(1)).iter().for_each(drop);
        x_for(7).iter().take(n).for_each(drop);
    })?;
    let planar = Kernel::<Choice>::trace(context, |(x, n, choice)| {
        let x_for = |way: usize| x.slice(0, select(choice.eq(way), x.len(), val(0)));
        let other = x.grid(5).cells();
        x_for(0).grid(n).cells().zip(other).for_each(drop);
        x_for(1).grid(n).tiles([3, 2]).for_each(drop);
    })?;
    let x = context.buffer(64)?;
    let numbers = prop_oneof![8 => 0..20_usize, 1 => Just(1 << 63)];
    for_random(200, (0..64_usize, numbers), |(len, n)| {
        let x = x.view().range(..len)?;
        let height = len.checked_div(n).unwrap_or(0);
        let lower_indices = (0..len).filter(|i| *i < i ^ n.max(1)).count();
        let expected = [
            len.saturating_sub(n),
            lower_indices,
            len / (n + 1),
            4 * len,
            4 * len.div_ceil(12),
            4 * height,
            len,
            len.min(n),
        ];
        for (way, expected) in expected.into_iter().enumerate() {
            assert_eq!(kernel.range_for(&(x, n, way))?, expected.into(), "{way}");
        }
        let cells = [n.min(5), height.min(len / 5)];
        let tiles = [n.div_ceil(3), height.div_ceil(2)];
        for (way, expected) in [cells, tiles].into_iter().enumerate() {
            let expected = if expected.contains(&0) {
                [1, 0]
            } else {
                expected
            };
            assert_eq!(planar.range_for(&(x, n, way))?, expected.into(), "{way}");
        }
        Ok(())
    })
}

fn several_iterations_are_all_covered(context: &Context) -> Outcome {
    type Functor<'a> = ([GlobalMut<'a, u32>; 5], u8);
    let kernel = Kernel::<Functor>::trace_in_groups(context, [2, 3], |(views, width), group| {
        let [items, cells, leaders, pairs, whole] = views;
        items.iter_mut().for_each(|mut y| *y += 1);
        let cells = cells.grid(width.cast::<usize>()).cells();
        cells.for_each(|mut y| *y += 1);
        group.leader(leaders).for_each(|mut y| *y += 1);
        pairs
            .pairs(2)
            .for_each(|(mut a, mut b)| (*a, *b) = (*a + 1, *b + 1));
        whole.whole().for_each(|all| all.set(0, 1));
    })?;
    let queue = context.queue()?;
    let lens = prop::array::uniform5(prop_oneof![Just(0), 0..30_usize]);
    for_random(30, (lens, 0..7_u8), |(lens, width)| {
        let [a, b, c, d, e] = lens.map(|len| Guarded::new(context, len));
        let mut targets = [a?, b?, c?, d?, e?];
        let [a, b, c, d, e] = targets.each_mut().map(Guarded::view);
        kernel.run(&queue, ([a?, b?, c?, d?, e?], width))?;

        let [items, cells, leaders, pairs, whole] = targets;
        let in_whole_rows = lens[1] - lens[1].checked_rem(width.into()).unwrap_or(lens[1]);
        items.assert_holds(|_| 1)?;
        cells.assert_holds(|i| or_zero(i < in_whole_rows, 1))?;
        leaders.assert_holds(|_| 1)?;
        pairs.assert_holds(|i| or_zero(i ^ 2 < lens[3], 1))?;
        whole.assert_holds(|i| or_zero(i == 0, 1))
    })
}

/// The result of each operation on `a` and `b`, as a `usize`.
fn operations<T: Integer>(a: Val<T>, b: Val<T>) -> Vec<Val<usize>> {
    let count = b.cast::<u32>();
    let numbers = [
        a + b,
        a - b,
        a * b,
        a / b,
        a % b,
        a & b,
        a | b,
        a ^ b,
        a << count,
        a >> count,
        -a,
        !a,
        a.abs(),
        a.min(b),
        a.max(b),
        select(a.lt(b), a, !b),
    ];
    let counts = [a.count_ones(), a.leading_zeros()];
    let tests = [a.le(b), a.gt(b) | a.eq(b), !a.ge(b) & a.ne(b)];
    let numbers = numbers.map(Val::cast).into_iter();
    let counts = counts.map(Val::cast);
    numbers.chain(counts).chain(tests.map(Val::cast)).collect()
}

/// [`operations`] in plain Rust.
macro_rules! expected {
    ($a:expr, $b:expr, $T:ty) => {{
        let a = $a as $T;
        let b = $b as $T;
        let numbers = [
            a.wrapping_add(b),
            a.wrapping_sub(b),
            a.wrapping_mul(b),
            if b == 0 { 0 } else { a.wrapping_div(b) },
            if b == 0 { a } else { a.wrapping_rem(b) },
            a & b,
            a | b,
            a ^ b,
            a.wrapping_shl(b as u32),
            a.wrapping_shr(b as u32),
            a.wrapping_neg(),
            !a,
            a.abs_diff(0) as $T,
            a.min(b),
            a.max(b),
            if a < b { a } else { !b },
        ];
        let counts = [a.count_ones(), a.leading_zeros()].map(|count| count as usize);
        let tests = [a <= b, a >= b, a < b].map(usize::from);
        [&numbers.map(|number| number as usize)[..], &counts, &tests].concat()
    }};
}

fn the_host_computes_integers_as_rust_does(context: &Context) -> Outcome {
    type Functor = (i8, [i64; 2], usize, bool);
    let kernel = Kernel::<Functor>::trace(context, |(byte, [a, b], choice, flag)| {
        let sizes = [a, b].map(Val::cast::<usize>);
        let results = [
            operations(byte, b.cast()),
            operations::<u16>(a.cast(), b.cast()),
            operations::<i32>(a.cast(), b.cast()),
            operations(a, b),
            operations(sizes[0], sizes[1]),
            vec![
                sizes[0].div_ceil(sizes[1]),
                sizes[0].saturating_sub(sizes[1]),
            ],
            vec![sizes[0] / 3 % 1000, flag.cast()],
        ];
        let results = results.concat().into_iter().enumerate();
        let chosen = results.fold(val(0), |chosen, (k, result)| {
            select(choice.eq(k), result, chosen)
        });
        range().take(chosen).for_each(drop);
    })?;
    let edges = prop::sample::select(vec![i64::MIN, i64::MAX, -128, i32::MIN.into()]);
    let numbers = prop_oneof![-2..3_i64, edges, any::<i64>()];
    for_random(60, [numbers.clone(), numbers], |[a, b]| {
        let [left, right] = [a as usize, b as usize];
        let rounded_up = if b == 0 { 0 } else { left.div_ceil(right) };
        let results = [
            expected!(a, b, i8),
            expected!(a, b, u16),
            expected!(a, b, i32),
            expected!(a, b, i64),
            expected!(a, b, usize),
            vec![rounded_up, left.saturating_sub(right)],
            vec![left / 3 % 1000, (a < 0).into()],
        ];
        for (choice, expected) in results.concat().into_iter().enumerate() {
            let range = kernel.range_for(&(a as i8, [a, b], choice, a < 0))?;
            assert_eq!(range, expected.into(), "operation {choice}");
        }
        Ok(())
    })
}

/// The range reads an optional view, and a number within a long run of plain bytes.
#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Bump<'a> {
    y: Option<GlobalMut<'a, u32>>,
    ends: [usize; 600],
}

fn bump(y: Option<GlobalMut<'_, u32>>, end: usize) -> Bump<'_> {
    let mut ends = [0; 600];
    ends[599] = end;
    Bump { y, ends }
}

fn recordings_and_residents_follow_their_functors(context: &Context) -> Outcome {
    let kernel = Kernel::<Bump>::trace(context, |f| {
        f.y.slice(0, f.ends[599])
            .iter_mut()
            .for_each(|mut y| *y += 1);
    })?;
    let queue = context.queue()?;
    assert_eq!(kernel.range_for(&bump(None, 9))?, Range::from(0));
    // The range shrinks to nothing, and grows past a group.
    let ends = [3, 3, 3, 0, 700, 5];
    let times_reached = |i| ends.iter().filter(|&&end| i < end).count();

    let mut y = Guarded::new(context, 600)?;
    let mut recording = context.recording();
    for end in ends {
        let view = y.view()?;
        recording.run(&queue, |queue| {
            kernel.run(queue, bump(Some(view), end)).map(drop)
        })?;
    }
    y.assert_holds(times_reached)?;

    let mut by_hand = context.recording();
    let step = by_hand.step(&kernel)?;
    for end in ends {
        by_hand.set(step, bump(Some(y.view()?), end))?;
        by_hand.replay(&queue)?;
    }
    y.assert_holds(|i| 2 * times_reached(i))?;

    let resident = kernel.resident()?;
    assert!(matches!(
        resident.run(&queue),
        Err(devcopy::Error::NoFunctor { .. })
    ));
    resident.store(bump(Some(y.view()?), 1))?;
    for end in ends {
        resident.set(field!(Bump, ends).at(599)?, end)?;
        resident.run(&queue)?;
    }
    y.assert_holds(|i| 3 * times_reached(i))
}

fn an_unknown_range_is_an_error(context: &Context) -> Outcome {
    type Body = fn(Sym<Global<'static, usize>>, &mut Group);
    let cases: [(Body, &str); 5] = [
        (|_, _| {}, "iterates over no view"),
        (
            |_, _| {
                once().for_each(drop);
                range().for_each(drop);
            },
            "`range()` with no view",
        ),
        (
            |x, group| _ = group.rows(x.grid(x.get(0))),
            "only the device knows",
        ),
        (
            |x, _| x.iter().for_each(|_| _ = global_id(1)),
            "an axis that none",
        ),
        (
            |x, _| {
                x.grid(2).cells().zip(x).for_each(drop);
                x.grid(3).cells().for_each(drop);
            },
            "a wider view",
        ),
    ];
    let queue = context.queue()?;
    let x = context.buffer(6)?;
    for (body, reason) in cases {
        let kernel = Traced::<Global<usize>>::in_groups([2], body)?
            .named("lost")
            .build(context)?;
        refused(
            kernel.run(&queue, x.view()),
            &["`lost`", reason, "with `launch`"],
        );
    }

    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); }";
    let in_c = load::<u32>(context, source, &Options::new())?;
    let reason = &["not written in Rust"];
    refused(in_c.run(&queue, 1), reason);
    let mut recording = context.recording();
    let step = recording.step(&in_c)?;
    refused(recording.set(step, 1), reason);
    Ok(())
}
