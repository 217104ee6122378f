//! Loads and stores a whole element. An `address` has the operands with which the template
//! `$0[$1]` is the element: a pointer and an index.
//!
//! The variants of an enum overlap. A load reads the fields of all of them, which is harmless, and
//! a store writes only the fields of the variant that the tag selects.

use crate::trace::control::record_if;
use crate::trace::place::{self, Site};
use crate::trace::recorder::{self, Leaf, Origin};
use crate::trace::value::{leaves, map_leaves};
use crate::trace::{Element, Sym, Val, symbol};

const ELEMENT: &str = "$0[$1]";

/// Reads the element at `address`, which must exist, and which no other work-item may write.
pub(in crate::trace) fn load<T: Element>(address: [Leaf; 2]) -> Sym<T> {
    place::bind::<T>(|site| {
        recorder::with(|recorder| recorder.read(site.scalar, &site.read(ELEMENT), &address))
    })
}

/// Like [`load`] where `exists` holds, and returns `fallback` elsewhere.
pub(in crate::trace) fn load_or<T: Element>(
    [pointer, index]: [Leaf; 2],
    exists: Val<bool>,
    fallback: Sym<T>,
) -> Sym<T> {
    if exists.is_always_true() {
        return load::<T>([pointer, index]);
    }
    let mut sites = symbol::sites::<T>().into_iter();
    map_leaves(fallback, |fallback| {
        let site = sites.next().expect("each scalar has a site");
        let template = format!("$2 ? {} : $3", site.read(ELEMENT));
        let operands = [pointer, index, exists.leaf(), fallback];
        recorder::with(|recorder| recorder.read(fallback.scalar, &template, &operands))
    })
}

/// Writes the element at `address`, which must exist and be this work-item's own.
///
/// If the element's `old` value is known, only the scalars that differ from it are stored.
pub(in crate::trace) fn store<T: Element>(address: [Leaf; 2], value: Sym<T>, old: Option<Sym<T>>) {
    let sites = symbol::sites::<T>();
    let new = leaves(value);
    let old = old.map(leaves).unwrap_or_default();
    let is_new = |position: usize| old.get(position) != Some(&new[position]);
    // Under a new tag, a field's bytes may have belonged to another variant.
    let has_new_tag = |site: &Site| site.guards.iter().any(|guard| is_new(guard.position));
    let changed: Vec<_> = (0..sites.len())
        .filter(|&position| is_new(position) || has_new_tag(&sites[position]))
        .collect();
    let valid = std::iter::zip(&sites, &new).map(|(site, &leaf)| (site.make_valid)(leaf));
    let store = Store {
        address,
        sites: &sites,
        leaves: valid.collect(),
    };
    store.write(&changed, 0);
}

/// An element that is being stored.
struct Store<'a> {
    address: [Leaf; 2],
    sites: &'a [Site],
    leaves: Vec<Leaf>,
}

impl Store<'_> {
    /// Writes the scalars at `positions`, whose first `depth` guards are known to hold.
    fn write(&self, positions: &[usize], depth: usize) {
        let next_guard = |position: usize| self.sites[position].guards.get(depth);
        for run in positions.chunk_by(|&a, &b| next_guard(a) == next_guard(b)) {
            let Some(guard) = next_guard(run[0]) else {
                run.iter().for_each(|&position| self.write_scalar(position));
                continue;
            };
            let tag = self.leaves[guard.position];
            if tag == guard.expected {
                self.write(run, depth + 1);
            } else if !matches!(tag.origin, Origin::Constant(_)) {
                let holds = Val::compute("$0 == $1", &[tag, guard.expected]);
                record_if(holds, || self.write(run, depth + 1));
            }
        }
    }

    fn write_scalar(&self, position: usize) {
        let [pointer, index] = self.address;
        let template = self.sites[position].write(ELEMENT, "$2");
        let operands = [pointer, index, self.leaves[position]];
        recorder::with(|recorder| recorder.statement(&template, &operands));
    }
}
