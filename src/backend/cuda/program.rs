//! Modules.

use std::ffi::{CStr, c_char};
use std::ptr::{null, null_mut};

use cudarc::driver::sys::{CUfunction, CUmodule};

use super::api::{cu, cu_by_name};
use super::device::architecture;
use super::{Cuda, nvrtc};
use crate::backend::{Programs, RawProgram, Source};
use crate::error::Result;

// SAFETY: a module is unloaded only when the context is idle.
unsafe impl Programs for Cuda {
    fn build(&self, source: &Source<'_>) -> Result<RawProgram> {
        let image = nvrtc::compile(source, architecture(self.device())?, &self.info.name)?;
        let (_entered, mut module) = (self.enter()?, null_mut());
        // SAFETY: the image is a whole cubin, or PTX that ends in a NUL.
        unsafe { cu!(cuModuleLoadData(&raw mut module, image.as_ptr().cast())) }?;
        Ok(RawProgram(module.cast()))
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        let _entered = self.enter();
        // CUDA does not promise that a queued launch keeps its module.
        // SAFETY: the call has no arguments.
        let _ = unsafe { cu!(cuCtxSynchronize()) };
        // SAFETY: the caller gives the module up, and nothing runs from it.
        let _ = unsafe { cu!(cuModuleUnload(program.0.cast())) };
    }

    /// Drivers before 12.4 cannot tell.
    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String> {
        let names = || -> Result<Vec<String>> {
            let (_entered, module, mut count) = (self.enter()?, program.0.cast(), 0);
            // SAFETY: that is the function's signature, and the module is alive.
            unsafe { cu_by_name!(cuModuleGetFunctionCount(&raw mut count => *mut u32, module => CUmodule)) }?;
            let mut functions = vec![null_mut(); count as usize];
            let out = functions.as_mut_ptr();
            // SAFETY: as above, and there is room for that many.
            unsafe {
                cu_by_name!(cuModuleEnumerateFunctions(out => *mut CUfunction, count => u32, module => CUmodule))
            }?;
            let name_of = |function| {
                let mut name = null();
                // SAFETY: that is the function's signature, and the module is alive.
                unsafe {
                    cu_by_name!(cuFuncGetName(&raw mut name => *mut *const c_char, function => CUfunction))
                }?;
                // SAFETY: the driver gave a string that lives as long as the module.
                Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
            };
            functions.into_iter().map(name_of).collect()
        };
        names().unwrap_or_default()
    }
}
