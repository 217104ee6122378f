//! OpenCL's 2-D and 3-D images, and the samplers that read them.
//!
//! Each image and each sampler is a separate parameter of an [existing
//! kernel](crate::Kernel::existing). Images are owned, ordered and freed as buffers are. On CUDA,
//! and on a device without images, making an image fails with
//! [`Error::Unsupported`](crate::Error::Unsupported).
//!
//! | Rust | OpenCL C |
//! |---|---|
//! | [`ImageIn<P, 2>`], `ImageIn<P, 3>` | `read_only image2d_t`, `read_only image3d_t` |
//! | [`ImageOut<P, 2>`], `ImageOut<P, 3>` | `write_only image2d_t`, `write_only image3d_t` |
//! | [`Sampler`] | `sampler_t` |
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

mod owner;
mod pixel;
mod sampler;
mod view;

pub use owner::Image;
pub use pixel::{Normalized, Pixel};
pub use sampler::Sampler;
pub use view::{ImageIn, ImageOut, ImageView};

pub use crate::backend::Edge;

static_assertions::assert_impl_all!(Image<f32, 2>: Send, Sync);
static_assertions::assert_impl_all!(ImageIn<f32, 2>: Send, Sync, Copy);
static_assertions::assert_not_impl_any!(ImageOut<f32, 2>: Clone);
