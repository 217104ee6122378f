//! Chooses among C++ kernels of one name, by the signature.

use alloc::format;
use alloc::vec::Vec;

use super::{Expected, Offered};
use crate::check::compare::taken_parameters;
use crate::check::model::{Parameter, Shape, Types};
use crate::check::{Foreign, Parameters, Refusal};
use crate::declare::Dialect;
use crate::declare::signature::{KernelParameter, Passed};
use crate::layout::{Kind, Scalar};

impl<E: From<Refusal>> Foreign<'_, E> {
    /// What `confirm` gives for the one among `overloads` that suits the signature best.
    ///
    /// If none matches, the error is about the first that has the right number of parameters.
    pub fn choose_overload<T>(
        &self,
        expected: &Expected,
        overloads: &[Offered<'_>],
        mut confirm: impl FnMut(&Offered<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let distance = |offered: &&Offered<'_>| distance(expected, offered);
        let mut overloads = Vec::from_iter(overloads);
        overloads.sort_by_key(distance);
        let mut first_mismatch = None;
        for equals in overloads.chunk_by(|first, second| distance(first) == distance(second)) {
            let mut matching = Vec::new();
            for &offered in equals {
                match confirm(offered) {
                    Ok(confirmed) => matching.push((offered, confirmed)),
                    Err(error) if (self.is_mismatch)(&error) => {
                        first_mismatch = first_mismatch.or(Some(error))
                    }
                    Err(error) => return Err(error),
                }
            }
            if matching.len() > 1 {
                let show = |(offered, _): &(&Offered<'_>, T)| {
                    format!("`{}` for `{}`", offered.symbol, offered.expression)
                };
                return Err(E::from(Refusal::Invalid(format!(
                    "the signature suits several overloads of `{}` equally, so load one by its \
                     mangled symbol: {}",
                    expected.name,
                    Vec::from_iter(matching.iter().map(show)).join(", or ")
                ))));
            }
            if let Some((_, confirmed)) = matching.pop() {
                return Ok(confirmed);
            }
        }
        Err(first_mismatch.unwrap_or_else(|| Refusal::Invalid("no kernel".into()).into()))
    }
}

/// Orders overloads much as C++ does. A kernel that takes `void *`, or that adds `const`, is chosen
/// only if no other matches.
fn distance(expected: &Expected, offered: &Offered<'_>) -> usize {
    let Parameters::Described(described) = offered.parameters else {
        return usize::MAX;
    };
    let own = taken_parameters(Dialect::Cuda, expected.signature, described.len());
    if own.len() != described.len() {
        return usize::MAX;
    }
    let of_one = |(own, in_c)| parameter_distance(own, in_c, offered.types);
    own.iter().zip(described).map(of_one).sum()
}

/// How loosely `in_c` fits `own`. The worst fit is `void *`, then an enum or a `bool` on one side
/// only, and then a difference in `const`.
fn parameter_distance(own: &KernelParameter, in_c: &Parameter, types: &Types) -> usize {
    let base = types.base(in_c.of_type);
    let is_writable = matches!(own.passed, Passed::Pointer { writable: true, .. });
    let is_pointer = matches!(own.passed, Passed::Pointer { .. });
    let differs_in_const = is_pointer && is_writable == types.is_const(base);
    let layout = own.base().peeled();
    let is_enum = matches!(layout.kind, Kind::Enum { .. });
    let of_type = match &types.resolved(base).shape {
        Shape::Void => 4,
        Shape::Enum(_) => 2 * usize::from(!is_enum),
        // A `bool` also matches `unsigned char`.
        Shape::BuiltIn(name) => {
            let is_bool = layout.scalar_or_tag() == Some(Scalar::Bool);
            2 * usize::from(is_enum || is_bool != (name == "bool"))
        }
        _ => 0,
    };
    of_type + usize::from(differs_in_const)
}
