//! The symbol of a value that may be missing.

use std::convert::identity;

use super::impl_value;
use crate::layout::Scalar;
use crate::pack::DeviceOption;
use crate::trace::control::record_if_else;
use crate::trace::{Place, Sym, Trace, Val, Value, select, val};

/// The symbol of a [`DeviceOption`], or of an `Option` of a `NonZero`.
///
/// [`Val::then_some`] and [`Optional::some`] make one.
///
/// ```
/// use devcopy::{DeviceOption, GlobalMut, trace::Traced};
///
/// // Takes the root of each number, or of 0.5 in place of `None`. A negative number has no root.
/// let traced = Traced::<GlobalMut<DeviceOption<f32>>>::new(|numbers| {
///     numbers.iter_mut().for_each(|mut number| {
///         let x = number.unwrap_or(0.5);
///         *number = x.ge(0.0).then_some(x.sqrt());
///     });
/// })?;
/// assert!(traced.to_string().contains("0.5f"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct Optional<V> {
    is_some: Val<bool>,
    value: V,
}

impl<V> Optional<V> {
    /// An option that holds `value`.
    pub fn some(value: V) -> Self {
        val(true).then_some(value)
    }

    /// Whether there is a value.
    pub fn is_some(&self) -> Val<bool> {
        self.is_some
    }

    /// Whether there is no value.
    pub fn is_none(&self) -> Val<bool> {
        !self.is_some
    }

    /// Returns the value, or `fallback` if there is none.
    pub fn unwrap_or(self, fallback: impl Into<V>) -> V
    where
        V: Value,
    {
        select(self.is_some, self.value, fallback.into())
    }

    /// Runs `arm` on `Some` where there is a value and on `None` elsewhere, and returns the result.
    pub fn switch<R: Value>(self, arm: impl Fn(Option<V>) -> R) -> R {
        record_if_else(self.is_some, || arm(Some(self.value)), || arm(None))
    }

    /// Binds an option whose tag is 0 for `None`. `bind_value` binds the value after the tag.
    pub(super) fn bind(place: &Place<'_>, bind_value: impl FnOnce() -> V) -> Self {
        Val::from_leaf(place.tag(Scalar::Bool, identity)).then_some(bind_value())
    }
}

impl Val<bool> {
    /// Returns an option that holds `value` where `self` is true, and is `None` elsewhere.
    pub fn then_some<V>(self, value: V) -> Optional<V> {
        Optional {
            is_some: self,
            value,
        }
    }
}

// SAFETY: these are all the fields, in the order of `bind`.
impl_value!(unsafe impl[V: Value] Optional<V> { is_some, value });

// SAFETY: the tag and the value are bound once, in order. The tag of `Some` is 1.
unsafe impl<T: Trace> Trace for DeviceOption<T> {
    type Symbol = Optional<Sym<T>>;

    fn bind(place: &Place<'_>) -> Self::Symbol {
        Optional::bind(place, || place.variant(1).field::<T>("0"))
    }
}
