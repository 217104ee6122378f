//! Memory that is dropped while it is busy comes back within the heap's bound.

use devcopy::{Buffer, Context, GlobalMut, Kernel, Options, Queue, Queued, Result};
use futures_lite::future::block_on;

use crate::harness::{Outcome, is_simulator, load, require};
use crate::layer::layer;

tests![alone: every_wait_frees_what_is_past_the_bound, a_busy_block_does_not_shield_idle_ones];

/// Keeps a queue busy for a while.
struct Spinner {
    kernel: Kernel<(GlobalMut<'static, u32>, u32)>,
    turns: u32,
}

impl Spinner {
    fn new(context: &Context, turns: u32) -> Outcome<Self> {
        require(!is_simulator(context), "a device that runs beside the host")?;
        let source = "DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            uint x = f->_0.ptr[0];
            for (uint i = 0; i < f->_1; i++) x = x * x + i;
            f->_0.ptr[0] = x;
        }";
        Ok(Self {
            kernel: load(context, source, &Options::new().group(1))?,
            turns,
        })
    }

    fn spin<'q>(&self, queue: &'q Queue, state: &mut Buffer<u32>) -> Result<Queued<'q>> {
        let kernel: &Kernel<(GlobalMut<u32>, u32)> = &self.kernel;
        kernel.launch(queue, 1, (state.view_mut(), self.turns))
    }
}

fn bound(context: &Context) -> usize {
    (context.device().memory_bytes() / 16).min(1 << 30) as usize
}

/// Buffers that together exceed the heap's bound, though each alone is within it.
fn ballast(context: &Context) -> Result<Vec<Buffer<u8>>> {
    (0..3)
        .map(|_| context.buffer(bound(context) / 5 * 2))
        .collect()
}

fn every_wait_frees_what_is_past_the_bound(context: &Context) -> Outcome {
    type Wait = fn(&Queue, Queued<'_>, &Buffer<u32>) -> Result<()>;
    let waits: [(&str, Wait); 9] = [
        ("a receipt", |_, queued, _| queued.wait()),
        ("an event", |_, queued, _| queued.event()?.wait()),
        ("a future", |_, queued, _| block_on(queued.event()?)),
        ("a poll", |_, queued, _| {
            let event = queued.event()?;
            while !event.is_done()? {}
            Ok(())
        }),
        ("a read", |_, _, state| state.to_vec().map(drop)),
        ("a map", |_, _, state| state.map(..).map(drop)),
        ("a queue", |queue, _, _| queue.finish()),
        ("a scope", |queue, _, _| queue.scope(|_| Ok(()))),
        ("a download", |queue, _, state| {
            queue.read(state, ..)?.wait().map(drop)
        }),
    ];
    let mut spinner = Spinner::new(context, 1 << 24)?;
    let queue = context.queue()?;
    let mut state = context.buffer(1)?;
    let before = layer().bytes;
    let is_within = || layer().bytes - before <= bound(context);
    for (name, wait) in waits {
        // The spin is lengthened until it outlasts the drop.
        loop {
            let buffers = ballast(context)?;
            spinner.spin(&queue, &mut state)?;
            buffers
                .iter()
                .try_for_each(|buffer| queue.lend(buffer.view(), |_, _| ()))?;
            let last = queue.fill(&mut state, &0)?;
            drop(buffers);
            if !is_within() {
                wait(&queue, last, &state)?;
                break;
            }
            spinner.turns = spinner.turns.checked_mul(4).expect("busy memory is kept");
        }
        assert!(is_within(), "too much is kept after waiting for {name}");
    }
    Ok(())
}

fn a_busy_block_does_not_shield_idle_ones(context: &Context) -> Outcome {
    let spinner = Spinner::new(context, 1 << 28)?;
    let queue = context.queue()?;
    let before = layer().bytes;
    let mut busy = context.buffer(1)?;
    let idle = ballast(context)?;
    spinner.spin(&queue, &mut busy)?;
    drop(busy);
    drop(idle);
    let kept = layer().bytes - before;
    assert!(kept <= bound(context), "{kept} bytes are kept");
    Ok(())
}
