//! Puts the assertions about several kernels in one build.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::LazyCell;

use super::plan::Plan;
use super::{Confirmed, Expected, Offered};
use crate::check::confirm::Subject;
use crate::check::foreign::Query;
use crate::check::guess::parameter_names;
use crate::check::scan::Outline;
use crate::check::{Foreign, Parameters, Refusal};
use crate::declare::Dialect;
use crate::declare::signature::parameters;

/// The assertions about several kernels, for one build.
pub(crate) struct Batch {
    /// The text to append to the source.
    pub after_source: String,
    plans: Vec<(Expected, Plan)>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.plans.is_empty()
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// The assertions about those of `kernels` that are likely to match, and need assertions to
    /// show it.
    pub fn batch<'k>(
        &self,
        kernels: impl IntoIterator<Item = (&'k Expected, Offered<'k>)>,
        confirmed: &Confirmed,
    ) -> Batch {
        let outline = LazyCell::new(|| Outline::new(self.source));
        let mut batch = Batch {
            after_source: self.prelude(),
            plans: Vec::new(),
        };
        let mut covered = BTreeSet::new();
        for (expected, offered) in kernels {
            // Before the build, only the text of an OpenCL kernel can show what to assert.
            let is_foreseen = || {
                let count = parameters(self.dialect, expected.signature).len();
                self.dialect == Dialect::OpenCl
                    && parameter_names(&outline, &expected.name).len() == count
            };
            if matches!(offered.parameters, Parameters::Unknown) && !is_foreseen() {
                continue;
            }
            let Ok(plan) = self.plan(expected, &offered, &outline, confirmed) else {
                continue;
            };
            // A kernel adds nothing if the assertions about earlier ones cover its types.
            if !plan.has_open_types() || plan.pairs.iter().all(|pair| covered.contains(pair)) {
                continue;
            }
            let Some(assertions) = self.plan_assertions(&plan) else {
                continue;
            };
            let name = format!("devcopy_checks{}", batch.plans.len());
            batch.after_source += &self.scope(&name, &assertions);
            batch.after_source += plan.prototype();
            covered.extend(plan.pairs.iter().cloned());
            batch.plans.push((expected.clone(), plan));
        }
        batch
    }

    /// Records that the source has built with the assertions of `batch`. `offered` gives the kernel
    /// that a name and a signature stand for.
    pub fn accept<'k>(
        &self,
        batch: Batch,
        offered: impl Fn(&Expected) -> Option<Offered<'k>>,
        confirmed: &mut Confirmed,
    ) {
        let outline = LazyCell::new(|| Outline::new(self.source));
        for (expected, _) in &batch.plans {
            // The batch may have had only a guess, and other kernels need the types' real names.
            let plan = |offered| self.plan(expected, &offered, &outline, confirmed).ok();
            if let Some(plan) = offered(expected).and_then(plan) {
                plan.accept(confirmed);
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
        let [(expected, plan)] = &batch.plans[..] else {
            return Ok(());
        };
        if expected.name != name || !is_in_checks || is_wrong_guess {
            return Ok(());
        }
        // A prototype that conflicts spoils the probe's first answer.
        let prototype = self.prelude() + plan.prototype();
        let with_prototype = Foreign {
            compile: &|query| {
                let after = &[&prototype, query.after].concat();
                (self.compile)(Query { after, ..query })
            },
            ..*self
        };
        match with_prototype.survey_plan(plan, Subject::Kernel(name), log) {
            Err(error) if (self.is_mismatch)(&error) => Err(error),
            _ => Ok(()),
        }
    }
}
