//! Has an OpenCL compiler describe types, by asking it about one candidate name after another.
//!
//! The questions form a tree: a type, its members, their elements and so on. The Rust type says
//! which branches are worth following, so that one probe usually answers them all.
//!
//! | File | Job |
//! |---|---|
//! | `open.rs` | Chooses the questions. |
//! | `ask.rs` | Puts them in probes. |
//! | `facts.rs` | The numbers that describe one type. |
//! | `describe.rs` | Turns the answers into [`Types`]. |
//! | `count.rs` | Looks for the members that no question has found. |

mod ask;
mod count;
mod describe;
mod facts;
mod open;

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use self::facts::{Codes, Facts};
use super::compare::Rest;
use super::confirm::Subject;
use super::identifiers::Identifiers;
use super::model::{TypeIndex, Types};
use super::{Foreign, Refusal, Report};
use crate::layout::{Layout, TypeKey};

/// A C type that is to be compared with a Rust type.
#[derive(Clone)]
pub(super) struct Root {
    /// The name of the field that has the type.
    pub name: String,
    /// The type, in words that are valid after the source.
    pub c_type: String,
    pub layout: &'static Layout,
}

/// One question and its answer. The type of the node at some index has the same [`TypeIndex`].
struct Node {
    parent: Option<usize>,
    step: Step,
    state: State,
    /// Whether the question may well be invalid, and must not spoil the answers to others.
    is_doubted: bool,
    /// What the source may call the type, or its element or target.
    type_names: Vec<String>,
    children: Vec<usize>,
    /// The Rust type for which the children were chosen.
    opened_as: Option<&'static Layout>,
}

enum Step {
    /// The type that these words name.
    Root(String),
    /// The parent's member of this name.
    Member(String),
    /// The parent's element or target.
    Inner,
    /// Whether the parent is the same type as the node at this index.
    SameAs(usize),
    /// Whether these words name the parent.
    CalledAs(String),
    /// Whether these words name this sampler or image, about which nothing else can be asked.
    Handle(String, &'static str),
}

enum State {
    Pending,
    Invalid,
    Answered(Vec<u64>),
}

struct Survey<'a> {
    identifiers: &'a Identifiers,
    codes: Codes,
    nodes: Vec<Node>,
    /// The first node that was opened as each Rust type.
    first_nodes: BTreeMap<TypeKey, usize>,
}

impl Node {
    fn answers(&self) -> &[u64] {
        match &self.state {
            State::Answered(answers) => answers,
            State::Pending | State::Invalid => &[],
        }
    }

    fn facts(&self) -> Option<Facts> {
        Facts::read(self.answers())
    }
}

/// The typedef name of the type of the node at `index`.
fn alias(index: usize) -> String {
    format!("devcopy_t{index}")
}

impl Survey<'_> {
    fn add(&mut self, parent: Option<usize>, step: Step, is_doubted: bool) -> usize {
        let index = self.nodes.len();
        self.nodes.push(Node {
            parent,
            step,
            state: State::Pending,
            is_doubted,
            type_names: Vec::new(),
            children: Vec::new(),
            opened_as: None,
        });
        if let Some(parent) = parent {
            self.nodes[parent].children.push(index);
        }
        index
    }
}

/// Compares described types with Rust. The indices are those of the roots.
pub(super) type Compare<'a> = dyn Fn(&mut Types, &[TypeIndex]) -> Result<Rest, Report> + 'a;

impl<E: From<Refusal>> Foreign<'_, E> {
    /// Has the compiler describe `roots` until `compare` is satisfied, and compares the constants
    /// that are then left.
    ///
    /// `preamble` goes before all questions. `log` is that of a failed build, and serves as a hint.
    pub(super) fn survey(
        &self,
        subject: Subject<'_>,
        preamble: &str,
        roots: &[Root],
        log: &str,
        compare: &Compare<'_>,
    ) -> Result<(), E> {
        let preamble = &(self.identifiers.undefine_member_names() + preamble);
        let mut survey = Survey {
            identifiers: self.identifiers,
            codes: Codes::new(),
            nodes: Vec::new(),
            first_nodes: BTreeMap::new(),
        };
        let root_nodes: Vec<_> = roots.iter().map(|root| survey.add_root(root)).collect();
        survey.doubt_missing(log);
        let rest = loop {
            survey.ask(self, preamble)?;
            let mut types = survey.describe();
            let rest =
                compare(&mut types, &root_nodes).map_err(|report| subject.mismatch(report))?;
            if rest.unknown.is_empty() {
                break rest;
            }
            for (index, layout) in rest.unknown {
                survey.open(index, layout);
            }
        };
        self.count_members(&survey, preamble)?
            .map_err(|report| subject.mismatch(report))?;
        self.compare_constants(&rest.enums)?
            .map_err(|report| subject.mismatch(report).into())
    }
}
