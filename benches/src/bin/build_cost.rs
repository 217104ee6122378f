//! Measures the time that devcopy's checks add to building a kernel that matches its Rust types.
//!
//! `build_cost [ROUNDS [CASE]]` runs on the device that `DEVCOPY_DEVICE` names, if that is an
//! OpenCL device, and on NVRTC wherever NVRTC is installed. NVRTC's time leaves out loading the
//! result, which involves no checks.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::time::SystemTime;

use cudarc::nvrtc::sys;
use devcopy::{Compiler, Context, DeviceCopy, Dialect, Global, GlobalMut, Options, UnsafeKernel};
use devcopy_bench::{Raw, Report, Result, Rival, Timing};

/// The smallest useful kernel, beside which the checks weigh most.
const SAXPY: &str = "
KERNEL void run(GLOBAL const float *x, GLOBAL float *y, float alpha, int count) {
    int i = ID;
    if (i < count) y[i] += alpha * x[i] + SALT;
}";

type Saxpy<'a> = (Global<'a, f32>, GlobalMut<'a, f32>, f32, i32);

/// Nested structs with padding, whose C names differ from their Rust names.
const BODIES: &str = "
typedef struct { float x, y, z; } vec_t;
struct body { vec_t at, speed; float mass; unsigned char fixed; };
typedef struct { unsigned char wraps; vec_t gravity; float dt, softening; int count; } world_t;

KERNEL void run(GLOBAL const struct body *from, /* may not overlap */ \
    GLOBAL struct body *to, world_t world) {
    int i = ID;
    if (i >= world.count) return;
    struct body own = from[i];
    vec_t pull = world.gravity;
    for (int j = 0; j < world.count; j++) {
        float x = from[j].at.x - own.at.x, y = from[j].at.y - own.at.y, \
            z = from[j].at.z - own.at.z;
        float square = x * x + y * y + z * z + world.softening + SALT;
        float scale = from[j].mass / (square * sqrt(square));
        pull.x += x * scale; pull.y += y * scale; pull.z += z * scale;
    }
    if (!own.fixed) {
        own.speed.x += pull.x * world.dt; own.speed.y += pull.y * world.dt; \
        own.speed.z += pull.z * world.dt;
        own.at.x += own.speed.x * world.dt; own.at.y += own.speed.y * world.dt; \
        own.at.z += own.speed.z * world.dt;
    }
    if (world.wraps) own.at.x -= floor(own.at.x);
    to[i] = own;
}";

/// Defines structs that derive `DeviceCopy`.
macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(DeviceCopy)]
        #[repr(C)]
        struct $name { $($field: $type),* }
    )*};
}

structs! {
    Vector { x: f32, y: f32, z: f32 }
    Body { at: Vector, speed: Vector, mass: f32, fixed: u8 }
    World { wraps: u8, gravity: Vector, dt: f32, softening: f32, count: i32 }
}

type Bodies<'a> = (Global<'a, Body>, GlobalMut<'a, Body>, World);

/// Defines a struct whose fields are the list, doubled once for each `x`.
macro_rules! doubled {
    ($name:ident [] $($fields:tt)*) => {
        #[derive(DeviceCopy)]
        #[repr(C)]
        struct $name($($fields)*);
    };
    ($name:ident [x $($more:tt)*] $($fields:tt)*) => {
        doubled!($name [$($more)*] $($fields)* $($fields)*);
    };
}

doubled!(Wide [x x] f32, i32, f32, i32, f32, i32, f32, i32, f32, i32,);
doubled!(Widest [x x x x x x x x] f32, i32,);

/// A kernel that does no more than read each field of a struct once.
fn wide_kernel(fields: usize) -> String {
    let members: String = (0..fields)
        .map(|i| format!("{} _{i}; ", ["float", "int"][i % 2]))
        .collect();
    let sum: String = (0..fields)
        .map(|i| format!("sum = sum * x + w->_{i}; "))
        .collect();
    format!(
        "typedef struct {{ {members}}} wide_t;
        KERNEL void run(GLOBAL float *p, GLOBAL const wide_t *w) {{ \
            float x = p[ID], sum = SALT; {sum}p[ID] = sum; }}"
    )
}

/// Replaces `SALT` with a new number, so that no driver's cache has seen the source.
fn salted(source: &str) -> String {
    let nanos = SystemTime::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_nanos();
    source.replace("SALT", &format!("{}.5f", nanos / 1000 % 8_000_000))
}

/// Compiles `source` to machine code with NVRTC's own calls.
fn nvrtc(source: &str) -> Result {
    let source = CString::new(source)?;
    let mut program = null_mut();
    // SAFETY: the source ends in a NUL, and there is no name and no header.
    unsafe {
        sys::nvrtcCreateProgram(&raw mut program, source.as_ptr(), null(), 0, null(), null())
    }
    .result()?;
    // SAFETY: the program is alive, and there is one option.
    let status =
        unsafe { sys::nvrtcCompileProgram(program, 1, [c"-arch=sm_90".as_ptr()].as_ptr()) };
    // SAFETY: the program is not used again.
    unsafe { sys::nvrtcDestroyProgram(&raw mut program) }.result()?;
    Ok(status.result()?)
}

/// Races a build of `source` without checks against a build that checks it against `A`.
fn race<A: DeviceCopy>(context: &Context, report: &mut Report, case: &str, source: &str) -> Result {
    let bytes = size_of::<A>();
    if context.device().dialect() == Dialect::OpenCl {
        let raw = Raw::new(context)?;
        let checked = || {
            let source = Raw::source(context, &salted(source));
            UnsafeKernel::<A>::existing(context, &source, "run")?;
            Ok(())
        };
        let rivals = &mut [
            Rival::blocking("raw", || raw.kernel(&salted(source)).map(drop)),
            Rival::blocking("devcopy", checked),
        ];
        report.race(&format!("{case}, OpenCL"), bytes, Timing::Batch, 1, rivals)?;
    }
    if let Ok(compiler) = Compiler::cuda(90) {
        let source = source
            .replace("KERNEL", "extern \"C\" __global__")
            .replace("GLOBAL ", "")
            .replace("ID", "(blockIdx.x * blockDim.x + threadIdx.x)");
        let checked =
            || Ok(compiler.check_kernel::<A>(&salted(&source), "run", &Options::new())?);
        let rivals = &mut [
            Rival::blocking("raw", || nvrtc(&salted(&source))),
            Rival::blocking("devcopy", checked),
        ];
        report.race(&format!("{case}, NVRTC"), bytes, Timing::Batch, 1, rivals)?;
    }
    Ok(())
}

fn main() -> Result {
    type Race = fn(&Context, &mut Report, &str, &str) -> Result;
    type OneStruct<'a, T> = (GlobalMut<'a, f32>, Global<'a, T>);
    let cases: [(&str, Race, &str); 4] = [
        ("saxpy", race::<Saxpy>, SAXPY),
        ("bodies", race::<Bodies>, BODIES),
        ("wide", race::<OneStruct<Wide>>, &wide_kernel(40)),
        ("widest", race::<OneStruct<Widest>>, &wide_kernel(512)),
    ];
    let usage = "usage: build_cost [ROUNDS [saxpy|bodies|wide|widest]]";
    let rounds = std::env::args().nth(1);
    let wanted = std::env::args().nth(2);
    let rounds = rounds
        .map(|rounds| rounds.parse())
        .transpose()
        .map_err(|_| usage)?;
    let context = Context::new()?;
    let mut report = Report {
        rounds,
        ..Report::default()
    };
    println!("{} [{}]", context.device(), context.device().platform());
    for (case, race, source) in cases {
        if wanted.as_ref().is_none_or(|wanted| wanted == case) {
            race(&context, &mut report, case, source)?;
        }
    }
    if report.rows.is_empty() {
        Err(usage.into())
    } else {
        Ok(())
    }
}
