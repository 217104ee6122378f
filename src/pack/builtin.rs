//! `Unpack` for the types of `core` and `half`, and for the 8-bit floats.

use core::cmp::Reverse;
use core::marker::{PhantomData, PhantomPinned};
use core::mem::{self, ManuallyDrop, MaybeUninit, offset_of};
use core::num::{NonZero, Saturating, Wrapping};
use core::ptr;

use half::{bf16, f16};

use super::derived::{Received, read_any_bits};
use super::unpack::check_length;
use super::{AnyBits, Unpack, UnpackError};
use crate::layout::for_each_tuple;
use crate::layout::fp8::{Fp8E4M3, Fp8E5M2};

/// Implements `Unpack` for types that accept any bytes. `$proof` is a constant of `AnyBits`.
macro_rules! any_bits {
    ($proof:ident: $($rust:ty),*) => {$(
        impl Unpack for $rust {
            const ANY_BITS: Option<AnyBits<Self>> = AnyBits::$proof;

            #[inline]
            fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                read_any_bits(bytes)
            }
        }
    )*};
}

/// Implements `Unpack` for a type with invalid values. `$check` maps `$raw` to `Option<$rust>`.
macro_rules! checked {
    ($rust:ty, $raw:ty, $check:expr) => {
        impl Unpack for $rust {
            #[inline]
            fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                check_length::<Self>(bytes)?;
                let raw = <$raw>::unpack(bytes)?;
                $check(raw).ok_or_else(|| UnpackError::invalid::<Self>(raw as i128))
            }
        }
    };
}

macro_rules! integers {
    ($($rust:ty),*) => {$(
        any_bits!(BY_BYTEMUCK: $rust, Option<NonZero<$rust>>);
        checked!(NonZero<$rust>, $rust, NonZero::new);
    )*};
}

integers!(
    u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, usize, isize
);
any_bits!(BY_BYTEMUCK: Fp8E4M3, Fp8E5M2, f32, f64, (), PhantomPinned);
// half supports bytemuck only through a feature that builds another derive macro.
any_bits!(BY_ZEROCOPY: f16, bf16);
checked!(bool, u8, |byte| (byte <= 1).then_some(byte == 1));
checked!(char, u32, char::from_u32);

impl<T: ?Sized> Unpack for PhantomData<T> {
    // SAFETY: the type has no parts.
    const ANY_BITS: Option<AnyBits<Self>> = unsafe { AnyBits::of_parts(&[]) };

    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        read_any_bits(bytes)
    }
}

macro_rules! wrappers {
    ($($wrapper:ident => $wrap:expr),*) => {$(
        impl<T: Unpack> Unpack for $wrapper<T> {
            const ANY_BITS: Option<AnyBits<Self>> =
                // SAFETY: the wrapper is one `T`, and every valid `T` is a valid wrapper.
                unsafe { AnyBits::of_parts(&[T::ANY_BITS.is_some()]) };

            #[inline]
            fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                T::unpack(bytes).map($wrap)
            }
        }
    )*};
}

wrappers!(
    ManuallyDrop => ManuallyDrop::new,
    Wrapping => Wrapping,
    Saturating => Saturating,
    Reverse => Reverse
);

macro_rules! tuple {
    ($($index:tt $T:ident)*) => {
        impl<$($T: Unpack),*> Unpack for ($($T,)*) {
            const ANY_BITS: Option<AnyBits<Self>> =
                // SAFETY: these are all the fields, and any valid fields make a valid tuple.
                unsafe { AnyBits::of_parts(&[$(<$T as Received<0>>::ANY_BITS),*]) };

            #[inline]
            fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
                check_length::<Self>(bytes)?;
                Ok(($({
                    let path = concat!(".", $index);
                    <$T as Received<0>>::read(bytes, offset_of!(Self, $index), path)?
                },)*))
            }
        }
    };
}

for_each_tuple!(tuple);

impl<T: Unpack, const N: usize> Unpack for [T; N] {
    // SAFETY: any valid elements make a valid array.
    const ANY_BITS: Option<AnyBits<Self>> = unsafe { AnyBits::of_parts(&[T::ANY_BITS.is_some()]) };

    #[inline]
    fn unpack(bytes: &[u8]) -> Result<Self, UnpackError> {
        check_length::<Self>(bytes)?;
        if let Some(proof) = <Self as Unpack>::ANY_BITS {
            return Ok(proof.read(bytes));
        }
        let mut array = MaybeUninit::<Self>::uninit();
        let mut partial = PartialArray {
            start: array.as_mut_ptr().cast::<T>(),
            len: 0,
        };
        for index in 0..N {
            let element = T::unpack(&bytes[index * size_of::<T>()..][..size_of::<T>()]);
            let element = element.map_err(|error| error.within(format_args!("[{index}]")))?;
            // SAFETY: `index` is inside the array.
            unsafe { partial.start.wrapping_add(index).write(element) };
            partial.len += 1;
        }
        mem::forget(partial);
        // SAFETY: all `N` elements have been written.
        Ok(unsafe { array.assume_init() })
    }
}

/// The elements of an array that are unpacked so far. It drops them if a later element fails.
struct PartialArray<T> {
    start: *mut T,
    len: usize,
}

impl<T> Drop for PartialArray<T> {
    fn drop(&mut self) {
        // SAFETY: `len` elements have been written, and nothing else owns them.
        unsafe { ptr::slice_from_raw_parts_mut(self.start, self.len).drop_in_place() };
    }
}
