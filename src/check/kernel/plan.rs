//! Compares a kernel as far as its build has described it, and asks the compiler for the rest.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::LazyCell;

use super::{CType, Confirmed, Expected, GuessedKernel, Offered, TypePair};
use crate::check::compare::{Alignments, Comparison, Rest, taken_parameters};
use crate::check::confirm::Subject;
use crate::check::declared::{Declared, Space, prototype};
use crate::check::foreign::Reply;
use crate::check::guess::{opencl_parameters, parameter_names};
use crate::check::inquiry::Inquiry;
use crate::check::model::{Parameter, TypeIndex, Types};
use crate::check::scan::Outline;
use crate::check::survey::Root;
use crate::check::{Foreign, Parameters, Refusal, Report};
use crate::declare::Dialect;
use crate::declare::quiet::without_warnings;
use crate::declare::signature::{KernelParameter, Passed, parameters};
use crate::layout::c_name::is_identifier;

/// The source is scanned only if something must be guessed.
pub(super) type Lazy<F> = LazyCell<Outline, F>;

/// What is left to ask about one kernel.
#[derive(Default)]
pub(super) struct Plan {
    expression: String,
    expected: Vec<KernelParameter>,
    /// Empty for a CUDA kernel.
    pub declared: Vec<Declared>,
    /// For each parameter, whether its value or its target has been confirmed before.
    is_confirmed: Vec<bool>,
    /// The types that the plan confirms.
    pub pairs: Vec<TypePair>,
    /// On CUDA this declares the roots of an inquiry. On OpenCL it goes before any use of the
    /// roots.
    preamble: String,
    /// The OpenCL types that the driver has only named, each with the position of its parameter.
    roots: Vec<(usize, Root)>,
    rest: Rest,
    guess: Option<Guess>,
}

/// What goes with OpenCL declarations that were guessed.
struct Guess {
    key: GuessedKernel,
    /// Holds the kernel to the guess.
    prototype: String,
}

impl Plan {
    /// Whether the compiler need not be asked anything.
    pub fn is_settled(&self) -> bool {
        let Rest {
            unmeasured, enums, ..
        } = &self.rest;
        self.guess.is_none() && self.roots.is_empty() && unmeasured.is_empty() && enums.is_empty()
    }

    /// Whether more than the guess itself is left to confirm.
    pub fn has_open_types(&self) -> bool {
        !self.roots.is_empty() || !self.rest.enums.is_empty() || !self.rest.unmeasured.is_empty()
    }

    pub fn prototype(&self) -> &str {
        self.guess.as_ref().map_or("", |guess| &guess.prototype)
    }

    /// Records that the kernel matches.
    pub fn accept(&self, confirmed: &mut Confirmed) {
        match &self.guess {
            Some(guess) => drop(confirmed.guessed.insert(guess.key.clone())),
            None => confirmed.types.extend(self.pairs.iter().cloned()),
        }
    }

    fn compare(&self, comparison: Comparison<'_>, declared: &[Parameter]) -> Result<Rest, Report> {
        let is_confirmed = |index: usize| self.is_confirmed[index];
        comparison.of_kernel(&self.expected, declared, is_confirmed)
    }

    /// The OpenCL parameters as `types`. `bases` has the bases that a survey has described.
    fn describe(&self, types: &mut Types, bases: &BTreeMap<usize, TypeIndex>) -> Vec<Parameter> {
        let describe = |(index, declared): (usize, &Declared)| {
            declared.describe(types, bases.get(&index).copied())
        };
        self.declared.iter().enumerate().map(describe).collect()
    }

    /// Finds the pair of each parameter, whose C types are `c_types`, among the `confirmed` ones.
    fn recall(
        &mut self,
        c_types: impl Iterator<Item = CType>,
        assumed: &[String],
        confirmed: &Confirmed,
    ) {
        for (parameter, c_type) in self.expected.iter().zip(c_types) {
            let layout = match parameter.passed {
                Passed::Handle(_) => parameter.field.layout,
                _ => parameter.base(),
            };
            let mut assumptions = Vec::new();
            if layout.holds.pointers && !assumed.is_empty() {
                assumptions.push(parameter.field.name.into());
                assumptions.extend_from_slice(assumed);
            }
            let pair = TypePair {
                c_type,
                rust_type: layout.identity.id(),
                assumptions,
            };
            self.is_confirmed
                .push(self.guess.is_none() && confirmed.types.contains(&pair));
            self.pairs.push(pair);
        }
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Fails if the kernel's description already shows a mismatch.
    pub(super) fn plan(
        &self,
        expected: &Expected,
        offered: &Offered<'_>,
        outline: &Lazy<impl FnOnce() -> Outline>,
        confirmed: &Confirmed,
    ) -> Result<Plan, Refusal> {
        let name = &expected.name;
        let plan = match (offered.parameters, self.dialect) {
            (Parameters::Described(described), _) => {
                self.plan_cuda(expected, offered, described, confirmed)
            }
            (Parameters::Declared(declared), _) => {
                self.plan_opencl(expected, Some(declared), outline, confirmed)
            }
            // The order of the parameters can be checked only by their names.
            (_, Dialect::OpenCl) if has_known_names(expected, outline) => {
                self.plan_opencl(expected, None, outline, confirmed)
            }
            _ => {
                return Err(Refusal::Unsupported(format!(
                    "the kernel `{name}` cannot be checked, as the compiler does not describe its \
                     parameters"
                )));
            }
        };
        plan.map_err(|report| Subject::Kernel(name).mismatch(report))
    }

    fn plan_cuda(
        &self,
        expected: &Expected,
        offered: &Offered<'_>,
        described: &[Parameter],
        confirmed: &Confirmed,
    ) -> Result<Plan, Report> {
        let Offered {
            expression, types, ..
        } = offered;
        let mut plan = Plan {
            expression: expression.clone(),
            expected: taken_parameters(Dialect::Cuda, expected.signature, described.len()),
            ..Plan::default()
        };
        let base = |one: &Parameter| CType::Described(types.unqualified(types.base(one.of_type)));
        plan.recall(described.iter().map(base), self.assumed_const, confirmed);
        plan.rest = plan.compare(
            Comparison::new(Dialect::Cuda, types, self.assumed_const),
            described,
        )?;
        for index in 0..described.len() {
            let root = format!("devcopy_root{index} ");
            if plan
                .rest
                .unmeasured
                .iter()
                .any(|class| class.place.contains(&root))
            {
                let parameter = format!("decltype(devcopy_parameter<{index}>({expression}))");
                plan.preamble += &format!("using {root}= {parameter}::devcopy_t;\n");
            }
        }
        Ok(plan)
    }

    /// C cannot take a function's type apart, so each parameter's type must be named. What the
    /// driver has not `described` is guessed.
    fn plan_opencl(
        &self,
        expected: &Expected,
        described: Option<&Vec<Declared>>,
        outline: &Lazy<impl FnOnce() -> Outline>,
        confirmed: &Confirmed,
    ) -> Result<Plan, Report> {
        let Expected { name, signature } = expected;
        let dialect = Dialect::OpenCl;
        let mut plan = Plan {
            expression: name.clone(),
            expected: parameters(self.dialect, signature),
            declared: described.cloned().unwrap_or_default(),
            preamble: described
                .into_iter()
                .flatten()
                .filter_map(restore_name)
                .collect(),
            ..Plan::default()
        };
        if described.is_none() || plan.declared.iter().any(Declared::lacks_c_name) {
            let guess = opencl_parameters(signature, outline, name, self.assumed_const);
            plan.declared = complete(described, guess);
            let key = GuessedKernel {
                name: name.clone(),
                signature: signature.identity.id(),
                assumed_const: self.assumed_const.into(),
            };
            if confirmed.guessed.contains(&key) {
                return Ok(plan);
            }
            let prototype = without_warnings(dialect, &prototype(name, &plan.declared));
            plan.guess = Some(Guess { key, prototype });
        }
        for (declared, own) in plan.declared.iter_mut().zip(&plan.expected) {
            if own.passed.handle().is_some() {
                declared.leave_typedef_open();
            }
        }
        let bases = Vec::from_iter(
            plan.declared
                .iter()
                .map(|one| CType::Named(one.base.clone())),
        );
        plan.recall(bases.into_iter(), self.assumed_const, confirmed);

        let mut types = Types::new(Dialect::OpenCl);
        let declared = plan.describe(&mut types, &BTreeMap::new());
        plan.rest = plan.compare(
            Comparison::new(dialect, &types, self.assumed_const),
            &declared,
        )?;
        let unknown = BTreeMap::from_iter(plan.rest.unknown.drain(..));
        for (index, parameter) in declared.iter().enumerate() {
            if let Some(&layout) = unknown.get(&types.resolve(types.base(parameter.of_type))) {
                let root = Root {
                    name: plan.expected[index].field.name.into(),
                    c_type: plan.declared[index].base.clone(),
                    layout,
                };
                plan.roots.push((index, root));
            }
        }
        Ok(plan)
    }

    /// The body of a scope that builds only if the rest of `plan` holds. `None` if assertions
    /// cannot show that.
    pub(super) fn plan_assertions(&self, plan: &Plan) -> Option<String> {
        if self.dialect == Dialect::Cuda {
            return self.rest_assertions(&plan.preamble, &plan.rest);
        }
        let roots: Vec<_> = plan.roots.iter().map(|(_, root)| root.clone()).collect();
        let assertions = self.predicted_assertions(&roots, plan.rest.enums.clone())?;
        Some(plan.preamble.clone() + &assertions)
    }

    /// Asks the compiler all that `plan` has left open.
    pub(super) fn carry_out(&self, plan: &Plan, subject: Subject<'_>) -> Result<(), E> {
        if plan.is_settled() {
            return Ok(());
        }
        match self.dialect {
            Dialect::Cuda => self.carry_out_cuda(plan, subject),
            Dialect::OpenCl => self.carry_out_opencl(plan, subject),
        }
    }

    fn carry_out_cuda(&self, plan: &Plan, subject: Subject<'_>) -> Result<(), E> {
        let name = Some(plan.expression.as_str());
        let compare = |reply: &Reply, alignments: &Alignments| {
            let described = match &reply.parameters {
                Parameters::Described(described) => &described[..],
                _ => &[],
            };
            let types = &reply.description.types;
            let comparison = Comparison::new(Dialect::Cuda, types, self.assumed_const);
            plan.compare(comparison.with_alignments(alignments), described)
        };
        let roots = &plan.preamble;
        let inquiry = Inquiry {
            subject,
            roots,
            name,
        };
        self.inquire(inquiry, Vec::new(), plan.rest.clone(), &compare)
    }

    /// Tries assertions first, and a survey if they fail.
    fn carry_out_opencl(&self, plan: &Plan, subject: Subject<'_>) -> Result<(), E> {
        let name = Some(plan.expression.as_str());
        let mut log = String::new();
        if let Some(assertions) = self.plan_assertions(plan) {
            match self.attempt(&(self.wrap(&assertions) + plan.prototype()), name)? {
                Ok(_) => return Ok(()),
                Err(failed) => log = failed,
            }
        }
        if plan.guess.is_some() && self.build(&(self.prelude() + plan.prototype()))?.is_err() {
            return Err(E::from(Refusal::Unsupported(format!(
                "the kernel `{}` is not declared as its signature asks, and the driver does not \
                 say where it differs from\n{}",
                plan.expression,
                prototype(&plan.expression, &plan.declared)
            ))));
        }
        self.survey_plan(plan, subject, &log)
    }

    /// Has the compiler describe the OpenCL types that `plan` has left open, and compares them.
    pub(super) fn survey_plan(
        &self,
        plan: &Plan,
        subject: Subject<'_>,
        log: &str,
    ) -> Result<(), E> {
        let (positions, roots): (Vec<_>, Vec<_>) = plan.roots.iter().cloned().unzip();
        let compare = |types: &mut Types, bases: &[TypeIndex]| {
            let bases = positions
                .iter()
                .copied()
                .zip(bases.iter().copied())
                .collect();
            let declared = plan.describe(types, &bases);
            plan.compare(
                Comparison::new(Dialect::OpenCl, types, self.assumed_const),
                &declared,
            )
        };
        self.survey(subject, &plan.preamble, &roots, log, &compare)
    }
}

/// Whether the source shows the name of each parameter, or the signature has no names.
pub(super) fn has_known_names(expected: &Expected, outline: &Outline) -> bool {
    let parameters = parameters(Dialect::OpenCl, expected.signature);
    parameter_names(outline, &expected.name).len() == parameters.len()
        || parameters
            .iter()
            .all(|parameter| parameter.c_name.parse::<usize>().is_ok())
}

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
