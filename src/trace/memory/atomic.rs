//! Atomic accesses, which many work-items may make to one element of global or group memory.

use super::Slice;
use super::mode::{IsAtomic, IsReadWrite};
use crate::layout::Scalar;
use crate::runtime::access::SharedWrite;
use crate::trace::recorder::{self, Leaf};
use crate::trace::spelling::c_type;
use crate::trace::{Atomics, IntoIndex, Number, Primitive, Val, branch, symbol};

/// A number of 32 or 64 bits. It can be loaded, stored and added to atomically.
#[diagnostic::on_unimplemented(
    message = "there are no atomics for `{Self}`",
    note = "atomics take numbers of 32 or 64 bits",
    note = "to update a struct's fields, use a flat buffer of numbers, such as `GlobalMut<f32>`",
    note = "to write other types at any index, use `Scatter`"
)]
pub trait Atomic: Number {
    /// The unsigned integer of the same size.
    #[doc(hidden)]
    type Bits: Number;

    /// The type that the prelude adds in place of this one, and the name of its function.
    #[doc(hidden)]
    const ADD: (Scalar, &str);

    #[doc(hidden)]
    fn to_bits(value: Val<Self>) -> Val<Self::Bits>;

    #[doc(hidden)]
    fn from_bits(bits: Val<Self::Bits>) -> Val<Self>;
}

/// A number that has all the atomic updates: `u32` or `i32`.
pub trait AtomicInteger: Atomic {}

macro_rules! atomics {
    ($($($number:ty)* => $bits:ty, $add:expr, $to_bits:ident, $from_bits:ident;)*) => {$($(
        impl Atomic for $number {
            type Bits = $bits;

            const ADD: (Scalar, &str) = $add;

            fn to_bits(value: Val<Self>) -> Val<$bits> {
                value.$to_bits()
            }

            fn from_bits(bits: Val<$bits>) -> Val<Self> {
                Val::$from_bits(bits)
            }
        }
    )*)*};
}

atomics! {
    u32 i32 => u32, (Scalar::U32, "atomic_add"), cast, cast;
    u64 i64 usize isize => u64, (Scalar::U64, "atom_add"), cast, cast;
    f32 => u32, (Scalar::F32, "atomic_add_float"), to_bits, from_bits;
    f64 => u64, (Scalar::F64, "atomic_add_double"), to_bits, from_bits;
}

impl AtomicInteger for u32 {}
impl AtomicInteger for i32 {}

/// An element that exists, and that all work-items reach only by atomics.
pub(in crate::trace) struct Address {
    /// The prelude's macro for the address space.
    pub space: &'static str,
    /// The operands with which the template `$0[$1]` is the element.
    pub element: [Leaf; 2],
}

impl Address {
    /// Records `start`, then the address as a pointer to `pointee`, then `values` and a bracket.
    fn call<T: Primitive>(&self, start: &str, pointee: Scalar, values: &[Val<T>]) -> Val<T> {
        let mut operands = self.element.to_vec();
        operands.extend(values.iter().map(|value| value.leaf()));
        let arguments: String = (2..operands.len()).map(|n| format!(", ${n}")).collect();
        let pointer = format!("(volatile {} {} *)($0 + $1)", self.space, c_type(pointee));
        let template = format!("{start}{pointer}{arguments})");
        recorder::with(|recorder| {
            if pointee.size() == 8 {
                let (memory, _) = recorder.spell(self.element[0]);
                recorder.needs.wide_atomic.get_or_insert(memory);
            }
            Val::from_leaf(recorder.read(T::SCALAR, &template, &operands))
        })
    }

    /// Calls `devcopy_load` or `devcopy_store` of `helpers.h`, which move the bits of a `T`.
    fn transfer<T: Atomic>(&self, function: &str, value: Option<Val<T>>) -> Val<T> {
        let prefix = if size_of::<T>() == 8 {
            "atom"
        } else {
            "atomic"
        };
        let start = format!("{function}({prefix}, ");
        let bits = value.map(T::to_bits);
        T::from_bits(self.call(&start, scalar::<T::Bits>(), bits.as_slice()))
    }
}

fn scalar<T: Primitive>() -> Scalar {
    T::SCALAR
}

/// Records `access` where the element `exists`, and returns its result, or 0 elsewhere.
pub(in crate::trace) fn access_if<T: Atomic>(
    exists: Val<bool>,
    address: Address,
    access: impl Fn(&Address) -> Val<T>,
) -> Val<T> {
    // The branch assigns the result to a variable, so the access is never left out as unused.
    branch(exists, || access(&address), symbol::zeros::<T>)
}

// `T: Atomic` is a bound of the function, because only there does rustc print the trait's advice.
impl<T, M> Slice<T, M> {
    /// Gives up plain reads and writes, so that any work-item may reach any element atomically.
    pub fn into_atomic(self) -> Slice<T, SharedWrite>
    where
        T: Atomic,
        M: IsReadWrite,
    {
        self.into_mode()
    }
}

impl<T: Atomic, M> Slice<T, M> {
    #[track_caller]
    fn access(&self, index: Val<usize>, access: impl Fn(&Address) -> Val<T>) -> Val<T> {
        let index = self.checked(index);
        let address = Address {
            space: "DEVCOPY_GLOBAL",
            element: self.address(index),
        };
        access_if(self.contains(index), address, access)
    }
}

macro_rules! integer_updates {
    (
        $Memory:ty, $Mode:ty, $($M:ident)?:
        $($(#[$doc:meta])* $method:ident($($value:ident),*) => $function:literal,)*
    ) => {
        impl<T: AtomicInteger $(, $M)?> $Memory {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $method(&self, index: impl IntoIndex, $($value: impl Into<Val<T>>),*) -> Val<T>
            where
                $Mode: IsAtomic,
            {
                let values = [$($value.into()),*];
                let start = concat!($function, "(");
                self.access(index.into_index(), |address| address.call(start, T::SCALAR, &values))
            }
        )*}
    };
}

macro_rules! atomic_methods {
    ($($Memory:ty, $Mode:ty $(, $M:ident)?;)*) => {$(
        /// Each update returns the element's old value. Past the end, an access does nothing and
        /// returns 0. Accesses are relaxed: they do not order accesses to other memory.
        impl<T: Atomic $(, $M)?> $Memory {
            /// Returns the element, which is never a mix of two values.
            #[track_caller]
            pub fn load(&self, index: impl IntoIndex) -> Val<T>
            where
                $Mode: IsAtomic,
            {
                self.access(index.into_index(), |address| address.transfer("devcopy_load", None))
            }

            /// Stores `value`. If several work-items store to one element, it ends up with the
            /// whole of one of their values, and which one is not defined.
            #[track_caller]
            pub fn store(&self, index: impl IntoIndex, value: impl Into<Val<T>>)
            where
                $Mode: IsAtomic,
            {
                let value = Some(value.into());
                self.access(index.into_index(), |address| address.transfer("devcopy_store", value));
            }

            /// Adds `value`. Integers wrap.
            #[track_caller]
            pub fn fetch_add(&self, index: impl IntoIndex, value: impl Into<Val<T>>) -> Val<T>
            where
                $Mode: IsAtomic,
            {
                let (pointee, function) = T::ADD;
                let start = format!("{function}(");
                let values = [value.into()];
                self.access(index.into_index(), |address| address.call(&start, pointee, &values))
            }
        }

        integer_updates! {
            $Memory, $Mode, $($M)?:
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
    )*};
}

// Each row has a type, its mode, and the type's parameter for that mode, if it has one.
atomic_methods! {
    Slice<T, M>, M, M;
    Atomics<T>, SharedWrite;
}
