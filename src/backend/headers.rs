//! Describes the headers of one source to a compiler, and writes those that a compiler can only
//! take from a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use tempfile::TempDir;

use crate::error::{Error, Result};

/// The name of the folder that holds [`Headers::given`].
pub(crate) const GIVEN_FOLDER: &str = "devcopy-given";

/// Keeps a name like `../../a.h` from finding a file that anybody may have put in `/tmp`.
const NESTING: &str = "_/_/_/_/_/_/_/_";

/// The headers that one source can reach.
#[derive(Debug, Default, Hash)]
#[cfg_attr(
    not(all(feature = "opencl", feature = "cuda")),
    allow(dead_code, reason = "each back end reads only some of these")
)]
pub(crate) struct Headers {
    /// The name and the text of each header that the user has given from memory. They act as a
    /// folder that is searched before all others.
    pub given: Vec<(String, Arc<str>)>,
    /// The user's include folders, with those that flags name.
    pub folders: Vec<PathBuf>,
    /// The user's files, each by the path under which a compiler would open it.
    pub files: Vec<PathBuf>,
    /// Whether one of `files` starts with a byte order mark.
    pub has_byte_order_mark: bool,
    /// The names in [`SystemHeaders::texts`](super::SystemHeaders::texts) that the source can
    /// reach. Each has `true` if an include of that name may also find another header.
    pub system_names: Vec<(&'static str, bool)>,
    /// A word that changes whenever a header does. `None` if the source includes nothing.
    pub stamp: Option<String>,
}

impl Default for &Headers {
    fn default() -> Self {
        static NONE: Headers = Headers {
            given: Vec::new(),
            folders: Vec::new(),
            files: Vec::new(),
            has_byte_order_mark: false,
            system_names: Vec::new(),
            stamp: None,
        };
        &NONE
    }
}

/// A temporary folder of headers, which only this user can read. Dropping it removes the folder.
pub(super) struct HeaderFolder {
    path: PathBuf,
    _root: TempDir,
}

impl HeaderFolder {
    /// Writes each text under its relative path.
    pub fn new(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<Self> {
        let write_below = |parent: &Path| -> io::Result<Self> {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let root = builder.prefix("devcopy-").tempdir_in(parent)?;
            let path = root.path().join(NESTING);
            write_headers(&path, files)?;
            Ok(Self { path, _root: root })
        };
        // A container whose files are all read-only still has the second folder.
        write_below(&env::temp_dir())
            .or_else(|error| write_below("/dev/shm".as_ref()).map_err(|_| error))
            .map_err(|error| Error::io("write headers to a temporary folder", error))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Writes each text under its relative path in `folder`.
pub(crate) fn write_headers(
    folder: &Path,
    files: &[(impl AsRef<Path>, impl AsRef<[u8]>)],
) -> io::Result<()> {
    for (name, text) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}
