//! Chooses the questions about a type, from the Rust type and the source's identifiers.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::iter::successors;
use core::ptr;

use super::{Root, Step, Survey};
use crate::check::identifiers::{Bodies, Candidate};
use crate::check::names::fold;
use crate::check::record::{Content, Member, Record};
use crate::declare::Dialect;
use crate::declare::reserved::is_opencl_keyword;
use crate::declare::signature::Passed;
use crate::layout::c_name::is_identifier;
use crate::layout::{Kind, Layout};

/// One Rust struct may stand for different C structs, so each use is normally opened at once. With
/// more nodes than this, a further use is first compared with the first use.
const MAX_EAGER_NODES: usize = 1024;

impl<'a> Survey<'a> {
    pub(super) fn add_root(&mut self, root: &Root) -> usize {
        let index = self.add(None, Step::Root(root.c_type.clone()), false);
        self.add(None, Step::Sampler(root.c_type.clone()), false);
        self.open(index, root.layout);
        index
    }

    /// Adds the questions about the parts that the node at `index` has if it matches `layout`.
    pub(super) fn open(&mut self, index: usize, layout: &'static Layout) {
        let layout = layout.peeled();
        if self.nodes[index].opened_as.is_some() || self.asks_for_twin(index, layout) {
            return;
        }
        self.nodes[index].opened_as = Some(layout);
        self.first_nodes
            .entry(layout.identity.id())
            .or_insert(index);
        let inner = match layout.kind {
            Kind::Array { element, .. } => element,
            Kind::Pointer { target, .. } => target(),
            _ if has_members(layout) => {
                return self.open_record(index, &Record::of(Dialect::OpenCl, layout));
            }
            _ => return,
        };
        let child = self.add(Some(index), Step::Inner, false);
        self.open(child, inner);
    }

    /// Asks whether the node is one that has been opened as `layout`, if that could end an endless
    /// or a long walk and has not been asked.
    fn asks_for_twin(&mut self, index: usize, layout: &'static Layout) -> bool {
        let is_twin = |step: &Step| matches!(step, Step::SameAs(_));
        let mut children = self.nodes[index].children.iter();
        if children.any(|&child| is_twin(&self.nodes[child].step)) {
            return false;
        }
        let id = layout.identity.id();
        let ancestors = successors(self.nodes[index].parent, |&at| self.nodes[at].parent);
        let is_alike = |&at: &usize| {
            self.nodes[at]
                .opened_as
                .is_some_and(|it| it.identity.id() == id)
        };
        let mut twins: BTreeSet<_> = ancestors.filter(is_alike).collect();
        if self.nodes.len() > MAX_EAGER_NODES && has_members(layout) {
            twins.extend(self.first_nodes.get(&id));
        }
        for &twin in &twins {
            self.add(Some(index), Step::SameAs(twin), false);
        }
        !twins.is_empty()
    }

    /// Asks for the members that `record` names, and for all other names of the struct bodies that
    /// have them.
    fn open_record(&mut self, index: usize, record: &Record) {
        let fields = self.flatten(&record.members);
        let bodies = self.bodies(&fields).likeliest;
        let mut candidates = BTreeMap::<&str, Candidate>::new();
        for (position, body) in bodies.iter().enumerate() {
            for member in &body.members {
                candidates.entry(&member.name).or_insert_with(|| Candidate {
                    is_likely: member.is_likely && position == 0,
                    ..member.clone()
                });
            }
        }
        let in_bodies: BTreeSet<_> = candidates.keys().map(|name| fold(name)).collect();
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        let mut by_folded_name = BTreeMap::<_, Vec<_>>::new();
        let mut others = Vec::new();
        for field in &fields {
            let wanted = field.wanted();
            for &name in &wanted.exact {
                by_name.entry(name).or_default().push(field);
            }
            let Some(&first) = wanted.exact.first() else {
                continue;
            };
            by_folded_name.entry(fold(first)).or_default().push(field);
            // A macro may make the member, or its name.
            let is_open = bodies.iter().any(|body| body.is_open);
            if is_open
                || !wanted
                    .exact
                    .iter()
                    .any(|name| in_bodies.contains(&fold(name)))
            {
                others.extend(wanted.exact);
                others.extend(self.identifiers.spellings(first).filter(|_| wanted.folds));
            }
        }
        for name in others
            .into_iter()
            .filter(|name| is_identifier(name) && !is_opencl_keyword(name))
        {
            candidates.entry(name).or_insert_with(|| Candidate {
                name: name.into(),
                is_likely: false,
                type_name: None,
            });
        }

        for (name, candidate) in candidates {
            let child = self.add(Some(index), Step::Member(name.into()), !candidate.is_likely);
            if let Some(type_name) = candidate.type_name {
                self.add(Some(child), Step::CalledAs(type_name), false);
            }
            // Where several fields could stand for the member, the comparison must choose first.
            let fields = by_name.get(name).or(by_folded_name.get(&fold(name)));
            let field = fields.filter(|all| all.len() == 1).map(|all| all[0]);
            match field.map(|field| &field.content) {
                Some(Content::Sent(layout)) => self.open(child, layout),
                Some(Content::Variant(variant)) => {
                    self.nodes[child].opened_as = record.layout;
                    self.open_record(child, variant);
                }
                Some(Content::Ignored) | None => {}
            }
        }
    }

    /// `fields`, and after each struct or union among them that may be anonymous in C its parts.
    pub(super) fn flatten(&self, fields: &[Member]) -> Vec<Member> {
        let mut flat = Vec::new();
        for field in fields {
            flat.push(field.clone());
            let names = field.wanted().exact;
            if !names.iter().any(|name| self.identifiers.is_member(name)) {
                flat.extend(self.flatten(&field.parts(Dialect::OpenCl)));
            }
        }
        flat
    }

    /// The bodies that could be that of a struct with these `fields`.
    ///
    /// C may have any name for an ignored field. A body that lacks such a name is less likely than
    /// one that has it, but may still be the right one.
    pub(super) fn bodies(&self, fields: &[Member]) -> Bodies<'a> {
        let mut bodies = self
            .identifiers
            .bodies(fields.iter().flat_map(|it| it.wanted().exact));
        let is_required = |field: &&Member| field.name.is_some() && !field.is_padding();
        let required = fields.iter().filter(is_required);
        let rivals = self
            .identifiers
            .bodies(required.flat_map(|it| it.wanted().exact));
        for rival in rivals.likeliest {
            if !bodies.likeliest.iter().any(|&body| ptr::eq(body, rival)) {
                bodies.likeliest.push(rival);
            }
        }
        bodies.is_cut |= rivals.is_cut;
        bodies
    }
}

/// Whether `layout` is a struct or a union in OpenCL C, whose members are compared.
pub(super) fn has_members(layout: &'static Layout) -> bool {
    let is_aggregate = match layout.kind {
        Kind::Struct { .. } | Kind::Union { .. } => true,
        Kind::Enum { .. } => layout.bare_tag().is_none(),
        // Generated declarations have a struct for a vector of narrow floats.
        Kind::Vector { element, .. } => {
            element.is_narrow_float() || Dialect::OpenCl.vector(layout).is_none()
        }
        _ => false,
    };
    is_aggregate
        && layout.size > 0
        && !layout.is_opaque()
        && !matches!(Passed::of(layout), Passed::Handle(_))
}
