//! A bitonic sort, which shows how group memory changes owners without races or `unsafe`.
//!
//! Stage `s` merges sorted runs into runs of `2^s` elements. The first pass of a stage compares
//! each element with its mirror image in the run. Each later pass compares elements at half the
//! distance of the pass before it. So every pass pairs the indices that differ by some `^ mask`.
//!
//! Every comparison puts the lesser element first. A length that is no power of two therefore acts
//! as if it were padded with `u32::MAX`, which would never move.
//!
//! This is a lesson in group memory. To sort real data, use `devcopy::trace::Sort`.

#![forbid(unsafe_code)]

use devcopy::trace::{Group, Sym, repeat, select, val};
use devcopy::{Context, GlobalMut, Kernel, Queue, Result};

const GROUP_SIZE: usize = 64;
const PER_ITEM: usize = 4;
/// The number of elements that one group holds in its memory.
const TILE: usize = GROUP_SIZE * PER_ITEM;
const TILE_BITS: usize = TILE.ilog2() as usize;

/// The elements, and whether to sort each tile from scratch instead of finishing a merge.
type InTiles<'a> = (GlobalMut<'a, u32>, bool);
/// The elements, and the mask of the pairs to compare.
type AcrossTiles<'a> = (GlobalMut<'a, u32>, usize);

/// Runs the passes whose pairs lie within one tile, all in group memory.
fn in_tiles((data, is_unsorted): Sym<InTiles>, group: &mut Group) {
    let own = group.stripes(data, PER_ITEM);
    let tile = group.share_with(PER_ITEM, |k| own.get_or(k, u32::MAX));
    let tile = tile.barrier(group);

    // An unsorted tile needs every stage. A merge needs the last passes of a single stage.
    let stages = select(is_unsorted, val(TILE_BITS), val(1));
    let tile = tile.passes(group, stages.uniform(), |group, tile, stage| {
        let passes = select(is_unsorted, stage + 1, val(TILE_BITS));
        tile.passes(group, passes.uniform(), |group, tile, pass| {
            let distance = val(1_usize) << (passes - 1 - pass).cast::<u32>();
            let mask = select(is_unsorted & pass.eq(0), 2 * distance - 1, distance);

            // Until the next barrier, each pair of slots belongs to one work-item.
            let pairs = tile.pairs(group, mask.uniform());
            for low in (0..PER_ITEM).step_by(2) {
                let [a, b] = [low, low + 1].map(|k| pairs.get(k));
                pairs.set(low, a.min(b));
                pairs.set(low + 1, a.max(b));
            }
            pairs.barrier(group)
        })
    });
    let sorted = tile.stripes(group);
    repeat(PER_ITEM, |k| own.set(k, sorted.get(k)));
}

/// Runs one pass in global memory.
fn across_tiles((data, mask): Sym<AcrossTiles>) {
    data.pairs(mask).for_each(|(mut low, mut high)| {
        (*low, *high) = (low.min(*high), low.max(*high));
    });
}

struct BitonicSort {
    in_tiles: Kernel<InTiles<'static>>,
    across_tiles: Kernel<AcrossTiles<'static>>,
}

impl BitonicSort {
    fn new(context: &Context) -> Result<Self> {
        Ok(Self {
            in_tiles: Kernel::trace_in_groups(context, [GROUP_SIZE], in_tiles)?,
            across_tiles: Kernel::trace(context, across_tiles)?,
        })
    }

    fn run(&self, queue: &Queue, mut data: GlobalMut<u32>) -> Result<()> {
        self.in_tiles.run(queue, (data.reborrow(), true))?;
        let mut sorted_len = TILE;
        while sorted_len < data.len() {
            let mirror = 2 * sorted_len - 1;
            self.across_tiles.run(queue, (data.reborrow(), mirror))?;
            for bit in (TILE.ilog2()..sorted_len.ilog2()).rev() {
                self.across_tiles.run(queue, (data.reborrow(), 1 << bit))?;
            }
            self.in_tiles.run(queue, (data.reborrow(), false))?;
            sorted_len *= 2;
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let context = Context::new()?;
    let queue = context.queue()?;
    let sort = BitonicSort::new(&context)?;
    for len in [1, 100, 257, 1_100] {
        let noise = (0..len).map(|index: u32| index.wrapping_mul(0x9e37_79b9));
        let mut values: Vec<_> = noise.collect();
        let mut data = context.buffer_from(&values)?;
        sort.run(&queue, data.view_mut())?;
        values.sort_unstable();
        assert_eq!(data.to_vec()?, values);
        println!("{len} elements: sorted on {}", context.device());
    }
    Ok(())
}
