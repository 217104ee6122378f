//! Paths to the fields of a functor.

use std::fmt;
use std::marker::PhantomData;

use crate::error::{Error, Result};

/// Names a field of type `T` in the struct `F`, for [`Resident::set`](crate::Resident::set). The
/// macro [`field!`](crate::field) makes a path.
///
/// ```
/// use devcopy::{FieldPath, field};
///
/// struct Train {
///     rates: Rates,
/// }
/// struct Rates {
///     betas: [f32; 2],
/// }
///
/// let betas = field!(Train, rates).then(field!(Rates, betas));
/// let second: FieldPath<Train, f32> = betas.at(1)?;
/// assert!(betas.at(2).is_err());
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [recordings](crate::manual::recordings).
pub struct FieldPath<F, T> {
    pub(super) offset: usize,
    types: PhantomData<fn(F) -> T>,
}

/// Names a field of a struct, for [`Resident::set`](crate::Resident::set).
///
/// The field must be visible where the macro is used. It may be nested, as in `field!(Step,
/// rates.beta)`.
///
/// [`Resident`](crate::Resident) and [`FieldPath`] have examples.
#[macro_export]
macro_rules! field {
    ($functor:ty, $($path:tt).+) => {{
        let offset = ::core::mem::offset_of!($functor, $($path).+);
        let place = $crate::FieldPath::__typed(|functor: &$functor| &raw const functor.$($path).+);
        // SAFETY: the offset and the type are those of one field, which this code can assign.
        unsafe { place.__at(offset) }
    }};
}

/// A [`FieldPath`] that has its types, and not yet its offset.
#[doc(hidden)]
#[derive(Debug)]
pub struct Unplaced<F, T>(PhantomData<fn(F) -> T>);

impl<F, T> Unplaced<F, T> {
    /// # Safety
    ///
    /// Every `F` has a `T` at `offset`, which the caller's safe code could assign.
    pub unsafe fn __at(self, offset: usize) -> FieldPath<F, T> {
        FieldPath {
            offset,
            types: PhantomData,
        }
    }
}

impl<F, T> FieldPath<F, T> {
    #[doc(hidden)]
    pub fn __typed(_: impl FnOnce(&F) -> *const T) -> Unplaced<F, T> {
        Unplaced(PhantomData)
    }

    /// A field of this field.
    pub fn then<U>(self, inner: FieldPath<T, U>) -> FieldPath<F, U> {
        FieldPath {
            offset: self.offset + inner.offset,
            types: PhantomData,
        }
    }
}

impl<F, T, const N: usize> FieldPath<F, [T; N]> {
    /// One element of this array.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfBounds`] if the array has no such element.
    pub fn at(self, index: usize) -> Result<FieldPath<F, T>> {
        if index >= N {
            return Err(Error::OutOfBounds {
                start: index,
                end: index.saturating_add(1),
                len: N,
            });
        }
        Ok(FieldPath {
            offset: self.offset + index * size_of::<T>(),
            types: PhantomData,
        })
    }
}

impl<F, T> Clone for FieldPath<F, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F, T> Copy for FieldPath<F, T> {}

impl<F, T> fmt::Debug for FieldPath<F, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FieldPath")
            .field("offset", &self.offset)
            .finish()
    }
}
