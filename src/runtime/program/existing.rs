//! Loads kernels that have ordinary parameters.

use super::Options;
use super::binary;
use super::job::{Built, Job, Target};
use super::program::Program;
use super::types::check_doubles;
use super::unit::Unit;
use crate::declare::Dialect;
use crate::declare::signature::{
    Declared, Passed, Slot, Space, WRAPPER, parameters, slots, wrapper,
};
use crate::error::{Error, Limit, Result};
use crate::layout::Layout;
use crate::runtime::Context;
use crate::runtime::{Function, MAX_PARAMETER_ALIGN, Parameter, Shape};

pub(crate) fn load_existing(
    context: &Context,
    signature: &'static Layout,
    source: &str,
    name: &str,
    options: &Options,
) -> Result<Function> {
    Loader::new(context, signature, options)?.source(source, name)
}

/// # Safety
///
/// `binary` is what a compiler wrote.
pub(crate) unsafe fn load_binary(
    context: &Context,
    signature: &'static Layout,
    binary: &[u8],
    symbol: &str,
    options: &Options,
) -> Result<Function> {
    let loader = Loader::new(context, signature, options)?;
    // SAFETY: the caller vouches for the binary.
    let (program, declared) = unsafe { binary::load(context, signature, binary, symbol, options) }?;
    loader.finish(program, symbol, &declared)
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
            shape: Shape::new(context, options.dimensions, options.group, false)?,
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
        let mut function =
            program.into_function((symbol, ""), self.signature, parameters, self.shape)?;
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
