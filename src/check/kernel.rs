//! Confirms that a kernel's parameters are the fields of a Rust type, in as few builds as possible.
//!
//! A file may have hundreds of kernels, so a check cannot cost a build for each. The one build of
//! the file describes every kernel's parameters, and [`direct`](super::direct) settles the numbers
//! among them. Any other type is confirmed by assertions once, and is then remembered for the rest
//! of the file's kernels. The assertions about kernels that are known beforehand can share one
//! build, as a [`Batch`].

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::any::TypeId;
use core::cell::LazyCell;

use super::assertions::is_kernel_name;
use super::confirm::{Subject, check_assumptions};
use super::declared::{Declared, Space, prototype};
use super::diagnose::Verdict;
use super::direct::{Judgement, built_in_type, judge};
use super::guess::{opencl_parameters, parameter_names};
use super::scan::Outline;
use super::{Checks, Foreign, Parameters, Refusal, Report, questions, scope};
use crate::declare::Dialect;
use crate::declare::quiet::without_warnings;
use crate::declare::signature::{KernelParameter, Passed, parameters};
use crate::layout::Layout;
use crate::layout::c_name::is_identifier;

/// A kernel's name in the source, and the Rust type whose fields its parameters must be.
#[derive(Clone, Debug)]
pub(crate) struct Expected {
    pub name: String,
    pub signature: &'static Layout,
}

impl Expected {
    /// Equal for two values that expect the same.
    pub fn key(&self) -> (&str, TypeId) {
        (&self.name, self.signature.identity.id())
    }

    /// Those of `assumed_const` that name a read-only pointer of this kernel.
    pub fn used_assumptions(&self, dialect: Dialect, assumed_const: &[String]) -> Vec<String> {
        if assumed_const.is_empty() {
            return Vec::new();
        }
        let Self { name, signature } = self;
        let checks = match dialect {
            Dialect::Cuda => Checks::of_cuda_kernel(signature, name, &[], assumed_const),
            Dialect::OpenCl => {
                let guess = opencl_parameters(signature, &Outline::new(""), name, assumed_const);
                Checks::of_opencl_kernel(signature, &guess, assumed_const)
            }
        };
        checks.used_assumptions()
    }

    /// Fails unless `name` can name a kernel. The name goes into generated code, so it must be
    /// checked before anything is built.
    pub fn check_name(&self, dialect: Dialect) -> Result<(), Refusal> {
        if is_kernel_name(dialect, &self.name) {
            return Ok(());
        }
        Err(Refusal::Invalid(format!(
            "{:?} names no kernel: write an identifier, or on CUDA also the like of \
             `ns::scale<float, 3>`",
            self.name
        )))
    }
}

/// What the assertions have shown about one source.
#[derive(Default)]
pub(crate) struct Confirmed {
    /// The kernels whose assertions have built.
    kernels: BTreeSet<KernelKey>,
    /// The C types of parameters, each with a Rust type that it matches.
    types: BTreeSet<TypePair>,
}

/// A kernel's name, its signature, and the pointers that were assumed to be `const`.
type KernelKey = (String, TypeId, Vec<String>);

/// The [`base`](Declared::base) and the [`type_id`](Declared::type_id) of a C type, and a Rust
/// type.
type TypePair = (String, usize, TypeId);

/// The claims about one kernel, and how much of them is known without a build.
struct Plan {
    key: KernelKey,
    checks: Checks,
    /// Empty for a CUDA kernel that the compiler has not described.
    declared: Vec<Declared>,
    /// Holds an OpenCL kernel to the types that were guessed for it. Empty if none were.
    prototype: String,
    refutation: Option<Report>,
    /// The types that only assertions can confirm.
    open: Vec<TypePair>,
    /// Whether the compiler has not said what the parameters' types are. `open` is then a guess, or
    /// is empty.
    is_guessed: bool,
    /// Whether the open types match wherever they occur, once they match here.
    is_general: bool,
}

impl Plan {
    fn is_confirmed(&self, confirmed: &Confirmed) -> bool {
        let are_types_known = !self.is_guessed && self.has_only(&confirmed.types);
        !self.checks.is_refuted() && (are_types_known || confirmed.kernels.contains(&self.key))
    }

    /// Whether all the open types are among `types`.
    fn has_only(&self, types: &BTreeSet<TypePair>) -> bool {
        self.open.iter().all(|pair| types.contains(pair))
    }

    /// Records that the kernel matches.
    fn accept(&self, confirmed: &mut Confirmed) {
        if self.is_general && !self.is_guessed {
            confirmed.types.extend(self.open.iter().cloned());
        }
        confirmed.kernels.insert(self.key.clone());
    }
}

/// The assertions about several kernels, for one build.
pub(crate) struct Batch {
    dialect: Dialect,
    plans: Vec<(Expected, Plan)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.plans.is_empty()
    }

    /// The names of the kernels.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.plans.iter().map(|(expected, _)| &expected.name)
    }

    /// The text to append to the source. It is empty if the batch is.
    pub fn after_source(&self) -> String {
        if self.is_empty() {
            return String::new();
        }
        let mut text = questions(self.dialect);
        for (index, (_, plan)) in self.plans.iter().enumerate() {
            let name = format!("devcopy_checks{index}");
            text += &scope(self.dialect, &name, &format!("{}", plan.checks));
            text += &plan.prototype;
        }
        text
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Confirms that the parameters of a kernel, as the compiler has `reported` them, are the
    /// `expected` ones. Returns their declarations, as far as they are known.
    pub fn confirm_kernel(
        &self,
        expected: &Expected,
        reported: &Parameters,
        confirmed: &mut Confirmed,
    ) -> Result<Vec<Declared>, E> {
        let outline = LazyCell::new(|| Outline::new(self.source));
        let mut plan = self.plan(expected, reported, &outline);
        check_assumptions(&plan.checks)?;
        if let Some(report) = plan.refutation.take() {
            return Err(Subject::Kernel(&expected.name).mismatch(report).into());
        }
        if !plan.is_confirmed(confirmed) {
            self.assert(&mut plan, &expected.name)?;
        }
        plan.accept(confirmed);
        Ok(plan.declared)
    }

    /// The assertions about those of `kernels` that are likely to match, and need assertions to
    /// show it. A kernel's parameters are [`Parameters::Unknown`] before the source is built.
    pub fn batch<'k>(
        &self,
        kernels: impl IntoIterator<Item = (&'k Expected, &'k Parameters)>,
        confirmed: &Confirmed,
    ) -> Batch {
        let outline = LazyCell::new(|| Outline::new(self.source));
        let mut plans = Vec::new();
        let mut types = BTreeSet::new();
        for (expected, reported) in kernels {
            if matches!(reported, Parameters::Unknown) && !self.foresees(expected, &outline) {
                continue;
            }
            let plan = self.plan(expected, reported, &outline);
            let is_doomed = plan.refutation.is_some() || plan.checks.is_refuted();
            // A kernel adds nothing if the assertions about earlier ones cover its types.
            let is_covered = plan.is_general && !plan.open.is_empty() && plan.has_only(&types);
            if !is_doomed && !is_covered && !plan.is_confirmed(confirmed) {
                types.extend(plan.open.iter().cloned());
                plans.push((expected.clone(), plan));
            }
        }
        let dialect = self.dialect;
        Batch { dialect, plans }
    }

    /// Records that the source has built with the assertions of `batch`. `reported` gives what the
    /// compiler reports about the kernel of a name.
    pub fn accept<'p>(
        &self,
        batch: Batch,
        reported: impl Fn(&str) -> Option<&'p Parameters>,
        confirmed: &mut Confirmed,
    ) {
        let outline = LazyCell::new(|| Outline::new(self.source));
        for (expected, _) in &batch.plans {
            // The batch may have had only a guess, and other kernels need the types' real names.
            if let Some(reported) = reported(&expected.name) {
                let plan = self.plan(expected, reported, &outline);
                if plan.refutation.is_none() {
                    plan.accept(confirmed);
                }
            }
        }
    }

    /// Fails with the mismatch if the `log` of a failed `batch` is due to one in the kernel `name`.
    ///
    /// This saves building the source's code only to report a mismatch. If the cause is not
    /// certain, nothing fails, and the caller goes on to confirm each kernel by itself.
    pub fn explain(&self, batch: Batch, name: &str, log: &str) -> Result<(), E> {
        let first_error = log.lines().find(|line| line.contains("error"));
        let is_in_checks = first_error.is_some_and(|line| line.contains("devcopy"));
        let is_wrong_guess = log.contains("conflicting types");
        let Ok([(expected, mut plan)]) = <[_; 1]>::try_from(batch.plans) else {
            return Ok(());
        };
        if expected.name != name || !is_in_checks || is_wrong_guess {
            return Ok(());
        }
        // With the prototype, a probe is answered only if the guess was right.
        let with_prototype = Foreign {
            compile: &|after, kernel| (self.compile)(&[after, &plan.prototype].concat(), kernel),
            ..*self
        };
        match plan.checks.diagnose(&with_prototype, log)? {
            Verdict::Mismatch(report) => Err(Subject::Kernel(name).mismatch(report).into()),
            Verdict::Match | Verdict::Unanswered(_) => Ok(()),
        }
    }

    /// Whether it shows before any build that the kernel will need assertions, and which.
    fn foresees(&self, expected: &Expected, outline: &Lazy<impl FnOnce() -> Outline>) -> bool {
        let Expected { name, signature } = expected;
        let parameters = parameters(self.dialect, signature);
        if self.dialect == Dialect::Cuda {
            let mut bases = parameters.iter().map(KernelParameter::base);
            return bases.any(|base| built_in_type(self.dialect, base).is_none());
        }
        let is_written_out = parameter_names(outline, name).len() == parameters.len();
        let guess = opencl_parameters(signature, outline, name, self.assumed_const);
        is_written_out
            && self
                .judge_each(&parameters, &guess)
                .contains(&Judgement::Open)
    }

    fn plan(
        &self,
        expected: &Expected,
        reported: &Parameters,
        outline: &Lazy<impl FnOnce() -> Outline>,
    ) -> Plan {
        let Expected { name, signature } = expected;
        let assumed_const = self.assumed_const;
        let described = match reported {
            Parameters::Declared(declared) => Some(declared),
            _ => None,
        };
        let mut declared = described.cloned().unwrap_or_default();
        let mut is_guessed = described.is_none();
        let checks = match self.dialect {
            // C++ can take a function's type apart, so the assertions need only its name.
            Dialect::Cuda => {
                let names = match described {
                    Some(declared) => declared.iter().map(|one| one.name.clone()).collect(),
                    None => parameter_names(outline, name),
                };
                Checks::of_cuda_kernel(signature, name, &names, assumed_const)
            }
            // C cannot, so the assertions must name each parameter's type.
            Dialect::OpenCl => {
                is_guessed |= declared.iter().any(Declared::lacks_c_name);
                if is_guessed {
                    let guess = opencl_parameters(signature, outline, name, assumed_const);
                    declared = complete(described, guess);
                }
                let mut checks = Checks::of_opencl_kernel(signature, &declared, assumed_const);
                let described = described.into_iter().flatten();
                checks.preamble.extend(described.filter_map(restore_name));
                checks
            }
        };

        let parameters = parameters(self.dialect, signature);
        let judgements = self.judge_each(&parameters, &declared);
        let open: Vec<_> = (parameters.iter().zip(&declared).zip(&judgements))
            .filter(|(_, judgement)| **judgement == Judgement::Open)
            .map(|(pair, _)| pair)
            .collect();
        let holds_pointers = open.iter().any(|(own, _)| own.base().holds.pointers);
        let needs_prototype = is_guessed && self.dialect == Dialect::OpenCl;
        Plan {
            key: (
                name.clone(),
                signature.identity.id(),
                checks.used_assumptions(),
            ),
            prototype: if needs_prototype {
                without_warnings(self.dialect, &prototype(name, &declared))
            } else {
                String::new()
            },
            refutation: described.and_then(|_| checks.refutation(&declared, &judgements)),
            open: open.into_iter().map(type_pair).collect(),
            is_guessed,
            // A pointer inside a type may have passed only because it was assumed to be `const`.
            is_general: assumed_const.is_empty() || !holds_pointers,
            checks,
            declared,
        }
    }

    fn judge_each(&self, parameters: &[KernelParameter], declared: &[Declared]) -> Vec<Judgement> {
        let judge = |(own, declared)| judge(self.dialect, own, declared, self.assumed_const);
        parameters.iter().zip(declared).map(judge).collect()
    }

    /// Builds the assertions of `plan`, and finds the mismatch if they fail.
    fn assert(&self, plan: &mut Plan, name: &str) -> Result<(), E> {
        let subject = Subject::Kernel(name);
        let mut log = String::new();
        if !plan.checks.is_refuted() {
            let after = plan.checks.after_source() + &plan.prototype;
            match self.attempt(&after, Some(name))? {
                Ok(_) => return Ok(()),
                Err(failed) => log = failed,
            }
        }
        let verdict = plan.checks.diagnose(self, &log)?;
        self.settle(&plan.checks, verdict, subject)?;
        if plan.prototype.is_empty() {
            return Ok(());
        }
        let after = plan.checks.after_source() + &plan.prototype;
        self.build(&after)?.map_err(|_| {
            E::from(Refusal::Unsupported(format!(
                "the kernel `{name}` is not declared as its signature asks, and the driver does \
                 not say where it differs from\n{}",
                prototype(name, &plan.declared)
            )))
        })
    }
}

/// The source is scanned only if something must be guessed.
type Lazy<F> = LazyCell<Outline, F>;

/// The parameters that the driver has `described`, with `guess` filling the gaps.
fn complete(described: Option<&Vec<Declared>>, guess: Vec<Declared>) -> Vec<Declared> {
    let Some(mut declared) = described.cloned() else {
        return guess;
    };
    for (parameter, guessed) in declared.iter_mut().zip(guess) {
        if parameter.lacks_c_name() {
            parameter.base = guessed.base;
        }
        // A prototype must repeat `volatile`, which a description leaves out. In a pointer to a
        // pointer, the guess is about the innermost target, whose qualifiers are in the base.
        parameter.is_volatile = guessed.is_volatile && !parameter.base.ends_with('*');
    }
    declared
}

/// Undefines the name of a type that the driver has reported. The name was no macro where the
/// kernel is, but the source may have made it one by its end, where the assertions are.
fn restore_name(declared: &Declared) -> Option<String> {
    let element = declared.base.split('[').next()?;
    let name = element.trim_end_matches([' ', '*']).rsplit(' ').next()?;
    let is_value = declared.space != Space::Opaque;
    (is_value && is_identifier(name)).then(|| format!("#undef {name}\n"))
}

fn type_pair((parameter, declared): (&KernelParameter, &Declared)) -> TypePair {
    let rust_type = match parameter.passed {
        Passed::Handle(_) => parameter.field.layout,
        _ => parameter.base(),
    };
    let id = rust_type.identity.id();
    (declared.base.clone(), declared.type_id, id)
}
