//! A bitonic network in which every comparison puts the lesser first.
//!
//! Stage `s` merges sorted runs into runs of `2^s`. Its first pass compares each element with its
//! mirror image in the run, and the others compare at half the distance of the one before. Elements
//! past the end would be greater than all and never move, so their comparisons are left out.

use super::{Pass, Tile, printable};
use crate::error::Result;
use crate::runtime::{Context, GlobalMut, Kernel, Queue, Queued};
use crate::trace::{Element, Sym, Traced, Val, repeat, select, val, when};

/// The elements, and whether the tiles are unsorted or only need the last passes of a merge.
type InTiles<'a, T> = (GlobalMut<'a, T>, bool);
/// The elements, and the mask of the pairs to compare.
type AcrossTiles<'a, T> = (GlobalMut<'a, T>, usize);

/// Sorts a buffer in place, in `O(n log² n)` comparisons. `Display` prints its source.
///
/// Equal elements may change their order. If the comparison is no strict weak order, as `<` is not
/// on NaN, the result is some permutation of the input.
pub struct Sort<T: Element> {
    in_tiles: Pass<InTiles<'static, T>>,
    across_tiles: Pass<AcrossTiles<'static, T>>,
    tile: Tile,
}

printable!(Sort<T>: in_tiles, across_tiles);

impl<T: Element> Sort<T> {
    /// Traces and compiles `is_less`, which says whether its first operand goes before its second.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::trace`].
    pub fn new(context: &Context, is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>) -> Result<Self> {
        let tile = Tile::new::<T>(context, 16);
        let tile = Tile {
            each: 1 << tile.each.ilog2(),
            ..tile
        };
        let across_tiles = Traced::<AcrossTiles<T>>::new(|(data, mask)| {
            data.pairs(mask).for_each(|(mut low, mut high)| {
                (*low, *high) = select(is_less(*high, *low), (*high, *low), (*low, *high));
            });
        });
        let in_tiles = Pass::build(context, in_tiles::<T>(tile, is_less))?;
        Ok(Self {
            in_tiles,
            across_tiles: Pass::build(context, across_tiles)?,
            tile,
        })
    }

    /// Queues the work.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::launch`].
    pub fn run<'q>(&self, queue: &'q Queue, mut data: GlobalMut<'_, T>) -> Result<Queued<'q>> {
        let len = data.len();
        let tile = self.tile;
        let in_tiles = |data: GlobalMut<'_, T>, unsorted| {
            let kernel: &Kernel<InTiles<T>> = &self.in_tiles.kernel;
            kernel.launch(queue, tile.cover(len), (data, unsorted))
        };
        let mut queued = in_tiles(data.reborrow(), true)?;
        let mut run = tile.len();
        while run < len {
            let halves = std::iter::successors(Some(run / 2), |distance| Some(distance / 2));
            for mask in std::iter::once(2 * run - 1)
                .chain(halves.take_while(|&distance| distance >= tile.len()))
            {
                let kernel: &Kernel<AcrossTiles<T>> = &self.across_tiles.kernel;
                // The pairs whose lower element exists.
                let distance = 1 << mask.ilog2();
                let pairs = len / (2 * distance) * distance + (len % (2 * distance)).min(distance);
                queued = kernel
                    .launch(queue, pairs, (data.reborrow(), mask))?
                    .after(queued);
            }
            queued = in_tiles(data.reborrow(), false)?.after(queued);
            run *= 2;
        }
        Ok(queued)
    }
}

fn in_tiles<T: Element>(
    tile: Tile,
    is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>,
) -> Result<Traced<InTiles<'static, T>>> {
    let levels = tile.len().ilog2() as usize;
    Traced::<InTiles<T>>::in_groups([tile.items], |(data, unsorted), group| {
        let len = data.len().saturating_sub(group.index() * tile.len());
        let own = group.stripes(data, tile.each);
        let values = group.share_with(tile.each, |k| own.get(k)).barrier(group);

        let stages = select(unsorted, val(levels), val(1));
        let values = values.passes(group, stages.uniform(), |group, values, stage| {
            let passes = select(unsorted, stage + 1, val(levels));
            values.passes(group, passes.uniform(), |group, values, pass| {
                let distance = val(1_usize) << (passes - 1 - pass).cast::<u32>();
                let mask = select(unsorted & pass.eq(0), 2 * distance - 1, distance);
                let pairs = values.pairs(group, mask.uniform());
                repeat(tile.each / 2, |pair| {
                    let low = pairs.get(2 * pair);
                    let high = pairs.get(2 * pair + 1);
                    when(
                        pairs.slot(2 * pair + 1).lt(len) & is_less(high, low),
                        || {
                            pairs.set(2 * pair, high);
                            pairs.set(2 * pair + 1, low);
                        },
                    );
                });
                pairs.barrier(group)
            })
        });
        let sorted = values.stripes(group);
        repeat(tile.each, |k| own.set(k, sorted.get(k)));
    })
}
