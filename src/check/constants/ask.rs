//! Has the compiler confirm or evaluate the constants that the text suggests for an enum.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::iter::zip;

use super::EnumUse;
use crate::check::identifiers::NamedConstant;
use crate::check::reveal::Question;
use crate::check::{Foreign, Refusal, Report};
use crate::declare::Dialect;

/// The most constants that share an answer.
const MAX_SHARING: usize = 128;

/// Where the 16-bit pieces of a constant start, highest first.
const PIECE_SHIFTS: [u32; 4] = [48, 32, 16, 0];

impl<E> Foreign<'_, E> {
    /// Assertions that build only if `enums` agree with every constant that could be meant. `None`
    /// if that cannot be so, and the constants must be [compared](Self::compare_constants).
    pub(in crate::check) fn constant_assertions(&self, enums: &[EnumUse]) -> Option<String> {
        let claim = self.dialect.pick("_Static_assert", "static_assert");
        let mut text = BTreeSet::new();
        for used in distinct(enums) {
            let candidates = used.candidates(self.identifiers);
            // If these all exist, they are the ones that the comparison looks at.
            let chosen = used.choose(&candidates);
            for (index, variant) in used.variants().iter().enumerate() {
                let Some(positions) = chosen.get(&index) else {
                    match used.stated_constant(variant) {
                        Some(_) => return None,
                        None => continue,
                    }
                };
                let [unsigned, signed] = used.values_for(variant);
                for &at in positions {
                    let bits = bits_of(self.dialect, &candidates[at].name);
                    let test = format!("{bits} == {unsigned}u || {bits} == {signed}u");
                    text.insert(format!("{claim}({test}, \"\");\n"));
                }
            }
        }
        Some(text.into_iter().collect())
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Has the compiler evaluate the constants that `enums` could stand for, and compares them.
    /// The inner error is a mismatch.
    pub(in crate::check) fn compare_constants(
        &self,
        enums: &[EnumUse],
    ) -> Result<Result<(), Report>, E> {
        for used in distinct(enums) {
            let candidates = used.candidates(self.identifiers);
            let values = self.evaluate(&candidates)?;
            let existing = zip(candidates, values).filter_map(|(name, bits)| Some((name, bits?)));
            let (names, values): (Vec<_>, Vec<_>) = existing.unzip();
            if let Err(report) = used.compare(&names, &values) {
                return Ok(Err(report));
            }
        }
        Ok(Ok(()))
    }

    /// The low 64 bits of each of `candidates`, or `None` for one that is no integer constant.
    ///
    /// Every answer costs an error, and compilers give up after a few. So the candidates share
    /// answers first, and only those of an invalid question are asked about one by one.
    fn evaluate(&self, candidates: &[NamedConstant]) -> Result<Vec<Option<u64>>, E> {
        // A number is revealed as the length of an array, so it goes in pieces.
        let pieces = |constant: &NamedConstant| {
            let bits = bits_of(self.dialect, &constant.name);
            PIECE_SHIFTS.map(|shift| format!("{bits} >> {shift} & 65535"))
        };
        let join = |pieces: &[u64]| pieces.iter().fold(0, |high, low| high << 16 | low);
        let question =
            |group: &[NamedConstant]| Question::of(group.iter().flat_map(pieces).collect());
        let ask = |asked: &[NamedConstant], sharing| {
            self.reveal_all(&Vec::from_iter(asked.chunks(sharing).map(question)))
        };
        let mut values = Vec::new();
        let shared = ask(candidates, MAX_SHARING)?;
        for (group, answer) in candidates.chunks(MAX_SHARING).zip(shared) {
            match answer {
                Some(all) => values.extend(all.chunks(PIECE_SHIFTS.len()).map(join).map(Some)),
                None if group.len() == 1 => values.push(None),
                None => values.extend(ask(group, 1)?.iter().map(|it| it.as_deref().map(join))),
            }
        }
        Ok(values)
    }
}

/// The first of `enums` for each pair of a Rust type and a C type.
fn distinct(enums: &[EnumUse]) -> impl Iterator<Item = &EnumUse> {
    let mut seen = BTreeSet::new();
    enums.iter().filter(move |used| {
        seen.insert((
            used.layout.identity.id(),
            used.c_word(),
            used.is_enum_in_c,
            used.is_unknown,
        ))
    })
}

/// The expression for the low 64 bits of the constant `name`. It is invalid for a float.
fn bits_of(dialect: Dialect, name: &str) -> String {
    match dialect {
        Dialect::OpenCl => format!("(unsigned long)(({name}) | 0)"),
        // A scoped enum has no operators, but converts to a pointer as an integer does.
        Dialect::Cuda => format!("((unsigned long long)({name}) + 0 * sizeof((char *)({name})))"),
    }
}
