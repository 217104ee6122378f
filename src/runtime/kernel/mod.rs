//! The public kernel types, and the functions that load them.

mod attributes;
mod cache;
mod from_program;
mod load;
mod typed;

pub use attributes::KernelAttributes;
pub use cache::KernelCache;
pub use typed::{AnyKernel, Kernel, UnsafeKernel};

static_assertions::assert_impl_all!(Kernel<super::memory::GlobalShared<f32>>: Send, Sync, Clone);
static_assertions::assert_impl_all!(AnyKernel: Send, Sync, Clone);
static_assertions::assert_impl_all!(KernelCache: Send, Sync);
