//! Ranges, fixed lengths, and views that alias on purpose.

use devcopy::{
    Context, DeviceCopy, Global, GlobalArray, GlobalOneMut, GlobalOut, GlobalShared, Options,
};

use crate::harness::{Outcome, both_transports, load, refused};
use crate::kernels::Mixer;

tests![
    one_launch_writes_disjoint_parts_at_any_offset,
    lengths_can_be_in_the_type,
    shared_views_may_alias,
    threads_write_the_halves_of_one_buffer,
];

fn one_launch_writes_disjoint_parts_at_any_offset(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Spread<'a> {
        readers: [Global<'a, u8>; 2],
        writers: [GlobalOut<'a, u8>; 2],
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        ulong i = global_id(0);
        f->writers[i].ptr[f->writers[i].len - 1] = f->readers[i].ptr[0] + 10;
    }";
    for options in both_transports(Options::new()) {
        let mut buffer = context.buffer_from(&[1, 2, 0, 0, 0, 0, 0])?;
        let (input, mut rest) = buffer.view_mut().split_at(2)?;
        let (left, right) = rest.split_at_mut(1)?;
        let functor = Spread {
            readers: [input.view(), input.view().range(1..)?],
            writers: [left.into_out(), right.into_out()],
        };
        load::<Spread>(context, source, &options)?.launch(&context.queue()?, 2, functor)?;
        assert_eq!(buffer.to_vec()?, [1, 2, 11, 0, 0, 0, 12]);
        refused(buffer.view_mut().split_at(8), &["..8", "7"]);
    }
    Ok(())
}

fn lengths_can_be_in_the_type(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Dot<'a> {
        rows: GlobalArray<'a, [u32; 2], 3>,
        sum: GlobalOneMut<'a, u32>,
    }

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        for (int row = 0; row < 3; row++) *f->sum.ptr += f->rows.ptr[row][0] * f->rows.ptr[row][1];
    }";
    let rows = context.buffer_from(&[[9, 9], [1, 2], [3, 4], [5, 6]])?;
    let mut sums = context.buffer(2)?;
    refused(rows.view().array::<3>(), &["has 4 elements where 3"]);
    refused(sums.view_mut().one(2), &["2..3"]);
    let functor = Dot {
        rows: rows.view().range(1..)?.array()?,
        sum: sums.view_mut().one(1)?,
    };
    load::<Dot>(context, source, &Options::new())?.launch(&context.queue()?, 1, functor)?;
    assert_eq!(sums.to_vec()?, [0, 44]);
    Ok(())
}

fn shared_views_may_alias(context: &Context) -> Outcome {
    let source =
        "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); atomic_inc((*f)[global_id(0) % 2].ptr); }";
    let kernel = load::<[GlobalShared<u32>; 2]>(context, source, &Options::new())?;
    let queues = [context.queue()?, context.queue()?];
    let mut count = context.buffer(1)?;
    let shared = count.view_mut().into_shared();
    for queue in &queues {
        kernel.launch(queue, 10, [shared, shared])?;
    }
    assert_eq!(count.to_vec()?, [20]);
    Ok(())
}

fn threads_write_the_halves_of_one_buffer(context: &Context) -> Outcome {
    let mixer = &Mixer::new(context)?;
    let mut buffer = context.buffer(6)?;
    let halves: [_; 2] = buffer.view_mut().split_at(3)?.into();
    std::thread::scope(|scope| {
        for (mut half, salt) in halves.into_iter().zip([1, 2]) {
            scope.spawn(move || {
                let queue = context.queue().expect("a queue");
                (0..5).for_each(|_| {
                    drop(mixer.salt(&queue, half.reborrow(), salt).expect("a launch"))
                });
            });
        }
    });
    assert_eq!(buffer.to_vec()?, [121, 121, 121, 242, 242, 242]);
    Ok(())
}
