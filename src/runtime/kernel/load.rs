//! The constructors of [`Kernel`] and [`UnsafeKernel`]. The `program` module does their work.

use super::{Kernel, UnsafeKernel};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::context::Context;
use crate::runtime::program::Options;
use crate::runtime::program::{load_binary, load_existing, load_functor};

impl<F: DeviceCopy> Kernel<F> {
    /// Builds `source` for the functor `F`, and takes the kernel that `DEVCOPY_KERNEL(name)`
    /// begins.
    ///
    /// Ranges have one dimension, and exactly their work-items run the body.
    ///
    /// # Safety
    ///
    /// For *every* value of `F` and *every* such range, the kernel must
    ///
    /// - touch only the elements of its views, write only through those that allow it, and not
    ///   read through a [`GlobalOut`](crate::GlobalOut);
    /// - be free of data races, and not read group memory before it is written;
    /// - leave valid values in what it writes, if other kernels rely on that; and
    /// - do nothing else that its language leaves undefined.
    ///
    /// That must hold whatever valid elements the views hold when it runs, and whatever the ignored
    /// fields hold. If it holds only for some values or ranges, load an [`UnsafeKernel`].
    ///
    /// # Errors
    ///
    /// If the source does not build or has no such kernel, or `F` is past a
    /// [`Limit`](crate::Limit).
    pub unsafe fn functor(context: &Context, source: &str, name: &str) -> Result<Self> {
        // SAFETY: the default options allow the ranges that the caller has thought of.
        unsafe { Self::functor_with(context, source, name, &Options::new()) }
    }

    /// Like [`functor`](Self::functor), with options.
    ///
    /// # Safety
    ///
    /// As for [`functor`](Self::functor), for every range of the dimensions and the group size in
    /// `options`. A kernel with barriers needs a fixed group size.
    ///
    /// # Errors
    ///
    /// As for [`functor`](Self::functor), or if the device cannot run such groups.
    pub unsafe fn functor_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        UnsafeKernel::functor_with(context, source, name, options).map(Self)
    }
}

impl<F: DeviceCopy> UnsafeKernel<F> {
    /// Like [`Kernel::functor`], but promises nothing yet.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn functor(context: &Context, source: &str, name: &str) -> Result<Self> {
        Self::functor_with(context, source, name, &Options::new())
    }

    /// Like [`Kernel::functor_with`], but promises nothing yet.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn functor_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        load_functor(context, F::LAYOUT, source, name, options).map(Self::new)
    }
}

impl<A: DeviceCopy> Kernel<A> {
    /// Builds `source` as it is, and takes its kernel `name`, whose parameters are the fields of
    /// `A`.
    ///
    /// `A` is a struct or a tuple. The device compiler confirms each parameter and the layout of
    /// every struct in them. On CUDA, `name` may be like `sim::advance<float>`. Ranges have one
    /// dimension, and exactly their work-items run, in groups of any size.
    ///
    /// ```no_run
    /// use devcopy::{Context, DeviceCopy, GlobalArrayMut, Kernel};
    ///
    /// #[derive(DeviceCopy)]
    /// #[repr(C)]
    /// struct Scale<'a> {
    ///     values: GlobalArrayMut<'a, f32, 3>,
    ///     factor: f32,
    /// }
    ///
    /// let source = "kernel void scale(global float *values, float factor) {
    ///     if (get_global_id(0) < 3) values[get_global_id(0)] *= factor;
    /// }";
    /// let context = Context::new()?;
    /// // SAFETY: there are always three values, and each work-item touches only its own.
    /// let scale = unsafe { Kernel::<Scale>::existing(&context, source, "scale") }?;
    /// let mut values = context.buffer_from(&[1.0, 2.0, 3.0])?;
    /// scale.launch(&context.queue()?, 3, Scale { values: values.view_mut().array()?, factor: 2.0 })?;
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// As for [`functor`](Self::functor), for *every* value of `A` and *every* such range. The
    /// kernel is not told the lengths of its views, and an empty or absent one is a null pointer.
    /// A kernel that trusts a length parameter, or the range, to fit its views is therefore an
    /// [`UnsafeKernel`].
    ///
    /// # Errors
    ///
    /// [`Error::Mismatch`](crate::Error::Mismatch) if the kernel's parameters are not those of `A`. Others if the source
    /// does not build or has no such kernel, or `A` is past a [`Limit`](crate::Limit).
    pub unsafe fn existing(context: &Context, source: &str, name: &str) -> Result<Self> {
        UnsafeKernel::existing(context, source, name).map(Self)
    }

    /// Like [`existing`](Self::existing), with options.
    ///
    /// # Safety
    ///
    /// As for [`existing`](Self::existing), for every range of the dimensions in `options`. With a
    /// [fixed group](Options::group), ranges are *rounded up* to whole groups, and the work-items
    /// past the end run too. The kernel must not write through what is [assumed
    /// `const`](Options::assume_const).
    ///
    /// # Errors
    ///
    /// As for [`existing`](Self::existing), or if the kernel cannot run in such groups.
    pub unsafe fn existing_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        UnsafeKernel::existing_with(context, source, name, options).map(Self)
    }

    /// Takes the kernel `symbol` from PTX, a cubin, a fatbin or an OpenCL program binary.
    ///
    /// The binary must hold the fingerprint of `A`, from a [`Header`](crate::Header), from
    /// [`Assertions`](crate::Assertions) or from [`Compiler::binary`](crate::Compiler::binary).
    ///
    /// # Safety
    ///
    /// As for [`existing_with`](Self::existing_with) and for [`UnsafeKernel::binary`].
    ///
    /// # Errors
    ///
    /// [`Error::Fingerprint`](crate::Error::Fingerprint) if it has another or none. Others if it is not for this device or has
    /// no such kernel.
    pub unsafe fn binary(
        context: &Context,
        binary: &[u8],
        symbol: &str,
        options: &Options,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the binary.
        unsafe { UnsafeKernel::binary(context, binary, symbol, options) }.map(Self)
    }
}

impl<A: DeviceCopy> UnsafeKernel<A> {
    /// Like [`Kernel::existing`], but promises nothing yet.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn existing(context: &Context, source: &str, name: &str) -> Result<Self> {
        Self::existing_with(context, source, name, &Options::new())
    }

    /// Like [`Kernel::existing_with`], but promises nothing yet.
    ///
    /// # Errors
    ///
    /// The same.
    pub fn existing_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        load_existing(context, A::LAYOUT, source, name, options).map(Self::new)
    }

    /// Like [`Kernel::binary`], but promises nothing yet about launches.
    ///
    /// # Safety
    ///
    /// `binary` is just what a compiler wrote: drivers follow the offsets in it unchecked. If its
    /// fingerprint is from [`Assertions::mangled_kernel`](crate::Assertions::mangled_kernel),
    /// `symbol` is that of the very kernel that was named there.
    ///
    /// # Errors
    ///
    /// The same.
    pub unsafe fn binary(
        context: &Context,
        binary: &[u8],
        symbol: &str,
        options: &Options,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the binary.
        unsafe { load_binary(context, A::LAYOUT, binary, symbol, options) }.map(Self::new)
    }
}
