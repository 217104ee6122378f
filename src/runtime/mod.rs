//! Contexts, queues, memory and kernels. All validation happens here, once, for both back ends.

mod context;
mod device;
pub mod image;
mod interop;
mod kernel;
mod link;
mod memory;
mod program;
mod queue;
mod replay;
#[cfg(test)]
mod tests;

pub use context::Context;
pub use device::Device;
pub use interop::*;
pub use kernel::*;
pub use memory::*;
#[cfg(feature = "trace")]
pub(crate) use program::check_doubles;
pub use program::{Binary, Compiler, Options};
pub use queue::*;
pub use replay::*;

pub use crate::backend::{Advice, Granularity, MemoryKind, MemorySupport};
pub use crate::error::{Error, Holder, Limit, Mismatch, Owner, Refused, Result};

#[cfg(not(target_pointer_width = "64"))]
compile_error!("the `opencl` and `cuda` features need a 64-bit target");

static_assertions::assert_impl_all!(Context: Send, Sync, Clone);
static_assertions::assert_impl_all!(Device: Send, Sync, Copy);
static_assertions::assert_impl_all!(Error: Send, Sync, std::error::Error);
