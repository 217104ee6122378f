//! Commands that conflict are ordered, on any queues, and commands that do not conflict are not.

use super::kernels::{Mix, SmallMix, mixed};
use super::model::{Kernels, World};
use super::rig::{Rig, in_every_order, lazily, on_seeds};
use crate::backend::host::{Call, Profile};
use crate::{Advice, Error, Queue, Result, usm};

/// Runs random programs on the queues that `make_queues` gives.
fn follow_the_model(make_queues: impl Fn(&Rig) -> Result<Vec<Queue>>) {
    let counts = on_seeds(&Profile::WITH_SLABS, 12, |rig| {
        let queues = make_queues(rig)?;
        let kernels = Kernels::load(&rig.context)?;
        let mut world = World::new(&rig.context, &kernels, rig.seed)?;
        (0..120).try_for_each(|_| world.step(&queues))?;
        world.check()
    });
    let paths = [
        Call::QueueAfter,
        Call::IsDone,
        Call::Wait,
        Call::Fill,
        Call::WrapHost,
        Call::UpdateGraph,
        Call::Flush,
    ];
    for call in paths {
        assert!(counts[call] > 0, "no program led to {call:?}");
    }
}

#[test]
fn one_queue_follows_the_model() {
    follow_the_model(|rig| rig.queues(1));
}

#[test]
fn two_queues_follow_the_model() {
    follow_the_model(|rig| rig.queues(2));
}

#[test]
fn three_queues_follow_the_model() {
    follow_the_model(|rig| rig.queues(3));
}

#[test]
fn many_queues_follow_the_model() {
    follow_the_model(|rig| rig.queues(20));
}

#[test]
fn out_of_order_and_timed_queues_follow_the_model() {
    follow_the_model(|rig| {
        let builder = || rig.context.queue_builder();
        Ok(vec![
            builder().out_of_order().build()?,
            builder().out_of_order().timed().build()?,
            builder().timed().build()?,
        ])
    });
}

/// One launch writes a buffer, three on other queues read it, and the last overwrites it.
#[test]
fn readers_run_in_every_order_but_only_between_the_writers() {
    for profile in Profile::ALL {
        let orders = in_every_order(profile, |rig| {
            let kernel = SmallMix::kernel(&rig.context)?;
            let queues = rig.queues(5)?;
            let new_buffer = || rig.context.buffer_from(&[0_u32]);
            let mut shared = new_buffer()?;
            let mut outputs = [new_buffer()?, new_buffer()?, new_buffer()?];
            kernel.launch(&queues[0], 1, Mix::new(None, shared.view_mut(), 7))?;
            for (queue, output) in queues[1..].iter().zip(&mut outputs) {
                let functor = Mix::new(Some(shared.view()), output.view_mut(), 0);
                kernel.launch(queue, 1, functor)?;
            }
            kernel.launch(&queues[4], 1, Mix::new(None, shared.view_mut(), 1))?;
            assert_eq!(shared.to_vec()?, [mixed(7, 0, 1)]);
            for output in &outputs {
                assert_eq!(output.to_vec()?, [7]);
            }
            Ok(())
        });
        assert_eq!(orders.len(), 3 * 2, "on {profile:?}");
    }
}

#[test]
fn chains_on_unrelated_buffers_interleave_in_every_way() {
    for is_out_of_order in [false, true] {
        let orders = in_every_order(Profile::Cuda, |rig| {
            let kernel = SmallMix::kernel(&rig.context)?;
            let queues = if is_out_of_order {
                vec![rig.context.queue_builder().out_of_order().build()?]
            } else {
                rig.queues(2)?
            };
            let new_buffer = || rig.context.buffer_from(&[0_u32]);
            let mut buffers = [new_buffer()?, new_buffer()?];
            for amount in 1..=3 {
                for (buffer, queue) in buffers.iter_mut().zip(queues.iter().cycle()) {
                    kernel.launch(queue, 1, Mix::new(None, buffer.view_mut(), amount))?;
                }
            }
            queues.iter().try_for_each(Queue::finish)?;
            for buffer in &buffers {
                assert_eq!(buffer.to_vec()?, [(31 + 2) * 31 + 3]);
            }
            Ok(())
        });
        // There are 20 ways to choose the 3 of 6 places that the first chain takes.
        assert_eq!(orders.len(), 20);
    }
}

#[test]
fn a_queue_waits_once_for_another_however_many_there_are() {
    lazily(&Profile::ALL, |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queues = rig.queues(12)?;
        let mut input = rig.context.buffer_from(&[0_u32])?;
        kernel.launch(&queues[0], 1, Mix::new(None, input.view_mut(), 5))?;
        for queue in &queues[1..] {
            let mut output = rig.context.buffer_from(&[0_u32])?;
            let mut read = || {
                let functor = Mix::new(Some(input.view()), output.view_mut(), 0);
                kernel.launch(queue, 1, functor).map(drop)
            };
            assert_eq!(rig.calls(&mut read)?[Call::QueueAfter], 1);
            let again = rig.calls(&mut read)?;
            assert_eq!((again[Call::QueueAfter], again[Call::Record]), (0, 0));
        }
        Ok(())
    });
}

#[test]
fn the_host_waits_for_conflicting_commands_alone() {
    lazily(&Profile::ALL, |rig| {
        let held = rig.context.queue()?;
        let mut read_by_gate = rig.context.buffer_from(&[1_u32])?;
        let mut unrelated = rig.context.buffer_from(&[2_u32])?;
        rig.close_gate(&held, read_by_gate.view())?;
        assert_eq!(read_by_gate.to_vec()?, [1]);
        assert_eq!(*read_by_gate.map(..)?, [1]);
        unrelated.write(0, &[3])?;

        rig.control.open_gates();
        assert_eq!(rig.control.waiting(), 1);
        read_by_gate.write(0, &[4])?;
        assert_eq!(rig.control.waiting(), 0);
        Ok(())
    });
}

#[test]
fn every_command_starts_without_a_further_call() {
    on_seeds(&[Profile::Objects], 8, |rig| {
        let queues = rig.queues(2)?;
        let kernels = Kernels::load(&rig.context)?;
        let mut world = World::new(&rig.context, &kernels, rig.seed)?;
        for _ in 0..120 {
            world.step(&queues)?;
            rig.control.run_device();
            assert_eq!(rig.control.waiting(), 0);
        }
        world.check()
    });
}

#[test]
fn device_memory_is_refused_on_another_device_even_when_it_is_idle() {
    lazily(&[Profile::SvmCpu], |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queues = rig.queues(2)?;
        let mut memory = rig.context.usm(usm::Device).copy_of(&[0_u32])?;
        let refused = kernel.launch(&queues[1], 1, Mix::new(None, memory.view_mut(), 1));
        assert!(matches!(refused, Err(Error::Foreign { .. })));
        kernel.launch(&queues[0], 1, Mix::new(None, memory.view_mut(), 2))?;
        assert_eq!(memory.to_vec()?, [2]);
        Ok(())
    });
}

#[test]
fn hints_are_ordered_as_reads() {
    lazily(&[Profile::Cuda], |rig| {
        let queues = rig.queues(2)?;
        let mut memory = rig.context.usm(usm::Shared).copy_of(&[0_u32])?;
        queues[0].fill(&mut memory, &1)?;
        let calls = rig.calls(|| queues[1].prefetch(&memory))?;
        assert_eq!((calls[Call::Hint], calls[Call::QueueAfter]), (1, 1));
        let calls = rig.calls(|| queues[0].advise(&memory, Advice::ReadMostly))?;
        assert_eq!((calls[Call::Hint], calls[Call::QueueAfter]), (1, 0));
        Ok(())
    });
}
