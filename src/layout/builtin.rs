//! `DeviceCopy` for the types of `core` and `half`.

use core::cmp::Reverse;
use core::marker::{PhantomData, PhantomPinned};
use core::mem::ManuallyDrop;
use core::num::{NonZero, Saturating, Wrapping};

use half::{bf16, f16};

use super::write::write_values;
use super::{DeviceCopy, Field, Kind, Layout, Name, Param, Role, Scalar, Sink};

macro_rules! scalars {
    ($($rust:ty => $scalar:ident),*) => {$(
        // SAFETY: the type has no padding, and its bits are those of the scalar.
        unsafe impl DeviceCopy for $rust {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Scalar(Scalar::$scalar));
        }
    )*};
}

macro_rules! integers {
    ($($rust:ty => $scalar:ident),*) => {
        scalars!($($rust => $scalar),*);
        scalars!($(NonZero<$rust> => $scalar, Option<NonZero<$rust>> => $scalar),*);

        impl Layout {
            /// The layouts of Rust's own scalars, which need no declaration.
            pub(crate) const SCALARS: &[&Layout] =
                &[$(<$rust>::LAYOUT,)* f32::LAYOUT, f64::LAYOUT, bool::LAYOUT];
        }
    };
}

integers!(
    u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32, u64 => U64, i64 => I64,
    usize => USIZE, isize => ISIZE
);
scalars!(bool => Bool, char => U32, f16 => F16, bf16 => Bf16, f32 => F32, f64 => F64);
scalars!(u128 => U128, NonZero<u128> => U128, Option<NonZero<u128>> => U128);
scalars!(i128 => I128, NonZero<i128> => I128, Option<NonZero<i128>> => I128);

macro_rules! wrappers {
    ($($wrapper:ident),*) => {$(
        // SAFETY: the wrapper is `repr(transparent)` over a `T`, and is written as a `T`.
        unsafe impl<T: DeviceCopy> DeviceCopy for $wrapper<T> {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
                name: Name { base: stringify!($wrapper), params: &[Param::of::<T>("T")] },
                fields: &[Field { name: "0", offset: 0, layout: T::LAYOUT }],
                role: Role::Transparent,
            });

            #[inline]
            unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
                // SAFETY: the caller's ranges hold the wrapper, which is exactly one `T`.
                unsafe { write_values(this.cast::<T>(), 1, out, sink) }
            }
        }
    )*};
}

wrappers!(ManuallyDrop, Wrapping, Saturating, Reverse);

// SAFETY: an array is its elements with no gaps, and each is written as a `T`.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Array {
        element: T::LAYOUT,
        len: N,
    });

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the caller's ranges hold the array, which is `N` consecutive values.
        unsafe { write_values(this.cast::<T>(), N, out, sink) }
    }
}

// SAFETY: the type has no bytes.
unsafe impl DeviceCopy for () {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Ignored);
}

// SAFETY: the type has no bytes.
unsafe impl<T: ?Sized> DeviceCopy for PhantomData<T> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Ignored);
}

// SAFETY: the type has no bytes.
unsafe impl DeviceCopy for PhantomPinned {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Ignored);
}
