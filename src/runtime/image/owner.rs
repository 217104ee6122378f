use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{ImageIn, ImageOut, ImageView, Pixel};
use crate::backend::Images;
use crate::error::{Error, Limit, Result};
use crate::runtime::Context;
use crate::runtime::access::{Access, ReadWrite, Readable, Writable};
use crate::runtime::memory::{Allocation, with_capacity};

/// Pixels of type `P` in `D` dimensions, 2 or 3. On the host they lie row after row.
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
    /// If the device has no images, none of this pixel or extent, or no room. Also if `pixels` has
    /// another length.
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
    /// As for [`image_from`](Self::image_from).
    pub fn image<P: Pixel, const D: usize>(&self, extent: [usize; D]) -> Result<Image<P, D>> {
        let mut image = Image::uninitialised(self, extent)?;
        image.write(&image.zeros()?).map(|()| image)
    }

    /// The driver's images, if every device has them.
    pub(crate) fn images(&self) -> Result<&dyn Images> {
        let lacking = self
            .devices()
            .iter()
            .find(|device| !device.has_images())
            .copied();
        self.driver()
            .images()
            .filter(|_| lacking.is_none())
            .ok_or_else(|| {
                let device = lacking.unwrap_or(self.device());
                Error::Unsupported(format!(
                    "{device} has no images or samplers, which are OpenCL's: use a `Buffer`"
                ))
            })
    }
}

impl<P: Pixel, const D: usize> Image<P, D> {
    fn uninitialised(context: &Context, extent: [usize; D]) -> Result<Self> {
        const { assert!(D == 2 || D == 3, "an image has 2 or 3 dimensions") };
        let images = context.images()?;
        if extent.contains(&0) {
            return Err(Error::Invalid(format!(
                "an image of {extent:?} has no pixels"
            )));
        }
        for (axis, pixels) in extent.into_iter().enumerate() {
            let most = context.limit(|info| info.image_extent.map_or(0, |most| most[D - 2][axis]));
            Limit::ImageExtent.check(pixels, most)?;
        }
        let bytes = extent
            .into_iter()
            .fold(size_of::<P>(), usize::saturating_mul);
        let largest = context.limit(|info| info.largest_allocation);
        let no_room = || Error::OutOfMemory {
            bytes: bytes as u128,
            largest,
        };
        if bytes as u64 > largest {
            return Err(no_room());
        }
        context.0.link.check()?;
        let mut object = images.create_image(P::FORMAT, &extent)?;
        if object.is_none() {
            context.trim();
            object = images.create_image(P::FORMAT, &extent)?;
        }
        let object = object.ok_or_else(no_room)?;
        Ok(Self {
            allocation: Allocation::of_object(context, object, bytes, false),
            extent,
            types: PhantomData,
        })
    }

    /// Gives up some access for good, as [`Buffer::restrict`](crate::Buffer::restrict) does.
    pub fn restrict<H: Access, K: Access>(self) -> Image<P, D, H, K> {
        Image {
            allocation: self.allocation,
            extent: self.extent,
            types: PhantomData,
        }
    }
}

impl<P: Pixel, const D: usize, H, K> Image<P, D, H, K> {
    /// Its width, height and perhaps depth.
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

    /// A view for a kernel to write. In three dimensions that takes `cl_khr_3d_image_writes`.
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
    /// If work failed on the device.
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
    /// If `pixels` has another length, or work failed on the device.
    pub fn write(&mut self, pixels: &[P]) -> Result<()>
    where
        H: Writable,
    {
        if size_of_val(pixels) != self.allocation.bytes {
            let given = pixels.len();
            let extent = self.extent;
            return Err(Error::Invalid(format!(
                "{given} pixels do not make an image of {extent:?}"
            )));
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

    /// # Safety
    ///
    /// `host` is valid for all pixels: for reads if `up`, when the image is borrowed mutably, else
    /// for writes.
    unsafe fn transfer(&self, host: *mut P, up: bool) -> Result<()> {
        let images = self.allocation.context.images()?;
        let image = self.allocation.memory.object;
        let extent = [0, 1, 2].map(|axis| self.extent.get(axis).copied().unwrap_or(1));
        // SAFETY: the image has that extent and is idle, and the caller vouches for the host's
        // side.
        self.allocation.while_idle(up, |lane| unsafe {
            images.transfer_image(lane.raw, image, extent, host.cast(), up)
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
