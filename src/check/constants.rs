//! Compares the variants of a Rust enum with the constants that C has for them.
//!
//! A constant stands for a variant if its name ends in the variant's, as `OP_ADD` does for `Add`.
//! The constants with one prefix are a *family*. A source may have several families for the same
//! words, so only the likeliest is compared: see [`Family::rank`].

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::identifiers::{Identifiers, NamedConstant};
use super::model::Constant;
use super::names::fold;
use super::report::{CONTEXT_ROWS, arrow};
use super::reveal::Question;
use super::{Foreign, Report};
use crate::declare::{Columns, Dialect, rust_name};
use crate::layout::{Layout, Variant};

/// The most constants that share an answer.
const MAX_SHARING: usize = 128;

/// Where the 16-bit pieces of a constant start, highest first.
const PIECE_SHIFTS: [u32; 4] = [48, 32, 16, 0];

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

/// The constants that have one prefix, each as a position among all, by the index of its variant.
#[derive(Default)]
struct Family {
    members: BTreeMap<usize, Vec<usize>>,
    /// Whether the prefix, or the enum that has the constants, is named like the type.
    is_named_alike: bool,
    /// Whether a `c_name` has named one of the constants in full.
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
    constant: Option<&'a Constant>,
    is_wrong: bool,
}

impl Family {
    /// The family of the highest rank is compared. `None` for a family that may well be about
    /// something else: one stray constant under a prefix that has nothing to do with the type.
    fn rank(&self, used: &EnumUse) -> Option<Rank> {
        let variant_count = self.members.len();
        let is_stray = variant_count == 1 && used.variants().len() > 1 && !used.is_enum_in_c;
        let is_related = self.is_named_alike || self.has_no_prefix;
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

    /// The last word of the type's name in C.
    fn c_word(&self) -> &str {
        self.c_name.rsplit([' ', ':']).next().unwrap_or("")
    }

    /// The [stems](stem) of the type's names in Rust and in C. Some may be empty.
    fn type_names(&self) -> [String; 3] {
        let base = self.layout.name().map_or("", |name| name.base);
        [base, self.layout.c_name().unwrap_or(""), self.c_word()].map(stem)
    }

    /// The index of each variant, by the folded names that a constant may end in.
    fn endings(&self) -> BTreeMap<String, usize> {
        let mut endings = BTreeMap::new();
        for (index, variant) in self.variants().iter().enumerate() {
            if self.stated_constant(variant).is_none() {
                endings.entry(fold(variant.name)).or_insert(index);
            }
        }
        for (index, variant) in self.variants().iter().enumerate() {
            endings.extend(self.stated(variant).map(|name| (fold(name), index)));
        }
        endings
    }

    /// Sorts constants into families. Each constant comes with the names of its enum.
    fn families<'c>(
        &self,
        constants: impl Iterator<Item = (&'c str, &'c [String])>,
    ) -> Vec<Family> {
        let endings = self.endings();
        let type_names = self.type_names();
        let is_type_name =
            |name: &str| !name.is_empty() && type_names.iter().any(|own| own == name);
        let mut families = BTreeMap::<_, Family>::new();
        for (position, (name, enum_names)) in constants.enumerate() {
            for (prefix, ending) in splits(name) {
                let Some(&index) = endings.get(&fold(ending)) else {
                    continue;
                };
                let family = families.entry(fold(prefix)).or_default();
                family.members.entry(index).or_default().push(position);
                family.has_no_prefix = fold(prefix).is_empty();
                family.is_stated |= self.stated(&self.variants()[index]) == Some(name);
                let prefix = prefix.trim_end_matches(['_', ':']);
                family.is_named_alike |= splits(prefix).any(|(_, end)| is_type_name(&stem(end)))
                    || enum_names.iter().any(|name| is_type_name(&stem(name)));
            }
        }
        families.into_values().collect()
    }

    /// The constants among the `identifiers` that could be compared with this enum.
    fn candidates(&self, identifiers: &Identifiers) -> Vec<NamedConstant> {
        let endings = self.endings();
        let is_wanted = |name: &str| splits(name).any(|(_, end)| endings.contains_key(&fold(end)));
        let mut found = identifiers.constants(is_wanted, &self.type_names());
        let c_names = identifiers.synonyms(self.c_word());
        let is_own = |constant: &NamedConstant| {
            let mut enum_names = constant.enum_names.iter();
            enum_names.any(|name| c_names.contains(name.as_str()))
        };
        if self.is_enum_in_c && found.iter().any(is_own) {
            found.retain(is_own);
        } else if self.is_enum_in_c && identifiers.has_enum(&c_names) {
            found.retain(|constant| constant.enum_names.is_empty());
        }
        found
    }

    /// Compares the best of `families`, whose members are positions in `constants`.
    fn compare(&self, families: &[Family], constants: &[Constant]) -> Result<(), Report> {
        let chosen = self.choose(families);
        let row = |(index, variant)| {
            let positions = chosen.get(&index).into_iter().flatten();
            self.row(variant, positions.map(|&at| &constants[at]).collect())
        };
        let rows: Vec<_> = self.variants().iter().enumerate().map(row).collect();
        match rows.iter().position(|row| row.is_wrong) {
            Some(first) => Err(self.report(&rows, first)),
            None => Ok(()),
        }
    }

    /// The positions of the constants to compare, by the index of their variant.
    fn choose(&self, families: &[Family]) -> BTreeMap<usize, Vec<usize>> {
        let best = families.iter().filter_map(|family| family.rank(self)).max();
        let mut chosen = BTreeMap::<_, Vec<_>>::new();
        let mut taken = BTreeSet::<usize>::new();
        let is_best = |family: &&Family| best.is_some() && family.rank(self) == best;
        for (&index, positions) in families.iter().filter(is_best).flat_map(|it| &it.members) {
            chosen.entry(index).or_default().extend(positions);
            taken.extend(positions);
        }
        // The constants of one enum need not share a prefix, and a stated name needs none.
        let fills_gaps = |family: &&Family| self.is_enum_in_c || family.is_stated;
        for (&index, positions) in families
            .iter()
            .filter(fills_gaps)
            .flat_map(|it| &it.members)
        {
            if positions.iter().all(|at| !taken.contains(at)) {
                chosen.entry(index).or_insert_with(|| positions.clone());
            }
        }
        chosen
    }

    /// Compares `variant` with the constants that have been `found` for it.
    fn row<'c>(&self, variant: &'static Variant, mut found: Vec<&'c Constant>) -> Row<'c> {
        // Among names that differ only in case and underscores, the exact one wins.
        let name = self.stated(variant).unwrap_or(variant.name);
        if found.iter().any(|constant| constant.name == name) {
            found.retain(|constant| constant.name == name);
        }
        let differs = |constant: &&Constant| !self.values_for(variant).contains(&constant.bits);
        let wrong = found.iter().copied().find(differs);
        let is_missing = found.is_empty() && self.stated_constant(variant).is_some();
        Row {
            variant,
            constant: wrong.or(found.first().copied()),
            is_wrong: wrong.is_some() || is_missing,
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
                constant.map_or("none".into(), |it| self.value(it).to_string()),
                constant.map(|it| it.name.clone()).unwrap_or_default(),
                arrow(is_wrong),
            ]);
        }
        let Row {
            variant, constant, ..
        } = rows[first];
        let name = variant.name;
        let cure = match constant {
            Some(constant) => {
                let value = self.value(constant);
                // The `c_name` of a variant with fields would rename its member too.
                let otherwise = match self.layout.bare_tag() {
                    Some(_) => {
                        "if another constant is meant, name it with \
                         `#[device_copy(c_name = \"..\")]` on the variant, and if none is, pass an \
                         integer"
                    }
                    None => "if that constant is not meant, write a struct with C's members",
                };
                let constant = &constant.name;
                format!("`{constant}` is {value} in C: write `{name} = {value}`; {otherwise}")
            }
            None => format!(
                "C has no constant `{}`: correct the `c_name` of `{name}`, or remove it",
                self.stated(variant).unwrap_or(name)
            ),
        };
        Report {
            field: self.path.clone(),
            table: table.to_string(),
            cure,
        }
    }

    /// The value of `constant`, with the sign of the enum's tag if the tag can hold it.
    fn value(&self, constant: &Constant) -> i128 {
        if !self.extensions(constant.bits).contains(&constant.bits) {
            return (constant.bits as i64).into();
        }
        self.layout
            .as_enum()
            .0
            .read(&i128::from(constant.bits as i64).to_le_bytes())
    }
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
    let names = own.iter().map(|constant| (constant.name.as_str(), &[][..]));
    // These constants fit the tag, but DWARF does not say how far it has extended a negative one.
    let narrow = |constant: &Constant| Constant {
        name: constant.name.clone(),
        bits: constant.bits & used.mask(),
    };
    used.compare(
        &used.families(names),
        &Vec::from_iter(own.iter().map(narrow)),
    )
}

impl<E> Foreign<'_, E> {
    /// Assertions that build only if `enums` agree with every constant that could be meant. `None`
    /// if that cannot be so, and the constants must be [compared](Self::compare_constants).
    pub(super) fn constant_assertions(&self, enums: &[EnumUse]) -> Option<String> {
        let claim = self.dialect.pick("_Static_assert", "static_assert");
        let mut text = BTreeSet::new();
        for used in distinct(enums) {
            let candidates = used.candidates(self.identifiers);
            let families = used.families(candidates.iter().map(NamedConstant::names));
            // If the candidates all exist, these are the ones that the comparison looks at.
            let best = families.iter().filter_map(|family| family.rank(used)).max();
            let is_compared = |family: &&Family| {
                used.is_unknown
                    || used.is_enum_in_c
                    || family.is_stated
                    || best.is_some() && family.rank(used) == best
            };
            let mut found = BTreeSet::new();
            for (&index, positions) in families
                .iter()
                .filter(is_compared)
                .flat_map(|it| &it.members)
            {
                let [unsigned, signed] = used.values_for(&used.variants()[index]);
                found.insert(index);
                for &at in positions {
                    let bits = bits_of(self.dialect, &candidates[at].name);
                    let test = format!("{bits} == {unsigned}u || {bits} == {signed}u");
                    text.insert(format!("{claim}({test}, \"\");\n"));
                }
            }
            let mut variants = used.variants().iter().enumerate();
            if variants.any(|(index, it)| used.stated(it).is_some() && !found.contains(&index)) {
                return None;
            }
        }
        Some(text.into_iter().collect())
    }

    /// Has the compiler evaluate the constants that `enums` could stand for, and compares them.
    /// The inner error is a mismatch.
    pub(super) fn compare_constants(&self, enums: &[EnumUse]) -> Result<Result<(), Report>, E>
    where
        E: From<super::Refusal>,
    {
        for used in distinct(enums) {
            let candidates = used.candidates(self.identifiers);
            let mut names = Vec::new();
            let mut constants = Vec::new();
            for (candidate, bits) in candidates.iter().zip(self.evaluate(&candidates)?) {
                let Some(bits) = bits else { continue };
                names.push(candidate.names());
                let name = candidate.name.clone();
                constants.push(Constant { name, bits });
            }
            if let Err(report) = used.compare(&used.families(names.into_iter()), &constants) {
                return Ok(Err(report));
            }
        }
        Ok(Ok(()))
    }

    /// The low 64 bits of each of `candidates`, or `None` for one that is no integer constant.
    ///
    /// Every answer costs an error, and compilers give up after a few. So the candidates share
    /// answers first, and only those of an invalid question are asked about one by one.
    fn evaluate(&self, candidates: &[NamedConstant]) -> Result<Vec<Option<u64>>, E>
    where
        E: From<super::Refusal>,
    {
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
            &used.c_name,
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
