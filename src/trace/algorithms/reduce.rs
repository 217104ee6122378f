use super::{Pass, Scratch, Tile, printable};
use crate::error::{Error, Result};
use crate::pack::Unpack;
use crate::runtime::{Context, Global, GlobalOneMut, GlobalOut, Kernel, Queue, Queued};
use crate::trace::{Element, Group, Number, Reader, Sym, Traced, Val, Value, branch, select};

/// The elements, the total of each tile, and what goes before each total, if anything.
type Functor<'a, T, U> = (Global<'a, T>, GlobalOut<'a, U>, Option<Global<'a, U>>);

/// Combines the `T`s of a buffer into one `U`. `Display` prints its source.
///
/// The operator must be associative. It need not be commutative or have an identity: operands keep
/// their order. They are grouped alike in every run on one device, so float sums repeat exactly.
pub struct Reduce<T: Element, U: Element = T> {
    first: Totals<T, U>,
    later: Totals<U, U>,
    partials: Scratch<U>,
    seed: Scratch<U>,
    result: Scratch<U>,
}

printable!(Reduce<T, U>: first, later);

impl<T: Number> Reduce<T> {
    /// Adds the elements up. Integers wrap.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn sum(context: &Context) -> Result<Self> {
        Self::new(context, |a, b| a + b)
    }
}

impl<T: Element> Reduce<T> {
    /// Traces and compiles `combine`.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::trace`].
    pub fn new(context: &Context, combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>) -> Result<Self> {
        let later = totals::<T, T>(context, |element| element, combine)?;
        Ok(Self::of(
            Pass {
                kernel: later.kernel.clone(),
                source: later.source.clone(),
            },
            later,
        ))
    }
}

impl<T: Element, U: Element> Reduce<T, U> {
    /// Like [`new`](Reduce::new), but combines what `change` makes of each element.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn mapped(
        context: &Context,
        change: impl Fn(Sym<T>) -> Sym<U>,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        let first = totals::<T, U>(context, change, &combine)?;
        Ok(Self::of(
            first,
            totals::<U, U>(context, |element| element, combine)?,
        ))
    }

    fn of(first: Totals<T, U>, later: Totals<U, U>) -> Self {
        Self {
            first,
            later,
            partials: Scratch(None),
            seed: Scratch(None),
            result: Scratch(None),
        }
    }

    /// Waits for the total, which is `None` if there are no elements.
    ///
    /// # Errors
    ///
    /// If memory runs out, or as for [`Kernel::launch`].
    pub fn reduce(&mut self, queue: &Queue, from: Global<'_, T>) -> Result<Option<U>>
    where
        U: Unpack,
    {
        self.fetch(queue, None, from)
    }

    /// Waits for the total of `first` and then the elements. `first` counts once, so it need be no
    /// identity.
    ///
    /// # Errors
    ///
    /// As for [`reduce`](Self::reduce).
    pub fn fold(&mut self, queue: &Queue, first: U, from: Global<'_, T>) -> Result<U>
    where
        U: Unpack,
    {
        Ok(self.fetch(queue, Some(&first), from)?.unwrap_or(first))
    }

    /// Queues the work, and leaves the total on the device.
    ///
    /// # Errors
    ///
    /// If there are no elements, or as for [`reduce`](Self::reduce).
    pub fn reduce_into<'q>(
        &mut self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOneMut<'_, U>,
    ) -> Result<Queued<'q>> {
        if from.is_empty() {
            return Err(Error::Invalid(
                "an empty buffer has no total: use `fold`".into(),
            ));
        }
        let passes = (&self.first, &self.later);
        run(
            queue,
            passes,
            &mut self.partials,
            (from, to.into_out().range(..)?, None),
        )
    }

    fn fetch(&mut self, queue: &Queue, seed: Option<&U>, from: Global<'_, T>) -> Result<Option<U>>
    where
        U: Unpack,
    {
        if from.is_empty() {
            return Ok(None);
        }
        let result = self.result.room(queue, 1)?;
        let (seed, _) = self.seed.holding(queue, seed)?.unzip();
        let passes = (&self.first, &self.later);
        run(
            queue,
            passes,
            &mut self.partials,
            (from, result.view_out(), seed),
        )?;
        Ok(result.to_vec()?.pop())
    }
}

/// Each pass leaves one total for each tile, until one tile is left.
fn run<'q, T: Element, U: Element>(
    queue: &'q Queue,
    (first, later): (&Totals<T, U>, &Totals<U, U>),
    partials: &mut Scratch<U>,
    (from, to, seed): Functor<'_, T, U>,
) -> Result<Queued<'q>> {
    let tile = Tile::odd::<U>(queue.context());
    let len = tile.count(from.len());
    if len == 1 {
        return launch(first, queue, (from, to, seed));
    }
    let room = partials.room(queue, len + tile.count(len))?;
    let (mut totals, mut spare) = room.view_mut().split_at(len)?;
    let mut queued = launch(first, queue, (from, totals.reborrow().into_out(), None))?;
    while totals.len() > tile.len() {
        let mut next = spare.range(..tile.count(totals.len()))?;
        queued = launch(
            later,
            queue,
            (totals.view(), next.reborrow().into_out(), None),
        )?
        .after(queued);
        (totals, spare) = (next, totals);
    }
    Ok(launch(later, queue, (totals.view(), to, seed))?.after(queued))
}

/// The kernel that leaves the total of each tile.
pub(super) type Totals<T, U> = Pass<Functor<'static, T, U>>;

pub(super) fn launch<'q, T: Element, U: Element>(
    totals: &Totals<T, U>,
    queue: &'q Queue,
    functor: Functor<'_, T, U>,
) -> Result<Queued<'q>> {
    let kernel: &Kernel<Functor<T, U>> = &totals.kernel;
    kernel.launch(
        queue,
        Tile::odd::<U>(queue.context()).cover(functor.0.len()),
        functor,
    )
}

pub(super) fn totals<T: Element, U: Element>(
    context: &Context,
    change: impl Fn(Sym<T>) -> Sym<U>,
    combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
) -> Result<Totals<T, U>> {
    const FAN_IN: usize = 16;
    let tile = Tile::odd::<U>(context);
    let traced = Traced::<Functor<T, U>>::in_groups([tile.items], |(from, to, seed), group| {
        let mut len = from
            .len()
            .saturating_sub(group.index() * tile.len())
            .min(tile.len())
            .cast::<u32>();
        // Memory is read in stripes, which is fast, and combined in runs, which keeps the order.
        let own = group.stripes(from, tile.each);
        let values = group
            .share_with(tile.each, |k| change(own.get(k)))
            .barrier(group);
        let mut total = run_total(group, &values, tile.each, len, &combine);
        let mut run = tile.each;
        let mut runs = tile.items;
        while runs > 1 {
            len = (len + (run as u32 - 1)) / run as u32;
            run = runs.min(FAN_IN);
            runs /= run;
            let totals = group.share([total]).barrier(group);
            total = branch(
                group.local().lt(runs),
                || run_total(group, &totals, run, len, &combine),
                || total,
            );
        }
        group.leader(to).for_each(|to| {
            to.set(branch(
                seed.is_empty(),
                || total,
                || combine(seed.get(0), total),
            ))
        });
    });
    Pass::build(context, traced)
}

/// Combines this work-item's `run` neighbours among the first `len` values.
fn run_total<V: Value>(
    group: &Group,
    values: &Reader<V>,
    run: usize,
    len: Val<u32>,
    combine: impl Fn(V, V) -> V,
) -> V {
    let start = group.local() * run;
    let left = len.cast::<i32>() - start.cast::<i32>();
    (1..run).fold(values.get(start), |total, k| {
        select(
            left.gt(k as i32),
            combine(total, values.get(start + k)),
            total,
        )
    })
}
