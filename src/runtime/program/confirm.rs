//! Has the compiler confirm a type or a signature: one build if it matches, and questions only if
//! not.

use super::job::{Built, Job};
use crate::backend::Parameters;
use crate::check::guess::{expected, parameter_names};
use crate::check::is_kernel_name;
use crate::check::{Checks, Compile, Report, Verdict};
use crate::declare::Dialect;
use crate::declare::signature::{Declared, prototype};
use crate::error::{Error, Mismatch, Result};
use crate::layout::Layout;
use crate::layout::c_name::is_type_name;

/// A kernel whose signature the compiler has confirmed.
pub(super) struct Confirmed {
    pub built: Built,
    /// Its parameters, on OpenCL.
    pub declared: Vec<Declared>,
}

/// What is being confirmed.
struct Subject<'a> {
    title: String,
    /// The C++ names whose symbols are wanted.
    names: &'a [&'a str],
}

impl Job<'_> {
    pub fn confirm_type(&self, layout: &'static Layout, c_name: &str) -> Result<()> {
        if !is_type_name(c_name) {
            return Err(Error::Invalid(format!(
                "{c_name:?} names no C type: write it like `Foo`, `struct foo` or `ns::Foo<float, 3>`"
            )));
        }
        let dialect = self.target.dialect();
        let checks =
            |c_type: &str| Checks::of_type(dialect, layout, c_type, &self.options.assumed_const);
        if self
            .build(&checked_assumptions(checks(c_name))?.after_source())?
            .is_ok()
        {
            return Ok(());
        }
        // C knows a type that has no typedef by its tag.
        for keyword in dialect.pick(&["", "struct ", "union ", "enum "][..], &[""]) {
            let c_type = format!("{keyword}{c_name}");
            if self
                .build(&format!("typedef char devcopy_room[sizeof({c_type})];\n"))?
                .is_ok()
            {
                let subject = Subject {
                    title: format!("the C type `{c_type}`"),
                    names: &[],
                };
                return self.settle(checks(&c_type), &subject).map(drop);
            }
        }
        self.run("", &[])?;
        Err(Error::Invalid(format!(
            "the source defines no type `{c_name}`"
        )))
    }

    pub fn confirm_kernel(&self, signature: &'static Layout, name: &str) -> Result<Confirmed> {
        if !is_kernel_name(self.target.dialect(), name) {
            return Err(Error::Invalid(format!(
                "{name:?} names no kernel: write an identifier, or on CUDA also the like of `ns::scale<float, 3>`"
            )));
        }
        let subject = Subject {
            title: format!("the kernel `{name}`"),
            names: &[name],
        };
        match self.target.dialect() {
            Dialect::OpenCl => self.confirm_opencl(signature, name, &subject),
            Dialect::Cuda => {
                let built = self.confirm_cuda(signature, name, &subject)?;
                Ok(Confirmed {
                    built,
                    declared: Vec::new(),
                })
            }
        }
    }

    fn confirm_cuda(
        &self,
        signature: &'static Layout,
        name: &str,
        subject: &Subject<'_>,
    ) -> Result<Built> {
        let checks = checked_assumptions(Checks::of_cuda_kernel(
            signature,
            name,
            &parameter_names(self.source, name),
            &self.options.assumed_const,
        ))?;
        if let Ok(built) = self.attempt(&checks.after_source(), subject.names)? {
            return Ok(built);
        }
        if let Err(log) = self.attempt("", subject.names)? {
            self.run("", &[])?;
            return Err(Error::Invalid(format!(
                "the source has no one kernel `{name}`; a template needs its arguments, and a kernel in a \
                 namespace its path:\n{log}"
            )));
        }
        self.settle(checks, subject)
    }

    /// C cannot take a function's type apart, so the first build goes by a guess at the parameters.
    /// A prototype confirms it through typedefs. Failing that, the driver says how they are
    /// declared.
    fn confirm_opencl(
        &self,
        signature: &'static Layout,
        name: &str,
        subject: &Subject<'_>,
    ) -> Result<Confirmed> {
        let assumed = &self.options.assumed_const;
        let checks = |declared: &[Declared]| Checks::of_opencl_kernel(signature, declared, assumed);
        let guess = expected(signature, self.source, name, assumed);
        let assertions = checked_assumptions(checks(&guess))?.after_source();
        let (built, holds) = match self.attempt(&(assertions + &prototype(name, &guess)), &[])? {
            Ok(built) => (built, true),
            Err(_) => (self.run("", &[])?, false),
        };
        let (declared, is_guessed) = match built.parameters(name)? {
            Parameters::Declared(mut declared) => {
                let is_guessed = name_unnamed(&mut declared, &guess);
                (declared, is_guessed)
            }
            _ => (guess, true),
        };
        let checks = checks(&declared);
        if is_guessed && !holds {
            let prototype = prototype(name, &declared);
            if let Ok(built) = self.attempt(&(checks.after_source() + &prototype), &[])? {
                return Ok(Confirmed { built, declared });
            }
            self.settle(checks, subject)?;
            return Err(Error::Unsupported(format!(
                "the kernel `{name}` is not declared as its signature asks, and the driver does not say \
                 where it differs from\n{prototype}"
            )));
        }
        // Only the driver knows the names of the parameters.
        let built = if holds && !checks.is_refuted() {
            built
        } else {
            match self.attempt(&checks.after_source(), &[])? {
                Ok(built) => built,
                Err(_) => self.settle(checks, subject)?,
            }
        };
        Ok(Confirmed { built, declared })
    }

    /// Finds out why assertions failed. Only a build in which they all hold is ever accepted.
    fn settle(&self, mut checks: Checks, subject: &Subject<'_>) -> Result<Built> {
        if let Err(log) = self.build(&checks.wrap(""))? {
            return Err(Error::Unsupported(format!(
                "{} cannot be checked: the checks need {} or later, and do not build after this source:\n{}",
                subject.title,
                self.target.dialect().pick("OpenCL C 1.2", "C++11"),
                first_errors(&log)
            )));
        }
        let log = match checks.diagnose(self)? {
            Verdict::Mismatch(report) => return Err(mismatch(&subject.title, report)),
            Verdict::Unanswered(log) => log,
            Verdict::Match => match self.attempt(&checks.after_source(), subject.names)? {
                Ok(built) => return Ok(built),
                Err(log) => log,
            },
        };
        let table = first_errors(&log);
        let cure = "the compiler cannot look into it: every type must be complete, and every member public and no bit-field";
        Err(mismatch(
            &subject.title,
            Report {
                field: String::new(),
                table,
                cure: cure.into(),
            },
        ))
    }
}

impl Built {
    fn parameters(&self, name: &str) -> Result<Parameters> {
        match self {
            Self::Program(program) => program.parameters(name),
            Self::Module(_) => Ok(Parameters::Unknown),
        }
    }
}

pub(super) fn mismatch(subject: &str, Report { field, table, cure }: Report) -> Error {
    Error::Mismatch(Box::new(Mismatch {
        subject: subject.into(),
        field,
        table,
        cure,
    }))
}

/// A driver describes a struct that has no name in words that are no C. This takes the guess for
/// those, and tells whether there were any.
fn name_unnamed(declared: &mut [Declared], guess: &[Declared]) -> bool {
    let is_unnamed =
        |own: &Declared| own.base.contains("(unnamed") || own.base.contains("(anonymous");
    let unnamed = declared
        .iter_mut()
        .zip(guess)
        .filter(|(own, _)| is_unnamed(own));
    unnamed
        .map(|(own, guess)| own.base.clone_from(&guess.base))
        .count()
        > 0
}

fn first_errors(log: &str) -> String {
    log.lines()
        .filter(|line| line.contains("error"))
        .take(3)
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn checked_assumptions(checks: Checks) -> Result<Checks> {
    match checks.unused_assumption() {
        Some(name) => Err(Error::Invalid(format!(
            "`assume_const` names `{name}`, which is no read-only pointer"
        ))),
        None => Ok(checks),
    }
}
