//! Turns a source or a binary into a loaded kernel.
//!
//! There are three kinds of kernel. Each load ends by taking a
//! [`Function`](super::submission::Function) from a module, in `function.rs`.
//!
//! | File | Kernel | How its arguments are known to match |
//! |---|---|---|
//! | `functor.rs` | A source that uses `DEVCOPY_KERNEL`. | Their declarations are generated. |
//! | `existing.rs` | A source with ordinary parameters. | The compiler confirms them. |
//! | `binary.rs` | Code that was built ahead of time. | The binary carries a fingerprint. |
//!
//! A functor kernel is built for one type, and has a module of its own. The other two kinds come
//! from a [`Program`]. That is a handle to the builds in `inner.rs`, which `table.rs` shares among
//! the loads of one context. `variables.rs` gives the host the variables of a program.
//!
//! Every user's source reaches [`Compile`](crate::backend::Compile) through a `Unit`. The public
//! [`Compiler`] uses the same `Unit`, and loads nothing.

mod binary;
mod build;
mod cache;
mod catalog;
mod compiler;
mod doubles;
mod existing;
mod function;
mod functor;
#[cfg(fuzzing)]
mod fuzzing;
mod handle;
mod headers;
mod inner;
mod inputs;
mod keep;
mod options;
mod signature;
mod table;
mod unit;
mod variables;

pub use compiler::{Binary, Compiler};
#[cfg(feature = "trace")]
pub(crate) use doubles::check_doubles;
pub(crate) use functor::load_functor;
pub use handle::Program;
pub(crate) use handle::{load_binary, load_existing};
#[cfg(feature = "cuda")]
pub(crate) use inputs::Inputs;
pub use options::Options;
