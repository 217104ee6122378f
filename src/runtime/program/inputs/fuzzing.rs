//! Lets the fuzz targets call the scanners of includes and flags. No file is opened.

use std::path::PathBuf;

use super::directives::Directives;
use super::flags::Flags;
use super::macros::Macros;
use crate::check::fuzzing::Hooks;

impl Hooks {
    /// The names of the headers that `text` may include, or `None` if they cannot be told.
    pub fn included_names(text: &str) -> Option<Vec<String>> {
        let mut found = Directives::scan(text);
        let mut macros = Macros::default();
        macros.add(&found.definitions);
        for operand in &found.computed {
            found.headers.extend(macros.expand(operand)?);
        }
        let names = found.headers.into_iter().map(|header| header.name);
        (!found.is_obscure).then(|| names.collect())
    }

    /// The include folders that `flags` name, and the lines that define their macros.
    pub fn folders_and_macros(flags: &[String]) -> (Vec<PathBuf>, String) {
        let mut found = Flags::default();
        found.add(flags);
        (found.folders, found.defines)
    }
}
