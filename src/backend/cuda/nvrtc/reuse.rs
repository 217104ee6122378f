//! Identifies an NVRTC exactly, for the cache on disk.
//!
//! NVRTC reports only its major and minor version, and patch releases differ in their code. So the
//! library is identified by its file.

use std::path::{Path, PathBuf};

use super::NvrtcCompiler;
use super::api::Api;
use crate::backend::cuda::device::driver_version;
use crate::backend::reuse::describe_variables;
use crate::backend::{BuildReport, Code, Reuse, Source};
use crate::error::Result;

/// The starts of the names of the environment variables that NVRTC's parts read.
const VARIABLES: [&str; 4] = ["NVRTC_", "NVVM_", "LIBNVVM_", "EDG_"];

impl Reuse for NvrtcCompiler {
    fn identity(&self, source: &Source<'_>) -> Option<String> {
        let (nvrtc, output) = self.choose(source.purpose).ok()?;
        let file = nvrtc.file_stamp.as_ref()?;
        let version = nvrtc.abilities.version;
        // The driver's version decides whether mended code is PTX or a cubin.
        let driver = driver_version().ok().map(|driver| driver.to_string());
        let variables = describe_variables(&VARIABLES)?;
        Some(format!(
            "NVRTC {version} {file} {output:?} {driver:?} {:?} {variables}",
            self.device
        ))
    }

    fn save(&self, code: &Code<'_>, _source: &Source<'_>) -> Result<Vec<Vec<u8>>> {
        match code {
            Code::Binary(binary) => Ok(vec![binary.clone()]),
            _ => unreachable!("NVRTC makes a binary of whatever is to be loaded"),
        }
    }

    unsafe fn restore(
        &self,
        binaries: &[&[u8]],
        _source: &Source<'_>,
        _report: &BuildReport,
    ) -> Result<Code<'_>> {
        Ok(Code::Binary(binaries[0].to_vec()))
    }
}

/// The real path of the library that has just been opened as `path`.
pub(super) fn library_file(api: &Api, path: &Path) -> Option<PathBuf> {
    let path = if path.is_absolute() {
        path
    } else {
        found_by_loader(api)?
    };
    path.canonicalize().ok()
}

/// The path, the size and the time of a library.
pub(super) fn file_stamp(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    let modified = metadata.modified().ok()?;
    Some(format!("{path:?} {} {modified:?}", metadata.len()))
}

/// The file that holds the functions of `api`.
#[cfg(unix)]
fn found_by_loader(api: &Api) -> Option<&Path> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: the struct holds only pointers, which may be null.
    let mut info: libc::Dl_info = unsafe { std::mem::zeroed() };
    // SAFETY: `dladdr` takes any address, and `info` is valid for a write.
    let status = unsafe { libc::dladdr(api.nvrtcVersion? as *const _, &raw mut info) };
    if status == 0 || info.dli_fname.is_null() {
        return None;
    }
    // SAFETY: the loader's string lives as long as the library, which is never closed.
    let name = unsafe { CStr::from_ptr(info.dli_fname) };
    Some(OsStr::from_bytes(name.to_bytes()).as_ref())
}

/// On Windows the search covers the library path, so a bare name is seldom what finds NVRTC.
#[cfg(not(unix))]
fn found_by_loader(_api: &Api) -> Option<&Path> {
    None
}
