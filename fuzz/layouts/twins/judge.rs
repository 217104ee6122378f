//! Says whether a twin is equal to its signature, with no help from devcopy.
//!
//! The judge knows which field each member was made for, and where both lie. It answers only where
//! the manual leaves no doubt. Disguises and mutations that it is unsure of are thrown away.

use std::ops::Range;

use crate::place::{Place, Placed};
use crate::signature::{Content, Field, Record, Signature, Type};
use crate::twin::Twin;

/// The verdict on a whole is the greatest of those on its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Same,
    Unsure,
    /// C has a member where Rust has padding, and that is the only certain difference.
    InPadding,
    Differs,
}

use Verdict::{Differs, InPadding, Same, Unsure};

/// What a byte of a Rust record holds.
#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Data,
    /// The byte is in a field, but is not sent.
    Unsent,
    Padding,
}

pub struct Judge<'a> {
    pub signature: &'a Signature,
    pub twin: &'a Twin,
}

/// `name` without case and underscores.
pub fn loosely(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

fn same_or(is_same: bool, otherwise: Verdict) -> Verdict {
    if is_same { Same } else { otherwise }
}

fn worst(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    verdicts.into_iter().max().unwrap_or(Same)
}

fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

impl Judge<'_> {
    /// The verdict on the kernel. A twin that is not valid C gets `Unsure`.
    pub fn kernel(&self) -> Verdict {
        let twin = self.twin;
        if (0..twin.records.len()).any(|index| twin.place(index).is_none()) {
            return Unsure;
        }
        if twin.parameters.len() != self.signature.parameters.len() {
            return Differs;
        }
        worst((0..twin.parameters.len()).map(|position| self.parameter(position)))
    }

    /// The verdict on the last record alone.
    pub fn root(&self) -> Verdict {
        self.record(self.signature.records.len() - 1)
    }

    fn parameter(&self, position: usize) -> Verdict {
        let all = &self.signature.parameters;
        let rust = &all[position];
        let c = &self.twin.parameters[position];
        if rust.passing != c.passing {
            // A writable view may be given to a pointer to `const`.
            return Unsure;
        }
        let is_exact =
            |index: usize| *all[index].c_name.as_ref().unwrap_or(&all[index].name) == c.name;
        let is_like = |index: usize| loosely(&all[index].name) == loosely(&c.name);
        let alike = (0..all.len()).filter(|&index| is_like(index)).count();
        let name = if is_exact(position) {
            Same
        } else if rust.c_name.is_some() || (0..all.len()).any(is_exact) {
            Differs
        } else if alike > 1 {
            Unsure
        } else if c.origin == position {
            Same
        } else if is_like(c.origin) && all[c.origin].c_name.is_none() {
            Differs
        } else {
            Unsure
        };
        name.max(self.ty(&rust.ty, &c.ty))
    }

    fn ty(&self, rust: &Type, c: &Type) -> Verdict {
        match (rust, c) {
            (Type::Leaf(rust), Type::Leaf(c)) => same_or(rust == c, Differs),
            (Type::Array(rust, rust_len), Type::Array(c, c_len)) => {
                same_or(rust_len == c_len, Differs).max(self.ty(rust, c))
            }
            (Type::Record(rust), Type::Record(c)) if rust == c => self.record(*rust),
            (Type::Enum(rust), Type::Enum(c)) if rust == c => self.enumeration(*rust),
            (Type::Record(_), Type::Record(_)) | (Type::Enum(_), Type::Enum(_)) => Unsure,
            (Type::Enum(_), other) | (other, Type::Enum(_)) if other.is_integer() => Unsure,
            _ => Differs,
        }
    }

    fn enumeration(&self, index: usize) -> Verdict {
        let variants = &self.signature.enums[index].variants;
        let constants = self.twin.enums[index].constants.iter();
        worst(constants.map(|constant| {
            let expected = constant.origin.map(|origin| variants[origin].1);
            same_or(
                expected.is_none_or(|value| value == constant.value),
                Differs,
            )
        }))
    }

    fn record(&self, index: usize) -> Verdict {
        let record = &self.signature.records[index];
        let Some(placed) = self.twin.place(index) else {
            return Unsure;
        };
        if (placed.size, placed.align) != (record.size, record.align) {
            return Differs;
        }
        let fields = record.flatten();
        let bytes = self.bytes(record);
        let of_fields = fields.iter();
        let of_fields =
            of_fields.map(|&(offset, field)| self.field(offset, field, record, &placed));
        let of_members = placed.places.iter();
        let of_members = of_members.map(|place| member(place, &placed, &fields, &bytes));
        worst(of_fields.chain(of_members))
    }

    /// Whether C has what `field`, at `offset` in `record`, needs.
    fn field(&self, offset: usize, field: &Field, record: &Record, placed: &Placed) -> Verdict {
        let bytes = offset..offset + field.size;
        let is_own = |place: &&Place| place.member.origin.as_ref() == Some(&field.name);
        let own = placed.places.iter().find(is_own);
        let mut others = placed.places.iter().filter(|place| !is_own(place));
        let mut shares = |test: fn(&Place) -> bool| {
            others.any(|place| overlap(&place.bytes(), &bytes) && test(place))
        };
        match (&field.content, own) {
            (Content::Anonymous(inner), _) => {
                let group = (Some(field.name.as_str()), bytes, inner.align);
                same_or(placed.groups.contains(&group), Unsure)
            }
            (Content::Ignored(_) | Content::Padding { .. }, _) => {
                let fits = own.is_none_or(|own| own.bytes() == bytes);
                same_or(fits && !shares(|_| true), Unsure)
            }
            // Bit-fields need no names in common with the integers over them.
            (Content::Sent(_), _) if shares(|place| place.member.bits.is_some()) => Unsure,
            (Content::Sent(ty), Some(own)) if own.member.bits.is_some() => {
                let mut run = placed.places.iter().filter(is_own);
                let fits =
                    own.bits.start == 8 * offset && run.all(|bit| bit.bytes().end <= bytes.end);
                let is_integer = ty.element().is_integer() && field.c_name.is_none();
                same_or(fits && is_integer, Unsure)
            }
            (Content::Sent(ty), Some(own)) if own.bytes() == bytes => self
                .name(field, record, own)
                .max(self.ty(ty, &own.member.ty)),
            (Content::Sent(_), None) if placed.unnamed.iter().any(|it| overlap(it, &bytes)) => {
                Unsure
            }
            (Content::Sent(_), _) => Differs,
        }
    }

    fn name(&self, field: &Field, record: &Record, own: &Place) -> Verdict {
        let name = &own.member.name;
        if name == field.c_name.as_ref().unwrap_or(&field.name) {
            return Same;
        }
        if field.c_name.is_some() || loosely(name) != loosely(&field.name) {
            return Differs;
        }
        let is_like = |(_, other): &(usize, &Field)| loosely(&other.name) == loosely(name);
        let is_unique = record.flatten().into_iter().filter(is_like).count() == 1;
        same_or(is_unique, Unsure)
    }

    fn bytes(&self, record: &Record) -> Vec<Byte> {
        let mut bytes = vec![Byte::Padding; record.size];
        for (offset, field) in record.flatten() {
            let own = &mut bytes[offset..offset + field.size];
            match &field.content {
                Content::Sent(ty) => match ty.element() {
                    Type::Record(index) => {
                        let inner = self.bytes(&self.signature.records[*index]);
                        for (byte, inner) in own.iter_mut().zip(inner.iter().cycle()) {
                            *byte = match inner {
                                Byte::Data => Byte::Data,
                                _ => Byte::Unsent,
                            };
                        }
                    }
                    _ => own.fill(Byte::Data),
                },
                Content::Ignored(_) | Content::Padding { .. } => own.fill(Byte::Unsent),
                Content::Anonymous(_) => {}
            }
        }
        bytes
    }
}

/// Whether Rust accounts for the member at `place`. `fields` and `bytes` describe the Rust record.
fn member(place: &Place, placed: &Placed, fields: &[(usize, &Field)], bytes: &[Byte]) -> Verdict {
    let member = place.member;
    let find = |name: &String| fields.iter().find(|(_, field)| field.name == *name);
    let origin = member.origin.as_ref().and_then(find);
    let under = &bytes[place.bytes()];
    let is_unsent =
        |field: &Field| matches!(field.content, Content::Ignored(_) | Content::Padding { .. });
    if member.bits.is_some() && find(&member.name).is_some_and(|(at, _)| 8 * at != place.bits.start)
    {
        Differs
    } else if under.contains(&Byte::Padding) {
        InPadding
    } else if member.bits.is_some() {
        same_or(origin.is_some() && !place.is_in_union, Unsure)
    } else if origin.is_some_and(|(_, field)| !is_unsent(field)) {
        // The verdict on the field covers this member.
        Same
    } else if place.is_in_union && origin.is_none() {
        same_or(!under.contains(&Byte::Unsent), Unsure)
    } else {
        let takes = |&(at, field): &(usize, &Field)| {
            is_unsent(field) && place.bytes() == (at..at + field.size)
        };
        // An ignored field may also stand for a whole group.
        let holds = |&(at, field): &(usize, &Field)| {
            let own = at..at + field.size;
            let is_group = placed.groups.iter().any(|(_, group, _)| *group == own);
            is_unsent(field) && is_group && overlap(&own, &place.bytes())
        };
        let is_unsure = place.is_in_union || fields.iter().any(holds);
        let otherwise = if is_unsure { Unsure } else { Differs };
        same_or(fields.iter().any(takes), otherwise)
    }
}
