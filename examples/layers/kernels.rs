//! Softmax and layer normalisation. Each is one kernel, in which a group owns a row of any width.
//!
//! A work-item's last loop loads `batch` elements before it stores any. That loop goes up to the
//! least of its slices' lengths, so it needs no bounds checks.

use devcopy::trace::{Group, Sym, Trace, Val, fold, repeat_in_batches, val};
use devcopy::{DeviceCopy, Global, GlobalOut};

const EPSILON: f32 = 1e-5;

/// The input and the output of a layer, in rows of `width`.
#[derive(DeviceCopy, Trace)]
#[repr(C)]
pub struct Rows<'a> {
    pub x: Global<'a, f32>,
    pub y: GlobalOut<'a, f32>,
    pub width: usize,
}

/// `y = exp(x - max) / sum`, where one pass over a row finds both its maximum and its sum.
pub fn softmax(rows: Sym<Rows>, group: &mut Group, batch: usize) {
    let x = group.rows(rows.x.grid(rows.width));
    let y = group.rows(rows.y.grid(rows.width));

    // The sum is relative to the maximum so far. A finite start lets a mask put -∞ in the row.
    let (own_max, own_sum) = fold(x.len(), (val(f32::MIN), val(0.0)), |(max, sum), k| {
        let x = x.get(k);
        let next_max = max.max(x);
        let rescaled = sum * (max - next_max).exp();
        (next_max, rescaled + (x - next_max).exp())
    });
    let max = group.reduce(own_max, Val::max);
    let sum = group.reduce(own_sum * (own_max - max).exp(), |a, b| a + b);

    let scale = 1.0 / sum;
    let len = x.len().min(y.len());
    let value = |k| (x.get(k) - max).exp() * scale;
    repeat_in_batches(len, batch, value, |k, value| y.set(k, value));
}

#[derive(DeviceCopy, Trace)]
#[repr(C)]
pub struct LayerNorm<'a> {
    pub rows: Rows<'a>,
    /// One for each column, as is the bias.
    pub weight: Global<'a, f32>,
    pub bias: Global<'a, f32>,
}

/// `y = (x - mean) / sqrt(variance + ε) * weight + bias`.
pub fn layer_norm(layer: Sym<LayerNorm>, group: &mut Group, batch: usize) {
    let Sym::<LayerNorm> { rows, weight, bias } = layer;
    let x = group.rows(rows.x.grid(rows.width));
    let y = group.rows(rows.y.grid(rows.width));
    let weight = group.columns(weight);
    let bias = group.columns(bias);

    let mut mean_of = |term: &dyn Fn(Val<f32>) -> Val<f32>| {
        let own_sum = fold(x.len(), val(0.0), |sum, k| sum + term(x.get(k)));
        group.reduce(own_sum, |a, b| a + b) / rows.width.cast::<f32>()
    };
    let mean = mean_of(&|x| x);
    let variance = mean_of(&|x| (x - mean) * (x - mean));

    let scale = (variance + EPSILON).rsqrt();
    let len = x.len().min(y.len()).min(weight.len()).min(bias.len());
    let value = |k| (x.get(k) - mean) * scale * weight.get(k) + bias.get(k);
    repeat_in_batches(len, batch, value, |k, value| y.set(k, value));
}
