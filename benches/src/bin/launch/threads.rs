//! Whether devcopy's own share of a launch grows with the number of queues or threads.
//!
//! A launch over an empty range does all of devcopy's work, and none of the driver's.

use std::hint::black_box;
use std::thread;

use devcopy::{Buffer, Context, Kernel, Queue};
use devcopy_bench::{Report, Result, Rival, Timing};

use crate::views::{Four, idle};

const THREADS: usize = 8;
/// Enough that starting the threads is about 1% of a sample.
const LAUNCHES: usize = 400_000;

/// What one thread works with.
struct Worker {
    queue: Queue,
    inputs: [Buffer<f32>; 2],
    outputs: [Buffer<f32>; 2],
}

impl Worker {
    fn new(context: &Context) -> Result<Self> {
        Ok(Self {
            queue: context.queue()?,
            inputs: [context.buffer(1)?, context.buffer(1)?],
            outputs: [context.buffer(1)?, context.buffer(1)?],
        })
    }

    /// Launches `times` with four views. The two that are read are of `inputs`, if it is given.
    fn launch(
        &mut self,
        kernel: &Kernel<Four<'static>>,
        inputs: Option<&[Buffer<f32>; 2]>,
        times: usize,
    ) -> devcopy::Result<()> {
        let inputs = inputs.unwrap_or(&self.inputs);
        for _ in 0..times {
            let functor = Four(
                inputs.each_ref().map(Buffer::view),
                self.outputs.each_mut().map(Buffer::view_mut),
            );
            kernel.launch(&self.queue, black_box(0), functor)?;
        }
        Ok(())
    }

    fn read(&mut self, times: usize) -> devcopy::Result<()> {
        (0..times).try_for_each(|_| self.inputs[0].read(0, &mut [0.0]))
    }
}

/// A rival in which each of `count` threads repeats `work`. Its time is that of the slowest thread.
fn threads<'a>(
    name: &'static str,
    context: &Context,
    count: usize,
    work: impl Fn(&mut Worker, usize) -> devcopy::Result<()> + Sync + 'a,
) -> Result<Rival<'a>> {
    let mut workers = (0..count)
        .map(|_| Worker::new(context))
        .collect::<Result<Vec<_>>>()?;
    Ok(Rival::repeating(name, move |times| {
        let work = &work;
        thread::scope(|scope| {
            let running: Vec<_> = workers
                .iter_mut()
                .map(|worker| scope.spawn(move || work(worker, times)))
                .collect();
            for thread in running {
                thread.join().expect("the work does not panic")?;
            }
            Ok(())
        })
    }))
}

pub fn run(context: &Context, report: &mut Report) -> Result {
    // The queues of a new context get their streams in the order in which they are made.
    let context = &Context::on(context.devices())?;
    let kernel = idle::<Four>(context)?;
    let bytes = size_of::<Four>();
    let own_buffers = |worker: &mut Worker, times| worker.launch(&kernel, None, times);

    let names = ["first queue", "second queue", "third queue", "fourth queue"];
    let mut queues = names
        .into_iter()
        .map(|name| threads(name, context, 1, own_buffers))
        .collect::<Result<Vec<_>>>()?;
    report.race("own share", bytes, Timing::Dispatch, LAUNCHES, &mut queues)?;

    let cores = thread::available_parallelism()?.get();
    if cores < THREADS {
        println!("skipped {THREADS} threads: the host has {cores} cores");
        return Ok(());
    }
    let common = [context.buffer(1)?, context.buffer(1)?];
    let common_inputs = |worker: &mut Worker, times| worker.launch(&kernel, Some(&common), times);
    let mut rivals = [
        queues.swap_remove(0).named("one thread"),
        threads("eight threads", context, THREADS, own_buffers)?,
        threads("eight, common inputs", context, THREADS, common_inputs)?,
    ];
    report.race("own share", bytes, Timing::Dispatch, LAUNCHES, &mut rivals)?;

    let mut rivals = [
        threads("one thread", context, 1, Worker::read)?,
        threads("eight threads", context, THREADS, Worker::read)?,
    ];
    report.race("blocking read", 4, Timing::Dispatch, 1000, &mut rivals)
}
