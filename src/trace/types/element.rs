//! Loads and stores a whole element. An `address` has the operands with which the template
//! `$0[$1]` is the element: a pointer and an index.

use crate::trace::recorder::{self, Leaf};
use crate::trace::value::{leaves, map_leaves};
use crate::trace::{Element, Sym, Val, symbol};

/// Reads the element at `address`, which must exist, and which no other work-item may write.
pub(in crate::trace) fn load<T: Element>(address: [Leaf; 2]) -> Sym<T> {
    symbol::bind::<T>(|path, scalar| {
        let template = format!("$0[$1]{path}");
        recorder::with(|recorder| recorder.read(scalar, &template, &address))
    })
}

/// Like [`load`] where `exists` holds, and returns `fallback` elsewhere.
pub(in crate::trace) fn load_or<T: Element>(
    [pointer, index]: [Leaf; 2],
    exists: Val<bool>,
    fallback: Sym<T>,
) -> Sym<T> {
    let mut paths = symbol::paths::<T>().into_iter();
    map_leaves(fallback, |fallback| {
        let path = paths.next().expect("each scalar has a path");
        let template = format!("$2 ? $0[$1]{path} : $3");
        let operands = [pointer, index, exists.leaf(), fallback];
        recorder::with(|recorder| recorder.read(fallback.scalar, &template, &operands))
    })
}

/// Writes the element at `address`, which must exist and be this work-item's own.
///
/// If the element's `old` value is known, only the scalars that differ from it are stored.
pub(in crate::trace) fn store<T: Element>(
    [pointer, index]: [Leaf; 2],
    value: Sym<T>,
    old: Option<Sym<T>>,
) {
    let old_leaves = old.map(leaves).unwrap_or_default();
    let scalars = std::iter::zip(symbol::paths::<T>(), leaves(value));
    for (position, (path, leaf)) in scalars.enumerate() {
        if old_leaves.get(position) != Some(&leaf) {
            let template = format!("$0[$1]{path} = $2;");
            recorder::with(|recorder| recorder.statement(&template, &[pointer, index, leaf]));
        }
    }
}
