//! Makes the image over a buffer's memory for one launch, and keeps it until that launch has run.
//!
//! OpenCL makes an image only over a buffer object. Memory that has an address first gets an object
//! that shares its storage. A part of an object gets a sub-buffer.
//!
//! A launch should keep its own arguments alive, but PoCL crashes if such an image is released
//! while its launch is queued. So on every driver, the release waits for an event.

use std::collections::VecDeque;
use std::mem;
use std::sync::Mutex;

use opencl3::memory::{
    CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_USES_SVM_POINTER, CL_MEM_WRITE_ONLY,
};

use super::OpenCl;
use super::api::{cl, number};
use super::memory::{Temporaries, sub_buffer};
use crate::backend::{
    Arg, BufferImage, Class, DeviceInfo, Memories, Queues, RawEvent, RawObject, RawQueue, Storage,
    host_pointer, lock,
};
use crate::declare::image::{ImageAccess, ImageKind};
use crate::error::{Error, Result};

/// The launches whose images have not been released, for each queue that has any.
#[derive(Default)]
pub(super) struct HeldImages(Mutex<Vec<(RawQueue, VecDeque<Held>)>>);

/// The objects of one launch, and an event behind that launch.
struct Held {
    event: RawEvent,
    _objects: Temporaries,
}

impl OpenCl {
    /// Creates the image, and adds it to `made` after the objects beneath it.
    ///
    /// # Safety
    ///
    /// The image's memory is alive, and holds its range.
    pub(super) unsafe fn create_buffer_image(
        &self,
        image: &BufferImage,
        made: &mut Temporaries,
    ) -> Result<RawObject> {
        let BufferImage { memory, bytes, .. } = *image;
        let mut offset = image.offset;
        let mut is_part = !image.is_whole;
        let mut buffer = memory.object;
        if memory.storage != Storage::Object {
            // OpenCL promises to share the storage only of an object that starts where the
            // allocation does. PoCL and Mesa share it from any address, and `share_storage` asks
            // any other device.
            let mut start = memory.address;
            if self.has_quirk(|quirks| quirks.lacks_images_of_sub_buffers) {
                start += mem::take(&mut offset) as u64;
            }
            // SAFETY: the range lies in the memory, as the caller vouches.
            buffer = unsafe { self.share_storage(start, offset + bytes, made) }?;
            is_part = offset > 0;
        }
        if is_part {
            // SAFETY: the buffer is alive, and holds the range.
            buffer = made.add(unsafe { sub_buffer(buffer, offset, bytes) }?);
        }
        let flags = match image.access {
            ImageAccess::ReadOnly => CL_MEM_READ_ONLY,
            ImageAccess::WriteOnly => CL_MEM_WRITE_ONLY,
            ImageAccess::ReadWrite => CL_MEM_READ_WRITE,
        };
        let extent = [bytes / image.format.pixel_bytes(), 1, 1];
        let kind = ImageKind::OverBuffer;
        // SAFETY: the buffer is alive, and holds that many pixels.
        let created = unsafe { self.new_image(kind, image.format, extent, flags, buffer) }?;
        Ok(made.add(created))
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
    pub(super) unsafe fn second_object(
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
        Ok(made.add(wrapped.ok_or(Error::OutOfMemory {
            bytes: bytes as u128,
            largest: self.devices[0].largest_allocation,
        })?))
    }

    /// Keeps `objects` until the commands that are now on `queue` have run.
    ///
    /// # Safety
    ///
    /// The queue is alive.
    pub(super) unsafe fn hold_images(&self, queue: RawQueue, objects: Temporaries) -> Result<()> {
        self.release_idle_images();
        // SAFETY: the queue is alive.
        let event = unsafe { self.record(queue, false) }.inspect_err(|_| {
            // SAFETY: the queue is alive.
            let _ = unsafe { self.finish(queue) };
        })?;
        let launch = Held {
            event,
            _objects: objects,
        };
        let mut queues = lock(&self.held_images.0);
        match queues.iter_mut().find(|(other, _)| *other == queue) {
            Some((_, launches)) => launches.push_back(launch),
            None => queues.push((queue, [launch].into())),
        }
        Ok(())
    }

    /// Releases the images of the launches that have run.
    pub(super) fn release_idle_images(&self) {
        // SAFETY: the event is alive until its launch is removed.
        self.release_images(|event| matches!(unsafe { self.is_done(event) }, Ok(true)));
    }

    /// Releases the images of each queue's launches in their order, as long as they `have_run`.
    pub(super) fn release_images(&self, have_run: impl Fn(RawEvent) -> bool) {
        lock(&self.held_images.0).retain_mut(|(_, launches)| {
            while let Some(&Held { event, .. }) = launches.front().filter(|it| have_run(it.event)) {
                launches.pop_front();
                // SAFETY: the removed launch had the only reference to the event.
                unsafe { self.release_event(event) };
            }
            !launches.is_empty()
        });
    }
}
