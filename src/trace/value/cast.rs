//! Casts between scalars, with the results of Rust's `as`.

use super::{Number, Primitive, Val};
use crate::layout::Scalar;
use crate::trace::spelling::{c_type, literal};

impl<T: Primitive> Val<T> {
    /// Converts as `as` does. A float saturates to an integer, and NaN becomes 0.
    #[track_caller]
    pub fn cast<U: Number>(self) -> Val<U> {
        if T::SCALAR == U::SCALAR {
            return Val::from_leaf(self.leaf());
        }
        Val::compute(&cast_template(T::SCALAR, U::SCALAR), &[self.leaf()])
            .on_host(&[self.leaf()], |[a, ..]| a)
    }
}

fn cast_template(from: Scalar, to: Scalar) -> String {
    // `helpers.h` says why narrow integers pass through `devcopy_wide`.
    let is_narrow = from != Scalar::Bool && from.size().min(to.size()) < 4;
    let operand = if is_narrow {
        "devcopy_wide((int)$0)"
    } else {
        "$0"
    };
    match (from, to.range()) {
        (Scalar::F32 | Scalar::F64, Some(range)) => saturating_template(from, to, range),
        (_, Some(_)) => format!("({}){operand}", c_type(to)),
        // A cast to a float is a macro, so that its result can be hidden from Mesa's optimiser.
        (_, None) => format!("devcopy_to_{}({operand})", c_type(to)),
    }
}

/// Casts the float `from` to the integer `to`, whose values are `min..=max`. A plain C cast is
/// undefined outside that range.
fn saturating_template(from: Scalar, to: Scalar, (min, max): (i128, i128)) -> String {
    // Each of these bounds is 0 or a power of two, so the float holds it exactly.
    let [start, end] = [min, max + 1].map(|bound| match from {
        Scalar::F32 => literal(from, (bound as f32).to_bits().into()),
        _ => literal(from, (bound as f64).to_bits()),
    });
    let [min, max] = [min, max].map(|bound| literal(to, bound as u64));
    // A value that is in range for a narrow type is the same number as an `int`.
    let c_type = if to.size() < 4 { "int" } else { c_type(to) };
    // NaN fails all three comparisons.
    format!("$0 >= {end} ? {max} : $0 >= {start} ? ({c_type})$0 : $0 < {start} ? {min} : 0")
}
