//! A host that never waits by itself cannot run ahead of the device without bound.

use super::kernels::{Mix, SmallMix};
use super::rig::{Rig, lazily};
use crate::Result;
use crate::backend::host::{Call, Profile};

/// The host waits when it is this many commands ahead on one stream, until half of them have run.
const MAX_COMMANDS: usize = 8192;
/// The most dropped allocations that the heap holds, and the one that takes it past that bound.
const MAX_BLOCKS: usize = 1024 + 1;

/// Calls `produce` for `turns`, and returns how many commands were waiting after each turn.
fn leads(rig: &Rig, turns: usize, mut produce: impl FnMut() -> Result<()>) -> Result<Vec<usize>> {
    let turn = |_| produce().map(|()| rig.control.waiting());
    (0..turns).map(turn).collect()
}

fn longest(leads: &[usize]) -> usize {
    leads.iter().copied().max().unwrap_or(0)
}

#[test]
fn a_producer_is_held_at_the_bound_until_half_of_its_commands_have_run() {
    lazily(&[Profile::Cuda, Profile::Objects], |rig| {
        let kernel = SmallMix::adding_kernel(&rig.context)?;
        let queue = rig.context.queue()?;
        let mut total = rig.context.buffer_from(&[0])?;
        let before = rig.control.counts();
        let leads = leads(rig, 2 * MAX_COMMANDS, || {
            let functor = Mix::new(None, total.view_mut(), 1);
            kernel.launch(&queue, 1, functor).map(drop)
        })?;
        assert_eq!(longest(&leads), MAX_COMMANDS - 1);
        assert_eq!(
            leads[MAX_COMMANDS..].iter().min(),
            Some(&(MAX_COMMANDS / 2))
        );
        let calls = rig.control.counts().since(&before);
        assert_eq!((calls[Call::Record], calls[Call::Wait]), (4, 3));
        assert_eq!(total.to_vec()?, [2 * MAX_COMMANDS as u32]);
        Ok(())
    });
}

/// Without graphs, the driver gets each step as a command of its own.
#[test]
fn the_steps_of_a_replay_count_towards_the_bound() {
    const STEPS: usize = 128;
    lazily(&[Profile::SvmGpu], |rig| {
        let queue = rig.context.queue()?;
        let from = rig.context.buffer_from(&[1_u8])?;
        let mut to = rig.context.buffer_from(&[0])?;
        let mut recording = rig.context.recording();
        (0..STEPS).try_for_each(|_| recording.copy(&from, &mut to))?;
        let turns = 2 * MAX_COMMANDS / STEPS;
        let leads = leads(rig, turns, || recording.replay(&queue).map(drop))?;
        assert_eq!(longest(&leads), MAX_COMMANDS - STEPS);
        Ok(())
    });
}

/// Queues that are dropped at once come to share eight streams.
#[test]
fn a_stream_keeps_its_count_for_the_next_queue() {
    const BATCH: usize = 512;
    const STREAMS: usize = 8;
    lazily(&[Profile::Cuda], |rig| {
        let before = rig.control.counts();
        let mut empty = rig.context.buffer_from::<u8>(&[])?;
        // Each queue gets one command that reaches the driver, which is an open gate. Empty fills
        // count towards the bound too, and cost the test less.
        let leads = leads(rig, 2 * STREAMS * MAX_COMMANDS / BATCH, || {
            let queue = rig.context.queue()?;
            rig.close_gate(&queue, ())?;
            rig.control.open_gates();
            (0..BATCH).try_for_each(|_| queue.fill(&mut empty, &0).map(drop))
        })?;
        let calls = rig.control.counts().since(&before);
        assert!(calls[Call::CreateQueue] <= STREAMS + 1);
        assert!((STREAMS..=STREAMS * MAX_COMMANDS / BATCH).contains(&longest(&leads)));
        Ok(())
    });
}

#[test]
fn dropped_buffers_hold_their_producer() {
    lazily(&[Profile::Cuda, Profile::Objects], |rig| {
        let queue = rig.context.queue()?;
        let leads = leads(rig, MAX_BLOCKS + 100, || {
            let mut buffer = rig.context.buffer_from(&[0_u8])?;
            queue.fill(&mut buffer, &1).map(drop)
        })?;
        assert_eq!(longest(&leads), MAX_BLOCKS);
        Ok(())
    });
}

/// Images do not come from the heap, but wait there to be freed.
#[test]
fn dropped_images_hold_their_producer() {
    lazily(&[Profile::Objects], |rig| {
        let queue = rig.context.queue()?;
        let leads = leads(rig, MAX_BLOCKS + 100, || {
            let image = rig.context.image::<[u8; 4], 2>([1, 1])?;
            rig.close_gate(&queue, image.view())?;
            rig.control.open_gates();
            Ok(())
        })?;
        assert_eq!(longest(&leads), MAX_BLOCKS);
        Ok(())
    });
}
