//! The read-only pointers that C may declare without `const`.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Refusal;
use crate::declare::rust_name;
use crate::declare::signature::{Passed, all_parameters};
use crate::layout::{Kind, Layout};

/// Among the names of assumed pointers, this stands for all of them.
pub(crate) const EVERY_POINTER: &str = "*";

/// Whether the pointer in the field `name` is among the `assumed` ones.
pub(super) fn is_assumed(assumed: &[String], name: &str) -> bool {
    assumed
        .iter()
        .any(|one| one == name || one == EVERY_POINTER)
}

/// The names of the fields that lead straight to a read-only pointer, at any depth.
pub(super) struct ReadOnlyPointers(BTreeSet<String>);

impl ReadOnlyPointers {
    pub fn of_type(layout: &'static Layout) -> Self {
        Self::find(Vec::from([(&*rust_name(layout), layout)]))
    }

    pub fn of_kernel(signature: &'static Layout) -> Self {
        let mut names = BTreeSet::new();
        let mut bases = Vec::new();
        for parameter in all_parameters(signature) {
            if let Passed::Pointer {
                writable: false, ..
            } = parameter.passed
            {
                names.insert(parameter.field.name.into());
            }
            bases.push((parameter.field.name, parameter.base()));
        }
        names.extend(Self::find(bases).0);
        Self(names)
    }

    /// `pending` holds types, each with the name of its field.
    fn find(mut pending: Vec<(&str, &'static Layout)>) -> Self {
        let mut names = BTreeSet::new();
        let mut seen = BTreeSet::new();
        while let Some((name, layout)) = pending.pop() {
            let layout = layout.peeled();
            if !layout.holds.pointers || !seen.insert((name, layout.identity.id())) {
                continue;
            }
            match layout.kind {
                Kind::Array { element, .. } => pending.push((name, element)),
                Kind::Pointer { target, writable } => {
                    names.extend((!writable).then(|| name.into()));
                    pending.push((name, target()));
                }
                _ => pending.extend(layout.fields().map(|field| (field.name, field.layout))),
            }
        }
        Self(names)
    }

    pub fn has(&self, assumed: &str) -> bool {
        assumed == EVERY_POINTER || self.0.contains(assumed)
    }

    /// Fails if one of the `assumed` names belongs to none of these pointers.
    pub fn check(&self, assumed: &[String]) -> Result<(), Refusal> {
        match assumed.iter().find(|name| !self.has(name)) {
            Some(name) => Err(Refusal::Invalid(format!(
                "`assume_const` names `{name}`, which is no read-only pointer"
            ))),
            None => Ok(()),
        }
    }
}
