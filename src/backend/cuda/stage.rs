//! Sends a staged functor with a small kernel that reads pinned memory.
//!
//! A copy engine would do, but handing over between it and the kernel that follows costs more than
//! a second launch.

use std::ptr::null_mut;

use cudarc::driver::sys::{CUfunction, CUmodule};

use super::Cuda;
use super::api::cu;
use super::memory::address;
use crate::backend::{Arg, Kernels, Launch, Memories, Place, RawKernel, RawQueue};
use crate::error::Result;

const GROUP: usize = 256;

pub(super) struct Stager {
    pub module: CUmodule,
    function: CUfunction,
}

impl Cuda {
    /// # Safety
    ///
    /// As for [`Memories::stage`].
    pub(super) unsafe fn stage_by_kernel(
        &self,
        queue: RawQueue,
        to: Place,
        from: Place,
        bytes: usize,
    ) -> Result<()> {
        let Some(stager) = &self.stager else {
            // SAFETY: the caller's promise covers that of a copy.
            return unsafe { self.copy(queue, to, from, bytes, false) };
        };
        let count = bytes.div_ceil(16);
        let launch = Launch {
            kernel: RawKernel(stager.function.cast()),
            dimensions: 1,
            groups: [count.div_ceil(GROUP), 1, 1],
            group: [GROUP, 1, 1],
            args: &[Arg::Address(address(to)), Arg::Address(address(from)), Arg::Word(count as u64)],
            addresses: &[],
        };
        // SAFETY: these are the kernel's parameters, and it touches only what the caller allows.
        unsafe { self.launch(queue, &launch) }
    }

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
