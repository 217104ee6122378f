//! Puts the pending questions of a survey in probes, until each is answered or known to be invalid.
//!
//! Every answer costs an error, and some compilers give up after twenty. So the questions about the
//! likely members of a struct share one answer, and only a doubted question has its own.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::facts::Facts;
use super::{State, Step, Survey, alias};
use crate::check::reveal::{Question, Revealed, missing_members};
use crate::check::{Foreign, Refusal};

/// The most nodes that share an answer.
const MAX_SHARING: usize = 1024;

/// Names the nodes that share an answer. Groups are asked about in this order, so that the typedef
/// of a parent comes before its use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    node: usize,
    /// Whether the group holds the likely members of the node, and not the node itself.
    is_of_members: bool,
}

impl Group {
    fn starting_at(node: usize) -> Self {
        Self {
            node,
            is_of_members: false,
        }
    }

    fn members_of(node: usize) -> Self {
        Self {
            node,
            is_of_members: true,
        }
    }
}

impl Survey<'_> {
    /// Builds probes until no question is pending. Each settles its first group, or splits it.
    pub(super) fn ask<E: From<Refusal>>(
        &mut self,
        source: &Foreign<'_, E>,
        preamble: &str,
    ) -> Result<(), E> {
        loop {
            let groups = self.pending_groups();
            if groups.is_empty() {
                return Ok(());
            }
            let (questions, counts): (Vec<_>, Vec<_>) =
                groups.iter().map(|it| self.question(it)).unzip();
            let start = [
                preamble,
                &self.codes.definitions(),
                &self.answered_typedefs(),
            ]
            .concat();
            let revealed = source
                .reveal(&start, &questions)?
                .map_err(|log| source.unanswered(&log))?;

            self.take_answers(&groups, &counts, revealed);
            self.prune();
        }
    }

    /// `counts` has the number of values for each node of each of the `groups`.
    fn take_answers(&mut self, groups: &[Vec<usize>], counts: &[Vec<usize>], revealed: Revealed) {
        let mut spoilt = Vec::new();
        for ((group, counts), answer) in groups.iter().zip(counts).zip(revealed.answers) {
            match (answer, &group[..]) {
                (Some(values), _) => {
                    let mut values = values.into_iter();
                    for (&index, &count) in group.iter().zip(counts) {
                        let own = values.by_ref().take(count).collect();
                        // Later probes declare each answered type in terms of its parent.
                        if self.has_answered_parent(index) {
                            self.nodes[index].state = State::Answered(own);
                        }
                    }
                }
                // Without an answered parent, the error may be the parent's.
                (None, &[index]) if self.has_answered_parent(index) => {
                    self.nodes[index].state = State::Invalid;
                }
                (None, _) => spoilt.push(group),
            }
        }
        // The log usually names the member that has spoilt a group. If not, all are doubted.
        self.doubt_missing(&revealed.log);
        for group in spoilt {
            let has_culprit = group.iter().any(|&index| self.nodes[index].is_doubted);
            if !has_culprit && self.has_answered_parent(group[0]) {
                for &index in group {
                    self.nodes[index].is_doubted = true;
                }
            }
        }
    }

    fn has_answered_parent(&self, index: usize) -> bool {
        let parent = self.nodes[index].parent;
        parent.is_none_or(|parent| matches!(self.nodes[parent].state, State::Answered(_)))
    }

    /// Casts doubt on each member whose name, by `log`, some struct lacks.
    pub(super) fn doubt_missing(&mut self, log: &str) {
        let missing = missing_members(log);
        for node in &mut self.nodes {
            node.is_doubted |=
                matches!(&node.step, Step::Member(name) if missing.contains(&**name));
        }
    }

    /// Drops the questions about parts that their parent has turned out not to have.
    fn prune(&mut self) {
        for index in 0..self.nodes.len() {
            let node = &self.nodes[index];
            let Some(parent) = node.parent.map(|parent| &self.nodes[parent]) else {
                continue;
            };
            let is_void = match (&parent.state, parent.facts(), &node.step) {
                (State::Invalid, ..) => true,
                (_, Some(facts), Step::Member(_)) => !facts.is_record(&self.codes),
                (_, Some(facts), Step::Inner) => !facts.is_array() && !facts.is_pointer(),
                _ => false,
            };
            if is_void {
                self.nodes[index].state = State::Invalid;
            }
        }
    }

    /// The pending nodes, in groups that share an answer. A parent comes before its children.
    fn pending_groups(&self) -> Vec<Vec<usize>> {
        let mut keys = Vec::<Option<Group>>::new();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, node) in self.nodes.iter().enumerate() {
            let parent_key = node.parent.and_then(|parent| keys[parent]);
            let key = match (&node.state, &node.step, node.parent) {
                (State::Invalid | State::Answered(_), ..) => None,
                _ if parent_key.is_none() && !self.has_answered_parent(index) => None,
                (_, _, None) => Some(Group::starting_at(index)),
                _ if node.is_doubted => Some(Group::starting_at(index)),
                (_, Step::Member(_), Some(parent)) => Some(Group::members_of(parent)),
                (_, _, Some(parent)) if self.nodes[parent].is_doubted => {
                    Some(Group::starting_at(index))
                }
                _ => parent_key.or(Some(Group::starting_at(index))),
            };
            keys.push(key);
            if let Some(key) = key {
                groups.entry(key).or_default().push(index);
            }
        }
        let chunks = groups.values().flat_map(|group| group.chunks(MAX_SHARING));
        chunks.map(Vec::from).collect()
    }

    /// The question for the nodes of `group`, and the number of expressions that each has in it.
    fn question(&self, group: &[usize]) -> (Question, Vec<usize>) {
        let mut question = Question::default();
        let mut counts = Vec::new();
        for &index in group {
            let node = &self.nodes[index];
            let parent = node.parent.map(alias).unwrap_or_default();
            let mut expressions = Vec::new();
            if let Some(typedef) = self.typedef(index) {
                let (declarations, facts) = Facts::questions(&alias(index));
                question.declarations.extend([typedef, declarations]);
                expressions.extend(facts);
            }
            match &node.step {
                Step::Root(_) | Step::Inner => {}
                Step::Member(name) => expressions.push(format!("DEVCOPY_PLACE({parent}, {name})")),
                Step::SameAs(twin) => {
                    expressions.push(format!(
                        "DEVCOPY_IS({parent}, DEVCOPY_BARE({}))",
                        alias(*twin)
                    ));
                }
                Step::CalledAs(name) => expressions.push(format!("DEVCOPY_IS({parent}, {name})")),
                Step::Handle(name, handle) => {
                    expressions.push(format!("DEVCOPY_IS({name}, {handle})"))
                }
            }
            counts.push(expressions.len());
            question.expressions.extend(expressions);
        }
        (question, counts)
    }

    /// Declares the [`alias`] of the node at `index`, if the node is a type.
    fn typedef(&self, index: usize) -> Option<String> {
        let node = &self.nodes[index];
        let parent = node.parent.map(alias).unwrap_or_default();
        let c_type = match &node.step {
            Step::Root(c_type) => format!("__typeof__({c_type})"),
            Step::Member(name) => format!("DEVCOPY_MEMBER(DEVCOPY_BARE({parent}), {name})"),
            Step::Inner => format!("DEVCOPY_INNER({parent})"),
            Step::SameAs(_) | Step::CalledAs(_) | Step::Handle(..) => return None,
        };
        Some(format!("typedef {c_type} {};\n", alias(index)))
    }

    pub(super) fn answered_typedefs(&self) -> String {
        let is_answered = |&index: &usize| matches!(self.nodes[index].state, State::Answered(_));
        let answered = (0..self.nodes.len()).filter(is_answered);
        answered.filter_map(|index| self.typedef(index)).collect()
    }
}
