//! The ways in which an import fails.

use std::path::{Path, PathBuf};
use std::{fmt, io};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why an import has failed.
///
/// `Debug` gives the same text as `Display`, so that a build script which returns the error shows
/// a compiler's message line by line.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A source does not compile.
    #[error(
        "{} does not compile with {compiler}:\n{}{}",
        file.display(),
        log.trim_end(),
        include_hint(log)
    )]
    Compile {
        /// The source.
        file: PathBuf,
        /// The name of the compiler.
        compiler: &'static str,
        /// The compiler's messages.
        log: String,
    },
    /// Clang, NVRTC or nvcc is not installed. The text says how to get it.
    #[error("{0}")]
    NoCompiler(String),
    /// A setting is malformed, or applies to nothing.
    #[error("{0}")]
    Invalid(String),
    /// A file that [`Bindings::check`](crate::Bindings::check) has read is absent or out of date.
    #[error("{} {reason}: import it again", file.display())]
    Stale {
        /// The generated file.
        file: PathBuf,
        /// How it differs.
        reason: String,
    },
    /// A file cannot be read or written, or a compiler cannot be started.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried, such as `read`.
        action: &'static str,
        /// The file or the folder.
        path: PathBuf,
        /// The error of the operating system.
        cause: io::Error,
    },
    /// More than one file has failed.
    #[error("{} files have failed:{}", .0.len(), list(.0))]
    Several(Vec<Error>),
}

impl Error {
    /// A function for `map_err`, for a failure to do `action` to `path`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io {
            action,
            path: path.into(),
            cause,
        }
    }

    /// The values of all `results`, or else all their errors. An error that repeats the previous
    /// one, such as a missing compiler, is left out.
    pub(crate) fn collect<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let mut values = Vec::new();
        let mut errors = Vec::new();
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(error) => errors.push(error),
            }
        }
        errors.dedup_by_key(|error| error.to_string());
        match errors.len() {
            0 => Ok(values),
            1 => Err(errors.remove(0)),
            _ => Err(Self::Several(errors)),
        }
    }
}

/// The cure for a missing header, if `log` has the words that Clang, NVRTC or GCC uses for one.
fn include_hint(log: &str) -> &'static str {
    let phrases = ["file not found", "open source file", "No such file"];
    let is_missing =
        |line: &str| line.contains("error") && phrases.iter().any(|it| line.contains(it));
    match log.lines().any(is_missing) {
        true => "\nIf the header is yours, add its folder with `-I DIR` or `Import::include`.",
        false => "",
    }
}

fn list(errors: &[Error]) -> String {
    let texts = errors
        .iter()
        .map(|error| ["\n\n".into(), error.to_string()]);
    texts.flatten().collect()
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
