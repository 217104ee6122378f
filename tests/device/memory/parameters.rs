//! Parts of buffers, and memory without an address, as the plain parameters of an existing kernel.

use devcopy::{Context, Dialect, Global, GlobalMut, Kernel};

use crate::harness::{Outcome, refused};

tests![
    lent_slices_are_plain_parameters,
    parts_start_wherever_the_device_allows
];

type Add<'a> = (Global<'a, u8>, GlobalMut<'a, u8>);

fn add_first(context: &Context) -> Outcome<Kernel<Add<'static>>> {
    let source = match context.device().dialect() {
        Dialect::OpenCl => {
            "kernel void test(global const uchar *from, global uchar *to) { *to += *from; }"
        }
        Dialect::Cuda => {
            "__global__ void test(const unsigned char *from, unsigned char *to) { *to += *from; }"
        }
    };
    // SAFETY: it is launched here only, with one work-item and views that are not empty.
    Ok(unsafe { Kernel::existing(context, source, "test") }?)
}

fn lent_slices_are_plain_parameters(context: &Context) -> Outcome {
    let add = add_first(context)?;
    let queue = context.queue()?;
    let mut own = context.buffer_from(&[1])?;
    let mut input = [10, 0];
    let mut output = [100, 7];
    queue.scope(|scope| {
        let input = scope.lend(&mut input)?;
        let mut output = scope.lend(&mut output)?;
        add.launch(&queue, 1, (input.view(), own.view_mut()))?;
        add.launch(&context.queue()?, 1, (own.view(), output.view_mut()))
            .map(drop)
    })?;
    assert_eq!((input, output), ([10, 0], [111, 7]));
    Ok(())
}

fn parts_start_wherever_the_device_allows(context: &Context) -> Outcome {
    let add = add_first(context)?;
    let queue = context.queue()?;
    let mut buffer = context.buffer_filled(8192, &1)?;
    let mut launch = |middle| {
        let (front, back) = buffer.view_mut().split_at(middle)?;
        add.launch(&queue, 1, (front.view(), back)).map(drop)
    };
    launch(4096)?;
    let anywhere = context.device().has_shared_pointers();
    if anywhere {
        launch(3)?;
    } else {
        refused(launch(3), &["`1`", "starts 3 bytes", "multiple of"]);
    }
    let bytes = buffer.to_vec()?;
    assert_eq!(
        [bytes[0], bytes[3], bytes[4096]],
        [1, 1 + u8::from(anywhere), 2]
    );
    Ok(())
}
