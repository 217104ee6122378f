//! Lists the members that C must have for a Rust type that is a struct or a union in C.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::members::{ExpectedMember, Members};
use super::names::{Wanted, pair};
use crate::declare::reserved::is_renamed_needlessly;
use crate::declare::{Dialect, names, rust_name};
use crate::layout::{Field, Kind, Layout, Role, Scalar, Variant};

/// The C struct or union that a Rust type, or one variant of an enum, must match.
#[derive(Clone)]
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
#[derive(Clone)]
pub(super) struct Member {
    pub rust_name: String,
    /// `None` if C may give the member any name.
    pub name: Option<MemberName>,
    /// Whether a `c_name` attribute gives the name.
    pub is_stated: bool,
    pub offset: usize,
    pub size: usize,
    pub content: Content,
}

#[derive(Clone)]
pub(super) enum Content {
    /// A field whose bytes reach the device.
    Sent(&'static Layout),
    /// An ignored field, for which C may have any type of the same size.
    Ignored,
    /// The struct that holds the fields of one variant.
    Variant(Record),
}

/// The name by which the checks find a member in C.
#[derive(Clone)]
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
        let mut record = Self {
            title: rust_name(layout),
            layout: Some(layout),
            members,
            exhaustive: None,
        };
        record.count();
        record
    }

    /// Like [`of`](Self::of), for assertions that must guess at C from Rust alone. A field that
    /// bindgen writes for an anonymous member gives way to its own fields, and padding is dropped.
    ///
    /// On CUDA a union stays one member, since templates can find out whether it is anonymous.
    pub fn exported(dialect: Dialect, layout: &'static Layout) -> Self {
        let mut record = Self::of(dialect, layout);
        record.members = flattened(dialect, record.members, &|member| !member.is_union());
        let is_needed = |member: &Member| member.is_sent() || !member.is_padding();
        if record.members.iter().any(is_needed) {
            record.members.retain(is_needed);
        }
        record.count();
        if dialect == Dialect::OpenCl {
            let members = flattened(dialect, record.members.clone(), &|_| true);
            // An initialiser list passes over an anonymous union as over an ignored field.
            if record.exhaustive.is_some() {
                for member in record.members.iter_mut().filter(|it| it.is_anonymous()) {
                    member.name = None;
                    member.content = Content::Ignored;
                }
                record.count();
            }
            record.members = members;
        }
        record
    }

    /// Sets [`exhaustive`](Self::exhaustive) to suit the members.
    fn count(&mut self) {
        let size = self.layout.map(|layout| layout.size);
        self.exhaustive = match (self.layout.map(|layout| layout.kind), &self.members[..]) {
            (Some(Kind::Union { .. }), _) => None,
            // An enum is a tag and an anonymous union. With a payload at 0, it is only the union.
            (Some(Kind::Enum { payload, .. }), [tag, _, ..]) => (payload > 0).then(|| {
                let expected = [ExpectedMember::of(tag), ExpectedMember::variants(payload)];
                Members::new(expected.into(), size)
            }),
            _ => exhaustive_list(&self.members, size),
        };
    }

    /// Gives the members the names that C has for them among `c_names`, which are in C's order.
    /// Returns whether every member now has one of those names.
    ///
    /// An ignored field gets the first name that is left over, and whose position `suits` it. If
    /// there is none, the field is taken for padding and is dropped.
    pub fn rename(&mut self, c_names: &[&str], suits: impl Fn(&Member, usize) -> bool) -> bool {
        let are_all_named = self.take_names(c_names, suits);
        self.members
            .retain(|member| member.name.is_some() || member.is_sent());
        self.count();
        are_all_named
    }

    /// Like [`rename`](Self::rename), but an ignored field that gets no name stays, and stands for
    /// a member of any name.
    pub fn take_names(&mut self, c_names: &[&str], suits: impl Fn(&Member, usize) -> bool) -> bool {
        let wanted: Vec<_> = self.members.iter().map(Member::wanted).collect();
        let pairs = pair(&wanted, c_names, |_, _| false);
        let taken = BTreeSet::from_iter(pairs.iter().flatten().copied());
        let mut free = BTreeSet::from_iter((0..c_names.len()).filter(|at| !taken.contains(at)));
        let mut pairs = pairs.iter();
        let mut are_all_named = true;
        for member in &mut self.members {
            let is_free = member.name.is_none() && !member.is_padding();
            let paired = pairs.next().copied().flatten();
            let left_over = || {
                let at = free.iter().copied().find(|&at| suits(member, at))?;
                free.take(&at)
            };
            match paired.or_else(|| is_free.then(left_over)?) {
                Some(at) => member.name = Some(MemberName::exactly(c_names[at])),
                None if member.name.is_none() && !member.is_sent() => {}
                None => are_all_named = false,
            }
        }
        self.count();
        are_all_named
    }
}

impl Member {
    /// The field's name, without the path to it that [`parts`](Self::parts) adds.
    pub fn own_name(&self) -> &str {
        self.rust_name.rsplit('.').next().unwrap_or(&self.rust_name)
    }

    /// The names under which the member is looked for: its own, and then its generated name.
    pub fn wanted(&self) -> Wanted<'_> {
        let mut exact = Vec::from_iter((!self.is_stated).then(|| self.own_name()));
        if let Some(name) = &self.name {
            exact.push(&name.c_name);
            exact.extend(name.generated.as_deref());
        }
        exact.dedup();
        Wanted {
            exact,
            folds: !self.is_stated,
        }
    }

    pub fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.size
    }

    pub fn is_sent(&self) -> bool {
        !matches!(self.content, Content::Ignored)
    }

    /// Whether bindgen writes such a field where C has no member.
    pub fn is_padding(&self) -> bool {
        let name = self.own_name();
        !self.is_stated && (name.starts_with("__bindgen_padding") || name == "_address")
    }

    /// Whether bindgen writes such a field for an anonymous struct or union.
    fn is_anonymous(&self) -> bool {
        !self.is_stated && self.own_name().starts_with("__bindgen_anon_")
    }

    fn is_union(&self) -> bool {
        matches!(self.content, Content::Sent(it) if matches!(it.peeled().kind, Kind::Union { .. }))
    }

    /// The fields of a struct or union, as members of the struct that holds this member. Empty for
    /// any other type, and if C must have a member of this name.
    pub fn parts(&self, dialect: Dialect) -> Vec<Self> {
        let Content::Sent(layout) = self.content else {
            return Vec::new();
        };
        let layout = layout.peeled();
        let has_parts = matches!(
            layout.kind,
            Kind::Union { .. }
                | Kind::Struct {
                    role: Role::Record,
                    ..
                }
        );
        if self.is_stated || !has_parts {
            return Vec::new();
        }
        let mut parts = Record::of(dialect, layout).members;
        for part in &mut parts {
            part.rust_name = format!("{}.{}", self.rust_name, part.rust_name);
            part.offset += self.offset;
        }
        parts
    }

    /// A tag or a lane, which has no field of its own in Rust's description.
    fn scalar(name: &str, offset: usize, scalar: Scalar) -> Self {
        let layout = scalar.layout();
        Self {
            rust_name: name.into(),
            name: Some(MemberName::exactly(name)),
            is_stated: false,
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
            is_stated: stated.is_some(),
            offset: field.offset,
            size: field.layout.size,
            content,
        }
    }
}

/// Replaces each anonymous member for which `is_opened` holds by its parts, at any depth.
fn flattened(
    dialect: Dialect,
    members: Vec<Member>,
    is_opened: &dyn Fn(&Member) -> bool,
) -> Vec<Member> {
    let mut flat = Vec::new();
    for mut member in members {
        let mut parts = Vec::new();
        if member.is_anonymous() && is_opened(&member) {
            parts = member.parts(dialect);
        }
        if parts.is_empty() {
            member.rust_name = member.own_name().into();
            flat.push(member);
        }
        flat.extend(flattened(dialect, parts, is_opened));
    }
    flat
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
            is_stated: false,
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
