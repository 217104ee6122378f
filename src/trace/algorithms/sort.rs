//! A stable merge sort.
//!
//! Each group first sorts one tile. Each later round merges pairs of runs into runs of twice the
//! length, between the data and a second buffer. A round has three passes:
//!
//! 1. `split` finds the [split](super::merge) at the start of each tile of the output.
//! 2. `check` raises a flag if two neighbouring splits do not agree.
//! 3. In `merge`, each group loads the two pieces that make its tile, and merges them. Once the
//!    flag is raised, it only copies.

use super::merge::{Runs, merge_in_group};
use super::pass::{Pass, impl_formatting};
use super::scratch::Scratch;
use super::tile::{MaxPerItem, Run, Tile, bytes_of};
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalMut, GlobalOut, Queue, Queued};
use crate::trace::{Element, Sym, Traced, Val, branch, select, symbol, val, when};

/// The data, and where to put the sorted tiles if not back in the data.
type SortTiles<'a, T> = (GlobalMut<'a, T>, Option<GlobalOut<'a, T>>);
/// The runs, the number of tiles in a run, and the splits.
type Split<'a, T> = (Global<'a, T>, usize, GlobalOut<'a, usize>);
/// The number of tiles in a run, the splits, and the flag.
type Check<'a> = (usize, Global<'a, usize>, GlobalMut<'a, u32>);
/// The runs, the number of tiles in a run, the splits, the flag, and the output.
type Merge<'a, T> = (
    Global<'a, T>,
    usize,
    Global<'a, usize>,
    Global<'a, u32>,
    GlobalOut<'a, T>,
);

/// Sorts a buffer by any comparison, like `thrust::stable_sort`. It is a merge sort.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let by_falling_last_digit =
///     devcopy::trace::Sort::<u32>::new(&context, |a, b| (a % 10).gt(b % 10))?;
/// let mut x = context.buffer_from(&[21, 13, 32])?;
/// by_falling_last_digit.run(&context.queue()?, x.view_mut())?;
/// assert_eq!(x.to_vec()?, [13, 32, 21]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// Equal elements keep their order. If the comparison is not a strict weak order, as with `<` on
/// floats that include NaN, the result is some permutation of the input. For keys that are numbers,
/// [`RadixSort`](super::RadixSort) is faster.
///
/// `Display` prints the source of the kernels. The manual has more under
/// [algorithms](crate::manual::algorithms).
pub struct Sort<T> {
    tile: Tile,
    sort_tiles: Pass,
    split: Pass,
    check: Pass,
    merge: Pass,
    /// As many elements as the data has.
    other: Scratch<T>,
    splits: Scratch<usize>,
    flag: Scratch<u32>,
}

impl<T: Element> Sort<T> {
    /// Traces and compiles a sort. `is_less` says whether its first operand goes before its second.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context, is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>) -> Result<Self> {
        let tile = Tile::new(context, bytes_of::<T>(), MaxPerItem { gpu: 15, cpu: 7 });
        let types = &[T::LAYOUT];
        let sort_tiles = trace_sort_tiles::<T>(tile, &is_less)?;
        let split = trace_split::<T>(tile, &is_less)?;
        let merge = trace_merge::<T>(tile, &is_less)?;
        Ok(Self {
            tile,
            sort_tiles: Pass::build(context, "sort_tiles", types, sort_tiles)?,
            split: Pass::build(context, "sort_split", types, split)?,
            check: Pass::build(context, "sort_check", types, trace_check(tile)?)?,
            merge: Pass::build(context, "sort_merge", types, merge)?,
            other: Scratch::new(),
            splits: Scratch::new(),
            flag: Scratch::new(),
        })
    }

    /// Queues the work that sorts `data`.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for a second buffer
    ///   as long as `data`.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn run<'q>(&self, queue: &'q Queue, data: GlobalMut<'_, T>) -> Result<Queued<'q>> {
        let len = data.len();
        let tiles = self.tile.count(len);
        let range = self.tile.range(len);
        let sort_tiles =
            |mut functor: SortTiles<T>| self.sort_tiles.launch(queue, range, &mut functor);
        if tiles <= 1 {
            return sort_tiles((data, None));
        }

        let mut other = self.other.reserve(queue, len)?;
        let mut splits = self.splits.reserve(queue, tiles)?;
        let mut splits = splits.view_mut().range(..tiles)?;
        let mut flag = self.flag.reserve(queue, 1)?;
        let lowered = queue.fill(&mut *flag, &0)?;

        // The last round must write to the data.
        let rounds = tiles.next_power_of_two().ilog2();
        let mut from = data.range(..)?;
        let mut to = other.view_mut().range(..len)?;
        let starts_in_other = rounds % 2 == 1;
        let output = starts_in_other.then(|| to.reborrow().into_out());
        let mut queued = sort_tiles((from.reborrow(), output))?.after(lowered);
        if starts_in_other {
            std::mem::swap(&mut from, &mut to);
        }
        for run_tiles in (0..rounds).map(|round| 1 << round) {
            let mut functor: Split<T> = (from.view(), run_tiles, splits.reborrow().into_out());
            queued = self.split.launch(queue, tiles, &mut functor)?.after(queued);
            let mut functor: Check = (run_tiles, splits.view(), flag.view_mut());
            queued = self.check.launch(queue, tiles, &mut functor)?.after(queued);
            let output = to.reborrow().into_out();
            let mut functor: Merge<T> =
                (from.view(), run_tiles, splits.view(), flag.view(), output);
            queued = self.merge.launch(queue, range, &mut functor)?.after(queued);
            std::mem::swap(&mut from, &mut to);
        }
        Ok(queued)
    }
}

/// Traces the kernel in which each group sorts one tile.
fn trace_sort_tiles<T: Element>(
    tile: Tile,
    is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>,
) -> Result<Traced<SortTiles<'static, T>>> {
    let per_item = tile.per_item;
    Traced::<SortTiles<T>>::in_groups([tile.group_size], |(data, other), group| {
        let filled = tile.filled(group, data.len());
        let run = Run::new(group, tile, data.len());
        let is_in_place = other.is_empty();
        let data = group.stripes(data, per_item);
        let other = group.stripes(other, per_item);
        let loaded = group.share_with(per_item, |k| data.get_or(k, symbol::zeros::<T>()));

        // Each work-item sorts its block by exchanging neighbours, which is stable.
        let block = loaded.barrier(group).blocks(group);
        let mut own: Vec<_> = (0..per_item).map(|k| block.get(k)).collect();
        for round in 0..per_item {
            for k in (1 + round % 2..per_item).step_by(2) {
                let [low, high] = [own[k - 1], own[k]];
                let is_reversed = branch(run.has(k), || is_less(high, low), || val(false));
                [own[k - 1], own[k]] = select(is_reversed, [high, low], [low, high]);
            }
        }
        (0..per_item).for_each(|k| block.set(k, own[k]));

        let rounds = tile.group_size.ilog2() as usize;
        let values = block.barrier(group);
        let values = values.passes(group, rounds, |group, values, round| {
            let run_blocks = val(1_u32) << round.cast::<u32>();
            let first_block = group.local().cast::<u32>() & !(2 * run_blocks - 1);
            let block_len = per_item as u32;
            let runs = Runs::new(first_block * block_len, run_blocks * block_len, filled);
            merge_in_group(group, values, per_item, runs, &is_less)
        });
        let sorted = values.stripes(group);
        when(is_in_place, || {
            (0..per_item).for_each(|k| data.set(k, sorted.get(k)))
        });
        when(!is_in_place, || {
            (0..per_item).for_each(|k| other.set(k, sorted.get(k)))
        });
    })
}

/// The runs that are merged into tile `number` of the output. `run_tiles` is a power of two.
fn runs_around(
    tile: Tile,
    number: Val<usize>,
    run_tiles: Val<usize>,
    len: Val<usize>,
) -> Runs<usize> {
    let first_tile = number & !(2 * run_tiles - 1);
    Runs::new(first_tile * tile.len(), run_tiles * tile.len(), len)
}

fn trace_split<T: Element>(
    tile: Tile,
    is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>,
) -> Result<Traced<Split<'static, T>>> {
    Traced::<Split<T>>::new(|(from, run_tiles, splits)| {
        splits.iter_mut().enumerate().for_each(|(number, split)| {
            let runs = runs_around(tile, number, run_tiles, from.len());
            split.set(runs.split(number * tile.len(), |a, b| {
                is_less(from.get(a), from.get(b))
            }));
        });
    })
}

fn trace_check(tile: Tile) -> Result<Traced<Check<'static>>> {
    Traced::<Check>::new(|(run_tiles, splits, flag)| {
        let flag = flag.into_atomic();
        splits.iter().enumerate().for_each(|(number, split)| {
            let starts_runs = (number & (2 * run_tiles - 1)).eq(0);
            // The difference wraps if the splits are in the wrong order.
            let taken_from_left = split - splits.get_or(number - 1, split);
            when(!starts_runs & taken_from_left.gt(tile.len()), || {
                flag.store(0, 1)
            });
        });
    })
}

fn trace_merge<T: Element>(
    tile: Tile,
    is_less: impl Fn(Sym<T>, Sym<T>) -> Val<bool>,
) -> Result<Traced<Merge<'static, T>>> {
    let size = [tile.group_size];
    Traced::<Merge<T>>::in_groups(size, |(from, run_tiles, splits, flag, to), group| {
        let number = group.index();
        let runs = runs_around(tile, number, run_tiles, from.len());
        let position = tile.start(group);
        let filled = tile.filled(group, from.len());
        let left = splits.get(number);
        let ends_runs = runs.end.le(position + tile.len());
        let left_end = select(ends_runs, runs.middle, splits.get_or(number + 1, left));
        let merging = (left, (left_end - left).cast::<u32>());
        let (left, left_len) = select(flag.get(0).eq(0), merging, (position, filled));

        // The piece of the right run follows that of the left run in group memory.
        let before_right = runs.right_of(position, left) - left_len.cast::<usize>();
        let local = group.local();
        let pieces = group.share_with(tile.per_item, |k| {
            let slot = local + k * tile.group_size;
            let base = select(slot.cast::<u32>().lt(left_len), left, before_right);
            from.get_or(base + slot, symbol::zeros::<T>())
        });
        let pieces = pieces.barrier(group);
        let runs = Runs {
            start: val(0),
            middle: left_len,
            end: filled,
        };
        let merged = merge_in_group(group, pieces, tile.per_item, runs, &is_less).stripes(group);
        let to = group.stripes(to, tile.per_item);
        (0..tile.per_item).for_each(|k| to.set(k, merged.get(k)));
    })
}

impl<T> Sort<T> {
    fn passes(&self) -> [&Pass; 4] {
        [&self.sort_tiles, &self.split, &self.check, &self.merge]
    }
}

impl_formatting!(Sort<T>);
