//! The baseline: the driver's own calls, with no event, check or lock around them.

use std::cell::RefCell;
use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut, with_exposed_provenance_mut};

use cudarc::driver::sys;
use devcopy::{Context, Dialect};

use crate::Result;

/// A queue of its own in a devcopy context. What it makes lives until it is dropped.
pub struct Raw<'a> {
    context: &'a Context,
    queue: *mut c_void,
    /// Present on OpenCL.
    opencl: Option<&'static cl3::OpenCl>,
    memory: RefCell<Vec<RawMemory>>,
}

/// A `cl_kernel` or `CUfunction`.
#[derive(Clone, Copy)]
pub struct RawKernel(*mut c_void);

/// A `cl_mem` or `CUdeviceptr`, as the bytes of a kernel's argument.
pub type RawMemory = [u8; 8];

/// Lets one source serve both dialects.
const OPENCL: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL kernel\n#define GLOBAL global\n#define IN_PLACE\n#define FN\n#define NOINLINE __attribute__((noinline))
#define ID get_global_id(0)\n";
const CUDA: &str = "typedef unsigned int uint; typedef unsigned long long ulong;
#define KERNEL extern \"C\" __global__\n#define GLOBAL\n#define IN_PLACE __grid_constant__\n#define FN __device__
#define NOINLINE __noinline__\n#define ID (blockIdx.x * blockDim.x + threadIdx.x)\n";

fn status(code: Option<i32>) -> Result {
    if code == Some(0) {
        Ok(())
    } else {
        Err(format!("OpenCL returned {code:?}").into())
    }
}

fn address(memory: RawMemory) -> u64 {
    u64::from_ne_bytes(memory)
}

fn object(memory: RawMemory) -> *mut c_void {
    with_exposed_provenance_mut(address(memory) as usize)
}

#[expect(clippy::missing_errors_doc, reason = "each fails if the driver does")]
impl<'a> Raw<'a> {
    /// Makes the queue.
    pub fn new(context: &'a Context) -> Result<Self> {
        let (queue, opencl) = if context.device().dialect() == Dialect::OpenCl {
            let api = &**cl3::load_library().as_ref()?;
            let mut code = 0;
            let queue = api.clCreateCommandQueue(
                context.native(),
                Self::opencl_device(context)?,
                0,
                &raw mut code,
            );
            (
                status(Some(code)).map(|()| queue.unwrap_or(null_mut()))?,
                Some(api),
            )
        } else {
            // SAFETY: the context is alive.
            unsafe { sys::cuCtxSetCurrent(context.native().cast()) }.result()?;
            (
                cudarc::driver::result::stream::create(
                    cudarc::driver::result::stream::StreamKind::NonBlocking,
                )?
                .cast(),
                None,
            )
        };
        Ok(Self {
            context,
            queue,
            opencl,
            memory: RefCell::default(),
        })
    }

    /// The `cl_device_id` of an OpenCL context.
    pub fn opencl_device(context: &Context) -> Result<*mut c_void> {
        let devices =
            cl3::context::get_context_info(context.native(), cl3::context::CL_CONTEXT_DEVICES);
        Ok(with_exposed_provenance_mut(
            Vec::<isize>::from(devices.map_err(cl3::error_codes::ClError)?)[0] as usize,
        ))
    }

    /// `source` with the macros above, for the context's dialect.
    pub fn source(context: &Context, source: &str) -> String {
        format!(
            "{}{source}",
            if context.device().dialect() == Dialect::OpenCl {
                OPENCL
            } else {
                CUDA
            }
        )
    }

    /// Builds `source`, and takes its kernel `run`.
    pub fn kernel(&self, source: &str) -> Result<RawKernel> {
        let source = Self::source(self.context, source);
        if self.opencl.is_some() {
            let made = cl3::program::create_program_with_source(self.context.native(), &[&source])
                .and_then(|program| {
                    cl3::program::build_program(program, &[], c"-cl-std=CL1.2", None, null_mut())?;
                    cl3::kernel::create_kernel(program, c"run")
                });
            return Ok(RawKernel(made.map_err(cl3::error_codes::ClError)?));
        }
        let ptx = CString::new(Self::ptx(&source)?.to_src())?;
        // SAFETY: the text is PTX that ends in a NUL.
        let module = unsafe { cudarc::driver::result::module::load_data(ptx.as_ptr().cast()) }?;
        // SAFETY: the module is never unloaded.
        Ok(RawKernel(
            unsafe { cudarc::driver::result::module::get_function(module, c"run".into()) }?.cast(),
        ))
    }

    /// Compiles CUDA for any card that takes large parameters. The driver finishes it for the real
    /// one.
    pub fn ptx(source: &str) -> Result<cudarc::nvrtc::Ptx> {
        let options = cudarc::nvrtc::CompileOptions {
            arch: Some("compute_75"),
            ..Default::default()
        };
        Ok(cudarc::nvrtc::compile_ptx_with_opts(source, options)?)
    }

    /// Tells `kernel` of the allocations that it may reach, on a driver that has to be told.
    pub fn list(&self, kernel: RawKernel, addresses: &[u64]) -> Result {
        let device = || Self::opencl_device(self.context).map(opencl3::device::Device::new);
        match self.opencl {
            Some(api)
                if !addresses.is_empty()
                    && !device()?
                        .extensions()?
                        .contains("cl_intel_unified_shared_memory") =>
            {
                let what = cl3::kernel::CL_KERNEL_EXEC_INFO_SVM_PTRS;
                let list = addresses.as_ptr().cast();
                status(api.clSetKernelExecInfo(kernel.0, what, size_of_val(addresses), list))
            }
            _ => Ok(()),
        }
    }

    /// Device memory that holds `bytes`.
    pub fn memory(&self, bytes: &[u8]) -> Result<RawMemory> {
        let memory = match self.opencl {
            Some(_) => {
                // SAFETY: no host memory is given.
                unsafe {
                    cl3::memory::create_buffer(self.context.native(), 0, bytes.len(), null_mut())
                }
                .map_err(cl3::error_codes::ClError)?
                .expose_provenance() as u64
            }
            // SAFETY: it is written below.
            None => unsafe { cudarc::driver::result::malloc_sync(bytes.len()) }?,
        };
        self.memory.borrow_mut().push(memory.to_ne_bytes());
        // SAFETY: the sizes agree, and the wait follows.
        unsafe { self.upload(memory.to_ne_bytes(), bytes) }?;
        self.finish().map(|()| memory.to_ne_bytes())
    }

    /// Starts a copy from pageable memory.
    ///
    /// # Safety
    ///
    /// `to` is large enough, and `from` is left alone until the next [`finish`](Self::finish).
    pub unsafe fn upload(&self, to: RawMemory, from: &[u8]) -> Result {
        let start = from.as_ptr().cast();
        let len = from.len();
        match self.opencl {
            Some(api) => status(api.clEnqueueWriteBuffer(
                self.queue,
                object(to),
                0,
                0,
                len,
                start,
                0,
                null(),
                null_mut(),
            )),
            None => {
                // SAFETY: the caller vouches for both ranges.
                Ok(
                    unsafe {
                        sys::cuMemcpyHtoDAsync_v2(address(to), start, len, self.queue.cast())
                    }
                    .result()?,
                )
            }
        }
    }

    /// Copies to pageable memory, and waits.
    ///
    /// # Safety
    ///
    /// `from` is large enough.
    pub unsafe fn download(&self, to: &mut [u8], from: RawMemory) -> Result {
        let start = to.as_mut_ptr().cast();
        let len = to.len();
        match self.opencl {
            Some(api) => status(api.clEnqueueReadBuffer(
                self.queue,
                object(from),
                1,
                0,
                len,
                start,
                0,
                null(),
                null_mut(),
            ))?,
            None => {
                // SAFETY: the caller vouches for the source, and the wait follows.
                unsafe { sys::cuMemcpyDtoHAsync_v2(start, address(from), len, self.queue.cast()) }
                    .result()?
            }
        }
        self.finish()
    }

    /// Starts a copy on the device.
    ///
    /// # Safety
    ///
    /// Both are large enough, and differ.
    pub unsafe fn copy(&self, to: RawMemory, from: RawMemory, len: usize) -> Result {
        match self.opencl {
            Some(api) => status(api.clEnqueueCopyBuffer(
                self.queue,
                object(from),
                object(to),
                0,
                0,
                len,
                0,
                null(),
                null_mut(),
            )),
            None => {
                // SAFETY: the caller vouches for both ranges.
                Ok(unsafe {
                    sys::cuMemcpyDtoDAsync_v2(address(to), address(from), len, self.queue.cast())
                }
                .result()?)
            }
        }
    }

    /// Starts setting `count` words to `value`.
    ///
    /// # Safety
    ///
    /// `to` is large enough.
    pub unsafe fn fill(&self, to: RawMemory, value: u32, count: usize) -> Result {
        let Some(api) = self.opencl else {
            // SAFETY: the caller vouches for the range.
            return Ok(unsafe {
                sys::cuMemsetD32Async(address(to), value, count, self.queue.cast())
            }
            .result()?);
        };
        let pattern = (&raw const value).cast();
        status(api.clEnqueueFillBuffer(
            self.queue,
            object(to),
            pattern,
            4,
            0,
            4 * count,
            0,
            null(),
            null_mut(),
        ))
    }

    /// Starts `groups` groups of 256 work-items.
    ///
    /// # Safety
    ///
    /// The arguments fit the kernel, and running it is sound.
    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        kernel: RawKernel,
        groups: usize,
        args: [&[u8]; N],
    ) -> Result {
        let Some(api) = self.opencl else {
            let mut args = args.map(|arg| arg.as_ptr().cast_mut().cast::<c_void>());
            let stream = self.queue.cast();
            // SAFETY: the caller vouches for the launch.
            let launched = unsafe {
                sys::cuLaunchKernel(
                    kernel.0.cast(),
                    groups as u32,
                    1,
                    1,
                    256,
                    1,
                    1,
                    0,
                    stream,
                    args.as_mut_ptr(),
                    null_mut(),
                )
            };
            return Ok(launched.result()?);
        };
        for (index, arg) in (0..).zip(args) {
            status(api.clSetKernelArg(kernel.0, index, arg.len(), arg.as_ptr().cast()))?;
        }
        status(api.clEnqueueNDRangeKernel(
            self.queue,
            kernel.0,
            1,
            null(),
            &(groups * 256),
            &256,
            0,
            null(),
            null_mut(),
        ))
    }

    /// Waits for the queue.
    pub fn finish(&self) -> Result {
        match self.opencl {
            Some(api) => status(api.clFinish(self.queue)),
            // SAFETY: the stream is alive.
            None => Ok(unsafe { sys::cuStreamSynchronize(self.queue.cast()) }.result()?),
        }
    }
}

impl Drop for Raw<'_> {
    fn drop(&mut self) {
        let _ = self.finish();
        for memory in self.memory.take() {
            match self.opencl {
                Some(api) => drop(api.clReleaseMemObject(object(memory))),
                // SAFETY: the memory is ours, and the queue is idle.
                None => drop(unsafe { sys::cuMemFree_v2(address(memory)) }),
            }
        }
        match self.opencl {
            Some(api) => drop(api.clReleaseCommandQueue(self.queue)),
            // SAFETY: the stream is ours.
            None => drop(unsafe { sys::cuStreamDestroy_v2(self.queue.cast()) }),
        }
    }
}
