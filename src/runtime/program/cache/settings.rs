//! Reads the cache's folder and its limit from the environment.

use std::ffi::OsString;
use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};

use super::store::Store;
use crate::error::{Error, Result};

const DEFAULT_MIB: u64 = 1024;

/// The entries have a folder to themselves, as the user's folder need not be private or empty.
const SUBFOLDER: &str = "builds";

/// The store that the environment asks for, or `None` if the cache is off. `variable` reads the
/// environment.
pub(super) fn store(variable: impl Fn(&str) -> Option<OsString>) -> Result<Option<Store>> {
    let folder = match variable("DEVCOPY_CACHE_DIR") {
        Some(folder) if folder.is_empty() => return Ok(None),
        Some(folder) => Some(PathBuf::from(folder)),
        None => default_folder(),
    };
    let mib = match variable("DEVCOPY_CACHE_MIB") {
        Some(text) if !text.is_empty() => parse_mib(&text)?,
        _ => DEFAULT_MIB,
    };
    let store = |folder: PathBuf| Store {
        path: folder.join(SUBFOLDER),
        max_bytes: mib.saturating_mul(1 << 20),
    };
    Ok(folder.filter(|_| mib > 0).map(store))
}

/// `None` for a user without a home folder.
fn default_folder() -> Option<PathBuf> {
    let folder = choose_native_strategy().ok()?.cache_dir();
    folder.is_absolute().then(|| folder.join("devcopy"))
}

fn parse_mib(text: &OsString) -> Result<u64> {
    let mib = text.to_str().and_then(|text| text.trim().parse().ok());
    mib.ok_or_else(|| {
        Error::Invalid(format!(
            "`DEVCOPY_CACHE_MIB` is {text:?}, but must be a whole number of MiB, such as \
             {DEFAULT_MIB}"
        ))
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn with(folder: Option<&str>, mib: Option<&str>) -> Result<Option<Store>> {
        store(|name| if name.ends_with("DIR") { folder } else { mib }.map(OsString::from))
    }

    #[test]
    fn the_entries_get_a_subfolder_of_the_default_or_the_named_folder() {
        let default = with(None, None).unwrap().unwrap();
        assert!(default.path.is_absolute() && default.path.ends_with("devcopy/builds"));
        assert_eq!(default.max_bytes, 1 << 30);
        let named = with(Some("/a b"), Some(" 3\r")).unwrap().unwrap();
        assert_eq!(named.path, Path::new("/a b/builds"));
        assert_eq!(named.max_bytes, 3 << 20);
    }

    #[test]
    fn an_empty_folder_or_no_room_turns_the_cache_off() {
        assert!(with(Some(""), None).unwrap().is_none());
        assert!(with(None, Some("0")).unwrap().is_none());
    }

    #[test]
    fn a_limit_that_is_no_number_is_named() {
        for mib in ["1G", "-1", "0.5"] {
            let message = with(None, Some(mib)).err().unwrap().to_string();
            assert!(message.contains("DEVCOPY_CACHE_MIB") && message.contains(mib));
        }
    }
}
