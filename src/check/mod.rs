//! Asks a compiler about hand-written C, and compares the answers with a Rust type.
//!
//! A *claim* is a constant expression in C that must be true for the two to match, such as that a
//! member has a certain offset. `confirm.rs` checks a type, and `kernel.rs` a kernel, in these
//! stages:
//!
//! 1. `plan/` lists the claims, as [`Checks`]. For a kernel, `direct.rs` compares the parameters
//!    with the compiler's description of them, which often leaves nothing to ask.
//! 2. `text.rs` writes the claims as static assertions, which are built together with the source.
//! 3. If that build fails, `diagnose.rs` finds the claim that is false. `probe.rs` has the compiler
//!    evaluate the same expressions, and `output.rs` and `findings.rs` read its answers.
//! 4. `report.rs` and `cure.rs` turn that claim into a message.
//!
//! `assertions.rs` exports the assertions for builds outside this crate. `reported.rs` makes the
//! few comparisons that are possible for a binary. `log.rs` splits and orders a compiler's log.

mod assertions;
mod c_type;
mod confirm;
mod cure;
pub(crate) mod declared;
mod diagnose;
mod direct;
mod export;
mod findings;
mod foreign;
#[cfg(fuzzing)]
pub mod fuzzing;
mod guess;
mod kernel;
pub(crate) mod log;
mod members;
pub(crate) mod output;
mod plan;
mod probe;
mod record;
mod report;
mod reported;
pub(crate) mod scan;
mod text;
mod variable;
pub(crate) mod wrapper;

use alloc::string::String;
use alloc::vec::Vec;

pub use assertions::Assertions;
pub(crate) use c_type::restore_type_names;
pub(crate) use export::compare_symbol;
pub(crate) use foreign::{Build, Foreign, Parameters, Refusal};
pub(crate) use kernel::{Batch, Confirmed, Expected};
pub(crate) use report::Report;
pub(crate) use reported::compare_reported;
pub(crate) use text::{questions, scope};
pub(crate) use variable::{ExpectedVariable, UNMANAGED};

use crate::declare::Dialect;
use crate::layout::Layout;
use declared::Declared;
use members::Members;
use record::MemberName;

/// The claims about one type or one kernel. `Display` writes them as assertions.
pub(crate) struct Checks {
    dialect: Dialect,
    /// C declarations that the rows' types and names refer to. They precede the claims.
    preamble: String,
    /// The first group is the type itself, or the parameter list. Every other group comes after
    /// the group that contains it.
    groups: Vec<Group>,
    /// The names of the pointers that may lack `const`, each with whether the plan came across a
    /// read-only pointer of that name.
    assumed_const: Vec<(String, bool)>,
}

/// The claims about a kernel's parameter list, or about one occurrence of a struct.
#[derive(Default)]
struct Group {
    /// The struct's or the signature's name in Rust.
    title: String,
    /// The Rust fields that lead to the struct, each followed by a dot.
    path: String,
    /// A typedef name for the struct's C type, without qualifiers.
    alias: String,
    /// The C text that declares `alias`.
    typedef: String,
    rows: Vec<Row>,
    totals: Vec<Total>,
    /// The claim that the C struct has no members besides the expected ones.
    members: Option<Members>,
}

/// The claims about one field or parameter.
#[derive(Default)]
struct Row {
    name: String,
    /// The member's name in C, if the field is looked up by name.
    member: Option<MemberName>,
    /// The field's offset in Rust. `None` for a parameter.
    offset: Option<usize>,
    size: usize,
    /// The name of the Rust type, for messages.
    rust: String,
    /// `None` unless the field's bytes are sent to the device.
    layout: Option<&'static Layout>,
    /// C text that names the type on the device, if the type can be named.
    c_type: Option<String>,
    /// The stem of the row's typedef names. `{alias}_0` is the C type, `{alias}_1` is its element
    /// or its target, and so on inwards.
    alias: String,
    /// The highest number of such a typedef that the claims use.
    depth: usize,
    /// The declaration of an OpenCL parameter. `c_type` is then the declaration's base type.
    declared: Option<Declared>,
    claims: Vec<Claim>,
    /// The index of the group for the struct that this field is, holds or points to.
    inner: Option<usize>,
}

/// One fact that must be true of the C code.
struct Claim {
    /// A constant expression in C. It is `0` if the claim is known to be false without asking.
    test: String,
    /// What is wrong if the expression is false.
    fault: Fault,
}

impl Claim {
    fn is_refuted(&self) -> bool {
        self.test == "0"
    }
}

/// A number that describes a whole group: a struct's size or alignment, or a count of parameters.
struct Total {
    fault: Fault,
    /// The value in Rust.
    rust: usize,
    /// A constant expression for the value in C.
    device: String,
}

/// What it means when a claim is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    /// The C struct has no member of the field's name.
    Missing,
    /// Another parameter has this one's name.
    Order,
    Type,
    /// A pointer is in the wrong address space.
    Space,
    /// A read-only pointer lacks `const`.
    Const,
    Offset,
    Size,
    Align,
    /// The number of parameters differs.
    Count,
    /// C has a member where Rust has padding, or does not have exactly one member for an ignored
    /// field.
    Members,
}

impl Checks {
    /// Whether a claim about the first group is known to be false without asking the compiler.
    pub fn is_refuted(&self) -> bool {
        self.groups[0]
            .rows
            .iter()
            .flat_map(|row| &row.claims)
            .any(Claim::is_refuted)
    }

    /// The names in `assumed_const` that belong to a read-only pointer.
    fn used_assumptions(&self) -> Vec<String> {
        let used = self.assumed_const.iter().filter(|(_, met)| *met);
        used.map(|(name, _)| name.clone()).collect()
    }

    /// A name in `assumed_const` that belongs to no read-only pointer, if there is one.
    pub fn unused_assumption(&self) -> Option<&str> {
        self.assumed_const
            .iter()
            .find(|(_, met)| !met)
            .map(|(name, _)| name.as_str())
    }
}
