//! Softmax and layer normalisation. Each is one kernel, in which a group owns a row of any width.

use devcopy::trace::{Group, Sym, Trace, Val, fold, repeat, val};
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
pub fn softmax(rows: Sym<Rows>, group: &mut Group) {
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
    let value = |k| (x.get(k) - max).exp() * scale;
    store_in_batches(x.len(), value, |k, value| y.set(k, value));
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
pub fn layer_norm(Sym::<LayerNorm> { rows, weight, bias }: Sym<LayerNorm>, group: &mut Group) {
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

    let scale = 1.0 / (variance + EPSILON).sqrt();
    let value = |k| (x.get(k) - mean) * scale * weight.get(k) + bias.get(k);
    store_in_batches(x.len(), value, |k, value| y.set(k, value));
}

/// Calls `store(k, value(k))` for each `k` below `len`, and for up to three more.
///
/// The device's compiler does not know that two views never overlap, so it keeps every load after
/// the stores before it. With four loads before the first store, their latencies overlap.
fn store_in_batches(
    len: Val<usize>,
    value: impl Fn(Val<usize>) -> Val<f32>,
    store: impl Fn(Val<usize>, Val<f32>),
) {
    repeat(len.div_ceil(4), |batch| {
        let indices = [0, 1, 2, 3].map(|k| 4 * batch + k);
        for (k, value) in indices.map(|k| (k, value(k))) {
            store(k, value);
        }
    });
}
