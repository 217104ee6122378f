//! Images and samplers, which only OpenCL has.
#![cfg_attr(
    not(feature = "opencl"),
    expect(dead_code, reason = "only OpenCL has images")
)]

use super::{RawObject, RawQueue};
use crate::error::Result;

/// The part of a driver that creates and transfers images.
///
/// # Safety
///
/// A transfer must touch only the image and the host's pixels. It must have finished by the time it
/// returns `Ok`.
pub(crate) unsafe trait Images {
    /// Creates an uninitialised image, or returns `None` if memory has run out.
    ///
    /// `extent` is within the device's limits. The image is freed like any other memory object.
    fn create_image(&self, format: Format, extent: &[usize]) -> Result<Option<RawObject>>;

    /// Copies every pixel from `host` to the image if `upload` is true, and otherwise back.
    ///
    /// # Safety
    ///
    /// The queue and the image are alive, and the image has this `extent`. `host` has room for all
    /// the pixels, and is valid for reads in an upload and for writes in a download.
    unsafe fn transfer_image(
        &self,
        queue: RawQueue,
        image: RawObject,
        extent: [usize; 3],
        host: *mut u8,
        upload: bool,
    ) -> Result<()>;
}

/// The format of a pixel. This type is `pub` only because it appears in sealed traits.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The number of channels: 1, 2 or 4.
    pub(crate) channels: usize,
    pub(crate) encoding: Encoding,
    /// The size of one channel in bytes. The encoding exists in this size.
    pub(crate) bytes: usize,
}

/// How the bits of a channel stand for a number.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    Unsigned,
    Signed,
    UnsignedNormalized,
    SignedNormalized,
    Float,
}

/// What a kernel gets when it reads outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edge {
    /// The nearest pixel.
    Clamp,
    /// Zeros. A pixel of fewer than four channels has an alpha of 1.
    Border,
    /// The image repeats, like tiles.
    Repeat,
    /// The image repeats, and every second tile is flipped.
    Mirror,
}

/// The settings of a sampler.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sampling {
    pub edge: Edge,
    /// Whether coordinates run from 0 to 1, and do not count pixels.
    pub normalized: bool,
    /// Whether a read interpolates between pixels.
    pub linear: bool,
}

impl Sampling {
    /// The number of different settings.
    pub const COUNT: usize = 16;

    /// Encodes the settings as a number below [`COUNT`](Self::COUNT).
    pub const fn number(self) -> u64 {
        self.edge as u64 * 4 + self.normalized as u64 * 2 + self.linear as u64
    }

    /// Decodes the result of [`number`](Self::number).
    pub const fn numbered(number: u64) -> Self {
        const EDGES: [Edge; 4] = [Edge::Clamp, Edge::Border, Edge::Repeat, Edge::Mirror];
        Self {
            edge: EDGES[(number / 4 % 4) as usize],
            normalized: number & 2 != 0,
            linear: number & 1 != 0,
        }
    }
}
