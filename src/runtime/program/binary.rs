//! Binaries: no compiler can be asked about one, so it must carry a fingerprint.

use super::Options;
use super::confirm::mismatch;
use super::program::Program;
use crate::backend::{INLINED_MARKER, Parameters};
use crate::check::Report;
use crate::check::output::is_cut_short;
use crate::declare::signature::{Declared, Passed, SAMPLER, Slot, Space, parameters};
use crate::declare::{Columns, Dialect, fingerprint, rust_name};
use crate::error::{Error, Result};
use crate::layout::{Field, Kind, Layout, Scalar};
use crate::runtime::Context;

/// Loads `binary`, whose kernel `symbol` must have `signature`. Also gives its parameters, if they
/// are known.
///
/// # Safety
///
/// `binary` is what a compiler wrote.
pub(super) unsafe fn load(
    context: &Context,
    signature: &'static Layout,
    binary: &[u8],
    symbol: &str,
    options: &Options,
) -> Result<(Program, Vec<Declared>)> {
    let device = context.device();
    let binary = binary.strip_prefix("\u{feff}".as_bytes()).unwrap_or(binary);
    if is_cut_short(binary) {
        return Err(Error::Invalid(format!(
            "the binary is cut short: it ends after {} bytes",
            binary.len()
        )));
    }
    // SAFETY: the caller vouches for the binary.
    let program = unsafe { Program::load(context, binary, &options.for_reading(signature)) }
        .map_err(|error| match error {
            Error::Driver { .. } | Error::Build { .. } => Error::Invalid(format!(
                "the binary is not one for {device} and its driver; build it for them: {error}"
            )),
            other => other,
        })?;
    let known = program.parameters(symbol)?;
    match program.parameters(&fingerprint::marker(device.dialect(), signature, symbol)) {
        Err(Error::UnknownKernel { .. }) => {
            let stale = program
                .kernel_names()
                .iter()
                .any(|name| fingerprint::marks(name, symbol));
            if stale || !options.without_fingerprint {
                return Err(Error::Fingerprint {
                    kernel: symbol.into(),
                    stale,
                });
            }
            compare(
                &parameters(device.dialect(), signature),
                &known,
                symbol,
                options,
            )?;
        }
        found => drop(found?),
    }
    check_struct_parameters(&program, signature)?;
    Ok((
        program,
        if let Parameters::Declared(declared) = known {
            declared
        } else {
            Vec::new()
        },
    ))
}

/// Refuses a binary whose struct parameters the driver would get wrong. Only a build can prevent
/// that.
fn check_struct_parameters(program: &Program, signature: &'static Layout) -> Result<()> {
    let context = &program.context;
    let is_inlined = || {
        program
            .kernel_names()
            .iter()
            .any(|name| name == INLINED_MARKER)
    };
    for slot in parameters(context.device().dialect(), signature) {
        let Field { name, layout, .. } = slot.field;
        let is_aligned_struct =
            layout.align > 16 && Dialect::OpenCl.vector(layout.peeled()).is_none();
        if context.has_quirk(|quirks| quirks.misplaces_aligned_structs)
            && is_aligned_struct
            && !is_inlined()
        {
            return Err(Error::Unsupported(format!(
                "`{name}` is a struct that is aligned to {} bytes, which PoCL before 7.0 passes wrongly to this \
                 binary: build it again with `Compiler::binary`, or load the source",
                layout.align
            )));
        }
        if context.has_quirk(|quirks| quirks.misreads_packed_parameters) && slot.is_packed_value() {
            return Err(Error::Unsupported(format!(
                "`{name}` is a packed struct, which Mesa's llvmpipe reads wrongly in a binary: load the source, or \
                 pass a pointer to the struct"
            )));
        }
    }
    Ok(())
}

/// Holds the signature against what little the driver knows.
fn compare(slots: &[Slot], known: &Parameters, symbol: &str, options: &Options) -> Result<()> {
    // What the driver says of each parameter, and whether that fits the slot.
    let found: Vec<(String, bool)> = match known {
        Parameters::Unknown => return Ok(()),
        Parameters::Counted(count) => vec![("any".into(), true); *count],
        Parameters::Placed(places) => {
            let fits = |index, size| {
                slots
                    .get(index)
                    .is_some_and(|slot: &Slot| slot.room().0 == size)
            };
            places
                .iter()
                .enumerate()
                .map(|(index, &(_, size))| (format!("{size} bytes"), fits(index, size)))
                .collect()
        }
        Parameters::Declared(declared) => {
            let describe = |(index, own): (usize, &Declared)| {
                let spelling = format!("{} {}", own.around(Dialect::OpenCl, &own.base), own.name);
                (
                    spelling,
                    slots
                        .get(index)
                        .is_some_and(|slot| could_be(slot, own, options)),
                )
            };
            declared.iter().enumerate().map(describe).collect()
        }
    };
    let is_wrong =
        |&index: &usize| index >= slots.len() || found.get(index).is_none_or(|(_, fits)| !fits);
    let indices = 0..slots.len().max(found.len());
    let Some(first) = indices.clone().find(is_wrong) else {
        return Ok(());
    };
    let mut table = Columns::new(&["parameter", "Rust", "device", ""], &[]);
    for index in indices {
        let (name, rust) = slots.get(index).map_or(("", "none".into()), |slot| {
            (slot.field.name, rust_name(slot.field.layout))
        });
        let device = found.get(index).map_or("none", |(device, _)| device);
        table.push(
            [
                name,
                &rust,
                device,
                if is_wrong(&index) { "<-" } else { "" },
            ]
            .map(String::from),
        );
    }
    let field = slots.get(first).map_or("", |slot| slot.field.name).into();
    let cure =
        "give the signature one field of the same type for each of the kernel's parameters, in its order"
            .into();
    Err(mismatch(
        &format!("the kernel `{symbol}`"),
        Report {
            field,
            table: table.to_string(),
            cure,
        },
    ))
}

/// Only the names of OpenCL's own numbers say anything: any other may be a typedef.
fn could_be(slot: &Slot, declared: &Declared, options: &Options) -> bool {
    let spelling = |layout: &Layout| {
        let scalar: Option<Scalar> = if let Kind::Scalar(scalar) = layout.kind {
            Some(scalar)
        } else {
            layout.bare_tag()
        };
        scalar
            .map(|scalar| Dialect::OpenCl.scalar(scalar).into())
            .or_else(|| Dialect::OpenCl.vector(layout))
    };
    let stem = declared
        .base
        .trim_end_matches(|last: char| last.is_ascii_digit());
    let is_number = Layout::SCALARS
        .iter()
        .any(|layout| spelling(layout).as_deref() == Some(stem))
        && matches!(
            &declared.base[stem.len()..],
            "" | "2" | "3" | "4" | "8" | "16"
        );
    let is_passed_so = match (slot.passed, declared.space) {
        (Passed::Value, Space::Private) | (Passed::Group { .. }, Space::Group) => true,
        (Passed::Handle(c_type), Space::Opaque) => return declared.base == c_type,
        (Passed::Handle(SAMPLER), Space::Private) => return !is_number,
        (Passed::Pointer { writable, .. }, Space::Global | Space::Constant) => {
            writable
                || declared.is_read_only()
                || options
                    .assumed_const
                    .iter()
                    .any(|name| name == slot.field.name)
        }
        _ => false,
    };
    is_passed_so && (!is_number || spelling(slot.base().peeled()).as_ref() == Some(&declared.base))
}
