//! Writes elements of any type to indices that only the device knows.
//!
//! No atomic can store a wide element whole. So the writers first compete for each element of the
//! output with an atomic maximum, and each element then fetches the value of its winner.

use std::marker::PhantomData;

use super::check_len;
use super::pass::{Pass, impl_formatting};
use super::scratch::Scratch;
use crate::error::Result;
use crate::runtime::{Context, Global, GlobalMut, GlobalOut, Queue, Queued};
use crate::trace::{Element, Integer, Traced, when};

/// The indices, and for each element of the output the position of its winner plus 1, or else 0.
type Claim<'a, I> = (Global<'a, I>, GlobalMut<'a, u32>);
/// The values, the winners and the output.
type Fetch<'a, T> = (Global<'a, T>, Global<'a, u32>, GlobalOut<'a, T>);

/// The most values whose positions the winners can tell apart.
const MAX_CHUNK_LEN: usize = u32::MAX as usize;

/// Stores each `T` of a buffer at a given index of type `I`, like `thrust::scatter`.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let scatter = devcopy::trace::Scatter::<i32>::new(&context)?;
/// let from = context.buffer_from(&[10, 20])?;
/// let indices = context.buffer_from(&[2, 0])?;
/// let mut to = context.buffer(3)?;
/// scatter.run(&context.queue()?, from.view(), indices.view(), to.view_out())?;
/// assert_eq!(to.to_vec()?, [20, 0, 10]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The result is that of the loop `for i in 0..len { to[indices[i]] = from[i] }`: of several values
/// for one index, the last is stored, and it is stored whole. An index that is out of range is
/// skipped. A run takes time, and four bytes of scratch memory, for each element of the output.
///
/// `Display` prints the source of the kernels. The manual has more under
/// [algorithms](crate::manual::algorithms).
pub struct Scatter<T, I = usize> {
    claim: Pass,
    fetch: Pass,
    winners: Scratch<u32>,
    types: PhantomData<fn() -> (T, I)>,
}

impl<T: Element, I: Integer> Scatter<T, I> {
    /// Compiles the scatter.
    ///
    /// # Errors
    ///
    /// Any error of [`Kernel::trace`](crate::Kernel::trace).
    pub fn new(context: &Context) -> Result<Self> {
        let claim = Traced::<Claim<I>>::new(|(indices, winners)| {
            let winners = winners.into_atomic();
            indices.iter().enumerate().for_each(|(position, index)| {
                winners.fetch_max(index, position.cast::<u32>() + 1);
            });
        })?;
        let fetch = Traced::<Fetch<T>>::new(|(from, winners, to)| {
            to.iter_mut().zip(winners).for_each(|(to, winner)| {
                when(winner.ne(0), || to.set(from.get(winner - 1)));
            });
        })?;
        Ok(Self {
            claim: Pass::build(context, "scatter_claim", &[I::LAYOUT], claim)?,
            fetch: Pass::build(context, "scatter_fetch", &[T::LAYOUT], fetch)?,
            winners: Scratch::new(),
            types: PhantomData,
        })
    }

    /// Queues the work that stores each `from[i]` in `to[indices[i]]`.
    ///
    /// # Errors
    ///
    /// - [`Error::LengthMismatch`](crate::Error::LengthMismatch) unless each value has one index.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room for scratch memory.
    /// - Any error of [`Kernel::launch`](crate::Kernel::launch).
    pub fn run<'q>(
        &self,
        queue: &'q Queue,
        from: Global<'_, T>,
        indices: Global<'_, I>,
        mut to: GlobalOut<'_, T>,
    ) -> Result<Queued<'q>> {
        check_len("the list of indices", from.len(), indices.len())?;
        let mut winners = self.winners.reserve(queue, to.len())?;
        let mut winners = winners.view_mut().range(..to.len())?;
        let mut run_chunk = |start: usize| -> Result<_> {
            let chunk = start..from.len().min(start + MAX_CHUNK_LEN);
            let cleared = queue.fill(winners.reborrow(), &0)?;
            let mut functor: Claim<I> = (indices.range(chunk.clone())?, winners.reborrow());
            let claimed = self.claim.launch(queue, chunk.len(), &mut functor)?;
            let mut functor: Fetch<T> = (from.range(chunk)?, winners.view(), to.reborrow());
            let fetched = self.fetch.launch(queue, winners.len(), &mut functor)?;
            Ok(fetched.after(claimed.after(cleared)))
        };
        let mut queued = run_chunk(0)?;
        for start in (MAX_CHUNK_LEN..from.len()).step_by(MAX_CHUNK_LEN) {
            queued = run_chunk(start)?.after(queued);
        }
        Ok(queued)
    }
}

impl<T, I> Scatter<T, I> {
    fn passes(&self) -> [&Pass; 2] {
        [&self.claim, &self.fetch]
    }
}

impl_formatting!(Scatter<T, I>);
