//! The cache on disk, which lets a process use the builds and verdicts of earlier processes.
//!
//! | File | Job |
//! |---|---|
//! | `key.rs` | Hashes everything that can change the result of a compilation. |
//! | `entry.rs` | Turns a result into bytes, and back. |
//! | `settings.rs` | Reads the folder and the limit from the environment. |
//! | `store.rs` | Keeps bytes under keys, in files that are whole or absent. |
//! | `trim.rs` | Keeps those files within the limit. |
//! | `folder.rs` | Opens only files that no other user can have written. |
//!
//! No process waits for another. Two that miss at once both build, and the later entry replaces the
//! earlier. Every failure to read or write is a miss, and is not reported.

mod entry;
mod folder;
#[cfg(fuzzing)]
mod fuzzing;
mod key;
mod settings;
mod store;
#[cfg(test)]
mod tests;
mod trim;

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};

use self::entry::{Entry, Verdict};
use self::key::Key;
use self::store::{Draft, Store};
use crate::backend::{BuildReport, Code, Compile, Compiled, Purpose, Reuse, Source};
use crate::check::log::blames_generated_text;
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// The cache's place for the result of one compilation.
pub(super) struct Cached<'c, 's> {
    compiler: &'c dyn Compile,
    reuse: &'c dyn Reuse,
    source: &'s Source<'s>,
    store: Store,
    key: Key,
    was_hit: AtomicBool,
}

impl<'c, 's> Cached<'c, 's> {
    /// Returns `None` if the cache is off, or does not serve this compilation. `inputs` is a digest
    /// of every file that the compiler can read.
    ///
    /// Fails only if a setting in the environment is malformed.
    pub fn new(
        compiler: &'c dyn Compile,
        source: &'s Source<'s>,
        inputs: blake3::Hash,
    ) -> Result<Option<Self>> {
        let store = settings::store(|name| std::env::var_os(name))?;
        Ok(store.and_then(|store| Self::in_store(store, compiler, source, inputs)))
    }

    fn in_store(
        store: Store,
        compiler: &'c dyn Compile,
        source: &'s Source<'s>,
        inputs: blake3::Hash,
    ) -> Option<Self> {
        // A binary that may be shipped to others always comes from the compiler.
        if source.purpose == Purpose::Keep {
            return None;
        }
        let reuse = compiler.reuse()?;
        // A promise changes no code, so safe and `unsafe` loads share their entries.
        let keyed = Source {
            is_vouched_for: false,
            ..*source
        };
        let key = Key::new(&reuse.identity(source)?, &keyed, inputs);
        Some(Self {
            compiler,
            reuse,
            source,
            store,
            key,
            was_hit: AtomicBool::new(false),
        })
    }

    /// Whether [`compile`](Self::compile) has returned a stored result.
    pub fn was_hit(&self) -> bool {
        self.was_hit.load(Ordering::Relaxed)
    }

    /// Does what [`Compile::compile`] does, with the stored result if there is one.
    ///
    /// A new result is stored if `are_inputs_unchanged` says, after the build, that the digest
    /// still holds.
    pub fn compile(&self, are_inputs_unchanged: impl FnOnce() -> bool) -> Result<Compiled<'c>> {
        let bytes = self.store.get(&self.key);
        let entry = bytes.as_deref().and_then(Entry::decode);
        if let Some(result) = entry.and_then(|entry| self.recall(entry)) {
            self.was_hit.store(true, Ordering::Relaxed);
            return result;
        }
        // The file comes first, because a build whose code is to be saved may cost more.
        let Ok(draft) = self.store.draft(&self.key) else {
            return self.compiler.compile(self.source);
        };
        let result = self.compiler.compile(&Source {
            is_cached: true,
            ..*self.source
        });
        if are_inputs_unchanged() {
            self.remember(draft, &result);
        }
        result
    }

    /// The result that `entry` stands for, or `None` if the entry is of no use.
    fn recall(&self, entry: Entry<'_>) -> Option<Result<Compiled<'c>>> {
        let report = match entry.verdict {
            Verdict::Accepted(report) => report.into_owned(),
            Verdict::Rejected {
                device,
                log,
                program,
            } => {
                return Some(Err(Error::Build {
                    kernel: None,
                    device: device.into(),
                    log: log.into(),
                    program: program.into(),
                }));
            }
        };
        let code = if matches!(self.source.purpose, Purpose::Check | Purpose::Describe) {
            Code::None
        } else {
            // SAFETY: the store returns only whole entries that this user has put under this key,
            // and the key covers the source and the compiler's identity.
            unsafe { self.reuse.restore(&entry.binaries, self.source, &report) }.ok()?
        };
        Some(Ok(Compiled { code, report }))
    }

    /// An OpenCL driver that has failed to list a program's kernels seems to list none.
    fn may_lack_kernels(&self, report: &BuildReport) -> bool {
        let is_opencl = self.compiler.dialect() == Dialect::OpenCl;
        is_opencl && self.source.describes && report.kernels.is_empty()
    }

    /// Stores `result`, unless that fails or the result is an error that may not come again.
    ///
    /// The checks learn from errors in their own text, so those are worth keeping. A compiler can
    /// also reject a good source, as when its disk is full.
    fn remember(&self, draft: Draft<'_>, result: &Result<Compiled<'_>>) -> Option<()> {
        let verdict = match result {
            Ok(compiled) if self.may_lack_kernels(&compiled.report) => return None,
            Ok(compiled) => Verdict::Accepted(Cow::Borrowed(&compiled.report)),
            Err(Error::Build {
                device,
                log,
                program,
                ..
            }) if blames_generated_text(log) => Verdict::Rejected {
                device,
                log,
                program,
            },
            Err(_) => return None,
        };
        let binaries = match result {
            Ok(compiled) if self.source.purpose == Purpose::Load => {
                self.reuse.save(&compiled.code, self.source).ok()?
            }
            _ => Vec::new(),
        };
        let binaries = binaries.iter().map(Vec::as_slice).collect();
        draft.publish(&Entry { verdict, binaries }.encode()?).ok()
    }
}
