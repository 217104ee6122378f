//! The kernels of `hinted.cl` take what the user has said that they take.

use devcopy::image::Normalized;
use devcopy::{Context, DeviceCopy, Dialect, Unpack};

use crate::generated::hinted::*;
use crate::harness::{Outcome, require};

tests![each_hint_holds_at_a_launch];

/// The existing type for `vec3`.
#[derive(Clone, Copy, Debug, DeviceCopy, Unpack)]
#[repr(C)]
pub struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

fn each_hint_holds_at_a_launch(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    require(context.device().has_images(), "images")?;
    let kernels = Kernels::load(context)?;
    let queue = context.queue()?;
    let one = context.buffer_from(&[1.0])?;
    let blocks = [0, 20].map(|scale| Block {
        scale,
        quants: [0; 6],
    });
    let blocks = context.buffer_from(&blocks)?;
    let settings = context.buffer_from(&[Settings {
        origin: Vec3 {
            x: 0.0,
            y: 0.0,
            z: 0.5,
        },
        flips: 1 | 2,
        label: 0x1234,
        host_notes: [[0xff; 20]; 2],
        secret: Secret([1, 2]),
    }])?;
    let mut scratch = context.buffer(1)?;
    let mut out = context.buffer_from(&[Point::default()])?;
    // The same buffer serves two pointers, neither of which has `const`.
    for (bias, x) in [(Some(one.view()), 22.0), (None, 121.0)] {
        let arguments = Blend {
            src: one.view(),
            bias,
            blocks: blocks.view(),
            scratch: scratch.view_mut(),
            settings: settings.view(),
            out: out.view_mut(),
        };
        // SAFETY: each buffer is long enough, and the kernel only reads `src` and `bias`.
        unsafe { kernels.blend.launch(&queue, 1, arguments) }?;
        assert_eq!(out.to_vec()?, [Point { x, y: 3.5 }]);
    }
    assert_eq!(scratch.to_vec()?, [-2_i16]);

    let image = context.image_from([1, 1], &[[Normalized(255_u8); 4]])?;
    let mut out = context.buffer(1)?;
    let arguments = BlendImage {
        image: image.view(),
        out: out.view_mut(),
    };
    // SAFETY: one work-item reads the one pixel, and writes the one number.
    unsafe { kernels.blend_image.launch(&queue, 1, arguments) }?;
    assert_eq!(out.to_vec()?, [1.0]);
    Ok(())
}
