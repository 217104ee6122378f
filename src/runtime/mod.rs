//! Contexts, queues, memory and kernels. All validation happens here, once, for both back ends.
//!
//! The modules are layers, listed here from the lowest. Each layer imports only lower layers, and
//! `tests/layers.rs` checks that rule.
//!
//! | Layer | Job |
//! |---|---|
//! | `observe` | Reports to `tracing`. Its page says where that is safe. |
//! | `device` | Lists and chooses devices. |
//! | `ordering` | Streams, sequence numbers and vector clocks. Its page states the protocol. |
//! | `allocation` | Memory without types: allocations, regions and the heap. |
//! | `submission` | Packing, staging and graphs, and the guard that submits every command. |
//! | `context`, `memory`, `queue` | The public types over those three layers. |
//! | `program` | Builds a source, checks it against a functor's layout, and loads the kernel. |
//! | `kernel`, `nd`, `replay`, `image`, `interop` | The remaining public types. |
//!
//! A *functor* is the Rust value that a launch sends to its kernel. To *pack* a functor is to write
//! the bytes that the device will see. A *view* is a functor's borrow of device memory.
//!
//! To follow a launch, read `kernel/typed.rs`, `submission/launch.rs` and `submission/guard.rs`. To
//! follow a load, read `kernel/load.rs`, `program/functor.rs` and `program/function.rs`.

mod allocation;
mod context;
mod device;
pub mod image;
mod interop;
mod kernel;
mod memory;
mod nd;
mod observe;
mod ordering;
mod program;
mod queue;
mod replay;
mod submission;
#[cfg(test)]
mod tests;

pub use context::Context;
pub use device::Device;
pub use interop::NativeMemory;
pub use kernel::{AnyKernel, Kernel, KernelAttributes, KernelCache, UnsafeKernel};
pub use memory::{
    Buffer, DeviceArray, ExternalBuffer, Global, GlobalArray, GlobalArrayMut, GlobalMut, GlobalOne,
    GlobalOneMut, GlobalOut, GlobalShared, Local, Location, Map, MapMut, MapOut, Source, Table,
    Target, Usm, Variable, View, access, locate, usm,
};
pub use nd::{GlobalNd, GlobalNdMut, NdBuffer, NdView, Order};
#[cfg(feature = "cuda")]
pub(crate) use program::Inputs;
#[cfg(feature = "trace")]
pub(crate) use program::check_doubles;
pub use program::{Binary, Compiler, Options, Program};
pub use queue::{Download, Event, Queue, QueueBuilder, Queued, Scope};
pub use replay::{FieldPath, Recording, Resident, Step, UnsafeResident};
#[cfg(feature = "trace")]
pub(crate) use submission::ReadReports;
pub use submission::{LaunchConfig, Range, Transport};
#[cfg(feature = "trace")]
pub(crate) use submission::{RangeRule, unknown_range};

#[cfg(not(target_pointer_width = "64"))]
compile_error!("the `opencl` and `cuda` features need a 64-bit target");

static_assertions::assert_impl_all!(Context: Send, Sync, Clone);
static_assertions::assert_impl_all!(Device: Send, Sync, Copy);
static_assertions::assert_impl_all!(crate::error::Error: Send, Sync, std::error::Error);
