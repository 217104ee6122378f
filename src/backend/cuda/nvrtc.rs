//! NVIDIA's run-time compiler. It needs no GPU.

use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use cudarc::nvrtc::sys::{self, nvrtcProgram, nvrtcResult};

use super::api::Binding;
use crate::backend::{Module, Source};
use crate::error::{Error, Result};

/// The oldest NVRTC that has all that is used here, `__grid_constant__` included.
const OLDEST: (i32, i32) = (11, 7);

/// The version of NVRTC. If this succeeds, cudarc will find every function that is called below.
pub fn version() -> Result<(i32, i32)> {
    static VERSION: OnceLock<Option<(i32, i32)>> = OnceLock::new();
    let version = VERSION.get_or_init(|| {
        // SAFETY: loading NVIDIA's compiler library runs only its own initialisers.
        unsafe { sys::is_culib_present() }.then(|| {
            let (mut major, mut minor) = (0, 0);
            // SAFETY: both results have a place to go.
            unsafe { sys::nvrtcVersion(&raw mut major, &raw mut minor) };
            (major, minor)
        })
    });
    version.filter(|&version| version >= OLDEST).ok_or_else(|| {
        Error::Unsupported(format!(
            "compiling CUDA needs NVRTC {}.{} or later on the library path; \
             it comes with the CUDA toolkit, or in the Python package `nvidia-cuda-nvrtc`",
            OLDEST.0, OLDEST.1
        ))
    })
}

/// Compiles for compute capability `architecture`: to machine code if NVRTC knows it, else to PTX.
pub fn compile(source: &Source<'_>, architecture: usize, device: &str) -> Result<Vec<u8>> {
    compile_names(source, architecture, device, &[]).map(|module| module.binary)
}

/// Like [`compile`], and finds the symbols of the kernels or device variables that C++ calls `names`.
pub fn compile_names(
    source: &Source<'_>,
    architecture: usize,
    device: &str,
    names: &[&str],
) -> Result<Module> {
    version()?;
    let known = known_architectures()?;
    let exact = known.contains(&(architecture as i32));
    let target = match known.iter().filter(|&&known| known <= architecture as i32).max() {
        Some(_) if exact => format!("-arch=sm_{architecture}"),
        Some(older) => format!("-arch=compute_{older}"),
        None => {
            return Err(Error::Unsupported(format!(
                "this NVRTC is too new for {device} (sm_{architecture})"
            )));
        }
    };
    // Functions without a qualifier are then device functions, as they are in OpenCL.
    let mut options = vec![target, "-default-device".into()];
    // A bare `-I` would take the next option for its folder.
    let folders = source
        .includes
        .iter()
        .map(|path| if path.as_os_str().is_empty() { ".".as_ref() } else { path.as_path() });
    options.extend(folders.map(|path| format!("-I{}", path.display())));
    options.extend(source.packs_tightly.then(|| "--ptxas-options=-O0".into()));
    options.extend_from_slice(source.flags);
    let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;

    let program = Program::new(source.text)?;
    let names = names.iter().map(|name| c_string(name)).collect::<Result<Vec<_>>>()?;
    for name in &names {
        // SAFETY: the program is alive, and the name ends in a NUL.
        check("nvrtcAddNameExpression", unsafe { sys::nvrtcAddNameExpression(program.0, name.as_ptr()) })?;
    }
    let status = program.compile(&options)?;
    if status == nvrtcResult::NVRTC_ERROR_OUT_OF_MEMORY as i32 {
        check("nvrtcCompileProgram", nvrtcResult::NVRTC_ERROR_OUT_OF_MEMORY)?;
    }
    if status != nvrtcResult::NVRTC_SUCCESS as i32 {
        let log = program.output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
        let log = String::from_utf8_lossy(&log).trim_end_matches('\0').trim().into();
        return Err(Error::Build { device: device.into(), log, program: source.text.into() });
    }
    // A flag may have asked for a virtual architecture, which gives no machine code.
    let cubin = program.output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)?;
    let binary =
        if cubin.is_empty() { program.output(sys::nvrtcGetPTXSize, sys::nvrtcGetPTX)? } else { cubin };
    Ok(Module { binary, symbols: names.iter().map(|name| program.symbol(name)).collect::<Result<_>>()? })
}

fn known_architectures() -> Result<Vec<i32>> {
    let mut count = 0;
    // SAFETY: the result has a place to go.
    check("nvrtcGetNumSupportedArchs", unsafe { sys::nvrtcGetNumSupportedArchs(&raw mut count) })?;
    let mut known = vec![0; count as usize];
    // SAFETY: there is room for that many.
    check("nvrtcGetSupportedArchs", unsafe { sys::nvrtcGetSupportedArchs(known.as_mut_ptr()) })?;
    Ok(known)
}

struct Program(nvrtcProgram);

impl Program {
    fn new(text: &str) -> Result<Self> {
        let (text, mut program) = (c_string(text)?, null_mut());
        // SAFETY: both strings end in a NUL, and there are no headers.
        let status = unsafe {
            sys::nvrtcCreateProgram(&raw mut program, text.as_ptr(), c"devcopy".as_ptr(), 0, null(), null())
        };
        check("nvrtcCreateProgram", status).map(|()| Self(program))
    }

    /// Returns the status as a number: options can draw codes from a newer NVRTC that cudarc's enum lacks.
    fn compile(&self, options: &[CString]) -> Result<i32> {
        // SAFETY: `version` has loaded the library already.
        let library = unsafe { sys::culib() };
        // SAFETY: the symbol is a function, and the library is never unloaded.
        let found = unsafe { library.get(b"nvrtcCompileProgram") };
        let found = *found.map_err(|error| Error::Unsupported(error.to_string()))?;
        let binding: unsafe fn(_, _, _) -> _ = sys::nvrtcCompileProgram;
        let compile = Binding::typed(Some(binding), found);
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is alive, and there are that many options, each ending in a NUL.
        Ok(unsafe { compile(self.0, options.len() as i32, options.as_ptr()) })
    }

    fn symbol(&self, name: &CStr) -> Result<String> {
        let mut symbol = null();
        // SAFETY: the program is alive, the name ends in a NUL, and the result has a place to go.
        let status = unsafe { sys::nvrtcGetLoweredName(self.0, name.as_ptr(), &raw mut symbol) };
        check("nvrtcGetLoweredName", status)?;
        // SAFETY: NVRTC gave a string that lives as long as the program.
        Ok(unsafe { CStr::from_ptr(symbol) }.to_string_lossy().into_owned())
    }

    /// Reads one of the compiler's outputs, through NVRTC's pair of functions for it.
    fn output(
        &self,
        size_of: unsafe fn(nvrtcProgram, *mut usize) -> nvrtcResult,
        read: unsafe fn(nvrtcProgram, *mut c_char) -> nvrtcResult,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and the result has a place to go.
        check("measuring NVRTC's output", unsafe { size_of(self.0, &raw mut size) })?;
        let mut bytes = vec![0_u8; size];
        if size > 0 {
            // SAFETY: there is room for the size that NVRTC gave.
            check("reading NVRTC's output", unsafe { read(self.0, bytes.as_mut_ptr().cast()) })?;
        }
        Ok(bytes)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and is not used again.
        unsafe { sys::nvrtcDestroyProgram(&raw mut self.0) };
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Invalid("a build option holds a NUL".into()))
}

fn check(call: &'static str, result: nvrtcResult) -> Result<()> {
    match result {
        nvrtcResult::NVRTC_SUCCESS => Ok(()),
        _ => Err(Error::Driver { call, code: result as i32, name: format!("{result:?}") }),
    }
}
