#![cfg_attr(any(feature = "opencl", feature = "cuda"), doc = include_str!("../README.md"))]
#![cfg_attr(
    not(any(feature = "opencl", feature = "cuda")),
    doc = "Describes Rust types to OpenCL C and CUDA C++, and packs their bytes. No driver is enabled.",
    no_std,
    expect(dead_code, unused_imports, reason = "the layers above the runtime hold helpers for it")
)]

extern crate alloc;
extern crate self as devcopy;

#[cfg(any(feature = "opencl", feature = "cuda"))]
mod backend;
mod declare;
#[cfg(any(feature = "opencl", feature = "cuda"))]
mod error;
pub mod layout;
mod pack;
#[cfg(any(feature = "opencl", feature = "cuda"))]
mod runtime;

pub use declare::{Dialect, declare};
pub use devcopy_derive::DeviceCopy;
pub use layout::DeviceCopy;
pub use pack::{ArgBlock, Packed, Unpack, UnpackError, unpack};
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub use runtime::*;

/// What the derives expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::layout::write::{Member, write_tail};
    pub use crate::pack::AnyBits;
}
