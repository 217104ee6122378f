// Written by devcopy-import from "../../sources/hinted.cl". Do not edit.
/* To import again, run this command in the folder of this file:
devcopy-import ../../sources/hinted.cl -I ../../sources/include --kernel 'blend*' \
    --read-only blend.src --read-only bias --nullable bias --host-only settings_t.label \
    --host-only 'host*' --opaque secret_t --element 'blocks=struct block' --element scratch=i16 \
    --pixel 'image=[Normalized<u8>; 4]' --rust-type vec3=crate::hinted::Vec3 \
    --rust-type flips_t=u32 -o hinted.rs
*/

use devcopy::image::{ImageIn, Normalized};
use devcopy::{DeviceCopy, Global, GlobalMut, Unpack, UnsafeKernel};

/// `struct block`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Block {
    /// `ushort scale`
    pub scale: u16,
    /// `uchar quants[6]`
    pub quants: [u8; 6],
}

/// The type for `vec3` must have its size and its alignment.
#[rustfmt::skip]
const _: () = {
    let has_size = size_of::<crate::hinted::Vec3>() == 12;
    let has_alignment = align_of::<crate::hinted::Vec3>() == 4;
    assert!(has_size && has_alignment);
};

/// The bytes of `secret_t`.
///
/// Only its size and its alignment are checked, because it was imported as such.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(transparent)]
pub struct Secret(#[device_copy(opaque)] pub [u32; 2]);

/// `settings_t`
#[derive(Clone, Copy, Debug, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Settings {
    /// `vec3 origin`
    pub origin: crate::hinted::Vec3,
    /// `flips_t flips`
    pub flips: u32,
    /// `global const char *label`, which stays on the host.
    #[device_ignore]
    pub label: usize,
    /// `int hostNotes[10]`, which stays on the host.
    #[device_ignore]
    pub host_notes: [[u8; 20]; 2],
    /// `secret_t secret`
    pub secret: Secret,
}

/// `point_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Point {
    /// `real x`
    pub x: f32,
    /// `real y`
    pub y: f32,
}

/// The arguments of `blend`.
///
/// ```c
/// kernel void blend(global float *src, global float *bias, global const void *blocks,
///     global void *scratch, constant settings_t *settings, global point_t *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Blend<'a> {
    /// `global float *src`
    ///
    /// The kernels must not write through this pointer, although C lets them.
    pub src: Global<'a, f32>,
    /// `global float *bias`
    ///
    /// The kernels must not write through this pointer, although C lets them.
    pub bias: Option<Global<'a, f32>>,
    /// `global const void *blocks`
    pub blocks: Global<'a, Block>,
    /// `global void *scratch`
    pub scratch: GlobalMut<'a, i16>,
    /// `constant settings_t *settings`
    pub settings: Global<'a, Settings>,
    /// `global point_t *out`
    pub out: GlobalMut<'a, Point>,
}

/// The arguments of `blend_image`.
///
/// ```c
/// kernel void blend_image(read_only image2d_t image, global float *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct BlendImage<'a> {
    /// `read_only image2d_t image`
    pub image: ImageIn<'a, [Normalized<u8>; 4], 2>,
    /// `global float *out`
    pub out: GlobalMut<'a, f32>,
}

/// The source of `hinted.cl`.
#[rustfmt::skip]
pub const SOURCE: &str = include_str!("../../sources/hinted.cl");

/// The kernels of `hinted.cl`, from one build.
#[derive(Clone, Debug)]
#[allow(dead_code)]
#[rustfmt::skip]
pub struct Kernels {
    /// `blend`
    pub blend: UnsafeKernel<Blend<'static>>,
    /// `blend_image`
    pub blend_image: UnsafeKernel<BlendImage<'static>>,
    /// The program that they belong to.
    pub program: devcopy::Program,
}

#[allow(dead_code)]
#[rustfmt::skip]
impl Kernels {
    /// Loads every kernel, and has its signature checked.
    pub fn load(context: &devcopy::Context) -> devcopy::Result<Self> {
        Self::load_with(context, &Self::options())
    }

    /// Like [`load`](Self::load), with more than the usual [`options`](Self::options).
    pub fn load_with(
        context: &devcopy::Context,
        options: &devcopy::Options,
    ) -> devcopy::Result<Self> {
        let device = context.device();
        if device.dialect() != devcopy::Dialect::OpenCl {
            let needs = "the kernels of `hinted.cl` need an OpenCL device";
            return Err(devcopy::Error::Unsupported(format!("{needs}, not {device}")));
        }
        Self::load_program(context, options).map_err(Self::advise)
    }

    /// Loads the program, and then each of its kernels.
    fn load_program(
        context: &devcopy::Context,
        options: &devcopy::Options,
    ) -> devcopy::Result<Self> {
        let program = devcopy::Program::with_options(context, SOURCE, options)?;
        Ok(Self {
            blend: program.kernel("blend")?,
            blend_image: program.kernel("blend_image")?,
            program,
        })
    }

    /// Adds the cure to an error that an edit without a new import can cause.
    fn advise(mut error: devcopy::Error) -> devcopy::Error {
        use devcopy::Error::{Build, Fingerprint, Invalid, Mismatch, UnknownKernel};
        let cure = format!(
            "If `{}` or a header has changed, import it again: see the top of {}.",
            "hinted.cl", file!()
        );
        match &mut error {
            Mismatch(mismatch) => mismatch.cure = cure,
            Build { log, .. } => *log = format!("{}\n{cure}", log.trim_end()),
            Fingerprint { .. } | UnknownKernel { .. } => {
                return Invalid(format!("{error}\n{cure}"));
            }
            _ => {}
        }
        error
    }

    /// The options that the kernels need. They allow ranges of up to three dimensions.
    pub fn options() -> devcopy::Options {
        let mut options = devcopy::Options::new();
        options = options.dimensions(3);
        options = options
            .header("include/shapes.h", include_str!("../../sources/include/shapes.h"));
        options = options.header("real.h", include_str!("../../sources/real.h"));
        options = options.header("shapes.h", "#include <include/shapes.h>\n");
        options = options.assume_const("bias");
        options = options.assume_const("src");
        options = options.kernel::<Blend>("blend");
        options = options.kernel::<BlendImage>("blend_image");
        options
    }
}
