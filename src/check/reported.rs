//! Compares a signature with what a driver reports about a kernel's parameters.
//!
//! This is the only check that is possible for a binary without a fingerprint, as there is no
//! source to ask a compiler about. The check cannot look inside a struct or through a typedef.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::confirm::Subject;
use super::declared::{Declared, Space};
use super::{Fault, Parameters, Refusal, Report};
use crate::declare::signature::{KernelParameter, Passed, SAMPLER};
use crate::declare::{Columns, Dialect, rust_name};
use crate::layout::Layout;

/// One parameter as the driver reports it.
struct Reported {
    description: String,
    /// Whether the signature has a field at this position which could match.
    fits: bool,
}

/// Fails if the `reported` parameters of the kernel `symbol` are seen to differ from `signature`.
pub(crate) fn compare_reported(
    signature: &[KernelParameter],
    reported: &Parameters,
    symbol: &str,
    assumed_const: &[String],
) -> Result<(), Refusal> {
    let Some(reported) = judge_each(signature, reported, assumed_const) else {
        return Ok(());
    };
    let is_wrong = |index: usize| reported.get(index).is_none_or(|parameter| !parameter.fits);
    let count = signature.len().max(reported.len());
    let Some(first_wrong) = (0..count).find(|&index| is_wrong(index)) else {
        return Ok(());
    };

    let name_of = |index: usize| {
        signature
            .get(index)
            .map_or("", |expected| expected.field.name)
    };
    let mut table = Columns::new(&["parameter", "Rust", "device", ""], &[]);
    for index in 0..count {
        let rust = signature
            .get(index)
            .map(|expected| rust_name(expected.field.layout));
        let rust = rust.as_deref().unwrap_or("none");
        let device = reported
            .get(index)
            .map_or("none", |parameter| &parameter.description);
        let arrow = if is_wrong(index) { "<-" } else { "" };
        table.push([name_of(index), rust, device, arrow].map(String::from));
    }
    Err(Subject::Kernel(symbol).mismatch(Report {
        field: name_of(first_wrong).into(),
        table: table.to_string(),
        cure: "give the signature one field of the same type for each of the kernel's \
               parameters, in its order"
            .into(),
    }))
}

/// Describes each reported parameter, and compares it with the parameter at the same position of
/// `signature`. Returns `None` if the driver reports nothing.
fn judge_each(
    signature: &[KernelParameter],
    reported: &Parameters,
    assumed_const: &[String],
) -> Option<Vec<Reported>> {
    let counted = |index: usize| Reported {
        description: "any".into(),
        fits: index < signature.len(),
    };
    let sized = |(index, &size): (usize, &usize)| Reported {
        description: format!("{size} bytes"),
        fits: signature
            .get(index)
            .is_some_and(|expected| expected.size_and_align().0 == size),
    };
    let declared = |(index, parameter): (usize, &Declared)| {
        let c_type = parameter.display_type();
        Reported {
            description: format!("{c_type} {}", parameter.name),
            fits: signature
                .get(index)
                .is_some_and(|expected| could_match(expected, parameter, assumed_const)),
        }
    };
    match reported {
        Parameters::Unknown => None,
        Parameters::Counted(count) => Some((0..*count).map(counted).collect()),
        Parameters::Sized(sizes) => Some(sizes.iter().enumerate().map(sized).collect()),
        Parameters::Declared(all) => Some(all.iter().enumerate().map(declared).collect()),
    }
}

/// Whether the `declared` parameter of an OpenCL kernel could match `expected`.
///
/// Only the names of OpenCL's own number types can be judged. Any other name may be a typedef.
fn could_match(expected: &KernelParameter, declared: &Declared, assumed_const: &[String]) -> bool {
    let may_lack_const = assumed_const.iter().any(|name| name == expected.field.name);
    if passing_fault(expected, declared, may_lack_const).is_some() {
        return false;
    }
    if !is_number_type(&declared.base) {
        return true;
    }
    let is_handle = matches!(expected.passed, Passed::Handle(_));
    !is_handle && number_type(expected.base().peeled()).as_ref() == Some(&declared.base)
}

/// What is wrong with the way in which an OpenCL kernel takes `expected`: by value or by pointer,
/// in which address space, and with or without `const`. The type of the value is not judged here.
pub(super) fn passing_fault(
    expected: &KernelParameter,
    declared: &Declared,
    may_lack_const: bool,
) -> Option<Fault> {
    match (expected.passed, declared.is_pointer, declared.space) {
        (Passed::Value, false, Space::Private) | (Passed::Group { .. }, true, Space::Group) => None,
        (Passed::Pointer { writable, .. }, true, Space::Global | Space::Constant) => {
            let needs_const = !writable && !may_lack_const;
            (needs_const && !declared.is_read_only()).then_some(Fault::Const)
        }
        (Passed::Handle(c_type), false, Space::Opaque) if declared.base == c_type => None,
        // Drivers report a sampler under a typedef as an ordinary value.
        (Passed::Handle(SAMPLER), false, Space::Private) => None,
        (Passed::Value | Passed::Handle(_), ..) | (_, false, _) => Some(Fault::Type),
        _ => Some(Fault::Space),
    }
}

/// The OpenCL scalar or vector type that `layout` is, if it is one.
fn number_type(layout: &Layout) -> Option<String> {
    match layout.scalar_or_tag() {
        Some(scalar) => Some(Dialect::OpenCl.scalar(scalar).into()),
        None => Dialect::OpenCl.vector(layout),
    }
}

/// Whether `name` is one of OpenCL's scalar or vector types, such as `int` or `float4`.
fn is_number_type(name: &str) -> bool {
    let scalar = name.trim_end_matches(|last: char| last.is_ascii_digit());
    let lanes = &name[scalar.len()..];
    let is_scalar = Layout::SCALARS
        .iter()
        .any(|layout| number_type(layout).as_deref() == Some(scalar));
    is_scalar && matches!(lanes, "" | "2" | "3" | "4" | "8" | "16")
}
