//! Loads a kernel from a binary.
//!
//! There is no source to ask a compiler about. Instead the binary must carry a marker: an empty
//! kernel whose name holds the fingerprint of the signature that it was built for.

use super::Options;
use super::signature::Signature;
use crate::backend::{Hazards, INLINED_MARKER, LoadedProgram};
use crate::check::output::is_cut_short;
use crate::check::{Parameters, compare_reported};
use crate::declare::signature::{KernelParameter, parameters};
use crate::declare::{Dialect, marker};
use crate::error::{Error, Result};
use crate::layout::{Field, Layout};
use crate::runtime::context::Context;
use crate::runtime::submission::Function;

/// Loads `binary`, whose kernel `symbol` must take the fields of `layout`.
///
/// # Safety
///
/// `binary` is exactly what a compiler wrote.
pub(crate) unsafe fn load_binary(
    context: &Context,
    layout: &'static Layout,
    binary: &[u8],
    symbol: &str,
    options: &Options,
) -> Result<Function> {
    let signature = Signature::new(context, layout, options)?;
    // SAFETY: the caller vouches for the binary.
    let program = unsafe { load_program(context, binary, Hazards::of(layout)) }?;
    let reported = program.parameters(symbol)?;

    let dialect = context.device().dialect();
    let expected = parameters(dialect, layout);
    if !has_marker(&program, &marker::name(dialect, layout, symbol))? {
        let kernels = program.kernel_names();
        let stale = kernels.iter().any(|name| marker::is_for(name, symbol));
        if stale || !options.without_fingerprint {
            let kernel = symbol.into();
            return Err(Error::Fingerprint { kernel, stale });
        }
        compare_reported(&expected, &reported, symbol, &options.assumed_const)?;
    }
    for parameter in &expected {
        check_struct_parameter(context, &program, parameter)?;
    }

    let declared = match &reported {
        Parameters::Declared(declared) => declared.as_slice(),
        _ => &[],
    };
    signature.bind(program, symbol, declared)
}

/// # Safety
///
/// `binary` is exactly what a compiler wrote.
unsafe fn load_program<'a>(
    context: &'a Context,
    binary: &[u8],
    hazards: Hazards,
) -> Result<LoadedProgram<'a>> {
    // PTX is text, which an editor may have saved with a byte order mark.
    let binary = binary.strip_prefix("\u{feff}".as_bytes()).unwrap_or(binary);
    if is_cut_short(binary) {
        return Err(Error::Invalid(format!(
            "the binary is cut short: it ends after {} bytes",
            binary.len()
        )));
    }
    context.inner().link.check()?;
    // SAFETY: the caller vouches for the binary.
    let loaded =
        unsafe { LoadedProgram::load(context.inner().driver(), binary, hazards.packs_tightly) };
    loaded.map_err(|error| match error {
        Error::Driver { .. } | Error::Build { .. } => Error::Binary {
            device: context.device().to_string(),
            source: Box::new(error),
        },
        other => other,
    })
}

/// Looks the marker up by name, as some drivers cannot list a program's kernels.
fn has_marker(program: &LoadedProgram<'_>, marker: &str) -> Result<bool> {
    match program.parameters(marker) {
        Ok(_) => Ok(true),
        Err(Error::UnknownKernel { .. }) => Ok(false),
        Err(other) => Err(other),
    }
}

/// Refuses a struct parameter that the driver would pass wrongly. The workarounds for these faults
/// change the source, so they cannot be applied to a binary.
fn check_struct_parameter(
    context: &Context,
    program: &LoadedProgram<'_>,
    parameter: &KernelParameter,
) -> Result<()> {
    let Field { name, layout, .. } = parameter.field;
    let is_aligned_struct = layout.align > 16 && Dialect::OpenCl.vector(layout.peeled()).is_none();
    if is_aligned_struct
        && context
            .inner()
            .has_quirk(|quirks| quirks.misplaces_aligned_structs)
        && !has_marker(program, INLINED_MARKER)?
    {
        return Err(Error::Unsupported(format!(
            "`{name}` is a struct that is aligned to {} bytes, which PoCL before 7.0 passes \
             wrongly to this binary: build it again with `Compiler::binary`, or load the source",
            layout.align
        )));
    }
    if parameter.is_packed_value()
        && context
            .inner()
            .has_quirk(|quirks| quirks.misreads_packed_parameters)
    {
        return Err(Error::Unsupported(format!(
            "`{name}` is a packed struct, which Mesa's llvmpipe reads wrongly in a binary: load \
             the source, or pass a pointer to the struct"
        )));
    }
    Ok(())
}
