//! Transfers from and to ndarray's arrays.

use devcopy::Context;
use ndarray::{Array, Array2, Array3, ShapeBuilder, arr0, s};

use crate::harness::{Outcome, refused};

tests!(arrays_go_up_and_come_down_in_any_order);

fn arrays_go_up_and_come_down_in_any_order(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let number = |(i, j, k)| (100 * i + 10 * j + k) as i32;
    let rows = Array::from_shape_fn((2, 3, 4), number);
    let columns = Array::from_shape_fn((2, 3, 4).f(), number);
    let empty = Array3::zeros((2, 0, 4));
    let line = rows.slice(s![1, 1, ..]);
    let dense = [
        rows.view(),
        columns.view(),
        rows.view().permuted_axes([1, 2, 0]),
    ];
    let others = [
        rows.slice(s![.., 1.., ..;2]),
        rows.slice(s![.., ..;-1, ..]),
        rows.slice(s![1.., 2..;-1, ..]),
        columns.slice(s![.., .., 2..2]),
        line.broadcast((2, 3, 4)).unwrap(),
        empty.view(),
    ];
    for array in dense.iter().chain(&others) {
        let sent = context.nd_buffer_from(array)?;
        assert_eq!(sent.to_ndarray()?, array);
        assert_eq!(sent.view().transpose().to_ndarray(&queue)?, array.t());
    }
    for array in &dense {
        let back = context.nd_buffer_from(array)?.to_ndarray()?;
        assert_eq!(back.strides(), array.strides());
    }
    assert_eq!(
        context.nd_buffer_from(&arr0(true))?.to_ndarray()?,
        arr0(true)
    );

    let one = Array2::<u64>::ones((1, 1));
    let vast = context.nd_buffer_from(&one.broadcast((1 << 31, 1 << 31)).unwrap());
    refused(vast, &["out of memory"]);
    Ok(())
}
