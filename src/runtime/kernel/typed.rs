//! The public kernel types. `Kernel` and `UnsafeKernel` differ only in who promises that a launch
//! is sound.

use std::borrow::BorrowMut;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::error::Result;
use crate::layout::{DeviceCopy, Layout};
use crate::runtime::context::Context;
use crate::runtime::observe::{self, Operation, shown};
use crate::runtime::queue::{Queue, Queued};
use crate::runtime::submission::{Function, LaunchConfig, Range, SourceText, Transport, obstacle};

/// A loaded kernel (a `__global__` function) that takes the arguments `F`, and is safe to launch.
///
/// `F` is the *functor*: the one struct or tuple that holds all the arguments.
/// [`launch`](Self::launch) stands in for `<<<...>>>`, but counts work-items (threads), not blocks.
///
/// ```
/// use devcopy::{Context, DeviceCopy, GlobalMut, Kernel};
///
/// #[derive(DeviceCopy)]
/// #[repr(C)]
/// struct Scale<'a> {
///     x: GlobalMut<'a, f32>,
///     factor: f32,
/// }
///
/// let source = "DEVCOPY_KERNEL(scale) {
///     DEVCOPY_FUNCTOR(f);
///     if (global_id(0) < f->x.len) f->x.ptr[global_id(0)] *= f->factor;
/// }";
/// let context = Context::new()?;
/// // SAFETY: each work-item writes only its own element, in bounds.
/// let scale = unsafe { Kernel::<Scale>::functor(&context, source, "scale") }?;
/// assert!(scale.attributes().max_group_size >= 1);
///
/// let mut x = context.buffer_from(&[1.0, 2.0])?;
/// scale.launch(&context.queue()?, x.len(), Scale { x: x.view_mut(), factor: 3.0 })?;
/// assert_eq!(x.to_vec()?, [3.0, 6.0]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// | You have | Load it with |
/// |---|---|
/// | C that is written with `DEVCOPY_KERNEL`, as above | [`functor`](Self::functor) |
/// | CUDA C++ or OpenCL C with ordinary parameters | [`existing`](Self::existing) |
/// | PTX, a cubin, a fatbin or an OpenCL binary | [`binary`](Self::binary) |
/// | a Rust closure | `trace`, with the feature of that name |
///
/// Loading C is `unsafe`, because you promise that the kernel is sound for every functor and range.
/// If the kernel has preconditions, load an [`UnsafeKernel`] instead.
///
/// A kernel outlives the borrows in `F`: keep a `Kernel<Scale<'static>>`, and launch it with fresh
/// views each time. Any number of threads may launch it at once, and a clone is another handle to
/// it. On CUDA, dropping the last handle waits for the device.
///
/// The manual has more in the [guide](crate::manual::guide).
#[repr(transparent)]
pub struct Kernel<F>(pub(crate) UnsafeKernel<F>);

/// A loaded kernel that is sound only for some arguments or ranges. Loading its source is safe, and
/// each launch is `unsafe`.
///
/// Most existing CUDA kernels are of this kind, because they trust a length or the size of the
/// grid. Layouts, lifetimes, aliasing and ordering are checked just as for a [`Kernel`].
///
/// ```
/// use devcopy::{Context, Dialect, GlobalMut, LaunchConfig, UnsafeKernel};
///
/// let context = Context::new()?;
/// let source = match context.device().dialect() {
///     Dialect::Cuda => "__global__ void set(int *out, int value) { *out = value; }",
///     Dialect::OpenCl => "kernel void set(global int *out, int value) { *out = value; }",
/// };
/// let set = UnsafeKernel::<(GlobalMut<i32>, i32)>::existing(&context, source, "set")?;
///
/// let queue = context.queue()?;
/// let mut out = context.buffer(1)?;
/// // SAFETY: one work-item writes the one element.
/// unsafe { set.launch(&queue, LaunchConfig::grid(1, 1), (out.view_mut(), 7)) }?;
/// assert_eq!(out.to_vec()?, [7]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [existing kernels](crate::manual::existing_kernels).
#[repr(transparent)]
pub struct UnsafeKernel<F> {
    pub(crate) function: Arc<Function>,
    takes: PhantomData<fn() -> F>,
}

impl<F: DeviceCopy> Kernel<F> {
    /// Queues a kernel that is written in Rust over the [range](Self::range_for) that covers the
    /// views which it iterates. Takes `functor` as [`launch`](Self::launch) does.
    ///
    /// # Errors
    ///
    /// Those of [`range_for`](Self::range_for) and of [`launch`](Self::launch).
    #[inline]
    pub fn run<'q>(&self, queue: &'q Queue, mut functor: impl BorrowMut<F>) -> Result<Queued<'q>> {
        let functor: &mut F = functor.borrow_mut();
        self.launch(queue, self.range_for(functor)?, functor)
    }

    /// The range over which a kernel that is written in Rust does all its work for `functor`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid), for every functor, if the kernel is not written
    /// in Rust, or the host cannot tell how far one of the kernel's iterations goes.
    #[inline]
    pub fn range_for(&self, functor: &F) -> Result<Range> {
        self.0.range_for(functor)
    }

    /// Queues the kernel over `range`.
    ///
    /// `functor` may be an `F`, a `&mut F` or a `Box<F>`. The functor is packed before this method
    /// returns. An owned functor is then dropped, and a borrowed functor is left unchanged. Box a
    /// large functor to keep it off the stack.
    ///
    /// # Errors
    ///
    /// Nothing runs after any of these:
    ///
    /// - [`Error::Foreign`](crate::Error::Foreign) if a view or the queue is of another context, or
    ///   a view is of memory that is private to another device.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if the range, the group memory or a view
    ///   behind a `constant` pointer is too large, or if the device cannot hold all groups of a
    ///   [cooperative](crate::KernelAttributes::is_cooperative) kernel at once.
    /// - [`Error::Invalid`](crate::Error::Invalid) if the range does not suit the kernel's groups.
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if the kernel cannot reach a view of an
    ///   OpenCL buffer object.
    /// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if there is no room to stage the
    ///   functor.
    ///
    /// A kernel in Rust that prints or asserts is waited for, and may then give
    /// [`Error::Assertion`](crate::Error::Assertion).
    #[inline]
    pub fn launch<'q>(
        &self,
        queue: &'q Queue,
        range: impl Into<Range>,
        mut functor: impl BorrowMut<F>,
    ) -> Result<Queued<'q>> {
        let functor: &mut F = functor.borrow_mut();
        // SAFETY: the function was loaded for `F`, and whoever loaded it vouched for every value
        // and range.
        unsafe { self.0.function.launch(queue.inner(), range, functor) }.map(Queued)
    }

    /// How the functor reaches the kernel.
    pub fn transport(&self) -> Transport {
        self.0.transport()
    }
}

impl<F> Kernel<F> {
    /// The name that errors call the kernel. It is the name that the kernel was loaded by.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The whole text that the compiler was given, with all generated declarations. Included files
    /// are not part of it. `None` for a kernel from a binary.
    pub fn source(&self) -> Option<String> {
        self.0.source()
    }
}

impl<F> UnsafeKernel<F> {
    /// See [`Kernel::name`].
    pub fn name(&self) -> &str {
        &self.function.name
    }

    /// See [`Kernel::source`].
    pub fn source(&self) -> Option<String> {
        self.function.module.source.as_ref().map(SourceText::whole)
    }
}

impl<F: DeviceCopy> UnsafeKernel<F> {
    /// Makes the kernel `name` of the function that `load` returns. An error names the kernel.
    pub(super) fn load(
        context: &Context,
        name: &str,
        load: impl FnOnce() -> Result<Function>,
    ) -> Result<Self> {
        let _operation = load_span(context, name, F::LAYOUT);
        Ok(Self {
            function: Arc::new(load().map_err(|error| error.in_kernel(name))?),
            takes: PhantomData,
        })
    }

    /// Queues the kernel over `range`, and takes `functor` as [`Kernel::launch`] does.
    ///
    /// `range` may be a [`LaunchConfig`], which also chooses the size of a group, a global offset
    /// or a cooperative launch.
    ///
    /// # Safety
    ///
    /// The requirements that [`Kernel::functor`] states for every functor and range must hold for
    /// this functor and this range, with its groups and its offset. For a kernel in Rust, only the
    /// conditions of its unchecked accesses are left to promise.
    ///
    /// # Errors
    ///
    /// Those of [`Kernel::launch`], and for a [`LaunchConfig`]:
    ///
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if the group or the offset is too large, or
    ///   the device cannot hold all groups of a cooperative launch at once.
    /// - [`Error::Invalid`](crate::Error::Invalid) if the group is empty, is not the kernel's fixed
    ///   group, or does not divide the range of an existing kernel.
    /// - [`Error::Unsupported`](crate::Error::Unsupported) for an offset on CUDA or for a functor
    ///   kernel, and for a cooperative launch on OpenCL.
    #[inline]
    pub unsafe fn launch<'q>(
        &self,
        queue: &'q Queue,
        range: impl Into<LaunchConfig>,
        mut functor: impl BorrowMut<F>,
    ) -> Result<Queued<'q>> {
        let functor: &mut F = functor.borrow_mut();
        queue.inner().forbid_replay(obstacle::UNSAFE_LAUNCH);
        // SAFETY: the function was loaded for `F`, and the caller vouches for the launch.
        unsafe { self.function.launch(queue.inner(), range, functor) }.map(Queued)
    }

    /// See [`Kernel::range_for`].
    ///
    /// # Errors
    ///
    /// Those of [`Kernel::range_for`].
    #[inline]
    pub fn range_for(&self, functor: &F) -> Result<Range> {
        self.function.range_for(functor)
    }

    /// How the functor reaches the kernel.
    pub fn transport(&self) -> Transport {
        self.function.transport
    }
}

fn load_span(context: &Context, name: &str, functor: &Layout) -> Operation {
    observe::span!(
        DEBUG,
        "load",
        kernel = name,
        functor = functor.identity.path(),
        device = shown(context.device()),
    )
}

/// A [`Kernel`] whose functor type is erased, so that one collection can hold kernels of many
/// types.
///
/// Use it if [`KernelCache`](crate::KernelCache) does not suit your framework. `Box<dyn Any>`
/// cannot hold a kernel whose functor borrows. `AnyKernel` can, because it ignores lifetimes.
///
/// ```
/// use devcopy::{AnyKernel, Context, GlobalMut, Kernel};
///
/// let source = "DEVCOPY_KERNEL(idle) { DEVCOPY_FUNCTOR(f); }";
/// // SAFETY: the kernel does nothing.
/// let kernel = unsafe { Kernel::<GlobalMut<f32>>::functor(&Context::new()?, source, "idle") }?;
/// let any = AnyKernel::from(kernel);
/// assert!(any.downcast::<GlobalMut<f32>>().is_some());
/// assert!(any.downcast::<GlobalMut<u32>>().is_none());
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [frameworks](crate::manual::frameworks).
#[derive(Clone)]
pub struct AnyKernel(Kernel<()>);

impl AnyKernel {
    /// See [`Kernel::name`].
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The kernel, if its functor is `F`.
    pub fn downcast<F: DeviceCopy>(&self) -> Option<&Kernel<F>> {
        let fits = self.0.0.function.layout.identity.id() == F::LAYOUT.identity.id();
        // SAFETY: every `Kernel` is transparent over the same handle. This kernel was loaded for
        // `F`, lifetimes aside, and neither its code nor its loader's promise can depend on
        // lifetimes.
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
