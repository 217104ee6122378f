//! Images. An image is a buffer object whose pixels lie row after row.

use super::memory::address;
use super::{Call, Host, enter};
use crate::backend::{Format, Images, Memories, Place, RawObject, RawQueue, Storage};
use crate::declare::image::{ImageKind, ImageType};
use crate::error::Result;

// SAFETY: a transfer is a blocking copy of the whole image.
unsafe impl Images for Host {
    fn create_image(
        &self,
        _kind: ImageKind,
        format: Format,
        extent: [usize; 3],
    ) -> Result<Option<RawObject>> {
        let bytes = format.pixel_bytes() * extent.iter().product::<usize>();
        let memory = self.call(Call::Allocate, |machine| {
            machine.allocate(Storage::Object, bytes)
        })?;
        Ok(memory.map(|memory| memory.object))
    }

    /// Lists only what every driver has: the pixels of four channels.
    fn has_format(&self, _image: ImageType, format: Format) -> Result<bool> {
        Ok(format.channels == 4)
    }

    unsafe fn transfer_image(
        &self,
        queue: RawQueue,
        image: RawObject,
        _extent: [usize; 3],
        host: *mut u8,
        up: bool,
    ) -> Result<()> {
        let image = Place::Object(image, 0);
        let size = enter(&self.machine).blocks.size_at(address(image));
        let bytes = size.map_err(|violation| enter(&self.machine).report(violation))?;
        let (to, from) = if up {
            (image, Place::Host(host))
        } else {
            (Place::Host(host), image)
        };
        // SAFETY: the caller vouches for the host's pixels, which are as many as the image has.
        unsafe { self.copy(queue, to, from, bytes, true) }
    }
}
