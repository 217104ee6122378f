//! Implements [`Images`] with OpenCL, and keeps the context's samplers.

use std::ptr::null_mut;
use std::sync::Mutex;

use opencl3::error_codes::{CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR};
use opencl3::memory::*;
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

use super::OpenCl;
use super::api::{cl, cl_enqueue, cl_new, unless};
use super::memory::OUT_OF_MEMORY;
use crate::backend::{Edge, Encoding, Format, Images, RawObject, RawQueue, Sampling, lock};
use crate::declare::image::{ImageAccess, ImageKind, ImageType};
use crate::error::{Error, Result};

/// The errors with which a driver refuses a pixel format.
const UNSUPPORTED_FORMAT: &[i32] = &[
    CL_IMAGE_FORMAT_NOT_SUPPORTED,
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
];

// SAFETY: each transfer is the blocking OpenCL call of the same meaning, on tightly packed rows.
unsafe impl Images for OpenCl {
    fn create_image(
        &self,
        kind: ImageKind,
        format: Format,
        extent: [usize; 3],
    ) -> Result<Option<RawObject>> {
        let flags = CL_MEM_READ_WRITE;
        // SAFETY: the image is over no buffer.
        let created = unsafe { self.new_image(kind, format, extent, flags, RawObject::NULL) };
        let created = unless(OUT_OF_MEMORY, created);
        unless(UNSUPPORTED_FORMAT, created)?.ok_or_else(|| {
            let device = &self.devices[0].name;
            let Format {
                channels, bytes, ..
            } = format;
            Error::Unsupported(format!(
                "{device} has no images with {channels} such channels of {bytes} bytes: \
                 every device has those with 4"
            ))
        })
    }

    fn has_format(&self, image: ImageType, format: Format) -> Result<bool> {
        let flags = match image.access {
            ImageAccess::ReadOnly => CL_MEM_READ_ONLY,
            ImageAccess::WriteOnly => CL_MEM_WRITE_ONLY,
            ImageAccess::ReadWrite => CL_MEM_KERNEL_READ_AND_WRITE,
        };
        let kind = object_type(image.kind);
        // SAFETY: the context is alive, and each call below gives room for `room` formats.
        let list = |room, out, count| unsafe {
            cl!(clGetSupportedImageFormats(
                self.context,
                flags,
                kind,
                room,
                out,
                count
            ))
        };
        let mut count = 0;
        list(0, null_mut(), &raw mut count)?;
        // A format is a channel order and a channel type.
        let mut formats = vec![[0_u32; 2]; count as usize];
        if count > 0 {
            list(count, formats.as_mut_ptr().cast(), null_mut())?;
        }
        let wanted = describe_format(format);
        Ok(formats.contains(&[wanted.image_channel_order, wanted.image_channel_data_type]))
    }

    unsafe fn transfer_image(
        &self,
        queue: RawQueue,
        image: RawObject,
        extent: [usize; 3],
        host: *mut u8,
        upload: bool,
    ) -> Result<()> {
        /// A pitch of zero means that rows and slices have no gaps between them.
        const TIGHT: usize = 0;
        let origin = [0_usize; 3];
        if !upload {
            // SAFETY: the region is the whole image, and the caller vouches for `host`.
            return unsafe {
                cl_enqueue!(clEnqueueReadImage(
                    queue.0,
                    image.0,
                    CL_BLOCKING,
                    origin.as_ptr(),
                    extent.as_ptr(),
                    TIGHT,
                    TIGHT,
                    host.cast()
                ))
            };
        }
        // SAFETY: the region is the whole image, and the caller vouches for `host`.
        unsafe {
            cl_enqueue!(clEnqueueWriteImage(
                queue.0,
                image.0,
                CL_BLOCKING,
                origin.as_ptr(),
                extent.as_ptr(),
                TIGHT,
                TIGHT,
                host.cast()
            ))
        }?;
        // In OpenCL 1.2, a blocking write may return as soon as it has read the host's pixels.
        // SAFETY: the queue is alive.
        unsafe { cl!(clFinish(queue.0)) }
    }
}

fn describe_format(format: Format) -> cl_image_format {
    /// Stands for a size in which an encoding does not exist.
    const NONE: u32 = 0;
    let types_by_size = match format.encoding {
        Encoding::Unsigned => [CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32],
        Encoding::Signed => [CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32],
        Encoding::UnsignedNormalized => [CL_UNORM_INT8, CL_UNORM_INT16, NONE],
        Encoding::SignedNormalized => [CL_SNORM_INT8, CL_SNORM_INT16, NONE],
        Encoding::Float => [NONE, CL_HALF_FLOAT, CL_FLOAT],
    };
    // Both counts are 1, 2 or 4, so halving them gives the indices 0, 1 and 2.
    cl_image_format {
        image_channel_order: [CL_R, CL_RG, CL_RGBA][usize::from(format.channels / 2)],
        image_channel_data_type: types_by_size[usize::from(format.bytes / 2)],
    }
}

fn object_type(kind: ImageKind) -> u32 {
    match kind {
        ImageKind::Plain1 => CL_MEM_OBJECT_IMAGE1D,
        ImageKind::Plain2 => CL_MEM_OBJECT_IMAGE2D,
        ImageKind::Plain3 => CL_MEM_OBJECT_IMAGE3D,
        ImageKind::Array1 => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageKind::Array2 => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageKind::OverBuffer => CL_MEM_OBJECT_IMAGE1D_BUFFER,
    }
}

/// One sampler for each [`Sampling`]. Each is created on first use, and lives as long as the
/// context.
#[derive(Default)]
pub(super) struct Samplers(Mutex<[Option<RawObject>; Sampling::COUNT]>);

impl Samplers {
    pub fn release(&mut self) {
        for sampler in lock(&self.0).iter_mut().filter_map(Option::take) {
            // SAFETY: this gives up our reference. Queued launches keep their own.
            let _ = unsafe { cl!(clReleaseSampler(sampler.0)) };
        }
    }
}

impl OpenCl {
    /// Calls `clCreateImage`. The layers of an array are the last axis of `extent`.
    ///
    /// # Safety
    ///
    /// If the kind is over a buffer, `buffer` is alive and holds the pixels. Otherwise it is null.
    pub(super) unsafe fn new_image(
        &self,
        kind: ImageKind,
        format: Format,
        extent: [usize; 3],
        flags: u64,
        buffer: RawObject,
    ) -> Result<RawObject> {
        let ([width, height, depth], layers) = match kind {
            ImageKind::Array1 => ([extent[0], 1, 1], extent[1]),
            ImageKind::Array2 => ([extent[0], extent[1], 1], extent[2]),
            _ => (extent, 1),
        };
        let pixel = describe_format(format);
        let shape = cl_image_desc {
            image_type: object_type(kind),
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: buffer.0,
        };
        // SAFETY: the context is alive, the descriptions are valid, and no host memory is given.
        unsafe {
            cl_new!(clCreateImage(
                self.context,
                flags,
                &pixel,
                &shape,
                null_mut()
            ))
        }
        .map(RawObject)
    }

    /// The context's sampler with these settings.
    pub(super) fn sampler(&self, sampling: Sampling) -> Result<RawObject> {
        let mut samplers = lock(&self.samplers.0);
        let cached = &mut samplers[sampling.number() as usize];
        if let Some(sampler) = *cached {
            return Ok(sampler);
        }
        let edge = match sampling.edge {
            Edge::Clamp => CL_ADDRESS_CLAMP_TO_EDGE,
            Edge::Border => CL_ADDRESS_CLAMP,
            Edge::Repeat => CL_ADDRESS_REPEAT,
            Edge::Mirror => CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = if sampling.linear {
            CL_FILTER_LINEAR
        } else {
            CL_FILTER_NEAREST
        };
        let normalized = sampling.normalized.into();
        // SAFETY: the context is alive.
        let sampler = unsafe { cl_new!(clCreateSampler(self.context, normalized, edge, filter)) }?;
        Ok(*cached.insert(RawObject(sampler)))
    }
}
