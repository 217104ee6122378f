//! The forms of an image, which together with its dimensions decide its type in OpenCL C.

use crate::declare::image::ImageKind;

/// One image of 1, 2 or 3 dimensions. This is the default form.
#[derive(Clone, Copy, Debug)]
pub enum Plain {}

/// Layers that are images of one extent, in 1 or 2 dimensions.
#[derive(Clone, Copy, Debug)]
pub enum Array {}

/// The memory of a buffer, as an image of one dimension. See
/// [`View::into_image`](crate::View::into_image).
#[derive(Clone, Copy, Debug)]
pub enum OverBuffer {}

/// [`Plain`], [`Array`] or [`OverBuffer`].
pub trait Form: sealed::Form {}

impl Form for Plain {}
impl Form for Array {}
impl Form for OverBuffer {}

mod sealed {
    use super::{Array, ImageKind, OverBuffer, Plain};

    pub trait Form {
        /// The kinds of this form, from one dimension on.
        const KINDS: &[ImageKind];
    }

    impl Form for Plain {
        const KINDS: &[ImageKind] = &[ImageKind::Plain1, ImageKind::Plain2, ImageKind::Plain3];
    }

    impl Form for Array {
        const KINDS: &[ImageKind] = &[ImageKind::Array1, ImageKind::Array2];
    }

    impl Form for OverBuffer {
        const KINDS: &[ImageKind] = &[ImageKind::OverBuffer];
    }
}

/// The kind of an image of form `F`. In a constant, other `dimensions` than the form has are a
/// compile error.
pub(super) const fn kind<F: Form>(dimensions: usize) -> ImageKind {
    assert!(
        dimensions >= 1 && dimensions <= F::KINDS.len(),
        "an image has 1 to 3 dimensions, an `Array` 1 or 2, and an image `OverBuffer` 1"
    );
    F::KINDS[dimensions - 1]
}
