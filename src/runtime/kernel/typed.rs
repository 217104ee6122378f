//! The kernels that users hold. They differ only in who promises that a launch is sound.

use std::borrow::BorrowMut;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::function::Function;
use super::{Range, Transport};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::{Queue, Queued};

/// A kernel that takes an `F`, and is safe to launch.
///
/// It outlives the borrows in `F`: keep a `Kernel<Saxpy<'static>>`, and launch it with fresh views
/// each step. Any number of threads may launch it at once, and a clone is another handle to it. On
/// CUDA, dropping the last handle waits for the device.
#[repr(transparent)]
pub struct Kernel<F>(pub(crate) UnsafeKernel<F>);

/// A kernel with preconditions. It loads safely, and each launch is `unsafe`.
///
/// Its layout, lifetimes, aliasing and ordering are checked just as a [`Kernel`]'s are.
#[repr(transparent)]
pub struct UnsafeKernel<F> {
    pub(crate) function: Arc<Function>,
    takes: PhantomData<fn() -> F>,
}

impl<F: DeviceCopy> Kernel<F> {
    /// Queues the kernel over `range`.
    ///
    /// `functor` may be an `F`, a `&mut F` or a `Box<F>`. It is packed before this returns, and
    /// then dropped or given back. Box a large one, to keep it off the stack.
    ///
    /// # Errors
    ///
    /// If the range does not suit the kernel, a view or the queue is of another context, or the
    /// group memory does not fit. Nothing runs then.
    #[inline]
    pub fn launch<'q>(
        &self,
        queue: &'q Queue,
        range: impl Into<Range>,
        functor: impl BorrowMut<F>,
    ) -> Result<Queued<'q>> {
        // SAFETY: whoever loaded the kernel vouched for every value and range.
        unsafe { self.0.launch(queue, range, functor) }
    }

    /// How the functor travels.
    pub fn transport(&self) -> Transport {
        self.0.transport()
    }
}

impl<F: DeviceCopy> UnsafeKernel<F> {
    pub(super) fn new(function: Function) -> Self {
        Self {
            function: Arc::new(function),
            takes: PhantomData,
        }
    }

    /// Like [`Kernel::launch`].
    ///
    /// # Safety
    ///
    /// What [`Kernel::functor`] asks for every value and range must hold for these.
    ///
    /// # Errors
    ///
    /// As for [`Kernel::launch`].
    #[inline]
    pub unsafe fn launch<'q>(
        &self,
        queue: &'q Queue,
        range: impl Into<Range>,
        mut functor: impl BorrowMut<F>,
    ) -> Result<Queued<'q>> {
        // SAFETY: the function was loaded for `F`, and the caller vouches for the launch.
        unsafe {
            self.function
                .launch::<F>(queue, range.into(), functor.borrow_mut())
        }
    }

    /// How the functor travels.
    pub fn transport(&self) -> Transport {
        self.function.transport
    }
}

/// A [`Kernel`] of any functor type, for a framework's cache.
///
/// `Box<dyn Any>` cannot hold a kernel whose functor borrows. This can, and ignores lifetimes.
#[derive(Clone)]
pub struct AnyKernel(Kernel<()>);

impl AnyKernel {
    /// The kernel, if its functor is `F`.
    pub fn downcast<F: DeviceCopy>(&self) -> Option<&Kernel<F>> {
        let fits = self.0.0.function.layout.identity.id() == F::LAYOUT.identity.id();
        // SAFETY: every `Kernel` is transparent over the same handle. This one was loaded for `F`,
        // lifetimes aside, and neither its code nor its promise can depend on those.
        fits.then(|| unsafe { &*std::ptr::from_ref(&self.0).cast() })
    }
}

impl<F> From<Kernel<F>> for AnyKernel {
    fn from(kernel: Kernel<F>) -> Self {
        Self(Kernel(UnsafeKernel {
            function: kernel.0.function,
            takes: PhantomData,
        }))
    }
}

impl<F> Clone for UnsafeKernel<F> {
    fn clone(&self) -> Self {
        Self {
            function: Arc::clone(&self.function),
            takes: PhantomData,
        }
    }
}

impl<F> Clone for Kernel<F> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}, {})",
            self.name,
            self.layout.identity.path(),
            self.transport
        )
    }
}

impl<F> fmt::Debug for UnsafeKernel<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("UnsafeKernel").field(&self.function).finish()
    }
}

impl<F> fmt::Debug for Kernel<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.0.function).finish()
    }
}

impl fmt::Debug for AnyKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyKernel")
            .field(&self.0.0.function)
            .finish()
    }
}
