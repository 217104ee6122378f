//! Tests that need no driver.

mod declare;
mod defined_bytes;
mod drops;
#[cfg(all(feature = "glam", feature = "nalgebra", feature = "num-complex"))]
mod foreign;
mod forms;
mod fp8;
mod layouts;
mod opaque;
mod round_trip;
mod unpack;
mod wide;
mod zoo;

use devcopy::{ArgBlock, DeviceCopy};

/// The device form of `value`.
fn packed<T: DeviceCopy>(value: &T) -> Vec<u8> {
    ArgBlock::new().pack(value).as_bytes().to_vec()
}
