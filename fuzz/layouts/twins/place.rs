//! Works out where a C compiler puts the members of a twin, by the Itanium C++ ABI.
//!
//! Each result is written as assertions, which the compiler under test must accept. So a mistake
//! here is reported as one of the generator, and is never taken for a fault of devcopy.

use std::ops::Range;

use crate::signature::Type;
use crate::twin::{Group, GroupKind, Member, Node, Twin};

/// The place of a member that has a name.
pub struct Place<'a> {
    pub member: &'a Member,
    /// The member's bits, counted from the start of the record.
    pub bits: Range<usize>,
    pub is_in_union: bool,
}

/// The place of a bit-field, counted from the start of its own group.
pub struct BitStep<'a> {
    pub member: &'a Member,
    /// The first bit that was free before the bit-field.
    pub free: usize,
    /// The first bit that is free after it.
    pub end: usize,
}

/// The layout of a record, or of a group in one.
#[derive(Default)]
pub struct Placed<'a> {
    pub size: usize,
    pub align: usize,
    pub places: Vec<Place<'a>>,
    /// The bytes and alignment of each group, after the field that bindgen has made for it.
    pub groups: Vec<(Option<&'a str>, Range<usize>, usize)>,
    /// The bytes that hold each bit-field without a name.
    pub unnamed: Vec<Range<usize>>,
    pub bit_steps: Vec<BitStep<'a>>,
    /// The size without the padding at the end.
    used: usize,
    /// Whether the type is not plain data by the rules of C++03. The members of a class that is
    /// derived from such a type may lie in the padding at its end.
    lends_padding: bool,
}

impl Place<'_> {
    /// The bytes that hold any of the member's bits.
    pub fn bytes(&self) -> Range<usize> {
        self.bits.start / 8..self.bits.end.div_ceil(8)
    }
}

/// What a group is part of.
#[derive(Clone, Copy)]
struct Scope {
    is_packed: bool,
    is_anonymous: bool,
}

impl Twin {
    /// Returns `None` if the record is not valid C, or is one that this file has no rule for.
    pub fn place(&self, record: usize) -> Option<Placed<'_>> {
        let record = &self.records[record];
        let scope = Scope {
            is_packed: record.is_packed,
            is_anonymous: false,
        };
        let mut placed = self.place_group(&record.body, scope)?;
        if let Some(align) = record.stated_align {
            if align < placed.align || record.is_packed {
                return None;
            }
            placed.align = align;
            placed.size = placed.size.next_multiple_of(align);
        }
        placed.lends_padding |= record.has_constructor;
        Some(placed)
    }

    /// The size, alignment and `lends_padding` of a type.
    fn measure(&self, ty: &Type) -> Option<(usize, usize, bool)> {
        match ty {
            Type::Leaf(leaf) => Some((leaf.size, leaf.size, false)),
            Type::Enum(index) => self.measure(&Type::Leaf(self.enums[*index].tag)),
            Type::Array(element, len) => {
                let (size, align, lends_padding) = self.measure(element)?;
                Some((size * len, align, lends_padding))
            }
            Type::Record(index) => {
                let placed = self.place(*index)?;
                Some((placed.size, placed.align, placed.lends_padding))
            }
        }
    }

    fn place_group<'a>(&'a self, group: &'a Group, scope: Scope) -> Option<Placed<'a>> {
        let is_union = group.kind == GroupKind::Union;
        let is_class = !is_union && !scope.is_anonymous;
        let mut placed = Placed {
            align: 1,
            ..Placed::default()
        };
        let mut takes_bases = is_class && !scope.is_packed;
        let mut free = 0;
        for node in &group.nodes {
            let is_base = matches!(node, Node::Group(inner) if inner.kind == GroupKind::Base);
            let is_private = matches!(node, Node::Member(member) if member.is_private);
            let is_unnamed = matches!(node, Node::Member(member) if member.name.is_empty());
            if is_base && !takes_bases || is_private && !is_class || is_unnamed && is_union {
                return None;
            }
            takes_bases &= is_base;
            placed.lends_padding |= is_base || is_private;
            let end = match node {
                Node::Member(member) => self.place_member(member, scope, free, &mut placed)?,
                Node::Group(inner) => self.place_inner(inner, scope, free, &mut placed)?,
            };
            placed.used = placed.used.max(end.div_ceil(8));
            free = if is_union { 0 } else { end };
        }
        let is_empty_base = group.kind == GroupKind::Base && group.nodes.is_empty();
        if placed.places.is_empty() && !is_empty_base {
            return None;
        }
        for place in &mut placed.places {
            place.is_in_union |= is_union;
        }
        placed.size = placed.used.next_multiple_of(placed.align);
        Some(placed)
    }

    /// Adds `member` at or after the bit `free`, and returns the next free bit.
    fn place_member<'a>(
        &self,
        member: &'a Member,
        scope: Scope,
        free: usize,
        placed: &mut Placed<'a>,
    ) -> Option<usize> {
        let (size, natural, lends_padding) = self.measure(&member.ty)?;
        let align = match member.stated_align {
            Some(align) if align < natural || member.bits.is_some() => return None,
            Some(_) if scope.is_packed => return None,
            Some(align) => align,
            None if scope.is_packed => 1,
            None => natural,
        };
        let next_aligned = free.next_multiple_of(8 * align);
        let bits = match member.bits {
            None => next_aligned..next_aligned + 8 * size,
            Some(width) if scope.is_packed || width > 8 * size => return None,
            Some(_) if !member.ty.is_integer() => return None,
            // A bit-field without a name is no member, so it cannot be a private one.
            Some(_) if member.name.is_empty() && member.is_private => return None,
            // A bit-field does not cross a boundary of its type.
            Some(width) if width > 0 && free + width <= next_aligned => free..free + width,
            Some(width) => next_aligned..next_aligned + width,
        };
        let end = bits.end;
        if member.bits.is_some() {
            placed.bit_steps.push(BitStep { member, free, end });
        }
        if member.name.is_empty() {
            placed.unnamed.push(bits.start / 8..end.div_ceil(8));
        } else {
            placed.align = placed.align.max(align);
            placed.lends_padding |= lends_padding;
            placed.places.push(Place {
                member,
                bits,
                is_in_union: false,
            });
        }
        Some(end)
    }

    /// Adds a base class or an anonymous group at or after the bit `free`, and returns the next
    /// free bit.
    fn place_inner<'a>(
        &'a self,
        group: &'a Group,
        scope: Scope,
        free: usize,
        placed: &mut Placed<'a>,
    ) -> Option<usize> {
        let is_base = group.kind == GroupKind::Base;
        let scope = Scope {
            is_anonymous: !is_base,
            ..scope
        };
        let inner = self.place_group(group, scope)?;
        let offset = free.div_ceil(8).next_multiple_of(inner.align);
        placed.align = placed.align.max(inner.align);
        placed.lends_padding |= inner.lends_padding;
        placed.bit_steps.extend(inner.bit_steps);
        for place in inner.places {
            let bits = 8 * offset + place.bits.start..8 * offset + place.bits.end;
            placed.places.push(Place { bits, ..place });
        }
        let moved = |bytes: Range<usize>| offset + bytes.start..offset + bytes.end;
        placed.unnamed.extend(inner.unnamed.into_iter().map(moved));
        let own = (group.origin.as_deref(), 0..inner.size, inner.align);
        for (origin, bytes, align) in inner.groups.into_iter().chain([own]) {
            placed.groups.push((origin, moved(bytes), align));
        }
        let size = match is_base && inner.lends_padding {
            true => inner.used,
            false => inner.size,
        };
        Some(8 * (offset + size))
    }
}
