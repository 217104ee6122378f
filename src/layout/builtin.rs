//! `DeviceCopy` for the types of `core`.

use core::marker::PhantomData;

use super::write::write_values;
use super::{DeviceCopy, Kind, Layout, Scalar, Sink};

macro_rules! scalars {
    ($($rust:ty => $scalar:ident),*) => {
        $(
            // SAFETY: a number has no padding, and is the scalar of its name.
            unsafe impl DeviceCopy for $rust {
                const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Scalar(Scalar::$scalar));
            }
        )*

        impl Layout {
            /// The layouts of Rust's own numbers.
            pub(crate) const SCALARS: &[&Layout] = &[$(<$rust>::LAYOUT),*];
        }
    };
}

scalars!(
    u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32, u64 => U64, i64 => I64,
    f32 => F32, f64 => F64
);

// SAFETY: an array is its elements with no gaps, and each is written as a `T`.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Array { element: T::LAYOUT, len: N });

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the caller vouches for the array, which is `N` consecutive values.
        unsafe { write_values(this.cast::<T>(), N, out, sink) }
    }
}

// SAFETY: it has no bytes.
unsafe impl DeviceCopy for () {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Ignored);
}

// SAFETY: it has no bytes.
unsafe impl<T: ?Sized> DeviceCopy for PhantomData<T> {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Ignored);
}
