//! Images and samplers.

use std::ptr::{null, null_mut};
use std::sync::Mutex;

use opencl3::error_codes::{CL_IMAGE_FORMAT_NOT_SUPPORTED, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR};
use opencl3::memory::*;
use opencl3::types::{cl_image_desc, cl_image_format};

use super::OpenCl;
use super::api::{cl, cl_new, unless};
use super::memory::NO_ROOM;
use crate::backend::{Edge, Encoding, Format, Images, RawObject, RawQueue, Sampling, lock};
use crate::error::{Error, Result};

// SAFETY: each transfer is the blocking OpenCL call of the same meaning, on tightly packed rows.
unsafe impl Images for OpenCl {
    fn create_image(&self, format: Format, extent: &[usize]) -> Result<Option<RawObject>> {
        let types = match format.encoding {
            Encoding::Unsigned => [CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_UNSIGNED_INT32],
            Encoding::Signed => [CL_SIGNED_INT8, CL_SIGNED_INT16, CL_SIGNED_INT32],
            Encoding::UnsignedNormalized => [CL_UNORM_INT8, CL_UNORM_INT16, 0],
            Encoding::SignedNormalized => [CL_SNORM_INT8, CL_SNORM_INT16, 0],
            Encoding::Float => [0, CL_HALF_FLOAT, CL_FLOAT],
        };
        let pixel = cl_image_format {
            image_channel_order: [CL_R, CL_RG, CL_RGBA][format.channels / 2],
            image_channel_data_type: types[format.bytes / 2],
        };
        let shape = cl_image_desc {
            image_type: if extent.len() == 2 {
                CL_MEM_OBJECT_IMAGE2D
            } else {
                CL_MEM_OBJECT_IMAGE3D
            },
            image_width: extent[0],
            image_height: extent[1],
            image_depth: extent.get(2).copied().unwrap_or(1),
            image_array_size: 1,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        // SAFETY: the context is alive, both descriptions are whole, and no host memory is given.
        let made = unsafe {
            cl_new!(clCreateImage(
                self.context,
                CL_MEM_READ_WRITE,
                &raw const pixel,
                &raw const shape,
                null_mut()
            ))
        };
        let known = unless(
            &[
                CL_IMAGE_FORMAT_NOT_SUPPORTED,
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            ],
            unless(NO_ROOM, made),
        )?;
        known.map(|image| image.map(RawObject)).ok_or_else(|| {
            let Format { channels, bytes, .. } = format;
            Error::Unsupported(format!(
                "{} has no images with {channels} such channels of {bytes} bytes: every device has those with 4",
                self.devices[0].name
            ))
        })
    }

    unsafe fn transfer_image(
        &self,
        queue: RawQueue,
        image: RawObject,
        extent: [usize; 3],
        host: *mut u8,
        up: bool,
    ) -> Result<()> {
        let origin = [0_usize; 3];
        let queue = queue.0;
        let image = image.0;
        let from = origin.as_ptr();
        let size = extent.as_ptr();
        let host = host.cast();
        if up {
            // SAFETY: the region is the whole image, and the caller vouches for the host's side.
            unsafe {
                cl!(clEnqueueWriteImage(
                    queue,
                    image,
                    1,
                    from,
                    size,
                    0,
                    0,
                    host,
                    0,
                    null(),
                    null_mut()
                ))
            }?;
            // SAFETY: the queue is alive. OpenCL 1.2 blocks only until it has taken the host's
            // pixels.
            unsafe { cl!(clFinish(queue)) }
        } else {
            // SAFETY: as above.
            unsafe {
                cl!(clEnqueueReadImage(
                    queue,
                    image,
                    1,
                    from,
                    size,
                    0,
                    0,
                    host,
                    0,
                    null(),
                    null_mut()
                ))
            }
        }
    }
}

/// There are only so many samplers. Each is made when first wanted, and lives as long as the
/// context.
#[derive(Default)]
pub(super) struct Samplers(Mutex<[Option<RawObject>; Sampling::COUNT]>);

impl OpenCl {
    pub(super) fn sampler(&self, sampling: Sampling) -> Result<RawObject> {
        let slot = &mut lock(&self.samplers.0)[sampling.number() as usize];
        if let Some(sampler) = *slot {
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
        // SAFETY: the context is alive.
        let made = unsafe {
            cl_new!(clCreateSampler(
                self.context,
                sampling.normalized.into(),
                edge,
                filter
            ))
        }?;
        Ok(*slot.insert(RawObject(made)))
    }
}

impl Samplers {
    pub fn release(&mut self) {
        for sampler in lock(&self.0).iter_mut().filter_map(Option::take) {
            // SAFETY: this gives up our reference. Queued launches keep their own.
            let _ = unsafe { cl!(clReleaseSampler(sampler.0)) };
        }
    }
}
