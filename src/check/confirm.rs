//! Has the compiler confirm that a C type or a kernel's signature matches Rust.
//!
//! A source that matches usually costs one build, with assertions appended. Further builds happen
//! only when that one fails, to find the reason. A source is never accepted except on the evidence
//! of a build in which every assertion holds.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::assertions::is_kernel_name;
use super::declared::{Declared, prototype};
use super::diagnose::Verdict;
use super::guess::{cuda_parameter_names, opencl_parameters};
use super::{Checks, Compiled, Foreign, Parameters, Refusal, Report};
use crate::declare::Dialect;
use crate::layout::Layout;
use crate::layout::c_name::is_type_name;

/// A kernel whose signature the compiler has confirmed.
pub(crate) struct Confirmed<C> {
    /// The code of the build that confirmed the signature.
    pub code: C,
    /// The kernel's symbol in that code.
    pub symbol: String,
    /// The kernel's parameters in OpenCL C. Empty for CUDA C++.
    pub declared: Vec<Declared>,
}

impl<C> Compiled<C> {
    fn confirmed(self, declared: Vec<Declared>) -> Confirmed<C> {
        Confirmed {
            code: self.code,
            symbol: self.symbol,
            declared,
        }
    }
}

/// What is being confirmed, by its name in the source.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    Type(&'a str),
    Kernel(&'a str),
}

impl<'a> Subject<'a> {
    fn kernel(self) -> Option<&'a str> {
        match self {
            Self::Type(_) => None,
            Self::Kernel(name) => Some(name),
        }
    }

    fn title(self) -> String {
        match self {
            Self::Type(name) => format!("the C type `{name}`"),
            Self::Kernel(name) => format!("the kernel `{name}`"),
        }
    }

    pub fn mismatch(self, report: Report) -> Refusal {
        let subject = self.title();
        Refusal::Mismatch { subject, report }
    }
}

impl<C, E: From<Refusal>> Foreign<'_, C, E> {
    /// Confirms that the type which the source calls `c_name` matches `layout`.
    pub fn confirm_type(&self, layout: &'static Layout, c_name: &str) -> Result<(), E> {
        if !is_type_name(c_name) {
            return Err(E::from(Refusal::Invalid(format!(
                "{c_name:?} names no C type: write it like `Foo`, `struct foo` or \
                 `ns::Foo<float, 3>`"
            ))));
        }
        let plan = |c_type: &str| Checks::of_type(self.dialect, layout, c_type, self.assumed_const);
        let checks = plan(c_name);
        check_assumptions(&checks)?;
        if self.build(&checks.after_source())?.is_ok() {
            return Ok(());
        }

        // In C, unlike C++, a type without a typedef must be named with its keyword.
        let keywords: &[&str] = match self.dialect {
            Dialect::OpenCl => &["", "struct ", "union ", "enum "],
            Dialect::Cuda => &[""],
        };
        for keyword in keywords {
            let c_type = format!("{keyword}{c_name}");
            let needs_type = format!("typedef char devcopy_room[sizeof({c_type})];\n");
            if self.build(&needs_type)?.is_ok() {
                return self.settle(plan(&c_type), Subject::Type(&c_type)).map(drop);
            }
        }
        self.check_builds_alone()?;
        Err(Refusal::UnknownType(c_name.into()).into())
    }

    /// Confirms that the parameters of the kernel `name` are the fields of `signature`.
    pub fn confirm_kernel(
        &self,
        signature: &'static Layout,
        name: &str,
    ) -> Result<Confirmed<C>, E> {
        if !is_kernel_name(self.dialect, name) {
            return Err(E::from(Refusal::Invalid(format!(
                "{name:?} names no kernel: write an identifier, or on CUDA also the like of \
                 `ns::scale<float, 3>`"
            ))));
        }
        match self.dialect {
            Dialect::OpenCl => self.confirm_opencl(signature, name),
            Dialect::Cuda => self.confirm_cuda(signature, name),
        }
    }

    /// C++ templates can take a function's type apart, so the assertions need only its name.
    fn confirm_cuda(&self, signature: &'static Layout, name: &str) -> Result<Confirmed<C>, E> {
        let names = cuda_parameter_names(self.source, name);
        let checks = Checks::of_cuda_kernel(signature, name, &names, self.assumed_const);
        check_assumptions(&checks)?;
        if let Ok(compiled) = self.attempt(&checks.after_source(), Some(name))? {
            return Ok(compiled.confirmed(Vec::new()));
        }
        if let Err(log) = self.attempt("", Some(name))? {
            self.check_builds_alone()?;
            return Err(E::from(Refusal::Invalid(format!(
                "the source has no one kernel `{name}`; a template needs its arguments, and a \
                 kernel in a namespace its path:\n{log}"
            ))));
        }
        let compiled = self.settle(checks, Subject::Kernel(name))?;
        Ok(compiled.confirmed(Vec::new()))
    }

    /// C cannot take a function's type apart, so the assertions must name each parameter's type.
    ///
    /// The first build guesses those types from the text of the source. It also repeats the
    /// kernel's prototype with the guessed types, which builds only if the guess is right, even
    /// through typedefs. After a wrong guess, the driver's report of the parameters is used.
    fn confirm_opencl(&self, signature: &'static Layout, name: &str) -> Result<Confirmed<C>, E> {
        let subject = Subject::Kernel(name);
        let plan = |declared: &[Declared]| {
            Checks::of_opencl_kernel(signature, declared, self.assumed_const)
        };
        let guess = opencl_parameters(signature, self.source, name, self.assumed_const);
        let guessed_checks = plan(&guess);
        check_assumptions(&guessed_checks)?;
        let after = guessed_checks.after_source() + &prototype(name, &guess);
        let (first, guess_holds) = match self.attempt(&after, Some(name))? {
            Ok(compiled) => (compiled, true),
            Err(_) => ((self.compile)("", Some(name))?, false),
        };

        let (declared, relies_on_guess) = complete_report(&first.parameters, guess);
        let checks = plan(&declared);
        // Only the driver knows the parameters' names, and they can refute a guess that built.
        if guess_holds && !checks.is_refuted() {
            return Ok(first.confirmed(declared));
        }

        // A guessed type that no build has confirmed yet needs the prototype again.
        let unconfirmed = (relies_on_guess && !guess_holds).then(|| prototype(name, &declared));
        let after = checks.after_source() + unconfirmed.as_deref().unwrap_or_default();
        if let Ok(compiled) = self.attempt(&after, Some(name))? {
            return Ok(compiled.confirmed(declared));
        }
        let compiled = self.settle(checks, subject)?;
        match unconfirmed {
            None => Ok(compiled.confirmed(declared)),
            Some(prototype) => Err(E::from(Refusal::Unsupported(format!(
                "the kernel `{name}` is not declared as its signature asks, and the driver does \
                 not say where it differs from\n{prototype}"
            )))),
        }
    }

    /// Finds out why the assertions of `checks` failed, which usually ends in a mismatch.
    ///
    /// The search can also correct a guess inside the assertions. If they then build, that build is
    /// returned.
    fn settle(&self, mut checks: Checks, subject: Subject<'_>) -> Result<Compiled<C>, E> {
        if let Err(log) = self.build(&checks.wrap(""))? {
            return Err(E::from(Refusal::Unsupported(format!(
                "{} cannot be checked: the checks need {} or later, and do not build after this \
                 source:\n{}",
                subject.title(),
                self.dialect.pick("OpenCL C 1.2", "C++11"),
                first_errors(&log)
            ))));
        }
        let log = match checks.diagnose(self, "")? {
            Verdict::Mismatch(report) => return Err(subject.mismatch(report).into()),
            Verdict::Unanswered(log) => log,
            Verdict::Match => match self.attempt(&checks.after_source(), subject.kernel())? {
                Ok(compiled) => return Ok(compiled),
                Err(log) => log,
            },
        };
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

/// The kernel's parameters as the driver reports them, with `guess` filling the gaps. Also tells
/// whether any of the guess was used.
///
/// A driver may report no declarations at all. It also describes a struct without a name in words
/// that are not valid C.
fn complete_report(reported: &Parameters, guess: Vec<Declared>) -> (Vec<Declared>, bool) {
    let Parameters::Declared(declared) = reported else {
        return (guess, true);
    };
    let mut declared = declared.clone();
    let mut uses_guess = false;
    for (parameter, guessed) in declared.iter_mut().zip(guess) {
        if parameter.base.contains("(unnamed") || parameter.base.contains("(anonymous") {
            parameter.base = guessed.base;
            uses_guess = true;
        }
    }
    (declared, uses_guess)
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
fn check_assumptions(checks: &Checks) -> Result<(), Refusal> {
    match checks.unused_assumption() {
        Some(name) => Err(Refusal::Invalid(format!(
            "`assume_const` names `{name}`, which is no read-only pointer"
        ))),
        None => Ok(()),
    }
}
