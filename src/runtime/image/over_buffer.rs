//! Turns a view of a buffer into an image of the same memory.
//!
//! Such an image is only a view. It borrows the buffer, and is ordered as a use of the buffer. The
//! back end makes the driver's image for each launch.

use bytemuck::AnyBitPattern;

use super::{ImageView, OverBuffer, Pixel};
use crate::backend::Storage;
use crate::declare::image::ImageKind;
use crate::error::{Error, Limit, Result};
use crate::layout::DeviceCopy;
use crate::runtime::allocation::Region;
use crate::runtime::memory::View;
use crate::runtime::memory::access::{Access, Mode};

impl<'a, T: DeviceCopy + AnyBitPattern, M: Mode + Access, L> View<'a, T, M, L> {
    /// The same memory as pixels of type `P`, for a parameter of type `image1d_buffer_t`. Nothing
    /// is copied.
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
    ///   which is 128 bytes or a few times that. On NVIDIA, the memory must be lent or adopted.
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
        check_driver_support(region)?;
        Ok(ImageView::over(region))
    }
}

/// Fails unless the driver can make a buffer object of exactly this region, and an image of that.
fn check_driver_support(region: Region<'_>) -> Result<()> {
    let context = &region.allocation.context;
    let offset = region.offset();
    let align = context.base_align();
    if !offset.is_multiple_of(align) {
        return Err(Error::Unsupported(format!(
            "the view starts {offset} bytes into its buffer, and an image can start only at a \
             multiple of {align}: start the view there, and pass the kernel an index"
        )));
    }
    let is_object = region.storage() == Storage::Object;
    if !is_object && context.has_quirk(|quirks| quirks.fails_on_images_of_svm) {
        return Err(Error::Unsupported(format!(
            "the driver of {} cannot launch an image over a `Buffer` or a `Usm`: use lent memory, \
             or an adopted buffer object",
            context.devices[0]
        )));
    }
    let is_part_of_object = is_object && !region.is_whole();
    if is_part_of_object && context.has_quirk(|quirks| quirks.lacks_images_of_sub_buffers) {
        return Err(Error::Unsupported(format!(
            "{} has no image over a part of a buffer object, such as lent memory: use all of it",
            context.devices[0]
        )));
    }
    Ok(())
}
