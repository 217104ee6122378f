// Written by devcopy-import from "../../../sources/folder/make.cl". Do not edit.
// mod.rs says how to import again.

use devcopy::{DeviceCopy, GlobalMut, Unpack, UnsafeKernel};

/// `point_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Point {
    /// `real x`
    pub x: f32,
    /// `real y`
    pub y: f32,
}

/// The arguments of `make`.
///
/// ```c
/// kernel void make(global point_t *point)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Make<'a> {
    /// `global point_t *point`
    pub point: GlobalMut<'a, Point>,
}

/// The source of `make.cl`.
#[rustfmt::skip]
pub const SOURCE: &str = "#include <folder/make.cl>\n";

/// The kernels of `make.cl`, from one build.
#[derive(Clone, Debug)]
#[allow(dead_code)]
#[rustfmt::skip]
pub struct Kernels {
    /// `make`
    pub make: UnsafeKernel<Make<'static>>,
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
            let needs = "the kernels of `make.cl` need an OpenCL device";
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
            make: program.kernel("make")?,
            program,
        })
    }

    /// Adds the cure to an error that an edit without a new import can cause.
    fn advise(mut error: devcopy::Error) -> devcopy::Error {
        use devcopy::Error::{Build, Fingerprint, Invalid, Mismatch, UnknownKernel};
        let cure = format!(
            "If `{}` or a header has changed, import it again: see the top of {}.",
            "make.cl", file!()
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
            .header("folder/make.cl", include_str!("../../../sources/folder/make.cl"));
        options = options
            .header(
                "include/shapes.h",
                include_str!("../../../sources/include/shapes.h"),
            );
        options = options.header("real.h", include_str!("../../../sources/real.h"));
        options = options.kernel::<Make>("make");
        options
    }
}
