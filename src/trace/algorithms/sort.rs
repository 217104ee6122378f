//! Sorts with a bitonic network in which every comparison puts the lesser element first.
//!
//! Stage `s` merges sorted runs into runs of `2^s` elements. The first pass of a stage compares
//! each element with its mirror image in the run. Each later pass compares elements at half the
//! distance of the pass before it.
//!
//! A length that is not a power of two acts as if it were padded with elements that are greater
//! than all others. Such elements would never move, so their comparisons are left out.
//!
//! Passes whose pairs lie within one tile run in group memory, many to a launch. Each pass over
//! longer distances is a launch of its own.

use std::{fmt, iter};

use super::pass::{Pass, print_sources};
use super::tile::Tile;
use crate::error::Result;
use crate::runtime::{Context, GlobalMut, Kernel, Queue, Queued};
use crate::trace::{Element, Sym, Traced, Val, Value, Writer, repeat, select, val, when};

/// The elements, and whether to sort each tile from scratch (`true`) or to run only the last passes
/// of a merge (`false`).
type InTiles<'a, T> = (GlobalMut<'a, T>, bool);
/// The elements, and the mask of the pairs to compare.
type AcrossTiles<'a, T> = (GlobalMut<'a, T>, usize);

/// Sorts a buffer in place, in `O(n log² n)` comparisons. `Display` prints the source of its
/// kernels.
///
/// Equal elements may change their order. If the comparison is not a strict weak order, as with `<`
/// on floats that include NaN, the result is some permutation of the input.
pub struct Sort<T: Element> {
    in_tiles: Pass<InTiles<'static, T>>,
    across_tiles: Pass<AcrossTiles<'static, T>>,
    tile: Tile,
}

impl<T: Element> Sort<T> {
    /// Traces and compiles a sort. `is_less` says whether its first operand goes before its second.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`].
    pub fn new(context: &Context, is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>) -> Result<Self> {
        let tile = Tile::power_of_two::<T>(context);
        let across_tiles = trace_across_tiles::<T>(&is_less)?;
        let in_tiles = trace_in_tiles::<T>(tile, &is_less)?;
        Ok(Self {
            in_tiles: Pass::build(context, "sort_in_tiles", &[T::LAYOUT], in_tiles)?,
            across_tiles: Pass::build(context, "sort_across_tiles", &[T::LAYOUT], across_tiles)?,
            tile,
        })
    }

    /// Queues the work that sorts `data`.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::launch`].
    pub fn run<'q>(&self, queue: &'q Queue, mut data: GlobalMut<'_, T>) -> Result<Queued<'q>> {
        let mut queued = self.launch_in_tiles(queue, data.reborrow(), true)?;
        let mut sorted_len = self.tile.len();
        while sorted_len < data.len() {
            let mirror = 2 * sorted_len - 1;
            let distances = iter::successors(Some(sorted_len / 2), |distance| Some(distance / 2))
                .take_while(|&distance| distance >= self.tile.len());
            for mask in iter::once(mirror).chain(distances) {
                let pass = self.launch_across_tiles(queue, data.reborrow(), mask)?;
                queued = pass.after(queued);
            }
            let last_passes = self.launch_in_tiles(queue, data.reborrow(), false)?;
            queued = last_passes.after(queued);
            sorted_len *= 2;
        }
        Ok(queued)
    }

    fn launch_in_tiles<'q>(
        &self,
        queue: &'q Queue,
        data: GlobalMut<'_, T>,
        is_unsorted: bool,
    ) -> Result<Queued<'q>> {
        let kernel: &Kernel<InTiles<T>> = &self.in_tiles.kernel;
        kernel.launch(queue, self.tile.range(data.len()), (data, is_unsorted))
    }

    fn launch_across_tiles<'q>(
        &self,
        queue: &'q Queue,
        data: GlobalMut<'_, T>,
        mask: usize,
    ) -> Result<Queued<'q>> {
        // There is a work-item for each pair whose lower element exists. The lower elements are the
        // first half of each run.
        let half = 1 << mask.ilog2();
        let run_len = 2 * half;
        let pairs = data.len() / run_len * half + (data.len() % run_len).min(half);
        let kernel: &Kernel<AcrossTiles<T>> = &self.across_tiles.kernel;
        kernel.launch(queue, pairs, (data, mask))
    }
}

/// Traces the kernel that runs one pass in global memory.
fn trace_across_tiles<T: Element>(
    is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>,
) -> Result<Traced<AcrossTiles<'static, T>>> {
    Traced::<AcrossTiles<T>>::new(|(data, mask)| {
        data.pairs(mask).for_each(|(mut low, mut high)| {
            (*low, *high) = select(is_less(*high, *low), (*high, *low), (*low, *high));
        });
    })
}

/// Traces the kernel in which each group sorts one tile, or finishes a merge within the tile.
fn trace_in_tiles<T: Element>(
    tile: Tile,
    is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>,
) -> Result<Traced<InTiles<'static, T>>> {
    let log2_len = tile.len().ilog2() as usize;
    Traced::<InTiles<T>>::in_groups([tile.group_size], |(data, is_unsorted), group| {
        let remaining = data.len().saturating_sub(group.index() * tile.len());
        let stripe = group.stripes(data, tile.per_item);
        let values = group.share_with(tile.per_item, |k| stripe.get(k));
        let values = values.barrier(group);

        // An unsorted tile needs every stage. A merge needs the last passes of a single stage.
        let stages = select(is_unsorted, val(log2_len), val(1));
        let values = values.passes(group, stages.uniform(), |group, values, stage| {
            let passes = select(is_unsorted, stage + 1, val(log2_len));
            values.passes(group, passes.uniform(), |group, values, pass| {
                let distance = val(1_usize) << (passes - 1 - pass).cast::<u32>();
                let is_mirrored = is_unsorted & pass.eq(0);
                let mask = select(is_mirrored, 2 * distance - 1, distance);
                let pairs = values.pairs(group, mask.uniform());
                order_pairs(&pairs, remaining, &is_less);
                pairs.barrier(group)
            })
        });
        let sorted = values.stripes(group);
        repeat(tile.per_item, |k| stripe.set(k, sorted.get(k)));
    })
}

/// Puts the lesser value first in each of this work-item's pairs within the first `len` slots.
fn order_pairs<V: Value>(pairs: &Writer<V>, len: Val<usize>, is_less: impl Fn(V, V) -> Val<bool>) {
    repeat(pairs.count() / 2, |pair| {
        let low = pairs.get(2 * pair);
        let high = pairs.get(2 * pair + 1);
        let both_exist = pairs.slot(2 * pair + 1).lt(len);
        when(both_exist & is_less(high, low), || {
            pairs.set(2 * pair, high);
            pairs.set(2 * pair + 1, low);
        });
    });
}

impl<T: Element> fmt::Display for Sort<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print_sources(f, &[&self.in_tiles.source, &self.across_tiles.source])
    }
}

impl<T: Element> fmt::Debug for Sort<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sort").finish_non_exhaustive()
    }
}
