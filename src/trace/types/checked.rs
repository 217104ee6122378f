//! The symbols of `char` and `NonZero`, which are integers that do not allow all bits.

use super::{Optional, impl_value};
use crate::layout::Scalar;
use crate::trace::recorder::Leaf;
use crate::trace::{Integer, Place, Primitive, Trace, Val, select, val};

/// The symbol of a `char`. If memory holds bits that are not a valid `char`, the kernel sees
/// U+FFFD, the replacement character.
///
/// ```
/// use devcopy::trace::{Traced, types::Char};
///
/// // Replaces each character with the next, if that is a valid `char`.
/// let traced = Traced::<devcopy::GlobalMut<char>>::new(|text| {
///     text.iter_mut().for_each(|mut c| *c = Char::from_u32(c.to_u32() + 1).unwrap_or(*c));
/// })?;
/// assert!(traced.to_string().contains("+ 1"));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct Char(Val<u32>);

impl Char {
    /// Computes [`char::from_u32`] on the device.
    pub fn from_u32(code: Val<u32>) -> Optional<Self> {
        is_char(code).then_some(Self(code))
    }

    /// The character's code point.
    pub fn to_u32(self) -> Val<u32> {
        select(
            is_char(self.0),
            self.0,
            val(char::REPLACEMENT_CHARACTER.into()),
        )
    }

    fn make_valid(code: Leaf) -> Leaf {
        Self(Val::from_leaf(code)).to_u32().leaf()
    }
}

fn is_char(code: Val<u32>) -> Val<bool> {
    code.lt(0xd800) | (code.gt(0xdfff) & code.le(u32::from(char::MAX)))
}

// SAFETY: this is the only field.
impl_value!(unsafe impl[] Char { 0 });

// SAFETY: a `char` is one scalar, which is bound once.
unsafe impl Trace for char {
    type Symbol = Char;

    fn bind(place: &Place<'_>) -> Char {
        Char(Val::from_leaf(
            place.checked_leaf(Scalar::U32, Char::make_valid),
        ))
    }
}

/// The symbol of a [`NonZero<T>`](std::num::NonZero). If memory holds 0, the kernel sees 1.
///
/// ```
/// use devcopy::{GlobalMut, trace::Traced};
///
/// let traced = Traced::<(GlobalMut<u32>, std::num::NonZero<u32>)>::new(|(y, divisor)| {
///     y.iter_mut().for_each(|mut y| *y /= divisor.get());
/// })?;
/// assert!(traced.to_string().contains(" / "));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [types in Rust kernels](crate::manual::traced_types).
#[derive(Clone, Copy, Debug)]
pub struct NonZero<T: Primitive>(Val<T>);

impl<T: Integer> NonZero<T> {
    /// Returns an option that holds `number`, unless the number is 0.
    pub fn new(number: Val<T>) -> Optional<Self> {
        number.ne(Val::from_integer(0)).then_some(Self(number))
    }

    /// The number, which is never 0.
    pub fn get(self) -> Val<T> {
        let [zero, one] = [0, 1].map(Val::from_integer);
        select(self.0.eq(zero), one, self.0)
    }

    fn bind(place: &Place<'_>) -> Self {
        let make_valid = |number| Self(Val::from_leaf(number)).get().leaf();
        Self(Val::from_leaf(place.checked_leaf(T::SCALAR, make_valid)))
    }
}

// SAFETY: this is the only field.
impl_value!(unsafe impl[T: Integer] NonZero<T> { 0 });

macro_rules! impl_trace_for_non_zero {
    ($($T:ty)*) => {$(
        // SAFETY: the number is one scalar, which is bound once.
        unsafe impl Trace for std::num::NonZero<$T> {
            type Symbol = NonZero<$T>;

            fn bind(place: &Place<'_>) -> Self::Symbol {
                NonZero::bind(place)
            }
        }

        // SAFETY: the number is bound as the tag and then as the value, and a store writes it in
        // that order. Both leaves belong to one value, so one work-item has both.
        unsafe impl Trace for Option<std::num::NonZero<$T>> {
            type Symbol = Optional<NonZero<$T>>;

            fn bind(place: &Place<'_>) -> Self::Symbol {
                Optional::bind(place, || NonZero::bind(&place.where_tag_is(1)))
            }
        }
    )*};
}

impl_trace_for_non_zero!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
