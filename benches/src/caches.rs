//! Measures in child processes, in which devcopy and the drivers start with empty caches.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::Result;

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
#[derive(Debug)]
pub struct Caches(TempDir);

impl Caches {
    /// Makes the folders, below the system's temporary folder.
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

/// Runs a child process that prints the seconds that it has measured, and returns that number.
pub fn child_seconds(command: &mut Command) -> Result<f64> {
    let output = command.output()?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        let arguments: Vec<_> = command.get_args().collect();
        return Err(format!("{arguments:?} ended with {}:\n{message}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}
