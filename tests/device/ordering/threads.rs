//! The queues of threads that end.

use std::sync::{Arc, Weak};
use std::thread;

use devcopy::{Buffer, Context, Queue, Result};

use crate::harness::{Outcome, in_own_process};

tests![a_thread_that_ends_leaves_its_queue_to_a_live_call];

/// The thread's queue is its first thread-local, so the driver's own are destroyed before it.
fn write_on_a_new_thread() -> Result<(Weak<Queue>, Buffer<u32>)> {
    let worker = thread::spawn(|| {
        let queue = Queue::per_thread()?;
        let mut buffer = queue.context().buffer(1000)?;
        queue.write(&mut buffer, 0, &[5; 1000])?;
        Ok((Arc::downgrade(&queue), buffer))
    });
    worker.join().expect("it returns")
}

fn a_thread_that_ends_leaves_its_queue_to_a_live_call(_: &Context) -> Outcome {
    in_own_process("a_thread_that_ends_leaves_its_queue_to_a_live_call", || {
        let mut earlier = Weak::new();
        for _ in 0..3 {
            let (queue, buffer) = write_on_a_new_thread()?;
            assert_eq!(
                queue.strong_count(),
                1,
                "the thread's destructors dropped its queue"
            );
            assert_eq!(
                earlier.strong_count(),
                0,
                "the queues of ended threads pile up"
            );
            assert_eq!(buffer.to_vec()?, [5; 1000]);
            earlier = queue;
        }
        Context::global()?.trim();
        assert_eq!(earlier.strong_count(), 0);
        Ok(())
    })
}
