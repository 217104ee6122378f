//! Loads a functor kernel: chooses its transport, and builds its source for that.

use super::Options;
use super::program::Program;
use super::types::check_doubles;
use super::unit::{Unit, check_identifier};
use crate::backend::Class;
use crate::declare::Dialect;
use crate::declare::entry::{Entry, SUFFIX};
use crate::error::{Error, Limit, Result};
use crate::layout::Layout;
use crate::runtime::Context;
use crate::runtime::memory::MAX_ALIGN;
use crate::runtime::{Function, MAX_PARAMETER_ALIGN, Parameter, Shape};

const MAX_BYTES: usize = 64 << 20;

/// Without shared pointers each work-item copies the functor, and larger copies overflow its stack.
const MAX_REBUILT_BYTES: usize = 16 << 10;

/// Below this size, a private copy of the functor costs a work-item less than staging costs a
/// launch.
const MIN_COSTLY_COPY: usize = 64;

pub(crate) fn load_functor(
    context: &Context,
    functor: &'static Layout,
    source: &str,
    name: &str,
    options: &Options,
) -> Result<Function> {
    check_identifier("kernel", name)?;
    if functor.holds.images {
        return Err(Error::Invalid(
            "a functor cannot hold an image: pass it as a parameter of its own, to `Kernel::existing`".into(),
        ));
    }
    Limit::FunctorBytes.check(functor.size, MAX_BYTES)?;
    let most_align = if context.has_addresses() {
        MAX_ALIGN
    } else {
        context.limit(|info| info.base_align)
    };
    Limit::Alignment.check(functor.align, most_align)?;
    check_doubles(context, functor)?;
    let options = &options.for_reading(functor);

    let mut rebuilt = Vec::new();
    if functor.holds.pointers && !context.has_addresses() {
        Limit::RebuiltBytes.check(functor.size, MAX_REBUILT_BYTES)?;
        functor.each_pointer(0, &mut |at| rebuilt.push(at));
        rebuilt.sort_unstable();
        rebuilt.dedup();
    }
    // Each work-item rebuilds a copy of its own, and the compiler may make a second.
    let copied_bytes = if rebuilt.is_empty() {
        0
    } else {
        2 * functor.size
    };
    let dialect = context.device().dialect();
    let can_fold = options.generated && dialect == Dialect::Cuda;
    let shape = Shape::new(context, options.dimensions, options.group, can_fold)?
        .within_stack(context, options.private_bytes + copied_bytes)?;
    let room = context.limit(|info| info.parameter_bytes);
    let others = 8 * (shape.dimensions + rebuilt.len() + usize::from(functor.holds.group_memory));
    // A GPU's parameters start 16 bytes past a boundary, so further alignment takes room.
    let by_value =
        functor.size.next_multiple_of(8) + if functor.align > 16 { functor.align } else { 0 };
    let staged = options.staged || by_value + others > room || functor.align > MAX_PARAMETER_ALIGN;
    Limit::ParameterBytes.check(if staged { 8 } else { by_value } + others, room)?;

    let entry = Entry {
        dialect,
        functor,
        staged,
        dimensions: shape.dimensions,
        group: shape.fixed,
        rebuilt: &rebuilt,
        aliases: !options.generated,
        folds_range: shape.folds,
    };
    let build = |entry: &Entry<'_>| {
        let unit = unit(entry, context.has_addresses(), source, options)?;
        Program::build(context, &unit)?.into_function(
            (name, SUFFIX),
            functor,
            parameters(entry),
            shape,
        )
    };
    let function = build(&entry)?;
    #[cfg(feature = "cuda")]
    check_as_cuda(&entry, source, options)?;

    // A GPU compiler that cannot follow the functor's address copies it for every work-item, which
    // can cost twenty times the kernel. The copy shows as private memory that staging does not
    // need.
    let private = function.info.private_memory;
    let may_be_copied = private >= functor.size && functor.size >= MIN_COSTLY_COPY;
    if may_be_copied && !staged && rebuilt.is_empty() && context.device().0.class == Class::Gpu {
        let other = build(&Entry {
            staged: true,
            ..entry
        })?;
        if other.info.private_memory + functor.size / 2 <= private {
            return Ok(other);
        }
    }
    Ok(function)
}

fn unit<'a>(
    entry: &Entry<'_>,
    addresses: bool,
    source: &str,
    options: &'a Options,
) -> Result<Unit<'a>> {
    let before = format!("#define DEVCOPY_ADDRESSES {}\n{entry}", u8::from(addresses));
    Unit::new(entry.dialect, &before, source, "", options)
}

fn parameters(entry: &Entry<'_>) -> Vec<Parameter> {
    let by_value = Parameter::Value {
        offset: 0,
        size: entry.functor.size,
    };
    let mut parameters = vec![if entry.staged {
        Parameter::Staged
    } else {
        by_value
    }];
    parameters.extend((0..entry.dimensions).map(Parameter::Extent));
    parameters.extend(entry.rebuilt.iter().copied().map(Parameter::Rebuilt));
    parameters.extend(
        entry
            .functor
            .holds
            .group_memory
            .then_some(Parameter::GroupMemory),
    );
    parameters
}

/// With `DEVCOPY_CHECK_CUDA` set, a source must also compile as CUDA. That takes NVRTC, but no GPU.
#[cfg(feature = "cuda")]
fn check_as_cuda(entry: &Entry<'_>, source: &str, options: &Options) -> Result<()> {
    // The unit tests load thousands of kernels that have no source.
    if cfg!(test)
        || entry.dialect == Dialect::Cuda
        || std::env::var_os("DEVCOPY_CHECK_CUDA").is_none_or(|value| value.is_empty())
    {
        return Ok(());
    }
    let folds_range = options.generated && entry.dimensions > 1;
    let unit = unit(
        &Entry {
            dialect: Dialect::Cuda,
            rebuilt: &[],
            folds_range,
            ..*entry
        },
        true,
        source,
        options,
    )?;
    unit.compile(|source| {
        crate::backend::cuda::nvrtc::compile(source, 80, "CUDA (DEVCOPY_CHECK_CUDA)")
    })
    .map(drop)
}
