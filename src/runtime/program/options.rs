use std::path::PathBuf;

use crate::declare::{Declarations, Dialect};
use crate::layout::Layout;
use crate::runtime::Range;

/// What is settled when a kernel is loaded.
///
/// ```
/// let options = devcopy::Options::new().group([16, 16]).define("TILE", 16);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) dimensions: Option<usize>,
    pub(super) group: Option<Range>,
    pub(super) staged: bool,
    pub(super) defines: Vec<(String, String)>,
    pub(super) includes: Vec<PathBuf>,
    pub(super) assumed_const: Vec<String>,
    pub(super) without_fingerprint: bool,
    /// Whether the source is this crate's. No name of a user's then becomes a macro, and the source
    /// asks for its place in the range only in the kernel's own body.
    pub(crate) generated: bool,
    /// An upper bound on the private memory of one work-item, for a source that is this crate's.
    pub(crate) private_bytes: usize,
    pub(super) packs_tightly: bool,
    pub(super) has_aligned_parameters: bool,
    pub(super) is_ahead_of_time: bool,
    flags: Vec<(Dialect, String)>,
}

impl Options {
    /// One dimension, any group size, and the transport that fits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets ranges have up to `dimensions`: 1, 2 or 3. A fixed group implies as many as it has.
    pub fn dimensions(self, dimensions: usize) -> Self {
        Self {
            dimensions: Some(dimensions),
            ..self
        }
    }

    /// Fixes the size of a group, as in `256` or `[16, 16]`.
    ///
    /// Whole groups then run, so that every work-item reaches every barrier. Where the range ends
    /// inside one, a functor kernel asks `in_range()`, and an existing kernel must test its own
    /// bounds. Without this, exactly the range runs.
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
    pub fn define(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Adds a folder in which `#include` looks.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Passes one option to the compiler of one dialect, such as `-cl-mad-enable` or
    /// `--use_fast_math`.
    pub fn flag(mut self, dialect: Dialect, flag: impl Into<String>) -> Self {
        self.flags.push((dialect, flag.into()));
        self
    }

    /// Accepts an existing kernel's pointer without `const` for the read-only parameter or field
    /// that Rust calls `field`. Whoever vouches for the kernel promises that it does not write
    /// there.
    pub fn assume_const(mut self, field: impl Into<String>) -> Self {
        self.assumed_const.push(field.into());
        self
    }

    /// Accepts a binary that has no fingerprint, after the few checks that the driver allows.
    ///
    /// Whoever vouches for the kernel then also promises that it has the signature and the layouts
    /// that Rust describes. A binary that is seen to have another fingerprint is still refused.
    pub fn without_fingerprint(self) -> Self {
        Self {
            without_fingerprint: true,
            ..self
        }
    }

    /// These options, with what a compiler must know to read `arguments` rightly.
    pub(super) fn for_reading(&self, arguments: &'static Layout) -> Self {
        let packs_tightly = Declarations::new(Dialect::Cuda, &[arguments]).packs_64_bits_tightly();
        let has_aligned_parameters =
            arguments.align > 16 || arguments.fields().any(|field| field.layout.align > 16);
        Self {
            packs_tightly,
            has_aligned_parameters,
            ..self.clone()
        }
    }

    pub(super) fn flags(&self, dialect: Dialect) -> Vec<String> {
        // `-w` would also silence a warning that the checks turn into an error.
        let loud = |flag: &str| {
            flag.split(' ')
                .filter(|word| word.trim() != "-w")
                .collect::<Vec<_>>()
                .join(" ")
        };
        let own = self.flags.iter().filter(|(own, _)| *own == dialect);
        own.map(|(_, flag)| loud(flag))
            .filter(|flag| !flag.trim().is_empty())
            .collect()
    }
}
