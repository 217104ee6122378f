//! What the checks add to building a kernel that matches.
//!
//! `build_cost [ROUNDS [CASE]]` runs on the device that `DEVCOPY_DEVICE` names, if that is an OpenCL
//! one, and on NVRTC wherever it is installed. NVRTC's time leaves out loading, which has no checks.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::time::SystemTime;

use cudarc::nvrtc::sys;
use devcopy::{Compiler, Context, DeviceCopy, Dialect, Global, GlobalMut, Options, UnsafeKernel};
use devcopy_bench::{Raw, Report, Result, Rival, Timing};

/// The least that a kernel can be, so the checks weigh most.
const SAXPY: &str = "
KERNEL void run(GLOBAL const float *x, GLOBAL float *y, float alpha, int count) {
    int i = ID;
    if (i < count) y[i] += alpha * x[i] + SALT;
}";

type Saxpy<'a> = (Global<'a, f32>, GlobalMut<'a, f32>, f32, i32);

/// Nested structs with padding, under names of their own.
const BODIES: &str = "
typedef struct { float x, y, z; } vec_t;
struct body { vec_t at, speed; float mass; unsigned char fixed; };
typedef struct { unsigned char wraps; vec_t gravity; float dt, softening; int count; } world_t;

KERNEL void run(GLOBAL const struct body *from, /* may not overlap */ GLOBAL struct body *to, world_t world) {
    int i = ID;
    if (i >= world.count) return;
    struct body own = from[i];
    vec_t pull = world.gravity;
    for (int j = 0; j < world.count; j++) {
        float x = from[j].at.x - own.at.x, y = from[j].at.y - own.at.y, z = from[j].at.z - own.at.z;
        float square = x * x + y * y + z * z + world.softening + SALT;
        float scale = from[j].mass / (square * sqrt(square));
        pull.x += x * scale; pull.y += y * scale; pull.z += z * scale;
    }
    if (!own.fixed) {
        own.speed.x += pull.x * world.dt; own.speed.y += pull.y * world.dt; own.speed.z += pull.z * world.dt;
        own.at.x += own.speed.x * world.dt; own.at.y += own.speed.y * world.dt; own.at.z += own.speed.z * world.dt;
    }
    if (world.wraps) own.at.x -= floor(own.at.x);
    to[i] = own;
}";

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
    Wide {
        a0: f32, a1: f32, a2: f32, a3: f32, a4: f32, a5: f32, a6: f32, a7: f32, a8: f32, a9: f32,
        b0: i32, b1: i32, b2: i32, b3: i32, b4: i32, b5: i32, b6: i32, b7: i32, b8: i32, b9: i32,
        c0: f32, c1: f32, c2: f32, c3: f32, c4: f32, c5: f32, c6: f32, c7: f32, c8: f32, c9: f32,
        d0: i32, d1: i32, d2: i32, d3: i32, d4: i32, d5: i32, d6: i32, d7: i32, d8: i32, d9: i32
    }
}

type Bodies<'a> = (Global<'a, Body>, GlobalMut<'a, Body>, World);

/// Forty fields, each of which is used once.
fn wide() -> String {
    let rows = [("float", 'a'), ("int", 'b'), ("float", 'c'), ("int", 'd')];
    let fields =
        || rows.iter().flat_map(|(c_type, row)| (0..10).map(move |at| (c_type, format!("{row}{at}"))));
    let members: String = fields().map(|(c_type, name)| format!("{c_type} {name}; ")).collect();
    let sum: String = fields().map(|(_, name)| format!("sum = sum * x + w.{name}; ")).collect();
    format!(
        "typedef struct {{ {members}}} wide_t;
        KERNEL void run(GLOBAL float *p, wide_t w) {{ float x = p[ID], sum = SALT; {sum}p[ID] = sum; }}"
    )
}

/// Makes `source` one that no driver's cache has seen.
fn salted(source: &str) -> String {
    let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    source.replace("SALT", &format!("{}.5f", nanos / 1000 % 8_000_000))
}

/// NVRTC's own calls, to machine code.
fn nvrtc(source: &str) -> Result {
    let (source, mut program) = (CString::new(source)?, null_mut());
    // SAFETY: the source ends in a NUL, and there is no name and no header.
    unsafe { sys::nvrtcCreateProgram(&raw mut program, source.as_ptr(), null(), 0, null(), null()) }
        .result()?;
    // SAFETY: the program is alive, and there is one option.
    let status = unsafe { sys::nvrtcCompileProgram(program, 1, [c"-arch=sm_90".as_ptr()].as_ptr()) };
    // SAFETY: the program is not used again.
    unsafe { sys::nvrtcDestroyProgram(&raw mut program) }.result()?;
    Ok(status.result()?)
}

fn race<A: DeviceCopy>(context: &Context, report: &mut Report, case: &str, source: &str) -> Result {
    if context.device().dialect() == Dialect::OpenCl {
        let raw = Raw::new(context)?;
        let checked = || UnsafeKernel::<A>::existing(context, &Raw::source(context, &salted(source)), "run");
        let rivals = &mut [
            Rival::blocking("raw", || raw.kernel(&salted(source)).map(drop)),
            Rival::blocking("devcopy", || Ok(checked().map(drop)?)),
        ];
        report.race(&format!("{case}, OpenCL"), size_of::<A>(), Timing::Batch, 1, rivals)?;
    }
    if let Ok(compiler) = Compiler::cuda(90) {
        let source = source.replace("KERNEL", "extern \"C\" __global__").replace("GLOBAL ", "");
        let source = source.replace("ID", "(blockIdx.x * blockDim.x + threadIdx.x)");
        let checked = || compiler.check_kernel::<A>(&salted(&source), "run", &Options::new());
        let rivals = &mut [
            Rival::blocking("raw", || nvrtc(&salted(&source))),
            Rival::blocking("devcopy", || Ok(checked()?)),
        ];
        report.race(&format!("{case}, NVRTC"), size_of::<A>(), Timing::Batch, 1, rivals)?;
    }
    Ok(())
}

fn main() -> Result {
    type Race = fn(&Context, &mut Report, &str, &str) -> Result;
    let cases: [(&str, Race, &str); 3] = [
        ("saxpy", race::<Saxpy>, SAXPY),
        ("bodies", race::<Bodies>, BODIES),
        ("wide", race::<(GlobalMut<f32>, Wide)>, &wide()),
    ];
    let usage = "usage: build_cost [ROUNDS [saxpy|bodies|wide]]";
    let (rounds, wanted) = (std::env::args().nth(1), std::env::args().nth(2));
    let rounds = rounds.map(|rounds| rounds.parse()).transpose().map_err(|_| usage)?;
    let (context, mut report) = (Context::new()?, Report { rounds, ..Report::default() });
    println!("{} [{}]", context.device(), context.device().platform());
    for (case, race, source) in cases {
        if wanted.as_ref().is_none_or(|wanted| wanted == case) {
            race(&context, &mut report, case, source)?;
        }
    }
    if report.rows.is_empty() { Err(usage.into()) } else { Ok(()) }
}
