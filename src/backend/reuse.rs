//! What a compiler offers so that its results can be used again by another process.

use std::env;
use std::ffi::OsString;
use std::sync::LazyLock;

use super::{BuildReport, Code, Source};
use crate::error::Result;

/// The part of a compiler that the cache on disk needs.
pub(crate) trait Reuse: Sync {
    /// A text that changes whenever the compiler may make something else of the same `source`: the
    /// compiler's exact release, its targets and its environment variables.
    ///
    /// `None` if that cannot be told, in which case nothing is cached.
    fn identity(&self, source: &Source<'_>) -> Option<String>;

    /// One binary for each device, from which [`restore`](Self::restore) makes `code` again. This
    /// compiler has made `code` from `source`.
    ///
    /// The list is empty if the code is left to the driver's own cache.
    fn save(&self, code: &Code<'_>, source: &Source<'_>) -> Result<Vec<Vec<u8>>>;

    /// Makes the code for `source` again, without the work that went into its `report`. Fails if
    /// the driver refuses the `binaries`.
    ///
    /// # Safety
    ///
    /// `binaries` are what [`save`](Self::save) returned for an equal source, on a compiler of the
    /// same [`identity`](Self::identity).
    unsafe fn restore(
        &self,
        binaries: &[&[u8]],
        source: &Source<'_>,
        report: &BuildReport,
    ) -> Result<Code<'_>>;
}

/// Environment variables, as names and values.
type Variables = Vec<(OsString, OsString)>;

/// The environment when the first driver was started. A driver may read a variable only once.
static FIRST_ENVIRONMENT: LazyLock<Variables> = LazyLock::new(|| env::vars_os().collect());

/// Must be called before a driver starts.
pub(super) fn note_environment() {
    LazyLock::force(&FIRST_ENVIRONMENT);
}

/// Lists the environment variables whose names start with one of `prefixes`, both as they were when
/// the first driver started and as they are now.
///
/// Returns `None` if one of them makes the compiler read files, which no key would cover.
pub(super) fn describe_variables(prefixes: &[&str]) -> Option<String> {
    let first = select(FIRST_ENVIRONMENT.iter().cloned(), prefixes)?;
    let current = select(env::vars_os(), prefixes)?;
    Some(format!("{first:?} {current:?}"))
}

fn select(all: impl Iterator<Item = (OsString, OsString)>, prefixes: &[&str]) -> Option<Variables> {
    let is_selected = |(name, _): &(OsString, OsString)| {
        let name = name.as_encoded_bytes();
        prefixes
            .iter()
            .any(|prefix| name.starts_with(prefix.as_bytes()))
    };
    let mut selected: Variables = all.filter(is_selected).collect();
    selected.sort();
    let mut values = selected.iter().map(|(_, value)| value.to_string_lossy());
    (!values.any(|value| names_files(&value))).then_some(selected)
}

/// Whether `flags` name an include folder, a header or a file of further flags.
fn names_files(flags: &str) -> bool {
    const STARTS: [&str; 6] = ["-I", "-i", "--include", "--pre-include", "-Wp,", "@"];
    flags
        .split(|letter: char| letter.is_whitespace() || "\"'".contains(letter))
        .any(|word| STARTS.iter().any(|start| word.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::{Variables, select};

    fn selected(all: &[(&str, &str)]) -> Option<Variables> {
        let all = all.iter().map(|(name, value)| (name.into(), value.into()));
        select(all, &["POCL_"])
    }

    #[test]
    fn only_the_compilers_variables_count_and_their_order_does_not() {
        let one = selected(&[("POCL_A", "1"), ("CFLAGS", "-I."), ("POCL_B", "-DX")]);
        assert_eq!(one, selected(&[("POCL_B", "-DX"), ("POCL_A", "1")]));
        assert_ne!(one, selected(&[("POCL_B", "-DY"), ("POCL_A", "1")]));
    }

    #[test]
    fn a_variable_that_names_files_rules_the_cache_out() {
        for flags in ["-I.", "-DX -include x.h", "'--pre-include=x.h'", "@flags"] {
            assert_eq!(selected(&[("POCL_A", flags)]), None, "{flags}");
        }
    }
}
