//! Tells an OpenCL compiler where the headers are.

use std::fs::File;
use std::path::Path;

use super::{OpenCl, pocl};
use crate::error::{Error, Result};

/// The `-I` flag for `folder`, and the file that must stay open during the build, if there is one.
pub(super) fn include_flag(driver: &OpenCl, folder: &Path) -> Result<(String, Option<File>)> {
    let path = folder.to_string_lossy();
    if path.contains(|letter: char| letter == '"' || letter.is_control()) {
        return Err(Error::Invalid(format!(
            "OpenCL cannot be given the folder {path:?}: its name holds a quote or a control \
             character"
        )));
    }
    if !path.contains(' ') {
        return Ok((format!("-I {path}"), None));
    }
    if driver.has_quirk(|quirks| quirks.splits_include_folders)
        && let Some((alias, file)) = pocl::alias(folder)
    {
        return Ok((format!("-I {}", alias.display()), Some(file)));
    }
    Ok((format!("-I \"{path}\""), None))
}
