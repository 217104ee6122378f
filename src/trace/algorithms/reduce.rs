//! Reduces an input to one value.
//!
//! Each pass replaces every tile with its total, until a single tile is left.

use std::marker::PhantomData;

use super::pass::{Pass, impl_formatting};
use super::scratch::Scratch;
use super::tile::{MaxPerItem, Tile, bytes_of};
use super::totals::TileTotals;
use super::{Indexed, Input};
use crate::error::{Error, Result};
use crate::pack::Unpack;
use crate::runtime::{Context, Global, GlobalOneMut, GlobalOut, Queue, Queued};
use crate::trace::{Element, Number, Sym, Trace, Val};

/// The name of a first pass that computes its values.
const MAPPED: &str = "reduce_mapped";

/// Combines the `T`s of a buffer into one `U`, like `thrust::reduce`.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let sum = devcopy::trace::Reduce::<i32>::sum(&context)?;
/// let x = context.buffer_from(&[3, -1, 4])?;
/// assert_eq!(sum.reduce(&context.queue()?, x.view())?, Some(6));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The operator must be associative. It need not be commutative or have an identity, because the
/// operands keep their order. Every run on one device groups the operands in the same way, so a sum
/// of floats is exactly repeatable.
///
/// The input may also be [`Indexed`]. `Display` prints the source of the kernels.
///
/// The manual has more under [algorithms](crate::manual::algorithms).
pub struct Reduce<T, U = T> {
    /// Reads the input.
    first: TileTotals<U>,
    /// Reads the totals of the pass before.
    later: TileTotals<U>,
    partials: Scratch<U>,
    /// The `first` value of a `fold`.
    seed: Scratch<U>,
    /// The total, on its way to the host.
    result: Scratch<U>,
    input: PhantomData<fn() -> T>,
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
        let totals = TileTotals::of_elements(context, "reduce", tile::<T>(context), combine)?;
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
        let name = (MAPPED, &[T::LAYOUT, U::LAYOUT][..]);
        let first = TileTotals::of_view::<T>(context, name, tile::<U>(context), change, &combine)?;
        Self::starting_with(context, first, combine)
    }
}

impl<F: Trace, U: Element> Reduce<Indexed<F>, U> {
    /// Like [`new`](Reduce::new), but combines `value(functor, index)` for each index of the input.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn indexed(
        context: &Context,
        value: impl Fn(&Sym<F>, Val<usize>) -> Sym<U>,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        let name = (MAPPED, &[F::LAYOUT, U::LAYOUT][..]);
        let first = TileTotals::new::<F>(context, name, tile::<U>(context), value, &combine)?;
        Self::starting_with(context, first, combine)
    }
}

fn tile<U: Element>(context: &Context) -> Tile {
    Tile::new(context, bytes_of::<U>(), MaxPerItem { gpu: 15, cpu: 15 })
}

impl<T, U: Element> Reduce<T, U> {
    /// Adds the kernel of the later passes to that of the `first`.
    fn starting_with(
        context: &Context,
        first: TileTotals<U>,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        let later = TileTotals::of_elements(context, "reduce", first.tile, combine)?;
        Ok(Self::from_kernels(first, later))
    }

    fn from_kernels(first: TileTotals<U>, later: TileTotals<U>) -> Self {
        Self {
            first,
            later,
            partials: Scratch::new(),
            seed: Scratch::new(),
            result: Scratch::new(),
            input: PhantomData,
        }
    }

    /// Reduces `from` and waits for the total, which is `None` if the input is empty.
    ///
    /// # Errors
    ///
    /// - [`Error::OutOfMemory`] if there is no room for the partial totals.
    /// - [`Error::Unpack`] if the total is not a valid `U`.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn reduce(&self, queue: &Queue, from: impl Input<T>) -> Result<Option<U>>
    where
        U: Unpack,
    {
        self.fetch_total(queue, None, from.into_indexed())
    }

    /// Reduces `first` followed by the values of `from`, and waits for the total.
    ///
    /// `first` is combined exactly once, so it need not be an identity.
    ///
    /// # Errors
    ///
    /// Any error of [`reduce`](Self::reduce).
    pub fn fold(&self, queue: &Queue, first: U, from: impl Input<T>) -> Result<U>
    where
        U: Unpack,
    {
        let total = self.fetch_total(queue, Some(&first), from.into_indexed())?;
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
        &self,
        queue: &'q Queue,
        from: impl Input<T>,
        to: GlobalOneMut<'_, U>,
    ) -> Result<Queued<'q>> {
        let from = from.into_indexed();
        if from.0 == 0 {
            return Err(Error::Invalid(
                "an empty input has no total: use `fold`".into(),
            ));
        }
        self.run(queue, from, to.into_out().range(..)?, None)
    }

    /// Returns the total of `seed` and `from`, or `None` if `from` is empty.
    fn fetch_total(
        &self,
        queue: &Queue,
        seed: Option<&U>,
        from: Indexed<impl Trace>,
    ) -> Result<Option<U>>
    where
        U: Unpack,
    {
        if from.0 == 0 {
            return Ok(None);
        }
        let mut result = self.result.reserve(queue, 1)?;
        let seed = self.seed.store(queue, seed)?;
        self.run(queue, from, result.view_out(), seed.view())?;
        Ok(result.to_vec()?.pop())
    }

    /// Queues the passes that store the total of `seed` and `from`, which is not empty, in `to[0]`.
    fn run<'q>(
        &self,
        queue: &'q Queue,
        from: Indexed<impl Trace>,
        to: GlobalOut<'_, U>,
        seed: Option<Global<'_, U>>,
    ) -> Result<Queued<'q>> {
        let tile = self.first.tile;
        let tiles = tile.count(from.0);
        if tiles == 1 {
            return Ok(self.first.launch(queue, from, to, seed)?.0);
        }

        // The passes write to two regions in turn. The outputs shrink, so the first two passes
        // decide how large the regions are.
        let mut partials = self.partials.reserve(queue, tiles + tile.count(tiles))?;
        let (mut totals, mut spare) = partials.view_mut().split_at(tiles)?;
        let output = totals.reborrow().into_out();
        let (mut queued, _) = self.first.launch(queue, from, output, None)?;
        let later = &self.later;
        while totals.len() > tile.len() {
            let mut next = spare.range(..tile.count(totals.len()))?;
            let output = next.reborrow().into_out();
            let pass = later.launch_on_elements(queue, totals.view(), output, None)?;
            queued = pass.after(queued);
            spare = std::mem::replace(&mut totals, next);
        }
        let last_pass = later.launch_on_elements(queue, totals.view(), to, seed)?;
        Ok(last_pass.after(queued))
    }
}

impl<T, U> Reduce<T, U> {
    fn passes(&self) -> [&Pass; 2] {
        [&self.first.pass, &self.later.pass]
    }
}

impl_formatting!(Reduce<T, U>);
