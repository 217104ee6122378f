//! Who gets which element, whatever the range and the lengths are.

use devcopy::trace::{global_id, once, range, repeat, when};
use devcopy::{Buffer, Context, Global, GlobalMut, GlobalOut, GlobalShared, Kernel};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, refused, require, require_doubles};

tests!(
    the_shortest_of_range_and_views_wins,
    axes_count_the_first_fastest,
    grids_share_out_cells_rows_and_tiles,
    pairs_do_not_overlap,
    atomics_take_any_index,
    atomics_add_64_bits,
    shared_views_may_alias,
    unchecked_access_uses_raw_ids,
);

/// Zeros, with one more on each side of the `len` that a kernel is given.
fn fenced(context: &Context, len: usize) -> Outcome<Buffer<u32>> {
    Ok(context.buffer(len + 2)?)
}

fn inside(buffer: &mut Buffer<u32>) -> Outcome<GlobalMut<'_, u32>> {
    let end = buffer.len() - 1;
    Ok(buffer.view_mut().range(1..end)?)
}

#[track_caller]
fn assert_holds(buffer: &Buffer<u32>, element: impl Fn(usize) -> usize) -> Outcome {
    let inside = (0..buffer.len() - 2).map(|at| element(at) as u32);
    assert_eq!(
        buffer.to_vec()?,
        [0].into_iter().chain(inside).chain([0]).collect::<Vec<_>>()
    );
    Ok(())
}

fn the_shortest_of_range_and_views_wins(context: &Context) -> Outcome {
    type Functor<'a> = (
        Global<'a, u32>,
        GlobalMut<'a, u32>,
        GlobalOut<'a, u32>,
        GlobalMut<'a, u32>,
    );
    let kernel = Kernel::<Functor>::trace(context, |(x, y, odd, whole)| {
        let doubled = x.iter().map(|x| 2 * x);
        y.iter_mut()
            .zip(doubled)
            .enumerate()
            .for_each(|(at, (mut y, x))| *y += x + x.min(0) + at.cast::<u32>());
        odd.iter_mut()
            .zip(range())
            .for_each(|(odd, at)| when((at % 2).eq(1), || odd.set(x.get_or(at * at, 99))));
        whole
            .whole()
            .for_each(|all| repeat(all.len() + 2, |at| all.set(at, all.get(at - 1) + x.get(0))));
    })?;
    let queue = context.queue()?;
    for_random(40, [0..40_usize, 0..40, 0..40], |[range, x_len, len]| {
        let x = context.buffer_from(&(1..=x_len as u32).collect::<Vec<_>>())?;
        let mut y = fenced(context, len)?;
        let mut odd = fenced(context, len)?;
        let mut whole = fenced(context, len)?;
        let functor = (
            x.view(),
            inside(&mut y)?,
            inside(&mut odd)?.into_out(),
            inside(&mut whole)?,
        );
        kernel.launch(&queue, range, functor)?;
        assert_holds(&y, |at| if at < range.min(x_len) { 3 * at + 2 } else { 0 })?;
        let square = |at: usize| if at * at < x_len { at * at + 1 } else { 99 };
        assert_holds(&odd, |at| {
            if at < range && at % 2 == 1 {
                square(at)
            } else {
                0
            }
        })?;
        assert_holds(&whole, |at| if range.min(x_len) > 0 { at + 1 } else { 0 })
    })
}

/// Whole groups run here, so some work-items lie outside the range.
fn axes_count_the_first_fastest(context: &Context) -> Outcome {
    type Functor<'a> = (GlobalMut<'a, u32>, GlobalMut<'a, u32>, GlobalMut<'a, u32>);
    let kernel =
        Kernel::<Functor>::trace_in_groups(context, [2, 3, 2], |(places, plane, runs), _| {
            places
                .iter_mut()
                .enumerate_axes()
                .for_each(|([x, y, z], mut place)| {
                    *place += (1_000 + 100 * z + 10 * y + x).cast::<u32>();
                });
            plane.grid(3).cells().for_each(|mut cell| *cell += 1);
            let runs = runs.into_atomic();
            once().for_each(|()| _ = runs.fetch_add(0, 1));
        })?;
    let queue = context.queue()?;
    for_random(
        20,
        ([1..6_usize, 1..6, 1..6], 0..130_usize),
        |([w, h, d], len)| {
            let mut places = fenced(context, len)?;
            let mut plane = fenced(context, len)?;
            let mut runs = fenced(context, 1)?;
            kernel.launch(
                &queue,
                [w, h, d],
                (
                    inside(&mut places)?,
                    inside(&mut plane)?,
                    inside(&mut runs)?,
                ),
            )?;
            let place = |at| 1_000 + 100 * (at / w / h) + 10 * (at / w % h) + at % w;
            assert_holds(&places, |at| if at < w * h * d { place(at) } else { 0 })?;
            assert_holds(&plane, |at| (at % 3 < w && at / 3 < h.min(len / 3)).into())?;
            assert_holds(&runs, |_| 1)
        },
    )
}

fn grids_share_out_cells_rows_and_tiles(context: &Context) -> Outcome {
    type Functor<'a> = (
        GlobalMut<'a, u32>,
        GlobalMut<'a, u32>,
        GlobalMut<'a, u32>,
        usize,
    );
    let kernel = Kernel::<Functor>::trace(context, |(cells, rows, tiles, width)| {
        cells
            .grid(width)
            .cells()
            .enumerate_axes()
            .for_each(|([x, y], mut cell)| {
                *cell += (1 + 100 * y + x).cast::<u32>();
            });
        // These two try to write past their own.
        rows.grid(width).rows().enumerate().for_each(|(y, row)| {
            repeat(12, |x| {
                row.set(x, row.get(x) + (1 + 100 * y + x).cast::<u32>())
            });
        });
        tiles.grid(width).tiles([3, 2]).for_each(|tile| {
            let size = (10 * tile.width() + tile.height()).cast::<u32>();
            repeat(16, |at| {
                tile.set(at % 4, at / 4, tile.get(at % 4, at / 4) + size)
            });
        });
    })?;
    let queue = context.queue()?;
    let widths =
        prop_oneof![4 => 0..9_usize, 1 => prop::sample::select(vec![1 << 32, 1 << 63, usize::MAX])];
    for_random(
        30,
        ([0..7_usize, 0..7], widths, 0..50_usize),
        |([w, h], width, len)| {
            let mut cells = fenced(context, len)?;
            let mut rows = fenced(context, len)?;
            let mut tiles = fenced(context, len)?;
            kernel.launch(
                &queue,
                [w, h],
                (
                    inside(&mut cells)?,
                    inside(&mut rows)?,
                    inside(&mut tiles)?,
                    width,
                ),
            )?;
            let height = len.checked_div(width).unwrap_or(0);
            let where_whole = |at: usize, value: &dyn Fn(usize, usize) -> Option<usize>| {
                (at < width * height)
                    .then(|| value(at % width, at / width))
                    .flatten()
                    .unwrap_or(0)
            };
            assert_holds(&cells, |at| {
                where_whole(at, &|x, y| (x < w && y < h).then_some(1 + 100 * y + x))
            })?;
            assert_holds(&rows, |at| {
                where_whole(at, &|x, y| (y < w * h).then_some(1 + 100 * y + x))
            })?;
            let size =
                |x: usize, y: usize| 10 * (width - x / 3 * 3).min(3) + (height - y / 2 * 2).min(2);
            assert_holds(&tiles, |at| {
                where_whole(at, &|x, y| (x / 3 < w && y / 2 < h).then(|| size(x, y)))
            })
        },
    )?;
    let mut buffer = context.buffer(3)?;
    let (first, rest) = buffer.view_mut().split_at(1)?;
    let (second, third) = rest.split_at(1)?;
    refused(
        kernel.launch(&queue, [1, 1, 1], (first, second, third, 1)),
        &["dimensions"],
    );
    Ok(())
}

fn pairs_do_not_overlap(context: &Context) -> Outcome {
    let kernel = Kernel::<(GlobalMut<u32>, usize)>::trace(context, |(data, mask)| {
        data.pairs(mask)
            .for_each(|(mut low, mut high)| (*low, *high) = (*low + 1, *high + 2));
    })?;
    let queue = context.queue()?;
    let masks = prop_oneof![4 => 0..40_usize, 1 => prop::sample::select(vec![1 << 63, usize::MAX])];
    for_random(40, (masks, 0..40_usize), |(mask, len)| {
        let mut data = fenced(context, len)?;
        kernel.launch(&queue, 64, (inside(&mut data)?, mask))?;
        let other = |at| at ^ mask.max(1);
        assert_holds(&data, |at| {
            if other(at) < len {
                1 + usize::from(other(at) < at)
            } else {
                0
            }
        })
    })
}

fn atomics_take_any_index(context: &Context) -> Outcome {
    type Functor<'a> = (GlobalMut<'a, i32>, GlobalMut<'a, f32>, GlobalOut<'a, i32>);
    let kernel = Kernel::<Functor>::trace(context, |(ints, single, tickets)| {
        let ints = ints.into_atomic();
        let single = single.into_atomic();
        tickets.iter_mut().enumerate().for_each(|(at, ticket)| {
            let own = at.cast::<i32>();
            ticket.set(ints.fetch_add(0, 1) + ints.fetch_add(at + 9, 1));
            ints.fetch_sub(1, 2);
            ints.fetch_min(2, -own);
            ints.fetch_max(3, own);
            ints.fetch_and(4, !own);
            ints.fetch_or(5, own);
            ints.fetch_xor(6, own);
            ints.swap(7, 5);
            ints.compare_and_swap(8, -1, 6);
            single.fetch_add(0, 0.5);
        });
    })?;
    let mut ints = context.buffer_from(&[0, 0, 0, 0, -1, 0, 0, 0, -1])?;
    let mut tickets = context.buffer(99)?;
    let mut single = context.buffer(1)?;
    let functor = (ints.view_mut(), single.view_mut(), tickets.view_out());
    kernel.launch(&context.queue()?, 200, functor)?;
    assert_eq!(
        ints.to_vec()?,
        [
            99,
            -198,
            -98,
            98,
            !127,
            127,
            (0..99).fold(0, |a, b| a ^ b),
            5,
            6
        ]
    );
    assert_eq!(single.to_vec()?, [49.5]);
    let mut tickets = tickets.to_vec()?;
    tickets.sort_unstable();
    assert!(tickets.into_iter().eq(0..99));
    Ok(())
}

fn atomics_add_64_bits(context: &Context) -> Outcome {
    require_doubles(context)?;
    require(context.device().has_64_bit_atomics(), "64-bit atomics")?;
    let kernel = Kernel::<(GlobalMut<u64>, GlobalMut<f64>)>::trace(context, |(wide, double)| {
        let wide = wide.into_atomic();
        let double = double.into_atomic();
        devcopy::trace::range().for_each(|at| {
            wide.fetch_add(at % 3, 1 << 40);
            double.fetch_add(0, 0.25);
        });
    })?;
    let mut wide = context.buffer(2)?;
    let mut double = context.buffer(1)?;
    kernel.launch(&context.queue()?, 99, (wide.view_mut(), double.view_mut()))?;
    assert_eq!(
        (wide.to_vec()?, double.to_vec()?),
        (vec![33 << 40; 2], vec![24.75])
    );
    Ok(())
}

fn shared_views_may_alias(context: &Context) -> Outcome {
    let kernel = Kernel::<(GlobalShared<u32>, GlobalShared<i32>)>::trace(context, |(a, b)| {
        range().for_each(|at| _ = (a.fetch_add(at % 5, 3), b.fetch_sub(at % 2, 1)));
    })?;
    let mut buffer = context.buffer::<u32>(4)?;
    let shared = buffer.view_mut().into_shared();
    kernel.launch(&context.queue()?, 100, (shared, shared.range(1..)?.cast()?))?;
    assert_eq!(buffer.to_vec()?, [60, 10, 10, 60]);
    Ok(())
}

fn unchecked_access_uses_raw_ids(context: &Context) -> Outcome {
    let kernel = Kernel::<GlobalMut<u32>>::trace(context, |data| {
        let id = global_id(0);
        when(id.lt(data.len()), || {
            let mirror = data.len() - 1 - id;
            // SAFETY: the index is in bounds, and differs for each work-item.
            let old = unsafe { data.get_unchecked(mirror) };
            // SAFETY: as above.
            unsafe { data.set_unchecked(mirror, old + id.cast::<u32>()) };
        });
    })?;
    let mut data = context.buffer_from(&[10, 20, 30])?;
    kernel.launch(&context.queue()?, 7, data.view_mut())?;
    assert_eq!(data.to_vec()?, [12, 21, 30]);
    Ok(())
}
