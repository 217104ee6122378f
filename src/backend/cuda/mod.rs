//! The CUDA back end.
//!
//! A file that has a twin of the same name under `opencl/` does the same job. The other files are
//! for the bindings, graphs, cooperative kernels, early starts, NVRTC and staging.

#[cfg(test)]
mod abi_tests;
mod api;
mod compiler;
mod device;
mod early_start;
#[cfg(fuzzing)]
mod fuzzing;
mod graph;
mod grid_sync;
mod kernel;
mod library;
mod memory;
pub(crate) mod nvrtc;
mod program;
mod queue;
mod reuse;
mod stage;
mod types;

use std::collections::HashMap;
use std::fmt;
use std::ptr::null_mut;
use std::sync::Mutex;

pub(crate) use device::devices;

use self::api::CU;
use self::nvrtc::NvrtcCompiler;
use self::program::CodeFacts;
use self::stage::Stager;
use self::types::CUcontext;
use super::{DeviceInfo, Programs, RawProgram};
use crate::error::Result;

/// The major and minor version of a CUDA release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version(i32, i32);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// A device's primary context, which the CUDA runtime and cudarc use too.
pub(crate) struct Cuda {
    context: CUcontext,
    info: &'static DeviceInfo,
    compiler: NvrtcCompiler,
    /// The kernels that stage functors. They are loaded when the context opens, because a later
    /// load could wait for the device. `None` if the driver was installed without its PTX compiler.
    stager: Option<Stager>,
    /// False for drivers before 11.4, which lack `cuGraphInstantiateWithFlags`.
    has_graphs: bool,
    /// What the code of each loaded module shows.
    modules: Mutex<HashMap<RawProgram, CodeFacts>>,
}

// SAFETY: the driver API is thread-safe, and each call makes the context current where it runs.
unsafe impl Send for Cuda {}
// SAFETY: as above.
unsafe impl Sync for Cuda {}

impl Cuda {
    /// Retains the primary context of the only device in `devices`.
    pub fn open(devices: &[&'static DeviceInfo]) -> Result<Self> {
        let info = devices[0];
        let architecture = info
            .architecture
            .expect("every CUDA device has an architecture");
        let mut context = null_mut();
        // SAFETY: the driver listed the device, and `context` is valid for a write.
        unsafe { CU.cuDevicePrimaryCtxRetain(&raw mut context, info.id as i32) }?;
        let has_graphs = CU.cuGraphInstantiateWithFlags.is_some();
        let mut this = Self {
            context,
            info,
            compiler: NvrtcCompiler::new(architecture, &info.name),
            stager: None,
            has_graphs,
            modules: Mutex::default(),
        };
        this.stager = this.load_stager().ok();
        Ok(this)
    }

    fn device(&self) -> i32 {
        self.info.id as i32
    }

    /// Makes the context current on this thread. If another context was current, dropping the guard
    /// restores that one.
    #[inline]
    fn enter(&self) -> Result<Entered> {
        let mut previous = null_mut();
        // SAFETY: `previous` is valid for a write.
        unsafe { CU.cuCtxGetCurrent(&raw mut previous) }?;
        if previous == self.context {
            return Ok(Entered {
                previous: null_mut(),
            });
        }
        // SAFETY: we hold a reference to the context.
        unsafe { CU.cuCtxSetCurrent(self.context) }.map(|()| Entered { previous })
    }
}

/// Restores the context that was current before [`Cuda::enter`].
struct Entered {
    /// Null if there is nothing to restore.
    previous: CUcontext,
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if !self.previous.is_null() {
            // SAFETY: that context was current on this thread a moment ago.
            let _ = unsafe { CU.cuCtxSetCurrent(self.previous) };
        }
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        if let Some(stager) = self.stager.take() {
            // SAFETY: the module is ours, and is not used again.
            unsafe { self.destroy_program(RawProgram(stager.module.cast())) };
        }
        // SAFETY: this gives up our reference.
        let _ = unsafe { CU.cuDevicePrimaryCtxRelease_v2(self.device()) };
    }
}
