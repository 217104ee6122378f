//! Runs an OpenCL file through the Rust that `devcopy-import` has written for it.
//!
//! `nbody.rs` is checked in, so building this needs no importer. To write it again:
//!
//! ```sh
//! devcopy-import examples/imported/nbody.cl -o examples/imported/nbody.rs
//! ```

mod nbody;

use devcopy::{Context, Device, Dialect};
use nbody::{Accelerate, AdvanceBodies, Body, Edge, Kernels, Settings};

const COUNT: usize = 200;

const SETTINGS: Settings = Settings {
    dt: 0.01,
    softening: 0.1,
    edge: Edge::Open,
    box_size: 0.0,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut devices = [Device::preferred()?].into_iter().chain(Device::all()?);
    let device = devices.find(|device| device.dialect() == Dialect::OpenCl);
    let context = Context::on(&[device.ok_or("this example needs an OpenCL device")?])?;
    let kernels = Kernels::load(&context)?;

    let start = Vec::from_iter((0..COUNT).map(|index| {
        let angle = index as f32;
        Body {
            position: [angle.cos(), angle.sin(), angle / 100.0].into(),
            mass: 1.0 + angle % 3.0,
            ..Body::default()
        }
    }));
    let mut bodies = context.buffer_from(&start)?;
    let mut accelerations = context.buffer(COUNT)?;
    let queue = context.queue()?;

    let arguments = Accelerate {
        bodies: bodies.view(),
        count: COUNT as i32,
        settings: SETTINGS,
        accelerations: accelerations.view_mut(),
    };
    // SAFETY: both buffers have `count` elements, and each work-item writes only its own.
    unsafe { kernels.accelerate.launch(&queue, COUNT, arguments) }?;
    let arguments = AdvanceBodies {
        bodies: bodies.view_mut(),
        accelerations: accelerations.view(),
        settings: SETTINGS,
    };
    // SAFETY: both buffers are as long as the range, and each work-item uses only its own elements.
    unsafe { kernels.advance_bodies.launch(&queue, COUNT, arguments) }?;

    for (before, after) in start.iter().zip(bodies.to_vec()?) {
        let expected = acceleration(before, &start).map(|value| value * SETTINGS.dt);
        for (value, expected) in after.velocity.to_array().into_iter().zip(expected) {
            assert!((value - expected).abs() < 1e-4, "{value} is not {expected}");
        }
    }
    println!(
        "{COUNT} bodies move on {} as they do in Rust",
        context.device()
    );
    Ok(())
}

/// What the kernel `accelerate` computes for one body.
fn acceleration(own: &Body, bodies: &[Body]) -> [f32; 3] {
    let mut sum = [0.0; 3];
    for other in bodies {
        let way =
            [0, 1, 2].map(|axis| other.position.to_array()[axis] - own.position.to_array()[axis]);
        let square = way.iter().map(|part| part * part).sum::<f32>() + SETTINGS.softening;
        for (sum, part) in sum.iter_mut().zip(way) {
            *sum += part * other.mass / (square * square.sqrt());
        }
    }
    sum
}
