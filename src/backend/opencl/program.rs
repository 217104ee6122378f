//! Compiling.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS};
use opencl3::program::{CL_PROGRAM_BUILD_LOG, CL_PROGRAM_KERNEL_NAMES};

use super::api::{cl, cl_new};
use super::{OpenCl, device_id};
use crate::backend::{Programs, RawProgram, Source};
use crate::error::{Error, Result};

// SAFETY: OpenCL keeps a program alive for its queued launches.
unsafe impl Programs for OpenCl {
    fn build(&self, source: &Source<'_>) -> Result<RawProgram> {
        let options = options(source)?;
        let (start, len) = (source.text.as_ptr().cast(), source.text.len());
        // SAFETY: there is one string, of that length.
        let program =
            unsafe { cl_new!(clCreateProgramWithSource(self.context, 1, &raw const start, &raw const len)) }?;
        // SAFETY: the program is alive, the options end in a NUL, and the call blocks.
        let Err(error) =
            (unsafe { cl!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut())) })
        else {
            return Ok(RawProgram(program));
        };
        let device = self.devices[0];
        let log = text(|size, out, needed| {
            // SAFETY: the program is alive, and `text` passes `size` bytes at `out`.
            unsafe {
                cl!(clGetProgramBuildInfo(
                    program,
                    device_id(device),
                    CL_PROGRAM_BUILD_LOG,
                    size,
                    out,
                    needed
                ))
            }
        });
        // SAFETY: nobody else has the program.
        unsafe { self.destroy_program(RawProgram(program)) };
        let log = match error {
            Error::Driver { code: CL_BUILD_PROGRAM_FAILURE, .. } => log,
            Error::Driver { code: CL_INVALID_BUILD_OPTIONS, .. } => {
                format!("invalid options {options:?}\n{log}")
            }
            other => return Err(other),
        };
        Err(Error::Build { device: device.name.clone(), log, program: source.text.into() })
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        // SAFETY: this gives up the caller's reference. Queued launches keep their own.
        let _ = unsafe { cl!(clReleaseProgram(program.0)) };
    }

    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String> {
        // SAFETY: the program is alive, and `text` passes `size` bytes at `out`.
        let names = text(|size, out, needed| unsafe {
            cl!(clGetProgramInfo(program.0, CL_PROGRAM_KERNEL_NAMES, size, out, needed))
        });
        names.split_terminator(';').map(String::from).collect()
    }
}

fn options(source: &Source<'_>) -> Result<CString> {
    let mut options = source.flags.to_vec();
    // Drivers differ in their default, and later versions change what a bare pointer means.
    if !options.iter().any(|flag| flag.contains("-cl-std=")) {
        options.push("-cl-std=CL1.2".into());
    }
    for path in source.includes {
        let path = path.to_string_lossy();
        options.push(if path.contains(' ') { format!("-I \"{path}\"") } else { format!("-I {path}") });
    }
    CString::new(options.join(" ")).map_err(|_| Error::Invalid("a build option holds a NUL".into()))
}

/// The answer to a query for text, which is asked for its size first. Empty if the query fails.
fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> String {
    let mut size = 0;
    let _ = query(0, null_mut(), &raw mut size);
    let mut bytes = vec![0_u8; size];
    if size > 0 {
        let _ = query(size, bytes.as_mut_ptr().cast(), null_mut());
    }
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').trim().into()
}
