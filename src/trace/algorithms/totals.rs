//! The kernel that reduces each tile of a buffer to one total. Reductions and scans both use it.

use super::pass::Pass;
use super::tile::Tile;
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalOut, Kernel, Queue, Queued};
use crate::trace::{Element, Group, Reader, Sym, Traced, Val, Value, branch, select};

/// The most partial totals that one work-item combines in a round.
const MAX_FAN_IN: usize = 16;

/// The elements, the total of each tile, and an optional seed that goes before each total.
type Functor<'a, T, U> = (Global<'a, T>, GlobalOut<'a, U>, Option<Global<'a, U>>);

/// Reduces each [odd tile](Tile::odd) of `T`s to one `U`.
pub(super) struct TileTotals<T: Element, U: Element>(Pass<Functor<'static, T, U>>);

impl<T: Element, U: Element> TileTotals<T, U> {
    /// Builds the kernel that applies `change` to each element, and combines the results in order.
    /// Its name starts with `pass`.
    pub fn new(
        context: &Context,
        pass: &str,
        change: impl Fn(Sym<T>) -> Sym<U>,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        let tile = Tile::odd::<U>(context);
        let size = [tile.group_size];
        let traced = Traced::<Functor<T, U>>::in_groups(size, |(from, to, seed), group| {
            let remaining = from.len().saturating_sub(group.index() * tile.len());
            let len = remaining.min(tile.len()).cast::<u32>();
            // Global memory is read in stripes, which is fast. The values are then combined in runs
            // of neighbours, which keeps their order.
            let stripe = group.stripes(from, tile.per_item);
            let values = group.share_with(tile.per_item, |k| change(stripe.get(k)));
            let values = values.barrier(group);
            let total = tile_total(group, tile, &values, len, &combine);
            group.leader(to).for_each(|to| {
                let seeded = || combine(seed.get(0), total);
                to.set(branch(seed.is_empty(), || total, seeded));
            });
        })?;
        Pass::build(context, pass, &[T::LAYOUT, U::LAYOUT], traced).map(Self)
    }

    /// Queues the work that sets `to[i]` to the total of `seed`, if any, and tile `i` of `from`.
    pub fn launch<'q>(
        &self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, U>,
        seed: Option<Global<'_, U>>,
    ) -> Result<Queued<'q>> {
        let range = Tile::odd::<U>(queue.context()).range(from.len());
        let kernel: &Kernel<Functor<T, U>> = &self.0.kernel;
        kernel.launch(queue, range, (from, to, seed))
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }
}

impl<T: Element, U: Element> Clone for TileTotals<T, U> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Combines the first `len` of a tile's `values`. Only the group's first work-item gets the total.
///
/// Each work-item first combines its own run of values. In each later round, fewer work-items
/// combine runs of the totals from the round before.
fn tile_total<V: Value>(
    group: &mut Group,
    tile: Tile,
    values: &Reader<V>,
    mut len: Val<u32>,
    combine: impl Fn(V, V) -> V,
) -> V {
    let mut run_len = tile.per_item;
    let mut runs = tile.group_size;
    let mut total = run_total(group, values, run_len, len, &combine);
    while runs > 1 {
        // Each run that held a value has left one total.
        len = (len + (run_len as u32 - 1)) / run_len as u32;
        run_len = runs.min(MAX_FAN_IN);
        runs /= run_len;
        let totals = group.share([total]).barrier(group);
        total = branch(
            group.local().lt(runs),
            || run_total(group, &totals, run_len, len, &combine),
            || total,
        );
    }
    total
}

/// Combines this work-item's run of `run_len` values, leaving out any past the first `len` values.
fn run_total<V: Value>(
    group: &Group,
    values: &Reader<V>,
    run_len: usize,
    len: Val<u32>,
    combine: impl Fn(V, V) -> V,
) -> V {
    let start = group.local() * run_len;
    let remaining = len.cast::<i32>() - start.cast::<i32>();
    let mut total = values.get(start);
    for k in 1..run_len {
        let exists = remaining.gt(k as i32);
        total = select(exists, combine(total, values.get(start + k)), total);
    }
    total
}
