//! What drivers do on other threads, and when a thread ends.

use std::cell::RefCell;
use std::thread;

use devcopy::{Buffer, Context, Queue};

use crate::harness::Outcome;

tests![a_thread_local_may_hold_a_queue_and_a_buffer];

/// `HELD` is made before the driver's own thread-locals, so it is destroyed after them.
fn a_thread_local_may_hold_a_queue_and_a_buffer(context: &Context) -> Outcome {
    thread_local! {
        static HELD: RefCell<Option<(Queue, Buffer<u32>)>> = const { RefCell::new(None) };
    }
    for _ in 0..3 {
        let context = context.clone();
        let worker = thread::spawn(move || {
            HELD.with_borrow_mut(|held| -> devcopy::Result<_> {
                let (queue, own) = held.insert((context.queue()?, context.buffer(1000)?));
                let mut copy = context.buffer::<u32>(1000)?;
                queue.write(own, 0, &[5; 1000])?;
                queue.copy(&*own, &mut copy)?;
                Ok(copy)
            })
        });
        assert_eq!(
            worker.join().expect("the thread ends")?.to_vec()?,
            [5; 1000]
        );
    }
    Ok(())
}
