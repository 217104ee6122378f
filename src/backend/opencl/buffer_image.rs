//! Launches a kernel that takes images over the memory of buffers.
//!
//! OpenCL makes an image only over a buffer object. Memory that has an address first gets an object
//! that shares its storage, and a part of an object gets a sub-buffer. Where a driver gets an image
//! over either wrong, the image lies over a copy of the pixels.
//!
//! The objects are made for one launch, and [`held`](super::held) keeps them until it has run.

use std::mem;

use opencl3::memory::{
    CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_USES_SVM_POINTER, CL_MEM_WRITE_ONLY,
};
use opencl3::types::cl_kernel;

use super::OpenCl;
use super::api::{cl, number};
use super::held::Scratch;
use super::memory::{Temporaries, sub_buffer};
use crate::backend::{
    Arg, BufferImage, Class, DeviceInfo, Launch, Memories, Place, Queues, RawObject, RawQueue,
    Storage, host_pointer,
};
use crate::declare::image::{ImageAccess, ImageKind};
use crate::error::{Error, Result};

/// The objects that have been made for one launch on `queue`.
struct Objects {
    queue: RawQueue,
    made: Temporaries,
    copies: Vec<PixelCopy>,
}

/// A copy of the pixels of one image.
struct PixelCopy {
    original: Place,
    scratch: Scratch,
    bytes: usize,
    /// Whether the kernel may write the pixels, so that they must be copied back.
    is_written: bool,
}

impl OpenCl {
    /// Sets the images over buffers among the arguments of `launch`, and enqueues the kernel.
    /// `made` holds the objects of the other arguments.
    ///
    /// # Safety
    ///
    /// The caller holds the kernel's lock, has set the other arguments, and vouches for the launch.
    #[cold]
    pub(super) unsafe fn launch_with_buffer_images(
        &self,
        queue: RawQueue,
        kernel: cl_kernel,
        launch: &Launch<'_>,
        made: Temporaries,
    ) -> Result<()> {
        let mut objects = Objects {
            queue,
            made,
            copies: Vec::new(),
        };
        // SAFETY: the caller's promises are passed on.
        let sent = unsafe { self.send(kernel, launch, &mut objects) };
        // SAFETY: the queue is alive.
        let event = sent.and_then(|()| unsafe { self.record(queue, false) });
        let event = event.inspect_err(|_| {
            // Commands that use the objects and the memory may be queued already.
            // SAFETY: the queue is alive.
            let _ = unsafe { self.finish(queue) };
        })?;
        let scratch = objects.copies.into_iter().map(|copy| copy.scratch);
        // SAFETY: `record` has given this reference to the event.
        unsafe { self.hold(queue, event, objects.made, scratch) };
        Ok(())
    }

    /// Enqueues the kernel, between the copies that its images need.
    ///
    /// # Safety
    ///
    /// As for [`launch_with_buffer_images`](Self::launch_with_buffer_images).
    unsafe fn send(
        &self,
        kernel: cl_kernel,
        launch: &Launch<'_>,
        objects: &mut Objects,
    ) -> Result<()> {
        for (index, arg) in (0..).zip(launch.args) {
            if let Arg::BufferImage(image) = arg {
                // SAFETY: the image's memory is alive, and holds its range.
                let image = Arg::Object(unsafe { self.create_buffer_image(image, objects) }?);
                // SAFETY: the caller holds the lock, and the image fits the parameter.
                unsafe { self.set_arg(kernel, index, &image, &mut objects.made) }?;
            }
        }
        // SAFETY: the caller vouches for the arguments.
        if let Some((index, arg)) = unsafe { self.second_object(launch.args, &mut objects.made) }? {
            // SAFETY: the caller holds the lock, and the object stands for the pointer it replaces.
            unsafe { self.set_arg(kernel, index, &arg, &mut objects.made) }?;
        }
        let queue = objects.queue;
        for copy in &objects.copies {
            // A write-only image is copied too, because the kernel need not write every pixel.
            // SAFETY: both places hold that many bytes, and the launch may read the original.
            unsafe {
                self.copy(
                    queue,
                    copy.scratch.start(),
                    copy.original,
                    copy.bytes,
                    false,
                )
            }?;
        }
        // SAFETY: every argument is set, and the caller vouches for running the kernel.
        unsafe { super::kernel::enqueue(queue, kernel, launch) }?;
        for copy in objects.copies.iter().filter(|copy| copy.is_written) {
            // SAFETY: both places hold that many bytes, and the launch may write the original.
            unsafe {
                self.copy(
                    queue,
                    copy.original,
                    copy.scratch.start(),
                    copy.bytes,
                    false,
                )
            }?;
        }
        Ok(())
    }

    /// Creates the image, and adds it to `objects` after the objects beneath it.
    ///
    /// # Safety
    ///
    /// The image's memory is alive, and holds its range.
    unsafe fn create_buffer_image(
        &self,
        image: &BufferImage,
        objects: &mut Objects,
    ) -> Result<RawObject> {
        // SAFETY: the caller vouches for the memory.
        let buffer = unsafe { self.buffer_of_pixels(image, objects) }?;
        let flags = match image.access {
            ImageAccess::ReadOnly => CL_MEM_READ_ONLY,
            ImageAccess::WriteOnly => CL_MEM_WRITE_ONLY,
            ImageAccess::ReadWrite => CL_MEM_READ_WRITE,
        };
        let extent = [image.bytes / image.format.pixel_bytes(), 1, 1];
        let kind = ImageKind::OverBuffer;
        // SAFETY: the buffer is alive, and holds that many pixels.
        let created = unsafe { self.new_image(kind, image.format, extent, flags, buffer) }?;
        Ok(objects.made.add(created))
    }

    /// A buffer object that starts with the image's pixels when the kernel runs.
    ///
    /// # Safety
    ///
    /// The image's memory is alive, and holds its range.
    unsafe fn buffer_of_pixels(
        &self,
        image: &BufferImage,
        objects: &mut Objects,
    ) -> Result<RawObject> {
        let BufferImage { memory, bytes, .. } = *image;
        let lacks_parts = self.has_quirk(|quirks| quirks.lacks_images_of_sub_buffers);
        let mut offset = image.offset;
        let (buffer, is_part, needs_copy) = if memory.storage == Storage::Object {
            let is_part = !image.is_whole;
            (memory.object, is_part, is_part && lacks_parts)
        } else {
            let needs_copy = self.has_quirk(|quirks| quirks.fails_on_images_of_svm);
            // OpenCL promises to share the storage only of an object that starts where the
            // allocation does. PoCL and Mesa share it from any address, and `share_storage` asks
            // any other device.
            let mut start = memory.address;
            if lacks_parts && !needs_copy {
                start += mem::take(&mut offset) as u64;
            }
            // SAFETY: the range lies in the memory, as the caller vouches.
            let buffer = unsafe { self.share_storage(start, offset + bytes, &mut objects.made) }?;
            (buffer, offset > 0, needs_copy)
        };
        if needs_copy {
            let scratch = self.scratch(objects.queue, bytes)?;
            let copy = scratch.buffer;
            objects.copies.push(PixelCopy {
                original: Place::Object(buffer, offset),
                scratch,
                bytes,
                is_written: image.access != ImageAccess::ReadOnly,
            });
            return Ok(copy);
        }
        if !is_part {
            return Ok(buffer);
        }
        // SAFETY: the buffer is alive, and holds the range.
        let part = unsafe { sub_buffer(buffer, offset, bytes) }?;
        Ok(objects.made.add(part))
    }

    /// Like [`wrap`](Self::wrap), but fails unless the range is the storage of the object.
    ///
    /// # Safety
    ///
    /// The range is not empty, and lies in a live allocation.
    unsafe fn share_storage(
        &self,
        start: u64,
        bytes: usize,
        made: &mut Temporaries,
    ) -> Result<RawObject> {
        // SAFETY: the caller vouches for the range.
        let buffer = unsafe { self.wrap(start, bytes, made) }?;
        // A driver that took the range for the host's memory might work on a copy. A CPU does not,
        // if the range is aligned. Any other device must confirm that it knows the address.
        let is_in_place = |info: &&DeviceInfo| {
            info.class == Class::Cpu && start.is_multiple_of(info.base_align as u64)
        };
        // SAFETY: the buffer is alive, and `number` gives room for `size` bytes.
        let query = |size, out, needed| unsafe {
            let property = CL_MEM_USES_SVM_POINTER;
            cl!(clGetMemObjectInfo(buffer.0, property, size, out, needed))
        };
        if self.devices.iter().all(is_in_place) || number::<u32>(query)? != 0 {
            return Ok(buffer);
        }
        Err(Error::Unsupported(format!(
            "{} cannot put an image over memory that has an address: use an `ExternalBuffer`",
            self.devices[0].name
        )))
    }

    /// A position and an argument to set there in place of the one in `args`, if the driver would
    /// otherwise crash because their image over a buffer is their only memory object.
    ///
    /// One pointer is then passed as a buffer object. That driver passes on the address of such an
    /// object as it is, so the object's size does not matter.
    ///
    /// # Safety
    ///
    /// Each address in `args` lies in a live allocation.
    unsafe fn second_object(
        &self,
        args: &[Arg],
        made: &mut Temporaries,
    ) -> Result<Option<(u32, Arg)>> {
        let is_object =
            |arg: &&Arg| matches!(arg, Arg::Object(_) | Arg::Part { .. } | Arg::BufferImage(_));
        if !self.has_quirk(|quirks| quirks.crashes_on_lone_buffer_image)
            || args.iter().filter(is_object).count() > 1
        {
            return Ok(None);
        }
        for (index, arg) in (0..).zip(args) {
            if let Arg::Address(address @ 1..) = *arg {
                // SAFETY: the caller vouches for the address.
                let buffer = unsafe { self.wrap(address, 1, made) }?;
                return Ok(Some((index, Arg::Object(buffer))));
            }
        }
        Err(Error::Unsupported(format!(
            "the driver of {} crashes if an image over a buffer is all the memory of a launch: \
             give the kernel a view too, or use an `Image`",
            self.devices[0].name
        )))
    }

    /// Creates a buffer object over a range of SVM or USM, and adds it to `made`.
    ///
    /// # Safety
    ///
    /// The range is not empty, and lies in a live allocation.
    unsafe fn wrap(&self, start: u64, bytes: usize, made: &mut Temporaries) -> Result<RawObject> {
        // SAFETY: the caller vouches for the range. The object is released before it is freed.
        let wrapped = unsafe { self.wrap_host(host_pointer(start), bytes) }?;
        Ok(made.add(wrapped.ok_or_else(|| self.out_of_memory(bytes))?))
    }
}
