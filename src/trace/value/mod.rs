//! Values that are known only on the device.

mod float;
mod index;
mod number;
mod primitive;

use std::fmt;
use std::marker::PhantomData;

pub use primitive::{Bits, Float, Integer, Number, Primitive};
pub(super) use primitive::{c_type, literal};

use super::recorder::{self, Leaf, Origin, Recorder, Varies};
use super::select;
use crate::layout::Scalar;
use crate::layout::tuple::for_each_tuple;

/// A number or a `bool` in a kernel. Operators and methods on it are recorded, and run on the
/// device.
///
/// A constant converts into one, so `x * 2.0` and `x.lt(10)` work. No operation panics or is
/// undefined: [the manual](super#arithmetic) says what each does at the edges.
pub struct Val<T> {
    origin: Origin,
    /// The recorder belongs to a thread.
    kind: PhantomData<*const T>,
}

/// A constant. It may be made outside a kernel, and used in any.
pub fn val<T: Primitive>(constant: T) -> Val<T> {
    Val {
        origin: Origin::Constant(constant.bits()),
        kind: PhantomData,
    }
}

impl<T: Primitive> From<T> for Val<T> {
    fn from(constant: T) -> Self {
        val(constant)
    }
}

impl<T: Primitive> Val<T> {
    pub(super) fn of(leaf: Leaf) -> Self {
        assert_eq!(leaf.scalar, T::SCALAR);
        Self {
            origin: leaf.origin,
            kind: PhantomData,
        }
    }

    pub(super) fn leaf(self) -> Leaf {
        Leaf {
            scalar: T::SCALAR,
            origin: self.origin,
        }
    }

    /// The bits of a constant.
    pub(super) fn known(self) -> Option<u64> {
        if let Origin::Constant(bits) = self.origin {
            Some(bits)
        } else {
            None
        }
    }

    /// See [`Recorder::compute`]. C defines the expression for all operands.
    pub(super) fn compute(template: &str, operands: &[Leaf]) -> Self {
        Self::of(recorder::with(|recorder| {
            recorder.compute(T::SCALAR, template, operands)
        }))
    }

    /// A name or a macro of the kernel.
    pub(super) fn builtin(text: &str, varies: Varies) -> Self {
        Self::of(recorder::with(|recorder| {
            recorder.name(T::SCALAR, text.into(), varies)
        }))
    }

    /// Fails the trace, with `why`, if the value may change more often than `most`.
    pub(super) fn require(self, most: Varies, why: &str) {
        recorder::with(|recorder| {
            if recorder.fill("", &[self.leaf()]).1 > most {
                recorder.fail(why);
            }
        });
    }
}

impl<T> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Val<T> {}

impl<T: Primitive> fmt::Debug for Val<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let constant = self.known().map(|bits| literal(T::SCALAR, bits));
        write!(f, "Val({})", constant.as_deref().unwrap_or(".."))
    }
}

/// [`Val`]s, alone or in arrays, tuples and derived structs. Branches, loops and group memory carry
/// them.
///
/// # Safety
///
/// Only the derive of [`Trace`](super::Trace) can implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no value of a kernel",
    note = "values are `Val`s, and arrays, tuples and derived structs of them; `val(..)` makes one of a constant"
)]
pub unsafe trait Value: Copy {
    /// Visits each `Val` once, always in the same order.
    #[doc(hidden)]
    fn visit(&mut self, visitor: &mut Visitor<'_>);
}

/// Replaces each scalar of a value. Only [`Value::visit`] is ever given one.
pub struct Visitor<'a>(&'a mut dyn FnMut(Leaf) -> Leaf);

pub(super) fn map<V: Value>(mut value: V, mut replace: impl FnMut(Leaf) -> Leaf) -> V {
    value.visit(&mut Visitor(&mut replace));
    value
}

pub(super) fn leaves<V: Value>(value: V) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    map(value, |leaf| {
        leaves.push(leaf);
        leaf
    });
    leaves
}

pub(super) fn zip<V: Value>(left: V, right: V, mut combine: impl FnMut(Leaf, Leaf) -> Leaf) -> V {
    let mut right = leaves(right).into_iter();
    map(left, |left| {
        combine(
            left,
            right.next().expect("values of one type have one shape"),
        )
    })
}

// SAFETY: it visits itself.
unsafe impl<T: Primitive> Value for Val<T> {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        *self = Self::of(visitor.0(self.leaf()));
    }
}

// SAFETY: it visits each element once, in order.
unsafe impl<V: Value, const N: usize> Value for [V; N] {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        self.iter_mut().for_each(|element| element.visit(visitor));
    }
}

// SAFETY: it has no parts.
unsafe impl Value for () {
    fn visit(&mut self, _: &mut Visitor<'_>) {}
}

macro_rules! tuple {
    ($($index:tt $V:ident)*) => {
        // SAFETY: it visits each field once, in order.
        unsafe impl<$($V: Value),*> Value for ($($V,)*) {
            fn visit(&mut self, visitor: &mut Visitor<'_>) {
                $(self.$index.visit(visitor);)*
            }
        }
    };
}

for_each_tuple!(tuple);

/// The element of an array at an index that only the device knows, or `fallback` past its end.
///
/// An array of the functor is read where it lies.
pub fn pick<V: Value>(array: &[V], index: Val<usize>, fallback: V) -> V {
    let Some(&first) = array.first() else {
        return fallback;
    };
    let inside = index.lt(array.len());
    let rows = array.iter().copied().map(leaves).collect::<Vec<_>>();
    let index = select(inside, index, val(0));
    let mut column = 0..;
    let picked = map(first, |_| {
        let column = column.next().unwrap_or_default();
        let cells: Vec<_> = rows.iter().map(|row| row[column]).collect();
        recorder::with(|recorder| pick_scalar(recorder, &cells, index.leaf()))
    });
    select(inside, picked, fallback)
}

fn pick_scalar(recorder: &mut Recorder, cells: &[Leaf], index: Leaf) -> Leaf {
    let (texts, varies): (Vec<_>, Vec<_>) = cells
        .iter()
        .map(|&cell| recorder.fill("$0", &[cell]))
        .unzip();
    let scalar = cells[0].scalar;
    let varies = varies.into_iter().fold(Varies::Never, Ord::max);
    let around = |(at, _)| (&texts[0][..at], &texts[0][at + "[0]".len()..]);
    let in_place = texts[0]
        .match_indices("[0]")
        .map(around)
        .find(|(before, after)| {
            texts
                .iter()
                .enumerate()
                .all(|(at, text)| *text == format!("{before}[{at}]{after}"))
        });
    if let Some((before, after)) = in_place {
        return recorder.read(scalar, &format!("{before}[$0]{after}"), &[index]);
    }
    let name = recorder.fresh("array");
    let declaration = format!(
        "const {} {name}[] = {{{}}};",
        c_type(scalar),
        texts.join(", ")
    );
    let (_, line) = recorder.keep_line();
    // PoCL pads each work-item's copy of an array to a cache line.
    recorder.declare(
        line,
        &declaration,
        (cells.len() * scalar.size()).next_multiple_of(64),
    );
    let array = recorder.name(Scalar::U64, name, varies);
    recorder.read(scalar, "$0[$1]", &[array, index])
}
