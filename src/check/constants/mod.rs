//! Compares the variants of a Rust enum with the constants that C has for them.
//!
//! A constant stands for a variant if its name ends in the variant's, as `OP_ADD` does for `Add`.
//! The constants with one prefix are a *family*. A source may have several families for the same
//! words, so only the likeliest is compared: see [`Family::rank`]. A variant with a `c_name` is
//! compared with the constant of exactly that name.

mod ask;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::iter::successors;

use super::Report;
use super::identifiers::{Identifiers, NamedConstant};
use super::model::Constant;
use super::names::fold;
use super::report::{CONTEXT_ROWS, arrow};
use crate::declare::{Columns, rust_name};
use crate::layout::{Layout, Variant};

/// One place where a Rust enum meets C.
#[derive(Clone)]
pub(super) struct EnumUse {
    layout: &'static Layout,
    path: String,
    /// What the source calls the type in that place.
    pub c_name: String,
    pub is_enum_in_c: bool,
    /// Whether nothing is known about the type, so that any family could be the one to compare.
    is_unknown: bool,
}

/// For the index of each variant, the positions of its constants in some list.
type Positions = BTreeMap<usize, Vec<usize>>;

/// The constants that have one prefix.
#[derive(Default)]
struct Family {
    members: Positions,
    /// Whether the prefix, or the enum that has the constants, is named like the type.
    is_named_alike: bool,
    /// Whether the `c_name` of some variant has the prefix.
    is_stated: bool,
    has_no_prefix: bool,
}

/// How likely a family is to be meant. An earlier field counts for more than all later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_stated: bool,
    is_named_alike: bool,
    variant_count: usize,
    has_no_prefix: bool,
}

/// One variant beside the constant that stands for it.
struct Row<'a> {
    variant: &'static Variant,
    /// The constant's name and value.
    constant: Option<(&'a str, i128)>,
    is_wrong: bool,
}

impl Family {
    /// The family of the highest rank is compared. `None` for a family that may well be about
    /// something else: one stray constant under a prefix that has nothing to do with the type.
    fn rank(&self, used: &EnumUse) -> Option<Rank> {
        let variant_count = self.members.len();
        let is_stray = variant_count == 1 && used.variants().len() > 1 && !used.is_enum_in_c;
        let is_related = self.is_stated || self.is_named_alike || self.has_no_prefix;
        (is_related || !is_stray).then_some(Rank {
            is_stated: self.is_stated,
            is_named_alike: self.is_named_alike,
            variant_count,
            has_no_prefix: self.has_no_prefix,
        })
    }
}

impl EnumUse {
    pub fn new(layout: &'static Layout, path: &str) -> Self {
        Self {
            layout,
            path: path.into(),
            c_name: String::new(),
            is_enum_in_c: false,
            is_unknown: false,
        }
    }

    pub fn unknown(layout: &'static Layout) -> Self {
        Self {
            is_unknown: true,
            ..Self::new(layout, "")
        }
    }

    fn variants(&self) -> &'static [Variant] {
        self.layout.as_enum().1
    }

    fn stated(&self, variant: &Variant) -> Option<&'static str> {
        self.layout.c_member(variant.name)
    }

    /// The constant that C must have for `variant`. In an enum with fields, a `c_name` names a
    /// member instead.
    fn stated_constant(&self, variant: &Variant) -> Option<&'static str> {
        self.layout.bare_tag().and(self.stated(variant))
    }

    /// The bits of a value that the enum's tag holds.
    fn mask(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.layout.as_enum().0.size().min(8))
    }

    /// The two values that a constant for `variant` may have, as 64 bits. C converts between the
    /// signs, so the tag's bits may be extended with zeros or with their sign.
    fn values_for(&self, variant: &Variant) -> [u64; 2] {
        self.extensions(variant.tag as u64)
    }

    /// The bits that the tag holds of `bits`, extended with zeros and with their sign.
    fn extensions(&self, bits: u64) -> [u64; 2] {
        let spare = self.mask().leading_zeros();
        [bits & self.mask(), ((bits << spare) as i64 >> spare) as u64]
    }

    /// The last word of the type's name in C. An enum without a name goes by that of its field.
    fn c_word(&self) -> &str {
        let is_unnamed = self.c_name.ends_with(" enum");
        let name = if is_unnamed { &self.path } else { &self.c_name };
        name.rsplit([' ', ':', '.']).next().unwrap_or("")
    }

    /// The [stems](stem) of the type's names in Rust and in C. Some may be empty.
    fn type_names(&self) -> [String; 3] {
        let base = self.layout.name().map_or("", |name| name.base);
        [base, self.layout.c_name().unwrap_or(""), self.c_word()].map(stem)
    }

    /// The index of each variant without a stated constant, by the folded names that its constant
    /// may end in.
    fn endings(&self) -> BTreeMap<String, usize> {
        let mut endings = BTreeMap::new();
        for (index, variant) in self.variants().iter().enumerate() {
            if self.stated_constant(variant).is_none() {
                endings.entry(fold(variant.name)).or_insert(index);
                endings.extend(self.stated(variant).map(|name| (fold(name), index)));
            }
        }
        endings
    }

    /// The index of each variant with a stated constant, by the name of that constant.
    fn stated_constants(&self) -> BTreeMap<&'static str, usize> {
        let variants = self.variants().iter().enumerate();
        let stated = |(index, variant)| Some((self.stated_constant(variant)?, index));
        variants.filter_map(stated).collect()
    }

    /// The constants among the `identifiers` that could be compared with this enum.
    fn candidates(&self, identifiers: &Identifiers) -> Vec<NamedConstant> {
        let endings = self.endings();
        let stated = self.stated_constants();
        let is_stated = |name: &str| unscoped(name).any(|name| stated.contains_key(name));
        let has_ending = |name: &str| splits(name).any(|(_, end)| endings.contains_key(&fold(end)));
        let mut found = identifiers.constants(|name| is_stated(name) || has_ending(name));
        let c_names = identifiers.synonyms(self.c_word());
        if self.is_enum_in_c && identifiers.has_enum(self.c_word()) {
            let is_own = |constant: &NamedConstant| {
                let mut enum_names = constant.enum_names.iter();
                enum_names.any(|name| c_names.contains(name.as_str()))
            };
            // If the enum shows no such constants, a header may supply them.
            let has_own = found.iter().any(is_own);
            let may_be_own = |it: &NamedConstant| !has_own && it.enum_names.is_empty();
            found.retain(|it| is_own(it) || may_be_own(it) || is_stated(&it.name));
        }
        found
    }

    fn families(&self, constants: &[NamedConstant]) -> Vec<Family> {
        let endings = self.endings();
        let type_names = self.type_names();
        let is_type_name =
            |name: &str| !name.is_empty() && type_names.iter().any(|own| own == name);
        let stated_splits = self.stated_constants().into_keys().flat_map(splits);
        let stated_prefixes = BTreeSet::from_iter(stated_splits.map(|(prefix, _)| prefix));
        let mut families = BTreeMap::<_, Family>::new();
        for (position, NamedConstant { name, enum_names }) in constants.iter().enumerate() {
            for (prefix, ending) in splits(name) {
                let Some(&index) = endings.get(&fold(ending)) else {
                    continue;
                };
                let family = families.entry(fold(prefix)).or_default();
                family.members.entry(index).or_default().push(position);
                family.has_no_prefix = fold(prefix).is_empty();
                family.is_stated |=
                    unscoped(prefix).any(|it| !it.is_empty() && stated_prefixes.contains(it));
                let prefix = prefix.trim_end_matches(['_', ':']);
                family.is_named_alike |= splits(prefix).any(|(_, end)| is_type_name(&stem(end)))
                    || enum_names.iter().any(|name| is_type_name(&stem(name)));
            }
        }
        families.into_values().collect()
    }

    /// Chooses the `constants` to compare with each variant.
    fn choose(&self, constants: &[NamedConstant]) -> Positions {
        let mut chosen = Positions::new();
        let stated = self.stated_constants();
        for (position, constant) in constants.iter().enumerate() {
            for &index in unscoped(&constant.name).filter_map(|name| stated.get(name)) {
                chosen.entry(index).or_default().push(position);
            }
        }
        let families = self.families(constants);
        let best = families.iter().filter_map(|family| family.rank(self)).max();
        let is_best =
            |family: &&Family| self.is_unknown || best.is_some() && family.rank(self) == best;
        for (&index, positions) in families.iter().filter(is_best).flat_map(|it| &it.members) {
            chosen.entry(index).or_default().extend(positions);
        }
        if self.is_unknown {
            return chosen;
        }
        // The constants of one enum need not share a prefix.
        if self.is_enum_in_c {
            let taken = BTreeSet::from_iter(chosen.values().flatten().copied());
            for (&index, positions) in families.iter().flat_map(|family| &family.members) {
                if positions.iter().all(|at| !taken.contains(at)) {
                    chosen.entry(index).or_insert_with(|| positions.clone());
                }
            }
        }
        // Among names that differ only in case, underscores and scopes, the exact one wins.
        for (&index, positions) in &mut chosen {
            let variant = &self.variants()[index];
            let name = self.stated(variant).unwrap_or(variant.name);
            if let Some(&exact) = positions.iter().find(|&&at| constants[at].name == name) {
                *positions = Vec::from([exact]);
            }
        }
        chosen
    }

    /// Compares the variants with the constants that have these `names` and `values`.
    fn compare(&self, names: &[NamedConstant], values: &[u64]) -> Result<(), Report> {
        let chosen = self.choose(names);
        let row = |(index, variant)| {
            let positions = chosen.get(&index).map_or(&[][..], Vec::as_slice);
            let differs = |at: &&usize| !self.values_for(variant).contains(&values[**at]);
            let wrong = positions.iter().find(differs);
            let is_missing = positions.is_empty() && self.stated_constant(variant).is_some();
            let shown = wrong.or(positions.first());
            Row {
                variant,
                constant: shown.map(|&at| (names[at].name.as_str(), self.value(values[at]))),
                is_wrong: wrong.is_some() || is_missing,
            }
        };
        let rows: Vec<_> = self.variants().iter().enumerate().map(row).collect();
        match rows.iter().position(|row| row.is_wrong) {
            Some(first) => Err(self.report(&rows, first)),
            None => Ok(()),
        }
    }

    fn report(&self, rows: &[Row<'_>], first: usize) -> Report {
        let title = rust_name(self.layout);
        let mut table = Columns::new(&[&title, "Rust", "device", "", ""], &[1, 2]);
        let shown = rows.iter().skip(first.saturating_sub(CONTEXT_ROWS));
        for &Row {
            variant,
            constant,
            is_wrong,
        } in shown.take(2 * CONTEXT_ROWS + 1)
        {
            table.push([
                variant.name.into(),
                variant.tag.to_string(),
                constant.map_or("none".into(), |(_, value)| value.to_string()),
                constant.map_or("", |(name, _)| name).into(),
                arrow(is_wrong),
            ]);
        }
        let Row {
            variant, constant, ..
        } = rows[first];
        let name = variant.name;
        let cure = match constant {
            Some((constant, value)) => {
                // The `c_name` of a variant with fields would rename its member too.
                let otherwise = match self.layout.bare_tag() {
                    Some(_) => {
                        "if another constant is meant, name it with \
                         `#[device_copy(c_name = \"..\")]` on the variant, and if none is, pass an \
                         integer"
                    }
                    None => "if that constant is not meant, write a struct with C's members",
                };
                format!("`{constant}` is {value} in C: write `{name} = {value}`; {otherwise}")
            }
            None => format!(
                "{} has no constant `{}`: correct the `c_name` of `{name}`, or remove it",
                if self.is_enum_in_c { "the C enum" } else { "C" },
                self.stated(variant).unwrap_or(name)
            ),
        };
        Report {
            field: self.path.clone(),
            table: table.to_string(),
            cure,
        }
    }

    /// The value of a constant's `bits`, with the sign of the enum's tag if the tag can hold it.
    fn value(&self, bits: u64) -> i128 {
        let signed = i128::from(bits as i64);
        if !self.extensions(bits).contains(&bits) {
            return signed;
        }
        self.layout.as_enum().0.read(&signed.to_le_bytes())
    }
}

/// `name`, and what is left of it after each of its scopes.
fn unscoped(name: &str) -> impl Iterator<Item = &str> {
    successors(Some(name), |name| Some(name.split_once("::")?.1))
}

/// Each way to split `name` before one of its words, starting with the empty prefix.
fn splits(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut previous = '_';
    name.char_indices().filter_map(move |(at, letter)| {
        let after_mark = matches!(previous, '_' | ':');
        let is_capital = letter.is_uppercase() && !previous.is_uppercase();
        previous = letter;
        (letter.is_alphanumeric() && (after_mark || is_capital)).then(|| name.split_at(at))
    })
}

/// The folded name of a type without its keyword, path and suffix: `enum ns::op_t` becomes `op`.
fn stem(name: &str) -> String {
    let word = name.rsplit([' ', ':']).next().unwrap_or(name);
    fold(word.trim_end_matches("_t").trim_end_matches("_e"))
}

/// Compares an enum with all the constants of the C enum that stands in its place.
pub(super) fn compare_own_constants(used: &EnumUse, own: &[Constant]) -> Result<(), Report> {
    let used = EnumUse {
        is_enum_in_c: true,
        ..EnumUse::new(used.layout, &used.path)
    };
    let named = |constant: &Constant| NamedConstant {
        name: constant.name.clone(),
        enum_names: Vec::new(),
    };
    let names = Vec::from_iter(own.iter().map(named));
    // These constants fit the tag, but DWARF does not say how far it has extended a negative one.
    let values = Vec::from_iter(own.iter().map(|constant| constant.bits & used.mask()));
    used.compare(&names, &values)
}
