//! Decides which member of a C struct each Rust field stands for.
//!
//! Both sides are flattened first. The members of a base class and of an anonymous struct or union
//! count as the struct's own. So do the fields of a Rust struct or union for which C has no member,
//! which is how bindgen writes the same things.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use crate::check::model::{self, Shape, TypeIndex, Types};
use crate::check::names::{Wanted, fold, pair};
use crate::check::record::Member;
use crate::declare::Dialect;

/// A member of a C struct, or of one of its bases and anonymous parts.
pub(super) struct CMember<'a> {
    /// Empty only for a bit-field.
    pub name: &'a str,
    /// The path of the base class that has the member, or else nothing.
    base: &'a str,
    pub of_type: TypeIndex,
    pub bytes: Range<usize>,
    /// The bits of a bit-field, counted from the start of the struct.
    pub bits: Option<Range<usize>>,
}

/// The flattened members of a C struct.
#[derive(Default)]
pub(super) struct CMembers<'a> {
    /// In the order of their offsets.
    pub all: Vec<CMember<'a>>,
    /// The bytes of each base class and each anonymous struct or union.
    pub parts: Vec<Range<usize>>,
    /// The names that more than one member has.
    shadowed: BTreeSet<&'a str>,
}

impl<'a> CMembers<'a> {
    pub fn of(types: &'a Types, index: TypeIndex) -> Self {
        let mut members = Self::default();
        members.add(types, index, 0, "");
        members.all.sort_by_key(|member| member.bytes.start);
        let mut seen = BTreeSet::new();
        let names = members.all.iter().map(|member| member.name);
        members.shadowed = names.filter(|&name| !seen.insert(name)).collect();
        members
    }

    fn add(&mut self, types: &'a Types, index: TypeIndex, start: usize, base: &'a str) {
        let Shape::Record(members) = &types.resolved(index).shape else {
            return;
        };
        for (position, member) in members.iter().enumerate() {
            let offset = start + member.offset;
            let bits = member.bits.as_ref();
            let bits = bits.map(|bits| 8 * offset + bits.start..8 * offset + bits.end);
            let bytes = match &bits {
                Some(bits) => bits.start / 8..bits.end.div_ceil(8),
                None => offset..offset + room(types, member, members.get(position + 1)),
            };
            if member.name.is_empty() && bits.is_none() {
                self.parts.push(bytes);
                let path = &types[member.of_type].name;
                let base = if path.is_empty() { base } else { path };
                self.add(types, member.of_type, offset, base);
                continue;
            }
            self.all.push(CMember {
                name: &member.name,
                base,
                of_type: member.of_type,
                bytes,
                bits,
            });
        }
    }

    /// The type of the member that holds the tag, if these are the members of an enum with fields.
    pub fn tag(&self) -> Option<TypeIndex> {
        let tag = self.all.iter().find(|member| fold(member.name) == "tag")?;
        Some(tag.of_type)
    }

    /// Whether these are the members of a class with virtual functions or virtual bases.
    pub fn has_virtual_table(&self) -> bool {
        self.all.iter().any(|member| member.name == "__vptr")
    }

    /// The C++ expression for `member` of the struct at `place`.
    pub fn place_of(&self, member: &CMember<'_>, place: &str) -> String {
        let CMember { name, base, .. } = *member;
        if base.is_empty() {
            return format!("{place}.{name}");
        }
        // A base may be private, so its member is named without an object to convert. Its path is
        // the last resort if it has arguments, which C++ may be unable to spell.
        if self.shadowed.contains(name) || !base.contains(['<', '(', '{']) {
            format!("::{base}::{name}")
        } else {
            format!("devcopy_plain<decltype({place})>::devcopy_t::{name}")
        }
    }

    /// Flattens the Rust `fields`, and gives each the position of the member that has its name.
    pub fn pair_with(&self, dialect: Dialect, fields: &[Member]) -> Vec<(Member, Option<usize>)> {
        let names: Vec<_> = self.all.iter().map(|member| member.name).collect();
        let mut fields = fields.to_vec();
        loop {
            let wanted: Vec<_> = fields.iter().map(Member::wanted).collect();
            let is_in_place =
                |field: usize, at: usize| fields[field].offset == self.all[at].bytes.start;
            let pairs = pair(&wanted, &names, is_in_place);
            if pairs.iter().all(Option::is_some) {
                return fields.into_iter().zip(pairs).collect();
            }
            // A name that is only alike stays free, as a part may have exactly that name.
            let exact = |(field, at): (&Wanted<'_>, &Option<usize>)| {
                at.filter(|&at| field.exact.contains(&names[at]))
            };
            let taken = BTreeSet::from_iter(wanted.iter().zip(&pairs).filter_map(exact));
            let free = (0..names.len()).filter(|at| !taken.contains(at));
            let free: BTreeSet<_> = free.map(|at| fold(names[at])).collect();

            let mut flat = Vec::new();
            let mut has_changed = false;
            for (field, paired) in fields.iter().zip(&pairs) {
                let is_anonymous = paired.is_none() && has_part_among(dialect, field, &free);
                has_changed |= is_anonymous;
                if is_anonymous {
                    flat.extend(field.parts(dialect));
                } else {
                    flat.push(field.clone());
                }
            }
            if !has_changed {
                return fields.into_iter().zip(pairs).collect();
            }
            fields = flat;
        }
    }
}

/// The number of bytes that `member` has. With `[[no_unique_address]]`, the `next` member may take
/// the padding at its end.
fn room(types: &Types, member: &model::Member, next: Option<&model::Member>) -> usize {
    let c_type = types.resolved(member.of_type);
    let is_class = types.is_cpp() && matches!(c_type.shape, Shape::Record(_));
    let follows = |next: &&model::Member| {
        next.offset > member.offset && next.bits.is_none() && !types.is_empty_class(next.of_type)
    };
    match next.filter(follows) {
        Some(next) if is_class => c_type.size.min(next.offset - member.offset),
        _ => c_type.size,
    }
}

/// Whether a part of `field`, at any depth, has one of the folded `names`.
fn has_part_among(dialect: Dialect, field: &Member, names: &BTreeSet<String>) -> bool {
    field.parts(dialect).iter().any(|part| {
        let is_among = |name: &&str| names.contains(&fold(name));
        part.wanted().exact.iter().any(is_among) || has_part_among(dialect, part, names)
    })
}
