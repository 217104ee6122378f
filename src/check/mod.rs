//! What must be true of hand-written C for it to match a Rust type, as questions to its compiler.
//!
//! Each claim is a constant expression. Asserted, the claims cost a source that matches no second
//! build. After a failure the same expressions are evaluated, to find the one that is false.

mod assertions;
mod c_type;
mod confirm;
mod cure;
pub(crate) mod declared;
mod diagnose;
mod foreign;
#[cfg(fuzzing)]
pub mod fuzzing;
mod guess;
mod members;
pub(crate) mod output;
mod plan;
mod probe;
mod record;
mod report;
mod reported;
pub(crate) mod scan;
mod text;
pub(crate) mod wrapper;

use alloc::string::String;
use alloc::vec::Vec;

pub use assertions::Assertions;
pub(crate) use confirm::Confirmed;
pub(crate) use foreign::{Compiled, Foreign, Parameters, Refusal};
pub(crate) use report::Report;
pub(crate) use reported::compare_reported;
pub(crate) use text::{questions, scope};

use crate::declare::Dialect;
use crate::layout::Layout;
use declared::Declared;
use members::Members;
use record::MemberName;

/// The claims about one type or one kernel. `Display` asserts them, after the source.
pub(crate) struct Checks {
    dialect: Dialect,
    /// What the rows take their types and names from.
    preamble: String,
    /// The first holds the type or the parameters. Each other comes after the one that holds it.
    groups: Vec<Group>,
    /// The names of the pointers that may lack `const`, and whether each was met.
    assumed_const: Vec<(String, bool)>,
}

/// One struct in one place, or a list of parameters.
#[derive(Default)]
struct Group {
    /// What Rust calls it.
    title: String,
    /// The fields that lead to it, each followed by a dot.
    path: String,
    /// Its C type, without qualifiers.
    alias: String,
    /// Declares the alias.
    typedef: String,
    rows: Vec<Row>,
    totals: Vec<Total>,
    members: Option<Members>,
}

/// One field or parameter.
#[derive(Default)]
struct Row {
    name: String,
    /// Its name in C, if it is found by one.
    member: Option<MemberName>,
    /// Where it lies, if it is a field.
    offset: Option<usize>,
    size: usize,
    rust: String,
    /// `None` unless its bytes are sent.
    layout: Option<&'static Layout>,
    /// Its C type, if that can be named.
    c_type: Option<String>,
    /// Its C type is called this and `_0`. What that holds or points to ends in `_1`, and so on.
    alias: String,
    /// The last of those that the claims use.
    depth: usize,
    /// For an OpenCL parameter. `c_type` is then its base.
    declared: Option<Declared>,
    claims: Vec<Claim>,
    /// The group for the struct that it is, holds or points to.
    inner: Option<usize>,
}

struct Claim {
    test: String,
    fault: Fault,
}

/// A number of a group as a whole.
struct Total {
    fault: Fault,
    rust: usize,
    device: String,
}

/// What it means when a claim is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    Missing,
    /// Another parameter has this one's name.
    Order,
    Type,
    Space,
    Const,
    Offset,
    Size,
    Align,
    Count,
    /// C has a member in Rust's padding, or not exactly one for an ignored field.
    Members,
}

impl Checks {
    /// Whether a claim is false whatever the compiler says.
    pub fn is_refuted(&self) -> bool {
        self.groups[0]
            .rows
            .iter()
            .flat_map(|row| &row.claims)
            .any(|claim| claim.test == "0")
    }

    /// A name that was to be assumed `const`, and is that of no read-only pointer.
    pub fn unused_assumption(&self) -> Option<&str> {
        self.assumed_const
            .iter()
            .find(|(_, met)| !met)
            .map(|(name, _)| name.as_str())
    }
}
