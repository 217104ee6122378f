//! Builds a file and creates its kernels with the driver's own API, as a C host does.
//!
//! Nothing is released, so that no time includes a release.

use std::env;
use std::ffi::{CStr, CString};
use std::path::PathBuf;
use std::ptr::null_mut;

use cl3::error_codes::ClError;
use cl3::kernel::create_kernels_in_program;
use cl3::program::{
    CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info,
};
use cudarc::driver::result::module;
use cudarc::driver::sys::cuCtxSetCurrent;
use cudarc::nvrtc::{result as nvrtc, sys};
use devcopy::Context;
use devcopy_bench::{Raw, Result};

use crate::code_base::File;
use crate::target::Target;

/// NVRTC has no standard headers. These hold just what candle's `unary.cu` takes from them.
const STANDARD_HEADERS: [(&CStr, &CStr); 3] = [
    (
        c"stdint.h",
        c"#pragma once
        typedef unsigned char uint8_t;
        typedef short int16_t;
        typedef int int32_t;
        typedef unsigned uint32_t;
        typedef long long int64_t;
        typedef unsigned long long uintptr_t;",
    ),
    (
        c"math.h",
        c"#define M_2_SQRTPI 1.1283791670955126\n#define M_SQRT1_2 0.7071067811865476",
    ),
    (c"cmath", c""),
];

/// Builds an OpenCL file, and creates all its kernels. Returns their number, or the driver's log.
pub fn opencl(context: &Context, file: &File) -> Result<std::result::Result<usize, String>> {
    let arguments = file.command_line();
    if let Some(argument) = arguments.iter().find(|one| one.contains(' ')) {
        return Err(format!("`{argument}` has a space, at which a driver would split it").into());
    }
    let options = CString::new(arguments.join(" "))?;
    let program = create_program_with_source(context.native(), &[&file.text]).map_err(ClError)?;
    if let Err(status) = build_program(program, &[], &options, None, null_mut()) {
        let device = Raw::opencl_device(context)?;
        let log = get_program_build_info(program, device, CL_PROGRAM_BUILD_LOG).map_err(ClError)?;
        return Ok(Err(format!("{}\n{log}", ClError(status))));
    }
    Ok(Ok(create_kernels_in_program(program)
        .map_err(ClError)?
        .len()))
}

/// Compiles a CUDA file to a cubin. On a device, also loads the cubin and gets the kernels `names`.
pub fn cuda<'a>(target: &Target, file: &File, names: impl Iterator<Item = &'a str>) -> Result {
    let cubin = compile(file, target.architecture())?;
    let Some(context) = target.context() else {
        return Ok(());
    };
    // SAFETY: the context is alive.
    unsafe { cuCtxSetCurrent(context.native().cast()) }.result()?;
    // SAFETY: the bytes are a whole cubin.
    let module = unsafe { module::load_data(cubin.as_ptr().cast()) }?;
    for name in names {
        // SAFETY: the module is never unloaded.
        unsafe { module::get_function(module, CString::new(name)?) }?;
    }
    Ok(())
}

fn compile(file: &File, architecture: usize) -> Result<Vec<u8>> {
    let mut options = file.command_line();
    options.push(format!("-arch=sm_{architecture}"));
    options.push(format!("-I{}", toolkit_headers()?.display()));
    let source = CString::new(file.text.as_str())?;
    let names = STANDARD_HEADERS.map(|(name, _)| name.as_ptr());
    let texts = STANDARD_HEADERS.map(|(_, text)| text.as_ptr());
    let mut program = null_mut();
    // SAFETY: each string ends in a NUL, and both arrays have the given length.
    let status = unsafe {
        sys::nvrtcCreateProgram(
            &raw mut program,
            source.as_ptr(),
            c"source".as_ptr(),
            names.len() as i32,
            texts.as_ptr(),
            names.as_ptr(),
        )
    };
    status.result()?;
    // SAFETY: the program is alive.
    if let Err(error) = unsafe { nvrtc::compile_program(program, &options) } {
        // SAFETY: the program is alive.
        let log = unsafe { nvrtc::get_program_log(program) }?;
        let log = String::from_utf8_lossy(bytemuck::cast_slice(&log));
        return Err(format!("plain NVRTC gave {error}:\n{log}").into());
    }
    let mut size = 0;
    // SAFETY: the program has been compiled.
    unsafe { sys::nvrtcGetCUBINSize(program, &raw mut size) }.result()?;
    let mut cubin = vec![0_u8; size];
    // SAFETY: the vector has the size that NVRTC asked for.
    unsafe { sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()) }.result()?;
    Ok(cubin)
}

/// The folder of `cuda_fp16.h`: beside a folder of the library path, or in a toolkit.
fn toolkit_headers() -> Result<PathBuf> {
    let libraries = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    env::split_paths(&libraries)
        .map(|folder| folder.join(".."))
        .chain(env::var_os("CUDA_HOME").map(PathBuf::from))
        .chain(["/usr/local/cuda", "/usr"].map(PathBuf::from))
        .map(|prefix| prefix.join("include"))
        .find(|folder| folder.join("cuda_fp16.h").is_file())
        .ok_or_else(|| "a plain build needs the toolkit's headers: set `CUDA_HOME`".into())
}
