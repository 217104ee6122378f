//! Packs values into the bytes that a device sees, and rebuilds values from such bytes.

mod block;
mod bridge;
mod builtin;
#[cfg(feature = "cudarc")]
mod cudarc;
pub(crate) mod derived;
pub(crate) mod form;
mod host_only;
mod option;
mod packed;
mod unpack;

pub(crate) use block::Untracked;
pub use block::{ArgBlock, OffsetError};
pub use bridge::{ViaBytemuck, ViaZerocopy};
pub use host_only::HostOnly;
pub use option::DeviceOption;
pub use packed::Packed;
pub use unpack::{AnyBits, Unpack, UnpackError, check_length, unpack};
