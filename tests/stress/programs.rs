//! Programs that together use every feature. Each checks its own results, unless it meets an error
//! first.

use devcopy::image::{Edge, ImageIn, OverBuffer, Sampler};
use devcopy::*;
use futures_lite::future::block_on;

use crate::harness::load;
use crate::kernels::{Mix, Mixer};

pub type Program = fn(&Context) -> Result<()>;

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

pub fn nd_copies(context: &Context) -> Result<()> {
    let buffer = context.buffer_from(&[1_u32, 2, 3, 4])?;
    let matrix = buffer.view().shaped([2, 2], Order::RowMajor)?;
    // The second queue takes the kernel's code from the context.
    for queue in [context.queue()?, context.queue()?] {
        assert_eq!(matrix.transpose().to_vec(&queue)?, [1, 3, 2, 4]);
    }
    Ok(())
}

pub fn events(context: &Context) -> Result<()> {
    let timed = context.queue_builder().timed().build()?;
    let unordered = context.queue_builder().out_of_order().build()?;
    let mut x = context.buffer::<u16>(1 << 16)?;
    let mut y = context.buffer::<u32>(1)?;
    let first = timed.fill(&mut x, &0x102)?.event()?;
    let second = first.and_then(&unordered, |queue| queue.fill(&mut y, &5))?;
    block_on(first.clone().join(second))?;
    first.duration()?;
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
    let mixer = Mixer::with(context, Options::new().staged())?;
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
    let mixer = Mixer::with(context, Options::new().staged())?;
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

/// The second run builds a graph, and the third updates each kind of node.
pub fn runs(context: &Context) -> Result<()> {
    let mixer = Mixer::new(context)?;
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
    let kernel = UnsafeKernel::<GlobalMut<u32>>::functor(context, source, "test")?;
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
    let source = match context.device().dialect() {
        Dialect::OpenCl => "kernel void set(global int *to, int value) { *to = value; }",
        Dialect::Cuda => "__global__ void set(int *to, int value) { *to = value; }",
    };
    let binary =
        context
            .compiler()
            .binary::<(GlobalMut<i32>, i32)>(source, "set", &Options::new())?;
    // SAFETY: the binary is the compiler's, and the one launch has one work-item and an element for
    // it.
    let set = unsafe {
        Kernel::<(GlobalMut<i32>, i32)>::binary(
            context,
            &binary.bytes,
            &binary.symbol,
            &Options::new(),
        )
    }?;
    let mut out = context.buffer(2048)?;
    set.launch(&context.queue()?, 1, (out.view_mut().range(1024..)?, 6))?;
    assert_eq!(out.to_vec()?[1023..1025], [0, 6]);
    Ok(())
}

pub fn variables(context: &Context) -> Result<()> {
    if context.device().dialect() != Dialect::Cuda {
        return Ok(());
    }
    let source = "__device__ int total; __global__ void add(int value) { total += value; }";
    // A program that is shared would stay loaded for the life of the context.
    let program = devcopy::Program::with_options(context, source, &Options::new().separate())?;
    // SAFETY: the kernel is sound with any total.
    let mut total = unsafe { program.variable_mut::<i32>("total") }?;
    let add = program.kernel::<(i32,)>("add")?;
    let queues = [context.queue()?, context.queue()?];
    queues[0].write(&mut total, 0, &[2])?;
    // SAFETY: one work-item writes one variable.
    unsafe { add.launch(&queues[1], 1, (3,)) }?;
    assert_eq!(total.get()?, 5);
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
    let look = unsafe { Kernel::<Look>::existing(context, source, "look") }?;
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
    type Look<'a> = (ImageIn<'a, [f32; 4], 1, OverBuffer>, GlobalMut<'a, f32>);
    let source = "kernel void look(image1d_buffer_t image, global float *out) {
        *out = read_imagef(image, 0).x;
    }";
    // SAFETY: the one launch has one work-item and an element for it.
    let look = unsafe { Kernel::<Look>::existing(context, source, "look") }?;
    let values = context.buffer_from(&[2.0_f32; 1028])?;
    let mut out = context.buffer(1)?;
    let image = values.view().range(1024..)?.into_image()?;
    look.launch(&context.queue()?, 1, (image, out.view_mut()))?;
    assert_eq!(out.to_vec()?, [2.0]);
    Ok(())
}

/// Makes mistakes whose errors ask the driver for build logs and kernel names.
pub fn mistakes(context: &Context) -> Result<()> {
    let unknown = load::<u32>(
        context,
        "DEVCOPY_KERNEL(other) { DEVCOPY_FUNCTOR(f); }",
        &Options::new(),
    );
    assert!(unknown.is_err() && load::<u32>(context, "nonsense", &Options::new()).is_err());
    Ok(())
}
