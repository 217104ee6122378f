use super::{Pass, check_lengths, printable};
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalOut, Queue, Queued};
use crate::trace::{Element, Sym, Traced};

type Functor<'a, T, U> = (Global<'a, T>, GlobalOut<'a, U>);

/// Makes a `U` of each `T` in a buffer. `Display` prints its source.
pub struct Map<T: Element, U: Element = T> {
    pass: Pass<Functor<'static, T, U>>,
}

printable!(Map<T, U>: pass);

impl<T: Element, U: Element> Map<T, U> {
    /// Traces and compiles `change`.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context, change: impl Fn(Sym<T>) -> Sym<U>) -> Result<Self> {
        let traced = Traced::<Functor<T, U>>::new(|(from, to)| {
            to.iter_mut()
                .zip(from)
                .for_each(|(to, from)| to.set(change(from)));
        });
        Ok(Self {
            pass: Pass::build(context, traced)?,
        })
    }

    /// Queues the work.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or as for [`Kernel::launch`](crate::Kernel::launch).
    pub fn run<'q>(
        &self,
        queue: &'q Queue,
        from: Global<'_, T>,
        to: GlobalOut<'_, U>,
    ) -> Result<Queued<'q>> {
        check_lengths(from.len(), to.len())?;
        let kernel: &crate::Kernel<Functor<T, U>> = &self.pass.kernel;
        kernel.launch(queue, from.len(), (from, to))
    }
}
