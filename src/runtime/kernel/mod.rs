//! Loading kernels and launching them.

mod binary;
mod compiler;
mod confirm;
mod existing;
mod function;
mod functor;
mod in_place;
mod job;
mod launch;
mod options;
mod program;
mod range;
mod shape;
mod typed;
mod types;
mod unit;

pub use compiler::{Binary, Compiler};
pub use function::Transport;
pub use options::Options;
pub use range::Range;
pub use typed::{AnyKernel, Kernel, UnsafeKernel};
#[cfg(feature = "trace")]
pub(crate) use types::check_doubles;
pub(crate) use {function::Function, launch::*, shape::Grid};

static_assertions::assert_impl_all!(Kernel<crate::GlobalShared<f32>>: Send, Sync, Clone);
static_assertions::assert_impl_all!(AnyKernel: Send, Sync, Clone);
