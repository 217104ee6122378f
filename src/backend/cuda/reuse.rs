//! Saves and restores the code for an open CUDA device, for the cache on disk.

use super::Cuda;
use crate::backend::{BuildReport, Code, LoadedProgram, Reuse, Source};
use crate::error::Result;

impl Reuse for Cuda {
    fn identity(&self, source: &Source<'_>) -> Option<String> {
        self.compiler.identity(source)
    }

    fn save(&self, code: &Code<'_>, source: &Source<'_>) -> Result<Vec<Vec<u8>>> {
        self.compiler.save(code, source)
    }

    /// Loads the module at once, so that a refusal by the driver is seen while a build can still
    /// take the binary's place.
    unsafe fn restore(
        &self,
        binaries: &[&[u8]],
        source: &Source<'_>,
        _report: &BuildReport,
    ) -> Result<Code<'_>> {
        // SAFETY: the caller vouches that this is the `Code::Binary` that `save` was given.
        unsafe { LoadedProgram::load(self, binaries[0], source.hazards.packs_tightly) }
            .map(Code::Loaded)
    }
}
