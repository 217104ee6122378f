//! N-dimensional views with random extents, orders and gaps, against loops on the host.

use std::array;

use devcopy::trace::{Sym, Trace, Traced, Val, fold, global_id, repeat, val};
use devcopy::{
    Buffer, Context, DeviceCopy, Global, GlobalMut, GlobalNd, GlobalNdMut, Kernel, Order,
};
use proptest::prelude::*;

use super::for_random;
use crate::harness::{Outcome, refused};

tests!(
    views_share_out_cells_rows_and_tiles,
    low_ranks_zip_with_slices,
    mistakes_with_axes_are_refused,
);

/// Extents, and strides that may leave gaps and put the axes in any order.
#[derive(Clone, Copy, Debug)]
struct Shape<const N: usize> {
    extents: [usize; N],
    strides: [usize; N],
}

fn shapes<const N: usize>() -> impl Strategy<Value = Shape<N>> {
    let extents = prop::array::uniform(prop_oneof![1 => Just(0), 40 => 1..5_usize]);
    let order = Just(Vec::from_iter(0..N)).prop_shuffle();
    (extents, order, 0..2_usize).prop_map(|(extents, order, gap): ([usize; N], _, _)| {
        let mut strides = [0; N];
        let mut stride = 1 + gap;
        for axis in order {
            strides[axis] = stride;
            stride = stride * extents[axis] + gap;
        }
        Shape { extents, strides }
    })
}

impl<const N: usize> Shape<N> {
    /// Every position, in row-major order.
    fn positions(self) -> impl Iterator<Item = [usize; N]> {
        (0..self.extents.iter().product()).map(move |number: usize| {
            array::from_fn(|axis| {
                let later: usize = self.extents[axis + 1..].iter().product();
                number / later % self.extents[axis]
            })
        })
    }

    fn contains(self, position: [usize; N]) -> bool {
        (0..N).all(|axis| position[axis] < self.extents[axis])
    }

    /// Memory with `value(position)` at each position, and zeros in the gaps and after the end.
    fn memory(self, value: impl Fn([usize; N]) -> usize) -> Vec<u32> {
        let offset = |at: [usize; N]| (0..N).map(|axis| at[axis] * self.strides[axis]).sum();
        let mut memory = vec![0; self.positions().map(offset).max().unwrap_or(0) + 9];
        for position in self.positions() {
            memory[offset(position)] = value(position) as u32;
        }
        memory
    }
}

/// Zeroed memory for a kernel to write.
struct Target<const N: usize>(Buffer<u32>, Shape<N>);

impl<const N: usize> Target<N> {
    fn new(context: &Context, shape: Shape<N>) -> Outcome<Self> {
        Ok(Self(context.buffer_from(&shape.memory(|_| 0))?, shape))
    }

    fn view(&mut self) -> Outcome<GlobalNdMut<'_, u32, N>> {
        Ok(self.0.view_mut().strided(self.1.extents, self.1.strides)?)
    }

    #[track_caller]
    fn assert_holds(&self, expected: impl Fn([usize; N]) -> usize) -> Outcome {
        assert_eq!(self.0.to_vec()?, self.1.memory(expected));
        Ok(())
    }
}

/// A number that is different for each position, and not 0.
fn label<const N: usize>(position: [usize; N]) -> usize {
    position.iter().fold(1, |label, index| 10 * label + index)
}

fn traced_label<const N: usize>(position: [Val<usize>; N]) -> Val<u32> {
    let digits = position.iter().map(|index| index.cast::<u32>());
    digits.fold(val(1), |label, digit| 10 * label + digit)
}

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Views<'a> {
    from: GlobalNd<'a, u32, 5>,
    cells: GlobalNdMut<'a, u32, 5>,
    rows: GlobalNdMut<'a, u32, 4>,
    lens: GlobalNdMut<'a, u32, 3>,
    tiles: GlobalNdMut<'a, u32, 3>,
    by_group: GlobalNdMut<'a, u32, 3>,
    counts: GlobalNdMut<'a, u32, 2>,
}

const TILE: [usize; 3] = [2, 1, 3];

/// Each view is added to, so an element that two work-items own gets a wrong value.
fn views_share_out_cells_rows_and_tiles(context: &Context) -> Outcome {
    let kernel = Kernel::<Views>::trace_in_groups(context, [3, 1, 1], |f, group| {
        let counts = f.counts.into_atomic();
        let cells = f.cells.cells().zip(f.from.cells()).enumerate_nd();
        cells.for_each(|([a, b, c, d, e], (mut cell, from))| {
            *cell += from + f.from.get_or([a, b, c - 1, d, e], 7);
            counts.along(0, [val(1), e]).fetch_add(a, 1);
        });

        let rows = f.rows.rows_along(1).zip(f.lens.cells()).enumerate_nd();
        rows.for_each(|([a, c, d], (row, mut len))| {
            repeat(6, |b| row.set(b, row.get(b) + traced_label([a, b, c, d])));
            *len += 1 + row.len().cast::<u32>();
        });

        f.tiles
            .tiles(TILE)
            .enumerate_nd::<3>()
            .for_each(|(at, tile)| {
                let value = traced_label(at) + 10_000 * traced_label(tile.extents());
                repeat(24, |i| {
                    let position = [i / 8, i / 4 % 2, i % 4];
                    tile.set(position, tile.get(position) + value);
                });
            });

        let stripe = group.rows_along(f.by_group, 1);
        repeat(3, |k| {
            let owner = traced_label([group.index(), k, group.local()]);
            stripe.set(k, stripe.get(k) + owner);
        });
    })?;
    let queue = context.queue()?;
    let cases = (
        [shapes(), shapes()],
        shapes(),
        [shapes(), shapes()],
        shapes(),
        any::<bool>(),
    );
    for_random(
        24,
        cases,
        |([from, to], rank_4, [other, rank_3], rank_2, is_exact)| {
            let source = context.buffer_from(&from.memory(label))?;
            let mut cells = Target::new(context, to)?;
            let mut rows = Target::new(context, rank_4)?;
            let mut lens = Target::new(context, other)?;
            let mut tiles = Target::new(context, rank_3)?;
            let mut by_group = Target::new(context, rank_3)?;
            let mut counts = Target::new(context, rank_2)?;
            let functor = Views {
                from: source.view().strided(from.extents, from.strides)?,
                cells: cells.view()?,
                rows: rows.view()?,
                lens: lens.view()?,
                tiles: tiles.view()?,
                by_group: by_group.view()?,
                counts: counts.view()?,
            };
            if is_exact {
                kernel.run(&queue, functor)?;
            } else {
                kernel.launch(&queue, [4, 5, 65], functor)?;
            }

            cells.assert_holds(|at @ [a, b, c, d, e]| match c {
                _ if !from.contains(at) => 0,
                0 => label(at) + 7,
                _ => label(at) + label([a, b, c - 1, d, e]),
            })?;
            counts.assert_holds(|[row, column]| {
                let common = from.positions().filter(|&at| to.contains(at));
                common
                    .filter(|at| [at[0] + 1, at[4]] == [row, column])
                    .count()
            })?;
            rows.assert_holds(|at @ [a, _, c, d]| {
                usize::from(other.contains([a, c, d])) * label(at)
            })?;
            lens.assert_holds(|[a, c, d]| {
                let [planes, len, height, width] = rank_4.extents;
                usize::from(a < planes && c < height && d < width) * (1 + len)
            })?;
            tiles.assert_holds(|at| {
                let tile: [_; 3] = array::from_fn(|axis| at[axis] / TILE[axis]);
                let extent =
                    |axis: usize| TILE[axis].min(rank_3.extents[axis] - tile[axis] * TILE[axis]);
                label(tile) + 10_000 * label([0, 1, 2].map(extent))
            })?;
            by_group.assert_holds(|[a, b, c]| label([a * rank_3.extents[2] + c, b / 3, b % 3]))
        },
    )
}

fn low_ranks_zip_with_slices(context: &Context) -> Outcome {
    type Functor<'a> = (
        GlobalNd<'a, u32, 2>,
        GlobalMut<'a, u32>,
        [GlobalNdMut<'a, u32, 1>; 2],
    );
    let kernel = Kernel::<Functor>::trace(context, |(matrix, sums, [lasts, reversed])| {
        let columns = matrix.rows_along(0).zip(sums).zip(lasts.into_out().cells());
        columns.for_each(|((column, mut sum), last)| {
            *sum = fold(column.len(), val(0), |sum, k| sum + column.get(k));
            last.set(column.get(column.len() - 1));
        });
        let row = matrix.along(1, [0, 1]);
        reversed.rows_along(0).for_each(|all| {
            repeat(row.len(), |k| all.set(k, row.get(row.len() - 1 - k)));
        });
    })?;
    let row = context
        .buffer_from(&[1, 2, 3])?
        .shaped([3], Order::RowMajor)?;
    let mut sums = context.buffer(4)?;
    let mut pairs = context.nd_buffer([3, 2], Order::RowMajor)?;
    // The two columns interleave in memory.
    let (left, right) = pairs.view_mut().split_at(1, 1)?;
    let columns = [left.select(1, 0)?, right.select(1, 0)?];
    kernel.run(
        &context.queue()?,
        (row.view().broadcast([5, 3])?, sums.view_mut(), columns),
    )?;
    assert_eq!(sums.to_vec()?, [5, 10, 15, 0]);
    assert_eq!(pairs.buffer().to_vec()?, [1, 3, 2, 2, 3, 0]);
    Ok(())
}

fn mistakes_with_axes_are_refused(_: &Context) -> Outcome {
    type Functor<'a> = (GlobalNdMut<'a, u32, 3>, Global<'a, u32>);
    let trace = |body: fn(Sym<Functor>)| Traced::<Functor>::new(body);
    refused(
        trace(|(y, _)| drop(y.rows_along(3))),
        &["rank 3 has no axis 3"],
    );
    let ranks = trace(|(y, x)| y.cells().zip(x.grid(global_id(0)).cells()).for_each(drop));
    refused(ranks, &["differ in rank"]);
    let indices = trace(|(y, _)| y.cells().enumerate_nd::<2>().for_each(drop));
    refused(indices, &["3 indices to give, not 2"]);
    Ok(())
}
