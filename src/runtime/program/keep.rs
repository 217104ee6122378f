//! Saves each source that compiles, when `DEVCOPY_KEEP_SOURCES` names a folder.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

use crate::backend::{GIVEN_FOLDER, Source, write_headers};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// Does nothing unless the variable is set.
pub(super) fn keep_source(
    dialect: Dialect,
    source: &Source<'_>,
    symbol: Option<&str>,
) -> Result<()> {
    match env::var_os("DEVCOPY_KEEP_SOURCES") {
        Some(folder) if !folder.is_empty() => write(folder.as_ref(), dialect, source, symbol)
            .map_err(|error| Error::io(format!("keep a source in {folder:?}"), error)),
        _ => Ok(()),
    }
}

/// Writes the text to a file that is named by the kernel's symbol, if any, and the text's hash. The
/// flags go to another file beside it, and headers from memory to a folder beside both.
fn write(
    folder: &Path,
    dialect: Dialect,
    source: &Source<'_>,
    symbol: Option<&str>,
) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    (source.text, source.flags, &source.headers.given).hash(&mut hasher);
    // A symbol is an ASCII identifier, which is cut short to fit a file's name.
    let label = symbol.map_or_else(String::new, |symbol| format!("{symbol:.200}-"));
    let path = folder.join(format!("{label}{:016x}", hasher.finish()));

    let mut flags = source.flags.to_vec();
    for include in source.includes {
        flags.push(format!("-I{}", include.display()));
    }
    fs::create_dir_all(folder)?;
    let given = source.headers.given.iter();
    let headers: Vec<_> = given.map(|(name, text)| (name, text.as_bytes())).collect();
    write_headers(&path.with_extension("headers").join(GIVEN_FOLDER), &headers)?;
    fs::write(path.with_extension(dialect.pick("cl", "cu")), source.text)?;
    fs::write(path.with_extension("flags"), flags.join("\n"))
}
