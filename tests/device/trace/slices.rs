//! Indices of any integer type, sub-slices, and the stripes of a row.

use devcopy::trace::{Sym, Traced, global_id, once, pick, repeat, repeat_in_batches, val};
use devcopy::{Context, Global, GlobalMut, GlobalOut, Kernel, Range};
use proptest::prelude::*;

use super::for_random;
use super::iterators::{Guarded, or_zero};
use crate::harness::{Outcome, refused};

tests!(
    any_integer_indexes,
    sub_slices_are_clamped,
    loops_over_slices_stay_in_bounds,
    a_loop_up_to_a_length_has_no_bounds_check,
    writable_bounds_cannot_differ_between_work_items,
    each_group_owns_a_row,
);

fn any_integer_indexes(context: &Context) -> Outcome {
    type Functor<'a> = (
        Global<'a, u32>,
        GlobalOut<'a, [u32; 9]>,
        GlobalMut<'a, u32>,
        GlobalMut<'a, u32>,
        i64,
    );
    let kernel = Kernel::<Functor>::trace_in_groups(context, [1], |f, group| {
        let (x, read, own, counts, i) = f;
        let shared = group.share([x.get(0), x.get(1)]).barrier(group);
        let values = [
            x.get(i),
            x.get(i.cast::<i32>()),
            x.get(i.cast::<i8>()),
            x.get(i.cast::<u8>()),
            x.get_or(i.cast::<u16>(), 7),
            x.get(val(-1_i8)),
            x.grid(2).get(1, i.cast::<i16>()),
            shared.get(i.cast::<i8>()),
            pick(&[val(5), val(6)], i.cast::<i32>(), val(7)),
        ];
        read.iter_mut().for_each(|read| read.set(values));
        own.whole().for_each(|own| own.set(i.cast::<i8>(), 1));
        let counts = counts.into_atomic();
        once().for_each(|()| _ = counts.fetch_add(i.cast::<i8>(), 1));
    })?;
    let queue = context.queue()?;
    // The views are long enough that a negative byte would be in range if it lost its sign.
    let host: Vec<u32> = (1..=300).collect();
    let x = context.buffer_from(&host)?;
    let mut read = context.buffer(1)?;
    for_random(
        30,
        prop_oneof![-3..3_i64, -300..400_i64, any::<i64>()],
        |i| {
            let mut own = Guarded::new(context, 300)?;
            let mut counts = Guarded::new(context, 300)?;
            kernel.run(
                &queue,
                (x.view(), read.view_out(), own.view()?, counts.view()?, i),
            )?;

            let get = |from: &[u32], i: i64| from.get(usize::try_from(i).ok()?).copied();
            let expected = [
                get(&host, i),
                get(&host, (i as i32).into()),
                get(&host, (i as i8).into()),
                get(&host, (i as u8).into()),
                get(&host, (i as u16).into()).or(Some(7)),
                None,
                get(&host, 2 * i64::from(i as i16) + 1),
                get(&host[..2], (i as i8).into()),
                get(&[5, 6], (i as i32).into()).or(Some(7)),
            ];
            assert_eq!(read.to_vec()?, [expected.map(|value| value.unwrap_or(0))]);
            own.assert_holds(|k| or_zero(k as i64 == (i as i8).into(), 1))?;
            counts.assert_holds(|k| or_zero(k as i64 == (i as i8).into(), 1))
        },
    )
}

fn sub_slices_are_clamped(context: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, u32>, [GlobalMut<'a, u32>; 4], i32, usize);
    let kernel = Kernel::<Functor>::trace_in_groups(context, [2], |f, group| {
        let (x, [inner, halves, windows, stripes], start, end) = f;
        let inner = inner.slice(start, end).iter_mut().enumerate();
        inner.for_each(|(i, mut y)| *y += 1 + i.cast::<u32>());

        let (front, back) = halves.split_at(start);
        let front = front.into_read();
        let back = back.iter_mut().enumerate();
        back.for_each(|(i, mut y)| *y += front.get_or(i, 2) + 1);

        windows.iter_mut().enumerate().for_each(|(i, mut y)| {
            let window = x.slice(i.cast::<i32>() + start, i + 2);
            *y = 100 * window.len().cast::<u32>() + window.get(0);
        });

        let own = group.stripes(stripes, 3).slice(group.local(), end);
        repeat(4, |k| own.set(k, own.get(k) + 1 + k.cast::<u32>()));
    })?;
    let queue = context.queue()?;
    let starts = prop_oneof![5 => -4..24, 1 => Just(i32::MIN), 1 => Just(1 << 30)];
    let ends = prop_oneof![5 => 0..24_usize, 1 => Just(usize::MAX)];
    for_random(40, (starts, ends, 0..20_usize), |(start, end, len)| {
        let x = context.buffer_from(&(1..=len as u32).collect::<Vec<_>>())?;
        let mut inner = Guarded::new(context, len)?;
        let mut halves = Guarded::new(context, len)?;
        let mut windows = Guarded::new(context, len)?;
        let mut stripes = Guarded::new(context, len)?;
        let views = [
            inner.view()?,
            halves.view()?,
            windows.view()?,
            stripes.view()?,
        ];
        kernel.run(&queue, (x.view(), views, start, end))?;

        let first = start.max(0) as usize;
        inner
            .assert_holds(|i| or_zero((first..end).contains(&i), (i + 1).saturating_sub(first)))?;
        halves.assert_holds(|i| or_zero(i >= first, if i < 2 * first { 1 } else { 3 }))?;
        windows.assert_holds(|i| {
            let window = (i as i32 + start).max(0) as usize..len.min(i + 2);
            or_zero(!window.is_empty(), 100 * window.len() + window.start + 1)
        })?;
        stripes.assert_holds(|i| {
            let k = i % 6 / 2;
            or_zero((i % 2..end).contains(&k), (1 + k) - i % 2)
        })
    })
}

/// Only some of these checks may be left out, and the bounds of `window` are clamped in 32 bits.
fn loops_over_slices_stay_in_bounds(context: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, u32>, [GlobalMut<'a, u32>; 3], u32, u32);
    let kernel = Kernel::<Functor>::trace(context, |(x, [least, most, batched], start, end)| {
        let window = x.slice(start, end);
        least.whole().for_each(|y| {
            let count = window.len().min(y.len());
            repeat(count, |k| y.set(k + 1, window.get(k) + window.get(k + 1)));
        });
        most.whole().for_each(|y| {
            let count = window.len().max(y.len()).min(x.len());
            repeat(count, |k| y.set(k, window.get_or(k, 99)));
        });
        batched.whole().for_each(|y| {
            // Each load sees the stores of the earlier batches, and none of its own batch.
            repeat_in_batches(window.len(), 3, |k| y.get(k - 1), |k, v| y.set(k, v + 1));
        });
    })?;
    let queue = context.queue()?;
    let bounds = || prop_oneof![5 => 0..14_u32, 1 => Just(u32::MAX)];
    let inputs = (bounds(), bounds(), 0..12_usize, 0..12_usize);
    for_random(40, inputs, |(start, end, x_len, y_len)| {
        let host: Vec<u32> = (1..=20).collect();
        let x = context.buffer_from(&host)?;
        let mut least = Guarded::new(context, y_len)?;
        let mut most = Guarded::new(context, y_len)?;
        let mut batched = Guarded::new(context, y_len)?;
        let views = [least.view()?, most.view()?, batched.view()?];
        kernel.run(&queue, (x.view().range(..x_len)?, views, start, end))?;

        let end = x_len.min(end as usize);
        let window = &host[end.min(start as usize)..end];
        let get_or = |k: usize, fallback| window.get(k).map_or(fallback, |&x| x as usize);
        least.assert_holds(|k| {
            k.checked_sub(1)
                .map_or(0, |k| get_or(k, 0) + get_or(k + 1, 0))
        })?;
        most.assert_holds(|k| or_zero(k < x_len, get_or(k, 99)))?;
        let mut expected = [0; 13];
        let mut from = 0;
        while from < window.len() {
            let size = if from + 3 <= window.len() { 3 } else { 1 };
            let loaded = expected;
            (from..from + size).for_each(|k| expected[k + 1] = loaded[k] + 1);
            from += size;
        }
        batched.assert_holds(|k| expected[k + 1])
    })
}

fn a_loop_up_to_a_length_has_no_bounds_check(_: &Context) -> Outcome {
    let copy = |size| {
        Traced::<(Global<u32>, Global<u32>, GlobalOut<u32>)>::new(|(a, b, y)| {
            y.whole().for_each(|y| {
                let count = a.len().min(b.len()).min(y.len());
                repeat_in_batches(count, size, |k| a.get(k) + b.get(k), |k, v| y.set(k, v));
            });
        })
    };
    let source = format!("{:?}", copy(4)?);
    let (_, loops) = source.split_once("for (").expect("there is a loop");
    assert!(
        !loops.contains("if (") && !loops.contains(": 0u"),
        "{loops}"
    );
    for size in [0, 65] {
        refused(copy(size), &["a batch has 1 to 64 indices"]);
    }
    Ok(())
}

fn writable_bounds_cannot_differ_between_work_items(_: &Context) -> Outcome {
    let trace = Traced::<GlobalMut<u32>>::new;
    let words = &["a bound of a writable sub-slice may differ"];
    let bodies: [fn(_); 4] = [
        |y: Sym<GlobalMut<u32>>| _ = y.slice(global_id(0), 9),
        |y| _ = y.slice(0, global_id(0)),
        |y| _ = y.into_out().slice(global_id(0).cast::<i32>(), 9),
        |y| _ = y.split_at(global_id(0)),
    ];
    for body in bodies {
        refused(trace(body), words);
    }
    Traced::<GlobalMut<u32>>::new(|y| _ = y.into_atomic().slice(global_id(0), 9).fetch_add(0, 1))?;
    Ok(())
}

fn each_group_owns_a_row(context: &Context) -> Outcome {
    type Functor<'a> = (Global<'a, u32>, Global<'a, u32>, GlobalMut<'a, u32>, usize);
    let kernel = Kernel::<Functor>::trace_in_groups(context, [3], |(x, w, y, width), group| {
        let x = group.rows(x.grid(width));
        let y = group.rows(y.grid(width));
        let w = group.columns(w);
        let owner = (group.index() * 3 + group.local()).cast::<u32>();
        repeat(y.len() + 1, |k| {
            y.set(k, y.get(k) + x.get(k) + 100 * w.get(k) + 10_000 * owner);
        });
    })?;
    let queue = context.queue()?;
    let widths = prop_oneof![6 => 0..12_usize, 1 => Just(usize::MAX)];
    let cases = (widths, 0..40_usize, 0..12_usize, any::<bool>());
    for_random(30, cases, |(width, len, weights, has_spare_groups)| {
        let x = context.buffer_from(&(1..=len as u32).collect::<Vec<_>>())?;
        let w = context.buffer_from(&(1..=weights as u32).collect::<Vec<_>>())?;
        let mut y = Guarded::new(context, len)?;
        let functor = (x.view(), w.view(), y.view()?, width);
        if has_spare_groups {
            kernel.launch(&queue, Range::groups(41), functor)?;
        } else {
            kernel.run(&queue, functor)?;
        }
        y.assert_holds(|i| {
            if i >= len.checked_div(width).unwrap_or(0) * width {
                return 0;
            }
            let column = i % width;
            let owner = i / width * 3 + column % 3;
            i + 1 + 100 * or_zero(column < weights, column + 1) + 10_000 * owner
        })
    })
}
