//! Images and samplers, which only OpenCL has.
#![cfg_attr(
    not(feature = "opencl"),
    expect(dead_code, reason = "only OpenCL has images")
)]

use super::{Memory, RawObject, RawQueue};
use crate::declare::image::{ImageAccess, ImageKind, ImageType};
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
    /// `extent` is within the device's [limits](ImageLimits::extents), and the kind is not over a
    /// buffer. The image is freed like any other memory object.
    fn create_image(
        &self,
        kind: ImageKind,
        format: Format,
        extent: [usize; 3],
    ) -> Result<Option<RawObject>>;

    /// Whether a kernel's parameter of this type can take an image of `format`.
    fn has_format(&self, image: ImageType, format: Format) -> Result<bool>;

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

/// What a device can do with images.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageLimits {
    /// The largest extent of each [`ImageKind`]. The layers of an array count as its last axis.
    pub extents: [[usize; 3]; ImageKind::COUNT],
    /// Whether a kernel can take a `read_write` image.
    pub has_read_write: bool,
}

/// An image of one dimension whose pixels are a range of a buffer's memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferImage {
    pub memory: Memory,
    /// The start of the range, which is a multiple of the device's `base_align`.
    pub offset: usize,
    /// The length of the range, which is a whole number of pixels and not zero.
    pub bytes: usize,
    /// Whether the range is all of its allocation.
    pub is_whole: bool,
    pub format: Format,
    pub access: ImageAccess,
}

/// The format of a pixel. This type is `pub` only because it appears in sealed traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The number of channels: 1, 2 or 4.
    pub(crate) channels: u8,
    pub(crate) encoding: Encoding,
    /// The size of one channel in bytes. The encoding exists in this size.
    pub(crate) bytes: u8,
}

impl Format {
    /// The name of the constant in which the layout of an image holds the [number](Self::number).
    pub(crate) const PARAM: &str = "FORMAT";

    pub(crate) const fn pixel_bytes(self) -> usize {
        self.channels as usize * self.bytes as usize
    }

    /// Encodes the format as a number.
    pub(crate) const fn number(self) -> i128 {
        u32::from_le_bytes([self.channels, self.encoding as u8, self.bytes, 0]) as i128
    }

    /// Decodes the result of [`number`](Self::number).
    pub(crate) fn numbered(number: i128) -> Self {
        use Encoding::{Float, Signed, SignedNormalized, Unsigned, UnsignedNormalized};
        let encodings = [
            Unsigned,
            Signed,
            UnsignedNormalized,
            SignedNormalized,
            Float,
        ];
        let [channels, encoding, bytes, ..] = number.to_le_bytes();
        Self {
            channels,
            encoding: encodings[usize::from(encoding)],
            bytes,
        }
    }
}

/// How the bits of a channel stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Unsigned,
    Signed,
    UnsignedNormalized,
    SignedNormalized,
    Float,
}

/// What a kernel gets when it reads outside an image. [`Sampler`](crate::image::Sampler) has an
/// example.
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
