//! Values to bytes, and back.

mod block;
mod bridge;
mod builtin;
pub(crate) mod derived;
mod host_only;
mod option;
mod packed;
mod unpack;

pub use block::ArgBlock;
pub(crate) use block::Untracked;
pub use bridge::{ViaBytemuck, ViaZerocopy};
pub use host_only::HostOnly;
pub use option::DeviceOption;
pub use packed::Packed;
pub use unpack::{AnyBits, Unpack, UnpackError, unpack};
