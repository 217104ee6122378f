//! The part of a [`Driver`](super::Driver) that makes programs.

use std::ffi::CString;
use std::path::{Path, PathBuf};

use super::RawProgram;
use crate::declare::signature::Declared;
use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Source<'a> {
    pub text: &'a str,
    pub includes: &'a [PathBuf],
    pub flags: &'a [String],
    /// Whether it may read a 64-bit number that is packed to 1 or 2 bytes. NVIDIA's assembler puts
    /// the pieces of one together wrongly, at any level of optimisation but 0.
    pub packs_tightly: bool,
    /// Whether a kernel may take a value that is aligned to more than 16 bytes.
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "only PoCL misplaces those")
    )]
    pub has_aligned_parameters: bool,
    /// Whether the result is kept as a binary, which another driver may load.
    #[cfg_attr(
        not(feature = "cuda"),
        expect(dead_code, reason = "only NVRTC builds for other drivers")
    )]
    pub is_ahead_of_time: bool,
}

impl Source<'_> {
    /// The include folders, with `.` for an empty path. A bare `-I` would take the next option for
    /// its folder.
    pub fn include_folders(&self) -> impl Iterator<Item = &Path> {
        self.includes.iter().map(|path| {
            if path.as_os_str().is_empty() {
                Path::new(".")
            } else {
                path
            }
        })
    }
}

/// `text` as the C string that a compiler takes.
pub(super) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Invalid("a build option holds a NUL".into()))
}

/// What NVRTC made of a source.
pub(crate) struct Module {
    /// A cubin, or PTX that ends in a NUL.
    pub binary: Vec<u8>,
    /// The symbol of each C++ name that was asked for.
    pub symbols: Vec<String>,
}

/// What a driver knows about the parameters of a kernel that is built.
#[cfg_attr(
    not(all(feature = "opencl", feature = "cuda")),
    expect(dead_code, reason = "each has its own")
)]
pub(crate) enum Parameters {
    /// How the source declares them.
    Declared(Vec<Declared>),
    /// The offset and size of each.
    Placed(Vec<(usize, usize)>),
    /// Only how many there are.
    Counted(usize),
    Unknown,
}

/// Compiles CUDA C++ for compute capability `architecture`. That takes no GPU.
///
/// `names` are C++ names of kernels or device variables. Templates among them are instantiated.
pub(crate) fn compile_cuda(
    source: &Source<'_>,
    architecture: usize,
    device: &str,
    names: &[&str],
) -> Result<Module> {
    #[cfg(feature = "cuda")]
    return super::cuda::nvrtc::compile_names(source, architecture, device, names);
    #[cfg(not(feature = "cuda"))]
    {
        let _ = (source, architecture, device, names);
        Err(crate::Error::Unsupported(
            "compiling CUDA needs this crate's `cuda` feature".into(),
        ))
    }
}

/// # Safety
///
/// Destroying a program does not disturb launches that are queued.
pub(crate) unsafe trait Programs {
    fn build(&self, source: &Source<'_>) -> Result<RawProgram>;
    /// `binary` is all that a compiler wrote. Drivers follow the offsets in it unchecked.
    /// `packs_tightly` is as in a [`Source`].
    unsafe fn load(&self, binary: &[u8], packs_tightly: bool) -> Result<RawProgram>;
    /// What [`load`](Self::load) takes, for the first device. Only OpenCL gives it back.
    unsafe fn binary(&self, program: RawProgram) -> Result<Vec<u8>>;
    /// Its kernels are destroyed.
    unsafe fn destroy_program(&self, program: RawProgram);
    /// Empty if the driver cannot tell.
    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String>;
    /// `None` if the program has no such kernel.
    unsafe fn parameters(&self, program: RawProgram, symbol: &str) -> Result<Option<Parameters>>;
}
