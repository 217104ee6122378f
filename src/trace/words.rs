//! Any value as 32-bit words, which is the form in which shuffles and atomics can move it.

use super::recorder::Leaf;
use super::value::{leaves, map_leaves};
use super::{Primitive, Val, Value};
use crate::layout::Scalar;

/// The bits of `value`: one word for each scalar, or two for a scalar of 64 bits.
pub(super) fn to_words<V: Value>(value: V) -> Vec<Val<u32>> {
    let mut words = Vec::new();
    for leaf in leaves(value) {
        let mut push_halves =
            |bits: Val<u64>| words.extend([bits.cast::<u32>(), (bits >> 32).cast()]);
        match leaf.scalar {
            Scalar::U64 => push_halves(Val::from_leaf(leaf)),
            Scalar::I64 => push_halves(Val::<i64>::from_leaf(leaf).cast()),
            Scalar::F64 => push_halves(Val::<f64>::from_leaf(leaf).to_bits()),
            Scalar::F32 => words.push(Val::<f32>::from_leaf(leaf).to_bits()),
            Scalar::Bool => words.push(widen::<bool>(leaf)),
            Scalar::U8 => words.push(widen::<u8>(leaf)),
            Scalar::I8 => words.push(widen::<i8>(leaf)),
            Scalar::U16 => words.push(widen::<u16>(leaf)),
            Scalar::I16 => words.push(widen::<i16>(leaf)),
            Scalar::I32 => words.push(widen::<i32>(leaf)),
            _ => words.push(Val::from_leaf(leaf)),
        }
    }
    words
}

fn widen<T: Primitive>(leaf: Leaf) -> Val<u32> {
    Val::<T>::from_leaf(leaf).cast()
}

/// The inverse of [`to_words`]. Only the types of the scalars of `shape` matter.
pub(super) fn from_words<V: Value>(shape: V, words: impl IntoIterator<Item = Val<u32>>) -> V {
    let mut words = words.into_iter();
    let mut next = || words.next().expect("each scalar has its words");
    map_leaves(shape, |leaf| {
        let word = next();
        let mut wide = || word.cast::<u64>() | (next().cast::<u64>() << 32);
        match leaf.scalar {
            Scalar::U64 => wide().leaf(),
            Scalar::I64 => wide().cast::<i64>().leaf(),
            Scalar::F64 => Val::<f64>::from_bits(wide()).leaf(),
            Scalar::F32 => Val::<f32>::from_bits(word).leaf(),
            Scalar::Bool => word.ne(0).leaf(),
            Scalar::U8 => word.cast::<u8>().leaf(),
            Scalar::I8 => word.cast::<i8>().leaf(),
            Scalar::U16 => word.cast::<u16>().leaf(),
            Scalar::I16 => word.cast::<i16>().leaf(),
            Scalar::I32 => word.cast::<i32>().leaf(),
            _ => word.leaf(),
        }
    })
}
