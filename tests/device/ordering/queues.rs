//! Ordering between queues, and against the host.

use devcopy::{Context, Options, Queue};

use crate::gate::{Gate, lone_buffer};
use crate::harness::{Outcome, both_transports, is_simulator};
use crate::kernels::{Mixer, mix_on_host};

tests![
    eight_threads_launch_one_kernel,
    many_queues_take_turns_on_one_buffer
];
tests![alone:
    a_command_waits_for_conflicts_and_nothing_else,
    an_out_of_order_queue_overtakes,
    a_dropped_buffer_is_kept_until_its_last_use,
    staged_launches_do_not_wait_until_the_pool_is_used_up,
];

fn eight_threads_launch_one_kernel(context: &Context) -> Outcome {
    let shared_queue = context.queue()?;
    let launches = if is_simulator(context) { 10 } else { 200 };
    for options in both_transports(Options::new()) {
        let mixer = Mixer::with(context, options)?;
        let work = |thread: u32| -> devcopy::Result<()> {
            let own_queue = context.queue()?;
            let mut buffer = context.buffer(3)?;
            let mut expected = [0; 3];
            for launch in 0..launches {
                let queue = if thread.is_multiple_of(2) {
                    &own_queue
                } else {
                    &shared_queue
                };
                mixer.salt(queue, buffer.view_mut(), thread * 1000 + launch)?;
                mix_on_host(&[], &mut expected, thread * 1000 + launch);
            }
            assert_eq!(buffer.to_vec()?, expected);
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..8)
                .map(|thread| scope.spawn(move || work(thread)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("it returns"))
        })?;
    }
    Ok(())
}

fn many_queues_take_turns_on_one_buffer(context: &Context) -> Outcome {
    let queues = (0..11)
        .map(|_| context.queue())
        .collect::<Result<Vec<Queue>, _>>()?;
    let mixer = Mixer::new(context)?;
    let mut buffer = context.buffer(2)?;
    let mut expected = [0; 2];
    for turn in 0..60 {
        // The work of a queue must still run when the queue is dropped at once.
        let passing = context.queue()?;
        mixer.salt(
            queues.get(turn * 5 % 13).unwrap_or(&passing),
            buffer.view_mut(),
            turn as u32,
        )?;
        mix_on_host(&[], &mut expected, turn as u32);
    }
    assert_eq!(buffer.to_vec()?, expected);
    Ok(())
}

fn a_command_waits_for_conflicts_and_nothing_else(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let held = context.queue()?;
    let free = context.queue()?;
    let [mut read, mut written, mut other] =
        [1, 2, 3].map(|value| lone_buffer(context, &[value]).expect("a buffer"));
    let gate = Gate::close(&held, ())?;
    mixer.mix(&held, read.view(), written.view_mut())?;

    // Neither another reader nor the host's own read waits for the gate.
    mixer.mix(&free, read.view(), other.view_mut())?;
    assert_eq!((other.to_vec()?, read.to_vec()?), (vec![10], vec![1]));

    let after_write = context.queue()?;
    let after_read = context.queue()?;
    let reads_result = mixer
        .mix(&after_write, written.view(), other.view_mut())?
        .event()?;
    let overwrites_input = after_read.fill(&mut read, &100)?.event()?;
    assert!(!reads_result.is_done()? && !overwrites_input.is_done()?);
    gate.open();
    assert_eq!(
        [other.to_vec()?, written.to_vec()?, read.to_vec()?],
        [[37], [7], [100]]
    );
    Ok(())
}

fn an_out_of_order_queue_overtakes(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let held = context.queue()?;
    let queue = context.queue_builder().out_of_order().build()?;
    let mut blocked = lone_buffer(context, &[1])?;
    let mut free = lone_buffer(context, &[1])?;
    let gate = Gate::close(&held, blocked.view_mut())?;
    for _ in 0..10 {
        let behind = mixer.salt(&queue, blocked.view_mut(), 0)?.event()?;
        mixer.salt(&queue, free.view_mut(), 0)?.event()?.wait()?;
        assert!(!behind.is_done()?);
    }
    assert_eq!(free.to_vec()?, [3_u32.pow(10)]);
    gate.open();
    assert_eq!(blocked.to_vec()?, [3_u32.pow(10)]);
    Ok(())
}

fn a_dropped_buffer_is_kept_until_its_last_use(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let held = context.queue()?;
    let other = context.queue()?;
    let input = lone_buffer(context, &[5; 64])?;
    let mut out = lone_buffer(context, &[0; 64])?;
    let mut spare = lone_buffer(context, &[0; 64])?;
    let gate = Gate::close(&held, ())?;
    mixer.mix(&held, input.view(), out.view_mut())?;
    mixer.mix(&other, input.view(), spare.view_mut())?.wait()?;
    let address = input.address();
    drop((input, held));

    let next = lone_buffer(context, &[9_u32; 64])?;
    assert!(address.is_none() || next.address() != address);
    gate.open();
    assert_eq!(out.to_vec()?, [5; 64]);
    // Now that it is idle, the memory is used again.
    context.queue()?.finish()?;
    assert_eq!(lone_buffer(context, &[9_u32; 64])?.address(), address);
    Ok(())
}

fn staged_launches_do_not_wait_until_the_pool_is_used_up(context: &Context) -> Outcome {
    let mixer = Mixer::with(context, Options::new().staged())?;
    let queue = context.queue()?;
    let mut buffer = context.buffer_from(&[0])?;
    let mut expected = [0];
    let gate = Gate::close(&queue, ())?;
    for salt in 0..64 {
        mixer.salt(&queue, buffer.view_mut(), salt)?;
        mix_on_host(&[], &mut expected, salt);
    }
    gate.open();
    assert_eq!(buffer.to_vec()?, expected);
    Ok(())
}
