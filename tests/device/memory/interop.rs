//! Adopting from opencl3 and cudarc, and lending to them.

use std::ptr::{null, null_mut, with_exposed_provenance_mut};
use std::sync::Arc;

use devcopy::access::{NoAccess, ReadOnly, ReadWrite, WriteOnly};
use devcopy::{Context, Device, Dialect, GlobalMut, Kernel, NativeMemory};
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::memory::{
    Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_WRITE_ONLY, CL_MEM_READ_ONLY,
    CL_MEM_READ_WRITE,
};

use crate::harness::{Outcome, is_simulator, refused, require};
use crate::kernels::Mixer;

tests![lent_views_are_ordered_like_a_launch];
#[cfg(feature = "cudarc")]
tests![cudarc_objects_are_adopted];
// These tests call the OpenCL loader directly. Oclgrind cannot take such calls from several
// threads.
tests![alone:
    opencl3_objects_are_adopted,
    a_context_that_names_a_device_twice_is_refused,
    a_buffer_that_is_closed_to_the_host_is_filled_and_copied,
    a_buffer_that_the_host_may_only_write_is_mapped_for_writing,
    part_of_an_adopted_sub_buffer_is_a_parameter,
];

fn lent_views_are_ordered_like_a_launch(context: &Context) -> Outcome {
    require(!is_simulator(context), "a thread-safe driver")?;
    require(
        !context.device().platform().contains("Intel"),
        "SVM or CUDA, for the test's own fill",
    )?;
    let mixer = Mixer::new(context)?;
    let before = context.queue()?;
    let lent = context.queue()?;
    let after = context.queue()?;
    let mut buffer = context.buffer(3)?;
    mixer.salt(&before, buffer.view_mut(), 1)?;
    lent.lend(buffer.view_mut().range(1..)?, |view, queue| {
        let NativeMemory::Address(address) = view.native() else {
            panic!("the device has addresses")
        };
        match context.device().dialect() {
            Dialect::Cuda => {
                // SAFETY: this fills the view, on the lent stream.
                let filled =
                    unsafe { cudarc::driver::sys::cuMemsetD32Async(address, 5, 2, queue.cast()) };
                filled.result().expect("a fill");
            }
            Dialect::OpenCl => {
                let to = with_exposed_provenance_mut(address as usize);
                let five = &5_u32 as *const u32;
                // SAFETY: this fills the view, on the lent queue.
                let event = unsafe {
                    cl3::command_queue::enqueue_svm_mem_fill(
                        queue,
                        to,
                        five.cast(),
                        4,
                        8,
                        0,
                        null(),
                    )
                };
                drop(opencl3::event::Event::new(event.expect("a fill")));
            }
        }
    })?;
    mixer.salt(&after, buffer.view_mut(), 0)?;
    assert_eq!(buffer.to_vec()?, [3, 15, 15]);
    refused(
        context
            .queue_builder()
            .out_of_order()
            .build()?
            .lend((), |(), _| ()),
        &["in-order"],
    );
    Ok(())
}

/// A new opencl3 context on the device of `ours`.
pub fn opencl3_context(ours: &Context) -> Outcome<opencl3::context::Context> {
    require(ours.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    let device = cl3::context::get_context_info(ours.native(), cl3::context::CL_CONTEXT_DEVICES)
        .expect("devices");
    let device = with_exposed_provenance_mut(Vec::<isize>::from(device)[0] as usize);
    Ok(opencl3::context::Context::from_device(
        &opencl3::device::Device::new(device),
    )?)
}

pub fn opencl3_buffer<T: Copy>(
    theirs: &opencl3::context::Context,
    flags: u64,
    values: &[T],
) -> Outcome<Buffer<T>> {
    let flags = flags | CL_MEM_COPY_HOST_PTR;
    let start = values.as_ptr().cast_mut().cast();
    // SAFETY: the driver copies the values at once.
    Ok(unsafe { Buffer::create(theirs, flags, values.len(), start) }?)
}

fn a_context_that_names_a_device_twice_is_refused(ours: &Context) -> Outcome {
    let device = opencl3_context(ours)?.default_device();
    let theirs = opencl3::context::Context::from_devices(&[device; 2], &[], None, null_mut());
    require(theirs.is_ok(), "a driver that takes a device twice")?;
    refused(Context::from_opencl3(&theirs?), &["named twice"]);
    Ok(())
}

fn opencl3_objects_are_adopted(ours: &Context) -> Outcome {
    let theirs = opencl3_context(ours)?;
    let their_queue = |properties| CommandQueue::create_default(&theirs, properties).map(Arc::new);
    let their_buffer = |flags, values: [u32; 2]| opencl3_buffer(&theirs, flags, &values);

    let context = Context::from_opencl3(&theirs)?;
    assert_eq!(
        (context.device(), context.native()),
        (ours.device(), theirs.get())
    );
    refused(
        ours.adopt_opencl3_queue(their_queue(0)?),
        &["another `cl_context`"],
    );
    if let Ok(unordered) = their_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
        refused(context.adopt_opencl3_queue(unordered), &["in-order"]);
    }
    let raw_queue = their_queue(0)?;
    let queue = context.adopt_opencl3_queue(Arc::clone(&raw_queue))?;

    // SAFETY: the buffer is initialised and idle, and nothing else has it.
    let too_much = unsafe {
        context.adopt_opencl3_buffer::<_, ReadWrite, ReadWrite>(their_buffer(
            CL_MEM_READ_ONLY,
            [1, 2],
        )?)
    };
    let Err(refusal) = too_much else {
        panic!("kernels may not write it")
    };
    assert!(
        refusal
            .error
            .to_string()
            .contains("forbid kernels to write")
    );
    // SAFETY: as above.
    let input = unsafe { context.adopt_opencl3_buffer::<_, ReadWrite, ReadOnly>(refusal.value) }?;
    // SAFETY: as above.
    let mut output = unsafe {
        context.adopt_opencl3_buffer::<_, ReadWrite, ReadWrite>(their_buffer(
            CL_MEM_READ_WRITE,
            [0; 2],
        )?)
    }?;
    assert_eq!(input.address(), None);

    let mut own = context.buffer(2)?;
    queue.copy(input.view(), &mut own)?;
    Mixer::new(&context)?.salt(&queue, own.view_mut(), 1)?;
    queue.copy(&own, output.view_mut())?;
    let mut seen = 0_u32;
    let read = queue.lend(output.view().range(1..)?, |view, native| {
        let NativeMemory::Object { handle, offset } = view.native() else {
            panic!("it is a `cl_mem`")
        };
        assert_eq!(native, raw_queue.get());
        let to = (&raw mut seen).cast();
        // SAFETY: this reads the view, on the lent queue, and blocks.
        unsafe {
            cl3::command_queue::enqueue_read_buffer(native, handle, 1, offset, 4, to, 0, null_mut())
        }
    })?;
    drop(opencl3::event::Event::new(read.expect("a read")));
    assert_eq!((output.to_vec()?, seen), (vec![4, 7], 7));
    Ok(())
}

fn a_buffer_that_is_closed_to_the_host_is_filled_and_copied(ours: &Context) -> Outcome {
    let theirs = opencl3_context(ours)?;
    let context = Context::from_opencl3(&theirs)?;
    let closed = opencl3_buffer(&theirs, CL_MEM_HOST_NO_ACCESS, &[1_u64; 3])?;
    // SAFETY: the buffer is initialised and idle, and nothing else has it.
    let mut closed = unsafe { context.adopt_opencl3_buffer::<_, NoAccess, ReadWrite>(closed) }?;
    let queue = context.queue()?;
    let mut own = context.buffer_from(&[2, 0, 0])?;
    queue.copy(own.view().range(..1)?, closed.view_mut().range(1..2)?)?;
    queue.fill(closed.view_mut().range(2..)?, &3)?;
    queue.copy(closed.view(), &mut own)?;
    assert_eq!(own.to_vec()?, [1, 2, 3]);
    for device in Device::all()? {
        refused(
            Context::on(&[device])?.queue()?.fill(closed.view_mut(), &3),
            &["another context"],
        );
    }
    Ok(())
}

fn a_buffer_that_the_host_may_only_write_is_mapped_for_writing(ours: &Context) -> Outcome {
    let theirs = opencl3_context(ours)?;
    let context = Context::from_opencl3(&theirs)?;
    let buffer = opencl3_buffer(&theirs, CL_MEM_HOST_WRITE_ONLY, &[1_u32, 2, 3, 4])?;
    // SAFETY: the buffer is initialised and idle, and nothing else has it.
    let mut buffer = unsafe { context.adopt_opencl3_buffer::<_, WriteOnly, ReadWrite>(buffer) }?;
    buffer.map_out(1..)?.write(1, &[30])?;
    let mut own = context.buffer(4)?;
    context.queue()?.copy(&buffer, &mut own)?;
    assert_eq!(own.to_vec()?, [1, 2, 30, 4]);
    Ok(())
}

fn part_of_an_adopted_sub_buffer_is_a_parameter(ours: &Context) -> Outcome {
    let theirs = opencl3_context(ours)?;
    let context = Context::from_opencl3(&theirs)?;
    let whole = opencl3_buffer(&theirs, 0, &Vec::from_iter(0..4096_u32))?;
    // SAFETY: the range lies in the buffer.
    let part = unsafe { whole.create_sub_buffer(0, 1024, 3072) }?;
    // SAFETY: it is initialised and idle, and `whole` is not used again.
    let mut part = unsafe { context.adopt_opencl3_buffer::<_, ReadWrite, ReadWrite>(part) }?;
    let source = "kernel void test(global uint *p) { *p *= 2; }";
    // SAFETY: the one launch has one work-item and an element for it.
    let double = unsafe { Kernel::<GlobalMut<u32>>::existing(&context, source, "test") }?;
    double.launch(&context.queue()?, 1, part.view_mut().range(2048..)?)?;
    assert_eq!(part.to_vec()?[2047..2050], [3071, 6144, 3073]);
    Ok(())
}

#[cfg(feature = "cudarc")]
fn cudarc_objects_are_adopted(ours: &Context) -> Outcome {
    require(ours.device().dialect() == Dialect::Cuda, "CUDA")?;
    let theirs = cudarc::driver::CudaContext::new(0)?;
    let context = Context::from_cudarc(&theirs)?;
    let mixer = Mixer::new(&context)?;
    for stream in [theirs.new_stream()?, theirs.default_stream()] {
        let queue = context.adopt_cudarc_stream(Arc::clone(&stream))?;
        let mut buffer = context.adopt_cudarc_slice(stream.clone_htod(&[1_u32, 2])?)?;
        mixer.salt(&queue, buffer.view_mut(), 1)?;
        assert_eq!(
            queue.lend((), |(), native| native)?,
            stream.cu_stream().cast()
        );
        assert_eq!(buffer.to_vec()?, [4, 7]);
        mixer.salt(&queue, buffer.view_mut(), 1)?;
    }
    refused(
        context.adopt_cudarc_stream(theirs.per_thread_stream()),
        &["per-thread"],
    );
    Ok(())
}
