//! The calls of [`Raw`](super::Raw) on OpenCL.
//!
//! Each `unsafe` method has the contract of the method of `Raw` with the same name.

use std::ffi::c_void;
use std::ptr::{null, null_mut, with_exposed_provenance_mut};

use cl3::context::{CL_CONTEXT_DEVICES, get_context_info};
use cl3::error_codes::ClError;
use cl3::kernel::{CL_KERNEL_EXEC_INFO_SVM_PTRS, create_kernel};
use cl3::program::{build_program, create_program_with_source};
use devcopy::Context;
use opencl3::device::Device;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use super::{RawKernel, RawMemory};
use crate::Result;

pub const MACROS: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL kernel
#define GLOBAL global
#define IN_PLACE
#define FN
#define NOINLINE __attribute__((noinline))
#define WAIT
#define ID get_global_id(0)
";

/// Converts a call's status, which is `None` if the loader lacks the function.
fn check(status: Option<i32>) -> Result {
    if status == Some(0) {
        Ok(())
    } else {
        Err(format!("OpenCL returned {status:?}").into())
    }
}

/// The `cl_mem` whose bytes are `memory`.
fn object(memory: RawMemory) -> *mut c_void {
    with_exposed_provenance_mut(usize::from_ne_bytes(memory))
}

pub fn device(context: &Context) -> Result<*mut c_void> {
    let devices = get_context_info(context.native(), CL_CONTEXT_DEVICES).map_err(ClError)?;
    let first = Vec::<isize>::from(devices)[0];
    Ok(with_exposed_provenance_mut(first as usize))
}

pub fn build(context: &Context, source: &str) -> Result<RawKernel> {
    let program = create_program_with_source(context.native(), &[source]).map_err(ClError)?;
    build_program(program, &[], c"-cl-std=CL1.2", None, null_mut()).map_err(ClError)?;
    Ok(RawKernel::new(
        create_kernel(program, c"run").map_err(ClError)?,
    ))
}

pub fn allocate(context: &Context, bytes: usize) -> Result<RawMemory> {
    // SAFETY: no host memory is given.
    let object = unsafe { cl3::memory::create_buffer(context.native(), 0, bytes, null_mut()) };
    Ok(object.map_err(ClError)?.expose_provenance().to_ne_bytes())
}

pub struct Queue {
    api: &'static cl3::OpenCl,
    handle: *mut c_void,
}

impl Queue {
    pub fn new(context: &Context) -> Result<Self> {
        let api = &**cl3::load_library().as_ref()?;
        let device = device(context)?;
        let mut status = 0;
        let handle = api.clCreateCommandQueue(context.native(), device, 0, &raw mut status);
        check(Some(status))?;
        let handle = handle.ok_or("the OpenCL loader lacks `clCreateCommandQueue`")?;
        Ok(Self { api, handle })
    }

    /// Sets the SVM pointers of `kernel`. A driver with Intel's USM needs no such list.
    pub fn list_svm(&self, context: &Context, kernel: RawKernel, addresses: &[u64]) -> Result {
        if addresses.is_empty() {
            return Ok(());
        }
        let extensions = Device::new(device(context)?).extensions()?;
        if extensions.contains("cl_intel_unified_shared_memory") {
            return Ok(());
        }
        check(self.api.clSetKernelExecInfo(
            kernel.handle,
            CL_KERNEL_EXEC_INFO_SVM_PTRS,
            size_of_val(addresses),
            addresses.as_ptr().cast(),
        ))
    }

    pub unsafe fn upload(&self, to: RawMemory, from: &[u8]) -> Result {
        check(self.api.clEnqueueWriteBuffer(
            self.handle,
            object(to),
            CL_NON_BLOCKING,
            0,
            from.len(),
            from.as_ptr().cast(),
            0,
            null(),
            null_mut(),
        ))
    }

    pub unsafe fn download(&self, to: &mut [u8], from: RawMemory) -> Result {
        check(self.api.clEnqueueReadBuffer(
            self.handle,
            object(from),
            CL_BLOCKING,
            0,
            to.len(),
            to.as_mut_ptr().cast(),
            0,
            null(),
            null_mut(),
        ))
    }

    pub unsafe fn copy(&self, to: RawMemory, from: RawMemory, len: usize) -> Result {
        check(self.api.clEnqueueCopyBuffer(
            self.handle,
            object(from),
            object(to),
            0,
            0,
            len,
            0,
            null(),
            null_mut(),
        ))
    }

    pub unsafe fn fill(&self, to: RawMemory, value: u32, count: usize) -> Result {
        check(self.api.clEnqueueFillBuffer(
            self.handle,
            object(to),
            (&raw const value).cast(),
            size_of::<u32>(),
            0,
            size_of::<u32>() * count,
            0,
            null(),
            null_mut(),
        ))
    }

    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        kernel: RawKernel,
        groups: usize,
        args: [&[u8]; N],
    ) -> Result {
        let api = self.api;
        for (index, arg) in (0..).zip(args) {
            check(api.clSetKernelArg(kernel.handle, index, arg.len(), arg.as_ptr().cast()))?;
        }
        check(api.clEnqueueNDRangeKernel(
            self.handle,
            kernel.handle,
            1,
            null(),
            &(groups * kernel.group_size),
            &kernel.group_size,
            0,
            null(),
            null_mut(),
        ))
    }

    pub fn finish(&self) -> Result {
        check(self.api.clFinish(self.handle))
    }

    /// `memory` must come from [`allocate`], and must not be used again.
    pub unsafe fn free(&self, memory: RawMemory) {
        self.api.clReleaseMemObject(object(memory));
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.api.clReleaseCommandQueue(self.handle);
    }
}
