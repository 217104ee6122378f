//! Compares a parameter with the compiler's own description of it, without a further build.
//!
//! This settles numbers and pointers to numbers, which most parameters are. A struct, an enum or an
//! OpenCL typedef is left open, for the assertions.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::declared::{Declared, Space};
use super::findings::{Findings, GroupFindings, RowFindings};
use super::{Checks, Fault, Report};
use crate::declare::Dialect;
use crate::declare::signature::{KernelParameter, Passed, SAMPLER};
use crate::layout::{Kind, Layout, Scalar};

/// What the declaration of a parameter shows by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Judgement {
    Matches,
    Differs(Fault),
    /// Only the compiler can tell whether the type matches.
    Open,
}

/// Compares `expected` with the parameter that the kernel has `declared` in its place.
pub(super) fn judge(
    dialect: Dialect,
    expected: &KernelParameter,
    declared: &Declared,
    assumed_const: &[String],
) -> Judgement {
    let may_lack_const = assumed_const.iter().any(|name| name == expected.field.name);
    let of_type = judge_type(dialect, expected, declared);
    match passing_fault(expected, declared, may_lack_const) {
        // A wrong type matters more than a missing `const`.
        Some(Fault::Const) if matches!(of_type, Judgement::Differs(_)) => of_type,
        Some(fault) => Judgement::Differs(fault),
        None => of_type,
    }
}

/// Compares the types of the values, or of the pointers' targets.
fn judge_type(dialect: Dialect, expected: &KernelParameter, declared: &Declared) -> Judgement {
    if declared.space == Space::Opaque {
        // `passing_fault` compares the types of images and samplers.
        return Judgement::Matches;
    }
    if declared.type_id != 0 {
        return Judgement::Open;
    }
    let c_type = match declared.base.strip_prefix("unsigned ") {
        Some(rest) if dialect == Dialect::OpenCl => format!("u{rest}"),
        _ => declared.base.clone(),
    };
    let base = expected.base().peeled();
    let is_synonym = matches!(
        (base.scalar_or_tag(), c_type.as_str()),
        (Some(Scalar::Bool), "bool") | (Some(Scalar::U8), "void")
    );
    let is_handle = matches!(expected.passed, Passed::Handle(_));
    let matches_any_type =
        matches!(base.kind, Kind::Ignored | Kind::GroupOffset { .. }) || base.is_opaque();
    if !is_handle && (is_synonym || built_in_type(dialect, base).as_ref() == Some(&c_type)) {
        Judgement::Matches
    } else if is_number_type(dialect, &c_type) && !matches_any_type {
        Judgement::Differs(Fault::Type)
    } else {
        Judgement::Open
    }
}

/// What is wrong with the way in which a kernel takes `expected`: by value or by pointer, in which
/// address space, and with or without `const`. The type of the value is not judged here.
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

/// The C type of `layout`, if it is a number, an OpenCL vector or an array of either.
///
/// CUDA's vectors are structs, and a source may have a struct of its own with such a name.
pub(super) fn built_in_type(dialect: Dialect, mut layout: &'static Layout) -> Option<String> {
    let mut lengths = String::new();
    while let Kind::Array { element, len } = layout.peeled().kind {
        lengths += &format!("[{len}]");
        layout = element;
    }
    let element = match layout.peeled().scalar_or_tag() {
        Some(scalar) => dialect.scalar(scalar).into(),
        None if dialect == Dialect::OpenCl => dialect.vector(layout.peeled())?,
        None => return None,
    };
    Some(element + &lengths)
}

/// Whether `name` is that of a scalar such as `int`, or of an OpenCL vector such as `float4`.
fn is_number_type(dialect: Dialect, name: &str) -> bool {
    let widths: &[&str] = dialect.pick(&["", "2", "3", "4", "8", "16"], &[""]);
    let mut scalars = Layout::SCALARS
        .iter()
        .filter_map(|layout| layout.scalar_or_tag());
    scalars.any(|scalar| {
        let width = name.strip_prefix(dialect.scalar(scalar));
        width.is_some_and(|width| widths.contains(&width))
    })
}

impl Checks {
    /// The mismatch that a kernel's `declared` parameters show by themselves, if there is one.
    ///
    /// `judgements` has one for each position at which both sides have a parameter.
    pub(super) fn refutation(
        &self,
        declared: &[Declared],
        judgements: &[Judgement],
    ) -> Option<Report> {
        let mut rows = Vec::new();
        for (index, row) in self.groups[0].rows.iter().enumerate() {
            let refuted = row.claims.iter().filter(|claim| claim.is_refuted());
            let mut found = RowFindings {
                faults: refuted.map(|claim| claim.fault).collect(),
                ..RowFindings::default()
            };
            match judgements.get(index) {
                Some(&Judgement::Differs(fault)) => found.faults.push(fault),
                Some(_) => {}
                None => found.faults.push(Fault::Count),
            }
            if let Some(declared) = declared.get(index) {
                let whole = declared.display_type().replace("__global ", "");
                found.c_type = self.dialect.pick(declared.base.clone(), whole);
            }
            rows.push(found);
        }
        let totals = Vec::from([declared.len() as u64]);
        self.first_fault(&Findings::from([(0, GroupFindings { rows, totals })]), 0)
    }
}
