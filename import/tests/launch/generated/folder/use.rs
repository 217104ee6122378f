// Written by devcopy-import from "../../../sources/folder/use.cl". Do not edit.
// mod.rs says how to import again.

use devcopy::{DeviceCopy, Global, GlobalMut, UnsafeKernel};

#[allow(unused_imports)]
pub use super::make::Point;

/// The arguments of `sum`.
///
/// ```c
/// kernel void sum(global const point_t *point, global real *out)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Sum<'a> {
    /// `global const point_t *point`
    pub point: Global<'a, Point>,
    /// `global real *out`
    pub out: GlobalMut<'a, f32>,
}

/// The source of `use.cl`.
#[rustfmt::skip]
pub const SOURCE: &str = "#include <folder/use.cl>\n";

/// The kernels of `use.cl`, from one build.
#[derive(Clone, Debug)]
#[allow(dead_code)]
#[rustfmt::skip]
pub struct Kernels {
    /// `sum`
    pub sum: UnsafeKernel<Sum<'static>>,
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
            let needs = "the kernels of `use.cl` need an OpenCL device";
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
            sum: program.kernel("sum")?,
            program,
        })
    }

    /// Adds the cure to an error that an edit without a new import can cause.
    fn advise(mut error: devcopy::Error) -> devcopy::Error {
        use devcopy::Error::{Build, Fingerprint, Invalid, Mismatch, UnknownKernel};
        let cure = format!(
            "If `{}` or a header has changed, import it again: see the top of {}.",
            "use.cl", file!()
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
            .header("folder/use.cl", include_str!("../../../sources/folder/use.cl"));
        options = options
            .header(
                "include/shapes.h",
                include_str!("../../../sources/include/shapes.h"),
            );
        options = options.header("real.h", include_str!("../../../sources/real.h"));
        options = options.kernel::<Sum>("sum");
        options
    }
}
