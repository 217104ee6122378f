//! Claims that a C++ class has a member for each field of a Rust type.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::File;
use super::chain::Found;
use super::count::Slot;
use super::types::Place;
use crate::check::export::spelling::Siblings;
use crate::check::record::{Content, Member, Record};
use crate::declare::reserved::is_renamed_needlessly;
use crate::declare::{Dialect, names, rust_name};
use crate::layout::{Kind, Layout};

/// One Rust struct may stand for another C++ struct in each place, so each use has its members
/// checked. But once a file has checked this many members, it keeps its size in bounds: a further
/// use must have a C++ type that has been checked before.
const MAX_MEMBERS: usize = 128;

/// The most earlier uses of a struct that a further use is compared with.
const MAX_KNOWN: usize = 8;

/// The cure for a struct that assertions cannot look into.
pub(super) const OPAQUE: &str = "use a `Pod` type that is `#[device_copy(opaque)]`";

/// The C++ type in which members are looked for.
struct Owner<'a> {
    alias: &'a str,
    title: &'a str,
    /// An expression for the offset in `alias` from which Rust's offsets count.
    base: &'a str,
    /// Whether the place of a bit-field follows from the places of the other members.
    places_bit_fields: bool,
}

impl File<'_> {
    /// Claims that `alias` matches `layout`, which is a struct or a union in C++.
    pub(super) fn claim_aggregate(
        &mut self,
        layout: &'static Layout,
        alias: &str,
        place: Place<'_>,
    ) {
        let id = layout.identity.id();
        let is = |earlier: &String| format!("DEVCOPY_CU_IS({alias}, {earlier})");
        if let Some((_, earlier)) = self.enclosing.iter().find(|(other, _)| *other == id) {
            return self.claim_fact(&is(earlier), alias, place);
        }
        let known = self.known.get(&id).map_or(&[][..], Vec::as_slice);
        // The first use alone may have been behind a `void *`.
        if self.member_count > MAX_MEMBERS && known.len() > 1 {
            let test = known.iter().map(is).collect::<Vec<_>>().join(" || ");
            let message = format!(
                "{}, which is another type elsewhere in C++: if this one matches too, name it \
                 with `Assertions::structure`",
                place.fact
            );
            return self.chain.claim(&test, Found::Type(alias), &message);
        }
        let has_room = known.len() < MAX_KNOWN;
        let class = self.claim_each_member(layout, alias, place);
        self.known
            .entry(id)
            .or_default()
            .extend(has_room.then_some(class));
    }

    /// Like `claim_type`, for a type that the user has named. A struct is always checked in full,
    /// and is known from then on.
    pub(super) fn claim_named_type(
        &mut self,
        layout: &'static Layout,
        alias: &str,
        place: Place<'_>,
    ) {
        let id = layout.peeled().identity.id();
        let earlier = self.known.remove(&id).unwrap_or_default();
        self.claim_type(layout, alias, place);
        self.known.entry(id).or_default().extend(earlier);
    }

    /// Claims that `alias` has the members of `layout`. Returns the alias that can be trusted.
    fn claim_each_member(
        &mut self,
        layout: &'static Layout,
        alias: &str,
        place: Place<'_>,
    ) -> String {
        let class = self.chain.trusted_alias(alias);
        self.enclosing.push((layout.identity.id(), class.clone()));
        self.claim_record(Record::exported(Dialect::Cuda, layout), alias, place);
        self.enclosing.pop();
        class
    }

    fn claim_record(&mut self, record: Record, alias: &str, place: Place<'_>) {
        let title = &record.title;
        // Counting members needs a struct. Wherever else a union is wrong, the offsets reveal it.
        let mut is_class = format!("__is_class({alias})");
        if record.exhaustive.is_none() {
            is_class += &format!(" || __is_union({alias})");
        }
        self.claim_fact(&is_class, alias, place);
        let message = format!(
            "{}, but C++ does not define its type: include that",
            place.fact
        );
        let is_complete = format!("DEVCOPY_CU_SIZE({alias}) > 0");
        self.chain.claim(&is_complete, Found::Type(alias), &message);

        let class = self.chain.trusted_alias(alias);
        let kind = record.layout.map(|layout| layout.kind);
        let is_struct = matches!(kind, Some(Kind::Struct { .. }));
        let is_named = |member: &Member| member.name.is_some();
        let is_filled = record.exhaustive.is_none() && record.members.iter().all(is_named);
        let owner = Owner {
            alias: &class,
            title,
            base: "0",
            places_bit_fields: is_struct && is_filled,
        };
        let slots = self.claim_members(&owner, record.members);
        if let Some(layout) = record.layout {
            self.claim_extent(layout, &class, title);
            if let (Kind::Enum { .. }, Some(tag)) = (layout.kind, &slots[0].c_type) {
                self.claim_constants(layout, tag);
            }
        }

        let size = record.layout.map(|layout| layout.size);
        match kind {
            _ if owner.places_bit_fields => self.claim_lone_bit_field(&class, title, &slots),
            _ if record.exhaustive.is_none() => {}
            Some(Kind::Enum { payload, .. }) if slots.len() > 1 => {
                let tag_and_variants = [slots[0].clone(), Slot::unnamed(payload, None)];
                self.claim_count(&class, title, &tag_and_variants, size);
            }
            _ => self.claim_count(&class, title, &slots, size),
        }
    }

    fn claim_extent(&mut self, layout: &Layout, alias: &str, title: &str) {
        let totals = [
            ("size", "SIZE", layout.size),
            ("alignment", "ALIGN", layout.align),
        ];
        for (noun, question, rust) in totals {
            let message = format!("in Rust, {title} has {noun} {rust}");
            let number = format!("DEVCOPY_CU_{question}({alias})");
            self.chain.claim_number(&number, rust, &message);
        }
    }

    fn claim_members(&mut self, owner: &Owner<'_>, members: Vec<Member>) -> Vec<Slot> {
        self.member_count += members.len();
        let siblings = Siblings::new(members.iter().map(|member| &*member.rust_name));
        let claim = |member: Member| match spellings(&member, &siblings) {
            Some(names) => self.claim_member(owner, member, names),
            None => Slot::unnamed(member.offset, Some(member.size)),
        };
        members.into_iter().map(claim).collect()
    }

    fn claim_member(&mut self, owner: &Owner<'_>, member: Member, names: Vec<String>) -> Slot {
        let Member { offset, size, .. } = member;
        let field = format!("{}.{}", owner.title, member.rust_name);
        let cure = if member.rust_name.starts_with("_bitfield_") {
            OPAQUE
        } else {
            "give the field the member's name, or a `c_name`"
        };
        let is_missing = format!(
            "in Rust, {} has the field `{}`, but C++ has no member `{}`: {cure}",
            owner.title, member.rust_name, names[0]
        );
        if names::identifier(&member.rust_name) == names[0] || names.len() == 1 {
            self.certain.insert(names[0].clone());
        }
        let search = self.search(owner.alias, names);
        let has_kind = |kind: &str| format!("({search}::_Kind == devcopy_{kind})");
        let found = self.chain.alias(&format!("devcopy_found<{search}>"));
        let c_type = self.chain.alias(&format!("{found}::_Type"));
        let layout = match member.content {
            Content::Sent(layout) => Some(layout),
            Content::Ignored | Content::Variant(_) => None,
        };
        let mut slot = Slot::named(offset, size, layout, &c_type, &search);
        let rust = layout.map_or_else(|| format!("{size} bytes"), rust_name);
        let fact = format!("in Rust, {field} is {rust}");
        let place = Place::new(&member.rust_name, &fact);
        let in_owner = Found::Type(owner.alias);

        let union = layout.map(Layout::peeled);
        let union = union.filter(|layout| matches!(layout.kind, Kind::Union { .. }));
        if union.is_none() {
            let is_present = format!("!{}", has_kind("absent"));
            self.chain.claim(&is_present, in_owner, &is_missing);
        }
        let is_open = format!("DEVCOPY_CU_OPENS || !{}", has_kind("private"));
        let message = format!("{field} is private, and this compiler is too old to look: {OPAQUE}");
        self.chain.claim(&is_open, in_owner, &message);
        if !owner.places_bit_fields {
            let message = format!("{field} is a bit-field, whose place C++ cannot tell: {OPAQUE}");
            let test = format!("!{}", has_kind("bit_field"));
            self.chain.claim(&test, in_owner, &message);
        }

        match (member.content, union) {
            (_, Some(union)) => {
                let is_anonymous = self.chain.constant(&has_kind("absent"));
                self.claim_union(union, &c_type, &is_anonymous, owner, offset, place);
                slot.c_type = Some(self.chain.alias(&format!(
                    "devcopy_pick<{is_anonymous}, devcopy_anonymous<{size}>, {c_type}>::_Type"
                )));
            }
            (Content::Sent(layout), _) => self.claim_type(layout, &c_type, place),
            (Content::Ignored, _) => {
                let number = format!("DEVCOPY_CU_SIZE({c_type})");
                self.chain.claim_number(&number, size, &fact);
            }
            (Content::Variant(record), _) => self.claim_record(record, &c_type, place),
        }
        let at = format!("{found}::_Offset");
        let has_no_offset = format!("{} || {}", has_kind("absent"), has_kind("bit_field"));
        let test = format!("{has_no_offset} || {at} == {} + {offset}", owner.base);
        let message = format!("in Rust, {field} has offset {offset}");
        self.chain.claim(&test, Found::Number(&at), &message);
        slot
    }

    /// Claims that a field at `offset` matches either the member of type `c_type`, or, if
    /// `is_anonymous`, a union without a name. The members of that union are those of `outer`.
    fn claim_union(
        &mut self,
        union: &'static Layout,
        c_type: &str,
        is_anonymous: &str,
        outer: &Owner<'_>,
        offset: usize,
        place: Place<'_>,
    ) {
        let Record { title, members, .. } = Record::exported(Dialect::Cuda, union);
        let skip = self.chain.skip_if(is_anonymous);
        let is_class = format!("__is_class({c_type}) || __is_union({c_type})");
        self.claim_fact(&is_class, c_type, place);
        self.claim_extent(union, c_type, &title);
        self.chain.resume(skip);

        let choice = format!(
            "devcopy_pick<{is_anonymous}, {}, {c_type}>::_Type",
            outer.alias
        );
        let either = self.chain.alias(&choice);
        let owner = Owner {
            alias: &self.chain.trusted_alias(&either),
            title: &title,
            base: &format!("({is_anonymous} ? {} + {offset} : 0)", outer.base),
            places_bit_fields: false,
        };
        self.claim_members(&owner, members);
    }

    /// Looks for the first of `names` that the class `owner` has. Returns the alias of the search.
    fn search(&mut self, owner: &str, names: Vec<String>) -> String {
        let mut arguments = format!("{}, {owner}", self.chain.number());
        for name in &names {
            arguments += &format!(", devcopy_name_{name}");
        }
        let search = self.chain.name("search");
        self.chain.text += &format!("using {search} = devcopy_search<{arguments}>;\n");
        for name in names {
            self.chain.text += &format!("DEVCOPY_CU_OPEN({search}, {name}) ");
            self.lookups.insert(("DEVCOPY_CU_NAME", name));
        }
        self.chain.text += "\n";
        search
    }
}

/// The names to try for `member`, best first. `None` if C++ may give it any name.
fn spellings(member: &Member, siblings: &Siblings) -> Option<Vec<String>> {
    let c_name = &member.name.as_ref()?.c_name;
    let rust_name = &member.rust_name;
    if member.is_stated || (c_name != rust_name && *c_name != names::identifier(rust_name)) {
        return Some(Vec::from([c_name.clone()]));
    }
    let mut names = siblings.member_names(rust_name);
    if is_renamed_needlessly(Dialect::Cuda, rust_name) && !names.contains(rust_name) {
        names.insert(0, rust_name.clone());
    }
    Some(names)
}
