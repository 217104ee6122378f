//! Has nvcc build a source with the checks and the fingerprints of its Rust.

mod layouts;

use std::collections::HashSet;

use devcopy::__import::packs_tightly;
use devcopy::{Assertions, Dialect};

use self::layouts::Layouts;
use crate::error::{Error, Result};
use crate::hints::Hints;
use crate::import::Import;
use crate::lower::{Target, lower};
use crate::model::{Body, Module};
use crate::read::{Built, Declarations, Nvcc};

/// The Rust for `declarations`, and the binary that nvcc has checked against that Rust.
///
/// Assertions cannot look into every class. A class that they refuse becomes opaque, and the source
/// is built again.
pub(crate) fn build(
    import: &Import,
    nvcc: &Nvcc<'_>,
    declarations: &Declarations,
    hints: &Hints<'_>,
) -> Result<(Module, Built)> {
    let mut refused = HashSet::new();
    loop {
        let module = lower(declarations, hints, Target::Binary { refused: &refused });
        let (checks, can_optimise) = checks(import, &module)?;
        match nvcc.build(&checks, can_optimise) {
            Ok(built) if built.is_misassembled && can_optimise => {
                return Ok((module, nvcc.build(&checks, false)?));
            }
            Ok(built) => return Ok((module, built)),
            Err(error) => {
                if !refused_type(&error, &module).is_some_and(|it| refused.insert(it)) {
                    return Err(error);
                }
            }
        }
    }
}

/// The assertions for `module`, and whether the assembler may optimise its kernels.
fn checks(import: &Import, module: &Module) -> Result<(String, bool)> {
    let mut layouts = Layouts::new(import, module);
    let mut assertions = Assertions::new(Dialect::Cuda);
    for name in module.assumed_const() {
        assertions = assertions.assume_const(name);
    }
    let mut signatures = Vec::new();
    for kernel in &module.kernels {
        let signature = layouts.signature(kernel)?;
        signatures.push(signature);
        assertions = assertions.with_kernel(signature, kernel.path.clone(), kernel.symbol.clone());
    }
    for variable in &module.variables {
        let element = layouts.of(&variable.element)?;
        let is_writable = variable.writer.is_some();
        assertions = assertions.with_variable(element, variable.path.clone(), is_writable);
    }
    layouts.finish()?;
    let can_optimise = !signatures.into_iter().any(packs_tightly);
    Ok((assertions.to_string(), can_optimise))
}

/// The C spelling of the type that an assertion has asked to be opaque, if `error` is about that.
/// Such a message starts with the type's name in Rust.
fn refused_type(error: &Error, module: &Module) -> Option<String> {
    let Error::Compile { log, .. } = error else {
        return None;
    };
    let line = log
        .lines()
        .find(|line| line.contains("device_copy(opaque)"))?;
    let (_, message) = line.split_once('"')?;
    let items = || module.used.iter().map(|&id| &module.items[id]);
    let is_record = |body: &Body| matches!(body, Body::Struct { .. } | Body::Union { .. });
    let mut words = message.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let item = words.find_map(|word| items().find(|it| it.name == word && is_record(&it.body)))?;
    Some(item.c_type.clone())
}
