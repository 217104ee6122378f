//! Has the compiler confirm that a C type matches Rust, and ends the search for a mismatch.
//!
//! A type that matches usually costs one build, with assertions appended. Further builds happen
//! only when that one fails, to find the reason.

use alloc::format;
use alloc::string::String;

use super::diagnose::Verdict;
use super::{Checks, Foreign, Refusal, Report};
use crate::layout::Layout;
use crate::layout::c_name::is_type_name;

/// What is being confirmed, by its name in the source.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Type(&'a str),
    Kernel(&'a str),
    Variable(&'a str),
}

impl<'a> Subject<'a> {
    fn kernel(self) -> Option<&'a str> {
        match self {
            Self::Type(_) | Self::Variable(_) => None,
            Self::Kernel(name) => Some(name),
        }
    }

    fn title(self) -> String {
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
        let plan = |c_type: &str| Checks::of_type(self.dialect, layout, c_type, self.assumed_const);
        let mut checks = plan(c_name);
        check_assumptions(&checks)?;
        let Err(log) = self.build(&checks.after_source())? else {
            return Ok(());
        };
        let verdict = checks.diagnose(self, &log)?;
        let is_complete = |c_type: &str| {
            let needs_type = format!("typedef char devcopy_room[sizeof({c_type})];\n");
            self.build(&needs_type).map(|built| built.is_ok())
        };
        if !matches!(verdict, Verdict::Unanswered(_)) || is_complete(c_name)? {
            return self.settle(&checks, verdict, Subject::Type(c_name));
        }

        // In C, unlike C++, a type without a typedef must be named with its keyword.
        for keyword in self.dialect.pick(&["struct", "union", "enum"][..], &[]) {
            let c_type = format!("{keyword} {c_name}");
            if is_complete(&c_type)? {
                return self.confirm_type(layout, &c_type);
            }
        }
        self.check_builds_alone()?;
        Err(Refusal::UnknownType(c_name.into()).into())
    }

    /// Acts on the `verdict` about `checks`, whose assertions have failed.
    ///
    /// The diagnosis can correct a guess inside the assertions. This succeeds only if the
    /// assertions then build.
    pub(super) fn settle(
        &self,
        checks: &Checks,
        verdict: Verdict,
        subject: Subject<'_>,
    ) -> Result<(), E> {
        let log = match verdict {
            Verdict::Mismatch(report) => return Err(subject.mismatch(report).into()),
            Verdict::Unanswered(log) => log,
            Verdict::Match => match self.attempt(&checks.after_source(), subject.kernel())? {
                Ok(_) => return Ok(()),
                Err(log) => log,
            },
        };
        if let Err(log) = self.build(&checks.wrap(""))? {
            return Err(E::from(Refusal::Unsupported(format!(
                "{} cannot be checked: the checks need {} or later, and do not build after this \
                 source:\n{}",
                subject.title(),
                self.dialect.pick("OpenCL C 1.2", "C++11"),
                first_errors(&log)
            ))));
        }
        let report = Report {
            field: String::new(),
            table: first_errors(&log),
            cure: "the compiler cannot look into it: every type must be complete, and every \
                   member public and no bit-field"
                .into(),
        };
        Err(subject.mismatch(report).into())
    }
}

/// The first three errors in a compiler's log, one to a line.
fn first_errors(log: &str) -> String {
    log.lines()
        .filter(|line| line.contains("error"))
        .take(3)
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Fails if `Options::assume_const` was given a name that belongs to no read-only pointer.
pub(super) fn check_assumptions(checks: &Checks) -> Result<(), Refusal> {
    match checks.unused_assumption() {
        Some(name) => Err(Refusal::Invalid(format!(
            "`assume_const` names `{name}`, which is no read-only pointer"
        ))),
        None => Ok(()),
    }
}
