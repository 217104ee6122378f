//! The types of images, as OpenCL C and as Rust spell them.

use alloc::format;
use alloc::string::String;

use crate::layout::{Argument, Kind, Layout, Role};

/// One of OpenCL's image types. This type is `pub` only because it appears in sealed traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Plain1,
    Plain2,
    Plain3,
    Array1,
    Array2,
    OverBuffer,
}

/// What a kernel may do with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// The type of a kernel's image parameter, which does not state the pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ImageType {
    pub kind: ImageKind,
    pub access: ImageAccess,
}

/// Declares the table of kinds, in the order of [`ImageKind`].
macro_rules! kinds {
    ($($kind:ident: $c_type:literal, $arguments:literal;)*) => {
        /// Each kind, its C type for each access, and the last arguments of its Rust type.
        const KINDS: [(ImageKind, [&str; 3], &str); ImageKind::COUNT] = [$((
            ImageKind::$kind,
            [
                concat!("read_only ", $c_type),
                concat!("write_only ", $c_type),
                concat!("read_write ", $c_type),
            ],
            $arguments,
        )),*];
    };
}

kinds! {
    Plain1: "image1d_t", "1";
    Plain2: "image2d_t", "2";
    Plain3: "image3d_t", "3";
    Array1: "image1d_array_t", "1, Array";
    Array2: "image2d_array_t", "2, Array";
    OverBuffer: "image1d_buffer_t", "1, OverBuffer";
}

impl ImageKind {
    pub(crate) const COUNT: usize = 6;
}

impl ImageAccess {
    const ALL: [Self; 3] = [Self::ReadOnly, Self::WriteOnly, Self::ReadWrite];

    /// The alias of the Rust view that has this access.
    pub const fn view(self) -> &'static str {
        ["ImageIn", "ImageOut", "ImageMut"][self as usize]
    }
}

impl Layout {
    /// The argument of the generic parameter `wanted`, if this is an image that has one.
    pub(crate) fn handle_argument(&self, wanted: &str) -> Option<Argument> {
        let Kind::Struct {
            name,
            role: Role::Handle(_),
            ..
        } = self.kind
        else {
            return None;
        };
        let param = name.params.iter().find(|param| param.name == wanted)?;
        Some(param.argument)
    }
}

impl ImageType {
    /// The image type for which [`c_type`](Self::c_type) gives this text, if there is one.
    pub fn parse(c_type: &str) -> Option<Self> {
        let with_kind = |kind| ImageAccess::ALL.map(|access| Self { kind, access });
        let mut all = KINDS.iter().flat_map(|&(kind, ..)| with_kind(kind));
        all.find(|image| image.c_type() == c_type)
    }

    /// The type with its access qualifier, such as `read_only image2d_t`.
    pub const fn c_type(self) -> &'static str {
        KINDS[self.kind as usize].1[self.access as usize]
    }

    /// The Rust view of such an image of `pixel`s, such as `ImageIn<f32, 2>`.
    pub fn rust_type(self, pixel: &str) -> String {
        let (.., arguments) = KINDS[self.kind as usize];
        format!("{}<{pixel}, {arguments}>", self.access.view())
    }
}
