//! Events, futures and failures on the device.

use std::mem::forget;
use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::task::{self, Wake, Waker};
use std::time::Duration;

use devcopy::{Context, Error, GlobalMut, Options};
use futures_lite::future::block_on;

use crate::gate::Gate;
use crate::harness::{Outcome, in_own_process, is_simulator, load, refused, require};
use crate::kernels::Mixer;

tests![
    every_operation_can_be_awaited,
    a_timed_queue_measures_each_command,
    a_trap_reaches_whoever_waits_next,
];
tests![alone:
    a_future_is_woken_once_and_does_not_spin,
    an_event_covers_its_command_and_no_later_one,
    and_then_orders_unrelated_work,
    cancelled_and_forgotten_futures_leave_nothing_dangling,
];

fn every_operation_can_be_awaited(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut x = context.buffer(2)?;
    let mut y = context.buffer(2)?;
    let elsewhere = Context::on(&[context.device()])?;
    let other_queue = elsewhere.queue()?;
    let mut z = elsewhere.buffer::<u8>(1)?;
    let result = block_on(async {
        queue.fill(&mut x, &1)?.event()?.await?;
        queue.write(&mut x, 1, &[2])?.event()?.await?;
        let copied = queue.copy(&x, &mut y)?.event()?;
        let mixed = mixer.mix(&queue, x.view(), y.view_mut())?.event()?;
        copied
            .join(other_queue.fill(&mut z, &1)?.event()?)
            .join(mixed.clone())
            .await?;
        assert!(mixed.is_done()?);
        queue.read(&y, ..)?.await
    });
    assert_eq!(result?, [4, 8]);
    Ok(())
}

fn a_timed_queue_measures_each_command(context: &Context) -> Outcome {
    let len = if is_simulator(context) { 256 } else { 1 << 20 };
    let mixer = Mixer::new(context)?;
    let queue = context.queue_builder().timed().build()?;
    let mut buffer = context.buffer(len)?;
    let [first, second] = [1, 2].map(|salt| {
        mixer
            .salt(&queue, buffer.view_mut(), salt)
            .and_then(|queued| queued.event())
    });
    let first = first?;
    let second = second?;
    let sum = first.duration()? + second.duration()?;
    assert!(first.duration()? > Duration::ZERO);
    assert_eq!(first.join(second).duration()?, sum);
    refused(
        context.queue()?.fill(&mut buffer, &0)?.event()?.duration(),
        &["timed()"],
    );
    Ok(())
}

struct Post(Sender<()>);

impl Wake for Post {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

fn a_future_is_woken_once_and_does_not_spin(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut buffer = context.buffer_from(&[0_u8])?;
    let gate = Gate::close(&queue, ())?;
    let mut event = pin!(queue.fill(&mut buffer, &1)?.event()?);
    let [(stale, stale_wakes), (latest, wakes)] =
        [channel(), channel()].map(|(post, wakes)| (Waker::from(Arc::new(Post(post))), wakes));
    for waker in [&stale, &latest] {
        assert!(
            event
                .as_mut()
                .poll(&mut task::Context::from_waker(waker))
                .is_pending()
        );
    }
    assert!(wakes.try_recv().is_err());
    gate.open();
    wakes.recv_timeout(Duration::from_secs(60))?;
    assert!(matches!(
        event.poll(&mut task::Context::from_waker(&latest)),
        task::Poll::Ready(Ok(()))
    ));
    assert!(wakes.try_recv().is_err() && stale_wakes.try_recv().is_err());
    Ok(())
}

fn an_event_covers_its_command_and_no_later_one(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut buffer = context.buffer_from(&[0_u8])?;
    let early = queue.fill(&mut buffer, &1)?.event()?;
    let gate = Gate::close(&queue, ())?;
    let late = queue.fill(&mut buffer, &2)?.event()?;
    block_on(early.clone())?;
    assert!(early.is_done()? && !early.join(late).is_done()?);
    gate.open();
    Ok(())
}

/// A real driver might only be slow to start the second fill. The runtime's own tests rule that out
/// on the host back end.
fn and_then_orders_unrelated_work(context: &Context) -> Outcome {
    let held = context.queue()?;
    let queue = context.queue()?;
    let mut x = context.buffer_from(&[0_u8])?;
    let mut y = context.buffer_from(&[0_u8])?;
    let foreign = Context::on(&[context.device()])?.queue()?;
    let gate = Gate::close(&held, ())?;
    let first = held.fill(&mut x, &1)?.event()?;
    let second = first.and_then(&queue, |queue| queue.fill(&mut y, &2))?;
    refused(
        first.and_then(&foreign, |_| unreachable!("the event is checked first")),
        &["another context"],
    );
    assert!(!second.is_done()?);
    gate.open();
    second.wait()?;
    assert!(first.is_done()?);
    Ok(())
}

fn cancelled_and_forgotten_futures_leave_nothing_dangling(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let mut buffer = context.buffer_from(&[1_u32; 1000])?;
    let gate = Gate::close(&queue, ())?;
    let mut cancelled = Box::pin(queue.read(&buffer, ..)?);
    assert!(
        cancelled
            .as_mut()
            .poll(&mut task::Context::from_waker(Waker::noop()))
            .is_pending()
    );
    drop(cancelled);
    forget(queue.read(&buffer, ..)?);

    // If the cancelled read's host memory were reused now, its copy, which the gate holds up, would
    // later overwrite the bystander's elements.
    let other = context.queue()?;
    let twos = context.buffer_from(&[2_u32; 1000])?;
    let bystander = other.read(&twos, ..)?;
    bystander.event().wait()?;
    let kept = queue.read(&buffer, ..)?;
    forget(queue.fill(&mut buffer, &3)?.event()?);
    drop(buffer);
    gate.open();
    assert_eq!(
        (kept.wait()?, bystander.wait()?),
        (vec![1; 1000], vec![2; 1000])
    );
    Ok(())
}

/// Asserts that waiting for `event`, reading `buffer` and allocating all report that the context is
/// lost.
fn assert_lost(context: &Context, buffer: &devcopy::Buffer<u32>, event: devcopy::Event) {
    let errors = [
        block_on(event).err(),
        buffer.to_vec().err(),
        buffer.map(..).err(),
        context.buffer::<u8>(1).err(),
    ];
    assert!(
        errors
            .iter()
            .all(|error| matches!(error, Some(Error::Lost(_)))),
        "{errors:?}"
    );
}

fn a_trap_reaches_whoever_waits_next(context: &Context) -> Outcome {
    require(
        context.device().name().contains("NVIDIA"),
        "a GPU, as a trap on a CPU ends the process",
    )?;
    in_own_process("a_trap_reaches_whoever_waits_next", || {
        let source = r#"DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            for (int i = 0; i < 1000000; i++) atomic_inc(f->ptr);
            asm volatile("trap;");
        }"#;
        let queue = context.queue()?;
        let mut buffer = context.buffer(1)?;
        let kernel = load::<GlobalMut<u32>>(context, source, &Options::new())?;
        let event = kernel.launch(&queue, 1, buffer.view_mut())?.event()?;
        assert_lost(context, &buffer, event);
        refused(
            kernel.launch(&queue, 1, buffer.view_mut()),
            &["context is lost"],
        );
        Ok(())
    })
}
