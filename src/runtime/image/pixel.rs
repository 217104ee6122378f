//! The types of pixels, and the image formats that they stand for.

use bytemuck::{Pod, Zeroable};
use half::f16;

use crate::backend::{Encoding, Format};

/// One channel, or an array of 2 or 4. Every device with images has pixels of 4 channels.
///
/// | Channel | A kernel uses |
/// |---|---|
/// | `f32`, `f16`, [`Normalized`] | `read_imagef`, `write_imagef` |
/// | `u8`, `u16`, `u32` | `read_imageui`, `write_imageui` |
/// | `i8`, `i16`, `i32` | `read_imagei`, `write_imagei` |
pub trait Pixel: sealed::Pixel {}

/// An integer of 8 or 16 bits that a kernel sees as a float from 0 to 1, or from -1 to 1 if it has
/// a sign.
///
/// ```
/// use devcopy::image::Normalized;
///
/// let context = devcopy::Context::new()?;
/// if context.device().has_images() {
///     // `read_imagef` gives this pixel as (1, 0, 0, 1).
///     let red = [255_u8, 0, 0, 255].map(Normalized);
///     assert_eq!(context.image_from([1, 1], &[red])?.to_vec()?, [red]);
/// }
/// # Ok::<(), devcopy::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Normalized<T>(pub T);

// SAFETY: the struct is transparent over a `Zeroable` type.
unsafe impl<T: Zeroable> Zeroable for Normalized<T> {}
// SAFETY: the struct is transparent over a `Pod` type.
unsafe impl<T: Pod> Pod for Normalized<T> {}

pub(super) mod sealed {
    pub trait Pixel: bytemuck::Pod {
        const FORMAT: super::Format;
    }
}

macro_rules! pixels {
    ($($encoding:ident: $($channel:ty),*;)*) => {$($(
        pixels!(@ $encoding $channel: $channel = 1, [$channel; 2] = 2, [$channel; 4] = 4);
    )*)*};
    (@ $encoding:ident $channel:ty: $($pixel:ty = $channels:literal),*) => {$(
        impl Pixel for $pixel {}

        impl sealed::Pixel for $pixel {
            const FORMAT: Format = Format {
                channels: $channels,
                encoding: Encoding::$encoding,
                bytes: size_of::<$channel>() as u8,
            };
        }
    )*};
}

pixels! {
    Float: f16, f32;
    Unsigned: u8, u16, u32;
    Signed: i8, i16, i32;
    UnsignedNormalized: Normalized<u8>, Normalized<u16>;
    SignedNormalized: Normalized<i8>, Normalized<i16>;
}
