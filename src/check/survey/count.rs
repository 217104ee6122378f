//! Looks for the members that no question has found, by having the compiler count them.
//!
//! A survey asks only about the names in some struct bodies. If a struct could have a member
//! besides those, the comparison has not seen that member, which may lie in Rust's padding.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::open::has_members;
use super::{Step, Survey, alias};
use crate::check::identifiers::Body;
use crate::check::names::fold;
use crate::check::record::{Content, Member, Record};
use crate::check::{Foreign, Refusal, Report};
use crate::declare::Dialect;

/// A member that a question has found.
struct Found<'a> {
    name: &'a str,
    bytes: Range<usize>,
    refuses_braces: bool,
}

impl Survey<'_> {
    /// The lists of members that would match the struct of the node at `index`. An ignored field
    /// may be padding, or may be a member that was not found. Empty if nothing need be counted.
    fn lists_to_count(&self, index: usize) -> Vec<Record> {
        let facts = self.nodes[index].facts();
        let is_record = facts.is_some_and(|facts| facts.is_record(&self.codes));
        let Some(mut record) = self.record_of(index).filter(|_| is_record) else {
            return Vec::new();
        };
        let found = self.found_members(index);
        let names = Vec::from_iter(found.iter().map(|member| member.name));
        let found_names = BTreeSet::from_iter(names.iter().copied());
        let bodies = self.bodies(index, &self.flatten(&record.members));
        let has_all = |body: &&Body| {
            let own = BTreeSet::from_iter(body.members.iter().map(|it| it.name.as_str()));
            names.iter().all(|name| own.contains(name))
        };
        let fitting = Vec::from_iter(bodies.all.iter().copied().filter(has_all));
        let is_unlisted =
            bodies.is_cut || fitting.is_empty() || bodies.all.iter().any(|body| body.is_open);
        // A fitting body may be that of another struct. And if it has a name that gave no answer,
        // that may be a bit-field, or a name that the compiler spells otherwise.
        let has_more = |body: &&Body| {
            body.members
                .iter()
                .any(|it| !found_names.contains(&*it.name))
        };
        let is_doubtful = !bodies.are_named || fitting.iter().all(has_more);

        let is_in_place = |field: &Member, at: usize| found[at].bytes == field.bytes();
        let mut with_ignored = record.clone();
        with_ignored.take_names(&names, is_in_place);
        let are_all_named = record.rename(&names, is_in_place);
        // A mere doubt is no reason to refuse a struct that cannot be counted.
        let can_count = are_all_named && !fitting.iter().any(|body| body.is_irregular);
        if !(is_unlisted || is_doubtful && can_count) {
            return Vec::new();
        }
        let differs = with_ignored.members.len() != record.members.len();
        [record]
            .into_iter()
            .chain(differs.then_some(with_ignored))
            .collect()
    }

    fn found_members(&self, index: usize) -> Vec<Found<'_>> {
        let found = |&child: &usize| {
            let node = &self.nodes[child];
            let Step::Member(name) = &node.step else {
                return None;
            };
            let offset = *node.answers().last()? as usize;
            let facts = node.facts()?;
            Some(Found {
                name,
                bytes: offset..offset + facts.size,
                refuses_braces: facts.refuses_braces(&self.codes),
            })
        };
        self.nodes[index]
            .children
            .iter()
            .filter_map(found)
            .collect()
    }

    /// The record as which the node at `index` has been opened.
    fn record_of(&self, index: usize) -> Option<Record> {
        let node = &self.nodes[index];
        let layout = node.opened_as.filter(|layout| has_members(layout))?;
        let record = Record::of(Dialect::OpenCl, layout);
        // A variant has the layout of its enum.
        let parent = node.parent.and_then(|parent| self.nodes[parent].opened_as);
        let is_variant = parent.is_some_and(|parent| parent.identity.id() == layout.identity.id());
        let (true, Step::Member(name)) = (is_variant, &node.step) else {
            return Some(record);
        };
        let is_called = |member: &Member| {
            member
                .wanted()
                .exact
                .iter()
                .any(|it| fold(it) == fold(name))
        };
        match record.members.into_iter().find(is_called)?.content {
            Content::Variant(variant) => Some(variant),
            Content::Sent(_) | Content::Ignored => None,
        }
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Counts the members of each struct that could have more than the `survey` has found. The
    /// inner error is a mismatch.
    pub(super) fn count_members(
        &self,
        survey: &Survey<'_>,
        preamble: &str,
    ) -> Result<Result<(), Report>, E> {
        'nodes: for index in 0..survey.nodes.len() {
            let lists = survey.lists_to_count(index);
            for record in &lists {
                if self.has_no_other_members(survey, preamble, index, record)? {
                    continue 'nodes;
                }
            }
            if let Some(record) = lists.first() {
                return Ok(Err(unnamed_member(record)));
            }
        }
        Ok(Ok(()))
    }

    /// Whether the struct of the node at `index` has only the members of `record`. The compiler
    /// counts them, and so needs no names for the others.
    fn has_no_other_members(
        &self,
        survey: &Survey<'_>,
        preamble: &str,
        index: usize,
        record: &Record,
    ) -> Result<bool, E> {
        let Some(members) = &record.exhaustive else {
            return Ok(true);
        };
        let mut declarations = String::from(preamble) + &survey.answered_typedefs();
        declarations += &format!("typedef DEVCOPY_BARE({}) devcopy_counted;\n", alias(index));
        let names = record.members.iter().flat_map(|member| &member.name);
        declarations.extend(names.map(|name| name.define_spelling()));
        let found = survey.found_members(index);
        let known = BTreeMap::from_iter(found.iter().map(|it| (it.bytes.start, it.refuses_braces)));
        // The members that no question has found are taken for vectors only in a second attempt.
        let attempts = [false, true].map(|guess| {
            let refuses_braces = |offset| known.get(&offset).copied().unwrap_or(guess);
            members.assertions("devcopy_counted", "other members", &refuses_braces)
        });
        let mut attempts = Vec::from(attempts);
        attempts.dedup();
        for assertions in attempts {
            let body = [declarations.as_str(), &assertions].concat();
            if self.build(&self.wrap(&body))?.is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn unnamed_member(record: &Record) -> Report {
    let title = &record.title;
    Report {
        field: String::new(),
        table: format!(
            "on the device, `{title}` has a member or an anonymous union in Rust's padding\n"
        ),
        cure: "the struct's own text does not show all its members, so this one cannot be named: \
               add a field for each member, and give each ignored field its `c_name`"
            .into(),
    }
}
