//! Values to bytes, and back.

mod block;
mod packed;
mod unpack;

pub use block::ArgBlock;
pub(crate) use block::Untracked;
pub use packed::Packed;
pub use unpack::{AnyBits, Unpack, UnpackError, unpack};
