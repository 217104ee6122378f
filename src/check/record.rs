//! Lists the members that C must have for a Rust type that is a struct or a union in C.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::members::{ExpectedMember, Members};
use crate::declare::reserved::is_renamed_needlessly;
use crate::declare::{Dialect, names, rust_name};
use crate::layout::{Field, Kind, Layout, Scalar, Variant};

/// The C struct or union that a Rust type, or one variant of an enum, must match.
pub(super) struct Record {
    /// The Rust name, for messages.
    pub title: String,
    /// Gives the size and alignment. `None` for a variant, which has neither of its own.
    pub layout: Option<&'static Layout>,
    pub members: Vec<Member>,
    /// Shows that C has no further members. `None` if that is needless, or impossible as in a
    /// union.
    pub exhaustive: Option<Members>,
}

/// One member of a [`Record`].
pub(super) struct Member {
    pub rust_name: String,
    /// `None` if C may give the member any name.
    pub name: Option<MemberName>,
    pub offset: usize,
    pub size: usize,
    pub content: Content,
}

pub(super) enum Content {
    /// A field whose bytes reach the device.
    Sent(&'static Layout),
    /// An ignored field, for which C may have any type of the same size.
    Ignored,
    /// The struct that holds the fields of one variant.
    Variant(Record),
}

/// The name by which the checks find a member in C.
pub(super) struct MemberName {
    /// The name in hand-written C.
    pub c_name: String,
    /// The name in generated C, if that differs because `c_name` is reserved elsewhere.
    generated: Option<String>,
}

impl MemberName {
    fn exactly(c_name: impl Into<String>) -> Self {
        Self {
            c_name: c_name.into(),
            generated: None,
        }
    }

    /// The identifier that the checks write: the name itself, or a macro that chooses between two.
    pub fn spelling(&self) -> String {
        match &self.generated {
            Some(generated) => format!("DEVCOPY_NAME_{generated}"),
            None => self.c_name.clone(),
        }
    }

    /// Defines the macro that [`spelling`](Self::spelling) returns, if it returns one.
    ///
    /// The macro chooses the generated name if the source uses generated declarations, or if the
    /// plain name is itself a macro.
    pub fn define_spelling(&self) -> String {
        let Some(generated) = &self.generated else {
            return String::new();
        };
        let plain = &self.c_name;
        let spelling = self.spelling();
        format!(
            "#undef {spelling}\n\
             #if defined(DEVCOPY_RENAMED_{generated}) || defined({plain})\n\
             #define {spelling} {generated}\n\
             #else\n\
             #define {spelling} {plain}\n\
             #endif\n"
        )
    }

    /// The expression for the member's type in the C type `owner`.
    pub fn type_in(&self, owner: &str) -> String {
        format!("DEVCOPY_MEMBER({owner}, {})", self.spelling())
    }

    /// The expression for the member's offset in the C type `owner`.
    pub fn offset_in(&self, owner: &str) -> String {
        format!("DEVCOPY_PLACE({owner}, {})", self.spelling())
    }
}

impl Record {
    /// Describes `layout`, which is peeled and is a struct or a union in `dialect`.
    pub fn of(dialect: Dialect, layout: &'static Layout) -> Self {
        let members = match layout.kind {
            Kind::Struct { fields, .. } | Kind::Union { fields, .. } => {
                field_members(dialect, layout, "", fields, names::members(layout, fields))
            }
            Kind::Vector { element, lanes, .. } => names::lanes(lanes)
                .enumerate()
                .map(|(index, name)| Member::scalar(&name, index * element.size(), element))
                .collect(),
            Kind::Enum {
                tag,
                payload,
                variants,
                ..
            } => enum_members(dialect, layout, tag, payload, variants),
            _ => Vec::new(),
        };
        let exhaustive = match (layout.kind, &members[..]) {
            (Kind::Union { .. }, _) => None,
            // An enum is a tag and an anonymous union. With a payload at 0, it is only the union.
            (Kind::Enum { payload, .. }, [tag, _, ..]) => (payload > 0).then(|| {
                let expected = [ExpectedMember::of(tag), ExpectedMember::variants(payload)];
                Members::new(expected.into(), Some(layout.size))
            }),
            _ => exhaustive_list(&members, Some(layout.size)),
        };
        Self {
            title: rust_name(layout),
            layout: Some(layout),
            members,
            exhaustive,
        }
    }
}

impl Member {
    /// A tag or a lane, which has no field of its own in Rust's description.
    fn scalar(name: &str, offset: usize, scalar: Scalar) -> Self {
        let layout = scalar.layout();
        Self {
            rust_name: name.into(),
            name: Some(MemberName::exactly(name)),
            offset,
            size: layout.size,
            content: Content::Sent(layout),
        }
    }

    /// `stated` is the field's `c_name` attribute, and `generated` is its name in generated C.
    fn field(dialect: Dialect, field: &Field, stated: Option<&str>, generated: String) -> Self {
        let content = match field.layout.peeled().kind {
            Kind::Ignored => Content::Ignored,
            _ => Content::Sent(field.layout),
        };
        let name = match (stated, &content) {
            (Some(stated), _) => Some(MemberName::exactly(stated)),
            (None, Content::Ignored) => None,
            _ if is_renamed_needlessly(dialect, field.name) => Some(MemberName {
                c_name: field.name.into(),
                generated: Some(generated),
            }),
            _ => Some(MemberName::exactly(generated)),
        };
        Self {
            rust_name: field.name.into(),
            name,
            offset: field.offset,
            size: field.layout.size,
            content,
        }
    }
}

/// The members for those `fields` of `owner` that have a size.
///
/// `prefix` is like `Some.` for the fields of a variant. `generated` are their generated names.
fn field_members(
    dialect: Dialect,
    owner: &Layout,
    prefix: &str,
    fields: &[Field],
    generated: Vec<String>,
) -> Vec<Member> {
    let mut members = Vec::new();
    for (field, generated) in fields.iter().zip(generated) {
        if field.layout.size > 0 {
            let stated = owner.c_member(&format!("{prefix}{}", field.name));
            members.push(Member::field(dialect, field, stated, generated));
        }
    }
    members
}

/// The member `tag`, followed by a struct for each variant that has bytes.
fn enum_members(
    dialect: Dialect,
    layout: &'static Layout,
    tag: Scalar,
    payload: usize,
    variants: &[Variant],
) -> Vec<Member> {
    let tag_member = || Member::scalar("tag", 0, tag);
    let enum_name = layout
        .name()
        .map(|name| names::instantiation(layout, &name))
        .unwrap_or_default();
    let c_names = names::variants(layout, &enum_name, variants);

    let mut members = Vec::from([tag_member()]);
    for (variant, c_name) in variants.iter().zip(c_names) {
        let prefix = format!("{}.", variant.name);
        let generated = names::variant_members(layout, variant);
        let mut fields = field_members(dialect, layout, &prefix, variant.fields, generated);
        let Some(size) = fields.last().map(|last| last.offset + last.size) else {
            continue;
        };
        if payload == 0 {
            // Each variant starts with a copy of the tag, which C may call anything.
            let tag_copy = Member {
                name: None,
                ..tag_member()
            };
            fields.insert(0, tag_copy);
        }
        let record = Record {
            title: format!("{}::{}", rust_name(layout), variant.name),
            layout: None,
            exhaustive: exhaustive_list(&fields, None),
            members: fields,
        };
        members.push(Member {
            rust_name: variant.name.into(),
            name: Some(MemberName::exactly(c_name)),
            offset: payload,
            size,
            content: Content::Variant(record),
        });
    }
    members
}

/// The list that shows a struct of `size` bytes to have only `members`, if one is needed.
///
/// No list is needed if the named members fill the struct. None is needed either if no member is
/// named, because Rust then ignores every byte.
fn exhaustive_list(members: &[Member], size: Option<usize>) -> Option<Members> {
    let named = members.iter().filter(|member| member.name.is_some());
    let named_bytes: usize = named.map(|member| member.size).sum();
    let is_needed = named_bytes > 0 && Some(named_bytes) != size;
    is_needed.then(|| Members::new(members.iter().map(ExpectedMember::of).collect(), size))
}
