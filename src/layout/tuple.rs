//! `DeviceCopy` for tuples. Rust may reorder their fields, and the C struct follows Rust's order.

use core::mem::offset_of;

use super::write::{FieldWrite, Member};
use super::{DeviceCopy, Field, Kind, Layout, Name, Param, Role, Sink};

/// Calls a macro once for each tuple of 1 to 12 fields, with its indices and type parameters.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        for_each_tuple!($implement [] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);
    };
    ($implement:ident [$($done:tt)*]) => {};
    ($implement:ident [$($done:tt)*] $index:tt $T:ident $($rest:tt)*) => {
        $implement!($($done)* $index $T);
        for_each_tuple!($implement [$($done)* $index $T] $($rest)*);
    };
}

pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($index:tt $T:ident)*) => {
        // SAFETY: the offsets are the compiler's, and each field is written exactly once.
        unsafe impl<$($T: DeviceCopy),*> DeviceCopy for ($($T,)*) {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
                name: Name { base: "Tuple", params: &[$(Param::of::<$T>(stringify!($T))),*] },
                fields: &sort_by_offset([$(Field {
                    name: stringify!($index),
                    offset: offset_of!(Self, $index),
                    layout: <$T as DeviceCopy>::LAYOUT,
                }),*]),
                role: Role::Record,
            });

            #[inline]
            unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
                // The fields are written in the order of their offsets, so that views are reported
                // in that order. The optimiser unrolls the loop.
                for turn in 0..[$($index),*].len() {$(
                    let (position, plan) = const { locate(<Self as DeviceCopy>::LAYOUT, $index) };
                    if position == turn {
                        // SAFETY: the plan is this field's, and the caller's ranges hold the tuple.
                        unsafe { <$T as Member<0>>::write(plan, this.cast(), out, sink) };
                    }
                )*}
                let tail = const { FieldWrite::of_tail(<Self as DeviceCopy>::LAYOUT, 0) };
                // SAFETY: `out` has room for the tuple.
                unsafe { tail.zero_gap(out) };
            }
        }
    };
}

for_each_tuple!(tuple);

/// Sorts by offset. A field without a size goes before a sized field at the same offset.
const fn sort_by_offset<const N: usize>(mut fields: [Field; N]) -> [Field; N] {
    let mut index = 1;
    while index < N {
        let left = fields[index - 1];
        let right = fields[index];
        // Fields do not overlap, so this orders them by offset, and then by size.
        if left.offset + left.end() > right.offset + right.end() {
            fields.swap(index - 1, index);
            index = 0;
        }
        index += 1;
    }
    fields
}

/// The position of the tuple's field `index` among the sorted fields, and the plan to write it.
const fn locate(tuple: &Layout, index: u8) -> (usize, FieldWrite) {
    let Kind::Struct { fields, .. } = tuple.kind else {
        unreachable!()
    };
    let mut position = 0;
    while !matches!(u8::from_str_radix(fields[position].name, 10), Ok(found) if found == index) {
        position += 1;
    }
    (position, FieldWrite::of_field(tuple, 0, position))
}
