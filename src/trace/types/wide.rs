//! The symbol of a 128-bit integer, which OpenCL cannot compute with.

use super::impl_value;
use crate::layout::Scalar;
use crate::trace::{Place, Trace, Val, Value};

/// The symbol of a `u128` or an `i128`, as two halves. The high half is a `Val<u64>` or a
/// `Val<i64>`. The symbol has no arithmetic of its own.
///
/// ```
/// use devcopy::{GlobalMut, trace::Traced};
///
/// let traced = Traced::<(GlobalMut<u64>, u128)>::new(|(y, key)| {
///     y.iter_mut().for_each(|mut y| *y = key.low ^ key.high);
/// })?;
/// assert!(traced.to_string().contains(" ^ "));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct Wide<V> {
    /// The low 64 bits.
    pub low: Val<u64>,
    /// The high 64 bits.
    pub high: V,
}

// SAFETY: these are all the fields, in the order of `bind`.
impl_value!(unsafe impl[V: Value] Wide<V> { low, high });

macro_rules! impl_trace_for_wide {
    ($($Wide:ty: $High:ty as $scalar:ident),*) => {$(
        // SAFETY: each half is bound once, in order.
        unsafe impl Trace for $Wide {
            type Symbol = Wide<Val<$High>>;

            fn bind(place: &Place<'_>) -> Self::Symbol {
                let [low, high] = place.halves(Scalar::$scalar);
                Wide { low: Val::from_leaf(low), high: Val::from_leaf(high) }
            }
        }
    )*};
}

impl_trace_for_wide!(u128: u64 as U64, i128: i64 as I64);
