//! Lets the fuzz targets call the private functions that read sources, logs and binaries.

#![allow(
    missing_docs,
    reason = "each function only forwards to a documented one"
)]

use alloc::string::String;
use alloc::vec::Vec;

use super::declared::{Declared, Space, prototype};
use super::scan::Outline;
use super::{Identifiers, guess, output, reveal};
use crate::declare::Dialect;
use crate::layout::DeviceCopy;

pub fn guessed_prototype<A: DeviceCopy>(source: &str, name: &str) -> String {
    prototype(
        name,
        &guess::opencl_parameters(A::LAYOUT, &Outline::new(source), name, &[]),
    )
}

pub fn parameter_names(source: &str, name: &str) -> Vec<String> {
    guess::parameter_names(&Outline::new(source), name)
}

pub fn reported_base(spelling: &str) -> String {
    Declared::reported(String::new(), spelling, Space::Global, false).base
}

pub fn is_cut_short(binary: &[u8]) -> bool {
    output::is_cut_short(binary)
}

/// The answers in `log`, if it were that of a probe.
pub fn logged_answers(log: &str) -> Vec<u64> {
    let answers = reveal::read_answers(log).into_iter().flatten();
    answers.flatten().flatten().collect()
}

/// The candidates for constants in `source`.
pub fn constant_names(source: &str) -> Vec<String> {
    let found = |dialect| Identifiers::new(dialect, [source]).constants(|_| true);
    let all = [Dialect::OpenCl, Dialect::Cuda].into_iter().flat_map(found);
    all.map(|constant| constant.name).collect()
}

pub fn errors_first(log: &str) -> String {
    super::log::errors_first(log)
}
