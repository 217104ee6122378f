//! A hand-written source, together with the means to compile it.
//!
//! The checks put a question to a compiler by appending C to the user's source and building the
//! whole. This layer knows no driver, so its caller supplies the function that builds.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Deref;

use super::declared::Declared;
use super::identifiers::Identifiers;
use super::model::{Description, Parameter};
use super::text::{questions, scope};
use super::{Report, inquiry};
use crate::declare::Dialect;

/// What a compiler or a driver knows about the parameters of a compiled kernel.
#[cfg_attr(
    not(all(feature = "opencl", feature = "cuda")),
    allow(dead_code, reason = "each back end reports only some of these")
)]
#[derive(Clone, Default)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(serde::Serialize, serde::Deserialize)
)]
pub(crate) enum Parameters {
    /// Each parameter as an OpenCL source declares it.
    Declared(Vec<Declared>),
    /// Each parameter, with its type in the [`Description`] of the build.
    Described(Vec<Parameter>),
    /// The size of each parameter, in bytes.
    Sized(Vec<usize>),
    /// Only the number of parameters.
    Counted(usize),
    #[default]
    Unknown,
}

impl Parameters {
    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Declared(all) => Some(all.len()),
            Self::Described(all) => Some(all.len()),
            Self::Sized(all) => Some(all.len()),
            Self::Counted(count) => Some(*count),
            Self::Unknown => None,
        }
    }
}

/// Why the checks do not accept a source or a binary. The runtime turns this into its `Error`.
pub(crate) enum Refusal {
    /// `subject`, such as "the kernel `scale`", differs from what Rust describes.
    Mismatch { subject: String, report: Report },
    /// The source defines no type of this name.
    UnknownType(String),
    /// The source defines no variable of this name.
    UnknownVariable(String),
    /// A name or an option is wrong, and the text says why.
    Invalid(String),
    /// The compiler or the driver cannot answer the question, and the text says why.
    Unsupported(String),
}

/// One build of the source, which makes no code.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    /// The text that follows the source.
    pub after: &'a str,
    /// A C++ expression that names a kernel or a variable.
    pub name: Option<&'a str>,
    /// Whether NVRTC is to describe the types.
    pub describes: bool,
}

/// What a compiler says about a [`Query`] that it has accepted.
#[derive(Default)]
pub(crate) struct Reply {
    /// The symbol for the query's name, if it has one.
    pub symbol: String,
    pub description: Description,
    /// The parameters of the kernel of that symbol, if the query describes.
    pub parameters: Parameters,
}

pub(crate) type Build<'a, E> = dyn Fn(Query<'_>) -> Result<Reply, E> + 'a;

/// The result of a build. The inner error is the log of a compiler that rejected the text. The
/// outer error is any other failure.
pub(crate) type Attempt<T, E> = Result<Result<T, String>, E>;

/// A source that is to be compared with Rust. `E` is the caller's error type.
pub(crate) struct Foreign<'a, E> {
    pub dialect: Dialect,
    pub source: &'a str,
    /// Those of the source and of the user's headers. They are read only when they are needed.
    pub identifiers: &'a dyn Deref<Target = Identifiers>,
    /// The read-only pointers that the source may declare without `const`.
    pub assumed_const: &'a [String],
    pub compile: &'a Build<'a, E>,
    /// Returns the compiler's log if an error means that the compiler rejected the text.
    pub log_of: fn(&E) -> Option<&str>,
    /// Whether an error was made from a [`Refusal::Mismatch`].
    pub is_mismatch: fn(&E) -> bool,
}

impl<E> Foreign<'_, E> {
    /// Builds the source followed by `after`. See [`Query`].
    pub(super) fn ask(
        &self,
        after: &str,
        name: Option<&str>,
        describes: bool,
    ) -> Attempt<Reply, E> {
        match (self.compile)(Query {
            after,
            name,
            describes,
        }) {
            Ok(reply) => Ok(Ok(reply)),
            Err(error) => match (self.log_of)(&error) {
                Some(log) => Ok(Err(log.into())),
                None => Err(error),
            },
        }
    }

    /// Builds the source followed by `after`, and returns the symbol of `name`.
    pub(super) fn attempt(&self, after: &str, name: Option<&str>) -> Attempt<String, E> {
        Ok(self.ask(after, name, false)?.map(|reply| reply.symbol))
    }

    /// Finds out whether the source builds when `after` follows it.
    pub fn build(&self, after: &str) -> Attempt<(), E> {
        Ok(self.attempt(after, None)?.map(drop))
    }

    /// Fails with the compiler's own error if the source does not build with nothing appended.
    pub(super) fn check_builds_alone(&self) -> Result<(), E> {
        let query = Query {
            after: "",
            name: None,
            describes: false,
        };
        (self.compile)(query).map(drop)
    }

    /// The definitions that all assertions and probes need. They go before the first scope.
    pub(super) fn prelude(&self) -> String {
        match self.dialect {
            Dialect::OpenCl => questions(),
            Dialect::Cuda => inquiry::prelude(),
        }
    }

    /// Puts `body` in a scope called `name`, for which the compiler emits no code.
    pub(super) fn scope(&self, name: &str, body: &str) -> String {
        match self.dialect {
            Dialect::OpenCl => scope(self.dialect, name, body),
            Dialect::Cuda => inquiry::scope(name, body),
        }
    }

    /// Makes `body` ready to append to the source.
    pub(super) fn wrap(&self, body: &str) -> String {
        self.prelude() + &self.scope("devcopy_checks", body)
    }
}

impl<E: From<Refusal>> Foreign<'_, E> {
    /// The error for a compiler that has rejected the checks themselves, with this `log`.
    pub(super) fn unanswered(&self, log: &str) -> E {
        if let Err(error) = self.check_builds_alone() {
            return error;
        }
        let errors = log.lines().filter(|line| line.contains("error")).take(3);
        E::from(Refusal::Unsupported(format!(
            "the checks need {}, and do not build after this source:\n{}",
            self.dialect
                .pick("OpenCL C 1.2 or later", "C++11 or later and the flag `-G`"),
            Vec::from_iter(errors).join("\n")
        )))
    }
}
