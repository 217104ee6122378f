//! What each method of a view selects, and what it refuses.

use devcopy::Order::{ColumnMajor, RowMajor};
use devcopy::{Context, Error};

use crate::harness::{Outcome, refused};

tests!(each_method_selects_its_elements, mistakes_are_named);

fn each_method_selects_its_elements(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let buffer = context.buffer_from(&Vec::from_iter(0..12))?;
    let matrix = buffer.view().shaped([3, 4], RowMajor)?;
    let read = |view: devcopy::GlobalNd<i32, 2>| view.to_vec(&queue);
    assert_eq!((matrix.extents(), matrix.strides()), ([3, 4], [4, 1]));

    let columns = buffer.view().shaped([2, 6], ColumnMajor)?;
    assert_eq!(read(columns)?, [0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11]);
    assert_eq!(read(matrix.slice(0, 1..)?.slice(1, 1..=2)?)?, [5, 6, 9, 10]);
    assert_eq!(read(matrix.step(0, 2)?.step(1, 3)?)?, [0, 3, 8, 11]);
    assert_eq!(
        read(matrix.slice(1, 2..)?.transpose())?,
        [2, 6, 10, 3, 7, 11]
    );
    assert_eq!(read(matrix.permute([1, 0])?.slice(0, ..1)?)?, [0, 4, 8]);
    assert_eq!(read(matrix.slice(1, 4..)?)?, [0; 0]);

    let (left, right) = matrix.split_at(1, 3)?;
    assert_eq!(read(left)?, [0, 1, 2, 4, 5, 6, 8, 9, 10]);
    assert_eq!(read(right)?, [3, 7, 11]);

    let evens = matrix.step(1, 2)?.reshape([2, 3], RowMajor)?;
    assert_eq!(read(evens)?, [0, 2, 4, 6, 8, 10]);
    let folded = matrix.transpose().reshape([6, 2], ColumnMajor)?;
    assert_eq!(read(folded.slice(0, 4..)?)?, [4, 10, 5, 11]);

    let column = matrix.select::<1>(1, 2)?;
    assert_eq!(read(column.broadcast([2, 3])?)?, [2, 6, 10, 2, 6, 10]);
    assert_eq!(read(right.broadcast([3, 2])?)?, [3, 3, 7, 7, 11, 11]);
    assert_eq!(column.select::<0>(0, 1)?.to_vec(&queue)?, [6]);

    let windows = buffer.view().range(7..)?.strided([3, 2], [1, 1])?;
    assert_eq!(read(windows)?, [7, 8, 8, 9, 9, 10]);
    Ok(())
}

fn mistakes_are_named(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut buffer = context.buffer::<f32>(12)?;
    for strides in [[1, 1], [0, 1], [3, 1], [2, 2]] {
        let error = refused(buffer.view_mut().strided([2, 4], strides), &["strides"]);
        assert!(matches!(error, Error::Overlap { .. }));
        assert!(buffer.view().strided([2, 4], strides).is_ok());
    }
    let shared = buffer.view_mut().into_shared();
    refused(shared.strided([2], [0]), &["overlaps"]);
    refused(buffer.view().strided([2, 4], [9, 1]), &["0..13", "12"]);
    refused(buffer.view().strided([3], [1 << 63]), &["usize"]);
    refused(buffer.view().shaped([5, 2], RowMajor), &["12", "10"]);
    let wraps_to_twelve = [(1 << 62) + 3, 4];
    refused(buffer.view().shaped(wraps_to_twelve, RowMajor), &["usize"]);
    let huge = context.nd_buffer::<f32, 2>(wraps_to_twelve, RowMajor);
    refused(huge, &["usize"]);

    let matrix = buffer.view().shaped([3, 4], RowMajor)?;
    refused(matrix.slice(2, ..), &["rank 2 has no axis 2"]);
    refused(matrix.slice(0, 2..4), &["2..4", "3"]);
    refused(matrix.select::<1>(1, 4), &["4..5", "4"]);
    refused(matrix.split_at(0, 4), &["0..4", "3"]);
    refused(matrix.step(0, 0), &["at least 1"]);
    refused(matrix.permute([1, 1]), &["[1, 1]", "once"]);
    refused(matrix.reshape([13], RowMajor), &["12", "13"]);
    let gaps = matrix.slice(1, ..3)?;
    refused(gaps.reshape([9], RowMajor), &["copy the view"]);
    refused(matrix.broadcast([3, 8]), &["[3, 4]", "[3, 8]"]);

    let mut target = context.nd_buffer([4, 3], RowMajor)?;
    let copied = queue.copy_nd(matrix, target.view_mut());
    refused(copied, &["[3, 4]", "[4, 3]"]);
    let elsewhere = Context::on(context.devices())?.queue()?;
    let copied = elsewhere.copy_nd(matrix.transpose(), target.view_mut());
    refused(copied, &["another context"]);

    let returned = buffer.shaped([5], RowMajor).unwrap_err().value;
    assert_eq!(returned.len(), 12);
    Ok(())
}
