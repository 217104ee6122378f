//! OpenCL's images (its textures), and the samplers that read them.
//!
//! Each image and each sampler is a separate parameter of an [existing
//! kernel](crate::Kernel::existing). Images are owned, ordered and freed as buffers are. On CUDA,
//! and on a device without images, making an image fails with
//! [`Error::Unsupported`](crate::Error::Unsupported).
//!
//! | OpenCL C | Rust | From |
//! |---|---|---|
//! | `image1d_t`, `image2d_t`, `image3d_t` | `ImageIn<P, D>` | [`Image`] |
//! | `image1d_array_t`, `image2d_array_t` | `ImageIn<P, D, Array>` | [`ImageArray`] |
//! | `image1d_buffer_t` | `ImageIn<P, 1, OverBuffer>` | [`into_image`](crate::View::into_image) |
//! | `sampler_t` | [`Sampler`] | |
//!
//! [`ImageIn`] is `read_only`. In its place, [`ImageOut`] is `write_only` and [`ImageMut`] is
//! `read_write`.
//!
//! ```
//! use devcopy::image::{Edge, ImageIn, ImageOut, Sampler};
//! use devcopy::{Context, Kernel, Options};
//!
//! let context = Context::new()?;
//! # if !context.device().has_images() { return Ok(()) }
//! let source = "
//! kernel void shift(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
//!     if (get_global_id(0) >= get_image_width(to)) return;
//!     if (get_global_id(1) >= get_image_height(to)) return;
//!     int2 at = (int2)(get_global_id(0), get_global_id(1));
//!     write_imagef(to, at, read_imagef(from, how, convert_float2(at) + (float2)(1.5f, 0.5f)));
//! }";
//! type Shift<'a> = (ImageIn<'a, [f32; 4], 2>, Sampler, ImageOut<'a, [f32; 4], 2>);
//! let options = Options::new().dimensions(2);
//! // SAFETY: each work-item writes only its own pixel, in bounds, and any sampler takes float
//! // coordinates.
//! let shift = unsafe { Kernel::<Shift>::existing_with(&context, source, "shift", &options) }?;
//!
//! let from = context.image_from([2, 1], &[[1.0; 4], [2.0; 4]])?;
//! let mut to = context.image([2, 1])?;
//! let sampler = Sampler::pixels(Edge::Border)?;
//! shift.launch(&context.queue()?, [2, 1], (from.view(), sampler, to.view_out()))?;
//! assert_eq!(to.to_vec()?, [[2.0; 4], [0.0; 4]]);
//! # Ok::<(), devcopy::Error>(())
//! ```
//!
//! The manual has more under [images](crate::manual::images).

mod form;
mod over_buffer;
mod owner;
mod pixel;
mod sampler;
mod view;

pub use form::{Array, Form, OverBuffer, Plain};
pub use owner::{Image, ImageArray};
pub use pixel::{Normalized, Pixel};
pub use sampler::Sampler;
pub use view::{ImageIn, ImageMut, ImageOut, ImageView};

pub use crate::backend::Edge;

static_assertions::assert_impl_all!(Image<f32, 2>: Send, Sync);
static_assertions::assert_impl_all!(ImageIn<f32, 2>: Send, Sync, Copy);
static_assertions::assert_not_impl_any!(ImageOut<f32, 2>: Clone);
static_assertions::assert_not_impl_any!(ImageMut<f32, 1, OverBuffer>: Clone);
