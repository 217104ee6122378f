//! Hand-written C that indexes views.

use std::thread;

use devcopy::Order::{ColumnMajor, RowMajor};
use devcopy::{Context, DeviceCopy, GlobalNd, GlobalNdMut, Options};

use super::indices;
use crate::harness::{Outcome, both_transports, load, refused};

tests!(
    the_macros_index_every_rank,
    two_threads_write_interleaved_halves,
    a_macro_of_the_wrong_rank_does_not_build
);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Foreign(i16);

#[derive(DeviceCopy)]
#[repr(C)]
struct Combine<'a> {
    out: GlobalNdMut<'a, i32, 3>,
    cube: GlobalNd<'a, i32, 3>,
    #[device_copy(as = i16)]
    row: GlobalNd<'a, Foreign, 1>,
    scalar: GlobalNd<'a, i32, 0>,
}

fn the_macros_index_every_rank(context: &Context) -> Outcome {
    let source = "
    DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        ulong at[3] = { global_id(0), global_id(1), global_id(2) };
        if (at[2] >= f->out.extents[2]) return;
        DEVCOPY_AT(f->out, at) = DEVCOPY_AT3(f->cube, at[0], at[1], at[2] + 1)
            + DEVCOPY_AT1(f->row, at[1]) + DEVCOPY_AT(f->scalar, at);
    }";
    let queue = context.queue()?;
    let numbers = context.buffer_from(&Vec::from_iter(0..30))?;
    let row = context.buffer_from(&[100_i16, -1, 200, -1, 300])?;
    for options in both_transports(Options::new().dimensions(3)) {
        let mut out = context.nd_buffer([2, 3, 4], ColumnMajor)?;
        let cube = numbers.view().shaped([5, 2, 3], RowMajor)?;
        let functor = Combine {
            out: out.view_mut(),
            cube: cube.permute([1, 2, 0])?,
            row: row.view().cast()?.strided([3], [2])?,
            scalar: numbers.view().one(7)?.shaped([], RowMajor)?,
        };
        load::<Combine>(context, source, &options)?.launch(&queue, [2, 3, 5], functor)?;
        let element = |[i, j, k]: [usize; 3]| (6 * (k + 1) + 3 * i + j + 100 * (j + 1) + 7) as i32;
        let expected: Vec<_> = indices([2, 3, 4]).map(element).collect();
        assert_eq!(out.view().to_vec(&queue)?, expected);
    }
    Ok(())
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Add<'a> {
    to: GlobalNdMut<'a, u8, 2>,
    amount: u8,
}

const ADD: &str = "
DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    DEVCOPY_AT2(f->to, global_id(0), global_id(1)) += f->amount;
}";

fn two_threads_write_interleaved_halves(context: &Context) -> Outcome {
    let kernel = load::<Add>(context, ADD, &Options::new().dimensions(2))?;
    let mut matrix = context.nd_buffer([16, 3], RowMajor)?;
    let (left, right) = matrix.view_mut().split_at(1, 1)?;
    thread::scope(|scope| {
        for (mut half, amount) in [(left, 1), (right, 2)] {
            let kernel = &kernel;
            scope.spawn(move || {
                let queue = context.queue().unwrap();
                for _ in 0..20 {
                    let to = half.reborrow();
                    kernel
                        .launch(&queue, to.extents(), Add { to, amount })
                        .unwrap();
                }
            });
        }
    });
    assert_eq!(matrix.buffer().to_vec()?, [20, 40, 40].repeat(16));
    Ok(())
}

fn a_macro_of_the_wrong_rank_does_not_build(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); DEVCOPY_AT1(f->out, 0) = 1; }";
    refused(
        load::<Combine>(context, source, &Options::new()),
        &["array"],
    );
    Ok(())
}
