//! The owner of an image, and its transfers.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::form::kind;
use super::{Array, Form, ImageIn, ImageMut, ImageOut, ImageView, Pixel, Plain};
use crate::error::{Error, Limit, Result};
use crate::runtime::allocation::{Allocation, with_capacity};
use crate::runtime::context::Context;
use crate::runtime::memory::access::{Access, ReadWrite, Readable, Writable};
use crate::runtime::observe;

/// An OpenCL image (a texture) with pixels of type `P` in `D` dimensions, from 1 to 3. On the host
/// the pixels are in row-major order.
///
/// ```
/// let context = devcopy::Context::new()?;
/// // A CUDA device has no images.
/// if context.device().has_images() {
///     let mut image = context.image::<[u8; 4], 2>([2, 1])?;
///     image.write(&[[255, 0, 0, 255], [0, 0, 255, 255]])?;
///     assert_eq!(image.extent(), [2, 1]);
///     assert_eq!(image.to_vec()?[1], [0, 0, 255, 255]);
/// }
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// `H` and `K` are what the host and kernels may do, as for a [`Buffer`](crate::Buffer). `F` is
/// [`Plain`], or [`Array`] in an [`ImageArray`].
///
/// The [module](crate::image)'s example passes images to a kernel. The manual has more under
/// [images](crate::manual::images).
pub struct Image<P, const D: usize, H = ReadWrite, K = ReadWrite, F = Plain> {
    allocation: Arc<Allocation>,
    /// The extent as the driver takes it: `D` axes, then the layers of an array, and then ones.
    axes: [usize; 3],
    #[expect(clippy::type_complexity, reason = "no `P` is held")]
    types: PhantomData<fn() -> (P, H, K, F)>,
}

/// Layers of one extent, in 1 or 2 dimensions. On the host the layers follow each other.
pub type ImageArray<P, const D: usize, H = ReadWrite, K = ReadWrite> = Image<P, D, H, K, Array>;

impl Context {
    /// An image of `extent` (width, and perhaps height and depth) that holds a copy of `pixels`.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] unless `pixels` fills the extent, and the errors of
    /// [`image`](Self::image).
    pub fn image_from<P: Pixel, const D: usize>(
        &self,
        extent: [usize; D],
        pixels: &[P],
    ) -> Result<Image<P, D>> {
        let mut image = Image::uninitialised(self, extent, 1)?;
        image.write(pixels).map(|()| image)
    }

    /// An image of zeros.
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`] if the device has no images, or none of this pixel type.
    /// - [`Error::Invalid`] or [`Error::OverLimit`] if the extent is empty or too large.
    /// - [`Error::OutOfMemory`] if the device has no room.
    pub fn image<P: Pixel, const D: usize>(&self, extent: [usize; D]) -> Result<Image<P, D>> {
        let mut image = Image::uninitialised(self, extent, 1)?;
        image.write(&image.zeros()?).map(|()| image)
    }

    /// An array of `layers` images of `extent` that holds a copy of `pixels`.
    ///
    /// # Errors
    ///
    /// Those of [`image_from`](Self::image_from), where `pixels` must fill every layer.
    pub fn image_array_from<P: Pixel, const D: usize>(
        &self,
        extent: [usize; D],
        layers: usize,
        pixels: &[P],
    ) -> Result<ImageArray<P, D>> {
        let mut image = Image::uninitialised(self, extent, layers)?;
        image.write(pixels).map(|()| image)
    }

    /// An array of `layers` images of zeros.
    ///
    /// # Errors
    ///
    /// Those of [`image`](Self::image), which also cover no layers and too many.
    pub fn image_array<P: Pixel, const D: usize>(
        &self,
        extent: [usize; D],
        layers: usize,
    ) -> Result<ImageArray<P, D>> {
        let mut image = Image::uninitialised(self, extent, layers)?;
        image.write(&image.zeros()?).map(|()| image)
    }
}

impl<P: Pixel, const D: usize, F: Form> Image<P, D, ReadWrite, ReadWrite, F> {
    /// A plain image has one layer.
    fn uninitialised(context: &Context, extent: [usize; D], layers: usize) -> Result<Self> {
        let kind = const { kind::<F>(D) };
        let images = context.inner().images()?;
        if extent.contains(&0) {
            return Err(Error::Invalid(format!(
                "an image of {extent:?} has no pixels"
            )));
        }
        if layers == 0 {
            return Err(Error::Invalid("an array of no layers has no pixels".into()));
        }
        let most = context.inner().image_extent(kind);
        let mut axes = [1; 3];
        for (axis, pixels) in extent.into_iter().enumerate() {
            Limit::ImageExtent.check(pixels, most[axis])?;
            axes[axis] = pixels;
        }
        if let Some(axis) = axes.get_mut(D) {
            Limit::ImageLayers.check(layers, most[D])?;
            *axis = layers;
        }
        let bytes = axes.into_iter().fold(size_of::<P>(), usize::saturating_mul);
        let largest = context.inner().limit(|info| info.largest_allocation);
        let no_room = || Error::OutOfMemory {
            kernel: None,
            bytes: bytes as u128,
            largest,
        };
        if bytes as u64 > largest {
            return Err(no_room());
        }
        context.inner().link.check()?;
        let mut object = images.create_image(kind, P::FORMAT, axes)?;
        if object.is_none() {
            context.trim();
            object = images.create_image(kind, P::FORMAT, axes)?;
        }
        let object = object.ok_or_else(no_room)?;
        Ok(Self {
            allocation: Allocation::of_object(context.inner(), object, bytes, false),
            axes,
            types: PhantomData,
        })
    }

    /// Permanently narrows the access, as [`Buffer::restrict`](crate::Buffer::restrict) does.
    pub fn restrict<H: Access, K: Access>(self) -> Image<P, D, H, K, F> {
        Image {
            allocation: self.allocation,
            axes: self.axes,
            types: PhantomData,
        }
    }
}

impl<P, const D: usize, H, K> ImageArray<P, D, H, K> {
    /// The number of layers.
    pub fn layers(&self) -> usize {
        self.axes[D]
    }
}

impl<P: Pixel, const D: usize, H, K, F> Image<P, D, H, K, F> {
    /// The width, and perhaps the height and depth, of the image or of each layer.
    pub fn extent(&self) -> [usize; D] {
        std::array::from_fn(|axis| self.axes[axis])
    }

    /// A view for a kernel to read.
    pub fn view(&self) -> ImageIn<'_, P, D, F>
    where
        K: Readable,
    {
        ImageView::over(self.allocation.whole())
    }

    /// A view for a kernel to write. In three dimensions the kernel needs `cl_khr_3d_image_writes`.
    pub fn view_out(&mut self) -> ImageOut<'_, P, D, F>
    where
        K: Writable,
    {
        ImageView::over(self.allocation.whole())
    }

    /// A view for a kernel to read and write.
    pub fn view_mut(&mut self) -> ImageMut<'_, P, D, F>
    where
        K: Readable + Writable,
    {
        ImageView::over(self.allocation.whole())
    }

    /// Copies all pixels to the host, once the commands that write them have finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work failed on the device.
    pub fn to_vec(&self) -> Result<Vec<P>>
    where
        H: Readable,
    {
        let mut pixels = self.zeros()?;
        // SAFETY: the vector has all the pixels, which may hold any bytes.
        unsafe { self.transfer(pixels.as_mut_ptr(), false) }.map(|()| pixels)
    }

    /// Overwrites all pixels, once the commands that use them have finished.
    ///
    /// # Errors
    ///
    /// [`Error::LengthMismatch`] unless `pixels` fills the extent, and [`Error::Lost`] if work
    /// failed on the device.
    pub fn write(&mut self, pixels: &[P]) -> Result<()>
    where
        H: Writable,
    {
        if size_of_val(pixels) != self.allocation.bytes {
            return Err(Error::LengthMismatch {
                what: "the slice of pixels",
                expected: self.axes.iter().product(),
                found: pixels.len(),
            });
        }
        // SAFETY: the slice has all the pixels, and is only read.
        unsafe { self.transfer(pixels.as_ptr().cast_mut(), true) }
    }

    fn zeros(&self) -> Result<Vec<P>> {
        let len = self.axes.iter().product();
        let mut pixels = with_capacity(len)?;
        pixels.resize(len, P::zeroed());
        Ok(pixels)
    }

    /// Copies all pixels from `host` to the image if `is_upload`, and otherwise from the image to
    /// `host`.
    ///
    /// # Safety
    ///
    /// `host` has room for all pixels. If `is_upload`, `host` is valid for reads and the caller
    /// borrows the image mutably. Otherwise `host` is valid for writes.
    unsafe fn transfer(&self, host: *mut P, is_upload: bool) -> Result<()> {
        let _operation = observe::wait(if is_upload { "write" } else { "read" });
        let images = self.allocation.context.images()?;
        let image = self.allocation.memory.object;
        // SAFETY: the image has that extent and is idle, and the caller vouches for the host's
        // side.
        self.allocation.while_idle(is_upload, |stream| unsafe {
            images.transfer_image(stream.raw, image, self.axes, host.cast(), is_upload)
        })
    }
}

impl<P, const D: usize, H, K, F> fmt::Debug for Image<P, D, H, K, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("extent", &&self.axes[..D])
            .finish_non_exhaustive()
    }
}
