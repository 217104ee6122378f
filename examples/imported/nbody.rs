// Written by devcopy-import from "nbody.cl". Do not edit.
/* To import again, run this command in the folder of this file:
devcopy-import nbody.cl -o nbody.rs
*/

use devcopy::vector::Float3;
use devcopy::{DeviceCopy, Global, GlobalMut, Unpack, UnsafeKernel};

/// `body_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Body {
    /// `float3 position`
    pub position: Float3,
    /// `float3 velocity`
    pub velocity: Float3,
    /// `float mass`
    pub mass: f32,
}

/// `edge_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, DeviceCopy, Unpack)]
#[repr(i32)]
pub enum Edge {
    /// `EDGE_OPEN`
    #[default]
    #[device_copy(c_name = "EDGE_OPEN")]
    Open = 0,
    /// `EDGE_BOUNCE`
    #[device_copy(c_name = "EDGE_BOUNCE")]
    Bounce = 1,
}

/// `settings_t`
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Settings {
    /// `float dt`
    pub dt: f32,
    /// `float softening`
    pub softening: f32,
    /// `edge_t edge`
    pub edge: Edge,
    /// `float boxSize`
    pub box_size: f32,
}

/// The arguments of `accelerate`.
///
/// ```c
/// kernel void accelerate(global const body_t *bodies, int count, settings_t settings,
///     global float3 *accelerations)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct Accelerate<'a> {
    /// `global const body_t *bodies`
    pub bodies: Global<'a, Body>,
    /// `int count`
    pub count: i32,
    /// `settings_t settings`
    pub settings: Settings,
    /// `global float3 *accelerations`
    pub accelerations: GlobalMut<'a, Float3>,
}

/// The arguments of `advance_bodies`.
///
/// ```c
/// kernel void advance_bodies(global body_t *bodies, global const float3 *accelerations,
///     settings_t settings)
/// ```
#[derive(Debug, DeviceCopy)]
#[repr(C)]
pub struct AdvanceBodies<'a> {
    /// `global body_t *bodies`
    pub bodies: GlobalMut<'a, Body>,
    /// `global const float3 *accelerations`
    pub accelerations: Global<'a, Float3>,
    /// `settings_t settings`
    pub settings: Settings,
}

/// The source of `nbody.cl`.
#[rustfmt::skip]
pub const SOURCE: &str = include_str!("nbody.cl");

/// The kernels of `nbody.cl`, from one build.
#[derive(Clone, Debug)]
#[allow(dead_code)]
#[rustfmt::skip]
pub struct Kernels {
    /// `accelerate`
    pub accelerate: UnsafeKernel<Accelerate<'static>>,
    /// `advance_bodies`
    pub advance_bodies: UnsafeKernel<AdvanceBodies<'static>>,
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
            let needs = "the kernels of `nbody.cl` need an OpenCL device";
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
            accelerate: program.kernel("accelerate")?,
            advance_bodies: program.kernel("advance_bodies")?,
            program,
        })
    }

    /// Adds the cure to an error that an edit without a new import can cause.
    fn advise(mut error: devcopy::Error) -> devcopy::Error {
        use devcopy::Error::{Build, Fingerprint, Invalid, Mismatch, UnknownKernel};
        let cure = format!(
            "If `{}` or a header has changed, import it again: see the top of {}.",
            "nbody.cl", file!()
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
        options = options.kernel::<Accelerate>("accelerate");
        options = options.kernel::<AdvanceBodies>("advance_bodies");
        options
    }
}
