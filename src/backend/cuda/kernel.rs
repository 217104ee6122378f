//! Implements [`Kernels`] with CUDA functions.

use std::ffi::{CString, c_void};
use std::ptr::{from_ref, null_mut};

use smallvec::SmallVec;

use super::Cuda;
use super::api::{CU, unless};
use super::types::*;
use crate::backend::{
    Arg, Graphs, KernelInfo, Kernels, Launch, RawKernel, RawProgram, RawQueue, lock,
};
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
        let (is_cooperative, may_print) = {
            let facts = &lock(&self.modules)[&program];
            (facts.cooperative.contains(name), facts.may_print)
        };
        let info = KernelInfo {
            group_size: query(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            group_memory: query(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            private_memory: query(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            required_group: None,
            // SAFETY: the function is alive, and its context is current.
            preferred_group: unsafe { preferred_group(function) },
            group_multiple: self.info.sub_group_sizes.first().copied(),
            registers: Some(query(CU_FUNC_ATTRIBUTE_NUM_REGS)?),
            constant_memory: Some(query(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)?),
            is_cooperative,
            may_print,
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

    unsafe fn resident_groups(
        &self,
        kernel: RawKernel,
        items: usize,
        group_bytes: usize,
    ) -> Result<usize> {
        let _entered = self.enter()?;
        let mut per_unit = 0;
        // SAFETY: the function is alive, and `per_unit` is valid for a write.
        unsafe {
            CU.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &raw mut per_unit,
                kernel.0.cast(),
                items as i32,
                group_bytes,
            )
        }?;
        Ok(per_unit as usize * self.info.compute_units)
    }

    unsafe fn launch(&self, queue: RawQueue, launch: &Launch<'_>) -> Result<()> {
        let mut parameters = Parameters::new();
        let group_memory = gather(launch.args, &mut parameters);
        let parameters = parameters.as_mut_ptr();
        // The context is nearly always current, so the first try does not check. If the driver
        // rejects the context, it has launched nothing, and a second try is safe.
        let mut entered = launch.is_cooperative.then(|| self.enter()).transpose()?;
        loop {
            // SAFETY: there is a pointer for each parameter, and the caller vouches for the launch.
            match unsafe { start(queue.0.cast(), launch, group_memory, parameters) } {
                Ok(()) => return Ok(()),
                Err(Error::Driver { code, .. })
                    if entered.is_none() && WRONG_CONTEXT.contains(&code) =>
                {
                    entered = Some(self.enter()?);
                }
                failed => return failed,
            }
        }
    }
}

/// Makes the driver's call for this kind of `launch`.
///
/// # Safety
///
/// As for [`Kernels::launch`], and `parameters` and `group_memory` come from the launch's
/// arguments.
#[inline(always)]
unsafe fn start(
    stream: CUstream,
    launch: &Launch<'_>,
    group_memory: u32,
    parameters: *mut *mut c_void,
) -> Result<()> {
    let function = launch.kernel.0.cast();
    let [grid_x, grid_y, grid_z] = launch.groups.map(|count| count as u32);
    let [block_x, block_y, block_z] = launch.group.map(|count| count as u32);
    if launch.starts_early {
        let mut attribute = CUlaunchAttribute {
            id: CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            value: CUlaunchAttributeValue::ON,
        };
        let config = CUlaunchConfig {
            gridDim: [grid_x, grid_y, grid_z],
            blockDim: [block_x, block_y, block_z],
            sharedMemBytes: group_memory,
            hStream: stream,
            attrs: &raw mut attribute,
            numAttrs: 1,
        };
        // SAFETY: the caller vouches for the launch, and that the kernel waits for the one ahead.
        unsafe { CU.cuLaunchKernelEx(&config, function, parameters, null_mut()) }
    } else if launch.is_cooperative {
        // SAFETY: the caller vouches for the launch.
        unsafe {
            CU.cuLaunchCooperativeKernel(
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
            )
        }
    } else {
        // SAFETY: the caller vouches for the launch.
        unsafe {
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
        }
    }
}

/// The block size with which the device holds the most threads of `function` at once. `None` if the
/// driver names no such size, which does not keep the function from running.
///
/// # Safety
///
/// The function is alive, and its context is current.
unsafe fn preferred_group(function: CUfunction) -> Option<usize> {
    let mut blocks = 0;
    let mut size = 0;
    // SAFETY: the function is alive, and both pointers are valid for a write.
    unsafe {
        CU.cuOccupancyMaxPotentialBlockSize(&raw mut blocks, &raw mut size, function, None, 0, 0)
    }
    .ok()?;
    (size > 0).then_some(size as usize)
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
            Arg::Object(_) | Arg::Part { .. } | Arg::BufferImage(_) | Arg::Sampler(_) => {
                unreachable!("CUDA has no objects")
            }
        }
    }
    group_memory
}
