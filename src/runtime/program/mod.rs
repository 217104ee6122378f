//! Turns a source or a binary into a loaded kernel.
//!
//! There are three ways to load a kernel, and each ends by taking a
//! [`Function`](super::submission::Function) from a loaded program in `function.rs`.
//!
//! | File | Loads | How the arguments are known to match |
//! |---|---|---|
//! | `functor.rs` | A source that uses `DEVCOPY_KERNEL`. | Their declarations are generated. |
//! | `existing.rs` | A source with ordinary parameters. | The compiler confirms them. |
//! | `binary.rs` | Code that was built ahead of time. | The binary carries a fingerprint. |
//!
//! Every user's source reaches [`Compile`](crate::backend::Compile) through a `Unit`. The public
//! [`Compiler`] uses the same `Unit`, and loads nothing.

mod binary;
mod cache;
mod compiler;
mod doubles;
mod existing;
mod function;
mod functor;
mod inputs;
mod keep;
mod options;
mod signature;
mod unit;

pub(crate) use binary::load_binary;
pub use compiler::{Binary, Compiler};
#[cfg(feature = "trace")]
pub(crate) use doubles::check_doubles;
pub(crate) use existing::load_existing;
pub(crate) use functor::load_functor;
pub use options::Options;
