//! Calls a kernel that knows nothing of this crate, and shows what a wrong struct looks like.

use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Options, UnsafeKernel};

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

#[derive(DeviceCopy, devcopy::Unpack, Clone, Copy, Debug, PartialEq)]
#[device_copy(c_name = "body_t")]
#[repr(C)]
struct Body {
    position: f32,
    velocity: f32,
    bounces: i32,
}

/// The kernel's parameters, in its order.
#[derive(DeviceCopy)]
#[repr(C)]
struct Advance<'a> {
    bodies: GlobalMut<'a, Body>,
    count: i32,
    dt: f32,
}

/// As large as `body_t`, but not the same.
#[derive(DeviceCopy)]
#[repr(C)]
struct Careless {
    position: f32,
    velocity: f32,
    bounces: f32,
}

fn main() -> Result<(), Error> {
    let context = Context::new()?;
    let source = if context.device().dialect() == Dialect::Cuda {
        CUDA
    } else {
        OPENCL
    };

    let advance = UnsafeKernel::<Advance>::existing_with(
        &context,
        source,
        "advance",
        &Options::new().group(64),
    )?;
    let queue = context.queue()?;
    let start = Body {
        position: 1.0,
        velocity: 4.0,
        bounces: 0,
    };
    let mut bodies = context.buffer_from(&[start; 100])?;
    // SAFETY: there are `count` bodies, and each work-item below that touches only its own.
    unsafe {
        advance.launch(
            &queue,
            100,
            Advance {
                bodies: bodies.view_mut(),
                count: 100,
                dt: 0.5,
            },
        )
    }?;
    assert_eq!(
        bodies.to_vec()?,
        [Body {
            position: 3.0,
            ..start
        }; 100]
    );
    println!("100 bodies advanced on {}\n", context.device());

    let error = context
        .check_struct::<Careless>(source, "body_t")
        .expect_err("`bounces` is an int");
    println!("{error}");
    Ok(())
}
