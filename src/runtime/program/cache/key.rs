//! The name of an entry: a hash of everything that can change the result of a compilation.

use std::hash::{Hash, Hasher};

use crate::backend::Source;

/// This crate's version and a hash of its source, from the build script. The crate adds flags,
/// mends code and writes reports, so an entry is only good for the crate that stored it.
const CRATE: (&str, &str) = (env!("CARGO_PKG_VERSION"), env!("DEVCOPY_SOURCE_HASH"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(pub blake3::Hash);

impl Key {
    /// `compiler` is the compiler's identity, and `inputs` the digest of the files it can read.
    pub fn new(compiler: &str, source: &Source<'_>, inputs: blake3::Hash) -> Self {
        let mut hasher = Blake3(blake3::Hasher::new());
        (CRATE, compiler, source, inputs.as_bytes()).hash(&mut hasher);
        Self(hasher.0.finalize())
    }
}

/// Gives BLAKE3 the bytes of a derived [`Hash`], so that a new field of [`Source`] cannot be left
/// out of the key. The standard library ends each string and counts each slice, so values that
/// differ give different bytes.
struct Blake3(blake3::Hasher);

impl Hasher for Blake3 {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        bytemuck::pod_read_unaligned(&self.0.finalize().as_bytes()[..8])
    }
}
