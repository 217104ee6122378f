//! Sends a functor, or a change to one, with a small kernel.
//!
//! A copy engine would do, but handing over between it and the kernel that follows costs more
//! than the copy.

use std::ffi::CStr;
use std::ptr::null_mut;

use super::Cuda;
use super::api::CU;
use super::memory::address;
use super::types::{CUfunction, CUmodule};
use crate::backend::{Arg, Launch, MAX_WRITTEN, Place, RawKernel};
use crate::error::Result;

const GROUP: usize = 256;

pub(super) struct Stager {
    pub module: CUmodule,
    stage: CUfunction,
    write: CUfunction,
}

impl Stager {
    /// Calls `with` on the launch that copies from pinned memory.
    pub fn launch<R>(
        &self,
        to: Place,
        from: Place,
        bytes: usize,
        with: impl FnOnce(&Launch<'_>) -> R,
    ) -> R {
        let count = bytes.div_ceil(16);
        with(&Launch {
            kernel: RawKernel(self.stage.cast()),
            dimensions: 1,
            groups: [count.div_ceil(GROUP), 1, 1],
            group: [GROUP, 1, 1],
            args: &[
                Arg::Address(address(to)),
                Arg::Address(address(from)),
                Arg::Word(count as u64),
            ],
            addresses: &[],
        })
    }

    /// Calls `with` on the launch that carries `bytes` in its parameters.
    pub fn write<R>(&self, to: Place, bytes: &[u8], with: impl FnOnce(&Launch<'_>) -> R) -> R {
        let mut carried = [0; MAX_WRITTEN];
        carried[..bytes.len()].copy_from_slice(bytes);
        with(&Launch {
            kernel: RawKernel(self.write.cast()),
            dimensions: 1,
            groups: [1; 3],
            group: [bytes.len(), 1, 1],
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
        let found = find(c"stage").and_then(|stage| {
            Ok(Stager {
                module,
                stage,
                write: find(c"write")?,
            })
        });
        // SAFETY: nothing has run from the module.
        found.inspect_err(|_| drop(unsafe { CU.cuModuleUnload(module) }))
    }
}
