//! Gives devcopy and the drivers empty caches.

use std::path::PathBuf;

use tempfile::TempDir;

use devcopy_bench::Result;

/// The variables that name a cache's folder: devcopy's, PoCL's, NVIDIA's (for CUDA, NVRTC and
/// OpenCL), Mesa's, and that of Intel's GPU driver. Intel's CPU runtime has no cache.
const VARIABLES: [&str; 5] = [
    "DEVCOPY_CACHE_DIR",
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "NEO_CACHE_DIR",
];

/// A set of cache folders, which start empty and are deleted on drop.
pub struct Caches(TempDir);

impl Caches {
    pub fn new() -> Result<Self> {
        let caches = Self(TempDir::new()?);
        for (_, folder) in caches.variables() {
            std::fs::create_dir(folder)?;
        }
        Ok(caches)
    }

    /// The environment that makes a process use these folders.
    pub fn variables(&self) -> [(&'static str, PathBuf); 5] {
        VARIABLES.map(|name| (name, self.0.path().join(name)))
    }
}
