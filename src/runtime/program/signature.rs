//! The parameter list of a kernel that has ordinary parameters, from a source or from a binary.

use std::sync::Arc;

use super::Options;
use super::doubles::check_doubles;
use super::function::Binding;
use crate::backend::Format;
use crate::check::declared::{Declared, Space};
use crate::check::{Expected, taken_parameters};
use crate::declare::image::{ImageAccess, ImageKind, ImageType};
use crate::declare::signature::{
    KernelParameter, Passed, all_parameters, parameters, with_empty_fields,
};
use crate::declare::{Dialect, pixel_name};
use crate::error::{Error, Limit, Result};
use crate::layout::Argument;
use crate::runtime::context::Context;
use crate::runtime::submission::{Function, MAX_PARAMETER_ALIGN, Module, Parameter, Shape};

/// A Rust type, read as a list of parameters that the context's devices can take.
pub(super) struct Signature<'a> {
    pub context: &'a Context,
    pub expected: &'a Expected,
    pub parameters: Vec<KernelParameter>,
    shape: Shape,
}

impl<'a> Signature<'a> {
    /// Fails if no kernel could take the signature with these options on the context's devices.
    pub fn new(context: &'a Context, expected: &'a Expected, options: &Options) -> Result<Self> {
        let layout = expected.signature;
        if options.staged {
            return Err(Error::Invalid(
                "only a functor can be staged: an existing kernel has its own parameters".into(),
            ));
        }
        check_doubles(context, layout)?;
        check_size(context, &parameters(context.device().dialect(), layout))?;
        let parameters = all_parameters(layout);
        for parameter in &parameters {
            check_parameter(context, parameter)?;
        }
        check_locals(context.device().dialect(), &parameters)?;
        Ok(Self {
            context,
            expected,
            parameters,
            shape: Shape::new(context.inner(), options.dimensions, options.group, false)?,
        })
    }

    /// Whether a parameter is a packed struct that the context's driver would misread.
    pub fn is_misread(&self) -> bool {
        let inner = self.context.inner();
        inner.has_quirk(|quirks| quirks.misreads_packed_parameters)
            && self.parameters.iter().any(KernelParameter::is_packed_value)
    }

    /// Takes the kernel `symbol` from `module`. The caller has made sure that the kernel has this
    /// signature.
    ///
    /// `count` is the number of its parameters, which tells whether it takes the unit structs.
    /// `declared` is either empty or has the kernel's declaration of each parameter.
    pub fn bind(
        &self,
        module: &Arc<Module>,
        symbol: &str,
        count: Option<usize>,
        declared: &[Declared],
    ) -> Result<Function> {
        for (parameter, declared) in self.parameters.iter().zip(declared) {
            check_handle(self.context, parameter, declared)?;
        }
        let dialect = self.context.device().dialect();
        let layout = self.expected.signature;
        let taken = taken_parameters(dialect, layout, count.unwrap_or(usize::MAX));
        let mut sources = with_empty_fields(layout);
        if taken.iter().all(|parameter| parameter.field.is_sent()) {
            sources.retain(|parameter| parameter.field.is_sent());
        }
        // Only now is it known whether the unit structs are parameters.
        check_size(self.context, &taken)?;
        let constants = (self.parameters.iter().zip(declared))
            .filter(|(_, declared)| declared.space == Space::Constant)
            .map(|(parameter, _)| parameter.field.offset);
        let holds_pointers = |parameter: &KernelParameter| parameter.base().holds.pointers;
        let binding = Binding {
            name: &self.expected.name,
            symbol,
            layout: self.expected.signature,
            parameters: sources.iter().map(argument_source).collect(),
            shape: self.shape,
            range_rule: None,
            is_existing: true,
            waits: false,
            stores_pointers: self.parameters.iter().any(holds_pointers),
            constants: constants.collect(),
        };
        binding.bind(self.context, module)?.ok_or_else(|| {
            Error::Unsupported(format!(
                "the kernel `{}` has been built, but the driver of {} cannot create it",
                self.expected.name,
                self.context.device()
            ))
        })
    }
}

/// Where a launch finds the argument for `parameter` in the packed value.
fn argument_source(parameter: &KernelParameter) -> Parameter {
    let offset = parameter.field.offset;
    match parameter.passed {
        Passed::Value => Parameter::value(offset, parameter.field.layout),
        Passed::Handle(_) if !parameter.field.layout.holds.images => Parameter::Sampler(offset),
        Passed::Pointer { .. } | Passed::Handle(_) => match image_of(parameter) {
            Some((
                ImageType {
                    kind: ImageKind::OverBuffer,
                    access,
                },
                format,
            )) => Parameter::BufferImage {
                offset,
                format,
                access,
            },
            _ => Parameter::Pointer(offset),
        },
        Passed::Group { target } => Parameter::Local {
            offset,
            element: target.size,
        },
    }
}

/// Fails if the parameters are too large together, or one of them is aligned too far.
fn check_size(context: &Context, parameters: &[KernelParameter]) -> Result<()> {
    let mut bytes = 0_usize;
    for parameter in parameters {
        let (size, align) = parameter.size_and_align();
        Limit::Alignment.check(align, MAX_PARAMETER_ALIGN)?;
        bytes = bytes.next_multiple_of(align) + size;
    }
    Limit::ParameterBytes.check(bytes, context.inner().limit(|info| info.parameter_bytes))
}

/// Fails if the devices lack the parameter's type, or if the parameter holds something that must be
/// a parameter of its own.
fn check_parameter(context: &Context, parameter: &KernelParameter) -> Result<()> {
    let name = parameter.field.name;
    let holds = parameter.base().holds;
    if matches!(parameter.passed, Passed::Handle(_)) {
        context.inner().images()?;
    }
    if let Some((image, format)) = image_of(parameter) {
        check_image(context, parameter, image, format)?;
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
    if holds.pointers && !context.inner().has_addresses() {
        return Err(Error::Unsupported(format!(
            "`{name}` holds pointers, which {} cannot follow: pass each as a parameter of its own",
            context.device()
        )));
    }
    Ok(())
}

/// Fails if `parameter` is an image or a sampler that is `declared` with a typedef, and the driver
/// would pass it wrongly.
fn check_handle(context: &Context, parameter: &KernelParameter, declared: &Declared) -> Result<()> {
    let has_fault = || {
        context
            .inner()
            .has_quirk(|quirks| quirks.misses_handle_typedefs)
    };
    match parameter.passed.handle() {
        Some(c_type) if c_type != declared.base && has_fault() => Err(Error::Unsupported(format!(
            "the type of `{}` is the typedef `{}`, under which {} does not recognise an image or a \
             sampler: declare the parameter as `{c_type}`, or make that name a macro",
            parameter.field.name,
            declared.base,
            context.device()
        ))),
        _ => Ok(()),
    }
}

/// The type of `parameter` and the format of its pixels, if it is an image.
fn image_of(parameter: &KernelParameter) -> Option<(ImageType, Format)> {
    let layout = parameter.field.layout.peeled();
    match (parameter.passed, layout.handle_argument(Format::PARAM)?) {
        (Passed::Handle(c_type), Argument::Const(number)) => {
            Some((ImageType::parse(c_type)?, Format::numbered(number)))
        }
        _ => None,
    }
}

/// Fails if no kernel on the devices can take such an image, although a program could make it.
fn check_image(
    context: &Context,
    parameter: &KernelParameter,
    image: ImageType,
    format: Format,
) -> Result<()> {
    let name = parameter.field.name;
    let is_read_write = image.access == ImageAccess::ReadWrite;
    let mut devices = context.inner().devices.iter();
    if is_read_write && let Some(device) = devices.find(|device| !device.has_read_write_images()) {
        return Err(Error::Unsupported(format!(
            "`{name}` is a `read_write` image, which {device} lacks: read an `ImageIn` and write \
             an `ImageOut`"
        )));
    }
    // The format of any other image is checked when the image is created.
    let is_checked_later = !is_read_write && image.kind != ImageKind::OverBuffer;
    if is_checked_later || context.inner().images()?.has_format(image, format)? {
        return Ok(());
    }
    Err(Error::Unsupported(format!(
        "`{name}` is a `{}` with pixels of `{}`, which {} lacks: use `[f32; 4]`, or 4 channels of \
         integers",
        image.c_type(),
        pixel_name(parameter.field.layout.peeled()),
        context.device()
    )))
}

/// Fails if there are more `Local`s than a kernel in `dialect` can declare.
fn check_locals(dialect: Dialect, parameters: &[KernelParameter]) -> Result<()> {
    let is_local = |parameter: &&KernelParameter| matches!(parameter.passed, Passed::Group { .. });
    match parameters.iter().filter(is_local).nth(1) {
        Some(second) if dialect == Dialect::Cuda => Err(Error::Unsupported(format!(
            "`{}` is a second `Local`, and a CUDA kernel has one `extern __shared__` array",
            second.field.name
        ))),
        _ => Ok(()),
    }
}
