//! Loads a kernel from a binary.
//!
//! There is no source to ask a compiler about. Instead the binary must carry a marker: an empty
//! kernel whose name holds the fingerprint of the signature that it was built for.

use std::collections::HashMap;
use std::sync::Arc;

use super::Options;
use super::catalog::Catalog;
use super::signature::Signature;
use crate::backend::{Hazards, INLINED_MARKER, LoadedProgram, tiles};
use crate::check::output::is_cut_short;
use crate::check::{
    Expected, ExpectedVariable, Parameters, compare_reported, compare_symbol, taken_parameters,
};
use crate::declare::signature::{KernelParameter, local, with_empty_fields};
use crate::declare::{Dialect, marker};
use crate::error::{Error, Result};
use crate::layout::Field;
use crate::runtime::context::Context;
use crate::runtime::submission::{Function, Module};

/// The kernels of a loaded binary, as far as the driver can list them.
pub(super) struct BinaryKernels {
    pub catalog: Catalog,
    /// The symbols of all kernels, markers included.
    symbols: Vec<String>,
    /// The `extern __shared__` arrays of each kernel that uses any. Only PTX shows them.
    tiles: HashMap<String, Vec<String>>,
}

impl BinaryKernels {
    /// Loads `binary`, and lists its kernels.
    ///
    /// # Safety
    ///
    /// `binary` is exactly what a compiler wrote.
    pub unsafe fn load(
        context: &Context,
        binary: &[u8],
        hazards: Hazards,
    ) -> Result<(Arc<Module>, Self)> {
        if is_cut_short(binary) {
            return Err(Error::Invalid(format!(
                "the binary is cut short: it ends after {} bytes",
                binary.len()
            )));
        }
        let driver = context.inner().driver();
        // SAFETY: the caller vouches for the binary.
        let loaded = unsafe { LoadedProgram::load(driver, binary, hazards.packs_tightly) };
        let program = loaded.map_err(|error| match error {
            Error::Driver { .. } | Error::Build { .. } => Error::Binary {
                device: context.device().to_string(),
                source: Box::new(error),
            },
            other => other,
        })?;
        let symbols = program.kernel_names();
        let catalog = Catalog::new(context.device().dialect(), &symbols);
        let tiles = match context.device().dialect() {
            Dialect::Cuda => tiles::of_kernels(binary),
            Dialect::OpenCl => HashMap::new(),
        };
        // SAFETY: the program is of this driver, and a `Function` holds its kernel's module.
        let module = unsafe { Module::new(context.inner().link.clone(), program, None) };
        Ok((
            Arc::new(module),
            Self {
                catalog,
                symbols,
                tiles,
            },
        ))
    }

    /// Takes the kernel of `signature` from `module`, which these are the kernels of. The signature
    /// may name the kernel by its symbol, or as C++ does.
    pub fn function(
        &self,
        module: &Arc<Module>,
        signature: &Signature<'_>,
        options: &Options,
    ) -> Result<Function> {
        let context = signature.context;
        let name = &signature.expected.name;
        let layout = signature.expected.signature;
        let symbol = self.symbol(module, signature)?;
        let Some(reported) = module.parameters(symbol)? else {
            return Err(self.catalog.unknown(name));
        };

        let dialect = context.device().dialect();
        let expected = taken_parameters(dialect, layout, reported.count().unwrap_or(usize::MAX));
        let unit_struct = with_empty_fields(layout)
            .into_iter()
            .find(|it| !it.field.is_sent());
        if let (Dialect::Cuda, None, Some(unit_struct)) = (dialect, reported.count(), unit_struct) {
            return Err(Error::Unsupported(format!(
                "a driver before CUDA 12.4 cannot say whether a binary's kernel takes `{}`, which \
                 is empty: if it is no parameter, mark it `#[device_ignore]`",
                unit_struct.field.name
            )));
        }
        if !has_marker(module, &marker::name(dialect, layout, symbol))? {
            let stale = self.symbols.iter().any(|name| marker::is_for(name, symbol));
            if stale || !options.without_fingerprint {
                let kernel = symbol.into();
                return Err(Error::Fingerprint {
                    kernel,
                    is_variable: false,
                    stale,
                });
            }
            compare_reported(&expected, &reported, symbol, &options.assumed_const)?;
        } else if dialect == Dialect::Cuda {
            // A fingerprint leaves out empty parameters, and an old one may be on the wrong kernel.
            compare_symbol(&expected, symbol)?;
            compare_reported(&expected, &reported, symbol, &options.assumed_const)?;
        }
        for parameter in &expected {
            check_struct_parameter(context, module, parameter)?;
        }
        if let (Some(tiles), None) = (self.tiles.get(symbol), local(layout)) {
            return Err(Error::Invalid(format!(
                "the kernel `{name}` uses the `extern __shared__` array `{}`: add a `Local` to the \
                 signature",
                tiles[0]
            )));
        }

        let declared = match &reported {
            Parameters::Declared(declared) => declared.as_slice(),
            _ => &[],
        };
        signature.bind(module, symbol, reported.count(), declared)
    }

    /// The symbol of the kernel that `signature` names. Among overloads, the fingerprint chooses.
    fn symbol<'a>(&'a self, module: &Module, signature: &Signature<'a>) -> Result<&'a str> {
        let Expected { name, signature } = signature.expected;
        let overloads = self.catalog.overloads(name);
        if overloads.len() < 2 {
            return Ok(overloads.first().unwrap_or(name));
        }
        let mut marked = Vec::new();
        for symbol in overloads {
            if has_marker(module, &marker::name(Dialect::Cuda, signature, symbol))? {
                marked.push(symbol);
            }
        }
        match marked[..] {
            [symbol] => Ok(symbol),
            _ => Err(Error::Invalid(format!(
                "`{name}` has overloads, and {} of them have the signature's fingerprint: load one \
                 by its mangled symbol, `{}`",
                marked.len(),
                overloads.join("` or `")
            ))),
        }
    }
}

/// Fails unless a marker shows that the variable `symbol` is as `expected`, or the user has vouched
/// for a variable that has no marker.
pub(super) fn check_variable_marker(
    module: &Module,
    expected: ExpectedVariable<'_>,
    symbol: &str,
    options: &Options,
) -> Result<()> {
    let has = |writable| {
        has_marker(
            module,
            &marker::variable_name(expected.element, writable, symbol),
        )
    };
    if has(true)? || !expected.writable && has(false)? {
        return Ok(());
    }
    let is_marker = |name: &String| marker::is_for(name, symbol);
    let stale = has(false)? || module.kernel_names().iter().any(is_marker);
    if stale || !options.without_fingerprint {
        return Err(Error::Fingerprint {
            kernel: symbol.into(),
            is_variable: true,
            stale,
        });
    }
    Ok(())
}

/// Looks the marker up by name, as some drivers cannot list a program's kernels.
fn has_marker(module: &Module, marker: &str) -> Result<bool> {
    Ok(module.parameters(marker)?.is_some())
}

/// Refuses a struct parameter that the driver would pass wrongly. The workarounds for these faults
/// change the source, so they cannot be applied to a binary.
fn check_struct_parameter(
    context: &Context,
    module: &Module,
    parameter: &KernelParameter,
) -> Result<()> {
    let Field { name, layout, .. } = parameter.field;
    let is_aligned_struct = layout.align > 16 && Dialect::OpenCl.vector(layout.peeled()).is_none();
    if is_aligned_struct
        && context
            .inner()
            .has_quirk(|quirks| quirks.misplaces_aligned_structs)
        && !has_marker(module, INLINED_MARKER)?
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
