//! Events, futures and scopes end when their work has ended, and not before.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::task::{self, Poll, Wake, Waker};
use std::time::Duration;

use super::rig::{Rig, lazily, on_seeds};
use crate::backend::host::{Call, Fault, Profile};
use crate::{Error, Event, Result};

/// Asserts that `event` stays unfinished although all commands that can run have run, and that it
/// finishes once the gates are opened.
fn assert_held_by_gate(rig: &Rig, event: &Event) -> Result<()> {
    rig.control.run_device();
    assert!(!event.is_done()?);
    rig.control.open_gates();
    rig.control.run_device();
    assert!(event.is_done()?);
    Ok(())
}

#[test]
fn an_event_covers_its_command_and_no_later_one() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[1_u32])?;
        let early = queue.fill(&mut buffer, &0)?.event()?;
        rig.close_gate(&queue, ())?;
        let late = queue.fill(&mut buffer, &0)?.event()?;
        assert!(!early.is_done()?);
        early.wait()?;
        assert!(early.is_done()?);
        assert_held_by_gate(rig, &early.join(late))
    });
}

#[test]
fn and_then_orders_unrelated_work() {
    lazily(&Profile::ALL, |rig| {
        let builder = || rig.context.queue_builder();
        for queue in [builder().build()?, builder().out_of_order().build()?] {
            let held = rig.context.queue()?;
            let mut x = rig.context.buffer_from(&[0_u8])?;
            let mut y = rig.context.buffer_from(&[0_u8])?;
            rig.close_gate(&held, ())?;
            let first = held.fill(&mut x, &1)?.event()?;
            let second = first.and_then(&queue, |queue| queue.fill(&mut y, &2))?;
            assert_held_by_gate(rig, &second)?;
        }
        Ok(())
    });
}

#[test]
fn the_end_of_a_write_comes_after_its_first_piece() {
    lazily(&[Profile::Cuda], |rig| {
        let held = rig.context.queue()?;
        let queue = rig.context.queue_builder().out_of_order().build()?;
        let data = vec![1_u8; (4 << 20) + 1];
        let mut buffer = rig.context.buffer(data.len())?;
        rig.close_gate(&held, buffer.view_mut().range(..1)?)?;
        let before = rig.control.counts();
        let written = queue.write(&mut buffer, 0, &data)?.event()?;
        assert_eq!(rig.control.counts().since(&before)[Call::Copy], 2);
        assert_held_by_gate(rig, &written)
    });
}

/// Only the first pass of a reduction reads the input, so only that pass waits for the gate itself.
#[cfg(feature = "trace")]
#[test]
fn the_end_of_an_algorithm_comes_after_its_first_pass() {
    lazily(&[Profile::Cuda, Profile::SvmGpu], |rig| {
        // The order of the passes is in question here, and not their result.
        rig.control.define_traced("reduce_u32");
        let held = rig.context.queue()?;
        let queue = rig.context.queue_builder().out_of_order().build()?;
        let reduce = crate::trace::Reduce::<u32>::sum(&rig.context)?;
        let mut from = rig.context.buffer_from(&[1; 5000])?;
        let mut to = rig.context.buffer(1)?;
        rig.close_gate(&held, from.view_mut())?;
        let before = rig.control.counts();
        let reduced = reduce.reduce_into(&queue, from.view(), to.view_mut().one(0)?)?;
        assert_eq!(rig.control.counts().since(&before)[Call::Launch], 2);
        assert_held_by_gate(rig, &reduced.event()?)
    });
}

#[test]
fn a_duration_is_the_sum_over_the_commands() {
    on_seeds(&Profile::ALL, 4, |rig| {
        let builder = rig.context.queue_builder().timed().out_of_order();
        let queue = builder.build()?;
        let from = rig.context.buffer::<u32>(1)?;
        let mut targets = [rig.context.buffer(1)?, rig.context.buffer(1)?];
        let first = queue.copy(&from, &mut targets[0])?.event()?;
        let second = queue.copy(&from, &mut targets[1])?.event()?;
        assert_eq!(first.duration()?, Duration::from_micros(1));
        assert_eq!(first.join(second).duration()?, Duration::from_micros(2));
        Ok(())
    });
}

#[test]
fn a_scope_waits_even_after_a_panic_or_an_error() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let buffer = rig.context.buffer_from(&[7_u32; 64])?;
        for panics in [false, true] {
            let mut out = [0; 64];
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                queue.scope::<()>(|scope| {
                    mem::forget(scope.read(&buffer, 0, &mut out)?);
                    assert_eq!(rig.control.waiting(), 1);
                    if panics {
                        resume_unwind(Box::new(()));
                    }
                    Err(Error::Invalid("the body gives up".into()))
                })
            }));
            assert_eq!(outcome.is_err(), panics);
            assert_eq!(out, [7; 64]);
        }
        Ok(())
    });
}

struct Alarm(Sender<()>);

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

/// A waker, and the channel on which it reports each wake.
fn alarm() -> (Waker, Receiver<()>) {
    let (sender, wakes) = channel();
    (Arc::new(Alarm(sender)).into(), wakes)
}

/// Blocks until the waker is woken. The limit only turns a hang into a failure.
fn await_wake(wakes: &Receiver<()>) {
    let wake = wakes.recv_timeout(Duration::from_secs(60));
    wake.expect("the future is woken");
}

#[test]
fn a_future_asks_for_one_callback_and_wakes_its_latest_waker() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let buffer = rig.context.buffer_from(&[7_u32])?;
        let mut download = pin!(queue.read(&buffer, ..)?);
        let mut poll = |waker| {
            download
                .as_mut()
                .poll(&mut task::Context::from_waker(waker))
        };
        let (old_waker, old_wakes) = alarm();
        let (waker, wakes) = alarm();
        assert!(poll(&old_waker).is_pending());
        let before = rig.control.counts();
        assert_eq!(before[Call::Notify], 1);
        assert!(poll(&waker).is_pending());
        assert_eq!(rig.control.counts(), before);

        rig.control.run_device();
        await_wake(&wakes);
        assert!(old_wakes.try_recv().is_err());
        assert!(matches!(poll(&waker), Poll::Ready(Ok(values)) if values == [7]));
        Ok(())
    });
}

#[test]
fn a_joined_future_waits_for_each_event_in_turn() {
    lazily(&Profile::ALL, |rig| {
        let queues = rig.queues(2)?;
        let mut x = rig.context.buffer_from(&[1_u8])?;
        let mut y = rig.context.buffer_from(&[1_u8])?;
        rig.close_gate(&queues[1], ())?;
        let first = queues[0].fill(&mut x, &0)?.event()?;
        let mut both = pin!(first.join(queues[1].fill(&mut y, &0)?.event()?));
        let (waker, wakes) = alarm();
        let mut poll = || both.as_mut().poll(&mut task::Context::from_waker(&waker));
        assert!(poll().is_pending());
        rig.control.run_device();
        await_wake(&wakes);
        assert!(poll().is_pending());

        rig.control.open_gates();
        rig.control.run_device();
        await_wake(&wakes);
        assert!(matches!(poll(), Poll::Ready(Ok(()))));
        Ok(())
    });
}

#[test]
fn a_future_is_woken_by_a_failure_on_the_device() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let buffer = rig.context.buffer_from(&[7_u32])?;
        let mut download = pin!(queue.read(&buffer, ..)?);
        let (waker, wakes) = alarm();
        let mut task = task::Context::from_waker(&waker);
        assert!(download.as_mut().poll(&mut task).is_pending());
        rig.control.plant(Fault::Trap, 0);
        rig.control.run_device();
        await_wake(&wakes);
        let outcome = download.poll(&mut task);
        assert!(matches!(outcome, Poll::Ready(Err(Error::Lost(_)))));
        Ok(())
    });
}

#[test]
fn a_cancelled_download_keeps_its_memory_until_the_copy_has_run() {
    lazily(&Profile::ALL, |rig| {
        let queue = rig.context.queue()?;
        let ones = rig.context.buffer_from(&[1_u32])?;
        let twos = rig.context.buffer_from(&[2_u32])?;
        rig.close_gate(&queue, ())?;
        let mut cancelled = Box::pin(queue.read(&ones, ..)?);
        let mut task = task::Context::from_waker(Waker::noop());
        assert!(cancelled.as_mut().poll(&mut task).is_pending());
        drop(cancelled);
        let next = rig.context.queue()?.read(&twos, ..)?;
        rig.control.open_gates();
        rig.control.run_device();
        assert_eq!(next.wait()?, [2]);
        Ok(())
    });
}
