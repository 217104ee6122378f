//! Another library's queue is held only for as long as devcopy has work on it.

use std::any::Any;
use std::sync::{Arc, Weak};

use devcopy::{Buffer, Context, Dialect, Event, Queue, Result};
use futures_lite::future::block_on;
use opencl3::command_queue::CommandQueue;

use super::interop::opencl3_context;
use crate::gate::Gate;
use crate::harness::{Outcome, is_simulator};
use crate::ordering::allocated_bytes;

// These tests call the OpenCL loader directly. Oclgrind cannot take such calls from several
// threads.
tests![alone:
    an_adopted_queue_is_released_by_any_wait,
    adoptions_in_turn_cost_the_same_and_keep_their_order,
    a_queue_that_is_adopted_again_keeps_its_work,
];

/// Another library's context, and a context of devcopy's that has adopted it.
struct Library {
    context: Context,
    theirs: Theirs,
}

enum Theirs {
    OpenCl(opencl3::context::Context),
    #[cfg(feature = "cudarc")]
    Cuda(Arc<cudarc::driver::CudaContext>),
}

type Held = Weak<dyn Any + Send + Sync>;

impl Library {
    fn beside(ours: &Context) -> Outcome<Self> {
        Ok(match ours.device().dialect() {
            Dialect::OpenCl => {
                let theirs = opencl3_context(ours)?;
                Self {
                    context: Context::from_opencl3(&theirs)?,
                    theirs: Theirs::OpenCl(theirs),
                }
            }
            #[cfg(not(feature = "cudarc"))]
            Dialect::Cuda => {
                return Err(crate::harness::Stop::Skipped(
                    "needs the feature `cudarc`".into(),
                ));
            }
            #[cfg(feature = "cudarc")]
            Dialect::Cuda => {
                let theirs = cudarc::driver::CudaContext::new(0)?;
                Self {
                    context: Context::from_cudarc(&theirs)?,
                    theirs: Theirs::Cuda(theirs),
                }
            }
        })
    }

    /// Adopts the queue that `held` refers to if that is still alive, and otherwise a new queue.
    /// Only devcopy keeps the queue alive.
    fn adopt(&self, held: Option<&Held>) -> Outcome<(Queue, Held)> {
        let queue = match (held.and_then(Weak::upgrade), &self.theirs) {
            (Some(queue), _) => queue,
            (None, Theirs::OpenCl(theirs)) => Arc::new(CommandQueue::create_default(theirs, 0)?),
            #[cfg(feature = "cudarc")]
            (None, Theirs::Cuda(theirs)) => theirs.new_stream()?,
        };
        let held = Arc::downgrade(&queue);
        let adopted = match self.theirs {
            Theirs::OpenCl(_) => self
                .context
                .adopt_opencl3_queue(queue.downcast().expect("a queue")),
            #[cfg(feature = "cudarc")]
            Theirs::Cuda(_) => self
                .context
                .adopt_cudarc_stream(queue.downcast().expect("a stream")),
        };
        Ok((adopted?, held))
    }
}

fn an_adopted_queue_is_released_by_any_wait(ours: &Context) -> Outcome {
    let library = Library::beside(ours)?;
    let (queue, held) = library.adopt(None)?;
    drop(queue);
    assert_eq!(
        held.strong_count(),
        0,
        "a queue without work is released at once"
    );

    type Wait = fn(&Event, &Buffer<u8>) -> Result<()>;
    let waits: [Wait; 3] = [
        |event, _| event.wait(),
        |event, _| block_on(event.clone()),
        |_, buffer| buffer.to_vec().map(drop),
    ];
    let mut buffer = library.context.buffer_from(&[0])?;
    for wait in waits {
        let (queue, held) = library.adopt(None)?;
        let gate = Gate::close(&queue, ())?;
        let event = queue.fill(&mut buffer, &1)?.event()?;
        drop(queue);
        assert_eq!(held.strong_count(), 1, "the queue still has work");
        gate.open();
        wait(&event, &buffer)?;
        assert_eq!(held.strong_count(), 0);
        assert!(event.is_done()?, "the event outlives the queue");
    }
    Ok(())
}

fn adoptions_in_turn_cost_the_same_and_keep_their_order(ours: &Context) -> Outcome {
    let library = Library::beside(ours)?;
    let own = library.context.queue()?;
    let mut counter = library.context.buffer_from(&[0_u32])?;
    let mut seen = library.context.buffer_from(&[0])?;
    let mut all = Vec::new();
    let turns = if is_simulator(ours) { 200 } else { 1000 };
    for turn in 0..turns {
        let (queue, held) = library.adopt(None)?;
        queue.fill(&mut counter, &turn)?;
        own.copy(&counter, &mut seen)?;
        all.push(held);
        assert!(all.iter().filter(|held| held.strong_count() > 0).count() <= 64);
        if turn % 100 == 99 {
            assert_eq!(seen.to_vec()?, [turn]);
        }
    }
    assert_eq!(counter.to_vec()?, [turns - 1]);

    // A stream with a high index makes an allocation's stamps take more memory. So a small count
    // shows that the new stream has reused a low index.
    let (queue, _) = library.adopt(None)?;
    let mut fresh = library.context.buffer_from(&[0_u8])?;
    let (filled, bytes) = allocated_bytes(|| queue.fill(&mut fresh, &0).map(drop));
    filled?;
    assert!(bytes < 2000, "the first use of a buffer took {bytes} bytes");
    Ok(())
}

fn a_queue_that_is_adopted_again_keeps_its_work(ours: &Context) -> Outcome {
    let library = Library::beside(ours)?;
    let own = library.context.queue()?;
    let mut x = library.context.buffer_from(&[0_u8])?;
    let mut y = library.context.buffer_from(&[0])?;
    let (mut queue, held) = library.adopt(None)?;
    let gate = Gate::close(&queue, ())?;
    // If each adoption made a new stream, more streams would await their release than are allowed
    // to, and the host would block at the gate.
    for turn in 1..=100 {
        queue.fill(&mut x, &turn)?;
        drop(queue);
        queue = library.adopt(Some(&held))?.0;
    }
    let copied = own.copy(&x, &mut y)?.event()?;
    assert!(!copied.is_done()?);
    gate.open();
    assert_eq!(y.to_vec()?, [100]);
    Ok(())
}
