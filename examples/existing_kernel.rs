//! Calls a kernel that knows nothing of this crate, and shows the error for a wrong struct.

use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Options, Unpack, UnsafeKernel};

const OPENCL: &str = "
typedef struct { float position, velocity; int bounces; } body_t;

kernel void advance(global body_t *bodies, int count, float dt) {
    int i = get_global_id(0);
    if (i < count) bodies[i].position += bodies[i].velocity * dt;
}";

const CUDA: &str = "
struct body_t { float position, velocity; int bounces; };

__global__ void advance(body_t *bodies, int count, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) bodies[i].position += bodies[i].velocity * dt;
}";

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy, Unpack)]
#[device_copy(c_name = "body_t")]
#[repr(C)]
struct Body {
    position: f32,
    velocity: f32,
    bounces: i32,
}

/// The kernel's parameters, in order.
#[derive(DeviceCopy)]
#[repr(C)]
struct Advance<'a> {
    bodies: GlobalMut<'a, Body>,
    count: i32,
    dt: f32,
}

/// This has the size of `body_t`, but its last field has the wrong type.
#[derive(DeviceCopy)]
#[repr(C)]
struct Careless {
    position: f32,
    velocity: f32,
    bounces: f32,
}

fn main() -> Result<(), Error> {
    let context = Context::new()?;
    let queue = context.queue()?;
    let source = match context.device().dialect() {
        Dialect::Cuda => CUDA,
        Dialect::OpenCl => OPENCL,
    };
    let options = Options::new().group(64);
    let advance = UnsafeKernel::<Advance>::existing_with(&context, source, "advance", &options)?;

    let start = Body {
        position: 1.0,
        velocity: 4.0,
        bounces: 0,
    };
    let mut bodies = context.buffer_from(&[start; 100])?;
    let arguments = Advance {
        bodies: bodies.view_mut(),
        count: 100,
        dt: 0.5,
    };
    // SAFETY: there are `count` bodies, and work-item `i` touches only body `i`, if `i < count`.
    unsafe { advance.launch(&queue, 100, arguments) }?;
    let expected = Body {
        position: 3.0,
        ..start
    };
    assert_eq!(bodies.to_vec()?, [expected; 100]);
    println!("100 bodies advanced on {}\n", context.device());

    let error = context
        .check_struct::<Careless>(source, "body_t")
        .expect_err("`bounces` is an int");
    println!("{error}");
    Ok(())
}
