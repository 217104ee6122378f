//! Which work-item gets which element, for any range and any lengths.

use devcopy::trace::{Sym, Traced, Val, global_id, once, range, repeat, when};
use devcopy::{Buffer, Context, Global, GlobalMut, GlobalOut, Kernel};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, refused};

tests!(
    the_shortest_of_range_and_views_wins,
    axes_count_the_first_fastest,
    grids_share_out_cells_rows_and_tiles,
    pairs_do_not_overlap,
    unchecked_access_uses_raw_ids,
);

/// Zeroed elements for a kernel to write, between two guard elements that must stay zero.
pub struct Guarded(Buffer<u32>);

impl Guarded {
    pub fn new(context: &Context, len: usize) -> Outcome<Self> {
        Ok(Self(context.buffer(len + 2)?))
    }

    /// The elements between the guards.
    pub fn view(&mut self) -> Outcome<GlobalMut<'_, u32>> {
        let end = self.0.len() - 1;
        Ok(self.0.view_mut().range(1..end)?)
    }

    /// Asserts that each element `i` is `expected(i)`, and that the guards are untouched.
    #[track_caller]
    pub fn assert_holds(&self, expected: impl Fn(usize) -> usize) -> Outcome {
        let elements = (0..self.0.len() - 2).map(|index| expected(index) as u32);
        let with_guards: Vec<_> = [0].into_iter().chain(elements).chain([0]).collect();
        assert_eq!(self.0.to_vec()?, with_guards);
        Ok(())
    }
}

/// The value of an element that gets `value` only if it `is_written`.
pub fn or_zero(is_written: bool, value: usize) -> usize {
    if is_written { value } else { 0 }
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
            .for_each(|(i, (mut y, x))| *y += x + x.min(0) + i.cast::<u32>());
        odd.iter_mut().zip(range()).for_each(|(odd, i)| {
            when((i % 2).eq(1), || odd.set(x.get_or(i * i, 99)));
        });
        whole.whole().for_each(|all| {
            repeat(all.len() + 2, |i| all.set(i, all.get(i - 1) + x.get(0)));
        });
    })?;
    let queue = context.queue()?;
    for_random(40, [0..40_usize, 0..40, 0..40], |[range, x_len, len]| {
        let x = context.buffer_from(&(1..=x_len as u32).collect::<Vec<_>>())?;
        let mut y = Guarded::new(context, len)?;
        let mut odd = Guarded::new(context, len)?;
        let mut whole = Guarded::new(context, len)?;
        let functor = (x.view(), y.view()?, odd.view()?.into_out(), whole.view()?);
        kernel.launch(&queue, range, functor)?;

        let shortest = range.min(x_len);
        let x_at_square = |i: usize| if i * i < x_len { i * i + 1 } else { 99 };
        y.assert_holds(|i| or_zero(i < shortest, 3 * i + 2))?;
        odd.assert_holds(|i| or_zero(i < range && i % 2 == 1, x_at_square(i)))?;
        whole.assert_holds(|i| or_zero(shortest > 0, i + 1))
    })
}

/// Whole groups run here, so some work-items lie outside the range.
fn axes_count_the_first_fastest(context: &Context) -> Outcome {
    type Functor<'a> = (GlobalMut<'a, u32>, GlobalMut<'a, u32>, GlobalMut<'a, u32>);
    let traced = Traced::<Functor>::in_groups([2, 3, 2], |(positions, plane, runs), _| {
        let positions = positions.iter_mut().enumerate_axes();
        positions.for_each(|([x, y, z], mut position)| {
            *position += (1_000 + 100 * z + 10 * y + x).cast::<u32>();
        });
        plane.grid(3).cells().for_each(|mut cell| *cell += 1);
        let runs = runs.into_atomic();
        once().for_each(|()| _ = runs.fetch_add(0, 1));
    })?;
    let kernel = traced.build(context)?;
    let queue = context.queue()?;
    let ranges = [1..6_usize, 1..6, 1..6];
    for_random(20, (ranges, 0..130_usize), |([w, h, d], len)| {
        let mut positions = Guarded::new(context, len)?;
        let mut plane = Guarded::new(context, len)?;
        let mut runs = Guarded::new(context, 1)?;
        let functor = (positions.view()?, plane.view()?, runs.view()?);
        kernel.launch(&queue, [w, h, d], functor)?;

        let position = |i| 1_000 + 100 * (i / w / h) + 10 * (i / w % h) + i % w;
        positions.assert_holds(|i| or_zero(i < w * h * d, position(i)))?;
        plane.assert_holds(|i| or_zero(i % 3 < w && i / 3 < h.min(len / 3), 1))?;
        runs.assert_holds(|_| 1)
    })
}

/// Three grids, to be divided into cells, rows and tiles, and their width.
type Grids<'a> = (
    GlobalMut<'a, u32>,
    GlobalMut<'a, u32>,
    GlobalMut<'a, u32>,
    usize,
);

/// Adds to each cell and each row a number that is made of its position, and to each tile a number
/// that is made of its size. Rows and tiles also try to write past their ends.
fn label_grids((cells, rows, tiles, width): Sym<Grids>) {
    let label = |x: Val<usize>, y: Val<usize>| (1 + 100 * y + x).cast::<u32>();
    let cells = cells.grid(width).cells().enumerate_axes();
    cells.for_each(|([x, y], mut cell)| *cell += label(x, y));
    rows.grid(width).rows().enumerate().for_each(|(y, row)| {
        repeat(12, |x| row.set(x, row.get(x) + label(x, y)));
    });
    tiles.grid(width).tiles([3, 2]).for_each(|tile| {
        let size = (10 * tile.width() + tile.height()).cast::<u32>();
        repeat(16, |i| {
            let x = i % 4;
            let y = i / 4;
            tile.set(x, y, tile.get(x, y) + size);
        });
    });
}

fn grids_share_out_cells_rows_and_tiles(context: &Context) -> Outcome {
    let kernel = Kernel::<Grids>::trace(context, label_grids)?;
    let queue = context.queue()?;
    let huge_widths = prop::sample::select(vec![1 << 32, 1 << 63, usize::MAX]);
    let widths = prop_oneof![4 => 0..9_usize, 1 => huge_widths];
    let cases = ([0..7_usize, 0..7], widths, 0..50_usize);
    for_random(30, cases, |([w, h], width, len)| {
        let mut cells = Guarded::new(context, len)?;
        let mut rows = Guarded::new(context, len)?;
        let mut tiles = Guarded::new(context, len)?;
        let functor = (cells.view()?, rows.view()?, tiles.view()?, width);
        kernel.launch(&queue, [w, h], functor)?;

        let height = len.checked_div(width).unwrap_or(0);
        let assert_grid = |grid: &Guarded, expected: &dyn Fn(usize, usize) -> usize| {
            grid.assert_holds(|i| {
                let is_in_whole_row = i < width * height;
                if is_in_whole_row {
                    expected(i % width, i / width)
                } else {
                    0
                }
            })
        };
        assert_grid(&cells, &|x, y| or_zero(x < w && y < h, 1 + 100 * y + x))?;
        assert_grid(&rows, &|x, y| or_zero(y < w * h, 1 + 100 * y + x))?;
        assert_grid(&tiles, &|x, y| {
            let tile_width = (width - x / 3 * 3).min(3);
            let tile_height = (height - y / 2 * 2).min(2);
            or_zero(x / 3 < w && y / 2 < h, 10 * tile_width + tile_height)
        })
    })?;

    // The kernel asks about two axes, so it refuses a range with three.
    let mut buffer = context.buffer(3)?;
    let (first, rest) = buffer.view_mut().split_at(1)?;
    let (second, third) = rest.split_at(1)?;
    let launched = kernel.launch(&queue, [1, 1, 1], (first, second, third, 1));
    refused(launched, &["dimensions"]);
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
        let mut data = Guarded::new(context, len)?;
        kernel.launch(&queue, 64, (data.view()?, mask))?;
        data.assert_holds(|i| {
            let partner = i ^ mask.max(1);
            or_zero(partner < len, if i < partner { 1 } else { 2 })
        })
    })
}

fn unchecked_access_uses_raw_ids(context: &Context) -> Outcome {
    let kernel = Kernel::<GlobalMut<u32>>::trace(context, |data| {
        let id = global_id(0);
        when(id.lt(data.len()), || {
            let mirror = data.len() - 1 - id;
            // SAFETY: the index is in bounds, and differs for each work-item.
            let old = unsafe { data.get_unchecked(mirror) };
            // SAFETY: the index is in bounds, and differs for each work-item.
            unsafe { data.set_unchecked(mirror, old + id.cast::<u32>()) };
        });
    })?;
    let mut data = context.buffer_from(&[10, 20, 30])?;
    kernel.launch(&context.queue()?, 7, data.view_mut())?;
    assert_eq!(data.to_vec()?, [12, 21, 30]);
    Ok(())
}
