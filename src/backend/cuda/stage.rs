//! Sends a staged functor with a small kernel that reads pinned memory.
//!
//! A copy engine would do, but handing over between it and the kernel that follows costs more
//! than the copy.

use std::ptr::null_mut;

use cudarc::driver::sys::{CUfunction, CUmodule};

use super::Cuda;
use super::api::cu;
use super::memory::address;
use crate::backend::{Arg, Launch, Place, RawKernel};
use crate::error::Result;

const GROUP: usize = 256;

pub(super) struct Stager {
    pub module: CUmodule,
    function: CUfunction,
}

impl Stager {
    /// Calls `with` on the launch that does the copy.
    pub fn launch<R>(&self, to: Place, from: Place, bytes: usize, with: impl FnOnce(&Launch<'_>) -> R) -> R {
        let count = bytes.div_ceil(16);
        with(&Launch {
            kernel: RawKernel(self.function.cast()),
            dimensions: 1,
            groups: [count.div_ceil(GROUP), 1, 1],
            group: [GROUP, 1, 1],
            args: &[Arg::Address(address(to)), Arg::Address(address(from)), Arg::Word(count as u64)],
            addresses: &[],
        })
    }
}

impl Cuda {
    pub(super) fn load_stager(&self) -> Result<Stager> {
        const PTX: &str = concat!(include_str!("stage.ptx"), "\0");
        let (_entered, mut module, mut function) = (self.enter()?, null_mut(), null_mut());
        // SAFETY: the text ends in a NUL.
        unsafe { cu!(cuModuleLoadData(&raw mut module, PTX.as_ptr().cast())) }?;
        // SAFETY: the module is alive, and the name ends in a NUL.
        let found = unsafe { cu!(cuModuleGetFunction(&raw mut function, module, c"stage".as_ptr())) };
        // SAFETY: nothing has run from the module.
        found
            .map(|()| Stager { module, function })
            .inspect_err(|_| drop(unsafe { cu!(cuModuleUnload(module)) }))
    }
}
