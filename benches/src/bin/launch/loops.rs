//! Times loops of small launches: plain, in a recording's run, and in graphs that are made by hand.
//!
//! Each launch adds a number to an array in place.

use std::time::Instant;

use bytemuck::bytes_of;
use devcopy::{Buffer, Context, GlobalMut, Kernel, Options, Queue};
use devcopy_bench::{Edges, Raw, RawGraph, RawMemory, Report, Result, Rival, Timing};

type Add<'a> = (GlobalMut<'a, f32>, f32);

/// The length of a small array, which is one group.
const SMALL: usize = 256;

const RAW_ADD: &str = "KERNEL void run(GLOBAL float *x, float amount) { WAIT; x[ID] += amount; }";

/// The same kernel for a graph, whose nodes have one argument.
const GRAPH_ADD: &str = "struct Add { float *x; float amount; };
    KERNEL void run(Add add) { WAIT; add.x[ID] += add.amount; }";

#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct GraphAdd(RawMemory, f32);

fn add_kernel(context: &Context) -> Result<Kernel<Add<'static>>> {
    let source = "DEVCOPY_KERNEL(add) {
        DEVCOPY_FUNCTOR(f);
        if (global_id(0) < f->_0.len) f->_0.ptr[global_id(0)] += f->_1;
    }";
    // SAFETY: each work-item writes only its own element, in bounds.
    Ok(unsafe { Kernel::functor_with(context, source, "add", &Options::new().group(SMALL)) }?)
}

fn add(
    kernel: &Kernel<Add<'static>>,
    queue: &Queue,
    x: &mut Buffer<f32>,
    amount: f32,
) -> devcopy::Result<()> {
    kernel
        .launch(queue, x.len(), (x.view_mut(), amount))
        .map(drop)
}

/// An amount that differs from the one before.
fn amounts() -> impl FnMut() -> f32 {
    let mut amount = 1.0;
    move || {
        amount = -amount;
        amount
    }
}

/// Races plain launches that are long enough for the device to set the pace.
pub fn dependent(context: &Context, report: &mut Report) -> Result {
    let raw = Raw::new(context)?;
    let raw_kernel = raw.kernel(RAW_ADD)?;
    let kernel = add_kernel(context)?;
    let queue = context.queue()?;
    for len in [1 << 20, 4 << 20] {
        let memory = raw.memory(&vec![0; 4 * len])?;
        let args = [&memory, bytes_of(&1_f32)];
        let mut x = context.buffer(len)?;
        // SAFETY: these are the kernel's parameters, and the groups cover the array.
        let plain = || unsafe { raw.launch(raw_kernel, len / SMALL, args) };
        let mut rivals = vec![
            Rival::new("raw driver", plain, || raw.finish()),
            Rival::on("devcopy", &queue, || Ok(add(&kernel, &queue, &mut x, 1.0)?)),
        ];
        if let Some(kernel) = raw.early_kernel(RAW_ADD)? {
            // SAFETY: as above.
            let early = move || unsafe { kernel.launch(len / SMALL, args) };
            rivals.push(Rival::new("raw driver, early start", early, || {
                raw.finish()
            }));
        }
        report.race(
            "dependent launches",
            4 * len,
            Timing::Batch,
            100,
            &mut rivals,
        )?;
    }
    Ok(())
}

/// Races runs of dependent launches, and of unrelated ones.
pub fn runs(context: &Context, report: &mut Report) -> Result {
    for (launches, arrays) in [(4, 1), (100, 1), (1000, 1), (10_000, 1), (160, 160)] {
        race_run(context, report, launches, arrays)?;
    }
    first_runs(context, report)
}

/// Races `launches` that take turns at a number of `arrays`. Unless a rival's name says otherwise,
/// all arguments change each time.
fn race_run(context: &Context, report: &mut Report, launches: usize, arrays: usize) -> Result {
    let kernel = &add_kernel(context)?;
    let queue = &context.queue()?;
    let raw = &Raw::new(context)?;
    let raw_kernel = raw.kernel(RAW_ADD)?;
    let memory = (0..arrays).map(|_| raw.memory(&[0; 4 * SMALL]));
    let memory = &memory.collect::<Result<Vec<_>>>()?;
    let turns = move || memory.iter().cycle().take(launches);
    // SAFETY: these are the kernel's parameters, and the group covers the array.
    let raw_launch = |x: &RawMemory| unsafe { raw.launch(raw_kernel, 1, [x, bytes_of(&1_f32)]) };
    let mut rivals = vec![Rival::new(
        "raw driver",
        || turns().try_for_each(raw_launch),
        || raw.finish(),
    )];

    // Each rival has buffers of its own, because a recording changes how its buffers are ordered.
    let new_body = || -> Result<_> {
        let buffers = (0..arrays).map(|_| context.buffer(SMALL));
        let mut buffers = buffers.collect::<devcopy::Result<Vec<_>>>()?;
        Ok(move |queue: &Queue, amount| {
            (0..launches / arrays).try_for_each(|_| {
                buffers
                    .iter_mut()
                    .try_for_each(|x| add(kernel, queue, x, amount))
            })
        })
    };
    let mut body = new_body()?;
    rivals.push(Rival::on("devcopy, plain", queue, move || {
        Ok(body(queue, 1.0)?)
    }));
    for (name, is_changed) in [("devcopy, run", true), ("devcopy, run, unchanged", false)] {
        let mut body = new_body()?;
        let mut recording = context.recording();
        let mut next_amount = amounts();
        rivals.push(Rival::on(name, queue, move || {
            let amount = if is_changed { next_amount() } else { 1.0 };
            Ok(recording.run(queue, |queue| body(queue, amount))?)
        }));
    }
    let mut body = new_body()?;
    let mut recording = context.recording();
    recording.run(queue, |queue| body(queue, 1.0))?;
    rivals.push(Rival::on("devcopy, replay", queue, move || {
        Ok(recording.replay(queue).map(drop)?)
    }));

    if let Some(kernel) = raw.early_kernel(GRAPH_ADD)? {
        let args = move |amount| turns().map(move |&x| GraphAdd(x, amount));
        for (name, edges) in [
            ("by hand, plain edges", Edges::Plain),
            ("by hand, programmatic", Edges::Programmatic),
            ("by hand, launch order", Edges::LaunchOrder),
        ] {
            let first: Vec<_> = args(1.0).collect();
            // SAFETY: the kernel takes that struct, and launches on one array are in one chain.
            let mut graph = unsafe { RawGraph::build(kernel, &first, arrays.min(8), edges) }?;
            let mut next_amount = amounts();
            // SAFETY: only the amounts change.
            let work =
                move || unsafe { graph.update(args(next_amount())) }.and_then(|()| graph.launch());
            rivals.push(Rival::new(name, work, || raw.finish()));
        }
    }
    if let Some(kernel) = raw.early_kernel(RAW_ADD)? {
        // SAFETY: these are the kernel's parameters, and the group covers the array.
        let early = move |x: &RawMemory| unsafe { kernel.launch(1, [x, bytes_of(&1_f32)]) };
        let one_by_one = move || turns().try_for_each(early);
        rivals.push(Rival::new("raw driver, early start", one_by_one, || {
            raw.finish()
        }));
        // SAFETY: the arrays outlive the graphs.
        let plain = unsafe { RawGraph::capture(kernel, || turns().try_for_each(raw_launch)) }?;
        // SAFETY: as above.
        let early = unsafe { RawGraph::capture(kernel, one_by_one) }?;
        for (name, graph) in [("captured", plain), ("captured, early start", early)] {
            rivals.push(Rival::new(name, move || graph.launch(), || raw.finish()));
        }
    }
    let kind = if arrays == 1 {
        "dependent"
    } else {
        "unrelated"
    };
    let times = (2000 / launches).clamp(1, 200);
    report.race(
        &format!("{launches} {kind}"),
        4 * SMALL,
        Timing::Batch,
        times,
        &mut rivals,
    )
}

/// Times the first two runs of a new recording, the second of which builds the graph.
fn first_runs(context: &Context, report: &mut Report) -> Result {
    let kernel = add_kernel(context)?;
    let queue = context.queue()?;
    let mut x = context.buffer(SMALL)?;
    for launches in [100, 1000, 10_000] {
        let mut body =
            |queue: &Queue| (0..launches).try_for_each(|_| add(&kernel, queue, &mut x, 1.0));
        let mut samples = vec![Vec::new(); 3];
        for _ in 0..9 {
            let mut recording = context.recording();
            for (turn, samples) in samples.iter_mut().enumerate() {
                let start = Instant::now();
                match turn {
                    0 => body(&queue)?,
                    _ => recording.run(&queue, &mut body)?,
                }
                queue.finish()?;
                samples.push(start.elapsed().as_secs_f64());
            }
        }
        let names = [
            "devcopy, plain",
            "devcopy, first run",
            "devcopy, second run",
        ];
        report.record(
            &format!("{launches} dependent, new"),
            4 * SMALL,
            Timing::Fenced,
            &names,
            &samples,
        );
    }
    Ok(())
}

/// Races runs whose order of kernels is drawn anew each time, from a few orders or from all.
pub fn shapes(context: &Context, report: &mut Report) -> Result {
    let kernels = [add_kernel(context)?, add_kernel(context)?];
    let queue = context.queue()?;
    for (launches, orders) in [(8, 20), (8, 256), (60, 20), (60, 1 << 60)] {
        let new_body = || -> Result<_> {
            let mut x = context.buffer(SMALL)?;
            let mut random = fastrand::Rng::with_seed(1);
            let kernels = &kernels;
            Ok(move |queue: &Queue| {
                let order = random.usize(..orders);
                (0..launches).try_for_each(|bit| {
                    add(&kernels[order >> bit & 1], queue, &mut x, order as f32)
                })
            })
        };
        let mut plain = new_body()?;
        let mut in_run = new_body()?;
        let mut recording = context.recording();
        let rivals = &mut [
            Rival::on("devcopy, plain", &queue, || Ok(plain(&queue)?)),
            Rival::on("devcopy, run", &queue, || {
                Ok(recording.run(&queue, &mut in_run)?)
            }),
        ];
        let case = match orders {
            ..=256 => format!("{launches} in {orders} shapes"),
            _ => format!("{launches} in new shapes"),
        };
        report.race(&case, 4 * SMALL, Timing::Batch, 130, rivals)?;
    }
    Ok(())
}
