//! Works out the range that covers a kernel's iterations.
//!
//! 1. While the kernel is traced, each integer that the host can compute from the functor gets a
//!    `formula`.
//! 2. Each iteration states its [`Bound`]s. The least of those that have a formula is the
//!    iteration's *demand*.
//! 3. The kernel keeps the demands as its `rule`, which evaluates them for each launch and makes
//!    one range that meets them all.

mod formula;
mod rule;

use std::sync::Arc;

use formula::{Formulas, Id};
use rule::{Demand, Rule, Unknown};

use super::Val;
use super::recorder::{self, Leaf};
use crate::runtime::RangeRule;

const UNBOUNDED: &str = "it iterates over `range()` with no view zipped to it and no `take`";
const ON_DEVICE: &str = "it iterates up to a length or a width that only the device knows";

/// An operation on integers, as the host computes it. It gets its operands' values and then zeros,
/// and its result is wrapped to the result's type.
///
/// It must not panic, and must agree with the device for all operands.
pub(super) type Operation = fn([i128; 3]) -> i128;

/// A limit on the work-items that take part in an iteration.
pub(super) enum Bound {
    /// The work-item's index in the range is below this number.
    Items(Val<usize>),
    /// The group has some of `len` elements, of which each group takes the next `per_group`.
    Groups { len: Val<usize>, per_group: usize },
    /// The work-item has a position within these extents, of which there are at least two. The
    /// last extent lies along the range's first axis.
    Axes(Vec<Val<usize>>),
}

/// What a kernel that is being traced has said about its range.
#[derive(Default)]
pub(super) struct Coverage {
    pub formulas: Formulas,
    demands: Vec<Demand>,
    /// Why the first iteration without a demand has none.
    unknown: Option<&'static str>,
    /// The number of axes along which the kernel has asked for a work-item's position.
    pub asked_axes: usize,
    /// The size of a group, if it is fixed.
    pub group: Vec<usize>,
}

/// Notes an iteration in which only the work-items within all the `bounds` take part.
pub(super) fn note_iteration(bounds: &[Bound]) {
    recorder::with(|recorder| {
        let coverage = &mut recorder.coverage;
        match coverage.demand(bounds) {
            Some(demand) => coverage.demands.push(demand),
            None if bounds.is_empty() => _ = coverage.unknown.get_or_insert(UNBOUNDED),
            None => _ = coverage.unknown.get_or_insert(ON_DEVICE),
        }
    });
}

impl Coverage {
    /// Any one bound is enough to cover an iteration, so those without a formula are ignored.
    fn demand(&mut self, bounds: &[Bound]) -> Option<Demand> {
        let formulas = &mut self.formulas;
        let mut items = Vec::new();
        let mut groups = Vec::new();
        let mut shapes = Vec::new();
        for bound in bounds {
            match bound {
                Bound::Items(len) => items.extend(formulas.at_least(len.leaf())),
                Bound::Groups { len, per_group } => {
                    let len = formulas.at_least(len.leaf());
                    groups.extend(len.map(|len| formulas.div_ceil(len, *per_group)));
                }
                Bound::Axes(extents) => shapes.push(extents),
            }
        }
        let Some(rank) = shapes.first().map(|shape| shape.len()) else {
            let groups = formulas.least(groups).map(Demand::Groups);
            return groups.or_else(|| formulas.least(items).map(Demand::Items));
        };
        let extents = (0..rank).rev().map(|axis| {
            let leaves = shapes.iter().filter_map(|shape| shape.get(axis));
            let known: Vec<Id> = leaves
                .filter_map(|extent| formulas.at_least(extent.leaf()))
                .collect();
            formulas.least(known)
        });
        Some(Demand::Axes {
            extents: extents.collect::<Option<_>>()?,
            is_counted: shapes.len() < bounds.len(),
        })
    }

    /// The rule of the finished kernel.
    pub fn into_rule(self) -> Arc<dyn RangeRule> {
        match self.try_into_rule() {
            Ok(rule) => Arc::new(rule),
            Err(reason) => Arc::new(Unknown(reason)),
        }
    }

    fn try_into_rule(mut self) -> Result<Rule, &'static str> {
        if let Some(reason) = self.unknown {
            return Err(reason);
        }
        let axes = self.demands.iter().map(Demand::axes).max();
        let axes = axes.ok_or("it iterates over no view")?;
        if self.asked_axes > axes {
            return Err("it asks for its position along an axis that none of its views has");
        }
        let results = self.demands.iter_mut().flat_map(Demand::formulas);
        let program = self.formulas.compile(results.collect());
        let group = [0, 1, 2].map(|axis| self.group.get(axis).map_or(1, |&size| size.max(1)));
        Ok(Rule {
            program,
            demands: self.demands,
            axes,
            group,
        })
    }
}

/// Notes that the host can compute `result` from `operands`, if it can compute those.
pub(super) fn note_formula(result: Leaf, operands: &[Leaf], operation: Operation) {
    recorder::with(|recorder| {
        let formulas = &mut recorder.coverage.formulas;
        formulas.define(result, operands, operation);
    });
}
