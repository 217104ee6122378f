//! Keeps the store within its limit, without a lock and with few scans of the folder.
//!
//! A trim deletes the least recently used entries until an eighth of the limit is free. The next
//! trim is due when that eighth has been written. To count it, each writer appends one byte to a
//! ledger for each block of its entry, so the ledger's length is the count. Appending is atomic,
//! and a ledger has no content that could be damaged.
//!
//! The store therefore exceeds its limit only by the entries that are being written at the moment.

use std::cmp::Reverse;
use std::fs::{self, DirEntry, File};
use std::io::{self, Write};
use std::path::Path;

use super::folder::{Folder, max_file_bytes};

const LEDGER: &str = "written.devcopy";

/// A file takes a whole number of blocks on the disk.
const BLOCK_BYTES: u64 = 4096;

/// Counts the blocks that have been written since the last trim.
pub(super) struct Ledger(File);

impl Ledger {
    pub fn open(folder: &Folder) -> io::Result<Self> {
        folder.append(LEDGER).map(Self)
    }

    /// Counts a file of `size` bytes that is about to be written.
    pub fn add(&mut self, size: u64) -> io::Result<()> {
        let blocks = size.div_ceil(BLOCK_BYTES);
        if self.0.metadata()?.len() + blocks > max_file_bytes() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write_all(&vec![0; blocks as usize])
    }

    /// Deletes only plain files, directly in `folder`, whose names `is_own` accepts.
    pub fn trim_if_due(
        &self,
        folder: &Path,
        max_bytes: u64,
        is_own: fn(&str) -> bool,
    ) -> io::Result<()> {
        let spare_bytes = max_bytes / 8;
        if self.0.metadata()?.len() <= spare_bytes / BLOCK_BYTES {
            return Ok(());
        }
        // The count restarts before the scan, so that one of the two sees each later entry.
        self.0.set_len(0)?;
        let describe = |entry: DirEntry| {
            entry.file_name().to_str().filter(|name| is_own(name))?;
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let entries = fs::read_dir(folder)?.flatten();
        let mut files: Vec<_> = entries.filter_map(describe).collect();
        files.sort_unstable_by_key(|&(last_use, ..)| Reverse(last_use));

        let mut total_bytes = 0_u64;
        for (_, size, path) in files {
            total_bytes = total_bytes.saturating_add(size.max(1).next_multiple_of(BLOCK_BYTES));
            if total_bytes > max_bytes - spare_bytes {
                // Another process may have deleted the file first.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
