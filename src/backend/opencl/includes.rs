//! Tells an OpenCL compiler where the headers are.
//!
//! Drivers keep caches of their own, whose keys hold the flags. So the flags must be the same for
//! the same headers, and must differ once a header is edited.

use std::fs::File;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::OpenCl;
use crate::backend::headers::HeaderFolder;
use crate::backend::{GIVEN_FOLDER, Source};
use crate::error::{Error, Result};

/// The flags for one source's headers, and what must exist while the compiler runs.
#[derive(Default)]
pub(super) struct Includes {
    /// Names the headers from memory, and goes before the user's flags, which may name folders too.
    pub first_flag: Option<String>,
    /// These go after the user's flags.
    pub flags: Vec<String>,
    pub aliases: Aliases,
    /// Keeps open the folders that `flags` names by their file descriptors.
    open_folders: Vec<File>,
    /// The headers that were given from memory.
    given: Option<HeaderFolder>,
}

impl Includes {
    pub fn new(driver: &OpenCl, source: &Source<'_>) -> Result<Self> {
        let mut includes = Self::default();
        if !source.headers.given.is_empty() {
            let given = source.headers.given.iter();
            let files: Vec<_> = given
                .map(|(name, text)| (Path::new(GIVEN_FOLDER).join(name), text.as_bytes()))
                .collect();
            let folder = HeaderFolder::new(&files)?;
            // The folder's own name is random.
            let path = includes.alias(&folder.path().join(GIVEN_FOLDER));
            includes.first_flag = Some(flag(&path)?);
            includes.aliases.0.push((path, String::new()));
            includes.given = Some(folder);
        }
        let splits = driver.has_quirk(|quirks| quirks.splits_include_folders);
        for folder in source.include_folders() {
            let name = folder.to_str();
            if name.is_none_or(|name| splits && name.contains(' ')) {
                let path = includes.alias(folder);
                includes.flags.push(flag(&path)?);
                let true_name = folder.join("").display().to_string();
                includes.aliases.0.push((path, true_name));
            } else {
                includes.flags.push(flag(folder)?);
            }
        }
        if let Some(stamp) = &source.headers.stamp {
            includes.flags.push(format!("-DDEVCOPY_HEADERS_{stamp}"));
        }
        Ok(includes)
    }

    /// A plain name for `folder`, or its own name if the system offers no other.
    fn alias(&mut self, folder: &Path) -> PathBuf {
        let Some((path, file)) = open_by_descriptor(folder) else {
            return folder.into();
        };
        self.open_folders.push(file);
        path
    }
}

/// The flag that makes the compiler search `folder`.
fn flag(folder: &Path) -> Result<String> {
    let path = folder.to_string_lossy();
    if path.contains(|letter: char| letter == '"' || letter.is_control()) {
        return Err(Error::Invalid(format!(
            "OpenCL cannot be given the folder {path:?}: its name holds a quote or a control \
             character"
        )));
    }
    let quote = if path.contains(' ') { "\"" } else { "" };
    Ok(format!("-I {quote}{path}{quote}"))
}

/// Each folder that has another name in the flags, with the start of its files' true names.
#[derive(Clone, Default)]
pub(super) struct Aliases(Vec<(PathBuf, String)>);

impl Aliases {
    /// Gives the headers in a compiler's `log` the names that the user knows.
    pub fn undo(&self, mut log: String) -> String {
        for (alias, true_name) in &self.0 {
            log = log.replace(&format!("{}{MAIN_SEPARATOR}", alias.display()), true_name);
        }
        log
    }
}

/// A name for `folder` that is valid while the file stays open. Builds that run one at a time get
/// the same name, in any process.
#[cfg(target_os = "linux")]
fn open_by_descriptor(folder: &Path) -> Option<(PathBuf, File)> {
    use std::os::fd::AsRawFd;

    /// The numbers below this one depend on which other files the process has open.
    const FIRST_DESCRIPTOR: i32 = 500;

    // With a slash at its end, the path cannot open a pipe.
    let opened = File::open(folder.join("")).ok()?;
    let file =
        rustix::io::fcntl_dupfd_cloexec(&opened, FIRST_DESCRIPTOR).map_or(opened, File::from);
    let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    path.is_dir().then_some((path, file))
}

#[cfg(not(target_os = "linux"))]
fn open_by_descriptor(_folder: &Path) -> Option<(PathBuf, File)> {
    None
}
