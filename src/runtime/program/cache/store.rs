//! Keeps bytes under keys, in a folder that many processes share.
//!
//! Each entry is one file: a checksum, and then the bytes. The checksum is a hash under the entry's
//! key, so it fails for a damaged file, and also for a whole one under another name. A file is
//! written as a draft and then renamed. It is not flushed to the disk, because the checksum also
//! catches what a power cut leaves.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use blake3::{OUT_LEN, keyed_hash};
use tempfile::NamedTempFile;

use super::folder::{Folder, max_file_bytes};
use super::key::Key;
use super::trim::Ledger;

/// Ends the name of every entry and draft.
const SUFFIX: &str = ".devcopy";

/// Holds no state but its settings, so the folder may be deleted at any time.
#[derive(Clone)]
pub(super) struct Store {
    pub path: PathBuf,
    pub max_bytes: u64,
}

impl Store {
    /// The bytes that were stored under `key`. Counts as a use of the entry.
    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = Folder::open(&self.path).ok()?.read(&file_name(key)).ok()?;
        if file.metadata().ok()?.len() > self.max_bytes {
            return None;
        }
        let mut checksum = [0; OUT_LEN];
        let mut bytes = Vec::new();
        file.read_exact(&mut checksum).ok()?;
        file.read_to_end(&mut bytes).ok()?;
        if keyed_hash(key.0.as_bytes(), &bytes) != checksum {
            return None;
        }
        // An entry on a read-only disk is still good.
        let _ = file.set_modified(SystemTime::now());
        Some(bytes)
    }

    /// Starts an entry for `key`. Fails if the folder cannot be written to, or is not private.
    pub fn draft<'a>(&'a self, key: &'a Key) -> io::Result<Draft<'a>> {
        let ledger = Ledger::open(&Folder::create(&self.path)?)?;
        let file = tempfile::Builder::new()
            .prefix(&format!("{}-", key.0))
            .suffix(SUFFIX)
            .tempfile_in(&self.path)?;
        Ok(Draft {
            store: self,
            key,
            ledger,
            file,
        })
    }
}

/// An entry that no reader can see yet. Dropping it deletes its file.
pub(super) struct Draft<'a> {
    store: &'a Store,
    key: &'a Key,
    ledger: Ledger,
    pub(super) file: NamedTempFile,
}

impl Draft<'_> {
    /// Writes `bytes`, and puts them in the place of any earlier entry. Refuses an entry that would
    /// take more than half of the store.
    pub fn publish(mut self, bytes: &[u8]) -> io::Result<()> {
        let Store { path, max_bytes } = self.store;
        let size = (OUT_LEN + bytes.len()) as u64;
        if size > max_file_bytes().min(max_bytes / 2) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.ledger.add(size)?;
        let checksum = keyed_hash(self.key.0.as_bytes(), bytes);
        self.file.write_all(checksum.as_bytes())?;
        self.file.write_all(bytes)?;
        // The time that a file system gives a write can be too coarse to order it after a use.
        let _ = self.file.as_file().set_modified(SystemTime::now());
        self.file.persist(path.join(file_name(self.key)))?;
        self.ledger.trim_if_due(path, *max_bytes, is_own_name)
    }
}

pub(super) fn file_name(key: &Key) -> String {
    format!("{}{SUFFIX}", key.0)
}

/// Whether `name` is that of an entry, or of a draft, which a process may have left as it died.
fn is_own_name(name: &str) -> bool {
    name.strip_suffix(SUFFIX).is_some_and(|stem| {
        let key = stem.split_once('-').map_or(stem, |(key, _random)| key);
        blake3::Hash::from_hex(key).is_ok()
    })
}
