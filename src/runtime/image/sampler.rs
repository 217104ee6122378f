//! Samplers, as plain values.

use std::fmt;

use crate::backend::{Edge, Sampling};
use crate::error::{Error, Result};
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Role};

/// How a kernel reads an image: OpenCL's `sampler_t`, which is like a `cudaTextureDesc`. A sampler
/// is a plain value, and belongs to no context.
///
/// ```
/// use devcopy::image::{Edge, Sampler};
///
/// let nearest = Sampler::normalized(Edge::Repeat);
/// assert_ne!(nearest.linear(), nearest);
/// // The image can repeat only under normalized coordinates.
/// assert!(Sampler::pixels(Edge::Repeat).is_err());
/// ```
///
/// A read gives the nearest pixel unless the sampler is made [`linear`](Self::linear). OpenCL
/// defines a read at integer coordinates only for a sampler of [`pixels`](Self::pixels) that is not
/// linear, and a linear read only for `read_imagef`. A kernel that is loaded as a
/// [`Kernel`](crate::Kernel) must be sound with every sampler.
///
/// The [module](crate::image)'s example passes a sampler to a kernel. The manual has more under
/// [images](crate::manual::images).
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Sampler(u64);

impl Sampler {
    /// A sampler whose coordinates count pixels.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `edge` repeats or mirrors, which needs
    /// [`normalized`](Self::normalized) coordinates.
    pub fn pixels(edge: Edge) -> Result<Self> {
        if matches!(edge, Edge::Repeat | Edge::Mirror) {
            return Err(Error::Invalid(format!(
                "`Edge::{edge:?}` needs `Sampler::normalized`"
            )));
        }
        Ok(Self(
            Sampling {
                edge,
                normalized: false,
                linear: false,
            }
            .number(),
        ))
    }

    /// A sampler whose coordinates run from 0 to 1 across the image.
    pub const fn normalized(edge: Edge) -> Self {
        Self(
            Sampling {
                edge,
                normalized: true,
                linear: false,
            }
            .number(),
        )
    }

    /// Blends the pixels around the coordinates.
    #[must_use]
    pub const fn linear(self) -> Self {
        Self(
            Sampling {
                linear: true,
                ..Sampling::numbered(self.0)
            }
            .number(),
        )
    }
}

// SAFETY: the struct consists of one number, which the layout describes.
unsafe impl DeviceCopy for Sampler {
    const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
        name: Name {
            base: "Sampler",
            params: &[],
        },
        fields: &[Field {
            name: "number",
            offset: 0,
            layout: u64::LAYOUT,
        }],
        role: Role::Handle("sampler_t"),
    });
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sampler")
            .field(&Sampling::numbered(self.0))
            .finish()
    }
}
