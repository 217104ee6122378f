//! Turns a view of a buffer into an image of the same memory.
//!
//! Such an image is only a view. It borrows the buffer, and is ordered as a use of the buffer. The
//! back end makes the driver's image for each launch.

use bytemuck::AnyBitPattern;

use super::{ImageView, OverBuffer, Pixel};
use crate::declare::image::ImageKind;
use crate::error::{Error, Limit, Result};
use crate::layout::DeviceCopy;
use crate::runtime::memory::View;
use crate::runtime::memory::access::{Access, Mode};

impl<'a, T: DeviceCopy + AnyBitPattern, M: Mode + Access, L> View<'a, T, M, L> {
    /// The same memory as pixels of type `P`, for a parameter of type `image1d_buffer_t`.
    ///
    /// Where the driver cannot put an image over this memory, each launch copies the pixels on the
    /// device, and copies back those of an image that can be written. That holds for a `Buffer` or
    /// a `Usm` on NVIDIA, and on most drivers for a part of lent or adopted memory.
    ///
    /// A `Global` becomes an [`ImageIn`](super::ImageIn), a `GlobalOut` an
    /// [`ImageOut`](super::ImageOut), and a `GlobalMut` an [`ImageMut`](super::ImageMut).
    ///
    /// The image borrows the buffer as the view did:
    ///
    /// ```compile_fail,E0502
    /// let mut buffer = devcopy::Context::new()?.buffer::<f32>(4)?;
    /// let image = buffer.view().into_image::<[f32; 4]>()?;
    /// buffer.write(0, &[1.0])?;
    /// println!("{image:?}");
    /// # Ok::<(), devcopy::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Error::Cast`] unless the view is a whole number of pixels, each aligned to its size.
    /// - [`Error::Invalid`] or [`Error::OverLimit`] if the view is empty or has too many pixels.
    /// - [`Error::Unsupported`] if the device has no images, or cannot start one where the view
    ///   starts. The offset into the buffer must be a multiple of the device's base alignment,
    ///   which is 128 bytes or a few times that.
    pub fn into_image<P: Pixel>(self) -> Result<ImageView<'a, P, 1, M, OverBuffer>> {
        let region = self.cast::<u8>()?.region();
        let context = &region.allocation.context;
        context.images()?;
        if region.bytes == 0 {
            return Err(Error::Invalid(
                "an image over an empty view has no pixels".into(),
            ));
        }
        // A device loads a pixel as a vector, which is aligned further than Rust's array.
        region.check_cast_aligned::<P>(size_of::<P>())?;
        let [most, ..] = context.image_extent(ImageKind::OverBuffer);
        Limit::ImageExtent.check(region.len::<P>(), most)?;
        let (offset, align) = (region.offset(), context.base_align());
        if !offset.is_multiple_of(align) {
            return Err(Error::Unsupported(format!(
                "the view starts {offset} bytes into its buffer, and an image can start only at a \
                 multiple of {align}: start the view there, and pass the kernel an index"
            )));
        }
        Ok(ImageView::over(region))
    }
}
