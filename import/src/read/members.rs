//! Lists the members of a struct, and tells from them what debug data does not say about it.

use std::ops::Range;

use devcopy::__import::{Member, Shape, TypeIndex};

use super::Declarations;

/// A member, with its offset from the start of the outermost type.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub member: &'a Member,
    pub offset: usize,
}

impl Declarations {
    /// The members of the type at `index`, which starts at `start`, with those of its bases and its
    /// anonymous structs in their places. An anonymous union stays one member, unless
    /// `opens_unions`.
    pub fn flatten(&self, index: TypeIndex, start: usize, opens_unions: bool) -> Vec<Placed<'_>> {
        let mut flat = Vec::new();
        for member in self.members(index) {
            let offset = start + member.offset;
            let is_part = member.name.is_empty() && member.bits.is_none();
            if is_part && (opens_unions || !self.is_union(member.of_type)) {
                flat.extend(self.flatten(member.of_type, offset, opens_unions));
            } else {
                flat.push(Placed { member, offset });
            }
        }
        flat.sort_by_key(|placed| placed.bits().start);
        flat
    }

    fn members(&self, index: TypeIndex) -> &[Member] {
        match &self.types.resolved(index).shape {
            Shape::Record(members) => members,
            _ => &[],
        }
    }

    /// Whether two members of the type at `index` hold data in the same place.
    pub fn is_union(&self, index: TypeIndex) -> bool {
        let types = &self.types;
        let starts_at_zero = |member: &&Member| {
            let holds_data = match &member.bits {
                Some(bits) => bits.start == 0 && bits.end > 0,
                None => types.resolved(member.of_type).size > 0,
            };
            member.offset == 0 && holds_data && !types.is_empty_class(member.of_type)
        };
        self.members(index).iter().filter(starts_at_zero).count() > 1
    }

    /// NVIDIA's compilers describe a pointer to a member function as a struct without a name.
    pub fn is_method_pointer(&self, index: TypeIndex) -> bool {
        let names = self
            .members(index)
            .iter()
            .map(|member| member.name.as_str());
        self.types[index].name.is_empty() && self.types[index].size == 16 && names.eq(["f", "d"])
    }

    pub fn has_virtual_table(&self, index: TypeIndex) -> bool {
        let members = self.flatten(index, 0, true);
        members.iter().any(|it| it.member.name == "__vptr")
    }
}

impl Placed<'_> {
    /// The bits of a bit-field, or else an empty range at the member's first bit.
    pub fn bits(&self) -> Range<usize> {
        let own = self.member.bits.clone().unwrap_or_default();
        8 * self.offset + own.start..8 * self.offset + own.end
    }
}
