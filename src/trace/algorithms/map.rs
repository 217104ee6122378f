//! Computes each element of a buffer.

use std::marker::PhantomData;

use super::pass::{Pass, impl_formatting};
use super::{Indexed, Input, check_len};
use crate::error::Result;
use crate::layout::Layout;
use crate::runtime::{Context, Global, GlobalOut, Queue, Queued};
use crate::trace::{Element, Sym, Trace, Traced, Val};

/// Computes a `U` from each `T` of a buffer, like `thrust::transform`.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let square = devcopy::trace::Map::<i32>::new(&context, |x| x * x)?;
/// let x = context.buffer_from(&[1, -2, 3])?;
/// let mut y = context.buffer(3)?;
/// square.run(&context.queue()?, x.view(), y.view_out())?;
/// assert_eq!(y.to_vec()?, [1, 4, 9]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The input may also be [`Indexed`]. `Display` prints the kernel's source.
///
/// The manual has more under [algorithms](crate::manual::algorithms).
pub struct Map<T, U = T> {
    pass: Pass,
    types: PhantomData<fn() -> (T, U)>,
}

impl<T: Element, U: Element> Map<T, U> {
    /// Traces and compiles `change`, which computes one element of the output.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context, change: impl Fn(Sym<T>) -> Sym<U>) -> Result<Self> {
        Self::build::<Global<T>>(context, T::LAYOUT, |from, index| change(from.get(index)))
    }
}

impl<F: Trace, U: Element> Map<Indexed<F>, U> {
    /// Traces and compiles `value`, which computes the element of the output at an index.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn indexed(
        context: &Context,
        value: impl Fn(&Sym<F>, Val<usize>) -> Sym<U>,
    ) -> Result<Self> {
        Self::build::<F>(context, F::LAYOUT, value)
    }
}

impl<T, U: Element> Map<T, U> {
    fn build<F: Trace>(
        context: &Context,
        input: &Layout,
        value: impl Fn(&Sym<F>, Val<usize>) -> Sym<U>,
    ) -> Result<Self> {
        let traced = Traced::<(F, GlobalOut<U>)>::new(|(functor, to)| {
            let elements = to.iter_mut().enumerate();
            elements.for_each(|(index, to)| to.set(value(&functor, index)));
        })?;
        Ok(Self {
            pass: Pass::build(context, "map", &[input, U::LAYOUT], traced)?,
            types: PhantomData,
        })
    }

    /// Queues the work that sets each element of `to` from the same position of the input.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`](crate::Error::LengthMismatch) unless `to` is as long as the input,
    /// or any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn run<'q>(
        &self,
        queue: &'q Queue,
        from: impl Input<T>,
        to: GlobalOut<'_, U>,
    ) -> Result<Queued<'q>> {
        let Indexed(len, functor) = from.into_indexed();
        check_len("the output", len, to.len())?;
        self.pass.launch(queue, len, &mut (functor, to))
    }
}

impl<T, U> Map<T, U> {
    fn passes(&self) -> [&Pass; 1] {
        [&self.pass]
    }
}

impl_formatting!(Map<T, U>);
