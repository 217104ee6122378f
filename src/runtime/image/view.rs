//! Borrowed images, as a kernel's parameters hold them.

use std::fmt;
use std::marker::PhantomData;

use super::form::kind;
use super::{Form, Pixel, Plain};
use crate::backend::Format;
use crate::declare::image::{ImageAccess, ImageType};
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Param, Role, Sink};
use crate::runtime::allocation::Region;
use crate::runtime::memory::View;
use crate::runtime::memory::access::{Mode, ReadOnly, ReadWrite, WriteOnly};

/// An image that a kernel reads. Like `&`, it is `Copy`.
pub type ImageIn<'a, P, const D: usize, F = Plain> = ImageView<'a, P, D, ReadOnly, F>;
/// An image that a kernel writes. Like `&mut`, it is the only view of the image.
pub type ImageOut<'a, P, const D: usize, F = Plain> = ImageView<'a, P, D, WriteOnly, F>;
/// An image that a kernel reads and writes. Like `&mut`, it is the only view of the image.
///
/// The device must [have such images](crate::Device::has_read_write_images), and the source needs
/// the flag `-cl-std=CL2.0` or `-cl-std=CL3.0`.
pub type ImageMut<'a, P, const D: usize, F = Plain> = ImageView<'a, P, D, ReadWrite, F>;

/// A borrow of an image, to pass to a kernel. It is usually written as [`ImageIn`], [`ImageOut`] or
/// [`ImageMut`].
///
/// The image has pixels of type `P` in `D` dimensions, and the [`Form`] `F`. The
/// [module](crate::image) has an example.
#[repr(C)]
pub struct ImageView<'a, P, const D: usize, M, F = Plain> {
    /// Users never get this view, because the memory of an [`Image`](super::Image) is no buffer.
    bytes: View<'a, u8, M>,
    types: PhantomData<fn() -> (P, F)>,
}

impl<'a, P, const D: usize, M, F> ImageView<'a, P, D, M, F> {
    /// The caller holds the borrow that `M` calls for. `region` is all of an image of this type, or
    /// a range of a buffer that suits one.
    pub(super) fn over(region: Region<'a>) -> Self {
        Self {
            bytes: View::over(region),
            types: PhantomData,
        }
    }
}

// SAFETY: the struct consists of one view, which it holds by value and which writes itself.
unsafe impl<P: Pixel, const D: usize, M: Mode, F: Form> DeviceCopy for ImageView<'_, P, D, M, F> {
    const LAYOUT: &'static Layout = {
        let access = match (M::READS, M::WRITES) {
            (_, false) => ImageAccess::ReadOnly,
            (false, true) => ImageAccess::WriteOnly,
            (true, true) => ImageAccess::ReadWrite,
        };
        let kind = kind::<F>(D);
        &Layout::of::<Self>(Kind::Struct {
            name: Name {
                base: access.view(),
                params: const {
                    &[
                        Param::of::<P>("P"),
                        Param::constant(Format::PARAM, P::FORMAT.number()),
                    ]
                },
            },
            fields: const {
                &[Field {
                    name: "bytes",
                    offset: 0,
                    layout: View::<u8, M>::LAYOUT,
                }]
            },
            role: Role::Handle(ImageType { kind, access }.c_type()),
        })
    };

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the field starts the struct and fills it.
        unsafe { View::<u8, M>::write_parts(this.cast(), out, sink) }
    }
}

impl<P, const D: usize, F> Clone for ImageIn<'_, P, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, const D: usize, F> Copy for ImageIn<'_, P, D, F> {}

impl<P, const D: usize, M, F> fmt::Debug for ImageView<'_, P, D, M, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageView").finish_non_exhaustive()
    }
}
