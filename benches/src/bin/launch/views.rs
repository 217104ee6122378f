//! What each view adds to a launch.

use std::cell::RefCell;
use std::hint::black_box;

use devcopy::{Buffer, Context, DeviceCopy, Dialect, Global, GlobalMut, Kernel, MemoryKind, usm};
use devcopy_bench::{Raw, Report, Result, Rival, Timing};

use crate::latency::Plain;
use crate::peers::cudarc_with_four_buffers;

#[derive(DeviceCopy)]
#[repr(C)]
pub struct Four<'a>(pub [Global<'a, f32>; 2], pub [GlobalMut<'a, f32>; 2]);

/// A kernel that does nothing with its functor.
pub fn idle<F: DeviceCopy>(context: &Context) -> Result<Kernel<F>> {
    // SAFETY: it does nothing.
    Ok(unsafe {
        Kernel::functor(
            context,
            "DEVCOPY_KERNEL(run) { DEVCOPY_FUNCTOR(f); }",
            "run",
        )
    }?)
}

fn four_buffers<'a>(
    name: &'static str,
    queue: &'a devcopy::Queue,
    buffer: impl Fn() -> devcopy::Result<Buffer<f32>>,
) -> Result<Rival<'a>> {
    let kernel = idle::<Four>(queue.context())?;
    let a = buffer()?;
    let b = buffer()?;
    let mut c = buffer()?;
    let mut d = buffer()?;
    let work = move || {
        Ok(kernel
            .launch(
                queue,
                256,
                Four([a.view(), b.view()], [c.view_mut(), d.view_mut()]),
            )
            .map(drop)?)
    };
    Ok(Rival::on(name, queue, work))
}

pub fn run(context: &Context, report: &mut Report) -> Result {
    let source = "KERNEL void run(GLOBAL const float *a, GLOBAL const float *b,
        GLOBAL float *c, GLOBAL float *d) {}";
    let raw = Raw::new(context)?;
    let queue = context.queue()?;
    let kernel = raw.kernel(source)?;
    let memory = || raw.memory(&[0; 4]);
    let [a, b, c, d] = [memory()?, memory()?, memory()?, memory()?];
    // SAFETY: these are the kernel's parameters, and it does nothing.
    let mut rivals = vec![Rival::new(
        "raw driver",
        || unsafe { raw.launch(kernel, 1, [&a, &b, &c, &d]) },
        || raw.finish(),
    )];
    rivals.push(four_buffers("devcopy", &queue, || context.buffer(1))?);
    if context.device().memory(MemoryKind::Shared).is_some() {
        rivals.push(four_buffers("devcopy, shared USM", &queue, || {
            Ok(context.usm(usm::Shared).zeroed(1)?.into_buffer())
        })?);
    }
    if context.device().dialect() == Dialect::Cuda {
        rivals.extend([
            cudarc_with_four_buffers(context, source, true)?,
            cudarc_with_four_buffers(context, source, false)?,
        ]);
    }
    report.race(
        "four buffers",
        size_of::<Four>(),
        Timing::Batch,
        200,
        &mut rivals,
    )?;
    in_turn(context, report, source, 161)?;
    in_turn(context, report, source, 1000)?;
    if context.device().has_shared_pointers() {
        many::<2>(context, report)?;
        many::<644>(context, report)?;
        many::<6440>(context, report)?;
    }
    Ok(())
}

/// Each launch has the next of `sets` sets of four buffers, as a loop over a model's tensors does.
fn in_turn(context: &Context, report: &mut Report, source: &str, sets: usize) -> Result {
    let raw = Raw::new(context)?;
    let queue = context.queue()?;
    let raw_kernel = raw.kernel(source)?;
    let kernel = idle::<Four>(context)?;
    let memory = (0..4 * sets)
        .map(|_| raw.memory(&[0; 4]))
        .collect::<Result<Vec<_>>>()?;
    let mut buffers = (0..4 * sets)
        .map(|_| context.buffer(1))
        .collect::<devcopy::Result<Vec<_>>>()?;
    let mut raw_sets = memory.as_chunks().0.iter().cycle();
    let mut turns = (0..sets).cycle();
    let theirs = || {
        let [a, b, c, d] = raw_sets.next().expect("a cycle has no end");
        // SAFETY: these are the kernel's parameters, and it does nothing.
        unsafe { raw.launch(raw_kernel, 1, [a, b, c, d]) }
    };
    let ours = || {
        let [a, b, c, d] =
            &mut buffers.as_chunks_mut().0[turns.next().expect("a cycle has no end")];
        Ok(kernel
            .launch(
                &queue,
                256,
                Four([a.view(), b.view()], [c.view_mut(), d.view_mut()]),
            )
            .map(drop)?)
    };
    let mut rivals = [
        Rival::new("raw driver", theirs, || raw.finish()),
        Rival::on("devcopy", &queue, ours),
    ];
    report.race(
        &format!("four buffers, {sets} sets"),
        size_of::<Four>(),
        Timing::Batch,
        400,
        &mut rivals,
    )
}

fn many<const VIEWS: usize>(context: &Context, report: &mut Report) -> Result {
    let mut buffers = (0..VIEWS)
        .map(|_| context.buffer::<f32>(1))
        .collect::<devcopy::Result<Vec<_>>>()?;
    let plain = Plain {
        reaches: buffers.iter().filter_map(Buffer::address).collect(),
        ..Plain::new(context, 3 * VIEWS - 5)
    };
    let mut views = buffers.iter_mut().map(Buffer::view_mut);
    let functor = RefCell::new(Box::new(std::array::from_fn(|_| {
        views.next().expect("there are that many")
    })));
    let kernel = idle::<[GlobalMut<f32>; VIEWS]>(context)?;
    let queue = context.queue()?;
    let raw = Raw::new(context)?;
    let launch = |range: usize| {
        Ok(kernel
            .launch(&queue, range, black_box(&mut **functor.borrow_mut()))
            .map(drop)?)
    };
    // An OpenCL driver can take milliseconds over so many pointers.
    let views_a_sample = if context.device().dialect() == Dialect::Cuda {
        64_400
    } else {
        6440
    };
    let mut rivals = [
        plain.rival(&raw, 1)?,
        Rival::on("devcopy", &queue, || launch(256)),
    ];
    report.race(
        &format!("{VIEWS} views"),
        24 * VIEWS,
        Timing::Dispatch,
        (views_a_sample / VIEWS).min(200),
        &mut rivals,
    )?;

    // An empty range does all of devcopy's work for each view, and none of the driver's.
    let from = vec![1_u8; 24 * VIEWS];
    let mut to = vec![0_u8; 24 * VIEWS];
    let copy = Rival::blocking("memcpy", || {
        black_box(&mut to).copy_from_slice(black_box(&from));
        Ok(())
    });
    let mut rivals = [
        copy,
        Rival::on("devcopy, empty range", &queue, || launch(0)),
    ];
    report.race(
        &format!("{VIEWS} views"),
        24 * VIEWS,
        Timing::Dispatch,
        200_000 / VIEWS.max(100),
        &mut rivals,
    )
}
