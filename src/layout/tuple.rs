//! Tuples. Rust orders their fields as it likes, and the C struct follows that order.

use core::mem::offset_of;

use super::write::{FieldWrite, Member};
use super::{DeviceCopy, Field, Kind, Layout, Name, Param, Role, Sink};

/// Calls a macro with the indices and type parameters of each tuple up to twelve.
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
        // SAFETY: the offsets are the compiler's, and each field is written once, by its own step.
        unsafe impl<$($T: DeviceCopy),*> DeviceCopy for ($($T,)*) {
            const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
                name: Name { base: "Tuple", params: &[$(Param::of::<$T>(stringify!($T))),*] },
                fields: &sorted([$(Field {
                    name: stringify!($index),
                    offset: offset_of!(Self, $index),
                    layout: <$T as DeviceCopy>::LAYOUT,
                }),*]),
                role: Role::Record,
            });

            #[inline]
            unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
                // Views are reported in the order of their offsets. The optimiser unrolls this.
                for turn in 0..[$($index),*].len() {$(
                    let (position, step) = const { find(<Self as DeviceCopy>::LAYOUT, $index) };
                    if position == turn {
                        // SAFETY: the step is this field's, and the caller vouches for the tuple.
                        unsafe { <$T as Member<0>>::write(step, this.cast(), out, sink) };
                    }
                )*}
                // SAFETY: `out` has room for the tuple.
                unsafe { const { FieldWrite::to_end(<Self as DeviceCopy>::LAYOUT, 0) }.zero_gap(out) };
            }
        }
    };
}

for_each_tuple!(tuple);

/// Sorts by offset. A field without a size goes before the one that shares its offset.
const fn sorted<const N: usize>(mut fields: [Field; N]) -> [Field; N] {
    let mut index = 1;
    while index < N {
        let a = fields[index - 1];
        let b = fields[index];
        if a.offset + a.end() > b.offset + b.end() {
            fields.swap(index - 1, index);
            index = 0;
        }
        index += 1;
    }
    fields
}

/// The position of field `index`, and the step to it.
const fn find(tuple: &Layout, index: u8) -> (usize, FieldWrite) {
    let Kind::Struct { fields, .. } = tuple.kind else {
        unreachable!()
    };
    let mut position = 0;
    while !matches!(u8::from_str_radix(fields[position].name, 10), Ok(found) if found == index) {
        position += 1;
    }
    (position, FieldWrite::to(tuple, 0, position))
}
