//! The baseline: builds a source with the driver's own calls, and creates all its kernels.
//!
//! Nothing is released, as the process ends next.

use std::ffi::CString;
use std::path::Path;
use std::ptr::{null, null_mut};

use cl3::error_codes::ClError;
use cl3::kernel::create_kernels_in_program;
use cl3::program::{build_program, create_program_with_source};
use cudarc::driver::result::module;
use cudarc::driver::sys as driver;
use cudarc::nvrtc::sys as nvrtc;
use devcopy::{Context, Dialect};
use devcopy_bench::Result;

/// Builds `source`, whose headers are in `folder`. Without a context, only NVRTC runs.
pub fn load(context: Option<&Context>, source: &str, folder: &Path) -> Result {
    let Some(context) = context else {
        return cubin(source, folder, 90).map(drop);
    };
    if context.device().dialect() == Dialect::OpenCl {
        let flags = CString::new(format!("-cl-std=CL1.2 -I {}", folder.display()))?;
        let program = create_program_with_source(context.native(), &[source]).map_err(ClError)?;
        build_program(program, &[], &flags, None, null_mut()).map_err(ClError)?;
        create_kernels_in_program(program).map_err(ClError)?;
        return Ok(());
    }
    let (major, minor) = context
        .device()
        .compute_capability()
        .ok_or("no compute capability")?;
    let cubin = cubin(source, folder, major * 10 + minor)?;
    // SAFETY: the context is alive.
    unsafe { driver::cuCtxSetCurrent(context.native().cast()) }.result()?;
    // SAFETY: NVRTC wrote the cubin.
    let module = unsafe { module::load_data(cubin.as_ptr().cast()) }?;
    let mut count = 0;
    // SAFETY: the module is alive.
    unsafe { driver::cuModuleGetFunctionCount(&raw mut count, module) }.result()?;
    let mut functions = vec![null_mut(); count as usize];
    // SAFETY: there is room for `count` functions.
    unsafe { driver::cuModuleEnumerateFunctions(functions.as_mut_ptr(), count, module) }
        .result()?;
    for function in functions {
        // A host that looks a function up by name loads it too.
        // SAFETY: the function's module is alive.
        unsafe { driver::cuFuncLoad(function) }.result()?;
    }
    Ok(())
}

/// Compiles `source` to machine code, in words so that it is aligned.
fn cubin(source: &str, folder: &Path, architecture: usize) -> Result<Vec<u64>> {
    let source = CString::new(source)?;
    let architecture = CString::new(format!("-arch=sm_{architecture}"))?;
    let include = CString::new(format!("-I{}", folder.display()))?;
    let flags = [&*architecture, &include, c"-default-device"].map(|flag| flag.as_ptr());
    let mut program = null_mut();
    // SAFETY: the source ends in a NUL, and there is no name and no header.
    unsafe {
        nvrtc::nvrtcCreateProgram(&raw mut program, source.as_ptr(), null(), 0, null(), null())
    }
    .result()?;
    // SAFETY: the program is alive, and there are so many flags.
    unsafe { nvrtc::nvrtcCompileProgram(program, flags.len() as i32, flags.as_ptr()) }.result()?;
    let mut size = 0;
    // SAFETY: the program is alive.
    unsafe { nvrtc::nvrtcGetCUBINSize(program, &raw mut size) }.result()?;
    let mut cubin = vec![0_u64; size.div_ceil(8)];
    // SAFETY: there is room for `size` bytes.
    unsafe { nvrtc::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()) }.result()?;
    Ok(cubin)
}
