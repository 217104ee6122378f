//! Modules.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use super::api::{CU, unless};
use super::types::{CU_JIT_OPTIMIZATION_LEVEL, CUDA_ERROR_INVALID_VALUE};
use super::{Cuda, kernel, nvrtc};
use crate::backend::{Parameters, Programs, RawProgram, Source, ptx};
use crate::error::{Error, Result};

// SAFETY: a module is unloaded only when the context is idle.
unsafe impl Programs for Cuda {
    fn build(&self, source: &Source<'_>) -> Result<RawProgram> {
        nvrtc::require(self.info)?;
        let architecture = self.info.architecture.expect("a CUDA device has one");
        let image = nvrtc::compile(source, architecture, &self.info.name)?;
        // SAFETY: that is all that NVRTC wrote.
        unsafe { self.load(&image, source.packs_tightly) }
    }

    unsafe fn load(&self, binary: &[u8], packs_tightly: bool) -> Result<RawProgram> {
        if packs_tightly && ptx::is_optimised_machine_code(binary) {
            return Err(Error::Unsupported(
                "the kernel's arguments reach a 64-bit number that is packed to 1 or 2 bytes, which NVIDIA's \
                 assembler garbles when it optimises: build the binary with `-Xptxas -O0`, or as PTX"
                    .into(),
            ));
        }
        let mended = ptx::widen_negations(binary);
        let binary = mended.as_deref().unwrap_or(binary);
        // The driver reads a cubin's headers in place, and PTX up to a NUL.
        let mut image = vec![0_u64; binary.len() / 8 + 1];
        bytemuck::cast_slice_mut(&mut image)[..binary.len()].copy_from_slice(binary);
        let _entered = self.enter()?;
        let mut module = null_mut();
        if packs_tightly {
            let mut option = CU_JIT_OPTIMIZATION_LEVEL;
            // The driver reads the pointer itself as the level, which is 0.
            let mut level = null_mut();
            // SAFETY: the image is whole, aligned, and followed by a NUL. There is one option, with
            // its value.
            unsafe {
                CU.cuModuleLoadDataEx(
                    &raw mut module,
                    image.as_ptr().cast(),
                    1,
                    &raw mut option,
                    &raw mut level,
                )
            }?;
        } else {
            // SAFETY: the image is whole, aligned, and followed by a NUL.
            unsafe { CU.cuModuleLoadData(&raw mut module, image.as_ptr().cast()) }?;
        }
        Ok(RawProgram(module.cast()))
    }

    unsafe fn binary(&self, _program: RawProgram) -> Result<Vec<u8>> {
        Err(Error::Unsupported(
            "CUDA does not give a module's binary back".into(),
        ))
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        let _entered = self.enter();
        // CUDA does not promise that a queued launch keeps its module.
        // SAFETY: the call has no arguments.
        let _ = unsafe { CU.cuCtxSynchronize() };
        // SAFETY: the caller gives the module up, and nothing runs from it.
        let _ = unsafe { CU.cuModuleUnload(program.0.cast()) };
    }

    /// Drivers before 12.4 cannot tell.
    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String> {
        let names = || -> Result<Vec<String>> {
            let _entered = self.enter()?;
            let module = program.0.cast();
            let mut count = 0;
            // SAFETY: the module is alive.
            unsafe { CU.cuModuleGetFunctionCount(&raw mut count, module) }?;
            let mut functions = vec![null_mut(); count as usize];
            let out = functions.as_mut_ptr();
            // SAFETY: as above, and there is room for that many.
            unsafe { CU.cuModuleEnumerateFunctions(out, count, module) }?;
            let name_of = |function| {
                let mut name = null();
                // SAFETY: the module is alive.
                unsafe { CU.cuFuncGetName(&raw mut name, function) }?;
                // SAFETY: the driver gave a string that lives as long as the module.
                Ok(unsafe { CStr::from_ptr(name) }
                    .to_string_lossy()
                    .into_owned())
            };
            functions.into_iter().map(name_of).collect()
        };
        names().unwrap_or_default()
    }

    /// Drivers before 12.4 cannot tell.
    unsafe fn parameters(&self, program: RawProgram, symbol: &str) -> Result<Option<Parameters>> {
        let _entered = self.enter()?;
        // SAFETY: the module is alive.
        let Some(function) = (unsafe { kernel::function(program, symbol) })? else {
            return Ok(None);
        };
        let mut places = Vec::new();
        loop {
            let mut offset = 0;
            let mut size = 0;
            // SAFETY: both results have a place to go.
            let asked = unsafe {
                CU.cuFuncGetParamInfo(function, places.len(), &raw mut offset, &raw mut size)
            };
            match unless(CUDA_ERROR_INVALID_VALUE, asked) {
                Ok(Some(())) => places.push((offset, size)),
                Ok(None) => return Ok(Some(Parameters::Placed(places))),
                Err(Error::Unsupported(_)) => return Ok(Some(Parameters::Unknown)),
                Err(error) => return Err(error),
            }
        }
    }
}
