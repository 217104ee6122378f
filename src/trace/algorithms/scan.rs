use super::reduce::{self, Totals};
use super::{Pass, Scratch, Tile, check_lengths, printable};
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalMut, GlobalOut, Kernel, Queue, Queued};
use crate::trace::{Element, Group, Number, Reader, Sym, Traced, Val, Value, repeat, select};

/// The elements, their running totals, the running totals of the tiles, and an exclusive scan's
/// first value.
type Functor<'a, T> = (
    Global<'a, T>,
    GlobalOut<'a, T>,
    Option<Global<'a, T>>,
    Option<Global<'a, T>>,
);

/// The running totals of a buffer. `Display` prints its source.
///
/// The operator must be associative, as a [`Reduce`](super::Reduce)'s must. No group waits for
/// another, which not every device allows, so the input is read twice.
pub struct Scan<T: Element> {
    totals: Totals<T, T>,
    tiles: Pass<Functor<'static, T>>,
    partials: Scratch<T>,
    seed: Scratch<T>,
}

printable!(Scan<T>: totals, tiles);

impl<T: Number> Scan<T> {
    /// Running sums. Integers wrap.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn sum(context: &Context) -> Result<Self> {
        Self::new(context, |a, b| a + b)
    }
}

impl<T: Element> Scan<T> {
    /// Traces and compiles `combine`.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::trace`].
    pub fn new(context: &Context, combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>) -> Result<Self> {
        Ok(Self {
            totals: reduce::totals::<T, T>(context, |element| element, &combine)?,
            tiles: Pass::build(context, scan_tiles::<T>(Tile::odd::<T>(context), &combine))?,
            partials: Scratch(None),
            seed: Scratch(None),
        })
    }

    /// Queues the work that makes `to[i]` the total of `from[..=i]`.
    ///
    /// # Errors
    ///
    /// If the lengths differ, memory runs out, or as for [`Kernel::launch`].
    pub fn inclusive<'q>(
        &mut self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, T>,
    ) -> Result<Queued<'q>> {
        self.run(queue, None, from, to)
    }

    /// Queues the work that makes `to[i]` the total of `first` and `from[..i]`.
    ///
    /// # Errors
    ///
    /// As for [`inclusive`](Self::inclusive).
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
        let tile = Tile::odd::<T>(queue.context());
        let levels = std::iter::successors(Some(from.len()), |&len| {
            (len > tile.len()).then(|| tile.count(len))
        });
        let room = self
            .partials
            .room(queue, 2 * levels.skip(1).sum::<usize>())?
            .view_mut();
        let (seed, sent) = self.seed.holding(queue, seed)?.unzip();
        Ok(level(
            (&self.totals, &self.tiles),
            queue,
            room,
            (from, to, None, seed),
        )?
        .after(sent))
    }
}

/// Scans the totals of the tiles, and then each tile from the total before it.
fn level<'q, T: Element>(
    passes: (&Totals<T, T>, &Pass<Functor<'static, T>>),
    queue: &'q Queue,
    room: GlobalMut<'_, T>,
    (from, to, _, seed): Functor<'_, T>,
) -> Result<Queued<'q>> {
    let tile = Tile::odd::<T>(queue.context());
    let kernel: &Kernel<Functor<T>> = &passes.1.kernel;
    let count = tile.count(from.len());
    if count <= 1 {
        return kernel.launch(queue, tile.cover(from.len()), (from, to, None, seed));
    }
    let (mut totals, room) = room.split_at(count)?;
    let (mut running, room) = room.split_at(count)?;
    let totalled = reduce::launch(passes.0, queue, (from, totals.reborrow().into_out(), None))?;
    let scanned = level(
        passes,
        queue,
        room,
        (totals.view(), running.reborrow().into_out(), None, None),
    )?;
    let last = kernel.launch(
        queue,
        tile.cover(from.len()),
        (from, to, Some(running.view()), seed),
    )?;
    Ok(last.after(scanned.after(totalled)))
}

/// What lies past the end of the input is zeros. It reaches only totals that are not stored.
fn scan_tiles<T: Element>(
    tile: Tile,
    combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>,
) -> Result<Traced<Functor<'static, T>>> {
    // Without an identity, a total comes with whether there is one.
    let after = |(any, total): (Val<bool>, Sym<T>), next| select(any, combine(total, next), next);
    let join = |left: (Val<bool>, _), (any, right)| {
        (left.0 | any, select(any, after(left, right), left.1))
    };

    Traced::<Functor<T>>::in_groups([tile.items], |(from, to, running, seed), group| {
        let from = group.stripes(from, tile.each);
        let to = group.stripes(to, tile.each);
        let exclusive = !seed.is_empty();
        let before_tile = join(
            (exclusive, seed.get(0)),
            (group.index().gt(0), running.get(group.index() - 1)),
        );

        let run = group
            .share_with(tile.each, |k| from.get(k))
            .barrier(group)
            .blocks(group);
        let values: Vec<_> = (0..tile.each).map(|k| run.get(k)).collect();
        let runs = scan_group(
            group,
            values[1..].iter().copied().fold(values[0], &combine),
            &combine,
        );
        let before = join(
            before_tile,
            (group.local().gt(0), runs.get(group.local() - 1)),
        );

        let mut total = before.1;
        for (k, &value) in values.iter().enumerate() {
            let next = if k == 0 {
                after(before, value)
            } else {
                combine(total, value)
            };
            run.set(k, select(exclusive, total, next));
            total = next;
        }
        let results = run.barrier(group).stripes(group);
        repeat(tile.each, |k| to.set(k, results.get(k)));
    })
}

/// The running totals of one value from each work-item. Each round reaches four times as far back.
fn scan_group<V: Value>(group: &mut Group, mut total: V, combine: impl Fn(V, V) -> V) -> Reader<V> {
    const RADIX: usize = 4;
    let mut totals = group.share([total]).barrier(group);
    let local = group.local();
    let mut reach = 1;
    while reach < group.size() {
        for back in (reach..group.size()).step_by(reach).take(RADIX - 1) {
            total = select(
                local.ge(back),
                combine(totals.get(local - back), total),
                total,
            );
        }
        let own = totals.stripes(group);
        own.set(0, total);
        (totals, reach) = (own.barrier(group), reach * RADIX);
    }
    totals
}
