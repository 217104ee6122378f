//! A host that never waits cannot run ahead of the device without bound.
//!
//! The commands here are empty, so that a driver's own limit cannot stop the host first.

use std::mem;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use devcopy::{Context, Queue, Result};

use crate::gate::Gate;
use crate::harness::{Outcome, require};
use crate::kernels::{Mix, Mixer};

tests![alone:
    a_producer_is_held_at_the_bound,
    the_steps_of_a_replay_count,
    a_lane_keeps_its_count_for_the_next_queue,
    dropped_buffers_hold_their_producer,
    dropped_images_hold_their_producer,
];

const MAX_COMMANDS: usize = 8192;
/// The heap's bound, and the block that takes the heap past it. Each block costs a marker, so a
/// driver may hold the host sooner.
const MAX_BLOCKS: usize = 1024 + 1;

/// Runs `produce` in a loop behind `gate`, and asserts that the host is held after a number of
/// turns in `held`.
fn assert_held(
    gate: Gate,
    held: RangeInclusive<usize>,
    mut produce: impl FnMut() -> Result<()> + Send,
) -> Outcome {
    let turns = AtomicUsize::new(0);
    thread::scope(|scope| {
        let producer = scope.spawn(|| {
            (1..=3 * held.end())
                .try_for_each(|turn| produce().map(|()| turns.store(turn, Ordering::Relaxed)))
        });
        // If the host is held too early, the gate opens by itself and fails the test.
        let mut ahead = 0;
        loop {
            thread::sleep(Duration::from_millis(300));
            let before = mem::replace(&mut ahead, turns.load(Ordering::Relaxed));
            if ahead == before && (ahead >= *held.start() || producer.is_finished()) {
                break;
            }
        }
        gate.open();
        producer.join().expect("it returns")?;
        assert!(held.contains(&ahead), "the host ran {ahead} turns ahead");
        Ok(())
    })
}

fn a_producer_is_held_at_the_bound(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut empty = context.buffer(0)?;
    let gate = Gate::close(&queue, ())?;
    assert_held(gate, 8000..=MAX_COMMANDS, || {
        mixer.salt(&queue, empty.view_mut(), 1).map(drop)
    })
}

fn the_steps_of_a_replay_count(context: &Context) -> Outcome {
    const STEPS: usize = 128;
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut empty = context.buffer(0)?;
    let mut recording = context.recording();
    for _ in 0..STEPS {
        let step = recording.launch(&mixer.0, 0)?;
        recording.set(
            step,
            Mix {
                from: None,
                to: empty.view_mut(),
                salt: 0,
            },
        )?;
    }
    recording.replay(&queue)?.wait()?;
    let gate = Gate::close(&queue, ())?;
    assert_held(gate, 60..=MAX_COMMANDS / STEPS, || {
        recording.replay(&queue).map(drop)
    })
}

/// Queues that are dropped at once come to share eight lanes.
fn a_lane_keeps_its_count_for_the_next_queue(context: &Context) -> Outcome {
    let held = context.queue()?;
    let mut empty = context.buffer::<u8>(0)?;
    let gate = Gate::close(&held, empty.view_mut())?;
    let batch = |queue: Queue| (0..512).try_for_each(|_| queue.lend(empty.view(), |_, _| ()));
    // A loan is two commands.
    assert_held(gate, 50..=8 * MAX_COMMANDS / 1024, || {
        batch(context.queue()?)
    })
}

fn dropped_buffers_hold_their_producer(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let gate = Gate::close(&queue, ())?;
    assert_held(gate, 1..=MAX_BLOCKS, || {
        queue.lend(context.buffer_from(&[0_u8])?.view(), |_, _| ())
    })
}

/// Images do not come from the heap, but wait there to be freed.
fn dropped_images_hold_their_producer(context: &Context) -> Outcome {
    require(context.device().has_images(), "images")?;
    let queue = context.queue()?;
    let gate = Gate::close(&queue, ())?;
    assert_held(gate, 1..=MAX_BLOCKS, || {
        queue.lend(context.image::<[u8; 4], 2>([1, 1])?.view(), |_, _| ())
    })
}
