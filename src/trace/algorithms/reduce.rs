//! Reduces a buffer to one value.
//!
//! Each pass replaces every tile with its total, until a single tile is left.

use std::fmt;

use super::pass::print_sources;
use super::scratch::Scratch;
use super::tile::Tile;
use super::totals::TileTotals;
use crate::error::{Error, Result};
use crate::pack::Unpack;
use crate::runtime::{Context, Global, GlobalOneMut, GlobalOut, Queue, Queued};
use crate::trace::{Element, Number, Sym};

/// Combines the `T`s of a buffer into one `U`. `Display` prints the source of its kernels.
///
/// The operator must be associative. It need not be commutative or have an identity, because the
/// operands keep their order. Every run on one device groups the operands in the same way, so a sum
/// of floats is exactly repeatable.
pub struct Reduce<T: Element, U: Element = T> {
    passes: Passes<T, U>,
    /// The `first` value of a `fold`.
    seed: Scratch<U>,
    /// The total, on its way to the host.
    result: Scratch<U>,
}

/// The kernels of a reduction, and the memory between them.
struct Passes<T: Element, U: Element> {
    /// Reads the input.
    first: TileTotals<T, U>,
    /// Reads the totals of the pass before.
    later: TileTotals<U, U>,
    partials: Scratch<U>,
}

impl<T: Number> Reduce<T> {
    /// Compiles a reduction that adds the elements up. Integers wrap.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn sum(context: &Context) -> Result<Self> {
        Self::new(context, |a, b| a + b)
    }
}

impl<T: Element> Reduce<T> {
    /// Traces and compiles a reduction with the operator `combine`.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context, combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>) -> Result<Self> {
        let totals = TileTotals::<T, T>::new(context, "reduce", |element| element, combine)?;
        Ok(Self::from_kernels(totals.clone(), totals))
    }
}

impl<T: Element, U: Element> Reduce<T, U> {
    /// Like [`new`](Reduce::new), but applies `change` to each element before it is combined.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn mapped(
        context: &Context,
        change: impl Fn(Sym<T>) -> Sym<U>,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        let first = TileTotals::<T, U>::new(context, "reduce_mapped", change, &combine)?;
        let later = TileTotals::<U, U>::new(context, "reduce", |total| total, &combine)?;
        Ok(Self::from_kernels(first, later))
    }

    fn from_kernels(first: TileTotals<T, U>, later: TileTotals<U, U>) -> Self {
        Self {
            passes: Passes {
                first,
                later,
                partials: Scratch::new(),
            },
            seed: Scratch::new(),
            result: Scratch::new(),
        }
    }

    /// Reduces `from` and waits for the total, which is `None` if there are no elements.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`] if there is no room for the partial totals.
    /// - [`Error::Unpack`] if the total is not a valid `U`.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn reduce(&mut self, queue: &Queue, from: Global<'_, T>) -> Result<Option<U>>
    where
        U: Unpack,
    {
        self.fetch_total(queue, None, from)
    }

    /// Reduces `first` followed by the elements of `from`, and waits for the total.
    ///
    /// `first` is combined exactly once, so it need not be an identity.
    ///
    /// # Errors
    ///
    /// Any error of [`reduce`](Self::reduce).
    pub fn fold(&mut self, queue: &Queue, first: U, from: Global<'_, T>) -> Result<U>
    where
        U: Unpack,
    {
        let total = self.fetch_total(queue, Some(&first), from)?;
        Ok(total.unwrap_or(first))
    }

    /// Queues the work that reduces `from` and stores the total in `to`. Does not wait.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if `from` is empty.
    /// - [`Error::OutOfMemory`] if there is no room for the partial totals.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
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
        self.passes.run(queue, from, to.into_out().range(..)?, None)
    }

    /// Returns the total of `seed` and `from`, or `None` if `from` is empty.
    fn fetch_total(
        &mut self,
        queue: &Queue,
        seed: Option<&U>,
        from: Global<'_, T>,
    ) -> Result<Option<U>>
    where
        U: Unpack,
    {
        if from.is_empty() {
            return Ok(None);
        }
        let result = self.result.reserve(queue, 1)?;
        let seed = self.seed.upload(queue, seed)?.map(|(view, _)| view);
        self.passes.run(queue, from, result.view_out(), seed)?;
        Ok(result.to_vec()?.pop())
    }
}

impl<T: Element, U: Element> Passes<T, U> {
    /// Queues the passes that store the total of `seed` and `from`, which is not empty, in `to[0]`.
    fn run<'q>(
        &mut self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, U>,
        seed: Option<Global<'_, U>>,
    ) -> Result<Queued<'q>> {
        let tile = Tile::odd::<U>(queue.context());
        let tiles = tile.count(from.len());
        if tiles == 1 {
            return self.first.launch(queue, from, to, seed);
        }

        // The passes write to two regions in turn. The outputs shrink, so the first two passes
        // decide how large the regions are.
        let partials = self.partials.reserve(queue, tiles + tile.count(tiles))?;
        let (mut totals, mut spare) = partials.view_mut().split_at(tiles)?;
        let output = totals.reborrow().into_out();
        let mut queued = self.first.launch(queue, from, output, None)?;
        while totals.len() > tile.len() {
            let mut next = spare.range(..tile.count(totals.len()))?;
            let output = next.reborrow().into_out();
            let pass = self.later.launch(queue, totals.view(), output, None)?;
            queued = pass.after(queued);
            spare = std::mem::replace(&mut totals, next);
        }
        let last_pass = self.later.launch(queue, totals.view(), to, seed)?;
        Ok(last_pass.after(queued))
    }
}

impl<T: Element, U: Element> fmt::Display for Reduce<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        print_sources(f, &[self.passes.first.source(), self.passes.later.source()])
    }
}

impl<T: Element, U: Element> fmt::Debug for Reduce<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reduce").finish_non_exhaustive()
    }
}
