//! Decides which OpenCL C types match a Rust type, and states that as claims.
//!
//! The planner walks a Rust type from the outside in. Each pointer or array takes a row one level
//! deeper, and each struct starts a new group.
//! [`scalar`] and [`named`] list the C types that match each number.

mod checks;
mod named;
mod scalar;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub(crate) use self::checks::Checks;
use self::checks::{Claim, Group, Row, Total};
use super::assumed::is_assumed;
use super::constants::EnumUse;
use super::identifiers::{Body, Identifiers};
use super::members::ExpectedMember;
use super::record::{Content, Member, Record};
use super::survey::Root;
use super::{Fault, c_type};
use crate::declare::signature::Passed;
use crate::declare::{Dialect, rust_name};
use crate::layout::{DeviceCopy, Kind, Layout, TypeKey};

/// The number of groups after which the planner stops checking each use of a struct separately.
///
/// One Rust struct may stand for different C structs in different places, so each use normally gets
/// its own group. Beyond this limit, a further use must have the same C type as the first use.
const MAX_GROUPS: usize = 2048;

impl Checks {
    /// Claims that the C type `c_type` matches `layout`.
    ///
    /// `assumed_const` names the read-only pointers that C may declare without `const`.
    pub fn of_type(layout: &'static Layout, c_type: &str, assumed_const: &[String]) -> Self {
        let mut planner = Planner::new(layout, assumed_const);
        let mut row = planner.new_row(&rust_name(layout), Some(layout), Some(c_type.into()));
        planner.claim_type(&mut row, layout);
        planner.checks.groups[0].rows.push(row);
        planner.checks
    }

    /// Claims that the OpenCL `roots` match, with the names that the `identifiers` suggest for the
    /// members. `None` if such claims could not show that, or are bound to fail.
    pub(super) fn predicted(
        roots: &[Root],
        identifiers: &Identifiers,
        assumed_const: &[String],
    ) -> Option<Self> {
        let mut planner = Planner::new(<()>::LAYOUT, assumed_const);
        planner.identifiers = Some(identifiers);
        for Root {
            name,
            c_type,
            layout,
        } in roots
        {
            // The macros of `questions.cl` do not build for a sampler or an image.
            let handle = Passed::of(layout).handle();
            let mut row =
                planner.new_row(name, Some(layout), handle.is_none().then(|| c_type.clone()));
            row.likely_type = Some(c_type.clone());
            match handle {
                Some(handle) => row.claim(Fault::Type, c_type::is(c_type, handle)),
                None => planner.claim_type(&mut row, layout),
            }
            planner.checks.groups[0].rows.push(row);
        }
        planner.is_exact.then_some(planner.checks)
    }
}

impl Row {
    /// Claims that the expression `test` is true, and that otherwise the row has `fault`.
    fn claim(&mut self, fault: Fault, test: String) {
        self.claims.push(Claim { test, fault });
    }

    /// The alias of the innermost C type that the planner has reached.
    fn innermost(&self) -> String {
        self.alias_at(self.depth)
    }

    /// Claims that the innermost type is an array of `len` elements, and moves on to the element.
    fn enter_array(&mut self, len: usize) {
        let array = self.innermost();
        self.depth += 1;
        let element = self.innermost();
        let has_length = format!("DEVCOPY_SIZE({array}) == {len} * DEVCOPY_SIZE({element})");
        let test = format!("DEVCOPY_IS_ARRAY({array}) && {has_length}");
        self.claim(Fault::Type, test);
    }
}

struct Planner<'a> {
    checks: Checks,
    assumed_const: &'a [String],
    /// Suggests the names of members. Without it, C must have the names that Rust has.
    identifiers: Option<&'a Identifiers>,
    /// Whether the claims so far can show a match. See [`predict_names`].
    is_exact: bool,
    /// The index of the first group of each Rust type.
    first_groups: BTreeMap<TypeKey, usize>,
    /// The types whose members are being planned, each with the index of its group.
    enclosing: Vec<(TypeKey, usize)>,
    /// The number of rows so far, which makes their aliases unique.
    row_count: usize,
    /// The typedefs that the preamble has for [`named`].
    typedefs: BTreeSet<String>,
}

impl<'a> Planner<'a> {
    /// Starts with one empty group, for the type or the signature `subject`.
    fn new(subject: &Layout, assumed_const: &'a [String]) -> Self {
        let first_group = Group {
            title: rust_name(subject),
            ..Group::default()
        };
        Self {
            checks: Checks {
                preamble: String::new(),
                groups: Vec::from([first_group]),
                enums: Vec::new(),
            },
            assumed_const,
            identifiers: None,
            is_exact: true,
            first_groups: BTreeMap::new(),
            enclosing: Vec::new(),
            row_count: 0,
            typedefs: BTreeSet::new(),
        }
    }

    fn new_row(
        &mut self,
        name: &str,
        layout: Option<&'static Layout>,
        c_type: Option<String>,
    ) -> Row {
        self.row_count += 1;
        Row {
            name: name.into(),
            rust: layout.map(rust_name).unwrap_or_default(),
            c_type,
            alias: format!("devcopy_t{}", self.row_count),
            ..Row::default()
        }
    }

    /// Claims that the row's innermost type is a pointer, and moves on to the target.
    fn enter_pointer(&mut self, row: &mut Row, writable: bool) {
        let pointer = row.innermost();
        row.depth += 1;
        let target = row.innermost();
        row.claim(Fault::Type, format!("DEVCOPY_IS_POINTER({pointer})"));
        row.claim(Fault::Space, format!("DEVCOPY_IN_GLOBAL({target})"));
        if !writable && !is_assumed(self.assumed_const, &row.name) {
            row.claim(Fault::Const, format!("DEVCOPY_IS_CONST({target})"));
        }
    }

    /// Claims that the row's innermost type matches `layout`.
    fn claim_type(&mut self, row: &mut Row, mut layout: &'static Layout) {
        let mut entered = Vec::new();
        // The target of a pointer may always be `void`.
        let mut is_target = false;
        loop {
            layout = layout.peeled();
            let alias = row.innermost();
            if let Kind::Enum { .. } = layout.kind {
                let used = self.enum_use(row, layout);
                self.checks.enums.push(used);
            }
            // C has no empty types, and cannot spell a cycle of pointers and arrays.
            if layout.size == 0 || entered.contains(&layout.identity.id()) {
                return row.claim(Fault::Type, c_type::is(&alias, "void"));
            }
            let named_test = self.named_test(layout, &alias);
            if let Some(test) = named_test.or_else(|| leaf_test(layout, &alias)) {
                let test = match is_target {
                    true => format!("{} || ({test})", c_type::is(&alias, "void")),
                    false => test,
                };
                return row.claim(Fault::Type, test);
            }
            is_target = matches!(layout.kind, Kind::Pointer { .. });
            entered.push(layout.identity.id());
            layout = match layout.kind {
                Kind::Array { element, len } => {
                    row.enter_array(len);
                    element
                }
                Kind::Pointer { target, writable } => {
                    self.enter_pointer(row, writable);
                    target()
                }
                _ => return self.claim_aggregate(row, layout),
            };
        }
    }

    /// How the enum `layout` meets the row's innermost type. If the text suggests a C enum there,
    /// this claims that too, and then the constants of other enums need not agree with Rust.
    fn enum_use(&self, row: &mut Row, layout: &'static Layout) -> EnumUse {
        let is_enum = |name: &String| self.identifiers.is_some_and(|it| it.has_enum(name));
        let is_whole_type = row.depth == 0 && layout.bare_tag().is_some();
        let Some(name) = row.likely_type.take_if(|it| is_whole_type && is_enum(it)) else {
            return EnumUse::unknown(layout);
        };
        let alias = row.innermost();
        let test = format!("DEVCOPY_IS_ENUM({alias}) && {}", c_type::is(&alias, &name));
        row.claim(Fault::Type, test);
        let mut used = EnumUse::new(layout, "");
        used.c_name = name;
        used.is_enum_in_c = true;
        used
    }

    /// Claims that the row's innermost type matches `layout`, which is a struct or a union in C.
    fn claim_aggregate(&mut self, row: &mut Row, layout: &'static Layout) {
        let id = layout.identity.id();
        if let Some(index) = self.reusable_group(id) {
            let test = c_type::is(&row.innermost(), &self.checks.groups[index].alias);
            return row.claim(Fault::Type, test);
        }
        let index = self.checks.groups.len();
        self.first_groups.entry(id).or_insert(index);
        self.enclosing.push((id, index));
        let record = match self.identifiers {
            Some(_) => Record::of(Dialect::OpenCl, layout),
            None => Record::exported(Dialect::OpenCl, layout),
        };
        self.add_group(row, record);
        self.enclosing.pop();
    }

    /// An earlier group whose C type the Rust type `id` must have again.
    ///
    /// This ends the walk at a type that points to itself, and beyond [`MAX_GROUPS`].
    fn reusable_group(&self, id: TypeKey) -> Option<usize> {
        match self.enclosing.iter().find(|(other, _)| *other == id) {
            Some(&(_, index)) => Some(index),
            None if self.checks.groups.len() > MAX_GROUPS => self.first_groups.get(&id).copied(),
            None => None,
        }
    }

    /// Adds a group which claims that the row's innermost type matches `record`.
    fn add_group(&mut self, row: &mut Row, mut record: Record) {
        let mut likely_types = BTreeMap::new();
        if let Some(identifiers) = self.identifiers {
            let wanted = record.members.iter().flat_map(|it| it.wanted().exact);
            let body = identifiers.bodies(&[], wanted).all.first().copied();
            self.is_exact &= predict_names(&mut record, body, identifiers);
            let members = body.into_iter().flat_map(|body| &body.members);
            let of_one_type = members.filter(|member| member.type_names.len() == 1);
            likely_types.extend(of_one_type.map(|it| (&it.name, it.type_names.first())));
        }
        let index = self.checks.groups.len();
        let c_type = row.innermost();
        let mut is_aggregate = format!("DEVCOPY_IS_STRUCT({c_type})");
        // Counting members needs a struct. In every other case where a union would be wrong, the
        // offsets reveal it.
        if record.exhaustive.is_none() {
            is_aggregate += &format!(" || DEVCOPY_IS_UNION({c_type})");
        }
        row.claim(Fault::Type, is_aggregate);

        let total = |fault, rust, operator| Total {
            fault,
            rust,
            device: format!("{operator}({c_type})"),
        };
        let mut totals = Vec::new();
        if let Some(layout) = record.layout {
            totals.push(total(Fault::Size, layout.size, "sizeof"));
            totals.push(total(Fault::Align, layout.align, "__alignof__"));
        }
        let alias = format!("devcopy_s{index}");
        self.checks.groups.push(Group {
            title: record.title,
            typedef: format!("typedef DEVCOPY_BARE({c_type}) {alias};\n"),
            alias: alias.clone(),
            rows: Vec::new(),
            totals,
            members: record.exhaustive,
        });
        for member in record.members {
            let name = member.name.as_ref();
            let likely_type = name.and_then(|name| *likely_types.get(&name.c_name)?);
            let row = self.member_row(&alias, member, likely_type.cloned());
            self.checks.groups[index].rows.push(row);
        }
    }

    /// The row for one member of the C type `owner`.
    fn member_row(&mut self, owner: &str, member: Member, likely_type: Option<String>) -> Row {
        let Member { offset, size, .. } = member;
        let layout = match member.content {
            Content::Sent(layout) => Some(layout),
            Content::Ignored | Content::Variant(_) => None,
        };
        let c_type = member.name.as_ref().map(|name| name.type_in(owner));
        let mut row = self.new_row(&member.rust_name, layout, c_type);
        row.offset = Some(offset);
        row.likely_type = likely_type;
        match member.content {
            Content::Sent(_) => {}
            Content::Ignored => row.rust = format!("{size} ignored"),
            Content::Variant(_) => row.rust = "variant".into(),
        }
        // C cannot be asked about a member without its name.
        let Some(name) = member.name else { return row };

        self.checks.preamble += &name.define_spelling();
        match member.content {
            Content::Sent(layout) => self.claim_type(&mut row, layout),
            Content::Ignored => {
                let has_size = format!("sizeof({}) == {size}", row.innermost());
                row.claim(Fault::Size, has_size);
            }
            Content::Variant(record) => self.add_group(&mut row, record),
        }
        let has_offset = format!("{} == {offset}", name.offset_in(owner));
        row.claim(Fault::Offset, has_offset);
        row
    }
}

/// Gives the members of `record` the names in the likeliest struct `body`. Returns whether claims
/// about those members can show that the struct matches.
fn predict_names(record: &mut Record, body: Option<&Body>, identifiers: &Identifiers) -> bool {
    let members = body.into_iter().flat_map(|body| &body.members);
    let likely = members.filter(|member| member.is_likely);
    let names: Vec<_> = likely.map(|member| member.name.as_str()).collect();
    let is_open = body.is_none_or(|body| body.is_open);
    let has_all_names = record.rename(&names, |_, _| true)
        || is_open && record.members.iter().all(|it| it.name.is_some());
    // Counting cannot see an anonymous union around a struct's only member, nor around a member
    // whose type is unknown.
    let is_alone = record.members.len() == 1;
    let may_be_in_union = |member: &Member| {
        let is_variant = matches!(member.content, Content::Variant(_));
        let is_unseen = is_alone || !is_variant && !ExpectedMember::of(member).is_known();
        let name = member.name.as_ref().filter(|_| is_unseen);
        name.is_some_and(|name| is_open || identifiers.is_in_irregular_body(&name.c_name))
    };
    let may_hide_union = record.exhaustive.is_some() && record.members.iter().any(may_be_in_union);
    has_all_names && !may_hide_union && !record.members.is_empty()
}

/// The test that the C type `alias` matches `layout`, if `layout` has no parts to check.
fn leaf_test(layout: &'static Layout, alias: &str) -> Option<String> {
    if let Some(scalar) = layout.scalar_or_tag() {
        return Some(scalar::matches(scalar, alias));
    }
    match layout.kind {
        _ if layout.is_opaque() => Some(named::has_size_and_align(alias, layout)),
        Kind::Vector { .. } => Some(c_type::is(alias, &Dialect::OpenCl.vector(layout)?)),
        Kind::Ignored | Kind::GroupOffset { .. } => {
            Some(format!("DEVCOPY_SIZE({alias}) == {}", layout.size))
        }
        _ => None,
    }
}
