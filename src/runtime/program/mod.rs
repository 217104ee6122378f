//! Turns a source or a binary into a loaded kernel.

mod binary;
mod compiler;
mod confirm;
mod existing;
mod functor;
mod job;
mod options;
mod program;
mod types;
mod unit;

pub use compiler::{Binary, Compiler};
pub(crate) use existing::{load_binary, load_existing};
pub(crate) use functor::load_functor;
pub use options::Options;
#[cfg(feature = "trace")]
pub(crate) use types::check_doubles;
