//! The kernels that users hold, and their launches.

mod function;
mod in_place;
mod launch;
mod load;
mod module;
mod range;
mod shape;
mod typed;

pub use function::Transport;
pub(crate) use function::{Function, MAX_PARAMETER_ALIGN, Parameter};
pub(crate) use launch::*;
pub(crate) use module::Module;
pub use range::Range;
pub(crate) use shape::{Grid, Shape};
pub use typed::{AnyKernel, Kernel, UnsafeKernel};

static_assertions::assert_impl_all!(Kernel<crate::GlobalShared<f32>>: Send, Sync, Clone);
static_assertions::assert_impl_all!(AnyKernel: Send, Sync, Clone);
