//! Launches that share variables follow each other, and other launches do not.

use devcopy::{
    Context, Device, DeviceCopy, Dialect, Error, GlobalMut, Kernel, Options, Queue, UnsafeKernel,
};

use super::{pick, with_variables};
use crate::gate::{Gate, lone_buffer};
use crate::harness::{Outcome, load, refused, require};

tests![
    a_variable_keeps_its_value_or_is_refused,
    variables_are_found_however_the_version_is_given,
    each_functor_kernel_keeps_its_own_variables,
    threads_lose_no_update,
    each_device_has_its_own_copy,
    const_data_in_global_memory_works_or_is_refused,
];
tests![alone:
    launches_of_every_kind_wait_for_the_variables,
    a_kernel_waits_for_one_that_has_been_dropped,
    constant_data_makes_no_launch_wait,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Count<'a> {
    out: GlobalMut<'a, u32>,
}

fn load_counter<'a>(context: &Context, options: &Options) -> Result<Kernel<Count<'a>>, Error> {
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        static unsigned count;
        if (global_id(0) == 0) f->out.ptr[0] = ++count;
    }";
    load(context, source, options)
}

fn counter<'a>(context: &Context) -> Outcome<Kernel<Count<'a>>> {
    with_variables(context, |options| load_counter(context, &options))
}

fn count(kernel: &Kernel<Count>, queue: &Queue, items: usize) -> Result<u32, Error> {
    let mut buffer = queue.context().buffer(1)?;
    let out = buffer.view_mut();
    kernel.launch(queue, items, Count { out })?;
    Ok(buffer.to_vec()?[0])
}

/// PoCL 3.1 would start again from zero for each size of group.
fn a_variable_keeps_its_value_or_is_refused(context: &Context) -> Outcome {
    let options = Options::new().flag(Dialect::OpenCl, "-cl-std=CL2.0");
    if let unsupported @ Err(Error::Unsupported(_)) = load_counter(context, &options) {
        refused(
            unsupported,
            &["cannot keep a program's variables", "`Buffer`"],
        );
        return Ok(());
    }
    let kernel = counter(context)?;
    let queue = context.queue()?;
    for (items, expected) in [(1, 1), (64, 2), (3, 3), (1, 4)] {
        assert_eq!(count(&kernel, &queue, items)?, expected);
    }
    Ok(())
}

/// Each of these is OpenCL C 2.0 to some drivers. The others fail to build the source.
fn variables_are_found_however_the_version_is_given(context: &Context) -> Outcome {
    let queue = context.queue()?;
    for flags in [
        "-DA=1\t-cl-std=CL2.0",
        "-DA=1\n-cl-std=CL2.0",
        "-cl-std=CL2.0 -cl-std=CL1.2",
    ] {
        let kernel = match load_counter(context, &Options::new().flag(Dialect::OpenCl, flags)) {
            Err(Error::Unsupported(_) | Error::Build { .. }) => continue,
            loaded => loaded?,
        };
        for (items, expected) in [(1, 1), (64, 2), (3, 3), (1, 4)] {
            assert_eq!(count(&kernel, &queue, items)?, expected, "{flags:?}");
        }
    }
    Ok(())
}

fn each_functor_kernel_keeps_its_own_variables(context: &Context) -> Outcome {
    let kernels = [counter(context)?, counter(context)?];
    let queue = context.queue()?;
    for (kernel, expected) in [(0, 1), (0, 2), (1, 1), (0, 3)] {
        assert_eq!(count(&kernels[kernel], &queue, 1)?, expected);
    }
    Ok(())
}

fn threads_lose_no_update(context: &Context) -> Outcome {
    let kernel = counter(context)?;
    let work = || -> Result<Vec<u32>, Error> {
        let queue = context.queue()?;
        (0..25).map(|_| count(&kernel, &queue, 1)).collect()
    };
    let counts = std::thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(work));
        let joined = threads.map(|thread| thread.join().expect("it returns"));
        joined.into_iter().collect::<Result<Vec<_>, _>>()
    })?;
    let mut counts = counts.concat();
    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=100));
    Ok(())
}

fn each_device_has_its_own_copy(context: &Context) -> Outcome {
    let first = context.device();
    let is_sibling = |other: &Device| *other != first && other.shares_platform(&first);
    let second = Device::all()?.into_iter().find(is_sibling);
    require(second.is_some(), "two devices of one platform")?;
    let devices = Vec::from_iter([first].into_iter().chain(second));
    let context = Context::on(&devices)?;
    let kernel = counter(&context)?;
    for (device, expected) in [(0, 1), (0, 2), (1, 1), (0, 3), (1, 2)] {
        let queue = context.queue_builder().on(devices[device]).build()?;
        assert_eq!(count(&kernel, &queue, 1)?, expected);
    }
    Ok(())
}

/// The first launch is held up, and no two launches share a queue or a buffer.
fn launches_of_every_kind_wait_for_the_variables(context: &Context) -> Outcome {
    for is_staged in [false, true] {
        let kernel = with_variables(context, |options| {
            load_counter(context, &if is_staged { options.staged() } else { options })
        })?;
        let mut buffers = Vec::new();
        let mut queues = vec![context.queue_builder().out_of_order().build()?];
        for _ in 0..4 {
            buffers.push(context.buffer_from(&[0])?);
            queues.push(context.queue()?);
        }
        let [held, plain, recorded, kept] = &mut buffers[..] else {
            unreachable!("there are four buffers");
        };
        let mut recording = context.recording();
        let step = recording.launch(&kernel, 1)?;
        recording.set(
            step,
            Count {
                out: recorded.view_mut(),
            },
        )?;
        let resident = kernel.resident()?;
        resident.store(Count {
            out: kept.view_mut(),
        })?;
        // The first use of each may wait for the device.
        recording.replay(&queues[2])?;
        resident.launch(&queues[3], 1)?;
        kernel.launch(
            &queues[0],
            1,
            Count {
                out: plain.view_mut(),
            },
        )?;
        assert_eq!(count(&kernel, &queues[1], 1)?, 4);
        queues.iter().try_for_each(Queue::finish)?;

        let gate = Gate::close(&queues[4], ())?;
        kernel.launch(
            &queues[4],
            1,
            Count {
                out: held.view_mut(),
            },
        )?;
        recording.replay(&queues[2])?;
        resident.launch(&queues[3], 1)?;
        // A staging slot that is used again gets a graph, which may wait for the device.
        let fresh = context.queue_builder().out_of_order().build()?;
        let last = if is_staged { &fresh } else { &queues[0] };
        kernel.launch(
            last,
            1,
            Count {
                out: plain.view_mut(),
            },
        )?;
        gate.open();
        for (buffer, expected) in [(plain, 8), (kept, 7), (recorded, 6), (held, 5)] {
            assert_eq!(buffer.to_vec()?, [expected]);
        }
    }
    Ok(())
}

fn constant_data_makes_no_launch_wait(context: &Context) -> Outcome {
    let source = r#"
        #ifdef __CUDACC__
        #define __constant const
        #endif
        __constant unsigned table[4] = {3, 1, 4, 1};
        DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            if (global_id(0) == 0) f->out.ptr[0] = table[f->out.ptr[0]] + "text"[f->out.len];
        }"#;
    let kernel = with_variables(context, |options| load(context, source, &options))?;
    let queues = [context.queue()?, context.queue()?];
    let mut held = lone_buffer(context, &[0])?;
    let mut free = lone_buffer(context, &[2])?;
    assert_eq!(count(&kernel, &queues[1], 1)?, 3 + u32::from(b'e'));

    let gate = Gate::close(&queues[0], ())?;
    kernel.launch(
        &queues[0],
        1,
        Count {
            out: held.view_mut(),
        },
    )?;
    kernel.launch(
        &queues[1],
        1,
        Count {
            out: free.view_mut(),
        },
    )?;
    queues[1].finish()?;
    gate.open();
    assert_eq!(free.to_vec()?, [4 + u32::from(b'e')]);
    Ok(())
}

fn a_kernel_waits_for_one_that_has_been_dropped(context: &Context) -> Outcome {
    let source = pick(
        context,
        "global int gain;
        kernel void put(int value) { gain = value; }
        kernel void fetch(global int *out) { *out = gain; }",
        "__device__ int gain;
        __global__ void put(int value) { gain = value; }
        __global__ void fetch(int *out) { *out = gain; }",
    );
    let (put, options) = with_variables(context, |options| {
        let put = UnsafeKernel::<(i32,)>::existing_with(context, source, "put", &options)?;
        Ok((put, options))
    })?;
    let load_fetch =
        || UnsafeKernel::<(GlobalMut<i32>,)>::existing_with(context, source, "fetch", &options);
    let queues = [context.queue()?, context.queue()?];
    let mut out = context.buffer_from(&[-1])?;
    // The first use of a kernel may wait for the device.
    // SAFETY: one work-item writes one variable.
    unsafe { put.launch(&queues[0], 1, (1,)) }?;
    // SAFETY: one work-item writes the one element.
    unsafe { load_fetch()?.launch(&queues[1], 1, (out.view_mut(),)) }?;
    assert_eq!(out.to_vec()?, [1]);

    let gate = Gate::close(&queues[0], ())?;
    // SAFETY: as above.
    unsafe { put.launch(&queues[0], 1, (7,)) }?;
    drop(put);
    // SAFETY: as above.
    unsafe { load_fetch()?.launch(&queues[1], 1, (out.view_mut(),)) }?;
    gate.open();
    assert_eq!(out.to_vec()?, [7]);
    Ok(())
}

/// Only a driver that would end the process may refuse data that no kernel can write.
fn const_data_in_global_memory_works_or_is_refused(context: &Context) -> Outcome {
    let source = "const unsigned table[2] = {3, 1};
        DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            if (global_id(0) == 0) f->out.ptr[0] = table[f->out.ptr[0]];
        }";
    let options = Options::new().flag(Dialect::OpenCl, "-cl-std=CL2.0");
    if let unsupported @ Err(Error::Unsupported(_)) = load::<Count>(context, source, &options) {
        assert!(context.device().platform().contains("rusticl"));
        refused(unsupported, &["declare it `constant`"]);
        return Ok(());
    }
    let kernel = with_variables(context, |options| load(context, source, &options))?;
    assert_eq!(count(&kernel, &context.queue()?, 1)?, 3);
    Ok(())
}
