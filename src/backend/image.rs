//! Images and samplers, which only OpenCL has.
#![cfg_attr(
    not(feature = "opencl"),
    expect(dead_code, reason = "only OpenCL has images")
)]

use super::{RawObject, RawQueue};
use crate::error::Result;

/// # Safety
///
/// A transfer touches only the image and the host's pixels, and has ended when it returns without
/// an error.
pub(crate) unsafe trait Images {
    /// An uninitialised image within the device's limits, or `None` when there is no room. It is
    /// freed as any object is.
    fn create_image(&self, format: Format, extent: &[usize]) -> Result<Option<RawObject>>;
    /// The image has that extent. `host` is valid for all of its pixels: for reads if `up`, else
    /// for writes.
    unsafe fn transfer_image(
        &self,
        queue: RawQueue,
        image: RawObject,
        extent: [usize; 3],
        host: *mut u8,
        up: bool,
    ) -> Result<()>;
}

/// What a pixel is. It is `pub` only because sealed traits hold it.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// 1, 2 or 4.
    pub(crate) channels: usize,
    pub(crate) encoding: Encoding,
    /// The size of a channel, which suits its encoding.
    pub(crate) bytes: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    Unsigned,
    Signed,
    UnsignedNormalized,
    SignedNormalized,
    Float,
}

/// What a read outside an image gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// The nearest pixel.
    Clamp,
    /// Zeros. A pixel of fewer than four channels has an alpha of 1.
    Border,
    /// The image again, as tiles.
    Repeat,
    /// The image again, with every other tile flipped.
    Mirror,
}

/// All that sets one sampler apart from another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sampling {
    pub edge: Edge,
    pub normalized: bool,
    pub linear: bool,
}

impl Sampling {
    pub const COUNT: usize = 16;

    /// Its number, which is below [`COUNT`](Self::COUNT).
    pub const fn number(self) -> u64 {
        self.edge as u64 * 4 + self.normalized as u64 * 2 + self.linear as u64
    }

    pub const fn numbered(number: u64) -> Self {
        let edge =
            [Edge::Clamp, Edge::Border, Edge::Repeat, Edge::Mirror][(number / 4 % 4) as usize];
        Self {
            edge,
            normalized: number & 2 != 0,
            linear: number & 1 != 0,
        }
    }
}
