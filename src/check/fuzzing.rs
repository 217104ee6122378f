//! Lets the fuzz targets call the readers of sources, logs and symbols.

use alloc::string::String;
use alloc::vec::Vec;

use super::declared::{Declared, Space, prototype};
use super::scan::{self, Outline};
use super::{Identifiers, compare_symbol, guess, output, reveal};
use crate::declare::entry::{self, Entry};
use crate::declare::signature::all_parameters;
use crate::declare::{Dialect, marker};
use crate::layout::{DeviceCopy, Layout};

/// The private readers, for the fuzz targets. Each file called `fuzzing.rs` adds those of its own
/// module, so that no module has to export them.
#[derive(Debug)]
pub struct Hooks;

impl Hooks {
    /// The prototype that the OpenCL kernel `name` seems to have, if `A` is its signature.
    pub fn guessed_prototype<A: DeviceCopy>(source: &str, name: &str) -> String {
        let outline = Outline::new(source);
        prototype(
            name,
            &guess::opencl_parameters(A::LAYOUT, &outline, name, &[]),
        )
    }

    /// The names that the parameters of the kernel `name` seem to have.
    pub fn parameter_names(source: &str, name: &str) -> Vec<String> {
        guess::parameter_names(&Outline::new(source), name)
    }

    /// The candidates for constants in `source`.
    pub fn constant_names(source: &str) -> Vec<String> {
        let found = |dialect| Identifiers::new(dialect, [source]).constants(|_| true);
        let all = [Dialect::OpenCl, Dialect::Cuda].into_iter().flat_map(found);
        all.map(|constant| constant.name).collect()
    }

    /// The largest number of operators in one expression of `source`.
    pub fn longest_expression(source: &str) -> usize {
        scan::longest_expression(source)
    }

    /// The kernel `source`, after the device code that it calls.
    pub fn with_device_code(functor: &'static Layout, source: &str) -> String {
        let mut entry = Entry {
            dialect: Dialect::OpenCl,
            functor,
            suffix: entry::SUFFIX,
            staged: false,
            dimensions: 1,
            group: None,
            rebuilt: &[],
            aliases: true,
            folds_range: false,
            reports: false,
        };
        entry.link(source).into()
    }

    /// The base of a type that a driver spells as `spelling`.
    pub fn reported_base(spelling: &str) -> String {
        Declared::reported(String::new(), spelling, Space::Global, false).base
    }

    /// Whether `binary` is shorter than its header says.
    pub fn is_cut_short(binary: &[u8]) -> bool {
        output::is_cut_short(binary)
    }

    /// The answers in `log`, if it were that of a probe.
    pub fn logged_answers(log: &str) -> Vec<u64> {
        let answers = reveal::read_answers(log).into_iter().flatten();
        answers.flatten().flatten().collect()
    }

    /// The members that some struct lacks, by Clang's `log`.
    pub fn missing_members(log: &str) -> Vec<&str> {
        reveal::missing_members(log).into_iter().collect()
    }

    /// The marker for the CUDA kernel `symbol`, if `A` is its signature.
    pub fn marker<A: DeviceCopy>(symbol: &str) -> String {
        marker::name(Dialect::Cuda, A::LAYOUT, symbol)
    }

    /// Whether `name` is that of a marker for `symbol`.
    pub fn is_marker_for(name: &str, symbol: &str) -> bool {
        marker::is_for(name, symbol)
    }

    /// Whether the parameters that `symbol` spells can be those of `A`.
    pub fn may_have_signature<A: DeviceCopy>(symbol: &str) -> bool {
        compare_symbol(&all_parameters(A::LAYOUT), symbol).is_ok()
    }
}

#[cfg(feature = "opencl")]
impl Hooks {
    /// `log`, with its errors before its warnings.
    pub fn errors_first(log: &str) -> String {
        super::log::errors_first(log)
    }

    /// Whether the first error in `log` is in generated text.
    pub fn blames_generated_text(log: &str) -> bool {
        super::log::blames_generated_text(log)
    }

    /// `log`, with its places in `file` rewritten as the `#line` directives of `text` ask.
    pub fn renumber(log: &str, file: &str, text: &str) -> String {
        super::log::renumber(log, file, text)
    }
}
