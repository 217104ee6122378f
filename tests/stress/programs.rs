//! Programs that together use every feature. Each checks its own results, unless it meets an error
//! first.
//!
//! Most spare their loads from faults, which `loads.rs` covers.

use devcopy::image::{Edge, ImageIn, Sampler};
use devcopy::*;
use futures_lite::future::block_on;

use crate::harness::is_simulator;
use crate::kernels::{Mix, Mixer};
use crate::layer::{spare_the_rest, spared, with_slow_device};
use crate::loads::{load_look, load_set};

pub type Program = fn(&Context) -> Result<()>;

/// The programs that suit any device, and may share a context.
pub const ALL: &[Program] = &[
    transfers,
    events,
    shared_memory,
    launches,
    replays,
    runs,
    configs,
    existing_kernels,
    variables,
    images,
    nd_copies,
];

pub fn transfers(context: &Context) -> Result<()> {
    let queue = context.queue()?;
    let mut x = context.buffer_from(&[1_u64, 2])?;
    let mut y = context.buffer(2)?;
    queue.write(&mut x, 1, &[3])?;
    context.queue()?.copy(&x, &mut y)?;
    queue.fill(&mut x, &(1 << 40))?;
    let mut map = y.map_mut(..)?;
    map[0] += 1;
    map.unmap()?;
    assert_eq!((x.to_vec()?, y.to_vec()?), (vec![1 << 40; 2], vec![2, 3]));

    let mut lent = vec![0_u64; 2];
    let mut out = vec![0; 2];
    queue.scope(|scope| {
        queue.copy(&y, scope.lend(&mut lent)?.view_mut())?;
        scope.write(&mut y, 0, &[7])?;
        scope.read(&y, 0, &mut out).map(drop)
    })?;
    assert_eq!([lent, out], [[2, 3], [7, 3]]);
    Ok(())
}

/// On NVIDIA's OpenCL the small buffers share a slab, and the large buffer does not.
pub fn allocations(context: &Context) -> Result<()> {
    let len = 2 + if is_simulator(context) { 0 } else { 1 << 17 };
    let queue = context.queue()?;
    let kept = context.buffer_from(&[1_u64])?;
    let mut large = context.buffer::<u64>(len)?;
    let dropped = context.buffer_from(&[2])?;
    queue.copy(&dropped, large.view_mut().range(len - 1..)?)?;
    drop(dropped);
    assert_eq!(queue.read(&large, len - 2..)?.wait()?, [0, 2]);
    drop(large);
    context.trim();
    assert_eq!(kept.to_vec()?, [1]);
    Ok(())
}

pub fn nd_copies(context: &Context) -> Result<()> {
    let buffer = context.buffer_from(&[1_u32, 2, 3, 4])?;
    let matrix = buffer.view().shaped([2, 2], Order::RowMajor)?;
    // The second queue takes the kernel's code from the context.
    for queue in [context.queue()?, context.queue()?] {
        assert_eq!(matrix.transpose().to_vec(&queue)?, [1, 3, 2, 4]);
    }
    spare_the_rest();
    Ok(())
}

pub fn events(context: &Context) -> Result<()> {
    let timed = context.queue_builder().timed().build()?;
    let unordered = context.queue_builder().out_of_order().build()?;
    let mut x = context.buffer::<u16>(1 << 16)?;
    let mut y = context.buffer::<u32>(1)?;
    let first = timed.fill(&mut x, &0x102)?.event()?;
    let mut join = || {
        let second = first.and_then(&unordered, |queue| queue.fill(&mut y, &5))?;
        block_on(first.clone().join(second))
    };
    // A simulator never calls back for an event that has finished.
    if is_simulator(context) {
        join()
    } else {
        with_slow_device(join)
    }?;
    first.duration()?;
    timed.fill(&mut context.buffer::<u8>(1)?, &1)?;
    timed.flush()?;
    assert_eq!(
        (block_on(unordered.read(&x, ..1)?)?, y.to_vec()?),
        (vec![0x102], vec![5])
    );
    Ok(())
}

pub fn shared_memory(context: &Context) -> Result<()> {
    if context.device().memory(MemoryKind::Shared).is_none() {
        return Ok(());
    }
    let queue = context.queue()?;
    let mut shared = context.usm(usm::Shared).zeroed::<u8>(2)?;
    let on_device = context.usm(usm::Device).copy_of(&[1, 2])?;
    queue.advise(&shared, Advice::ReadMostly)?;
    queue.prefetch(&shared)?;
    queue.copy(&on_device, &mut shared)?;
    assert_eq!(*shared.map()?, [1, 2]);
    if context.device().memory(MemoryKind::Host).is_some() {
        assert_eq!(*context.usm(usm::Host).copy_of(&[3])?.map()?, [3]);
    }
    context.table(vec![shared.view()]).map(drop)
}

pub fn launches(context: &Context) -> Result<()> {
    let mixer = spared(|| Mixer::with(context, Options::new().staged()))?;
    let queue = context.queue()?;
    let x = context.buffer_from(&[1; 9])?;
    let mut y = context.buffer(9)?;
    mixer.mix(&queue, x.view(), y.view_mut())?.wait()?;
    drop(x);
    mixer.salt(&queue, y.view_mut().range(..1)?, 2)?;
    assert_eq!(y.to_vec()?[..2], [5, 1]);
    Ok(())
}

pub fn replays(context: &Context) -> Result<()> {
    let mixer = spared(|| Mixer::with(context, Options::new().staged()))?;
    let queue = context.queue()?;
    let mut x = context.buffer(1)?;
    let mut y = context.buffer(1)?;
    let mut recording = context.recording();
    let step = recording.launch(&mixer.0, 1)?;
    recording.copy(&x, &mut y)?;
    for salt in [1, 2] {
        recording.set(
            step,
            Mix {
                from: None,
                to: x.view_mut(),
                salt,
            },
        )?;
        recording.replay(&queue)?;
    }
    let resident = mixer.0.resident()?;
    resident.store(Mix {
        from: None,
        to: y.view_mut(),
        salt: 0,
    })?;
    resident.set(field!(Mix, salt), 3)?;
    resident.launch(&queue, 1)?;
    assert_eq!(y.to_vec()?, [18]);
    Ok(())
}

/// The second run builds a graph, and the third updates each kind of node. From `sm_90` on, the
/// launches start early.
pub fn runs(context: &Context) -> Result<()> {
    let mixer = spared(|| Mixer::new(context))?;
    let queue = context.queue()?;
    let mut x = context.buffer(3)?;
    let mut y = context.buffer(3)?;
    let mut recording = context.recording();
    for salt in 1..=3 {
        let len = salt as usize;
        recording.run(&queue, |queue| {
            queue.fill(&mut x, &salt)?;
            mixer.salt(queue, x.view_mut(), salt)?;
            mixer.salt(queue, x.view_mut(), 0)?;
            queue.copy(x.view().range(..len)?, y.view_mut().range(..len)?)?;
            Ok(())
        })?;
    }
    assert_eq!(y.to_vec()?, [36; 3]);
    Ok(())
}

pub fn configs(context: &Context) -> Result<()> {
    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); atomic_add(f->ptr, local_size(0)); }";
    let kernel = spared(|| UnsafeKernel::<GlobalMut<u32>>::functor(context, source, "test"))?;
    let config = LaunchConfig::grid(2, 3).cooperative(context.device().has_cooperative_launches());
    let queue = context.queue()?;
    let mut sum = context.buffer(1)?;
    // SAFETY: the kernel adds atomically to the one element.
    unsafe { kernel.launch(&queue, config, sum.view_mut()) }?;
    let mut recording = context.recording();
    // SAFETY: as above.
    let step = unsafe { recording.launch_unchecked(&kernel, config) }?;
    recording.set(step, sum.view_mut())?;
    recording.replay(&queue)?;
    assert_eq!(sum.to_vec()?, [36]);
    Ok(())
}

pub fn existing_kernels(context: &Context) -> Result<()> {
    let set = spared(|| load_set(context))?;
    let mut out = context.buffer(2048)?;
    set.launch(&context.queue()?, 1, (out.view_mut().range(1024..)?, 6))?;
    assert_eq!(out.to_vec()?[1023..1025], [0, 6]);
    Ok(())
}

pub fn has_variables(device: &Device) -> bool {
    device.dialect() == Dialect::Cuda || device.platform().starts_with("Intel(R) OpenCL")
}

pub fn variables(context: &Context) -> Result<()> {
    if !has_variables(&context.device()) {
        return Ok(());
    }
    let is_cuda = context.device().dialect() == Dialect::Cuda;
    let source = if is_cuda {
        "__device__ int total; __global__ void add(int *to) { *to = total += 3; }"
    } else {
        "global int total = 2; kernel void add(global int *to) { *to = total += 3; }"
    };
    // A program that is shared would stay loaded for the life of the context.
    let options = Options::new().separate();
    let options = options.flag(Dialect::OpenCl, "-cl-std=CL2.0");
    let program = spared(|| devcopy::Program::with_options(context, source, &options))?;
    let add = spared(|| program.kernel::<(GlobalMut<i32>,)>("add"))?;
    let queues = [context.queue()?, context.queue()?];
    // Only CUDA lets the host reach a variable.
    // SAFETY: the kernel is sound with any total.
    let total = is_cuda.then(|| unsafe { program.variable_mut::<i32>("total") });
    let mut total = total.transpose()?;
    if let Some(total) = &mut total {
        queues[1].write(total, 0, &[2])?;
    }
    let mut outs = [context.buffer(1)?, context.buffer(1)?];
    for (queue, out) in queues.iter().zip(&mut outs) {
        // SAFETY: one work-item writes one variable and one element.
        unsafe { add.launch(queue, 1, (out.view_mut(),)) }?;
    }
    assert_eq!(outs[1].to_vec()?, [8]);
    if let Some(total) = total {
        assert_eq!(total.get()?, 8);
    }
    Ok(())
}

pub fn images(context: &Context) -> Result<()> {
    type Look<'a> = (ImageIn<'a, [f32; 4], 2>, Sampler, GlobalMut<'a, f32>);
    if !context.device().has_images() {
        return Ok(());
    }
    let source = "kernel void look(image2d_t image, sampler_t how, global float *out) {
        *out = read_imagef(image, how, (float2)(0.5f, 0.5f)).x;
    }";
    // SAFETY: the one launch has one work-item and an element for it.
    let look = spared(|| unsafe { Kernel::<Look>::existing(context, source, "look") })?;
    let image = context.image_from([1, 1], &[[2.0; 4]])?;
    let mut out = context.buffer(1)?;
    look.launch(
        &context.queue()?,
        1,
        (
            image.view(),
            Sampler::normalized(Edge::Clamp),
            out.view_mut(),
        ),
    )?;
    assert_eq!(
        (out.to_vec()?, image.to_vec()?),
        (vec![2.0], vec![[2.0; 4]])
    );
    Ok(())
}

/// This is not among [`ALL`], because a driver that gets it wrong may end the process.
pub fn buffer_images(context: &Context) -> Result<()> {
    let look = spared(|| load_look(context))?;
    let values = context.buffer_from(&[2.0_f32; 1028])?;
    let mut out = context.buffer(1)?;
    let image = values.view().range(1024..)?.into_image()?;
    look.launch(&context.queue()?, 1, (image, out.view_mut()))?;
    assert_eq!(out.to_vec()?, [2.0]);
    Ok(())
}

/// Works on opencl3's objects. Its buffers are buffer objects even where the device has pointers.
pub fn adoptions(ours: &Context) -> Result<()> {
    use std::ptr::with_exposed_provenance_mut;
    use std::sync::Arc;

    use cl3::context::{CL_CONTEXT_DEVICES, get_context_info};
    use devcopy::access::ReadWrite;
    use opencl3::command_queue::CommandQueue;
    use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};

    // opencl3 panics if a release fails, so it makes and drops its objects without faults.
    let (theirs, their_queue) = spared(|| {
        let ids = get_context_info(ours.native(), CL_CONTEXT_DEVICES);
        let id = Vec::<isize>::from(ids.expect("the devices"))[0];
        let device = opencl3::device::Device::new(with_exposed_provenance_mut(id as usize));
        let theirs = opencl3::context::Context::from_device(&device).expect("a context");
        let queue = CommandQueue::create_default(&theirs, 0).expect("a queue");
        (theirs, Arc::new(queue))
    });
    let adopt = |context: &Context| {
        let mut zeros = [0_i32; 2048];
        let start = zeros.as_mut_ptr().cast();
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver copies the values at once.
        let create = || unsafe { opencl3::memory::Buffer::create(&theirs, flags, 2048, start) };
        let buffer = spared(create).expect("a buffer");
        // SAFETY: the buffer is initialised and idle, and nothing else has it.
        unsafe { context.adopt_opencl3_buffer::<i32, ReadWrite, ReadWrite>(buffer) }.map_err(
            |Refused { value, error, .. }| {
                spared(|| drop(value));
                error
            },
        )
    };
    let result = Context::from_opencl3(&theirs).and_then(|context| {
        let set = spared(|| load_set(&context))?;
        let queue = context.adopt_opencl3_queue(Arc::clone(&their_queue))?;
        let mut x = adopt(&context)?;
        let mut y = adopt(&context)?;
        queue.fill(&mut x, &1)?;
        queue.write(&mut x, 1023, &[5])?;
        set.launch(&queue, 1, (x.view_mut().range(1024..)?, 6))?;
        queue.copy(&x, &mut y)?;
        assert_eq!(y.to_vec()?[1022..1025], [1, 5, 6]);
        Ok(())
    });
    spared(|| drop((their_queue, theirs)));
    result
}

/// Gives `algorithm` an input of ones, which has several tiles and so needs scratch memory.
#[cfg(feature = "trace")]
fn on_ones(
    context: &Context,
    algorithm: impl Fn(&Queue, &Buffer<u32>) -> Result<()>,
) -> Result<()> {
    let len = if is_simulator(context) { 600 } else { 20_000 };
    let queue = spared(|| context.queue())?;
    let ones = spared(|| context.buffer_from(&vec![1; len]))?;
    // What a failed call leaves in the scratch memory must not spoil the next call.
    let result = algorithm(&queue, &ones).inspect_err(|_| drop(algorithm(&queue, &ones)));
    spare_the_rest();
    result
}

#[cfg(feature = "trace")]
pub fn scans(context: &Context) -> Result<()> {
    let scan = spared(|| trace::Scan::sum(context))?;
    on_ones(context, |queue, ones| {
        let mut sums = spared(|| context.buffer(ones.len()))?;
        scan.inclusive(queue, ones.view(), sums.view_out())?;
        let sums = spared(|| sums.to_vec())?;
        assert!(sums.into_iter().eq(1..=ones.len() as u32));
        Ok(())
    })
}

#[cfg(feature = "trace")]
pub fn reductions(context: &Context) -> Result<()> {
    let reduce = spared(|| trace::Reduce::<u32>::sum(context))?;
    on_ones(context, |queue, ones| {
        assert_eq!(reduce.fold(queue, 7, ones.view())?, 7 + ones.len() as u32);
        Ok(())
    })
}

#[cfg(feature = "trace")]
pub fn reports(context: &Context) -> Result<()> {
    let kernel = spared(|| crate::loads::load_reporting(context))?;
    let queue = context.queue()?;
    let first = match kernel.run(&queue, 1) {
        Ok(_) => panic!("the assertion has not failed"),
        Err(Error::Assertion { .. }) => Ok(()),
        Err(error) => Err(error),
    };
    let second = kernel.run(&queue, 0).map(drop);
    assert!(
        !matches!(second, Err(Error::Assertion { .. })),
        "a launch gets the report of the launch before, which gave {first:?}"
    );
    first.and(second)
}
