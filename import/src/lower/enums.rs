//! Chooses the Rust for an enum.

use std::collections::HashMap;

use devcopy::__import::{Constant, TypeIndex};

use super::Lower;
use crate::built_in::BuiltIn;
use crate::model::{Body, Facts, Variant};
use crate::names::{Scope, camel_case, snake_case};

impl Lower<'_> {
    /// The body of the enum at `index`, which has at least one constant.
    pub(super) fn enumeration(&self, index: TypeIndex, constants: &[Constant]) -> (Body, Facts) {
        let size = self.c.types[index].size;
        // An enum of C is an `int` if it can be.
        let is_int = size == 4 && constants.iter().all(|it| i32::try_from(it.bits).is_ok());
        let is_signed = is_int || constants.iter().any(|it| it.is_negative);
        let Some(tag) = BuiltIn::integer(size, is_signed).filter(|_| size <= 8) else {
            return self.opaque_body(index, "Rust has no enum of its size", Vec::new());
        };

        let mut scope = Scope::with(["Self"]);
        let mut first_names = HashMap::new();
        let mut variants = Vec::new();
        for (constant, words) in constants.iter().zip(own_words(constants)) {
            let same_as = first_names.get(&constant.bits).cloned();
            let case = if same_as.is_some() {
                constant_case
            } else {
                camel_case
            };
            let name = scope.take(&[words, constant.name.clone()], case);
            first_names.entry(constant.bits).or_insert(name.clone());
            variants.push(Variant {
                name,
                c_name: constant.name.clone(),
                value: match is_signed {
                    true => constant.bits.cast_signed().into(),
                    false => constant.bits.into(),
                },
                same_as,
            });
        }
        let facts = Facts {
            is_any_bytes: false,
            ..Facts::plain(size, size)
        };
        (Body::Enum { tag, variants }, facts)
    }
}

fn constant_case(text: &str) -> String {
    snake_case(text).to_uppercase()
}

/// The words of each constant, without the words that all start with, as `OP` in `OP_ADD`.
fn own_words(constants: &[Constant]) -> Vec<String> {
    let names = Vec::from_iter(constants.iter().map(|constant| snake_case(&constant.name)));
    let mut rests = Vec::from_iter(names.iter().map(String::as_str));
    while let [first, _, ..] = rests[..]
        && let Some(end) = first.find('_')
    {
        let has_prefix = |rest: &&'_ str| {
            let shorter = rest.strip_prefix(&first[..=end]);
            shorter.is_some_and(|it| it.starts_with(char::is_alphabetic))
        };
        if !rests.iter().all(has_prefix) {
            break;
        }
        rests.iter_mut().for_each(|rest| *rest = &rest[end + 1..]);
    }
    rests.into_iter().map(String::from).collect()
}
