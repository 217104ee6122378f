//! Loading kernels and launching them.

mod function;
mod functor;
mod launch;
mod options;
mod program;
mod range;
mod typed;

pub use function::Transport;
pub use options::Options;
pub use range::Range;
pub use typed::{AnyKernel, Kernel, UnsafeKernel};
#[allow(unused_imports)]
pub(crate) use {
    function::{Function, Parameter},
    launch::*,
    range::{Grid, Shape},
};

static_assertions::assert_impl_all!(Kernel<crate::GlobalShared<f32>>: Send, Sync, Clone);
static_assertions::assert_impl_all!(AnyKernel: Send, Sync, Clone);
