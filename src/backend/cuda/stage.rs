//! Copies a functor, or a change to a functor, to the device with a small kernel.
//!
//! A copy engine could move the same bytes, but the handover from that engine to the kernel that
//! follows costs more than the copy itself. The two kernels are in `stage.ptx`.

use std::ffi::CStr;
use std::ptr::null_mut;

use super::Cuda;
use super::api::CU;
use super::memory::address;
use super::types::{CUfunction, CUmodule};
use crate::backend::{Arg, Launch, MAX_WRITTEN, Place, RawKernel};
use crate::error::Result;

/// The group size of the kernel `stage`.
const GROUP_SIZE: usize = 256;

/// How many bytes each thread of the kernel `stage` copies.
const BYTES_PER_THREAD: usize = 16;

/// The loaded kernels of `stage.ptx`.
pub(super) struct Stager {
    pub module: CUmodule,
    stage: CUfunction,
    write: CUfunction,
}

impl Stager {
    /// Describes a launch that copies `bytes` from pinned memory, and passes it to `with`.
    pub fn with_copy<R>(
        &self,
        to: Place,
        from: Place,
        bytes: usize,
        with: impl FnOnce(&Launch<'_>) -> R,
    ) -> R {
        let threads = bytes.div_ceil(BYTES_PER_THREAD);
        with(&Launch {
            kernel: RawKernel(self.stage.cast()),
            dimensions: 1,
            groups: [threads.div_ceil(GROUP_SIZE), 1, 1],
            group: [GROUP_SIZE, 1, 1],
            offset: None,
            is_cooperative: false,
            starts_early: false,
            args: &[
                Arg::Address(address(to)),
                Arg::Address(address(from)),
                Arg::Word(threads as u64),
            ],
            addresses: &[],
        })
    }

    /// Describes a launch that carries `bytes` in its parameters, and passes it to `with`.
    pub fn with_write<R>(&self, to: Place, bytes: &[u8], with: impl FnOnce(&Launch<'_>) -> R) -> R {
        let mut carried = [0; MAX_WRITTEN];
        carried[..bytes.len()].copy_from_slice(bytes);
        with(&Launch {
            kernel: RawKernel(self.write.cast()),
            dimensions: 1,
            groups: [1; 3],
            group: [bytes.len(), 1, 1],
            offset: None,
            is_cooperative: false,
            starts_early: false,
            args: &[
                Arg::Address(address(to)),
                Arg::Bytes(carried.as_ptr(), MAX_WRITTEN),
            ],
            addresses: &[],
        })
    }
}

impl Cuda {
    pub(super) fn load_stager(&self) -> Result<Stager> {
        const PTX: &str = concat!(include_str!("stage.ptx"), "\0");
        let _entered = self.enter()?;
        let mut module = null_mut();
        // SAFETY: the text ends in a NUL.
        unsafe { CU.cuModuleLoadData(&raw mut module, PTX.as_ptr().cast()) }?;
        let find = |name: &CStr| {
            let mut function = null_mut();
            // SAFETY: the module is alive, and the name ends in a NUL.
            unsafe { CU.cuModuleGetFunction(&raw mut function, module, name.as_ptr()) }
                .map(|()| function)
        };
        let stager = find(c"devcopy_stage").and_then(|stage| {
            Ok(Stager {
                module,
                stage,
                write: find(c"devcopy_write")?,
            })
        });
        if stager.is_err() {
            // SAFETY: the module has not left this function, and none of its kernels has run.
            let _ = unsafe { CU.cuModuleUnload(module) };
        }
        stager
    }
}
