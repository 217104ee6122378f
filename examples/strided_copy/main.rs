//! Permutes a tensor through a 604-byte offset calculator, checked against plain Rust.
//!
//! The kernel trusts its strides, so it is sound only for some functors. It is therefore an
//! `UnsafeKernel`, which is safe to load and `unsafe` to launch.

mod offsets;

use devcopy::{Context, Result, UnsafeKernel};
use offsets::{OffsetCalculator, SOURCE, StridedCopy};

fn main() -> Result<()> {
    let shape = [7_u32, 12, 5, 9];
    let order = [2, 0, 3, 1];
    let len = shape.iter().product::<u32>() as usize;
    let values: Vec<f32> = (0..len).map(|element| element as f32).collect();
    let biases = [0.0, 0.125, 0.25, 0.375, 0.5];

    let context = Context::new()?;
    let queue = context.queue()?;
    let input = context.buffer_from(&values)?;
    let bias = context.buffer_from(&biases)?;
    let mut output = context.buffer(len)?;
    let kernel = UnsafeKernel::<StridedCopy>::functor(&context, SOURCE, "strided_copy")?;
    let functor = StridedCopy {
        output: output.view_mut(),
        input: input.view(),
        bias: bias.view(),
        offsets: OffsetCalculator::permuting(&shape, &order),
    };
    // SAFETY: `order` is a permutation, so the `len` work-items write `len` different elements.
    // Both tensors have that many, and there is a bias for each index of the new first axis.
    unsafe { kernel.launch(&queue, len, functor) }?;

    // The input's axes are `a`, `b`, `c` and `d`, and the output's are `c`, `a`, `d` and `b`.
    let mut expected = Vec::new();
    for b in 0..12 {
        for d in 0..9 {
            for a in 0..7 {
                expected.extend((0..5).map(|c| values[a + 7 * (b + 12 * (c + 5 * d))] + biases[c]));
            }
        }
    }
    assert_eq!(output.to_vec()?, expected);
    let device = context.device();
    let transport = kernel.transport();
    println!("{device}: permuted {shape:?} by {order:?}, with the functor {transport}");
    Ok(())
}
