//! Work starts without a wait. Mesa holds commands back until their queue is flushed.

use std::ptr::null;
use std::time::{Duration, Instant};

use devcopy::{Context, Dialect, Queue};
use opencl3::event::{CL_COMPLETE, Event};

use crate::harness::{Outcome, is_simulator, require};
use crate::kernels::Mixer;

// These tests call the OpenCL loader directly. Oclgrind cannot take such calls from several
// threads.
tests![alone: commands_start_by_themselves, a_flush_starts_the_commands_of_other_code];

/// Queues an OpenCL event that devcopy knows nothing of, runs `then`, and asserts that the event
/// completes.
fn assert_starts(queue: &Queue, then: impl FnOnce() -> devcopy::Result<()>) -> Outcome {
    let native = queue.lend((), |(), native| native)?;
    // SAFETY: the queue is alive, and the wait list is empty.
    let event = unsafe { cl3::command_queue::enqueue_marker_with_wait_list(native, 0, null()) };
    let event = Event::new(event.expect("a marker"));
    then()?;
    // Every other way to watch the event would flush the queue.
    let deadline = Instant::now() + Duration::from_secs(20);
    while event.command_execution_status()?.0 != CL_COMPLETE {
        assert!(Instant::now() < deadline, "the work has not started");
        std::thread::yield_now();
    }
    Ok(queue.finish()?)
}

fn commands_start_by_themselves(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    require(!is_simulator(context), "a device that runs beside the host")?;
    let queue = context.queue()?;
    let mixer = Mixer::new(context)?;
    let mut first = context.buffer_from(&[1, 2])?;
    let mut second = context.buffer_from(&[0, 0])?;
    assert_starts(&queue, || mixer.salt(&queue, first.view_mut(), 1).map(drop))?;
    assert_starts(&queue, || queue.copy(&first, &mut second).map(drop))?;
    assert_starts(&queue, || queue.fill(&mut first, &0).map(drop))?;
    assert_eq!(
        (first.to_vec()?, second.to_vec()?),
        (vec![0, 0], vec![4, 7])
    );
    Ok(())
}

fn a_flush_starts_the_commands_of_other_code(context: &Context) -> Outcome {
    let queue = context.queue()?;
    if context.device().dialect() == Dialect::OpenCl {
        assert_starts(&queue, || queue.flush())?;
    }
    // A flush of a busy queue neither fails nor waits.
    if !is_simulator(context) {
        let gate = crate::gate::Gate::close(&queue, ())?;
        let flushed = queue.flush();
        gate.open();
        flushed?;
    }
    Ok(queue.finish()?)
}
