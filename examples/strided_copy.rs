//! Permutes a tensor and adds a broadcast bias to it, checked against plain Rust.

use devcopy::Order::ColumnMajor;
use devcopy::{Context, DeviceCopy, GlobalNd, GlobalNdMut, Kernel, Result};

#[derive(DeviceCopy)]
#[repr(C)]
struct AddBias<'a, const RANK: usize> {
    output: GlobalNdMut<'a, f32, RANK>,
    input: GlobalNd<'a, f32, RANK>,
    bias: GlobalNd<'a, f32, RANK>,
}

const SOURCE: &str = "
DEVCOPY_KERNEL(add_bias) {
    DEVCOPY_FUNCTOR(f);
    ulong at[RANK], rest = global_id(0);
    for (int axis = 0; axis < RANK; axis++) {
        ulong extent = f->output.extents[axis];
        if (!extent || extent != f->input.extents[axis] || extent != f->bias.extents[axis]) return;
        at[axis] = rest % extent;
        rest /= extent;
    }
    if (!rest) DEVCOPY_AT(f->output, at) = DEVCOPY_AT(f->input, at) + DEVCOPY_AT(f->bias, at);
}";

fn main() -> Result<()> {
    let shape = [7, 12, 5, 9];
    let order = [2, 0, 3, 1];
    let len = shape.iter().product();
    let values: Vec<f32> = (0..len).map(|element| element as f32).collect();
    let biases = [0.0, 0.125, 0.25, 0.375, 0.5];

    let context = Context::new()?;
    let input = context.buffer_from(&values)?.shaped(shape, ColumnMajor)?;
    let input = input.view().permute(order)?;
    let bias = context.buffer_from(&biases)?;
    let bias = bias.view().shaped([5, 1, 1, 1], ColumnMajor)?;
    let mut output = context.nd_buffer(input.extents(), ColumnMajor)?;
    let functor = AddBias {
        output: output.view_mut(),
        input,
        bias: bias.broadcast(input.extents())?,
    };
    // SAFETY: each work-item has indices of its own, which lie within all three views.
    let kernel = unsafe { Kernel::<AddBias<4>>::functor(&context, SOURCE, "add_bias") }?;
    kernel.launch(&context.queue()?, len, functor)?;

    // The input's axes are `a`, `b`, `c` and `d`, and the output's are `c`, `a`, `d` and `b`.
    let mut expected = Vec::new();
    for b in 0..12 {
        for d in 0..9 {
            for a in 0..7 {
                expected.extend((0..5).map(|c| values[a + 7 * (b + 12 * (c + 5 * d))] + biases[c]));
            }
        }
    }
    assert_eq!(output.buffer().to_vec()?, expected);
    println!("{}: permuted {shape:?} by {order:?}", context.device());
    Ok(())
}
