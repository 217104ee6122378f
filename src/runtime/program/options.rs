//! The choices that a user makes when loading a kernel.

use std::path::PathBuf;
use std::sync::Arc;

use super::headers::GivenHeaders;
use crate::check::{EVERY_POINTER, Expected};
use crate::declare::Dialect;
use crate::error::{Error, Result};
use crate::layout::DeviceCopy;
use crate::layout::c_name::is_identifier;
use crate::runtime::submission::{Range, RangeRule, ReadReports};

/// How a kernel is built and launched: macros, include folders, compiler flags and the size of a
/// group (a block). The options are fixed when the kernel is loaded.
///
/// ```
/// use devcopy::{Context, Dialect, GlobalMut, Options, UnsafeKernel};
///
/// let options = Options::new()
///     .group([4, 2])
///     .define("TILE", 4)
///     .flag(Dialect::Cuda, "--use_fast_math");
/// let source = "DEVCOPY_KERNEL(idle) { DEVCOPY_FUNCTOR(f); float row[TILE]; }";
/// let context = Context::new()?;
/// let idle = UnsafeKernel::<GlobalMut<f32>>::functor_with(&context, source, "idle", &options)?;
/// assert_eq!(idle.attributes().fixed_group, Some([4, 2, 1]));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [existing kernels](crate::manual::existing_kernels).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) dimensions: Option<usize>,
    pub(super) group: Option<Range>,
    pub(super) staged: bool,
    defines: Vec<(String, String)>,
    pub(super) includes: Vec<PathBuf>,
    pub(super) headers: GivenHeaders,
    pub(super) assumed_const: Vec<String>,
    pub(super) without_fingerprint: bool,
    pub(super) kernels: Vec<Expected>,
    pub(super) is_separate: bool,
    pub(super) is_kept_by_context: bool,
    /// Whether this crate wrote the source. Such a source needs no aliases for the user's generic
    /// parameters, and asks for its place in the range only in the kernel's own body.
    pub(crate) generated: bool,
    /// An upper bound on the private memory of one work-item, if this crate wrote the source.
    pub(crate) private_bytes: usize,
    /// How the kernel works out its range, if this crate wrote the source.
    pub(crate) range_rule: Option<Arc<dyn RangeRule>>,
    /// Reads what the kernel reports, if this crate wrote the source and the kernel does report.
    pub(crate) reports: Option<Arc<dyn ReadReports>>,
    flags: Vec<(Dialect, String)>,
}

impl Options {
    /// The defaults: ranges of one dimension, groups of any size, and a functor that is staged only
    /// where that is needed or faster.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets ranges have up to `dimensions` dimensions: 1, 2 or 3. The default is 1, or as many as
    /// a fixed [`group`](Self::group) or the source's `reqd_work_group_size` has.
    pub fn dimensions(self, dimensions: usize) -> Self {
        Self {
            dimensions: Some(dimensions),
            ..self
        }
    }

    /// Fixes the size of a group, as in `256` or `[16, 16]`.
    ///
    /// Whole groups then run, so that every work-item reaches every barrier. Where the range ends
    /// inside a group, a functor kernel must ask `in_range()`, and an existing kernel must test its
    /// own bounds. Without a fixed group, exactly the work-items of the range run.
    pub fn group(self, size: impl Into<Range>) -> Self {
        Self {
            group: Some(size.into()),
            ..self
        }
    }

    /// Stages the functor even if it would fit the device's parameters.
    pub fn staged(self) -> Self {
        Self {
            staged: true,
            ..self
        }
    }

    /// Defines a macro for the source. The value must be one line.
    ///
    /// The name may have a list of parameters, as in `define("SQUARE(x)", "((x) * (x))")`.
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Adds a folder in which `#include` looks.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Gives a header from memory, so that a crate can embed it with `include_str!`.
    ///
    /// These headers act as one folder, which is searched before all others. `name` is a path in
    /// that folder, such as `body.h` or `lib/body.h`. A later header of one name replaces the
    /// earlier.
    ///
    /// Loading fails with [`Error::Invalid`] if `name` is no plain relative path.
    pub fn header(mut self, name: impl Into<String>, text: impl AsRef<str>) -> Self {
        self.headers.insert(name.into(), text.as_ref());
        self
    }

    /// Passes one option to the compiler of one dialect, such as `-cl-mad-enable` or
    /// `--use_fast_math`.
    pub fn flag(mut self, dialect: Dialect, flag: impl Into<String>) -> Self {
        self.flags.push((dialect, flag.into()));
        self
    }

    /// Lets an existing kernel omit `const` on the read-only pointer that Rust calls `field`, which
    /// may be a parameter or a member of one.
    ///
    /// The caller of the `unsafe` load or launch then promises that it does not write through that
    /// pointer.
    pub fn assume_const(mut self, field: impl Into<String>) -> Self {
        self.assumed_const.push(field.into());
        self
    }

    /// Like [`assume_const`](Self::assume_const), for every read-only pointer of the kernel.
    pub fn assume_all_const(self) -> Self {
        self.assume_const(EVERY_POINTER)
    }

    /// Accepts a binary that has no fingerprint, after the few checks that the driver allows.
    ///
    /// The caller of the `unsafe` load or launch then also promises that the kernel has the
    /// signature and the layouts that Rust describes. A binary that is seen to have another
    /// fingerprint is still refused.
    pub fn without_fingerprint(self) -> Self {
        Self {
            without_fingerprint: true,
            ..self
        }
    }

    /// Says beforehand that the kernel `name` will be loaded with the signature `A`, so that one
    /// build serves all the kernels that are named in this way.
    ///
    /// The build instantiates the templates among them together, and they then share the source's
    /// variables. It also checks the structs of them all at once.
    pub fn kernel<A: DeviceCopy>(mut self, name: impl Into<String>) -> Self {
        self.kernels.push(Expected {
            name: name.into(),
            signature: A::LAYOUT,
        });
        self
    }

    /// Makes a [`Program`](crate::Program) of its own, with its own variables, even if the context
    /// already has one for this source or binary.
    pub fn separate(self) -> Self {
        Self {
            is_separate: true,
            ..self
        }
    }

    /// Makes the context keep the code of a functor kernel, so that a second load builds nothing,
    /// and dropping the kernel unloads nothing. The functor's type must have just this one kernel.
    pub(crate) fn kept_by_context(self) -> Self {
        Self {
            is_kept_by_context: true,
            ..self
        }
    }

    /// Whether a kernel with these options can come from a program that was built with `built`.
    /// That is so if they tell the compiler nothing or the same, and ask for no other instance.
    pub(super) fn fits_build_of(&self, built: &Self) -> bool {
        let is_same = |other: &Self| {
            self.defines == other.defines
                && self.includes == other.includes
                && self.flags == other.flags
                && self.headers == other.headers
        };
        (is_same(built) || is_same(&Self::new())) && (built.is_separate || !self.is_separate)
    }

    /// The flags for the compiler of `dialect`.
    ///
    /// `-w` is left out, because it would also silence a warning that the checks turn into an
    /// error.
    pub(super) fn flags(&self, dialect: Dialect) -> Vec<String> {
        let without_w = |flag: &str| {
            let words: Vec<_> = flag.split(' ').filter(|word| word.trim() != "-w").collect();
            words.join(" ")
        };
        self.flags
            .iter()
            .filter(|(wanted, _)| *wanted == dialect)
            .map(|(_, flag)| without_w(flag))
            .filter(|flag| !flag.trim().is_empty())
            .collect()
    }

    /// One `#define` line for each macro. Fails if a macro would spill into the next line.
    pub(super) fn define_lines(&self) -> Result<String> {
        let mut lines = String::new();
        for (name, value) in &self.defines {
            check_macro_name(name)?;
            if !is_one_line(value) {
                return Err(Error::Invalid(format!(
                    "the value of the macro `{name}` must end on its own line"
                )));
            }
            lines += &format!("#define {name} {value}\n");
        }
        Ok(lines)
    }
}

/// Fails unless `name` is a C identifier, with or without a list of parameters.
fn check_macro_name(name: &str) -> Result<()> {
    let Some((identifier, list)) = name.split_once('(') else {
        return check_identifier("macro", name);
    };
    check_identifier("macro", identifier)?;
    let is_list = list.strip_suffix(')').is_some_and(|list| {
        let mut parameters = list.rsplit(',').map(|word| word.trim_matches([' ', '\t']));
        let last = parameters.next().unwrap_or_default();
        let is_empty = last.is_empty() && !list.contains(',');
        let is_variadic = last == "...";
        let last = last.strip_suffix("...").unwrap_or(last);
        (is_empty || is_variadic || is_identifier(last)) && parameters.all(is_identifier)
    });
    if is_list {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{name:?} cannot name a macro: each parameter must be a C identifier, and the last may be \
         `...`"
    )))
}

/// Whether the preprocessor would see the end of a macro's `value` at the line break after it.
fn is_one_line(value: &str) -> bool {
    let has_open_comment = value
        .rsplit_once("/*")
        .is_some_and(|(_, comment)| !comment.contains("*/"));
    // `??/` is the trigraph for a backslash.
    let joins_next_line = value.trim_end().ends_with('\\') || value.trim_end().ends_with("??/");
    !value.contains(['\n', '\r', '\0']) && !joins_next_line && !has_open_comment
}

/// Fails unless `name` is a C identifier. `what` says in the error what is being named, such as a
/// kernel or a macro.
pub(super) fn check_identifier(what: &str, name: &str) -> Result<()> {
    if is_identifier(name) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{name:?} is no C identifier, so it cannot name a {what}"
    )))
}
