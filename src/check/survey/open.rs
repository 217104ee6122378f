//! Chooses the questions about a type, from the Rust type and the source's identifiers.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use alloc::vec::Vec;
use core::iter::successors;

use super::{Root, Step, Survey};
use crate::check::identifiers::{Bodies, Candidate};
use crate::check::names::{Wanted, fold};
use crate::check::record::{Content, Member, Record};
use crate::declare::Dialect;
use crate::declare::reserved::is_opencl_keyword;
use crate::declare::signature::{Passed, SAMPLER};
use crate::layout::c_name::is_identifier;
use crate::layout::{Kind, Layout};

/// One Rust struct may stand for different C structs, so each use is normally opened at once. With
/// more nodes than this, a further use is first compared with the first use.
const MAX_EAGER_NODES: usize = 1024;

impl<'a> Survey<'a> {
    pub(super) fn add_root(&mut self, root: &Root) -> usize {
        let index = self.add(None, Step::Root(root.c_type.clone()), false);
        let handle = Passed::of(root.layout).handle().unwrap_or(SAMPLER);
        self.add(None, Step::Handle(root.c_type.clone(), handle), false);
        let element = root.c_type.split('[').next().unwrap_or_default();
        self.nodes[index].type_names = Vec::from([element.into()]);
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
        self.add_type_names(child, self.nodes[index].type_names.clone());
        self.open(child, inner);
    }

    /// Asks which of `type_names` the node at `index` has.
    fn add_type_names(&mut self, index: usize, type_names: Vec<String>) {
        for name in &type_names {
            if self.identifiers.has_type(name) {
                self.add(Some(index), Step::CalledAs(name.clone()), false);
            }
        }
        self.nodes[index].type_names = type_names;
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

    /// Asks for the members that `record` names, and for all other names in the struct's body.
    fn open_record(&mut self, index: usize, record: &Record) {
        let fields = self.flatten(&record.members);
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        let mut by_folded_name = BTreeMap::<_, Vec<_>>::new();
        for field in &fields {
            let exact = field.wanted().exact;
            if let Some(first) = exact.first() {
                by_folded_name.entry(fold(first)).or_default().push(field);
            }
            for name in exact {
                by_name.entry(name).or_default().push(field);
            }
        }
        for (name, candidate) in self.candidates(index, &fields) {
            let child = self.add(
                Some(index),
                Step::Member(name.clone()),
                !candidate.is_likely,
            );
            self.add_type_names(child, Vec::from_iter(candidate.type_names));
            // Where several fields could stand for the member, the comparison must choose first.
            let fields = by_name.get(&*name).or(by_folded_name.get(&fold(&name)));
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

    /// The members that the struct at `index` could have, if Rust has `fields` for it.
    fn candidates(&self, index: usize, fields: &[Member]) -> BTreeMap<String, Candidate> {
        let bodies = self.bodies(index, fields).all;
        let mut candidates = BTreeMap::<String, Candidate>::new();
        for (position, body) in bodies.iter().enumerate() {
            for member in &body.members {
                let candidate = candidates.entry(member.name.clone()).or_default();
                candidate.is_likely |= member.is_likely && position == 0;
                candidate.type_names.extend(member.type_names.clone());
            }
        }
        // A field that the bodies lack may still have a member, as a header may supply it.
        let in_bodies: BTreeSet<_> = candidates.keys().map(|name| fold(name)).collect();
        let is_open = bodies.iter().any(|body| body.is_open);
        for Wanted { exact, folds } in fields.iter().map(Member::wanted) {
            if !is_open && exact.iter().any(|name| in_bodies.contains(&fold(name))) {
                continue;
            }
            let folded = exact.first().filter(|_| folds).into_iter();
            let alike = folded.flat_map(|name| self.identifiers.spellings(name));
            for name in exact.iter().copied().chain(alike) {
                if is_identifier(name) && !is_opencl_keyword(name) {
                    candidates.entry(name.into()).or_default();
                }
            }
        }
        candidates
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

    /// The bodies that could be that of the struct at `index`, if Rust has `fields` for it.
    pub(super) fn bodies(&self, index: usize, fields: &[Member]) -> Bodies<'a> {
        let names = fields.iter().flat_map(|field| field.wanted().exact);
        let type_names = &self.nodes[index].type_names;
        self.identifiers.bodies(type_names, names)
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
