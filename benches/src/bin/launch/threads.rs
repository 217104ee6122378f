//! Whether devcopy's own share of a launch grows with the number of queues or threads.
//!
//! A launch over an empty range does all of devcopy's work, and none of the driver's.

use std::hint::black_box;
use std::thread;

use devcopy::{Buffer, Context, Kernel, Queue, usm};
use devcopy_bench::{Report, Result, Rival, Timing};

use crate::views::{Four, idle};

const THREADS: usize = 8;
/// Enough that starting the threads is a few percent of a sample.
const LAUNCHES: usize = 100_000;

type Work<'a> = dyn Fn(&mut Worker, usize) -> devcopy::Result<()> + Sync + 'a;

/// What one thread works with.
struct Worker {
    queue: Queue,
    inputs: [Buffer<f32>; 2],
    outputs: [Buffer<f32>; 2],
}

/// Makes a buffer of one element.
type MakeBuffer = fn(&Context) -> devcopy::Result<Buffer<f32>>;

/// On NVIDIA's OpenCL this buffer lies in a slab of the calling thread.
const PLAIN: MakeBuffer = |context| context.buffer(1);
const OWN_ALLOCATION: MakeBuffer = |context| Ok(context.usm(usm::Device).zeroed(1)?.into_buffer());

impl Worker {
    fn new(context: &Context, buffer: MakeBuffer) -> devcopy::Result<Self> {
        Ok(Self {
            queue: context.queue()?,
            inputs: [buffer(context)?, buffer(context)?],
            outputs: [buffer(context)?, buffer(context)?],
        })
    }

    /// `count` workers, each of which is made by another thread.
    fn made_apart(context: &Context, count: usize) -> devcopy::Result<Vec<Self>> {
        let make = || thread::scope(|scope| scope.spawn(|| Self::new(context, PLAIN)).join());
        (0..count)
            .map(|_| make().expect("the thread does not panic"))
            .collect()
    }

    /// Launches `times` over `range` with four views. The two that are read are of `inputs`, if it
    /// is given.
    fn launch(
        &mut self,
        kernel: &Kernel<Four<'static>>,
        inputs: Option<&[Buffer<f32>; 2]>,
        range: usize,
        times: usize,
    ) -> devcopy::Result<()> {
        let inputs = inputs.unwrap_or(&self.inputs);
        for _ in 0..times {
            let functor = Four(
                inputs.each_ref().map(Buffer::view),
                self.outputs.each_mut().map(Buffer::view_mut),
            );
            kernel.launch(&self.queue, black_box(range), functor)?;
        }
        Ok(())
    }

    fn read(&mut self, times: usize) -> devcopy::Result<()> {
        (0..times).try_for_each(|_| self.inputs[0].read(0, &mut [0.0]))
    }
}

/// A rival in which a thread for each worker repeats `work`. Its time is that of the slowest
/// thread.
fn threads<'a>(
    name: &'static str,
    mut workers: Vec<Worker>,
    work: impl Fn(&mut Worker, usize) -> devcopy::Result<()> + Sync + 'a,
) -> Rival<'a> {
    Rival::repeating(name, move |times| {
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
    })
}

fn has_enough_cores() -> Result<bool> {
    let cores = thread::available_parallelism()?.get();
    if cores < THREADS {
        println!("skipped {THREADS} threads: the host has {cores} cores");
    }
    Ok(cores >= THREADS)
}

/// Races launches over an empty range.
pub fn own_share(context: &Context, report: &mut Report) -> Result {
    // The queues of a new context get their streams in the order in which they are made.
    let context = &Context::on(context.devices())?;
    let kernel = idle::<Four>(context)?;
    let bytes = size_of::<Four>();
    let workers = |count| Worker::made_apart(context, count);
    let own_buffers = |worker: &mut Worker, times| worker.launch(&kernel, None, 0, times);

    let mut queues = Vec::new();
    for name in ["first queue", "second queue", "third queue", "fourth queue"] {
        queues.push(threads(name, workers(1)?, own_buffers));
    }
    report.race("own share", bytes, Timing::Dispatch, LAUNCHES, &mut queues)?;

    if !has_enough_cores()? {
        return Ok(());
    }
    drop(queues);
    let common = [context.buffer(1)?, context.buffer(1)?];
    let common_inputs =
        |worker: &mut Worker, times| worker.launch(&kernel, Some(&common), 0, times);
    for (name, work) in [
        ("eight threads", &own_buffers as &Work),
        ("eight, common inputs", &common_inputs),
    ] {
        let mut rivals = [
            threads("one thread", workers(1)?, own_buffers),
            threads(name, workers(THREADS)?, work),
        ];
        report.race("own share", bytes, Timing::Dispatch, LAUNCHES, &mut rivals)?;
    }
    Ok(())
}

/// Races whole launches and blocking reads, from threads that each have a queue.
pub fn queues(context: &Context, report: &mut Report) -> Result {
    if !has_enough_cores()? {
        return Ok(());
    }
    let kernel = idle::<Four>(context)?;
    let workers = |count| Worker::made_apart(context, count);
    let made_here = |buffer| -> devcopy::Result<_> {
        (0..THREADS).map(|_| Worker::new(context, buffer)).collect()
    };
    let launches = |worker: &mut Worker, times| {
        worker.launch(&kernel, None, 1, times)?;
        worker.queue.finish()
    };
    let mut rivals = [
        threads("own allocations", made_here(OWN_ALLOCATION)?, launches),
        threads("buffers of each thread", workers(THREADS)?, launches),
        threads("buffers of one thread", made_here(PLAIN)?, launches),
    ];
    let bytes = size_of::<Four>();
    report.race("eight queues", bytes, Timing::Batch, 200, &mut rivals)?;
    drop(rivals);

    let mut rivals = [
        threads("one thread", workers(1)?, Worker::read),
        threads("eight threads", workers(THREADS)?, Worker::read),
    ];
    report.race("blocking read", 4, Timing::Dispatch, 200, &mut rivals)
}
