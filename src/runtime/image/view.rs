//! Borrowed images, as a kernel's parameters hold them.

use std::fmt;
use std::marker::PhantomData;

use super::Pixel;
use crate::layout::{DeviceCopy, Field, Kind, Layout, Name, Role, Sink};
use crate::runtime::allocation::Allocation;
use crate::runtime::memory::View;
use crate::runtime::memory::access::{Mode, ReadOnly, WriteOnly};

/// An image that a kernel reads. Like `&`, it is `Copy`.
pub type ImageIn<'a, P, const D: usize> = ImageView<'a, P, D, ReadOnly>;
/// An image that a kernel writes. Like `&mut`, it is the only view of the image.
pub type ImageOut<'a, P, const D: usize> = ImageView<'a, P, D, WriteOnly>;

/// A borrowed [`Image`](super::Image). It is usually written as [`ImageIn`] or [`ImageOut`].
#[repr(C)]
pub struct ImageView<'a, P, const D: usize, M> {
    /// The whole allocation. Users never get this view, because an image is not a buffer.
    bytes: View<'a, u8, M>,
    pixel: PhantomData<fn() -> P>,
}

impl<'a, P, const D: usize, M> ImageView<'a, P, D, M> {
    /// The caller holds the borrow that `M` calls for.
    pub(super) fn over(image: &'a Allocation) -> Self {
        Self {
            bytes: View::over(image.whole()),
            pixel: PhantomData,
        }
    }
}

// SAFETY: the struct consists of one view, which it holds by value and which writes itself.
unsafe impl<P: Pixel, const D: usize, M: Mode> DeviceCopy for ImageView<'_, P, D, M> {
    const LAYOUT: &'static Layout = {
        let (base, c_type) = match (M::WRITES, D) {
            (false, 2) => ("ImageIn2", "read_only image2d_t"),
            (false, 3) => ("ImageIn3", "read_only image3d_t"),
            (true, 2) => ("ImageOut2", "write_only image2d_t"),
            (true, 3) => ("ImageOut3", "write_only image3d_t"),
            _ => panic!("an image has 2 or 3 dimensions"),
        };
        &Layout::of::<Self>(Kind::Struct {
            name: Name { base, params: &[] },
            fields: const {
                &[Field {
                    name: "bytes",
                    offset: 0,
                    layout: View::<u8, M>::LAYOUT,
                }]
            },
            role: Role::Handle(c_type),
        })
    };

    #[inline]
    unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
        // SAFETY: the field starts the struct and fills it.
        unsafe { View::<u8, M>::write_parts(this.cast(), out, sink) }
    }
}

impl<P, const D: usize> Clone for ImageIn<'_, P, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P, const D: usize> Copy for ImageIn<'_, P, D> {}

impl<P, const D: usize, M> fmt::Debug for ImageView<'_, P, D, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageView").finish_non_exhaustive()
    }
}
