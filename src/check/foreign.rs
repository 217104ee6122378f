//! A hand-written source, together with the means to compile it.
//!
//! The checks put a question to a compiler by appending C to the user's source and building the
//! whole. This layer knows no driver, so its caller supplies the function that builds.

use alloc::string::String;
use alloc::vec::Vec;

use super::Report;
use super::declared::Declared;
use crate::declare::Dialect;

/// What a driver knows about the parameters of a compiled kernel.
#[cfg_attr(
    not(all(feature = "opencl", feature = "cuda")),
    allow(dead_code, reason = "each back end reports only some of these")
)]
#[derive(Clone)]
#[cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    derive(serde::Serialize, serde::Deserialize)
)]
pub(crate) enum Parameters {
    /// Each parameter as the source declares it.
    Declared(Vec<Declared>),
    /// The size of each parameter, in bytes.
    Sized(Vec<usize>),
    /// Only the number of parameters.
    Counted(usize),
    Unknown,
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

/// Builds the source with some text appended, and returns the symbol of the named kernel. The
/// symbol is empty if no kernel is named.
pub(crate) type Build<'a, E> = dyn Fn(&str, Option<&str>) -> Result<String, E> + 'a;

/// The result of a build. The inner error is the log of a compiler that rejected the text. The
/// outer error is any other failure.
pub(crate) type Attempt<T, E> = Result<Result<T, String>, E>;

/// A source that is to be compared with Rust. `E` is the caller's error type.
pub(crate) struct Foreign<'a, E> {
    pub dialect: Dialect,
    pub source: &'a str,
    /// The read-only pointers that the source may declare without `const`.
    pub assumed_const: &'a [String],
    pub compile: &'a Build<'a, E>,
    /// Returns the compiler's log if an error means that the compiler rejected the text.
    pub log_of: fn(&E) -> Option<&str>,
}

impl<E> Foreign<'_, E> {
    /// Builds the source followed by `after`, and returns the symbol of `kernel`.
    pub(super) fn attempt(&self, after: &str, kernel: Option<&str>) -> Attempt<String, E> {
        match (self.compile)(after, kernel) {
            Ok(symbol) => Ok(Ok(symbol)),
            Err(error) => match (self.log_of)(&error) {
                Some(log) => Ok(Err(log.into())),
                None => Err(error),
            },
        }
    }

    /// Finds out whether the source builds when `after` follows it.
    pub fn build(&self, after: &str) -> Attempt<(), E> {
        Ok(self.attempt(after, None)?.map(drop))
    }

    /// Fails with the compiler's own error if the source does not build with nothing appended.
    pub(super) fn check_builds_alone(&self) -> Result<(), E> {
        (self.compile)("", None).map(drop)
    }
}
