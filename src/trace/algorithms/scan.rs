//! Computes the running totals of a buffer.
//!
//! Each group scans one tile, starting from the total of the tiles before it, which `carry` finds.

use super::carry::{self, Carried};
use super::check_len;
use super::pass::{Pass, impl_formatting};
use super::scratch::Scratch;
use super::tile::{MaxPerItem, Run, Tile, bytes_of};
use super::totals::TileTotals;
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalMut, GlobalOut, Queue, Queued};
use crate::trace::group::Prefix;
use crate::trace::{Element, Number, Sym, Traced, branch, select, symbol};

/// The input, the output, what the tiles carry, and the first value if the scan is exclusive.
type Functor<'a, T> = (
    Global<'a, T>,
    GlobalOut<'a, T>,
    Carried<'a, T>,
    Option<Global<'a, T>>,
);

/// Computes the running totals of a buffer, like `thrust::inclusive_scan` and `exclusive_scan`.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let scan = devcopy::trace::Scan::<i32>::sum(&context)?;
/// let x = context.buffer_from(&[3, -1, 4])?;
/// let mut totals = context.buffer(3)?;
/// scan.inclusive(&context.queue()?, x.view(), totals.view_out())?;
/// assert_eq!(totals.to_vec()?, [3, 2, 6]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The operator must be associative, and the results are exactly repeatable, as for a
/// [`Reduce`](super::Reduce). NVIDIA's devices read the input once. Others read it twice, because a
/// single pass makes groups wait for each other.
///
/// `Display` prints the source of the kernels. The manual has more under
/// [algorithms](crate::manual::algorithms).
pub struct Scan<T> {
    tile: Tile,
    scan_tiles: Pass,
    carry: Carry<T>,
    /// The `first` value of an exclusive scan.
    seed: Scratch<T>,
}

/// How a group gets the total of the earlier tiles.
enum Carry<T> {
    LookBack {
        links: Scratch<u64>,
    },
    EarlierPasses {
        totals: TileTotals<T>,
        /// The totals of the tiles and their running totals, for each level of the recursion.
        partials: Scratch<T>,
    },
}

impl<T: Number> Scan<T> {
    /// Compiles a scan that computes running sums. Integers wrap.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn sum(context: &Context) -> Result<Self> {
        Self::new(context, |a, b| a + b)
    }
}

impl<T: Element> Scan<T> {
    /// Traces and compiles a scan with the operator `combine`.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context, combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>) -> Result<Self> {
        let tile = Tile::new(context, bytes_of::<T>(), MaxPerItem { gpu: 31, cpu: 15 });
        let looks_back = carry::can_look_back(context);
        let traced = trace_scan_tiles::<T>(tile, looks_back, &combine)?;
        let carry = if looks_back {
            let links = Scratch::new();
            Carry::LookBack { links }
        } else {
            let totals = TileTotals::of_elements(context, "scan_totals", tile, &combine)?;
            let partials = Scratch::new();
            Carry::EarlierPasses { totals, partials }
        };
        Ok(Self {
            tile,
            scan_tiles: Pass::build(context, "scan_tiles", &[T::LAYOUT], traced)?,
            carry,
            seed: Scratch::new(),
        })
    }

    /// Queues the work that sets `to[i]` to the total of `from[..=i]`.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) if the views differ in length.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for partial totals.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn inclusive<'q>(
        &self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
    ) -> Result<Queued<'q>> {
        check_len("the output", from.len(), to.len())?;
        self.run(queue, from, to, None)
    }

    /// Queues the work that sets `to[i]` to the total of `first` followed by `from[..i]`.
    ///
    /// # Errors
    ///
    /// Any error of [`inclusive`](Self::inclusive).
    pub fn exclusive<'q>(
        &self,
        queue: &'q Queue,
        first: T,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
    ) -> Result<Queued<'q>> {
        check_len("the output", from.len(), to.len())?;
        let seed = self.seed.store(queue, Some(&first))?;
        let scanned = self.run(queue, from, to, seed.view())?;
        Ok(scanned.after(seed.queued))
    }

    /// Queues a scan of `from` into `to`, which is exclusive if there is a `seed`.
    fn run<'q>(
        &self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
        seed: Option<Global<'_, T>>,
    ) -> Result<Queued<'q>> {
        let tiles = self.tile.count(from.len());
        match &self.carry {
            _ if tiles <= 1 => self.launch(queue, (from, to, (None, None), seed)),
            Carry::LookBack { links } => {
                let (mut links, cleared) = carry::clear_links::<T>(queue, links, tiles)?;
                let carried = (Some(links.view_mut()), None);
                Ok(self
                    .launch(queue, (from, to, carried, seed))?
                    .after(cleared))
            }
            Carry::EarlierPasses { totals, partials } => {
                let mut partials = partials.reserve(queue, partials_len(self.tile, from.len()))?;
                self.run_in_passes(queue, totals, partials.view_mut(), (from, to, seed))
            }
        }
    }

    /// Reduces each tile, scans those totals recursively, and then scans each tile.
    fn run_in_passes<'q>(
        &self,
        queue: &'q Queue,
        reduce: &TileTotals<T>,
        partials: GlobalMut<'_, T>,
        (from, to, seed): (Global<'_, T>, GlobalOut<'_, T>, Option<Global<'_, T>>),
    ) -> Result<Queued<'q>> {
        let tiles = self.tile.count(from.len());
        if tiles <= 1 {
            return self.launch(queue, (from, to, (None, None), seed));
        }

        let (mut totals, partials) = partials.split_at(tiles)?;
        let output = totals.reborrow().into_out();
        let reduced = reduce.launch_on_elements(queue, from, output, None)?;

        let (mut running_totals, partials) = partials.split_at(tiles)?;
        let inner = (totals.view(), running_totals.reborrow().into_out(), None);
        let totals_scanned = self.run_in_passes(queue, reduce, partials, inner)?;

        let carried = (None, Some(running_totals.view()));
        let tiles_scanned = self.launch(queue, (from, to, carried, seed))?;
        Ok(tiles_scanned.after(totals_scanned.after(reduced)))
    }

    fn launch<'q>(&self, queue: &'q Queue, mut functor: Functor<'_, T>) -> Result<Queued<'q>> {
        let range = self.tile.range(functor.0.len());
        self.scan_tiles.launch(queue, range, &mut functor)
    }
}

/// The number of elements that [`Scan::run_in_passes`] needs in `partials` for `len` elements.
fn partials_len(tile: Tile, len: usize) -> usize {
    match tile.count(len) {
        0 | 1 => 0,
        tiles => 2 * tiles + partials_len(tile, tiles),
    }
}

/// Traces the kernel in which each group scans one tile.
fn trace_scan_tiles<T: Element>(
    tile: Tile,
    looks_back: bool,
    combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>,
) -> Result<Traced<Functor<'static, T>>> {
    Traced::<Functor<T>>::in_groups([tile.group_size], |(from, to, carried, seed), group| {
        let zeros = symbol::zeros::<T>();
        let run = Run::new(group, tile, from.len());
        let from = group.stripes(from, tile.per_item);
        let to = group.stripes(to, tile.per_item);
        let is_exclusive = !seed.is_empty();
        let seed = Prefix {
            exists: is_exclusive,
            total: seed.get_or(0, zeros),
        };

        // Global memory is read in stripes, which is fast. Each work-item then takes a run of
        // consecutive values from group memory.
        let loaded = group.share_with(tile.per_item, |k| from.get_or(k, zeros));
        let slots = loaded.barrier(group).blocks(group);
        let join = |a: Prefix<_>, b| a.join(b, &combine);
        let (earlier_runs, in_tile) = group.scan(run.total(&slots, &combine), join);
        // Only the last runs can be empty, so all the runs before a run with elements have totals.
        let earlier_runs = Prefix {
            exists: earlier_runs.exists,
            total: earlier_runs.total.total,
        };
        let earlier_tiles =
            carry::earlier_tiles::<T>(group, looks_back, carried, in_tile.total, &combine);
        let before_run = join(join(seed, earlier_tiles), earlier_runs);

        let mut exclusive = before_run.total;
        for k in 0..tile.per_item {
            let value = slots.get(k);
            let total = || match k {
                0 => before_run.total_with(value, &combine),
                _ => combine(exclusive, value),
            };
            let inclusive = branch(run.has(k), total, || exclusive);
            slots.set(k, select(is_exclusive, exclusive, inclusive));
            exclusive = inclusive;
        }
        let results = slots.barrier(group).stripes(group);
        (0..tile.per_item).for_each(|k| to.set(k, results.get(k)));
    })
}

impl<T> Scan<T> {
    pub(super) fn passes(&self) -> impl Iterator<Item = &Pass> {
        let totals = match &self.carry {
            Carry::LookBack { .. } => None,
            Carry::EarlierPasses { totals, .. } => Some(&totals.pass),
        };
        totals.into_iter().chain([&self.scan_tiles])
    }
}

impl_formatting!(Scan<T>);
