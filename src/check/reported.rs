//! Compares a signature with what a driver reports about the kernel of a binary.
//!
//! This is the only check that is possible for a binary without a fingerprint, as there is no
//! source to ask a compiler about. The check cannot look inside a struct or through a typedef.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::compare::Comparison;
use super::confirm::Subject;
use super::model::Types;
use super::{Parameters, Refusal, Report};
use crate::declare::signature::KernelParameter;
use crate::declare::{Columns, Dialect, rust_name};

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
    if let Parameters::Declared(declared) = reported
        && declared.len() == signature.len()
    {
        let mut types = Types::new(Dialect::OpenCl);
        let declared: Vec<_> = declared
            .iter()
            .map(|it| it.describe(&mut types, None))
            .collect();
        let comparison = Comparison::new(Dialect::OpenCl, &types, assumed_const);
        let rest = comparison.of_kernel(signature, &declared, |_| false);
        return rest
            .map(drop)
            .map_err(|report| Subject::Kernel(symbol).mismatch(report));
    }
    let Some(reported) = judge_each(signature, reported) else {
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
fn judge_each(signature: &[KernelParameter], reported: &Parameters) -> Option<Vec<Reported>> {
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
    match reported {
        Parameters::Sized(sizes) => Some(sizes.iter().enumerate().map(sized).collect()),
        _ => Some((0..reported.count()?).map(counted).collect()),
    }
}
