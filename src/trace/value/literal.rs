//! Literals whose type is a parameter.

use super::{Float, Number, Primitive, Val};
use crate::layout::Scalar;
use crate::trace::recorder::{self, Leaf, Varies};

/// Makes a constant of a literal in generic code, where Rust cannot give the literal the type `T`.
///
/// An integer literal becomes any [`Number`], and a float literal any [`Float`]. The conversion is
/// done on the host, so a kernel of `f32`s needs no doubles. An integer that `T` cannot hold makes
/// the trace an error.
///
/// ```
/// use devcopy::trace::{Float, Val, lit};
///
/// fn smoothstep<T: Float>(x: Val<T>) -> Val<T> {
///     x * x * (lit(3.0) - x * lit(2.0))
/// }
/// ```
#[track_caller]
pub fn lit<T: Number>(literal: impl Literal<T>) -> Val<T> {
    literal.convert()
}

/// The type of a literal that [`lit`] converts to a `T`.
#[diagnostic::on_unimplemented(
    message = "`lit` cannot make a `{T}` of a `{Self}`",
    note = "an integer literal becomes any `Number`, and a float literal any `Float`"
)]
pub trait Literal<T> {
    /// The nearest constant of the type `T`.
    #[doc(hidden)]
    fn convert(self) -> Val<T>;
}

// With one implementation for each kind of literal, a literal is inferred as the widest type.
impl<T: Number> Literal<T> for i128 {
    #[track_caller]
    fn convert(self) -> Val<T> {
        if let Some((min, max)) = T::SCALAR.range()
            && !(min..=max).contains(&self)
        {
            let name = std::any::type_name::<T>();
            recorder::fail(format!("the literal {self} is out of range for `{name}`"));
            // Unlike a constant, this symbol is refused also if it was made outside the trace.
            return Val::named("0", Varies::Never);
        }
        Val::from_integer(self)
    }
}

impl<T: Float> Literal<T> for f64 {
    fn convert(self) -> Val<T> {
        Val::from_constant_bits(match T::SCALAR {
            Scalar::F32 => (self as f32).to_bits().into(),
            _ => self.to_bits(),
        })
    }
}

impl<T: Number> Val<T> {
    /// The constant `integer as T`.
    pub(in crate::trace) fn from_integer(integer: i128) -> Self {
        let unused_bits = 128 - 8 * T::SCALAR.size();
        Self::from_constant_bits(match T::SCALAR {
            Scalar::F32 => (integer as f32).to_bits().into(),
            Scalar::F64 => (integer as f64).to_bits(),
            _ if Self::IS_SIGNED_INTEGER => (integer << unused_bits >> unused_bits) as u64,
            _ => ((integer as u128) << unused_bits >> unused_bits) as u64,
        })
    }
}

impl<T: Primitive> Val<T> {
    fn from_constant_bits(bits: u64) -> Self {
        Self::from_leaf(Leaf::constant(T::SCALAR, bits))
    }
}
