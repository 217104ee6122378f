//! Loads and inspects CUDA modules.

use std::collections::HashSet;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};

use super::api::{CU, unless};
use super::types::{CU_JIT_OPTIMIZATION_LEVEL, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_NOT_FOUND};
use super::{Cuda, grid_sync, kernel};
use crate::backend::variables::of_cuda_binary;
use crate::backend::{Programs, RawProgram, Variables, fatbin, lock, ptx};
use crate::check::Parameters;
use crate::error::{Error, Result};

/// What a module's code shows, and the driver does not tell.
pub(super) struct CodeFacts {
    /// The symbols of the kernels that need a cooperative launch.
    pub cooperative: HashSet<String>,
    pub may_print: bool,
}

impl CodeFacts {
    fn of(binary: &[u8]) -> Self {
        // A call of `printf` becomes a call of the driver's `vprintf`, which both PTX and a cubin
        // name. A compressed image may hold any call.
        let may_print = |image: Option<&[u8]>| {
            image.is_none_or(|image| memchr::memmem::find(image, b"vprintf").is_some())
        };
        Self {
            cooperative: grid_sync::cooperative_kernels(binary),
            may_print: fatbin::images(binary).into_iter().any(may_print),
        }
    }
}

// SAFETY: a module is unloaded only when the context is idle.
unsafe impl Programs for Cuda {
    unsafe fn load(&self, binary: &[u8], packs_tightly: bool) -> Result<RawProgram> {
        if packs_tightly && ptx::is_optimised_machine_code(binary) {
            return Err(Error::Unsupported(
                "the kernel's arguments reach a 64-bit number that is packed to 1 or 2 bytes, \
                 which NVIDIA's assembler garbles when it optimises: build the binary with \
                 `-Xptxas -O0`, or as PTX"
                    .into(),
            ));
        }
        let mended = ptx::mend(binary);
        let binary = mended.as_deref().unwrap_or(binary);
        // SAFETY: the caller vouches for the binary, and mending keeps PTX valid.
        unsafe { self.load_module(binary, !packs_tightly) }
    }

    unsafe fn binary(&self, _program: RawProgram) -> Result<Vec<u8>> {
        Err(Error::Unsupported(
            "CUDA does not give a module's binary back".into(),
        ))
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        lock(&self.modules).remove(&program);
        let _entered = self.enter();
        // CUDA does not promise that a queued launch keeps its module loaded.
        // SAFETY: the call has no arguments.
        let _ = unsafe { CU.cuCtxSynchronize() };
        // SAFETY: the caller gives the module up, and nothing runs from it.
        let _ = unsafe { CU.cuModuleUnload(program.0.cast()) };
    }

    unsafe fn variables(&self, _program: RawProgram, binary: &[u8]) -> Variables {
        of_cuda_binary(binary)
    }

    unsafe fn find_variable(
        &self,
        program: RawProgram,
        symbol: &str,
    ) -> Result<Option<(u64, usize)>> {
        let Ok(symbol) = CString::new(symbol) else {
            return Ok(None);
        };
        let _entered = self.enter()?;
        let module = program.0.cast();
        let mut address = 0;
        let mut bytes = 0;
        // SAFETY: the module is alive, the symbol ends in a NUL, and both pointers are valid for a
        // write.
        let found = unsafe {
            CU.cuModuleGetGlobal_v2(&raw mut address, &raw mut bytes, module, symbol.as_ptr())
        };
        Ok(unless(CUDA_ERROR_NOT_FOUND, found)?.map(|()| (address, bytes)))
    }

    /// Drivers before 12.4 cannot list kernels.
    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String> {
        // SAFETY: the module is alive.
        unsafe { self.function_names(program) }.unwrap_or_default()
    }

    /// Drivers before 12.4 cannot describe parameters.
    unsafe fn parameters(&self, program: RawProgram, symbol: &str) -> Result<Option<Parameters>> {
        let _entered = self.enter()?;
        // SAFETY: the module is alive.
        let Some(function) = (unsafe { kernel::function(program, symbol) })? else {
            return Ok(None);
        };
        let mut sizes = Vec::new();
        loop {
            let mut offset = 0;
            let mut size = 0;
            // SAFETY: the function is alive, and both pointers are valid for a write.
            let asked = unsafe {
                CU.cuFuncGetParamInfo(function, sizes.len(), &raw mut offset, &raw mut size)
            };
            // The driver has no query for the count. It refuses the first index past the end.
            match unless(CUDA_ERROR_INVALID_VALUE, asked) {
                Ok(Some(())) => sizes.push(size),
                Ok(None) => return Ok(Some(Parameters::Sized(sizes))),
                Err(Error::Unsupported(_)) => return Ok(Some(Parameters::Unknown)),
                Err(error) => return Err(error),
            }
        }
    }
}

impl Cuda {
    /// Loads `binary` as it is. `may_optimise` applies to PTX, which the driver assembles.
    ///
    /// # Safety
    ///
    /// `binary` is a whole cubin, fatbin or PTX text.
    unsafe fn load_module(&self, binary: &[u8], may_optimise: bool) -> Result<RawProgram> {
        // The driver reads a cubin's headers in place, so they must be aligned. It reads PTX up to
        // a NUL.
        let mut words = vec![0_u64; binary.len() / 8 + 1];
        bytemuck::cast_slice_mut(&mut words)[..binary.len()].copy_from_slice(binary);
        let image = words.as_ptr().cast();
        let _entered = self.enter()?;
        let mut module = null_mut();
        if may_optimise {
            // SAFETY: the image is whole, aligned, and followed by a NUL.
            unsafe { CU.cuModuleLoadData(&raw mut module, image) }?;
        } else {
            let mut option = CU_JIT_OPTIMIZATION_LEVEL;
            // The driver takes the pointer's own value as the level, so null means level 0.
            let mut level = null_mut();
            // SAFETY: the image is whole, aligned, and followed by a NUL. One option is passed,
            // with its value.
            unsafe {
                CU.cuModuleLoadDataEx(&raw mut module, image, 1, &raw mut option, &raw mut level)
            }?;
        }
        let program = RawProgram(module.cast());
        let facts = CodeFacts::of(binary);
        lock(&self.modules).insert(program, facts);
        Ok(program)
    }

    /// # Safety
    ///
    /// The module is alive.
    unsafe fn function_names(&self, program: RawProgram) -> Result<Vec<String>> {
        let _entered = self.enter()?;
        let module = program.0.cast();
        let mut count = 0;
        // SAFETY: the module is alive, and `count` is valid for a write.
        unsafe { CU.cuModuleGetFunctionCount(&raw mut count, module) }?;
        let mut functions = vec![null_mut(); count as usize];
        let out = functions.as_mut_ptr();
        // SAFETY: the module is alive, and `out` has room for `count` functions.
        unsafe { CU.cuModuleEnumerateFunctions(out, count, module) }?;
        let name_of = |function| {
            let mut name = null();
            // SAFETY: the function's module is alive, and `name` is valid for a write.
            unsafe { CU.cuFuncGetName(&raw mut name, function) }?;
            // SAFETY: the driver gave a string that lives as long as the module.
            let name = unsafe { CStr::from_ptr(name) };
            Ok(name.to_string_lossy().into_owned())
        };
        functions.into_iter().map(name_of).collect()
    }
}
