//! What the symbol of a derived enum is made of.
//!
//! The symbol holds a [`Tag`] and the fields of every variant. Its method `switch` calls a closure
//! once for each [`Variant`], inside the branch in which the tag selects that variant.

use std::fmt;
use std::marker::PhantomData;

use crate::layout::{DeviceCopy, Scalar};
use crate::trace::control::record_if_else;
use crate::trace::recorder::{self, Leaf, Origin};
use crate::trace::spelling::literal;
use crate::trace::{Place, Trace, Val, Value, Visitor};

/// An enum that derives [`Trace`].
pub trait Enum: Trace {
    /// An enum with the same variants, whose fields are symbols. [`Variant`] is a shorter way to
    /// name it.
    type Variant;
}

/// One variant of the enum `E`, with a symbol for each field.
///
/// The method `switch` of a `Sym<E>` hands each variant to a `match`, and `into` makes a `Sym<E>`
/// of a variant. [The manual](crate::manual::traced_types#enums) has an example.
pub type Variant<E> = <E as Enum>::Variant;

/// The tag of the enum `E`. Bits that are the tag of no variant stand for the first variant.
pub struct Tag<E> {
    leaf: Leaf,
    owner: PhantomData<*const E>,
}

impl<E: DeviceCopy> Tag<E> {
    /// Binds the tag of the enum at `place`.
    pub fn bind(place: &Place<'_>) -> Self {
        let (scalar, _) = E::LAYOUT.as_enum();
        Self::from_leaf(place.tag(scalar, Self::make_valid))
    }

    /// The tag of variant `index`.
    pub fn of(index: usize) -> Self {
        let (scalar, variants) = E::LAYOUT.as_enum();
        Self::from_leaf(Leaf::constant(scalar, variants[index].tag as u64))
    }

    /// Runs `arm` on the one of `variants` that the tag selects, and returns the result.
    pub fn switch<A, V: Value>(
        self,
        variants: impl IntoIterator<Item = A>,
        arm: impl Fn(A) -> V,
    ) -> V {
        let (_, described) = E::LAYOUT.as_enum();
        let tags = described.iter().map(|variant| variant.tag);
        let mut cases: Vec<_> = tags.zip(variants).collect();
        let tag = Self::make_valid(self.leaf);
        if let Origin::Constant(bits) = tag.origin {
            cases.retain(|&(case, _)| case as u64 == bits);
        }
        cases.sort_by_key(|&(case, _)| case);
        search(tag, cases, &arm)
    }

    fn from_leaf(leaf: Leaf) -> Self {
        Self {
            leaf,
            owner: PhantomData,
        }
    }

    /// Returns `tag` if a variant has that tag, and otherwise the tag of the first variant.
    fn make_valid(tag: Leaf) -> Leaf {
        let (scalar, variants) = E::LAYOUT.as_enum();
        let first = Self::of(0).leaf;
        let mut tags: Vec<_> = variants.iter().map(|variant| variant.tag).collect();
        if let Origin::Constant(bits) = tag.origin {
            let is_known = tags.iter().any(|&known| known as u64 == bits);
            return if is_known { tag } else { first };
        }
        tags.sort_unstable();
        let runs = tags.chunk_by(|a, b| a + 1 == *b);
        let tests: Vec<_> = runs.map(|run| is_among(scalar, run)).collect();
        let template = format!("{} ? $0 : $1", tests.join(" || "));
        recorder::with(|recorder| recorder.compute(scalar, &template, &[tag, first]))
    }
}

/// A template that tests whether `$0` is one of the consecutive numbers in `run`.
fn is_among(scalar: Scalar, run: &[i128]) -> String {
    let least = run[0];
    let [low, high] = [least, run[run.len() - 1]].map(|tag| literal(scalar, tag as u64));
    match scalar.range() {
        _ if run.len() == 1 => format!("$0 == {low}"),
        Some((min, _)) if least == min => format!("$0 <= {high}"),
        _ => format!("($0 >= {low} && $0 <= {high})"),
    }
}

/// Records a binary search for `tag` among `cases`, which are sorted and include it. So branches
/// nest only as deep as the logarithm of the number of variants.
fn search<A, V: Value>(tag: Leaf, mut cases: Vec<(i128, A)>, arm: &impl Fn(A) -> V) -> V {
    if cases.len() == 1 {
        let (_, variant) = cases.remove(0);
        return arm(variant);
    }
    let upper = cases.split_off(cases.len() / 2);
    let middle = Leaf::constant(tag.scalar, upper[0].0 as u64);
    record_if_else(
        Val::compute("$0 < $1", &[tag, middle]),
        || search(tag, cases, arm),
        || search(tag, upper, arm),
    )
}

// SAFETY: the one scalar is visited once.
unsafe impl<E> Value for Tag<E> {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        visitor.replace(&mut self.leaf);
    }
}

impl<E> Clone for Tag<E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E> Copy for Tag<E> {}

impl<E> fmt::Debug for Tag<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tag").finish_non_exhaustive()
    }
}
