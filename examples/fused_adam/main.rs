//! One Adam step over all 161 tensors of ResNet-50 in one launch, checked against plain Rust.

mod adam;

use std::time::Instant;

use adam::{FusedAdam, Optimizer, Rates, Tensor, noise, resnet50_sizes};
use devcopy::{Context, Result};

const CHECKED_STEPS: i32 = 2;
const TIMED_STEPS: u32 = 20;

/// One weight after the checked steps, in double precision.
fn reference(weight: f32, gradient: f32) -> f64 {
    let mut weight = f64::from(weight);
    let gradient = f64::from(gradient);
    let mut mean = 0.0;
    let mut variance = 0.0;
    for rates in (1..=CHECKED_STEPS).map(Rates::at_step) {
        let [beta1, beta2, epsilon, step_size, variance_scale] = [
            rates.beta1,
            rates.beta2,
            rates.epsilon,
            rates.step_size,
            rates.variance_scale,
        ]
        .map(f64::from);
        mean = beta1 * mean + (1.0 - beta1) * gradient;
        variance = beta2 * variance + (1.0 - beta2) * gradient * gradient;
        weight -= step_size * mean / ((variance * variance_scale).sqrt() + epsilon);
    }
    weight
}

fn main() -> Result<()> {
    let context = Context::new()?;
    let queue = context.queue()?;
    let sizes = resnet50_sizes();
    let inputs: Vec<_> = sizes
        .iter()
        .enumerate()
        .map(|(index, &len)| (noise(2 * index, len), noise(2 * index + 1, len)))
        .collect();
    let tensors = inputs
        .iter()
        .map(|(weight, gradient)| Tensor::new(&context, weight, gradient));
    let mut optimizer = Optimizer::new(&context, tensors.collect::<Result<_>>()?)?;
    println!("device     {}", context.device());
    println!(
        "model      {} tensors, {} weights",
        sizes.len(),
        sizes.iter().sum::<usize>()
    );
    println!("functor    {} bytes", size_of::<FusedAdam>());
    println!("transport  {}", optimizer.kernel.transport());

    (0..CHECKED_STEPS).try_for_each(|_| optimizer.step(&queue))?;
    let mut error = 0.0;
    for (tensor, (weights, gradients)) in optimizer.tensors.iter().zip(&inputs) {
        let expected = weights
            .iter()
            .zip(gradients)
            .map(|(&weight, &gradient)| reference(weight, gradient));
        let errors = tensor
            .weight
            .to_vec()?
            .into_iter()
            .zip(expected)
            .map(|(got, expected)| (f64::from(got) - expected).abs());
        // Unlike `f64::max`, this order keeps a NaN.
        error = errors.fold(error, |worst, error| {
            std::cmp::max_by(worst, error, f64::total_cmp)
        });
    }
    println!("error      {error:.1e} at most, against plain Rust");
    assert!(
        error < 1e-6,
        "a step moves each weight by 1e-3, so this is no rounding"
    );

    let start = Instant::now();
    (0..TIMED_STEPS).try_for_each(|_| optimizer.step(&queue))?;
    queue.finish()?;
    println!("time       {:.1?} a step", start.elapsed() / TIMED_STEPS);
    Ok(())
}
