//! Makes the calls to NVRTC for one compilation.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char};
use std::ptr::{null, null_mut};

use super::api::{Api, NVRTC_ERROR_OUT_OF_MEMORY, nvrtcProgram};
use crate::backend::compiler::c_string;
use crate::error::{Error, Result};

/// The name and the text of a header that NVRTC takes from memory.
pub type Header<'a> = (Cow<'a, str>, Cow<'a, str>);

/// What NVRTC wrote.
pub struct Outputs {
    /// Empty if the target is a virtual architecture, such as `compute_90`.
    pub cubin: Vec<u8>,
    pub ptx: Vec<u8>,
    /// The symbol for each name that was asked about.
    pub symbols: Vec<String>,
    pub log: String,
}

/// Compiles `text`, and finds the symbols of the kernels and variables that C++ calls `names`.
///
/// If NVRTC rejects the text or the options, the inner error is its log.
pub fn compile(
    api: &Api,
    text: &str,
    headers: &[Header<'_>],
    options: &[String],
    names: &[String],
) -> Result<Result<Outputs, String>> {
    let options = options.iter().map(|option| c_string(option));
    let options = options.collect::<Result<Vec<_>>>()?;
    let names = names.iter().map(|name| c_string(name));
    let names = names.collect::<Result<Vec<_>>>()?;
    let program = Program::new(api, text, headers)?;
    for name in &names {
        // SAFETY: the program is alive, and the name ends in a NUL.
        unsafe { api.nvrtcAddNameExpression(program.handle, name.as_ptr()) }?;
    }
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let count = pointers.len() as i32;
    // SAFETY: the program is alive, and there are `count` options, each ending in a NUL.
    match unsafe { api.nvrtcCompileProgram(program.handle, count, pointers.as_ptr()) } {
        Err(Error::Driver { code, .. }) if code != NVRTC_ERROR_OUT_OF_MEMORY => {
            return Ok(Err(program.log()?));
        }
        other => other?,
    }
    Ok(Ok(Outputs {
        cubin: program.output(Api::nvrtcGetCUBINSize, Api::nvrtcGetCUBIN)?,
        ptx: program.output(Api::nvrtcGetPTXSize, Api::nvrtcGetPTX)?,
        symbols: names
            .iter()
            .map(|name| program.symbol(name))
            .collect::<Result<_>>()?,
        log: program.log()?,
    }))
}

/// Owns an `nvrtcProgram`.
struct Program<'a> {
    api: &'a Api,
    handle: nvrtcProgram,
}

impl<'a> Program<'a> {
    fn new(api: &'a Api, text: &str, headers: &[Header<'_>]) -> Result<Self> {
        let text = c_string(text)?;
        let convert = |(name, text): &Header<'_>| Ok((c_string(name)?, c_string(text)?));
        let headers = headers.iter().map(convert);
        let headers: Vec<(CString, CString)> = headers.collect::<Result<_>>()?;
        let names: Vec<_> = headers.iter().map(|(name, _)| name.as_ptr()).collect();
        let texts: Vec<_> = headers.iter().map(|(_, text)| text.as_ptr()).collect();
        let mut handle = null_mut();
        // SAFETY: every string ends in a NUL, and both arrays have the stated length. NVRTC copies
        // the strings.
        unsafe {
            api.nvrtcCreateProgram(
                &raw mut handle,
                text.as_ptr(),
                c"devcopy".as_ptr(),
                headers.len() as i32,
                texts.as_ptr(),
                names.as_ptr(),
            )
        }?;
        Ok(Self { api, handle })
    }

    fn log(&self) -> Result<String> {
        let bytes = self.output(Api::nvrtcGetProgramLogSize, Api::nvrtcGetProgramLog)?;
        let log = String::from_utf8_lossy(&bytes);
        Ok(log.trim_end_matches('\0').trim().into())
    }

    /// The mangled form of a `name` that was added before the compilation.
    fn symbol(&self, name: &CStr) -> Result<String> {
        let mut symbol = null();
        // SAFETY: the program is alive, the name ends in a NUL, and `symbol` is valid for a write.
        unsafe {
            self.api
                .nvrtcGetLoweredName(self.handle, name.as_ptr(), &raw mut symbol)
        }?;
        // SAFETY: NVRTC gave a string that lives as long as the program.
        let symbol = unsafe { CStr::from_ptr(symbol) };
        Ok(symbol.to_string_lossy().into_owned())
    }

    /// Reads one of the compiler's outputs, through NVRTC's pair of functions for that output.
    fn output(
        &self,
        size_of: unsafe fn(&Api, nvrtcProgram, *mut usize) -> Result<()>,
        read: unsafe fn(&Api, nvrtcProgram, *mut c_char) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is alive, and `size` is valid for a write.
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
