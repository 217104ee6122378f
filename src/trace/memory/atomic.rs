//! Atomic updates, which many work-items may make to one element.

use super::Slice;
use crate::runtime::access::{ReadWrite, SharedWrite};
use crate::trace::recorder;
use crate::trace::{IntoIndex, Number, Val, branch, symbol};

/// A number that can be added to atomically: `u32`, `i32`, `u64`, `f32` or `f64`.
pub trait Atomic: Number {
    /// The name of the prelude's function that adds atomically.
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

/// Each update returns the element's old value. Past the end, an update does nothing and returns 0.
///
/// Updates are relaxed: they do not order accesses to other memory.
impl<T: Atomic> Slice<T, SharedWrite> {
    /// Calls the C `function` with the address of element `index` and `values`, if the element
    /// exists.
    fn update(&self, function: &str, index: Val<usize>, values: &[Val<T>]) -> Val<T> {
        let call = || {
            let [pointer, offset] = self.address(index);
            let mut operands = vec![pointer, offset];
            operands.extend(values.iter().map(|value| value.leaf()));
            let arguments: String = (2..operands.len()).map(|n| format!(", ${n}")).collect();
            let template = format!("{function}($0 + $1{arguments})");
            recorder::with(|recorder| {
                if size_of::<T>() == 8 {
                    let (view, _) = recorder.spell(pointer);
                    recorder.needs.wide_atomic.get_or_insert(view);
                }
                Val::from_leaf(recorder.read(T::SCALAR, &template, &operands))
            })
        };
        // The branch assigns the result to a variable, so the call is never left out as unused.
        branch(self.contains(index), call, symbol::zeros::<T>)
    }

    /// Adds `value`. Integers wrap.
    pub fn fetch_add(&self, index: impl IntoIndex, value: impl Into<Val<T>>) -> Val<T> {
        self.update(T::ADD, index.into_index(), &[value.into()])
    }
}

macro_rules! integer_updates {
    ($($(#[$doc:meta])* $method:ident($($value:ident),*) => $function:literal,)*) => {
        impl<T: AtomicInteger> Slice<T, SharedWrite> {$(
            $(#[$doc])*
            pub fn $method(
                &self,
                index: impl IntoIndex,
                $($value: impl Into<Val<T>>),*
            ) -> Val<T> {
                self.update($function, index.into_index(), &[$($value.into()),*])
            }
        )*}
    };
}

integer_updates! {
    /// Subtracts `value`. The result wraps.
    fetch_sub(value) => "atomic_sub",
    /// Keeps the lesser of the element and `value`.
    fetch_min(value) => "atomic_min",
    /// Keeps the greater of the element and `value`.
    fetch_max(value) => "atomic_max",
    /// Clears the bits that are clear in `value`.
    fetch_and(value) => "atomic_and",
    /// Sets the bits that are set in `value`.
    fetch_or(value) => "atomic_or",
    /// Flips the bits that are set in `value`.
    fetch_xor(value) => "atomic_xor",
    /// Stores `value`.
    swap(value) => "atomic_xchg",
    /// Stores `value` if the element equals `expected`.
    compare_and_swap(expected, value) => "atomic_cmpxchg",
}
