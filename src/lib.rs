//! Gets arguments to GPU kernels.

#![cfg_attr(not(any(feature = "opencl", feature = "cuda")), no_std)]

extern crate alloc;
extern crate self as devcopy;

mod declare;
pub mod layout;
mod pack;

pub use declare::{Dialect, declare};
pub use devcopy_derive::DeviceCopy;
pub use layout::DeviceCopy;
pub use pack::{ArgBlock, Packed, Unpack, UnpackError, unpack};

/// What the derives expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::layout::write::{Member, write_tail};
    pub use crate::pack::AnyBits;
}
