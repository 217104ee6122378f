//! The owner of an image, and its transfers.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{ImageIn, ImageOut, ImageView, Pixel};
use crate::error::{Error, Limit, Result};
use crate::runtime::allocation::{Allocation, with_capacity};
use crate::runtime::context::Context;
use crate::runtime::memory::access::{Access, ReadWrite, Readable, Writable};

/// Pixels of type `P` in `D` dimensions, 2 or 3. On the host the pixels are in row-major order.
///
/// `H` and `K` are what the host and kernels may do, as for a [`Buffer`](crate::Buffer).
pub struct Image<P, const D: usize, H = ReadWrite, K = ReadWrite> {
    allocation: Arc<Allocation>,
    extent: [usize; D],
    #[expect(clippy::type_complexity, reason = "no `P` is held")]
    types: PhantomData<fn() -> (P, H, K)>,
}

impl Context {
    /// An image of `extent` (width, height and perhaps depth) that holds a copy of `pixels`.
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
        let mut image = Image::uninitialised(self, extent)?;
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
        let mut image = Image::uninitialised(self, extent)?;
        image.write(&image.zeros()?).map(|()| image)
    }
}

impl<P: Pixel, const D: usize> Image<P, D> {
    fn uninitialised(context: &Context, extent: [usize; D]) -> Result<Self> {
        const { assert!(D == 2 || D == 3, "an image has 2 or 3 dimensions") };
        let images = context.inner().images()?;
        if extent.contains(&0) {
            return Err(Error::Invalid(format!(
                "an image of {extent:?} has no pixels"
            )));
        }
        for (axis, pixels) in extent.into_iter().enumerate() {
            let most = context
                .inner()
                .limit(|info| info.image_extent.map_or(0, |most| most[D - 2][axis]));
            Limit::ImageExtent.check(pixels, most)?;
        }
        let bytes = extent
            .into_iter()
            .fold(size_of::<P>(), usize::saturating_mul);
        let largest = context.inner().limit(|info| info.largest_allocation);
        let no_room = || Error::OutOfMemory {
            bytes: bytes as u128,
            largest,
        };
        if bytes as u64 > largest {
            return Err(no_room());
        }
        context.inner().link.check()?;
        let mut object = images.create_image(P::FORMAT, &extent)?;
        if object.is_none() {
            context.trim();
            object = images.create_image(P::FORMAT, &extent)?;
        }
        let object = object.ok_or_else(no_room)?;
        Ok(Self {
            allocation: Allocation::of_object(context.inner(), object, bytes, false),
            extent,
            types: PhantomData,
        })
    }

    /// Permanently narrows the access, as [`Buffer::restrict`](crate::Buffer::restrict) does.
    pub fn restrict<H: Access, K: Access>(self) -> Image<P, D, H, K> {
        Image {
            allocation: self.allocation,
            extent: self.extent,
            types: PhantomData,
        }
    }
}

impl<P: Pixel, const D: usize, H, K> Image<P, D, H, K> {
    /// The image's width, height and perhaps depth.
    pub fn extent(&self) -> [usize; D] {
        self.extent
    }

    /// A view for a kernel to read.
    pub fn view(&self) -> ImageIn<'_, P, D>
    where
        K: Readable,
    {
        ImageView::over(&self.allocation)
    }

    /// A view for a kernel to write. In three dimensions the kernel needs `cl_khr_3d_image_writes`.
    pub fn view_out(&mut self) -> ImageOut<'_, P, D>
    where
        K: Writable,
    {
        ImageView::over(&self.allocation)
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
                expected: self.extent.iter().product(),
                found: pixels.len(),
            });
        }
        // SAFETY: the slice has all the pixels, and is only read.
        unsafe { self.transfer(pixels.as_ptr().cast_mut(), true) }
    }

    fn zeros(&self) -> Result<Vec<P>> {
        let len = self.extent.iter().product();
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
        let images = self.allocation.context.images()?;
        let image = self.allocation.memory.object;
        let extent = [0, 1, 2].map(|axis| self.extent.get(axis).copied().unwrap_or(1));
        // SAFETY: the image has that extent and is idle, and the caller vouches for the host's
        // side.
        self.allocation.while_idle(is_upload, |stream| unsafe {
            images.transfer_image(stream.raw, image, extent, host.cast(), is_upload)
        })
    }
}

impl<P, const D: usize, H, K> fmt::Debug for Image<P, D, H, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("extent", &self.extent)
            .finish_non_exhaustive()
    }
}
