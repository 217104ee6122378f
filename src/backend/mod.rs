//! The drivers, behind one narrow trait. Nothing here validates: the runtime has done that.

mod compiler;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
mod device;
mod driver;
mod image;
#[cfg(feature = "opencl")]
pub(crate) mod opencl;
mod ptx;
mod quirks;
mod vocabulary;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use compiler::*;
pub(crate) use device::{Class, DeviceInfo, Vendor};
pub use device::{Granularity, MemoryKind, MemorySupport};
pub(crate) use driver::{Driver, Graphs, Kernels, Memories, Queues};
pub use image::Edge;
pub(crate) use image::{Encoding, Format, Images, Sampling};
pub(crate) use quirks::{INLINED_MARKER, Quirks};
pub use vocabulary::Advice;
pub(crate) use vocabulary::*;

use crate::declare::Dialect;
use crate::error::Result;

/// The back ends in this build.
pub(crate) const DIALECTS: &[Dialect] = &[
    #[cfg(feature = "cuda")]
    Dialect::Cuda,
    #[cfg(feature = "opencl")]
    Dialect::OpenCl,
];

/// The devices of one back end, or why it has none. Each driver is asked once in a process.
pub(crate) fn devices(dialect: Dialect) -> Result<&'static [DeviceInfo], String> {
    match dialect {
        #[cfg(feature = "cuda")]
        Dialect::Cuda => cuda::devices(),
        #[cfg(feature = "opencl")]
        Dialect::OpenCl => opencl::devices(),
        #[cfg(not(all(feature = "cuda", feature = "opencl")))]
        _ => Err("its feature is off".into()),
    }
}

/// Opens a context on `devices`, which are of one platform. There is at least one.
pub(crate) fn open(devices: &[&'static DeviceInfo]) -> Result<Box<dyn Driver>> {
    match devices[0].dialect {
        #[cfg(feature = "cuda")]
        Dialect::Cuda => Ok(Box::new(cuda::Cuda::open(devices)?)),
        #[cfg(feature = "opencl")]
        Dialect::OpenCl => Ok(Box::new(opencl::OpenCl::open(devices)?)),
        #[cfg(not(all(feature = "cuda", feature = "opencl")))]
        _ => unreachable!("a back end that is off has no devices"),
    }
}

/// Locks `mutex`. No user code runs under this crate's locks, so poison means nothing here.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
