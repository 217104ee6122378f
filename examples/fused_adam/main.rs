//! One Adam step over all 161 tensors of ResNet-50 in one launch, checked against plain Rust.

mod adam;

use std::time::Instant;

use adam::{FusedAdam, Optimizer, Rates, Tensor, noise, resnet50_sizes};
use devcopy::{Context, Result};

const CHECKED_STEPS: i32 = 2;
const TIMED_STEPS: u32 = 20;

/// Computes one weight after the checked steps, in plain Rust and in double precision.
fn reference(weight: f32, gradient: f32) -> f64 {
    let mut weight = f64::from(weight);
    let gradient = f64::from(gradient);
    let mut mean = 0.0;
    let mut variance = 0.0;
    for rates in (1..=CHECKED_STEPS).map(Rates::at_step) {
        let beta1 = f64::from(rates.beta1);
        let beta2 = f64::from(rates.beta2);
        let epsilon = f64::from(rates.epsilon);
        let step_size = f64::from(rates.step_size);
        let variance_scale = f64::from(rates.variance_scale);
        mean = beta1 * mean + (1.0 - beta1) * gradient;
        variance = beta2 * variance + (1.0 - beta2) * gradient * gradient;
        weight -= step_size * mean / ((variance * variance_scale).sqrt() + epsilon);
    }
    weight
}

/// The initial values of one tensor.
struct Input {
    weights: Vec<f32>,
    gradients: Vec<f32>,
}

/// The largest difference between a weight on the device and its [`reference`].
fn largest_error(optimizer: &Optimizer, inputs: &[Input]) -> Result<f64> {
    let mut largest = 0.0;
    for (tensor, input) in optimizer.tensors.iter().zip(inputs) {
        for (index, weight) in tensor.weight.to_vec()?.into_iter().enumerate() {
            let expected = reference(input.weights[index], input.gradients[index]);
            let error = (f64::from(weight) - expected).abs();
            // Unlike `f64::max`, this order keeps a NaN.
            largest = std::cmp::max_by(largest, error, f64::total_cmp);
        }
    }
    Ok(largest)
}

fn main() -> Result<()> {
    let context = Context::new()?;
    let queue = context.queue()?;
    let sizes = resnet50_sizes();
    let mut inputs = Vec::new();
    let mut tensors = Vec::new();
    for (index, &len) in sizes.iter().enumerate() {
        let weights = noise(2 * index, len);
        let gradients = noise(2 * index + 1, len);
        tensors.push(Tensor::new(&context, &weights, &gradients)?);
        inputs.push(Input { weights, gradients });
    }
    let mut optimizer = Optimizer::new(&context, tensors)?;

    let weight_count: usize = sizes.iter().sum();
    println!("device     {}", context.device());
    println!("model      {} tensors, {weight_count} weights", sizes.len());
    println!("functor    {} bytes", size_of::<FusedAdam>());
    println!("transport  {}", optimizer.kernel.transport());

    for _ in 0..CHECKED_STEPS {
        optimizer.step(&queue)?;
    }
    let error = largest_error(&optimizer, &inputs)?;
    println!("error      {error:.1e} at most, against plain Rust");
    // A step moves each weight by about 1e-3.
    assert!(error < 1e-6, "the error is too large to be from rounding");

    let start = Instant::now();
    for _ in 0..TIMED_STEPS {
        optimizer.step(&queue)?;
    }
    queue.finish()?;
    println!("time       {:.1?} a step", start.elapsed() / TIMED_STEPS);
    Ok(())
}
