//! Traces a closure into an [`UnsafeKernel`].

use std::fmt;

use super::{Group, Sym, Trace, Traced};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::{Context, Options, UnsafeKernel};

/// A [`Traced`] whose unchecked accesses are sound for some launches only. It builds an
/// [`UnsafeKernel`].
///
/// In this trace the conditions of `get_unchecked` and `set_unchecked` need not hold for every
/// functor value and range. The caller of each launch promises that they hold for that launch, and
/// has nothing else to promise.
///
/// ```
/// use devcopy::{Global, GlobalMut, trace::UnsafeTraced};
///
/// type Permute<'a> = (Global<'a, f32>, Global<'a, u32>, GlobalMut<'a, f32>);
///
/// let traced = UnsafeTraced::<Permute>::new(|(from, targets, to)| {
///     from.iter().zip(targets).for_each(|(x, target)| {
///         // SAFETY: each launch promises that the targets differ, and are indices of `to`.
///         unsafe { to.set_unchecked(target, x) }
///     });
/// })?;
/// assert!(traced.named("permute").to_string().contains("DEVCOPY_KERNEL(permute)"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// It never builds a [`Kernel`](crate::Kernel):
///
/// ```compile_fail,E0308
/// use devcopy::{Context, GlobalMut, Kernel, trace::UnsafeTraced};
///
/// let kernel: Kernel<GlobalMut<u32>> = UnsafeTraced::new(|_| {})?.build(&Context::new()?)?;
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [kernels in Rust](crate::manual::kernels_in_rust).
pub struct UnsafeTraced<F>(Traced<F>);

impl<F: DeviceCopy> UnsafeTraced<F> {
    /// See [`Traced::new`].
    ///
    /// # Errors
    ///
    /// Those of [`Traced::new`].
    #[track_caller]
    pub fn new(body: impl FnOnce(Sym<F>)) -> Result<Self>
    where
        F: Trace,
    {
        Traced::new(body).map(Self)
    }

    /// See [`Traced::in_groups`].
    ///
    /// # Errors
    ///
    /// Those of [`Traced::in_groups`].
    #[track_caller]
    pub fn in_groups<const N: usize>(
        size: [usize; N],
        body: impl FnOnce(Sym<F>, &mut Group),
    ) -> Result<Self>
    where
        F: Trace,
    {
        Traced::in_groups(size, body).map(Self)
    }

    /// See [`Traced::named`].
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self(self.0.named(name))
    }

    /// See [`Traced::fast_math`].
    #[must_use]
    pub fn fast_math(self) -> Self {
        Self(self.0.fast_math())
    }

    /// See [`Traced::staged`].
    #[must_use]
    pub fn staged(self) -> Self {
        Self(self.0.staged())
    }

    /// See [`Traced::options`].
    pub fn options(&self) -> Options {
        self.0.options()
    }

    /// Compiles the source for the devices of `context`.
    ///
    /// # Errors
    ///
    /// Those of [`Traced::build`].
    pub fn build(&self, context: &Context) -> Result<UnsafeKernel<F>> {
        self.0.build(context).map(|kernel| kernel.0)
    }
}

impl<F: DeviceCopy> UnsafeKernel<F> {
    /// Traces and compiles a kernel that is written in Rust, and whose unchecked accesses are sound
    /// for some launches only.
    ///
    /// This is short for [`UnsafeTraced::new`] followed by [`UnsafeTraced::build`].
    ///
    /// # Errors
    ///
    /// Those of [`Kernel::trace`](crate::Kernel::trace).
    #[track_caller]
    pub fn trace(context: &Context, body: impl FnOnce(Sym<F>)) -> Result<Self>
    where
        F: Trace,
    {
        UnsafeTraced::new(body)?.build(context)
    }

    /// Like [`trace`](Self::trace), for a kernel whose groups have a fixed size.
    ///
    /// # Errors
    ///
    /// Those of [`Kernel::trace_in_groups`](crate::Kernel::trace_in_groups).
    #[track_caller]
    pub fn trace_in_groups<const N: usize>(
        context: &Context,
        size: [usize; N],
        body: impl FnOnce(Sym<F>, &mut Group),
    ) -> Result<Self>
    where
        F: Trace,
    {
        UnsafeTraced::in_groups(size, body)?.build(context)
    }
}

impl<F> fmt::Display for UnsafeTraced<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<F> fmt::Debug for UnsafeTraced<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UnsafeTraced").field(&self.0).finish()
    }
}
