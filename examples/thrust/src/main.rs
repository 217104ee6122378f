//! Runs a kernel from a file with thrust and host code. `build.rs` has had nvcc build that file, so
//! this program needs only the driver.
//!
//! ```sh
//! cargo run --manifest-path examples/thrust/Cargo.toml
//! ```

mod median {
    include!(concat!(env!("OUT_DIR"), "/median.rs"));
}

use devcopy::{Context, Device, Dialect, LaunchConfig};
use median::{Edge, Filter, Kernels, MedianFloat5};

const LENGTH: usize = 1000;
const GAIN: f32 = 2.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut devices = Device::all()?.into_iter();
    let device = devices.find(|device| device.dialect() == Dialect::Cuda);
    let context = Context::on(&[device.ok_or("this example needs a CUDA device")?])?;
    let kernels = Kernels::load(&context)?;
    // SAFETY: the kernels are sound with any gain.
    unsafe { kernels.gain_mut() }?.set(&GAIN)?;

    let samples = Vec::from_iter((0..LENGTH).map(|index| (index * 37 % 101) as f32));
    let input = context.buffer_from(&samples)?;
    let mut output = context.buffer(LENGTH)?;
    let arguments = MedianFloat5 {
        filter: Filter {
            edge: Edge::Zero,
            length: LENGTH as i32,
        },
        r#in: input.view(),
        out: output.view_mut(),
    };
    let queue = context.queue()?;
    let config = LaunchConfig::grid(LENGTH.div_ceil(256), 256);
    // SAFETY: both buffers have `length` elements, and each thread below that writes only its own.
    unsafe { kernels.median_float_5.launch(&queue, config, arguments) }?;

    let padded = [&[0.0; 2], &samples[..], &[0.0; 2]].concat();
    let expected = padded.windows(5).map(|window| {
        let mut sorted = window.to_vec();
        sorted.sort_by(f32::total_cmp);
        GAIN * sorted[2]
    });
    assert_eq!(output.to_vec()?, Vec::from_iter(expected));
    println!(
        "{LENGTH} medians on {} equal those in Rust",
        context.device()
    );
    Ok(())
}
