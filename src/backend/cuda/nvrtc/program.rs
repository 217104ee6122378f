//! One compilation by NVRTC.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use super::api::{Api, NVRTC_ERROR_OUT_OF_MEMORY, nvrtcProgram};
use crate::backend::compiler::c_string;
use crate::error::{Error, Result};

/// What NVRTC wrote.
pub struct Compiled {
    /// Empty for a virtual architecture.
    pub cubin: Vec<u8>,
    pub ptx: Vec<u8>,
    pub symbols: Vec<String>,
}

/// Compiles `text`, and finds the symbols of `names`. If NVRTC refuses, the inner error is its log.
pub fn compile(
    api: &Api,
    text: &str,
    options: &[String],
    names: &[&str],
) -> Result<Result<Compiled, String>> {
    let options = options
        .iter()
        .map(|option| c_string(option))
        .collect::<Result<Vec<_>>>()?;
    let names = names
        .iter()
        .map(|name| c_string(name))
        .collect::<Result<Vec<_>>>()?;
    let program = Program::new(api, text)?;
    for name in &names {
        // SAFETY: the program is alive, and the name ends in a NUL.
        unsafe { api.nvrtcAddNameExpression(program.handle, name.as_ptr()) }?;
    }
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    // SAFETY: the program is alive, and there are that many options, each ending in a NUL.
    match unsafe {
        api.nvrtcCompileProgram(program.handle, pointers.len() as i32, pointers.as_ptr())
    } {
        Err(Error::Driver { code, .. }) if code != NVRTC_ERROR_OUT_OF_MEMORY => {
            let log = program.output(Api::nvrtcGetProgramLogSize, Api::nvrtcGetProgramLog)?;
            return Ok(Err(String::from_utf8_lossy(&log)
                .trim_end_matches('\0')
                .trim()
                .into()));
        }
        other => other?,
    }
    Ok(Ok(Compiled {
        cubin: program.output(Api::nvrtcGetCUBINSize, Api::nvrtcGetCUBIN)?,
        ptx: program.output(Api::nvrtcGetPTXSize, Api::nvrtcGetPTX)?,
        symbols: names
            .iter()
            .map(|name| program.symbol(name))
            .collect::<Result<_>>()?,
    }))
}

struct Program<'a> {
    api: &'a Api,
    handle: nvrtcProgram,
}

impl<'a> Program<'a> {
    fn new(api: &'a Api, text: &str) -> Result<Self> {
        let text = c_string(text)?;
        let mut handle = null_mut();
        // SAFETY: both strings end in a NUL, and there are no headers.
        unsafe {
            api.nvrtcCreateProgram(
                &raw mut handle,
                text.as_ptr(),
                c"devcopy".as_ptr(),
                0,
                null(),
                null(),
            )
        }?;
        Ok(Self { api, handle })
    }

    fn symbol(&self, name: &CStr) -> Result<String> {
        let mut symbol = null();
        // SAFETY: the program is alive, the name ends in a NUL, and the result has a place to go.
        unsafe {
            self.api
                .nvrtcGetLoweredName(self.handle, name.as_ptr(), &raw mut symbol)
        }?;
        // SAFETY: NVRTC gave a string that lives as long as the program.
        Ok(unsafe { CStr::from_ptr(symbol) }
            .to_string_lossy()
            .into_owned())
    }

    /// Reads one of the compiler's outputs, through NVRTC's pair of functions for that output.
    fn output(
        &self,
        size_of: unsafe fn(&Api, nvrtcProgram, *mut usize) -> Result<()>,
        read: unsafe fn(&Api, nvrtcProgram, *mut c_char) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and the result has a place to go.
        unsafe { size_of(self.api, self.handle, &raw mut size) }?;
        let mut bytes = vec![0_u8; size];
        if size > 0 {
            // SAFETY: there is room for the size that NVRTC gave.
            unsafe { read(self.api, self.handle, bytes.as_mut_ptr().cast()) }?;
        }
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is ours, and is not used again.
        let _ = unsafe { self.api.nvrtcDestroyProgram(&raw mut self.handle) };
    }
}
