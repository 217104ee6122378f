//! Has the compiler confirm that a C type matches Rust.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::assumed::ReadOnlyPointers;
use super::compare::{Alignments, Comparison, Rest, TYPE_PLACE};
use super::constants::EnumUse;
use super::foreign::{Attempt, Reply};
use super::inquiry::Inquiry;
use super::model::{Shape, Types};
use super::survey::Root;
use super::{Checks, Foreign, Refusal, Report};
use crate::declare::{Dialect, rust_name};
use crate::layout::Layout;
use crate::layout::c_name::is_type_name;

/// What is being confirmed, by its name in the source.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Type(&'a str),
    Kernel(&'a str),
    Variable(&'a str),
}

impl Subject<'_> {
    pub fn title(self) -> String {
        match self {
            Self::Type(name) => format!("the C type `{name}`"),
            Self::Kernel(name) => format!("the kernel `{name}`"),
            Self::Variable(name) => format!("the variable `{name}`"),
        }
    }

    pub fn mismatch(self, report: Report) -> Refusal {
        let subject = self.title();
        Refusal::Mismatch { subject, report }
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Confirms that the type which the source calls `c_name` matches `layout`.
    pub fn confirm_type(&self, layout: &'static Layout, c_name: &str) -> Result<(), E> {
        if !is_type_name(c_name) {
            return Err(E::from(Refusal::Invalid(format!(
                "{c_name:?} names no C type: write it like `Foo`, `struct foo` or \
                 `ns::Foo<float, 3>`"
            ))));
        }
        ReadOnlyPointers::of_type(layout).check(self.assumed_const)?;
        let is_known = match self.dialect {
            Dialect::OpenCl => self.confirm_opencl_type(layout, c_name)?,
            Dialect::Cuda => {
                let inquiry = Inquiry {
                    subject: Subject::Type(c_name),
                    roots: &format!("using devcopy_root = {c_name};\n"),
                    name: None,
                };
                match self.confirm_root(inquiry, layout)? {
                    Ok(_) => true,
                    Err(log) if self.is_complete(c_name)? => return Err(self.unanswered(&log)),
                    Err(_) => false,
                }
            }
        };
        if is_known {
            return Ok(());
        }
        // In C, unlike C++, a type without a typedef must be named with its keyword.
        for keyword in self.dialect.pick(&["struct", "union", "enum"][..], &[]) {
            let c_type = format!("{keyword} {c_name}");
            if self.is_complete(&c_type)? {
                return self.confirm_type(layout, &c_type);
            }
        }
        self.check_builds_alone()?;
        Err(Refusal::UnknownType(c_name.into()).into())
    }

    fn is_complete(&self, c_type: &str) -> Result<bool, E> {
        let needs_type = format!("typedef char devcopy_room[sizeof({c_type})];\n");
        self.build(&needs_type).map(|built| built.is_ok())
    }

    /// Confirms that the CUDA type `devcopy_root` matches `layout`, and returns the symbol for the
    /// inquiry's name. The inner error is the log of a compiler that rejects the inquiry.
    pub(super) fn confirm_root(
        &self,
        inquiry: Inquiry<'_>,
        layout: &'static Layout,
    ) -> Attempt<String, E> {
        let places = Vec::from([TYPE_PLACE.into()]);
        let (reply, alignments) = match self.describe(inquiry, &places)? {
            Ok(described) => described,
            Err(log) => return Ok(Err(log)),
        };
        let compare = |reply: &Reply, alignments: &Alignments| {
            let (root, _) = reply.description.answers[0];
            Comparison::new(self.dialect, &reply.description.types, self.assumed_const)
                .with_alignments(alignments)
                .of_type(layout, root)
        };
        let rest =
            compare(&reply, &alignments).map_err(|report| inquiry.subject.mismatch(report))?;
        self.inquire(inquiry, places, rest, &compare)?;
        Ok(Ok(reply.symbol))
    }

    /// Returns `false` if `c_name` names no complete type.
    fn confirm_opencl_type(&self, layout: &'static Layout, c_name: &str) -> Result<bool, E> {
        let roots = [Root {
            name: rust_name(layout),
            c_type: c_name.into(),
            layout,
        }];
        let mut log = String::new();
        if let Some(assertions) = self.predicted_assertions(&roots, Vec::new()) {
            match self.build(&self.wrap(&assertions))? {
                Ok(()) => return Ok(true),
                Err(failed) => log = failed,
            }
        }
        let is_known = core::cell::Cell::new(true);
        let compare = |types: &mut Types, roots: &[usize]| {
            if matches!(types.resolved(roots[0]).shape, Shape::Incomplete) {
                is_known.set(false);
                return Ok(Rest::default());
            }
            Comparison::new(self.dialect, types, self.assumed_const).of_type(layout, roots[0])
        };
        self.survey(Subject::Type(c_name), "", &roots, &log, &compare)?;
        Ok(is_known.get())
    }

    /// Assertions that build only if the OpenCL `roots` match, and `enums` too. They may also fail
    /// for a match, which only a survey can then tell. `None` if they are not worth a build.
    pub(super) fn predicted_assertions(
        &self,
        roots: &[Root],
        mut enums: Vec<EnumUse>,
    ) -> Option<String> {
        if roots.is_empty() {
            return self.constant_assertions(&enums);
        }
        let checks = Checks::predicted(roots, self.identifiers, self.assumed_const)?;
        enums.extend(checks.enums.iter().cloned());
        Some(format!("{checks}{}", self.constant_assertions(&enums)?))
    }
}
