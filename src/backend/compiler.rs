//! The one trait through which every source is compiled.
//!
//! An open [`Driver`](super::Driver) implements [`Compile`], and so does NVRTC on its own, which
//! needs no GPU. Loading a kernel and building one ahead of time therefore run the same code.

use std::ffi::CString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Hazards, Headers, LoadedProgram, Reuse, Variables};
use crate::check::Parameters;
use crate::check::model::{Description, Parameter};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// A device compiler. Any number of threads may call it at once.
pub(crate) trait Compile: Send + Sync {
    /// The language that the compiler takes.
    fn dialect(&self) -> Dialect;

    /// Compiles `source`.
    ///
    /// Returns [`Error::Build`] if the compiler rejects the text or the flags.
    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>>;

    /// The headers that the compiler finds with no help from the user.
    fn system_headers(&self) -> SystemHeaders {
        SystemHeaders::default()
    }

    /// What the cache on disk needs of the compiler. Without it, nothing is cached.
    fn reuse(&self) -> Option<&dyn Reuse> {
        None
    }
}

/// The headers that come with a compiler. The lists are fixed for the life of the process.
#[derive(Clone, Copy, Default)]
pub(crate) struct SystemHeaders {
    /// The folders that are searched after the user's.
    pub folders: &'static [PathBuf],
    /// Folders that the compiler may search too, but whose files are the user's to edit.
    pub shared_folders: &'static [&'static str],
    /// The name and the text of each header that this crate supplies.
    pub texts: &'static [(&'static str, &'static str)],
}

/// Everything that one compilation is given. The cache on disk hashes all of it into a key.
#[derive(Default, Hash)]
#[cfg_attr(
    not(all(feature = "opencl", feature = "cuda")),
    allow(dead_code, reason = "each back end reads only some of these")
)]
pub(crate) struct Source<'a> {
    /// The whole text, generated parts included.
    pub text: &'a str,
    pub includes: &'a [PathBuf],
    pub headers: &'a Headers,
    pub flags: &'a [String],
    /// C++ expressions that name kernels or variables, such as `sim::advance<float>`. Naming a
    /// template instantiates it. OpenCL C has no use for them.
    pub names: &'a [String],
    /// Whether the report must list the kernels, with their parameters.
    pub describes: bool,
    pub hazards: Hazards,
    pub purpose: Purpose,
    /// Whether the cache on disk will offer the code to [`Reuse::save`].
    pub is_cached: bool,
    /// Whether the caller will ask for the code with [`Code::into_binary`].
    pub wants_binary: bool,
    /// Whether an `unsafe` load has promised that the source does nothing undefined.
    pub is_vouched_for: bool,
    /// The stack that this thread has for the compiler, and that any further thread needs.
    pub stack_bytes: usize,
}

impl Source<'_> {
    /// The include folders, with `.` in place of an empty path. A bare `-I` would take the next
    /// option for its folder.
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

/// What will be done with the compiled code.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// Nothing. Only the compiler's verdict matters.
    #[default]
    Check,
    /// Nothing. Only NVRTC's description of the kernels and the types matters.
    Describe,
    /// This machine's driver will load it, so the code must suit that driver.
    Load,
    /// It will be kept as a binary, which another machine's driver may load.
    Keep,
}

/// The result of a successful compilation.
pub(crate) struct Compiled<'a> {
    pub code: Code<'a>,
    pub report: BuildReport,
}

/// What a compiler says about a source that it has accepted.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct BuildReport {
    /// The compiler's warnings.
    pub log: String,
    /// The symbol for each of [`Source::names`].
    pub symbols: Vec<String>,
    /// Every kernel in the code, if [`Source::describes`] is set.
    pub kernels: Vec<KernelReport>,
    /// The types of the kernels, on CUDA.
    pub description: Description,
    /// What the kernels do with variables. A binary alone tells less: see
    /// [`LoadedProgram::with_variables`].
    pub variables: Variables,
    /// The symbols of the variables whose symbols may differ in another build of the same source.
    pub internal_variables: Vec<String>,
    /// The symbols of the CUDA kernels that wait for the kernel ahead of them before they do
    /// anything else.
    pub waiting_kernels: Vec<String>,
}

impl BuildReport {
    /// Whether the types are fit to be followed, as those from a compiler are.
    pub fn is_sound(&self) -> bool {
        let parameters = self.kernels.iter().flat_map(|kernel| {
            let described = match &kernel.parameters {
                Parameters::Described(parameters) => &parameters[..],
                _ => &[],
            };
            described.iter().chain(&kernel.tiles)
        });
        self.description.is_sound(parameters)
    }
}

/// One kernel of a compiled source.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct KernelReport {
    pub symbol: String,
    pub parameters: Parameters,
    /// The `extern __shared__` arrays that a CUDA kernel uses, each with the type of its elements.
    pub tiles: Vec<Parameter>,
}

/// What a compiler makes.
#[cfg_attr(
    not(all(feature = "opencl", feature = "cuda")),
    allow(dead_code, reason = "each back end makes only one of these")
)]
pub(crate) enum Code<'a> {
    /// Nothing, which a compiler may make for [`Purpose::Check`] and [`Purpose::Describe`].
    None,
    /// A cubin, or PTX that ends in a NUL. The bytes are what the compiler wrote, except that PTX
    /// may have been mended by `ptx::mend`.
    Binary(Vec<u8>),
    /// A program inside the driver that compiled it, as OpenCL makes.
    Loaded(LoadedProgram<'a>),
}

impl Code<'_> {
    /// The code as bytes that [`LoadedProgram::load`] takes.
    pub fn into_binary(self) -> Result<Vec<u8>> {
        match self {
            Self::None => unreachable!("only a check makes no code"),
            Self::Binary(bytes) => Ok(bytes),
            Self::Loaded(program) => program.binary(),
        }
    }
}

/// NVRTC for the compute capability `architecture`, such as 90 for `sm_90`. Errors will call the
/// target `device`.
#[cfg(feature = "cuda")]
pub(crate) fn cuda_compiler(architecture: usize, device: &str) -> Result<Box<dyn Compile>> {
    let compiler = super::cuda::nvrtc::NvrtcCompiler::new(architecture, device);
    Ok(Box::new(compiler))
}

/// Always fails, as this build has no CUDA back end.
#[cfg(not(feature = "cuda"))]
pub(crate) fn cuda_compiler(_architecture: usize, _device: &str) -> Result<Box<dyn Compile>> {
    Err(Error::Unsupported(
        "compiling CUDA needs this crate's `cuda` feature".into(),
    ))
}

/// Converts `text` to the C string that a compiler takes.
pub(super) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Invalid("a build option holds a NUL".into()))
}
