//! Functions and launches.

use std::ffi::{CString, c_void};
use std::ptr::{from_ref, null_mut};

use smallvec::SmallVec;

use super::Cuda;
use super::api::{CU, unless};
use super::types::*;
use crate::backend::{Arg, Graphs, KernelInfo, Kernels, Launch, RawKernel, RawProgram, RawQueue};
use crate::error::{Error, Result};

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
        let attribute = |what| {
            let mut value = 0;
            // SAFETY: the function is alive, and the result has a place to go.
            unsafe { CU.cuFuncGetAttribute(&raw mut value, what, function) }
                .map(|()| value as usize)
        };
        let info = KernelInfo {
            group_size: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            group_memory: attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            private_memory: attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            required_group: None,
        };
        // Unasked, a launch gets no more than 48 KiB of the device's group memory.
        let spare = self.info.group_memory.saturating_sub(info.group_memory) as i32;
        // SAFETY: the function is alive.
        unsafe {
            CU.cuFuncSetAttribute(
                function,
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                spare,
            )
        }?;
        Ok(Some((RawKernel(function.cast()), info)))
    }

    /// A function belongs to its module.
    unsafe fn destroy_kernel(&self, _kernel: RawKernel) {}

    fn graphs(&self) -> Option<&dyn Graphs> {
        self.has_graphs.then_some(self)
    }

    fn lists_addresses(&self) -> bool {
        false
    }

    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()> {
        let mut parameters = Parameters::new();
        let shared = gather(launch.args, &mut parameters);
        let [gx, gy, gz] = launch.groups.map(|n| n as u32);
        let [x, y, z] = launch.group.map(|n| n as u32);
        let function = launch.kernel.0.cast();
        let stream = queue.0.cast();
        let parameters = parameters.as_mut_ptr();
        // SAFETY: there is a pointer for each parameter, and the caller vouches for running the
        // kernel.
        let launch = || unsafe {
            CU.cuLaunchKernel(
                function,
                gx,
                gy,
                gz,
                x,
                y,
                z,
                shared,
                stream,
                parameters,
                null_mut(),
            )
        };
        // The context is nearly always current, and the driver launches nothing if it needs to be
        // and is not.
        match launch() {
            Err(Error::Driver { code, .. }) if WRONG_CONTEXT.contains(&code) => {
                self.enter().and_then(|_entered| launch())
            }
            launched => launched,
        }
    }
}

/// `None` if the module has no such function.
///
/// # Safety
///
/// The module is alive, and its context is current.
pub(super) unsafe fn function(program: RawProgram, symbol: &str) -> Result<Option<CUfunction>> {
    let (Ok(symbol), mut function) = (CString::new(symbol), null_mut()) else {
        return Ok(None);
    };
    // SAFETY: the module is alive, and the name ends in a NUL.
    let found =
        unsafe { CU.cuModuleGetFunction(&raw mut function, program.0.cast(), symbol.as_ptr()) };
    unless(CUDA_ERROR_NOT_FOUND, found.map(|()| function))
}

/// Points `parameters` at the values in `args`, and returns the bytes of group memory.
#[inline]
pub(super) fn gather(args: &[Arg], parameters: &mut Parameters) -> u32 {
    let mut shared = 0;
    for arg in args {
        match arg {
            Arg::Bytes(bytes, _) => parameters.push(bytes.cast_mut().cast()),
            Arg::Word(word) | Arg::Address(word) => {
                parameters.push(from_ref(word).cast_mut().cast())
            }
            Arg::Group(bytes) => shared = *bytes as u32,
            Arg::Object(_) | Arg::Part { .. } | Arg::Sampler(_) => {
                unreachable!("CUDA has no objects")
            }
        }
    }
    shared
}
