//! Blurs an image with darktable's `convolve`: images of two formats, over a 2-D range.

use devcopy::image::{ImageIn, ImageOut};
use devcopy::{Context, DeviceCopy, Program};
use devcopy_bench::Result;

use super::{Tolerance, numbers};
use crate::Outcome;
use crate::code_base::File;

pub const FILE: &str = "blurs.cl";

// Neither is a whole number of groups.
const WIDTH: usize = 301;
const HEIGHT: usize = 203;
const GROUP: [usize; 2] = [16, 8];
const RADIUS: usize = 4;
/// The width and the height of the weights.
const SPAN: usize = 2 * RADIUS + 1;

/// Each sum has 81 positive terms, and each term and each addition may be off by 2⁻²⁴.
const TOLERANCE: Tolerance = Tolerance {
    absolute: 1e-7,
    relative: 1e-5,
};

#[derive(DeviceCopy)]
#[repr(C)]
struct Convolve<'a> {
    r#in: ImageIn<'a, [f32; 4], 2>,
    kern: ImageIn<'a, f32, 2>,
    out: ImageOut<'a, [f32; 4], 2>,
    width: i32,
    height: i32,
    radius: i32,
}

pub fn run(context: &Context, file: &File) -> Result<Outcome> {
    if !context.device().has_images() {
        return Ok(Outcome::Skipped("the device has no images".into()));
    }
    let program = Program::with_options(context, &file.text, &file.options().group(GROUP))?;
    let convolve = program.kernel::<Convolve>("convolve")?;

    let channels = numbers(1, WIDTH * HEIGHT * 4, 0.0, 1.0);
    let pixels: &[[f32; 4]] = bytemuck::cast_slice(&channels);
    // The weights have no symmetry, so that swapped axes would show.
    let weights = numbers(2, SPAN * SPAN, 0.0, 0.025);
    let input = context.image_from([WIDTH, HEIGHT], pixels)?;
    let weight_image = context.image_from([SPAN, SPAN], &weights)?;
    let mut output = context.image([WIDTH, HEIGHT])?;
    let arguments = Convolve {
        r#in: input.view(),
        kern: weight_image.view(),
        out: output.view_out(),
        width: WIDTH as i32,
        height: HEIGHT as i32,
        radius: RADIUS as i32,
    };
    let queue = context.queue()?;
    // SAFETY: the images have the extents that the numbers state. Each work-item inside those
    // writes its own pixel, and the others return at once.
    unsafe { convolve.launch(&queue, [WIDTH, HEIGHT], arguments) }?;

    let found = output.to_vec()?;
    Ok(TOLERANCE.judge("convolve", found.as_flattened(), &blur(pixels, &weights)))
}

/// Each colour becomes the weighted sum of its neighbours, where the border's pixels repeat
/// outwards. Alpha stays as it is.
fn blur(pixels: &[[f32; 4]], weights: &[f32]) -> Vec<f64> {
    let neighbour = |at: usize, step, len: usize| usize::min(at + step, len - 1 + RADIUS);
    let channel = |index: usize| {
        let (pixel, channel) = (index / 4, index % 4);
        if channel == 3 {
            return f64::from(pixels[pixel][channel]);
        }
        let term = |(tap, &weight): (usize, &f32)| {
            let x = neighbour(pixel % WIDTH, tap % SPAN, WIDTH).saturating_sub(RADIUS);
            let y = neighbour(pixel / WIDTH, tap / SPAN, HEIGHT).saturating_sub(RADIUS);
            f64::from(weight) * f64::from(pixels[y * WIDTH + x][channel])
        };
        weights.iter().enumerate().map(term).sum()
    };
    (0..pixels.len() * 4).map(channel).collect()
}
