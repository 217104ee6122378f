//! The calls of [`Raw`](super::Raw) on CUDA.
//!
//! Each `unsafe` method has the contract of the method of `Raw` with the same name.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use cudarc::driver::result::{malloc_sync, module, stream};
use cudarc::driver::sys;
use cudarc::nvrtc::{CompileOptions, Ptx, compile_ptx_with_opts};
use devcopy::Context;

use super::{RawKernel, RawMemory};
use crate::Result;

pub const MACROS: &str = r#"typedef unsigned int uint; typedef unsigned long long ulong;
#define KERNEL extern "C" __global__
#define GLOBAL
#define IN_PLACE __grid_constant__
#define FN __device__
#define NOINLINE __noinline__
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#if __CUDA_ARCH__ >= 900
#define WAIT asm volatile("griddepcontrol.wait;" ::: "memory")
#else
#define WAIT
#endif
"#;

fn address(memory: RawMemory) -> sys::CUdeviceptr {
    u64::from_ne_bytes(memory)
}

pub fn ptx(source: &str) -> Result<Ptx> {
    ptx_for("compute_75", source, &[])
}

fn ptx_for(architecture: &'static str, source: &str, flags: &[&str]) -> Result<Ptx> {
    let options = CompileOptions {
        arch: Some(architecture),
        options: flags.iter().map(|&flag| flag.into()).collect(),
        ..Default::default()
    };
    Ok(compile_ptx_with_opts(source, options)?)
}

pub fn build(architecture: &'static str, source: &str, flags: &[&str]) -> Result<RawKernel> {
    let ptx = CString::new(ptx_for(architecture, source, flags)?.to_src())?;
    // SAFETY: the text is PTX that ends in a NUL.
    let module = unsafe { module::load_data(ptx.as_ptr().cast()) }?;
    // SAFETY: the module is never unloaded.
    let function = unsafe { module::get_function(module, c"run".into()) }?;
    Ok(RawKernel::new(function.cast()))
}

pub fn allocate(bytes: usize) -> Result<RawMemory> {
    // SAFETY: `Raw::memory` writes the memory before anything reads it.
    Ok(unsafe { malloc_sync(bytes) }?.to_ne_bytes())
}

pub struct Queue(pub sys::CUstream);

impl Queue {
    pub fn new(context: &Context) -> Result<Self> {
        // SAFETY: the context is alive.
        unsafe { sys::cuCtxSetCurrent(context.native().cast()) }.result()?;
        Ok(Self(stream::create(stream::StreamKind::NonBlocking)?))
    }

    pub unsafe fn upload(&self, to: RawMemory, from: &[u8]) -> Result {
        let start = from.as_ptr().cast();
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyHtoDAsync_v2(address(to), start, from.len(), self.0) }.result()?;
        Ok(())
    }

    /// The caller must also wait for the queue before it uses `to`.
    pub unsafe fn download(&self, to: &mut [u8], from: RawMemory) -> Result {
        let len = to.len();
        let start = to.as_mut_ptr().cast();
        // SAFETY: the caller vouches for the source, and waits.
        unsafe { sys::cuMemcpyDtoHAsync_v2(start, address(from), len, self.0) }.result()?;
        Ok(())
    }

    pub unsafe fn copy(&self, to: RawMemory, from: RawMemory, len: usize) -> Result {
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyDtoDAsync_v2(address(to), address(from), len, self.0) }.result()?;
        Ok(())
    }

    pub unsafe fn fill(&self, to: RawMemory, value: u32, count: usize) -> Result {
        // SAFETY: the caller vouches for the range.
        unsafe { sys::cuMemsetD32Async(address(to), value, count, self.0) }.result()?;
        Ok(())
    }

    #[inline]
    pub unsafe fn launch<const N: usize>(
        &self,
        kernel: RawKernel,
        groups: usize,
        args: [&[u8]; N],
    ) -> Result {
        let mut args = args.map(|arg| arg.as_ptr().cast_mut().cast::<c_void>());
        // SAFETY: the caller vouches for the launch.
        let status = unsafe {
            sys::cuLaunchKernel(
                kernel.handle.cast(),
                groups as u32,
                1,
                1,
                kernel.group_size as u32,
                1,
                1,
                0,
                self.0,
                args.as_mut_ptr(),
                null_mut(),
            )
        };
        Ok(status.result()?)
    }

    pub fn finish(&self) -> Result {
        // SAFETY: the stream is alive.
        Ok(unsafe { sys::cuStreamSynchronize(self.0) }.result()?)
    }

    /// `memory` must come from [`allocate`], and must not be used again.
    pub unsafe fn free(&self, memory: RawMemory) {
        // SAFETY: the caller gives the memory up.
        unsafe { sys::cuMemFree_v2(address(memory)) };
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: this value owns the stream.
        unsafe { sys::cuStreamDestroy_v2(self.0) };
    }
}
