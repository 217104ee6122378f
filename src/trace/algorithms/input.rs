//! What an algorithm reads: the elements of a view, or values that are computed from any functor.

use crate::runtime::Global;
use crate::trace::{Element, Trace};

/// An algorithm's input whose values are computed, like a `thrust::transform_iterator` over a
/// counting iterator. It holds the number of values, and a functor (a struct or tuple of
/// arguments).
///
/// An algorithm's constructor `indexed` takes a closure that makes a value from the functor's
/// symbol and an index. The functor may hold several views and run-time parameters.
///
/// ```
/// use devcopy::trace::{Indexed, Map};
///
/// let context = devcopy::Context::new()?;
/// let ramp = Map::<Indexed<(usize,)>, usize>::indexed(&context, |&(step,), i| i * step)?;
/// let mut y = context.buffer(3)?;
/// ramp.run(&context.queue()?, Indexed(3, (10,)), y.view_out())?;
/// assert_eq!(y.to_vec()?, [0, 10, 20]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [algorithms](crate::manual::algorithms).
#[derive(Clone, Copy, Debug)]
pub struct Indexed<F>(pub usize, pub F);

/// The input of an algorithm over `T`: a `Global<T>` if `T` is an element, or else the [`Indexed`]
/// that `T` is.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the input of an algorithm over `{T}`",
    note = "pass `buffer.view()`, or `Indexed(len, functor)` if the algorithm was made by `indexed`"
)]
pub trait Input<T>: sealed::Sealed<T> {}

impl<T: Element> Input<T> for Global<'_, T> {}
impl<F: Trace> Input<Self> for Indexed<F> {}

pub(super) mod sealed {
    use super::{Element, Global, Indexed, Trace};

    /// Without the parameter `T`, another crate could implement `Input<TheirType>` for a view,
    /// and so give an algorithm a functor of the wrong type.
    pub trait Sealed<T> {
        type Functor: Trace;

        fn into_indexed(self) -> Indexed<Self::Functor>;
    }

    impl<T: Element> Sealed<T> for Global<'_, T> {
        type Functor = Self;

        fn into_indexed(self) -> Indexed<Self> {
            Indexed(self.len(), self)
        }
    }

    impl<F: Trace> Sealed<Self> for Indexed<F> {
        type Functor = F;

        fn into_indexed(self) -> Self {
            self
        }
    }
}
