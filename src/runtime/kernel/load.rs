//! The constructors of [`Kernel`] and [`UnsafeKernel`]. The `program` module does their work.

use super::{Kernel, UnsafeKernel};
use crate::error::Result;
use crate::layout::DeviceCopy;
use crate::runtime::context::Context;
use crate::runtime::program::Options;
use crate::runtime::program::{load_binary, load_existing, load_functor};

impl<F: DeviceCopy> Kernel<F> {
    /// Builds `source` for the functor `F`, and loads the kernel that it defines with
    /// `DEVCOPY_KERNEL(name)`.
    ///
    /// The kernel takes ranges of one dimension, and exactly the work-items of the range run its
    /// body.
    ///
    /// # Safety
    ///
    /// For *every* value of `F` and *every* such range, the kernel must
    ///
    /// - touch only the elements of its views, write only through views that allow writing, and not
    ///   read through a [`GlobalOut`](crate::GlobalOut);
    /// - be free of data races, and not read group memory before it is written;
    /// - leave valid values in the memory that it writes, if other kernels rely on them; and
    /// - do nothing else that its language leaves undefined.
    ///
    /// This must hold whatever valid elements the views hold when the kernel runs, whatever the
    /// ignored fields hold, and whatever earlier launches of the program's kernels have left in its
    /// variables. If it holds only for some values or ranges, load an [`UnsafeKernel`].
    ///
    /// A constructor in the source, or other code that runs when a library is loaded, counts as
    /// part of the kernel. A driver for the CPU may run such code during this call.
    ///
    /// # Errors
    ///
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::UnknownKernel`](crate::Error::UnknownKernel) if it has no such kernel.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if `F` or the kernel is past a
    ///   [`Limit`](crate::Limit).
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if `F` needs a type that a device lacks,
    ///   or no compiler suits the device.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `name` is not an identifier, or `F` holds an
    ///   image.
    pub unsafe fn functor(context: &Context, source: &str, name: &str) -> Result<Self> {
        // SAFETY: the default options allow only the ranges that the caller has vouched for.
        unsafe { Self::functor_with(context, source, name, &Options::new()) }
    }

    /// Builds and loads a functor kernel as [`functor`](Self::functor) does, with `options`.
    ///
    /// # Safety
    ///
    /// The conditions of [`functor`](Self::functor) must hold for every range of the dimensions and
    /// the group size in `options`. A kernel with barriers needs a fixed group size.
    ///
    /// # Errors
    ///
    /// Those of [`functor`](Self::functor), and:
    ///
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if the device cannot run groups of the fixed
    ///   size.
    /// - [`Error::Invalid`](crate::Error::Invalid) if an option is malformed, or contradicts
    ///   another option or the kernel.
    pub unsafe fn functor_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        let load = || load_functor(context, F::LAYOUT, source, name, options, true);
        UnsafeKernel::load(context, name, load).map(Self)
    }
}

impl<F: DeviceCopy> UnsafeKernel<F> {
    /// Builds `source` for the functor `F`, and loads the kernel that it defines with
    /// `DEVCOPY_KERNEL(name)`.
    ///
    /// Unlike [`Kernel::functor`], loading is safe, and each launch is `unsafe`.
    ///
    /// # Errors
    ///
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::UnknownKernel`](crate::Error::UnknownKernel) if it has no such kernel.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if `F` or the kernel is past a
    ///   [`Limit`](crate::Limit).
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if `F` needs a type that a device lacks,
    ///   or no compiler suits the device.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `name` is not an identifier, or `F` holds an
    ///   image.
    pub fn functor(context: &Context, source: &str, name: &str) -> Result<Self> {
        Self::functor_with(context, source, name, &Options::new())
    }

    /// Builds and loads a functor kernel as [`functor`](Self::functor) does, with `options`.
    ///
    /// # Errors
    ///
    /// Those of [`functor`](Self::functor), and:
    ///
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if the device cannot run groups of the fixed
    ///   size.
    /// - [`Error::Invalid`](crate::Error::Invalid) if an option is malformed, or contradicts
    ///   another option or the kernel.
    pub fn functor_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        Self::load(context, name, || {
            load_functor(context, F::LAYOUT, source, name, options, false)
        })
    }
}

impl<A: DeviceCopy> Kernel<A> {
    /// Builds `source` as it is, and loads its kernel `name`, whose parameters are the fields of
    /// `A`.
    ///
    /// `A` is a struct or a tuple. The device compiler confirms each parameter, and the layout of
    /// every struct that the parameters reach. On CUDA, `name` may have a namespace and template
    /// arguments, as in `sim::advance<float>`. The kernel takes ranges of one dimension, and
    /// exactly the work-items of the range run, in groups of any size. A `reqd_work_group_size` in
    /// the source fixes the group, and gives ranges as many dimensions as that group has.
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
    /// let arguments = Scale { values: values.view_mut().array()?, factor: 2.0 };
    /// scale.launch(&context.queue()?, 3, arguments)?;
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// The conditions of [`functor`](Self::functor) must hold for *every* value of `A` and *every*
    /// such range. The kernel is not told the lengths of its views, and an empty or absent view is
    /// a null pointer. A kernel that trusts a length parameter, or the range, to fit its views must
    /// therefore be loaded as an [`UnsafeKernel`].
    ///
    /// # Errors
    ///
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if the kernel's parameters are not the fields
    ///   of `A`.
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::UnknownKernel`](crate::Error::UnknownKernel) if an OpenCL source has no such
    ///   kernel.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if `A` or the kernel is past a
    ///   [`Limit`](crate::Limit).
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if a device cannot take a field of `A`,
    ///   or no compiler suits the device.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `name` does not pick out one kernel of a CUDA
    ///   source, or `A` nests an image or a `Local` inside another field.
    pub unsafe fn existing(context: &Context, source: &str, name: &str) -> Result<Self> {
        UnsafeKernel::existing(context, source, name).map(Self)
    }

    /// Builds and loads an existing kernel as [`existing`](Self::existing) does, with `options`.
    ///
    /// # Safety
    ///
    /// The conditions of [`existing`](Self::existing) must hold for every range of the dimensions
    /// that `options` give or the source's `reqd_work_group_size` implies. With a [fixed
    /// group](Options::group), ranges are *rounded up* to whole groups, and the work-items past the
    /// end run too. The kernel must not write through a pointer that is [assumed
    /// `const`](Options::assume_const).
    ///
    /// # Errors
    ///
    /// Those of [`existing`](Self::existing), and:
    ///
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if the device cannot run groups of the fixed
    ///   size.
    /// - [`Error::Invalid`](crate::Error::Invalid) if an option is malformed, or contradicts
    ///   another option or the kernel.
    pub unsafe fn existing_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        UnsafeKernel::existing_with(context, source, name, options).map(Self)
    }

    /// Loads the kernel `symbol` from PTX, a cubin, a fatbin or an OpenCL program binary.
    ///
    /// The binary must hold the fingerprint of `A`. A binary gets the fingerprint from a
    /// [`Header`](crate::Header), from [`Assertions`](crate::Assertions) or from
    /// [`Compiler::binary`](crate::Compiler::binary).
    ///
    /// # Safety
    ///
    /// The kernel must meet the conditions of [`existing_with`](Self::existing_with), and the
    /// binary those of [`UnsafeKernel::binary`].
    ///
    /// # Errors
    ///
    /// - [`Error::Fingerprint`](crate::Error::Fingerprint) if the binary has another fingerprint
    ///   for the kernel, or none.
    /// - [`Error::Binary`](crate::Error::Binary) if the driver does not accept the binary.
    /// - [`Error::UnknownKernel`](crate::Error::UnknownKernel) if the binary has no such kernel.
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if a binary [without a
    ///   fingerprint](Options::without_fingerprint) is seen to have other parameters.
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if a device cannot take a field of `A`,
    ///   or its driver would read a field wrongly in this binary.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if `A`, the kernel or its groups are past a
    ///   [`Limit`](crate::Limit).
    /// - [`Error::Invalid`](crate::Error::Invalid) if the binary is cut short, or an option
    ///   contradicts the kernel.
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
    /// Builds `source` as it is, checks the parameters of its kernel `name` against the fields of
    /// `A`, and loads the kernel.
    ///
    /// Unlike [`Kernel::existing`], loading is safe, and each launch is `unsafe`.
    ///
    /// # Errors
    ///
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if the kernel's parameters are not the fields
    ///   of `A`.
    /// - [`Error::Build`](crate::Error::Build) if the source does not build.
    /// - [`Error::UnknownKernel`](crate::Error::UnknownKernel) if an OpenCL source has no such
    ///   kernel.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if `A` or the kernel is past a
    ///   [`Limit`](crate::Limit).
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if a device cannot take a field of `A`,
    ///   or no compiler suits the device.
    /// - [`Error::Invalid`](crate::Error::Invalid) if `name` does not pick out one kernel of a CUDA
    ///   source, or `A` nests an image or a `Local` inside another field.
    pub fn existing(context: &Context, source: &str, name: &str) -> Result<Self> {
        Self::existing_with(context, source, name, &Options::new())
    }

    /// Builds and loads an existing kernel as [`existing`](Self::existing) does, with `options`.
    ///
    /// # Errors
    ///
    /// Those of [`existing`](Self::existing), and:
    ///
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if the device cannot run groups of the fixed
    ///   size.
    /// - [`Error::Invalid`](crate::Error::Invalid) if an option is malformed, or contradicts
    ///   another option or the kernel.
    pub fn existing_with(
        context: &Context,
        source: &str,
        name: &str,
        options: &Options,
    ) -> Result<Self> {
        Self::load(context, name, || {
            load_existing(context, A::LAYOUT, source, name, options)
        })
    }

    /// Loads the kernel `symbol` from a binary that holds the fingerprint of `A`.
    ///
    /// Unlike [`Kernel::binary`], the caller vouches only for the binary here. Each launch is
    /// `unsafe`.
    ///
    /// # Safety
    ///
    /// `binary` must be exactly what a compiler wrote, because drivers follow the offsets in it
    /// unchecked. If its fingerprint is from the
    /// [`Assertions::mangled_kernel`](crate::Assertions::mangled_kernel) of release 0.1.0, `symbol`
    /// must be the symbol of the kernel that was named there.
    ///
    /// # Errors
    ///
    /// - [`Error::Fingerprint`](crate::Error::Fingerprint) if the binary has another fingerprint
    ///   for the kernel, or none.
    /// - [`Error::Binary`](crate::Error::Binary) if the driver does not accept the binary.
    /// - [`Error::UnknownKernel`](crate::Error::UnknownKernel) if the binary has no such kernel.
    /// - [`Error::Mismatch`](crate::Error::Mismatch) if a binary [without a
    ///   fingerprint](Options::without_fingerprint) is seen to have other parameters.
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if a device cannot take a field of `A`,
    ///   or its driver would read a field wrongly in this binary.
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if `A`, the kernel or its groups are past a
    ///   [`Limit`](crate::Limit).
    /// - [`Error::Invalid`](crate::Error::Invalid) if the binary is cut short, or an option
    ///   contradicts the kernel.
    pub unsafe fn binary(
        context: &Context,
        binary: &[u8],
        symbol: &str,
        options: &Options,
    ) -> Result<Self> {
        Self::load(context, symbol, || {
            // SAFETY: the caller vouches for the binary.
            unsafe { load_binary(context, A::LAYOUT, binary, symbol, options) }
        })
    }
}
