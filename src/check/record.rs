//! The members that C must have for a Rust type that is a struct or union there.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::members::{ExpectedMember, Members};
use crate::declare::table::rust_name;
use crate::declare::{Dialect, names};
use crate::layout::{DeviceCopy, Field, Kind, Layout, Scalar, Variant};

pub(super) struct Record {
    pub title: String,
    /// The size and alignment. A variant has none of its own.
    pub room: Option<(usize, usize)>,
    pub members: Vec<Member>,
    /// How to tell that C has no others, if there are bytes where it could.
    pub all: Option<Members>,
}

pub(super) struct Member {
    pub rust: String,
    /// `None` if any name will do.
    pub c: Option<String>,
    /// What this crate's own declarations call it instead, because the name has a use elsewhere.
    renamed: Option<String>,
    pub offset: usize,
    pub size: usize,
    pub content: Content,
}

pub(super) enum Content {
    Sent(&'static Layout),
    Ignored,
    Variant(Record),
}

/// The name by which the checks find a member in C.
pub(super) struct MemberName {
    pub c_name: String,
    spelling: String,
}

impl MemberName {
    /// The expression for the member's offset in the C type `owner`.
    pub fn offset_in(&self, owner: &str) -> String {
        format!("DEVCOPY_PLACE({owner}, {})", self.spelling)
    }
}

impl Member {
    pub fn name(&self) -> Option<MemberName> {
        Some(MemberName {
            c_name: self.c.clone()?,
            spelling: self.spelling()?,
        })
    }

    /// What the checks write for its name.
    pub fn spelling(&self) -> Option<String> {
        self.renamed
            .as_ref()
            .map(|renamed| format!("DEVCOPY_NAME_{renamed}"))
            .or_else(|| self.c.clone())
    }

    /// Defines that, if it depends on who has declared the member.
    pub fn choose_spelling(&self) -> String {
        let (Some(own), Some(renamed)) = (&self.c, &self.renamed) else {
            return String::new();
        };
        let name = format!("DEVCOPY_NAME_{renamed}");
        format!(
            "#undef {name}\n#if defined(DEVCOPY_RENAMED_{renamed}) || defined({own})\n#define {name} {renamed}\n\
             #else\n#define {name} {own}\n#endif\n"
        )
    }
}

impl Record {
    /// `layout` is peeled, and is neither a scalar in C nor one of the dialect's vectors.
    pub fn of(dialect: Dialect, layout: &'static Layout) -> Self {
        let (members, all) = match layout.kind {
            Kind::Vector { element, lanes, .. } => {
                counted(self::lanes(element, lanes), Some(layout.size))
            }
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => tagged(dialect, layout, tag, payload, variants),
            Kind::Union { fields, .. } => (
                members(dialect, layout, "", fields, names::members(layout, fields)),
                None,
            ),
            Kind::Struct { fields, .. } => counted(
                members(dialect, layout, "", fields, names::members(layout, fields)),
                Some(layout.size),
            ),
            _ => (Vec::new(), None),
        };
        Self {
            title: rust_name(layout),
            room: Some((layout.size, layout.align)),
            members,
            all,
        }
    }
}

/// `generated` are the names that this crate's own declarations would give the fields.
fn members(
    dialect: Dialect,
    owner: &Layout,
    prefix: &str,
    fields: &[Field],
    generated: Vec<String>,
) -> Vec<Member> {
    let member = |(field, generated): (&Field, String)| {
        let stated = owner
            .c_member(&format!("{prefix}{}", field.name))
            .map(String::from);
        let (c, renamed, content) = match field.layout.peeled().kind {
            Kind::Ignored => (stated, None, Content::Ignored),
            _ if stated.is_none() && names::is_renamed_needlessly(dialect, field.name) => (
                Some(field.name.into()),
                Some(generated),
                Content::Sent(field.layout),
            ),
            _ => (
                stated.or(Some(generated)),
                None,
                Content::Sent(field.layout),
            ),
        };
        Member {
            rust: field.name.into(),
            c,
            renamed,
            offset: field.offset,
            size: field.layout.size,
            content,
        }
    };
    fields
        .iter()
        .zip(generated)
        .map(member)
        .filter(|member| member.size > 0)
        .collect()
}

fn counted(members: Vec<Member>, size: Option<usize>) -> (Vec<Member>, Option<Members>) {
    let named: usize = members
        .iter()
        .filter(|member| member.c.is_some())
        .map(|member| member.size)
        .sum();
    let expected = || members.iter().map(ExpectedMember::over).collect();
    // With nothing but ignored bytes, there is nothing to disagree about.
    let all = (named > 0 && Some(named) != size).then(|| Members::new(expected(), size));
    (members, all)
}

fn lanes(element: Scalar, lanes: usize) -> Vec<Member> {
    names::lanes(lanes)
        .enumerate()
        .map(|(index, name)| number(&name, index * element.size(), element))
        .collect()
}

fn number(name: &str, offset: usize, scalar: Scalar) -> Member {
    let is_it = |layout: &&&Layout| matches!(layout.kind, Kind::Scalar(own) if own == scalar);
    let layout = Layout::SCALARS
        .iter()
        .find(is_it)
        .map_or(u16::LAYOUT, |layout| layout);
    Member {
        rust: name.into(),
        c: Some(name.into()),
        renamed: None,
        offset,
        size: layout.size,
        content: Content::Sent(layout),
    }
}

/// An enum with fields is its `tag`, and an anonymous union of a struct for each variant.
fn tagged(
    dialect: Dialect,
    layout: &'static Layout,
    tag: Scalar,
    payload: usize,
    variants: &[Variant],
) -> (Vec<Member>, Option<Members>) {
    let mut found = Vec::from([number("tag", 0, tag)]);
    let own_name = layout
        .name()
        .map(|name| names::instantiation(layout, &name))
        .unwrap_or_default();
    for (variant, c) in variants
        .iter()
        .zip(names::variants(layout, &own_name, variants))
    {
        let prefix = format!("{}.", variant.name);
        let mut fields = members(
            dialect,
            layout,
            &prefix,
            variant.fields,
            names::variant_members(layout, variant),
        );
        let Some(size) = fields.last().map(|last| last.offset + last.size) else {
            continue;
        };
        if payload == 0 {
            fields.insert(
                0,
                Member {
                    c: None,
                    ..number("tag", 0, tag)
                },
            );
        }
        let (members, all) = counted(fields, None);
        let title = format!("{}::{}", rust_name(layout), variant.name);
        let content = Content::Variant(Record {
            title,
            room: None,
            members,
            all,
        });
        found.push(Member {
            rust: variant.name.into(),
            c: Some(c),
            renamed: None,
            offset: payload,
            size,
            content,
        });
    }
    if found.len() == 1 {
        return counted(found, Some(layout.size));
    }
    let expected = Vec::from([
        ExpectedMember::over(&found[0]),
        ExpectedMember::variants(payload),
    ]);
    let all = (payload > 0).then(|| Members::new(expected, Some(layout.size)));
    (found, all)
}
