//! Lets the fuzz targets call the readers of the cache's files and entries.

use std::path::{Path, PathBuf};

use super::entry::{Entry, Verdict};
use super::key::Key;
use super::store::{Store, file_name};
use crate::check::Parameters;
use crate::check::fuzzing::Hooks;
use crate::check::model::{Description, Parameter};

const KEY: Key = Key(blake3::Hash::from_bytes([7; 32]));

fn store(folder: &Path) -> Store {
    Store {
        path: folder.into(),
        max_bytes: 1 << 30,
    }
}

impl Hooks {
    /// Stores `bytes` behind a valid checksum, and returns the path of the file.
    pub fn cache_put(folder: &Path, bytes: &[u8]) -> std::io::Result<PathBuf> {
        store(folder).draft(&KEY)?.publish(bytes)?;
        Ok(folder.join(file_name(&KEY)))
    }

    /// The bytes that [`cache_put`](Self::cache_put) has stored, unless the file is refused.
    pub fn cache_get(folder: &Path) -> Option<Vec<u8>> {
        store(folder).get(&KEY)
    }

    /// The entry that `bytes` decode to, encoded again.
    pub fn recode_entry(bytes: &[u8]) -> Option<Vec<u8>> {
        Entry::decode(bytes)?.encode()
    }

    /// The types in the entry that `bytes` decode to, and the parameters and tiles of its kernels.
    pub fn entry_types(bytes: &[u8]) -> Option<(Description, Vec<Parameter>)> {
        let Verdict::Accepted(report) = Entry::decode(bytes)?.verdict else {
            return None;
        };
        let report = report.into_owned();
        let mut all = Vec::new();
        for kernel in report.kernels {
            all.extend(kernel.tiles);
            if let Parameters::Described(parameters) = kernel.parameters {
                all.extend(parameters);
            }
        }
        Some((report.description, all))
    }
}
