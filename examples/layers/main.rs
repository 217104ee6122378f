//! Softmax and layer normalisation of a transformer, with no C and no `unsafe`. Both are checked
//! against plain Rust in double precision.

#![forbid(unsafe_code)]

mod kernels;

use devcopy::trace::Traced;
use devcopy::{Context, Result};
use kernels::{LayerNorm, Rows};

/// Rows of tens of thousands of elements are faster on a GPU in groups of 1,024.
const GROUP_SIZE: usize = 128;
const BATCH: usize = 4;
const HEIGHT: usize = 5;

fn main() -> Result<()> {
    let context = Context::new()?;
    let queue = context.queue()?;
    let softmax =
        Traced::<Rows>::in_groups([GROUP_SIZE], |f, group| kernels::softmax(f, group, BATCH))?;
    let softmax = softmax.fast_math().build(&context)?;
    let layer_norm = Traced::<LayerNorm>::in_groups([GROUP_SIZE], |f, group| {
        kernels::layer_norm(f, group, BATCH)
    })?;
    let layer_norm = layer_norm.fast_math().build(&context)?;

    // A row may be narrower than a group, and need not be a multiple of it.
    for width in [3, 1_003] {
        let values = noise(HEIGHT * width);
        let x = context.buffer_from(&values)?;
        let mut y = context.buffer(values.len())?;
        let values = Vec::from_iter(values.into_iter().map(f64::from));

        let rows = Rows {
            x: x.view(),
            y: y.view_out(),
            width,
        };
        softmax.run(&queue, rows)?;
        let expected = values.chunks(width).flat_map(plain_softmax);
        for (y, expected) in y.to_vec()?.into_iter().zip(expected) {
            let error = (f64::from(y) / expected - 1.0).abs();
            assert!(error < 1e-4, "softmax: {y} for {expected}");
        }

        // The first two rows of the input also serve as the weight and the bias.
        let layer = LayerNorm {
            rows: Rows {
                x: x.view(),
                y: y.view_out(),
                width,
            },
            weight: x.view().range(..width)?,
            bias: x.view().range(width..2 * width)?,
        };
        layer_norm.run(&queue, layer)?;
        let plain = |row| plain_layer_norm(row, &values[..width], &values[width..2 * width]);
        let expected = values.chunks(width).flat_map(plain);
        for (y, expected) in y.to_vec()?.into_iter().zip(expected) {
            let error = (f64::from(y) - expected).abs();
            assert!(error < 1e-3, "layer normalisation: {y} for {expected}");
        }
        let device = context.device();
        println!("rows of {width}: both layers agree with plain Rust on {device}");
    }
    Ok(())
}

fn plain_softmax(row: &[f64]) -> Vec<f64> {
    let sum: f64 = row.iter().map(|x| x.exp()).sum();
    row.iter().map(|x| x.exp() / sum).collect()
}

fn plain_layer_norm(row: &[f64], weight: &[f64], bias: &[f64]) -> Vec<f64> {
    let width = row.len() as f64;
    let mean = row.iter().sum::<f64>() / width;
    let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / width;
    let normal = |k: usize| (row[k] - mean) / (variance + 1e-5).sqrt();
    let columns = 0..row.len();
    columns.map(|k| normal(k) * weight[k] + bias[k]).collect()
}

/// `len` pseudo-random numbers between -8 and 8.
fn noise(len: usize) -> Vec<f32> {
    let bits = (0..len as u32).map(|index| index.wrapping_mul(0x9e37_79b9) >> 8);
    bits.map(|bits| bits as f32 / 1_048_576.0 - 8.0).collect()
}
