//! Compares the fields of a signature with the parameters of a kernel.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use super::{Comparison, Difference, Rest, Site, Verdict, require};
use crate::check::declared::Space;
use crate::check::model::{Parameter, Shape, TypeIndex};
use crate::check::names::{Wanted, pair};
use crate::check::report::{Line, Table, Total};
use crate::check::{Fault, Report};
use crate::declare::Dialect;
use crate::declare::signature::{KernelParameter, Passed, parameters, with_empty_fields};
use crate::layout::Layout;

/// The fields of `signature` that a kernel with `count` parameters takes.
///
/// A unit struct is a parameter only if the count calls for that, since it may be a mere marker.
pub(crate) fn taken_parameters(
    dialect: Dialect,
    signature: &'static Layout,
    count: usize,
) -> Vec<KernelParameter> {
    let mut all = with_empty_fields(signature);
    all.retain(|parameter| !matches!(parameter.passed, Passed::Group { .. }));
    if dialect == Dialect::Cuda && all.len() == count {
        all
    } else {
        parameters(dialect, signature)
    }
}

impl Comparison<'_> {
    /// Compares the `expected` parameters with those that a kernel has `declared`.
    ///
    /// Where `is_confirmed` holds for a position, the value or the pointer's target is known to
    /// match.
    pub fn of_kernel(
        mut self,
        expected: &[KernelParameter],
        declared: &[Parameter],
        is_confirmed: impl Fn(usize) -> bool,
    ) -> Result<Rest, Report> {
        let count = Total::new(Fault::Count, expected.len(), declared.len());
        let mut verdicts = Vec::new();
        let pairs = expected.iter().zip(declared).enumerate();
        for ((index, (own, in_c)), by_name) in pairs.zip(compare_names(expected, declared)) {
            let site = Site {
                name: own.field.name.into(),
                path: own.field.name.into(),
                place: format!("(*(devcopy_root{index} *)0)"),
            };

            let is_confirmed = is_confirmed(index);
            verdicts.push(
                by_name.and_then(|()| self.parameter(own, in_c.of_type, is_confirmed, &site)),
            );
        }
        if count.agrees() && verdicts.iter().all(Result::is_ok) {
            return Ok(self.rest);
        }

        let mut table = Table::new(self.dialect, self.types, "parameter");
        let mut verdicts = verdicts.into_iter();
        let mut first = None;
        for index in 0..expected.len().max(declared.len()) {
            let mut line = expected.get(index).map_or_else(Line::default, |own| Line {
                wanted: own.c_name.into(),
                ..Line::of_field(own.field.name, own.field.layout)
            });
            if let Some(in_c) = declared.get(index) {
                line.c_name = in_c.name.clone();
                line.c_type = Some(in_c.of_type);
            }
            line.fault = match verdicts.next() {
                // With the wrong number of parameters, the rest may be paired wrongly too.
                Some(Err(Difference::Inside(report))) if first.is_none() && count.agrees() => {
                    return Err(report);
                }
                Some(Err(Difference::Inside(_))) => Some(Fault::Type),
                Some(Err(Difference::Here(fault))) => Some(fault),
                Some(Ok(())) => None,
                None => Some(Fault::Count),
            };
            first = first.or(line.fault.map(|_| index));
            table.lines.push(line);
        }
        let first = first.filter(|_| count.agrees());
        table.totals.push(count);
        Err(match first {
            Some(index) => table.report_line(index, expected[index].field.name.into()),
            None => table.report_whole("".into()),
        })
    }

    fn parameter(
        &mut self,
        expected: &KernelParameter,
        index: TypeIndex,
        is_confirmed: bool,
        site: &Site,
    ) -> Verdict {
        let layout = expected.field.layout;
        let c_type = self.types.resolved(index);
        match (expected.passed, &c_type.shape) {
            (
                Passed::Pointer { .. } | Passed::Group { .. },
                &Shape::Pointer { target, space, .. },
            ) => {
                let is_group = matches!(expected.passed, Passed::Group { .. });
                require(is_group == (space == Space::Group), Fault::Space)?;
                if !is_confirmed {
                    self.target(expected.base(), target, site)?;
                }
                let is_read_only = matches!(
                    expected.passed,
                    Passed::Pointer {
                        writable: false,
                        ..
                    }
                );
                self.access(!is_read_only, target, space, site)
            }
            (Passed::Pointer { .. } | Passed::Group { .. }, _) | (_, Shape::Pointer { .. }) => {
                Err(Difference::Here(Fault::Type))
            }
            (Passed::Handle(wanted), Shape::BuiltIn(name)) => require(wanted == name, Fault::Type),
            // A launch has only as many bytes for an empty class as the unit struct is aligned to.
            (Passed::Value, _) if layout.size == 0 && c_type.size != layout.align => {
                Err(Difference::Here(Fault::Type))
            }
            (Passed::Value | Passed::Handle(_), _) if is_confirmed => Ok(()),
            (Passed::Value, _) => self.value(layout, index, site),
            // A sampler or an image under a typedef is declared as an ordinary value.
            (Passed::Handle(_), Shape::Unknown) => self.value(layout, index, site),
            (Passed::Handle(_), _) => Err(Difference::Here(Fault::Type)),
        }
    }
}

/// A parameter may have any name, unless the field states one or another field has that name.
fn compare_names(expected: &[KernelParameter], declared: &[Parameter]) -> Vec<Verdict> {
    let wanted = |own: &KernelParameter| Wanted {
        exact: vec![own.c_name],
        // The number of a tuple's field is no name.
        folds: !own.has_stated_name && own.c_name.parse::<usize>().is_err(),
    };
    let wanted: Vec<_> = expected.iter().map(wanted).collect();
    let names: Vec<_> = declared.iter().map(|one| one.name.as_str()).collect();
    let pairs = pair(&wanted, &names, |index, at| index == at);
    let judge = |(index, paired): (usize, Option<usize>)| match paired {
        Some(position) => require(position == index, Fault::Order),
        None => require(!expected[index].has_stated_name, Fault::Name),
    };
    pairs.into_iter().enumerate().map(judge).collect()
}
