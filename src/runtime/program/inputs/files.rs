//! Reads and scans files, and remembers each for as long as its metadata proves it unchanged.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, SystemTime};

use super::directives::Directives;
use crate::backend::lock;

/// The largest file that is read.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The most files that are remembered. All are forgotten when there are more.
const MAX_REMEMBERED: usize = 1 << 14;

/// A file that changed less than this long ago is read again at each look. A second edit within one
/// tick of the file system's clock leaves the metadata as it was, and that clock may be a server's.
const SETTLING_TIME: Duration = Duration::from_secs(60);

static REMEMBERED: LazyLock<Mutex<HashMap<PathBuf, Arc<File>>>> = LazyLock::new(Mutex::default);

/// What lay at a path when it was looked at. Folders do not count, as compilers skip them.
#[derive(Debug)]
pub(super) struct File {
    version: Version,
    /// Whether any later edit must change `version`.
    is_settled: bool,
    /// The hash of the content, or of `version` for a file that cannot be read.
    pub hash: blake3::Hash,
    pub is_readable: bool,
    pub has_byte_order_mark: bool,
    pub directives: Directives,
}

impl File {
    /// The file that is at `path` now.
    pub fn at(path: &Path) -> Option<Arc<Self>> {
        let metadata = fs::metadata(path).ok().filter(|found| !found.is_dir())?;
        if let Some(known) = Self::remembered(path).filter(|known| known.is_proved_by(&metadata)) {
            return Some(known);
        }
        let file = Arc::new(Self::read(path, &metadata));
        let mut remembered = lock(&REMEMBERED);
        if remembered.len() >= MAX_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(path.into(), file.clone());
        Some(file)
    }

    /// The file that was last seen at `path`.
    pub fn remembered(path: &Path) -> Option<Arc<Self>> {
        lock(&REMEMBERED).get(path).cloned()
    }

    /// Whether `path` still has this file's content.
    pub fn is_still_at(&self, path: &Path) -> bool {
        let Ok(metadata) = fs::metadata(path) else {
            return false;
        };
        self.is_proved_by(&metadata)
            || content(path, &metadata).is_some_and(|bytes| blake3::hash(&bytes) == self.hash)
            || Self::at(path).is_some_and(|file| file.hash == self.hash)
    }

    pub fn forget_all() {
        lock(&REMEMBERED).clear();
    }

    fn is_proved_by(&self, metadata: &Metadata) -> bool {
        self.is_settled && self.version == Version::of(metadata)
    }

    fn read(path: &Path, metadata: &Metadata) -> Self {
        let version = Version::of(metadata);
        let age = version.changed.and_then(|time| time.elapsed().ok());
        let Some(bytes) = content(path, metadata) else {
            return Self {
                version,
                is_settled: false,
                is_readable: false,
                has_byte_order_mark: false,
                hash: blake3::hash(format!("\0{version:?}").as_bytes()),
                directives: Directives {
                    is_volatile: true,
                    ..Directives::default()
                },
            };
        };
        Self {
            version,
            // The files of `/proc` and its like state no length, and change unseen.
            is_settled: age > Some(SETTLING_TIME) && bytes.len() as u64 == version.len,
            hash: blake3::hash(&bytes),
            is_readable: true,
            has_byte_order_mark: bytes.starts_with("\u{feff}".as_bytes()),
            directives: match str::from_utf8(&bytes) {
                Ok(text) => Directives::scan(text),
                Err(_) => Directives::scan(&String::from_utf8_lossy(&bytes)),
            },
        }
    }
}

/// The bytes of a regular file that is not too large. A pipe or a device is never opened.
pub(super) fn content(path: &Path, metadata: &Metadata) -> Option<Vec<u8>> {
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return None;
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    let file = fs::File::open(path).ok()?;
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 <= MAX_FILE_BYTES).then_some(bytes)
}

/// Tells whether two paths lead to one folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum FolderId {
    Path(PathBuf),
    /// The device and the inode. A relative path has no real path if the working directory has been
    /// deleted, or lies in a folder that the user may not search.
    Inode(u64, u64),
}

impl FolderId {
    /// The folder at `path`, if there is one. An empty path is the working directory.
    pub fn at(path: &Path) -> Option<Self> {
        let path = Path::new(".").join(path);
        let metadata = fs::metadata(&path).ok().filter(Metadata::is_dir)?;
        let (device, inode) = Version::of(&metadata).identity;
        match path.canonicalize() {
            Ok(real) => Some(Self::Path(real)),
            Err(_) if cfg!(unix) => Some(Self::Inode(device, inode)),
            Err(_) => Some(Self::Path(std::path::absolute(&path).unwrap_or(path))),
        }
    }
}

/// The metadata that an edit or a replacement of a file changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Version {
    len: u64,
    modified: Option<SystemTime>,
    /// The time of the last change. On Unix no program can set it back.
    changed: Option<SystemTime>,
    /// The device and the inode, on Unix.
    identity: (u64, u64),
}

impl Version {
    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;

        let since_epoch = Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
        let modified = metadata.modified().ok();
        Self {
            len: metadata.len(),
            modified,
            changed: SystemTime::UNIX_EPOCH.checked_add(since_epoch),
            identity: (metadata.dev(), metadata.ino()),
        }
    }

    /// Other systems keep no time that is safe from tools which copy a file with its date. So no
    /// file ever settles there.
    #[cfg(not(unix))]
    fn of(metadata: &Metadata) -> Self {
        Self {
            len: metadata.len(),
            modified: metadata.modified().ok(),
            changed: None,
            identity: (0, 0),
        }
    }
}
