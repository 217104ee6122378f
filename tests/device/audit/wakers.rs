//! One thread wakes every future in the process, so no waker's code may end that thread.

use std::panic::resume_unwind;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{self, Wake, Waker};
use std::time::Duration;

use devcopy::Context;

use crate::gate::Gate;
use crate::harness::Outcome;

tests![alone: a_panic_whose_payload_panics_silences_no_other_future];

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        resume_unwind(Box::new(()));
    }
}

struct Thrower(Sender<()>);

impl Wake for Thrower {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
        resume_unwind(Box::new(Bomb));
    }
}

fn a_panic_whose_payload_panics_silences_no_other_future(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut buffer = context.buffer_from(&[0_u8])?;
    let (post, wakes) = channel();
    let waker = Waker::from(Arc::new(Thrower(post)));
    for _ in 0..2 {
        let gate = Gate::close(&queue, ())?;
        let event = pin!(queue.fill(&mut buffer, &1)?.event()?);
        assert!(
            event
                .poll(&mut task::Context::from_waker(&waker))
                .is_pending()
        );
        gate.open();
        wakes.recv_timeout(Duration::from_secs(20))?;
    }
    Ok(())
}
