//! Implements [`Kernels`] with CUDA functions.

use std::ffi::{CString, c_void};
use std::ptr::{from_ref, null_mut};

use smallvec::SmallVec;

use super::Cuda;
use super::api::{CU, unless};
use super::types::*;
use crate::backend::{Arg, Graphs, KernelInfo, Kernels, Launch, RawKernel, RawProgram, RawQueue};
use crate::error::{Error, Result};

/// The errors that a launch may give when its context is not the current one.
const WRONG_CONTEXT: [i32; 3] = [
    CUDA_ERROR_INVALID_CONTEXT,
    CUDA_ERROR_INVALID_HANDLE,
    CUDA_ERROR_CONTEXT_IS_DESTROYED,
];

/// A pointer to each parameter's value.
pub(super) type Parameters = SmallVec<[*mut c_void; 64]>;

// SAFETY: a CUDA launch takes all of its arguments in one call, and copies them.
unsafe impl Kernels for Cuda {
    unsafe fn create_kernel(
        &self,
        program: RawProgram,
        name: &str,
    ) -> Result<Option<(RawKernel, KernelInfo)>> {
        let _entered = self.enter()?;
        // SAFETY: the module is alive.
        let Some(function) = (unsafe { function(program, name) })? else {
            return Ok(None);
        };
        let query = |attribute| {
            let mut value = 0;
            // SAFETY: the function is alive, and `value` is valid for a write.
            unsafe { CU.cuFuncGetAttribute(&raw mut value, attribute, function) }
                .map(|()| value as usize)
        };
        let info = KernelInfo {
            group_size: query(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            group_memory: query(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            private_memory: query(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            required_group: None,
        };
        // A launch gets at most 48 KiB of group memory, unless the function's limit is raised.
        let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let spare = self.info.group_memory.saturating_sub(info.group_memory) as i32;
        // SAFETY: the function is alive.
        unsafe { CU.cuFuncSetAttribute(function, limit, spare) }?;
        Ok(Some((RawKernel(function.cast()), info)))
    }

    /// A CUDA function is freed with its module.
    unsafe fn destroy_kernel(&self, _kernel: RawKernel) {}

    fn graphs(&self) -> Option<&dyn Graphs> {
        self.has_graphs.then_some(self)
    }

    fn lists_addresses(&self) -> bool {
        false
    }

    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()> {
        let mut parameters = Parameters::new();
        let group_memory = gather(launch.args, &mut parameters);
        let [grid_x, grid_y, grid_z] = launch.groups.map(|count| count as u32);
        let [block_x, block_y, block_z] = launch.group.map(|count| count as u32);
        let function = launch.kernel.0.cast();
        let stream = queue.0.cast();
        let parameters = parameters.as_mut_ptr();
        // SAFETY: there is a pointer for each parameter, and the caller vouches for running the
        // kernel.
        let try_launch = || unsafe {
            CU.cuLaunchKernel(
                function,
                grid_x,
                grid_y,
                grid_z,
                block_x,
                block_y,
                block_z,
                group_memory,
                stream,
                parameters,
                null_mut(),
            )
        };
        // The context is nearly always current, so the first try does not check. If the driver
        // rejects the context, it has launched nothing, and a second try is safe.
        match try_launch() {
            Err(Error::Driver { code, .. }) if WRONG_CONTEXT.contains(&code) => {
                self.enter().and_then(|_entered| try_launch())
            }
            launched => launched,
        }
    }
}

/// Looks up the function `symbol`. Returns `None` if the module has no such function.
///
/// # Safety
///
/// The module is alive, and its context is current.
pub(super) unsafe fn function(program: RawProgram, symbol: &str) -> Result<Option<CUfunction>> {
    let Ok(symbol) = CString::new(symbol) else {
        return Ok(None);
    };
    let mut function = null_mut();
    // SAFETY: the module is alive, and the name ends in a NUL.
    let found =
        unsafe { CU.cuModuleGetFunction(&raw mut function, program.0.cast(), symbol.as_ptr()) };
    unless(CUDA_ERROR_NOT_FOUND, found.map(|()| function))
}

/// Appends a pointer to each value in `args` to `parameters`. Returns the bytes of group memory,
/// which CUDA takes separately.
#[inline]
pub(super) fn gather(args: &[Arg], parameters: &mut Parameters) -> u32 {
    let mut group_memory = 0;
    for arg in args {
        match arg {
            Arg::Bytes(bytes, _) => parameters.push(bytes.cast_mut().cast()),
            Arg::Word(word) | Arg::Address(word) => {
                parameters.push(from_ref(word).cast_mut().cast())
            }
            Arg::Group(bytes) => group_memory = *bytes as u32,
            Arg::Object(_) | Arg::Part { .. } | Arg::Sampler(_) => {
                unreachable!("CUDA has no objects")
            }
        }
    }
    group_memory
}
