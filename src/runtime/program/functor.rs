//! Loads a functor kernel: chooses how the functor travels, and builds the source for that choice.

use std::sync::Arc;

use super::doubles::check_doubles;
use super::function::{Binding, max_symbol_bytes};
use super::options::check_identifier;
use super::unit::{Request, Unit, refuse_nul};
use super::{Options, table};
use crate::backend::{Class, Compile, Hazards, Purpose};
use crate::declare::Dialect;
use crate::declare::entry::{Entry, SUFFIX, suffix_for};
use crate::declare::label::shorten;
use crate::error::{Error, Limit, Result};
use crate::layout::Layout;
use crate::runtime::allocation::MAX_ALIGN;
use crate::runtime::context::Context;
use crate::runtime::submission::{
    Function, MAX_PARAMETER_ALIGN, Module, Parameter, Reports, Shape,
};

/// The size of the largest functor.
const MAX_BYTES: usize = 64 << 20;

/// The largest functor whose pointers are rebuilt. Each work-item copies such a functor, and a
/// larger copy would overflow its stack.
const MAX_REBUILT_BYTES: usize = 16 << 10;

/// Below this size, a private copy of the functor costs a work-item less than staging costs a
/// launch.
const MIN_COSTLY_COPY: usize = 64;

/// The size of a pointer or an extent among a kernel's parameters.
const WORD: usize = 8;

/// One build of a functor kernel.
#[derive(Clone)]
pub(super) struct FunctorCode {
    module: Arc<Module>,
    /// See [`Function::waits`].
    waits: bool,
}

/// Builds `source` with the declarations of `functor` in front of it, and loads its kernel `name`.
/// `is_vouched_for` says that the load is `unsafe`, and its caller has made the promise.
pub(crate) fn load_functor(
    context: &Context,
    functor: &'static Layout,
    source: &str,
    name: &str,
    options: &Options,
    is_vouched_for: bool,
) -> Result<Function> {
    check_identifier("kernel", name)?;
    // The name of a traced kernel already tells its functor's type.
    let suffix = &if options.generated {
        SUFFIX.into()
    } else {
        suffix_for(functor)
    };
    check_functor(context, functor)?;
    let rebuilt = rebuilt_pointers(context, functor)?;
    let shape = shape(context, functor, &rebuilt, options)?;
    let mut entry = Entry {
        dialect: context.device().dialect(),
        functor,
        suffix,
        staged: must_stage(context, functor, &rebuilt, &shape, options)?,
        dimensions: shape.dimensions,
        group: shape.fixed,
        rebuilt: &rebuilt,
        aliases: !options.generated,
        folds_range: shape.folds,
        reports: options.reports.is_some(),
    };

    let unit = link(context, &mut entry, source, options)?;
    let hazards = Hazards::of(functor);
    let (symbol, renaming) = fit_symbol(context, name, suffix);
    // A traced source tests this macro, even if it was printed and is now loaded as the user's.
    let quirk_macro = match context.inner().has_quirk(|it| it.stops_at_own_intrinsics) {
        true => "#define DEVCOPY_STOPS_AT_INTRINSICS\n",
        false => "",
    };
    let compile = |entry: &Entry<'_>| {
        let request = Request {
            symbol: Some(&symbol),
            before: &(preamble(entry, context.inner().has_addresses()) + quirk_macro + &renaming),
            hazards,
            purpose: Purpose::Load,
            is_vouched_for,
            ..Request::default()
        };
        let mut compiled = unit.compile(context, request)?;
        compiled.report.variables = compiled.report.variables.without_host();
        let waits = !entry.staged && compiled.report.waiting_kernels.contains(&symbol);
        let module = unit.load(context, compiled, hazards)?;
        Ok(FunctorCode { module, waits })
    };
    let build = |entry: &Entry<'_>| {
        let FunctorCode { module, waits } = if options.is_kept_by_context {
            let key = (functor.identity.id(), entry.staged);
            table::keep(context, key, || compile(entry))?
        } else {
            compile(entry)?
        };
        let binding = Binding {
            name,
            symbol: &symbol,
            layout: functor,
            parameters: parameters(entry),
            shape,
            range_rule: options.range_rule.clone(),
            is_existing: false,
            waits,
            stores_pointers: true,
            constants: Vec::new(),
        };
        let bound = binding.bind(context, &module)?;
        let mut function = bound.ok_or_else(|| unknown_kernel(&module, name, suffix))?;
        if let Some(reader) = &options.reports {
            function.reports = Some(Reports::new(context.inner(), reader)?);
        }
        Ok(function)
    };
    let function = build(&entry)?;
    if entry.dialect != Dialect::Cuda && is_cuda_checked() {
        check_as_cuda(&entry, source, options)?;
    }

    // A GPU compiler that cannot follow the functor's address copies the functor for every
    // work-item, which can make the kernel twenty times slower. The copy shows up as private memory
    // that a staged build does not need.
    let private_bytes = function.info.private_memory;
    let may_be_copied = private_bytes >= functor.size && functor.size >= MIN_COSTLY_COPY;
    let could_be_staged = !entry.staged && rebuilt.is_empty();
    if may_be_copied && could_be_staged && context.device().0.class == Class::Gpu {
        let staged = Entry {
            staged: true,
            ..entry
        };
        match build(&staged) {
            Ok(staged) if staged.info.private_memory + functor.size / 2 <= private_bytes => {
                return Ok(staged);
            }
            // Staging changes `DEVCOPY_ARG`, which a source may rely on being private.
            Ok(_) | Err(Error::Build { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(function)
}

/// The symbol of the kernel `name`. If the driver needs a shorter symbol than `DEVCOPY_KERNEL`
/// makes, the second text defines the macro that replaces the long symbol.
fn fit_symbol(context: &Context, name: &str, suffix: &str) -> (String, String) {
    let short = shorten(name, max_symbol_bytes(context) - suffix.len());
    let renaming = if short == name {
        String::new()
    } else {
        format!("#define {name}{suffix} {short}{suffix}\n")
    };
    (short + suffix, renaming)
}

/// The unit for `source`, with the device code of the types that it calls.
fn link(
    compiler: &dyn Compile,
    entry: &mut Entry<'_>,
    source: &str,
    options: &Options,
) -> Result<Unit> {
    // A traced kernel is loaded without `unsafe`, so it must never get a type's code.
    if options.generated {
        return Unit::new(compiler, source, options);
    }
    refuse_nul(source)?;
    Unit::new(compiler, &entry.link(source), options)
}

/// The error that lists the kernels which could have been asked for instead of `name`.
fn unknown_kernel(module: &Module, name: &str, suffix: &str) -> Error {
    let mut symbols = module.kernel_names();
    symbols.sort();
    let names = symbols.iter().filter_map(|one| one.strip_suffix(suffix));
    Error::UnknownKernel {
        name: name.into(),
        available: names.map(String::from).collect(),
    }
}

/// Fails if the context's devices cannot take `functor` by any transport.
fn check_functor(context: &Context, functor: &'static Layout) -> Result<()> {
    if functor.holds.images {
        return Err(Error::Invalid(
            "a functor cannot hold an image: pass it as a parameter of its own, to \
             `Kernel::existing`"
                .into(),
        ));
    }
    Limit::FunctorBytes.check(functor.size, MAX_BYTES)?;
    let max_align = if context.inner().has_addresses() {
        MAX_ALIGN
    } else {
        context.inner().limit(|info| info.base_align)
    };
    Limit::Alignment.check(functor.align, max_align)?;
    check_doubles(context, functor)
}

/// The offsets of the functor's pointers, if the devices cannot follow a stored pointer.
///
/// Each such pointer travels as a buffer parameter of its own, from which the kernel rebuilds it.
fn rebuilt_pointers(context: &Context, functor: &'static Layout) -> Result<Vec<usize>> {
    let mut offsets = Vec::new();
    if functor.holds.pointers && !context.inner().has_addresses() {
        Limit::RebuiltBytes.check(functor.size, MAX_REBUILT_BYTES)?;
        functor.each_pointer(0, &mut |offset| offsets.push(offset));
        offsets.sort_unstable();
        offsets.dedup();
    }
    Ok(offsets)
}

/// The ranges and groups that the kernel will take.
fn shape(
    context: &Context,
    functor: &Layout,
    rebuilt: &[usize],
    options: &Options,
) -> Result<Shape> {
    // Each work-item rebuilds the pointers in its own copy of the functor, and the compiler may
    // make a second copy.
    let copies = if rebuilt.is_empty() { 0 } else { 2 };
    // The code that undoes folding is CUDA C++, and works only in a source that this crate wrote.
    let can_fold = options.generated && context.device().dialect() == Dialect::Cuda;
    let shape = Shape::new(context.inner(), options.dimensions, options.group, can_fold)?;
    shape.within_stack(
        context.inner(),
        options.private_bytes + copies * functor.size,
    )
}

/// Whether the functor must be staged. Fails if the parameters are too large even then.
fn must_stage(
    context: &Context,
    functor: &Layout,
    rebuilt: &[usize],
    shape: &Shape,
    options: &Options,
) -> Result<bool> {
    let room = context.inner().limit(|info| info.parameter_bytes);
    let other_parameters = shape.dimensions
        + rebuilt.len()
        + usize::from(functor.holds.group_memory)
        + usize::from(options.reports.is_some());
    let other_bytes = WORD * other_parameters;
    // A GPU's parameters start 16 bytes past a boundary, so a larger alignment needs padding.
    let padding = if functor.align > 16 { functor.align } else { 0 };
    let functor_bytes = functor.size.next_multiple_of(WORD) + padding;

    let fits = functor_bytes + other_bytes <= room && functor.align <= MAX_PARAMETER_ALIGN;
    if fits && !options.staged {
        return Ok(false);
    }
    Limit::ParameterBytes.check(WORD + other_bytes, room)?;
    Ok(true)
}

/// The text that goes before the user's source: the prelude, the types and the entry macros.
fn preamble(entry: &Entry<'_>, has_addresses: bool) -> String {
    let has_addresses = u8::from(has_addresses);
    format!("#define DEVCOPY_ADDRESSES {has_addresses}\n{entry}")
}

/// The parameters of the kernel that `entry` declares, in their order.
fn parameters(entry: &Entry<'_>) -> Vec<Parameter> {
    let functor = if entry.staged {
        Parameter::Staged
    } else {
        Parameter::value(0, entry.functor)
    };
    let mut parameters = vec![functor];
    parameters.extend((0..entry.dimensions).map(Parameter::Extent));
    parameters.extend(entry.rebuilt.iter().copied().map(Parameter::Rebuilt));
    if entry.reports {
        parameters.push(Parameter::Reports);
    }
    if entry.functor.holds.group_memory {
        parameters.push(Parameter::GroupMemory);
    }
    parameters
}

/// Whether `DEVCOPY_CHECK_CUDA` asks that a source which is loaded as OpenCL C also compiles as
/// CUDA C++.
fn is_cuda_checked() -> bool {
    let value = std::env::var_os("DEVCOPY_CHECK_CUDA").unwrap_or_default();
    // The unit tests load thousands of kernels that have no source.
    !value.is_empty() && value != "0" && !cfg!(test)
}

#[cfg(not(feature = "cuda"))]
fn check_as_cuda(_: &Entry<'_>, _: &str, _: &Options) -> Result<()> {
    Err(crate::error::Error::Unsupported(
        "DEVCOPY_CHECK_CUDA is set, but devcopy was built without the feature `cuda`".into(),
    ))
}

/// Compiles `source` as CUDA C++. That needs NVRTC, but no GPU.
#[cfg(feature = "cuda")]
fn check_as_cuda(entry: &Entry<'_>, source: &str, options: &Options) -> Result<()> {
    let mut entry = Entry {
        dialect: Dialect::Cuda,
        rebuilt: &[],
        aliases: !options.generated,
        folds_range: options.generated && entry.dimensions > 1,
        ..*entry
    };
    let compiler = crate::backend::cuda_compiler(80, "CUDA (DEVCOPY_CHECK_CUDA)")?;
    let unit = link(&*compiler, &mut entry, source, options)?;
    let request = Request {
        before: &preamble(&entry, true),
        hazards: Hazards::of(entry.functor),
        purpose: Purpose::Keep,
        ..Request::default()
    };
    unit.compile(&*compiler, request).map(drop)
}
