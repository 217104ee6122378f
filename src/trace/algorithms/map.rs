//! Applies a function to each element of a buffer.

use std::fmt;

use super::check_lengths;
use super::pass::Pass;
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalOut, Kernel, Queue, Queued};
use crate::trace::{Element, Sym, Traced};

type Functor<'a, T, U> = (Global<'a, T>, GlobalOut<'a, U>);

/// Computes a `U` from each `T` in a buffer. `Display` prints the kernel's source.
pub struct Map<T: Element, U: Element = T> {
    pass: Pass<Functor<'static, T, U>>,
}

impl<T: Element, U: Element> Map<T, U> {
    /// Traces and compiles `change`, which computes one element of the output.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`].
    pub fn new(context: &Context, change: impl Fn(Sym<T>) -> Sym<U>) -> Result<Self> {
        let traced = Traced::<Functor<T, U>>::new(|(from, to)| {
            to.iter_mut()
                .zip(from)
                .for_each(|(to, from)| to.set(change(from)));
        })?;
        Ok(Self {
            pass: Pass::build(context, "map", &[T::LAYOUT, U::LAYOUT], traced)?,
        })
    }

    /// Queues the work that sets each element of `to` from the same element of `from`.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`](crate::Error::LengthMismatch) if the views differ in length, or
    /// any error of [`Kernel::launch`].
    pub fn run<'q>(
        &self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, U>,
    ) -> Result<Queued<'q>> {
        check_lengths(from.len(), to.len())?;
        let kernel: &Kernel<Functor<T, U>> = &self.pass.kernel;
        kernel.launch(queue, from.len(), (from, to))
    }
}

impl<T: Element, U: Element> fmt::Display for Map<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.pass.source)
    }
}

impl<T: Element, U: Element> fmt::Debug for Map<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map").finish_non_exhaustive()
    }
}
