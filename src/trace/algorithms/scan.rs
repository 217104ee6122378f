//! Computes the running totals of a buffer.
//!
//! A scan reduces each tile to its total, scans those totals recursively, and then scans each tile,
//! starting from the total of all the tiles before it.

use std::fmt;

use super::check_lengths;
use super::pass::{Pass, print_sources};
use super::scratch::Scratch;
use super::tile::Tile;
use super::totals::TileTotals;
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalMut, GlobalOut, Kernel, Queue, Queued};
use crate::trace::{Element, Group, Number, Reader, Sym, Traced, Val, Value, repeat, select};

/// The input, the output, the running totals of the tiles if there are several tiles, and the first
/// value if the scan is exclusive.
type Functor<'a, T> = (
    Global<'a, T>,
    GlobalOut<'a, T>,
    Option<Global<'a, T>>,
    Option<Global<'a, T>>,
);

/// Computes the running totals of a buffer. `Display` prints the source of its kernels.
///
/// The operator must be associative, as for a [`Reduce`](super::Reduce). The input is read twice,
/// because a single pass would make groups wait for each other, which not every device allows.
pub struct Scan<T: Element> {
    passes: Passes<T>,
    /// The totals of the tiles and their running totals, for each level of the recursion.
    partials: Scratch<T>,
    /// The `first` value of an exclusive scan.
    seed: Scratch<T>,
}

/// The kernels of a scan.
struct Passes<T: Element> {
    totals: TileTotals<T, T>,
    scan_tiles: Pass<Functor<'static, T>>,
}

impl<T: Number> Scan<T> {
    /// Compiles a scan that computes running sums. Integers wrap.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`].
    pub fn sum(context: &Context) -> Result<Self> {
        Self::new(context, |a, b| a + b)
    }
}

impl<T: Element> Scan<T> {
    /// Traces and compiles a scan with the operator `combine`.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`].
    pub fn new(context: &Context, combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>) -> Result<Self> {
        let totals = TileTotals::<T, T>::new(context, "scan_totals", |element| element, &combine)?;
        let traced = trace_scan_tiles::<T>(Tile::odd::<T>(context), &combine)?;
        let scan_tiles = Pass::build(context, "scan_tiles", &[T::LAYOUT], traced)?;
        Ok(Self {
            passes: Passes { totals, scan_tiles },
            partials: Scratch::new(),
            seed: Scratch::new(),
        })
    }

    /// Queues the work that sets `to[i]` to the total of `from[..=i]`.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) if the views differ in length.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for partial totals.
    /// - Any error of [`Kernel::launch`].
    pub fn inclusive<'q>(
        &mut self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
    ) -> Result<Queued<'q>> {
        self.run(queue, None, from, to)
    }

    /// Queues the work that sets `to[i]` to the total of `first` followed by `from[..i]`.
    ///
    /// # Errors
    ///
    /// Any error of [`inclusive`](Self::inclusive).
    pub fn exclusive<'q>(
        &mut self,
        queue: &'q Queue,
        first: T,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
    ) -> Result<Queued<'q>> {
        self.run(queue, Some(&first), from, to)
    }

    fn run<'q>(
        &mut self,
        queue: &'q Queue,
        seed: Option<&T>,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
    ) -> Result<Queued<'q>> {
        check_lengths(from.len(), to.len())?;
        let partials_len = partials_len(Tile::odd::<T>(queue.context()), from.len());
        let partials = self.partials.reserve(queue, partials_len)?.view_mut();
        let (seed, uploaded) = self.seed.upload(queue, seed)?.unzip();
        let scanned = self.passes.run(queue, partials, from, to, seed)?;
        Ok(scanned.after(uploaded))
    }
}

/// The number of elements that [`Passes::run`] needs in `partials` to scan `len` elements.
fn partials_len(tile: Tile, len: usize) -> usize {
    match tile.count(len) {
        0 | 1 => 0,
        tiles => 2 * tiles + partials_len(tile, tiles),
    }
}

impl<T: Element> Passes<T> {
    /// Queues a scan of `from` into `to`, which is exclusive if there is a `seed`.
    fn run<'q>(
        &self,
        queue: &'q Queue,
        partials: GlobalMut<'_, T>,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
        seed: Option<Global<'_, T>>,
    ) -> Result<Queued<'q>> {
        let tile = Tile::odd::<T>(queue.context());
        let tiles = tile.count(from.len());
        let range = tile.range(from.len());
        let scan_tiles: &Kernel<Functor<T>> = &self.scan_tiles.kernel;
        if tiles <= 1 {
            return scan_tiles.launch(queue, range, (from, to, None, seed));
        }

        let (mut totals, partials) = partials.split_at(tiles)?;
        let output = totals.reborrow().into_out();
        let reduced = self.totals.launch(queue, from, output, None)?;

        let (mut running_totals, partials) = partials.split_at(tiles)?;
        let output = running_totals.reborrow().into_out();
        let totals_scanned = self.run(queue, partials, totals.view(), output, None)?;

        let functor = (from, to, Some(running_totals.view()), seed);
        let tiles_scanned = scan_tiles.launch(queue, range, functor)?;
        Ok(tiles_scanned.after(totals_scanned.after(reduced)))
    }
}

/// The total of the values before some point. The operator has no identity to stand for "no
/// values", so a flag says whether there is a total.
#[derive(Clone, Copy)]
struct Prefix<V> {
    exists: Val<bool>,
    total: V,
}

impl<V: Value> Prefix<V> {
    /// The total of this prefix followed by `next`.
    fn total_with(self, next: V, combine: impl Fn(V, V) -> V) -> V {
        select(self.exists, combine(self.total, next), next)
    }

    /// This prefix followed by `next`.
    fn join(self, next: Self, combine: impl Fn(V, V) -> V) -> Self {
        let exists = self.exists | next.exists;
        let both = self.total_with(next.total, combine);
        Self {
            exists,
            total: select(next.exists, both, self.total),
        }
    }
}

/// Traces the kernel in which each group scans one tile.
///
/// Past the end of the input the kernel reads zeros. They affect only totals that are not stored.
fn trace_scan_tiles<T: Element>(
    tile: Tile,
    combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>,
) -> Result<Traced<Functor<'static, T>>> {
    let size = [tile.group_size];
    Traced::<Functor<T>>::in_groups(size, |(from, to, running_totals, seed), group| {
        let from = group.stripes(from, tile.per_item);
        let to = group.stripes(to, tile.per_item);
        let is_exclusive = !seed.is_empty();
        let seed = Prefix {
            exists: is_exclusive,
            total: seed.get(0),
        };
        let earlier_tiles = Prefix {
            exists: group.index().gt(0),
            total: running_totals.get(group.index() - 1),
        };
        let before_tile = seed.join(earlier_tiles, &combine);

        // Global memory is read in stripes, which is fast. Each work-item then takes a run of
        // consecutive values from group memory.
        let loaded = group.share_with(tile.per_item, |k| from.get(k));
        let run = loaded.barrier(group).blocks(group);
        let values: Vec<_> = (0..tile.per_item).map(|k| run.get(k)).collect();
        let run_total = values[1..].iter().copied().fold(values[0], &combine);
        let scanned_runs = scan_group(group, run_total, &combine);
        let earlier_runs = Prefix {
            exists: group.local().gt(0),
            total: scanned_runs.get(group.local() - 1),
        };
        let before_run = before_tile.join(earlier_runs, &combine);

        let mut exclusive = before_run.total;
        for (k, &value) in values.iter().enumerate() {
            let inclusive = match k {
                0 => before_run.total_with(value, &combine),
                _ => combine(exclusive, value),
            };
            run.set(k, select(is_exclusive, exclusive, inclusive));
            exclusive = inclusive;
        }
        let results = run.barrier(group).stripes(group);
        repeat(tile.per_item, |k| to.set(k, results.get(k)));
    })
}

/// Scans one value from each work-item. Slot `i` of the result is the total of values `0..=i`.
fn scan_group<V: Value>(group: &mut Group, value: V, combine: impl Fn(V, V) -> V) -> Reader<V> {
    /// The number of totals that each round combines.
    const RADIX: usize = 4;
    let local = group.local();
    let mut total = value;
    let mut totals = group.share([total]).barrier(group);
    // Each total covers this many values, ending with the work-item's own.
    let mut covered = 1;
    while covered < group.size() {
        for distance in (covered..group.size()).step_by(covered).take(RADIX - 1) {
            let exists = local.ge(distance);
            total = select(exists, combine(totals.get(local - distance), total), total);
        }
        let own_slot = totals.stripes(group);
        own_slot.set(0, total);
        totals = own_slot.barrier(group);
        covered *= RADIX;
    }
    totals
}

impl<T: Element> fmt::Display for Scan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Passes { totals, scan_tiles } = &self.passes;
        print_sources(f, &[totals.source(), &scan_tiles.source])
    }
}

impl<T: Element> fmt::Debug for Scan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan").finish_non_exhaustive()
    }
}
