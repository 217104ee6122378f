//! Updates that many work-items may make to one element.

use super::Slice;
use crate::runtime::View;
use crate::runtime::access::{Length, ReadWrite, SharedWrite};
use crate::trace::recorder::{self, Leaf};
use crate::trace::symbol::{self, Place};
use crate::trace::{Number, Trace, Val, branch};

/// A number that can be added to atomically: `u32`, `i32`, `u64`, `f32` or `f64`.
pub trait Atomic: Number {
    /// The function of the prelude.
    #[doc(hidden)]
    const ADD: &str;
}

/// A number that has all the atomic updates: `u32` or `i32`.
pub trait AtomicInteger: Atomic {}

macro_rules! atomics {
    ($($number:ty => $add:literal),*) => {$(
        impl Atomic for $number {
            const ADD: &str = $add;
        }
    )*};
}

atomics!(u32 => "atomic_add", i32 => "atomic_add", u64 => "atom_add");
atomics!(f32 => "atomic_add_float", f64 => "atomic_add_double");

impl AtomicInteger for u32 {}
impl AtomicInteger for i32 {}

impl<T: Atomic> Slice<T, ReadWrite> {
    /// Gives up plain reads and writes, so that any work-item may update any element.
    pub fn into_atomic(self) -> Slice<T, SharedWrite> {
        self.into_mode()
    }
}

/// Each update returns what the element held. Past the end, it does nothing and returns 0.
///
/// Updates are relaxed: they do not order other memory.
impl<T: Atomic> Slice<T, SharedWrite> {
    fn update(&self, function: &str, index: Val<usize>, values: &[Val<T>]) -> Val<T> {
        let update = || {
            let values = values.iter().map(|value| value.leaf());
            let operands: Vec<Leaf> = self.address(index).into_iter().chain(values).collect();
            let arguments: String = (2..operands.len()).map(|at| format!(", ${at}")).collect();
            recorder::with(|to| {
                if size_of::<T>() == 8 && to.wide_atomic.is_none() {
                    to.wide_atomic = Some(to.fill("$0", &operands[..1]).0);
                }
                Val::of(to.read(
                    T::SCALAR,
                    &format!("{function}($0 + $1{arguments})"),
                    &operands,
                ))
            })
        };
        // The branch assigns the result to a variable, so the update is never left out as unused.
        branch(index.lt(self.len()), update, symbol::zeros::<T>)
    }

    /// Adds `value`. Integers wrap.
    pub fn fetch_add(&self, index: impl Into<Val<usize>>, value: impl Into<Val<T>>) -> Val<T> {
        self.update(T::ADD, index.into(), &[value.into()])
    }
}

macro_rules! updates {
    ($($(#[$doc:meta])* $method:ident($($value:ident),*) => $function:literal,)*) => {
        impl<T: AtomicInteger> Slice<T, SharedWrite> {$(
            $(#[$doc])*
            pub fn $method(&self, index: impl Into<Val<usize>>, $($value: impl Into<Val<T>>),*) -> Val<T> {
                self.update($function, index.into(), &[$($value.into()),*])
            }
        )*}
    };
}

updates! {
    /// Subtracts `value`, and wraps.
    fetch_sub(value) => "atomic_sub",
    /// Keeps the lesser of the element and `value`.
    fetch_min(value) => "atomic_min",
    /// Keeps the greater of the element and `value`.
    fetch_max(value) => "atomic_max",
    /// Clears the bits that `value` lacks.
    fetch_and(value) => "atomic_and",
    /// Sets the bits of `value`.
    fetch_or(value) => "atomic_or",
    /// Flips the bits of `value`.
    fetch_xor(value) => "atomic_xor",
    /// Stores `value`.
    swap(value) => "atomic_xchg",
    /// Stores `value` if the element equals `expected`.
    compare_and_swap(expected, value) => "atomic_cmpxchg",
}

// Shared views may alias, even as different types. Atomics of different widths on the same bytes
// would be a race, so only those of 32 bits are here.
macro_rules! shared {
    ($($number:ty),*) => {$(
        // SAFETY: the slice allows only atomic updates.
        unsafe impl<L: Length> Trace for View<'_, $number, SharedWrite, L> {
            type Symbol = Slice<$number, SharedWrite>;

            fn bind(place: &Place<'_>) -> Self::Symbol {
                Slice::bind(place)
            }
        }
    )*};
}

shared!(u32, i32, f32);
