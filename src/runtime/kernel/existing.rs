//! Loads kernels that have ordinary parameters.

use super::binary;
use super::function::{Function, MAX_PARAMETER_ALIGN, Parameter};
use super::job::{Built, Job, Target};
use super::program::Program;
use super::shape::Shape;
use super::types::check_doubles;
use super::unit::Unit;
use super::{Kernel, Options, UnsafeKernel};
use crate::declare::Dialect;
use crate::declare::signature::{
    Declared, Passed, Slot, Space, WRAPPER, parameters, slots, wrapper,
};
use crate::error::{Error, Limit, Result};
use crate::layout::{DeviceCopy, Layout};
use crate::runtime::Context;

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
    /// [`Error::Mismatch`] if the kernel's parameters are not those of `A`. Others if the source
    /// does not build or has no such kernel, or `A` is past a [`Limit`].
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
    /// [`Error::Fingerprint`] if it has another or none. Others if it is not for this device or has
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
        Loader::new(context, A::LAYOUT, options)?
            .source(source, name)
            .map(Self::new)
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
        let loader = Loader::new(context, A::LAYOUT, options)?;
        // SAFETY: the caller vouches for the binary.
        let (program, declared) =
            unsafe { binary::load(context, A::LAYOUT, binary, symbol, options) }?;
        loader.finish(program, symbol, &declared).map(Self::new)
    }
}

/// A signature that the device can take.
struct Loader<'a> {
    context: &'a Context,
    signature: &'static Layout,
    options: &'a Options,
    slots: Vec<Slot>,
    shape: Shape,
}

impl<'a> Loader<'a> {
    fn new(context: &'a Context, signature: &'static Layout, options: &'a Options) -> Result<Self> {
        if options.staged {
            return Err(Error::Invalid(
                "only a functor can be staged: an existing kernel has its own parameters".into(),
            ));
        }
        check_doubles(context, signature)?;
        let dialect = context.device().dialect();
        let slots = slots(signature);
        let mut bytes = 0_usize;
        for slot in parameters(dialect, signature) {
            let (size, align) = slot.room();
            Limit::Alignment.check(align, MAX_PARAMETER_ALIGN)?;
            bytes = bytes.next_multiple_of(align) + size;
        }
        Limit::ParameterBytes.check(bytes, context.limit(|info| info.parameter_bytes))?;
        for slot in &slots {
            let name = slot.field.name;
            let holds = slot.base().holds;
            if matches!(slot.passed, Passed::Handle(_)) {
                context.images()?;
            }
            if holds.images {
                return Err(Error::Invalid(format!(
                    "`{name}` holds an image, which must be a parameter of its own"
                )));
            }
            if holds.group_memory {
                return Err(Error::Invalid(format!(
                    "`{name}` holds a `Local`, which must be a parameter of its own"
                )));
            }
            if holds.pointers && !context.has_addresses() {
                return Err(Error::Unsupported(format!(
                    "`{name}` holds pointers, which {} cannot follow: pass each as a parameter of its own",
                    context.device()
                )));
            }
        }
        let mut locals = slots
            .iter()
            .filter(|slot| matches!(slot.passed, Passed::Group { .. }));
        if let Some(second) = locals.nth(1).filter(|_| dialect == Dialect::Cuda) {
            return Err(Error::Unsupported(format!(
                "`{}` is a second `Local`, and a CUDA kernel has one `extern __shared__` array",
                second.field.name
            )));
        }
        Ok(Self {
            context,
            signature,
            options,
            slots,
            shape: Shape::new(context, options)?,
        })
    }

    fn source(&self, source: &str, name: &str) -> Result<Function> {
        #[cfg(feature = "cuda")]
        crate::backend::cuda::nvrtc::require(self.context.device().0)?;
        let options = &self.options.for_reading(self.signature);
        let job = Job {
            target: &Target::of(self.context),
            source,
            options,
        };
        let confirmed = job.confirm_kernel(self.signature, name)?;
        match confirmed.built {
            Built::Program(program) => {
                let function = self.finish(program, name, &confirmed.declared)?;
                let misreads = self
                    .context
                    .has_quirk(|quirks| quirks.misreads_packed_parameters);
                if !misreads || !self.slots.iter().any(Slot::is_packed_value) {
                    return Ok(function);
                }
                let wrapper = wrapper(
                    name,
                    &self.slots,
                    &confirmed.declared,
                    function.info.required_group,
                );
                let unit = Unit::new(Dialect::OpenCl, "", source, &wrapper, options)?;
                let mut function = self.finish(
                    Program::build(self.context, &unit)?,
                    WRAPPER,
                    &confirmed.declared,
                )?;
                function.name = name.into();
                Ok(function)
            }
            Built::Module(module) => {
                // SAFETY: that is all that NVRTC wrote.
                let program = unsafe { Program::load(self.context, &module.binary, options) }?;
                let mut function = self.finish(program, &module.symbols.concat(), &[])?;
                function.name = name.into();
                Ok(function)
            }
        }
    }

    /// `declared` is empty, or has an entry for each slot.
    fn finish(&self, program: Program, symbol: &str, declared: &[Declared]) -> Result<Function> {
        let parameter = |slot: &Slot| match (slot.passed, slot.field.offset) {
            (Passed::Value, offset) => Parameter::Value {
                offset,
                size: slot.field.layout.size,
            },
            (Passed::Handle(_), offset) if !slot.field.layout.holds.images => {
                Parameter::Sampler(offset)
            }
            (Passed::Pointer { .. } | Passed::Handle(_), offset) => Parameter::Pointer(offset),
            (Passed::Group { target }, offset) => Parameter::Local {
                offset,
                element: target.size,
            },
        };
        let parameters = self.slots.iter().map(parameter).collect();
        let mut function = Function::new(
            program,
            (symbol, ""),
            self.signature,
            parameters,
            self.shape,
        )?;
        let info = function.info;
        function.shape = function
            .shape
            .for_existing(info.required_group)?
            .limited_to(info.group_size)?;
        function.lists_addresses &= self.slots.iter().any(|slot| slot.base().holds.pointers);
        let constants = self
            .slots
            .iter()
            .zip(declared)
            .filter(|(_, declared)| declared.space == Space::Constant);
        function.constants = constants.map(|(slot, _)| slot.field.offset).collect();
        Ok(function)
    }
}
