//! The drivers and their compilers, behind narrow traits.
//!
//! Nothing here validates its arguments: the runtime does that, once for all back ends. Three
//! things are kept apart:
//!
//! - A [`Backend`] is a driver API. It lists devices and opens a [`Driver`].
//! - A [`Dialect`](crate::Dialect) is a language, which a compiler takes through [`Compile`].
//! - [`Quirks`] say where one driver needs different treatment from the others.

mod compiler;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod device;
mod driver;
#[cfg(feature = "cuda")]
mod fatbin;
#[cfg(all(fuzzing, feature = "cuda"))]
mod fuzzing;
mod hazards;
mod headers;
#[cfg(test)]
pub(crate) mod host;
mod image;
#[cfg(feature = "opencl")]
pub(crate) mod opencl;
mod program;
pub(crate) mod ptx;
mod ptx_tokens;
mod quirks;
mod reuse;
pub(crate) mod tiles;
mod variables;
mod vocabulary;

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use compiler::{
    BuildReport, Code, Compile, Compiled, KernelReport, Purpose, Source, SystemHeaders,
    cuda_compiler,
};
pub(crate) use device::{Class, DeviceInfo};
pub use device::{Granularity, MemoryKind, MemorySupport};
pub(crate) use driver::{Driver, Graphs, Kernels, Memories, Queues};
pub(crate) use hazards::Hazards;
pub(crate) use headers::{GIVEN_FOLDER, Headers, write_headers};
pub use image::Edge;
pub(crate) use image::{BufferImage, Encoding, Format, ImageLimits, Images, Sampling};
pub(crate) use program::{LoadedProgram, Programs};
pub(crate) use quirks::{INLINED_MARKER, Identity, Quirks, Vendor};
pub(crate) use reuse::Reuse;
pub(crate) use variables::{Variables, is_open_to_host, is_same_variable};
pub use vocabulary::Advice;
pub(crate) use vocabulary::{
    Arg, Callback, Dependency, Hint, KernelInfo, Launch, MAX_WRITTEN, Memory, Node, Place,
    RawEvent, RawGraph, RawKernel, RawObject, RawProgram, RawQueue, Storage, host_pointer,
};

use crate::error::Result;

/// A driver API through which devices are listed and opened.
///
/// The language of a device's kernels is a separate matter: see [`DeviceInfo::dialect`]. Where two
/// back ends offer the same device, the earlier variant is preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Backend {
    Cuda,
    OpenCl,
}

impl Backend {
    /// The back ends whose features are on in this build.
    pub const ENABLED: &[Self] = &[
        #[cfg(feature = "cuda")]
        Self::Cuda,
        #[cfg(feature = "opencl")]
        Self::OpenCl,
    ];

    /// The word that selects this back end in `DEVCOPY_DEVICE`.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
        }
    }

    /// The back end that has this [`keyword`](Self::keyword), even if its feature is off.
    pub fn with_keyword(keyword: &str) -> Option<Self> {
        let mut all = [Self::Cuda, Self::OpenCl].into_iter();
        all.find(|backend| backend.keyword() == keyword)
    }

    /// The back end's devices, or the reason why it has none. A process asks each driver once.
    pub fn devices(self) -> Result<&'static [DeviceInfo], String> {
        reuse::note_environment();
        match self {
            #[cfg(feature = "cuda")]
            Self::Cuda => cuda::devices(),
            #[cfg(feature = "opencl")]
            Self::OpenCl => opencl::devices(),
            #[cfg(not(all(feature = "cuda", feature = "opencl")))]
            _ => Err("its feature is off".into()),
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cuda => "CUDA",
            Self::OpenCl => "OpenCL",
        })
    }
}

/// Opens a context on `devices`. There must be at least one, and all must share a platform.
pub(crate) fn open(devices: &[&'static DeviceInfo]) -> Result<Box<dyn Driver>> {
    match devices[0].backend {
        #[cfg(feature = "cuda")]
        Backend::Cuda => Ok(Box::new(cuda::Cuda::open(devices)?)),
        #[cfg(feature = "opencl")]
        Backend::OpenCl => Ok(Box::new(opencl::OpenCl::open(devices)?)),
        #[cfg(not(all(feature = "cuda", feature = "opencl")))]
        _ => unreachable!("a back end that is off has no devices"),
    }
}

/// Locks `mutex`, and ignores poisoning. No user code runs under this crate's locks, so no user's
/// panic can leave their data half changed.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    #[cfg(test)]
    if let Some(guard) = host::threads::lock(mutex) {
        return guard;
    }
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
