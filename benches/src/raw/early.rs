//! The raw driver's programmatic dependent launch, in which a kernel starts before the kernel ahead
//! of it has ended.

use std::ffi::c_void;
use std::ptr::null_mut;

use cudarc::driver::sys;

use super::{GROUP_SIZE, Queue, Raw, RawKernel, cuda};
use crate::Result;

/// A CUDA kernel that starts with `WAIT`, and the stream of the [`Raw`] that built it.
#[derive(Clone, Copy, Debug)]
pub struct EarlyKernel<'a> {
    pub(super) kernel: RawKernel,
    pub(super) stream: &'a sys::CUstream,
}

impl Raw<'_> {
    /// Like [`kernel`](Self::kernel), for a kernel that starts with `WAIT`. Returns `None` unless
    /// the device can start kernels early.
    ///
    /// # Errors
    ///
    /// That of the compiler or the driver.
    pub fn early_kernel(&self, source: &str) -> Result<Option<EarlyKernel<'_>>> {
        match &self.queue {
            Queue::Cuda(queue) if self.context.device().compute_capability() >= Some((9, 0)) => {
                let kernel = cuda::build("compute_90", &Self::source(self.context, source), &[])?;
                Ok(Some(EarlyKernel {
                    kernel,
                    stream: &queue.0,
                }))
            }
            _ => Ok(None),
        }
    }
}

impl EarlyKernel<'_> {
    /// Like [`Raw::launch`], with the attribute that lets the kernel start early.
    ///
    /// # Safety
    ///
    /// As for [`Raw::launch`].
    ///
    /// # Errors
    ///
    /// That of the driver.
    #[inline]
    pub unsafe fn launch<const N: usize>(&self, groups: usize, args: [&[u8]; N]) -> Result {
        let mut args = args.map(|arg| arg.as_ptr().cast_mut().cast::<c_void>());
        let mut attribute = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue {
                programmaticStreamSerializationAllowed: 1,
            },
        };
        let config = sys::CUlaunchConfig {
            gridDimX: groups as u32,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: GROUP_SIZE as u32,
            blockDimY: 1,
            blockDimZ: 1,
            sharedMemBytes: 0,
            hStream: *self.stream,
            attrs: &raw mut attribute,
            numAttrs: 1,
        };
        let function = self.kernel.handle.cast();
        // SAFETY: the caller vouches for the launch, and the kernel waits for the one ahead.
        let status =
            unsafe { sys::cuLaunchKernelEx(&config, function, args.as_mut_ptr(), null_mut()) };
        Ok(status.result()?)
    }
}
