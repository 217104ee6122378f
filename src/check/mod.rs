//! Asks a compiler about hand-written C, and compares the answers with a Rust type.
//!
//! `confirm.rs` checks a type, `kernel/` a kernel and `variable.rs` a variable. Each has the
//! compiler describe the C types in the terms of `model.rs`, and `compare/` holds that description
//! against Rust. `report.rs` and `cure.rs` turn a difference into a message.
//!
//! - On CUDA the description is DWARF, and `inquiry.rs` asks for what DWARF leaves out.
//! - OpenCL has no such thing, so `survey/` asks about each name that `identifiers/` finds in the
//!   text. The answers come in errors (`reveal.rs`), which some drivers print and none caches. So a
//!   build with static assertions goes first, and a type that passes them needs no survey.
//! - On both, `constants.rs` compares the values of enums.
//!
//! A *claim* is a constant expression in C that must be true for the two sides to match. `plan/`
//! lists the claims as [`Checks`], and `text.rs` writes them as those static assertions.
//! They are for OpenCL. `assertions.rs` and `export/` write assertions in either dialect for builds
//! outside this crate.
//!
//! `reported.rs` makes the few comparisons that are possible for a binary. `log.rs` splits and
//! orders a compiler's log.

mod assertions;
mod assumed;
mod c_type;
mod compare;
mod confirm;
mod constants;
mod cure;
pub(crate) mod declared;
mod export;
mod foreign;
#[cfg(fuzzing)]
pub mod fuzzing;
mod guess;
mod identifiers;
mod inquiry;
mod kernel;
pub(crate) mod log;
mod members;
pub(crate) mod model;
mod names;
pub(crate) mod output;
mod plan;
mod record;
mod report;
mod reported;
mod reveal;
pub(crate) mod scan;
mod survey;
mod text;
mod twin;
mod variable;
pub(crate) mod wrapper;

use alloc::string::String;
use alloc::vec::Vec;

pub use assertions::Assertions;
pub(crate) use assumed::EVERY_POINTER;
pub(crate) use c_type::restore_type_names;
pub(crate) use compare::taken_parameters;
pub(crate) use export::compare_symbol;
pub(crate) use foreign::{Build, Foreign, Parameters, Query, Refusal, Reply};
pub(crate) use identifiers::Identifiers;
pub(crate) use kernel::{Batch, Confirmed, Expected, Offered};
pub(crate) use report::Report;
pub(crate) use reported::compare_reported;
pub(crate) use text::{questions, scope};
pub(crate) use variable::{ExpectedVariable, UNMANAGED};

use crate::layout::Layout;
use members::Members;

/// The claims about one type or one kernel. `Display` writes them as assertions.
pub(crate) struct Checks {
    /// C declarations that the rows' types and names refer to. They precede the claims.
    preamble: String,
    /// The first group has the outermost types. Every other group comes after the group that
    /// contains it.
    groups: Vec<Group>,
    /// The enums among the types.
    enums: Vec<&'static Layout>,
}

/// The claims about the outermost types, or about one occurrence of a struct.
#[derive(Default)]
struct Group {
    /// The struct's or the signature's name in Rust.
    title: String,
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
    /// The field's offset in Rust. `None` for a parameter.
    offset: Option<usize>,
    /// The name of the Rust type, for messages.
    rust: String,
    /// C text that names the type on the device, if the type can be named.
    c_type: Option<String>,
    /// The stem of the row's typedef names. `{alias}_0` is the C type, `{alias}_1` is its element
    /// or its target, and so on inwards.
    alias: String,
    /// The highest number of such a typedef that the claims use.
    depth: usize,
    claims: Vec<Claim>,
}

/// One fact that must be true of the C code.
struct Claim {
    /// A constant expression in C.
    test: String,
    /// What is wrong if the expression is false.
    fault: Fault,
}

/// A struct's size or alignment.
struct Total {
    fault: Fault,
    /// The value in Rust.
    rust: usize,
    /// A constant expression for the value in C.
    device: String,
}

/// How the two sides differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fault {
    /// The C struct has no member of the field's name.
    Missing,
    /// Another parameter has this one's name.
    Order,
    /// The kernel has no parameter of the name that a field states.
    Name,
    /// A field does not suit the bit-fields in its place.
    Bits,
    /// The source does not define a pointer's target.
    Incomplete,
    Type,
    /// A pointer is in the wrong address space.
    Space,
    /// A read-only pointer lacks `const`.
    Const,
    Offset,
    Size,
    Align,
    /// An opaque type has another size in C.
    OpaqueSize {
        rust: usize,
        device: usize,
    },
    /// An opaque type has another alignment in C.
    OpaqueAlign {
        rust: usize,
        device: usize,
    },
    /// The number of parameters differs.
    Count,
    /// C has a member that no field stands for.
    Members,
}

impl Fault {
    /// What messages call the number that differs.
    fn noun(self) -> &'static str {
        match self {
            Self::Align => "alignment",
            Self::Count => "parameter count",
            _ => "size",
        }
    }
}
