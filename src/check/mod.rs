//! Asks a compiler about hand-written C, and compares the answers with a Rust type.
//!
//! `confirm.rs` checks a type, `kernel/` a kernel and `variable.rs` a variable. Each has the
//! compiler describe the C types in the terms of `model.rs`, and `compare/` holds that description
//! against Rust. `report.rs` and `cure.rs` turn a difference into a message.
//!
//! - On CUDA the description is DWARF, and `inquiry.rs` asks for what DWARF leaves out.
//! - OpenCL has no such thing, so `survey/` asks about each name that `identifiers/` finds in the
//!   text. The answers come in errors (`reveal.rs`), which some drivers print. So a build with
//!   static assertions goes first, and a type that passes them needs no survey.
//! - On both, `constants/` compares the values of enums.
//!
//! `plan/` writes those static assertions, with `members/` for the members that Rust lacks. They
//! are for OpenCL. `assertions.rs` and `export/` write assertions in either dialect for builds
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

pub use assertions::Assertions;
pub(crate) use assumed::EVERY_POINTER;
pub(crate) use c_type::restore_type_names;
pub(crate) use compare::taken_parameters;
pub(crate) use export::compare_symbol;
pub(crate) use foreign::{Build, Foreign, Parameters, Query, Refusal, Reply};
pub(crate) use identifiers::Identifiers;
#[cfg(feature = "cuda")]
pub use inquiry::probe;
pub(crate) use kernel::{Batch, Confirmed, Expected, Offered};
pub(crate) use report::Report;
pub(crate) use reported::compare_reported;
pub(crate) use text::{questions, scope};
pub(crate) use variable::{ExpectedVariable, UNMANAGED};

use plan::Checks;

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
