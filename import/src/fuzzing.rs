//! Lets the fuzz targets call the readers of hints, names, logs and stored Rust.

use std::collections::BTreeMap;

use crate::error::Result;
use crate::hints::{Hint, Hints, Place};
use crate::import::Import;
use crate::{bindings, names, tool};

/// The private readers, for the fuzz targets. `read/fuzzing.rs` adds more.
#[derive(Debug)]
pub struct Hooks;

impl Hooks {
    /// The element type that the hints of `import` give to the member `name` of `owner`.
    ///
    /// # Errors
    ///
    /// Fails if any hint is malformed.
    pub fn element(import: &Import, owner: &str, name: &str) -> Result<Option<String>> {
        let owners = &names::spellings(owner);
        let hints = Hints::new(&import.statements)?;
        let value = hints.for_place(Hint::Element, Place { owners, name });
        Ok(value.map(String::from))
    }

    /// The names that a function and a type may get in Rust, if C calls them `path`.
    pub fn rust_names(path: &str) -> [String; 2] {
        let wishes = names::wishes(&names::without_casts(path));
        [names::snake_case, names::camel_case]
            .map(|case| names::Scope::default().take(&wishes, case))
    }

    /// The first error in `log` for each file whose name is `prefix` and a number.
    pub fn blamed_files(log: &str, prefix: &str) -> BTreeMap<usize, String> {
        tool::blamed_files(log, prefix).into_iter().collect()
    }

    /// How the `stored` Rust differs from the `current`.
    pub fn difference(stored: &str, current: &str) -> Option<String> {
        bindings::difference(stored, current)
    }
}
