//! The baseline for loading: builds a source with the driver's own calls, and creates all its
//! kernels.
//!
//! Nothing is released, so that no time includes a release.

use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use cl3::error_codes::ClError;
use cl3::kernel::create_kernels_in_program;
use cl3::program::{
    CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info,
};
use cudarc::driver::result::module;
use cudarc::driver::sys as driver;
use cudarc::nvrtc::result::{compile_program, get_program_log};
use cudarc::nvrtc::sys as nvrtc;
use devcopy::Context;

use crate::{Raw, Result};

/// Builds OpenCL C. The inner error is the log of a driver that refuses the source.
pub fn opencl(
    context: &Context,
    source: &str,
    flags: &[String],
) -> Result<std::result::Result<(), String>> {
    if let Some(flag) = flags.iter().find(|flag| flag.contains(' ')) {
        return Err(format!("`{flag}` has a space, at which a driver would split it").into());
    }
    let flags = CString::new(flags.join(" "))?;
    let program = create_program_with_source(context.native(), &[source]).map_err(ClError)?;
    if let Err(status) = build_program(program, &[], &flags, None, null_mut()) {
        let device = Raw::opencl_device(context)?;
        let log = get_program_build_info(program, device, CL_PROGRAM_BUILD_LOG).map_err(ClError)?;
        return Ok(Err(format!("{}\n{log}", ClError(status))));
    }
    create_kernels_in_program(program).map_err(ClError)?;
    Ok(Ok(()))
}

/// Builds CUDA, with `headers` as pairs of a name and a text. Without a context, NVRTC compiles
/// for `sm_90` and nothing is loaded.
pub fn cuda(
    context: Option<&Context>,
    source: &str,
    flags: &[String],
    headers: &[(&CStr, &CStr)],
) -> Result {
    let capability = context.and_then(|context| context.device().compute_capability());
    let (major, minor) = capability.unwrap_or((9, 0));
    let flags = [flags, &[format!("-arch=sm_{major}{minor}")]].concat();
    let cubin = cubin(source, &flags, headers)?;
    let Some(context) = context else {
        return Ok(());
    };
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
fn cubin(source: &str, flags: &[String], headers: &[(&CStr, &CStr)]) -> Result<Vec<u64>> {
    let source = CString::new(source)?;
    let names: Vec<_> = headers.iter().map(|(name, _)| name.as_ptr()).collect();
    let texts: Vec<_> = headers.iter().map(|(_, text)| text.as_ptr()).collect();
    let start = |list: &[*const _]| list.first().map_or(null(), |_| list.as_ptr());
    let mut program = null_mut();
    // SAFETY: each string ends in a NUL, and both lists have the given length.
    let status = unsafe {
        nvrtc::nvrtcCreateProgram(
            &raw mut program,
            source.as_ptr(),
            c"source".as_ptr(),
            headers.len() as i32,
            start(&texts),
            start(&names),
        )
    };
    status.result()?;
    // SAFETY: the program is alive.
    if let Err(error) = unsafe { compile_program(program, flags) } {
        // SAFETY: the program is alive.
        let log = unsafe { get_program_log(program) }?;
        let log = String::from_utf8_lossy(bytemuck::cast_slice(&log));
        return Err(format!("plain NVRTC gave {error}:\n{log}").into());
    }
    let mut size = 0;
    // SAFETY: the program is alive.
    unsafe { nvrtc::nvrtcGetCUBINSize(program, &raw mut size) }.result()?;
    let mut cubin = vec![0_u64; size.div_ceil(8)];
    // SAFETY: there is room for `size` bytes.
    unsafe { nvrtc::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()) }.result()?;
    Ok(cubin)
}
