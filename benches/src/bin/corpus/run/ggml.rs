//! Multiplies batches of matrices with ggml's tiled kernel: 19 parameters, tiles in local memory,
//! and a group that is given at the launch.
//!
//! The kernel uses neither halves nor sub-groups, so every driver builds it.

use devcopy::vector::Float4;
use devcopy::{Context, DeviceCopy, Global, GlobalMut, LaunchConfig, Program};
use devcopy_bench::Result;

use super::{Tolerance, numbers};
use crate::Outcome;
use crate::code_base::File;

pub const FILE: &str = "mul_mm_f32_f32_l4_lm.cl";
const KERNEL: &str = "kernel_mul_mm_f32_f32_l4_lm";

/// The kernel has a group of 128 work-items compute each tile of 64 by 64 results.
const GROUP: usize = 128;
const TILE: usize = 64;

// The rows of A and of B. Neither is a whole number of tiles.
const ROWS_A: usize = 150;
const ROWS_B: usize = 70;
/// The length of a row, which must be a multiple of 16.
const DEPTH: usize = 96;
const BATCHES_A: usize = 2;
/// The number of consecutive matrices of B that share one matrix of A.
const SHARING: usize = 3;
const BATCHES_B: usize = BATCHES_A * SHARING;

// ggml passes a tensor as a buffer and an offset. These are the floats before each tensor.
const START_A: usize = 16;
const START_B: usize = 32;
const START_OUT: usize = 5;

/// A sum has 96 terms of either sign, and its partial sums stay below 16, where a float's step is
/// 2⁻²⁰.
const TOLERANCE: Tolerance = Tolerance {
    absolute: 5e-5,
    relative: 1e-6,
};

#[derive(DeviceCopy)]
#[repr(C)]
struct Multiply<'a> {
    src0: Global<'a, Float4>,
    offset0: u64,
    src1: Global<'a, Float4>,
    offset1: u64,
    dst: GlobalMut<'a, f32>,
    offsetd: u64,
    ne00: i32,
    ne01: i32,
    ne02: i32,
    ne11: i32,
    ne12: i32,
    stride_a: i32,
    stride_b: i32,
    stride_d: i32,
    batch_stride_a: i32,
    batch_stride_b: i32,
    batch_stride_d: i32,
    r2: i32,
    r3: i32,
}

pub fn run(context: &Context, file: &File) -> Result<Outcome> {
    // ggml leaves `const` off the pointers that it only reads.
    let options = file.options().assume_const("src0").assume_const("src1");
    let multiply = Program::with_options(context, &file.text, &options)?.kernel(KERNEL)?;
    if multiply.attributes().max_group_size < GROUP {
        let reason = format!("{KERNEL} needs a group of {GROUP}, which the device cannot run");
        return Ok(Outcome::Skipped(reason));
    }

    let a = numbers(3, START_A + BATCHES_A * ROWS_A * DEPTH, -1.0, 1.0);
    let b = numbers(4, START_B + BATCHES_B * ROWS_B * DEPTH, -1.0, 1.0);
    let buffer_a = context.buffer_from(&a)?;
    let buffer_b = context.buffer_from(&b)?;
    let mut output = context.buffer(START_OUT + BATCHES_B * ROWS_B * ROWS_A)?;
    let bytes = |floats: usize| (floats * size_of::<f32>()) as u64;
    let arguments = Multiply {
        src0: buffer_a.view().cast()?,
        offset0: bytes(START_A),
        src1: buffer_b.view().cast()?,
        offset1: bytes(START_B),
        dst: output.view_mut(),
        offsetd: bytes(START_OUT),
        ne00: DEPTH as i32,
        ne01: ROWS_A as i32,
        ne02: BATCHES_A as i32,
        ne11: ROWS_B as i32,
        ne12: BATCHES_B as i32,
        stride_a: DEPTH as i32,
        stride_b: DEPTH as i32,
        stride_d: ROWS_A as i32,
        batch_stride_a: (ROWS_A * DEPTH) as i32,
        batch_stride_b: (ROWS_B * DEPTH) as i32,
        batch_stride_d: (ROWS_B * ROWS_A) as i32,
        r2: SHARING as i32,
        r3: 1,
    };
    let tiles = [ROWS_A.div_ceil(TILE), ROWS_B.div_ceil(TILE), BATCHES_B];
    let config = LaunchConfig::grid(tiles, [GROUP, 1, 1]);
    let queue = context.queue()?;
    // SAFETY: the offsets, extents and strides describe the buffers, and the kernel tests the
    // rows against the extents. It writes only `dst`, and each result from one work-item.
    unsafe { multiply.launch(&queue, config, arguments) }?;

    // The floats before the result must still be zeros.
    let mut expected = vec![0.0; START_OUT];
    expected.extend(products(&a[START_A..], &b[START_B..]));
    Ok(TOLERANCE.judge(KERNEL, &output.to_vec()?, &expected))
}

/// B times the transpose of A, for each batch: the dot product of every row of B with every row
/// of A.
fn products(a: &[f32], b: &[f32]) -> Vec<f64> {
    let matrices_a: Vec<_> = a.chunks(ROWS_A * DEPTH).collect();
    let mut products = Vec::new();
    for (batch, matrix_b) in b.chunks(ROWS_B * DEPTH).enumerate() {
        for row_b in matrix_b.chunks(DEPTH) {
            for row_a in matrices_a[batch / SHARING].chunks(DEPTH) {
                let pairs = row_a.iter().zip(row_b);
                products.push(pairs.map(|(&a, &b)| f64::from(a) * f64::from(b)).sum());
            }
        }
    }
    products
}
