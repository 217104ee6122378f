//! The kernel that reduces each tile of an input to one total.

use std::marker::PhantomData;

use super::Indexed;
use super::input::sealed::Sealed;
use super::pass::Pass;
use super::tile::{Run, Tile};
use crate::error::Result;
use crate::layout::Layout;
use crate::runtime::{Context, Global, GlobalOut, Queue, Queued};
use crate::trace::{Element, Sym, Trace, Traced, Val, branch};

/// The input's length and functor, the total of each tile, and an optional seed that goes before
/// each total.
type Functor<'a, F, U> = (usize, F, GlobalOut<'a, U>, Option<Global<'a, U>>);

/// Reduces each tile to one `U`.
pub(super) struct TileTotals<U> {
    pub pass: Pass,
    pub tile: Tile,
    total: PhantomData<fn() -> U>,
}

impl<U: Element> TileTotals<U> {
    /// Builds the kernel that combines `value(functor, index)` in order. `name` and `types` are
    /// those of [`Pass::build`].
    pub fn new<F: Trace>(
        context: &Context,
        (name, types): (&str, &[&Layout]),
        tile: Tile,
        value: impl Fn(&Sym<F>, Val<usize>) -> Sym<U>,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        let size = [tile.group_size];
        let traced =
            Traced::<Functor<F, U>>::in_groups(size, |(len, functor, to, seed), group| {
                // Global memory is read in stripes, which is fast. The values are then combined in
                // runs of neighbours, which keeps their order.
                let stripe = tile.compute::<U>(group, len, |_, index| value(&functor, index));
                let values = group.share_with(tile.per_item, |k| stripe[k]);
                let slots = values.barrier(group).blocks(group);
                let total = Run::new(group, tile, len).total(&slots, &combine);
                let all = group.reduce(total, |a, b| a.join(b, &combine));
                group.leader(to).for_each(|to| {
                    let seeded = || combine(seed.get(0), all.total);
                    to.set(branch(seed.is_empty(), || all.total, seeded));
                });
            })?;
        Ok(Self {
            pass: Pass::build(context, name, types, traced)?,
            tile,
            total: PhantomData,
        })
    }

    /// Like [`new`](Self::new), for the elements of a `Global<U>`.
    pub fn of_elements(
        context: &Context,
        name: &str,
        tile: Tile,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        Self::of_view::<U>(context, (name, &[U::LAYOUT]), tile, |same| same, combine)
    }

    /// Like [`new`](Self::new), for `change(element)` of each element of a `Global<T>`.
    pub fn of_view<T: Element>(
        context: &Context,
        name: (&str, &[&Layout]),
        tile: Tile,
        change: impl Fn(Sym<T>) -> Sym<U>,
        combine: impl Fn(Sym<U>, Sym<U>) -> Sym<U>,
    ) -> Result<Self> {
        // `Tile::compute` has checked the index. With a second check for each element, a GPU would
        // be limited by instructions and not by the bandwidth of its memory.
        let value = |from: &Sym<Global<T>>, index| {
            // SAFETY: the closure runs only for the indices below the input's length. The only
            // `Input` of an element type is a view, whose own length that is.
            change(unsafe { from.get_existing(index) })
        };
        Self::new::<Global<T>>(context, name, tile, value, combine)
    }

    /// Queues the work that sets `to[i]` to the total of `seed`, if any, and tile `i` of the input.
    /// The functor is given back, for a later pass.
    pub fn launch<'q, F: Trace>(
        &self,
        queue: &'q Queue,
        Indexed(len, functor): Indexed<F>,
        to: GlobalOut<'_, U>,
        seed: Option<Global<'_, U>>,
    ) -> Result<(Queued<'q>, F)> {
        let mut whole: Functor<F, U> = (len, functor, to, seed);
        let queued = self.pass.launch(queue, self.tile.range(len), &mut whole)?;
        Ok((queued, whole.1))
    }

    /// Like [`launch`](Self::launch), for a kernel from [`of_elements`](Self::of_elements).
    pub fn launch_on_elements<'q>(
        &self,
        queue: &'q Queue,
        from: Global<'_, U>,
        to: GlobalOut<'_, U>,
        seed: Option<Global<'_, U>>,
    ) -> Result<Queued<'q>> {
        Ok(self.launch(queue, from.into_indexed(), to, seed)?.0)
    }
}

impl<U> Clone for TileTotals<U> {
    fn clone(&self) -> Self {
        Self {
            pass: self.pass.clone(),
            ..*self
        }
    }
}
