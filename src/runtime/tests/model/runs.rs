//! The operations that run a closure through a recording.

use std::mem;

use fastrand::Rng;

use super::{Id, LEN, World};
use crate::runtime::tests::kernels::Mix;
use crate::{Error, Queue, Result};

/// Runs any operations, mostly on the run's own handle. The same ones run twice, so that the second
/// time may get a graph.
pub fn run_anything(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let Some(mut recording) = world.runners.pop() else {
        return Ok(());
    };
    let queue = world.any_queue(queues);
    let other = world.any_queue(queues);
    let seed = world.random.u64(..);
    for _ in 0..2 {
        let outer_random = mem::replace(&mut world.random, Rng::with_seed(seed));
        recording.run(queue, |own| {
            let queues = [own, own, own, own, queue, other];
            (0..3).try_for_each(|_| world.step_on(&queues))
        })?;
        world.random = outer_random;
    }
    world.runners.push(recording);
    Ok(())
}

/// What a command of a run does to the model.
#[derive(Clone, Copy)]
enum Effect {
    Mix { from: Id, to: Id, amount: u32 },
    Copy { from: Id, to: Id },
    Fill { to: Id, value: u32 },
}

/// Runs launches, copies and fills, and replays them on any queue.
pub fn run_and_replay(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let Some(mut recording) = world.runners.pop() else {
        return Ok(());
    };
    let kinds = [0, 1, 0, 2, 3, 0];
    let effects: Vec<_> = recording.run(world.any_queue(queues), |queue| {
        kinds
            .map(|kind| command(world, queue, kind))
            .into_iter()
            .collect()
    })?;
    apply(world, &effects);
    match recording.replay(world.any_queue(queues)) {
        Ok(_) => apply(world, &effects),
        // The queue may be timed, be another run's, or have been used by another thread.
        Err(Error::NoReplay { .. }) => {}
        Err(other) => return Err(other),
    }
    world.runners.push(recording);
    Ok(())
}

fn command(world: &mut World<'_>, queue: &Queue, kind: u8) -> Result<Effect> {
    let amount = world.random.u32(..);
    let [source, target] = world.buffers.several(&mut world.random);
    let from = source.id;
    let to = target.id;
    let source = source.buffer.view();
    let target = target.buffer.view_mut();
    let kernels = world.kernels;
    match kind {
        0 => kernels
            .small
            .launch(queue, LEN, Mix::new(Some(source), target, amount))?,
        1 => kernels
            .large
            .launch(queue, LEN, Mix::new(Some(source), target, amount))?,
        2 => {
            return queue
                .copy(source, target)
                .map(|_| Effect::Copy { from, to });
        }
        _ => {
            return queue
                .fill(target, &amount)
                .map(|_| Effect::Fill { to, value: amount });
        }
    };
    Ok(Effect::Mix { from, to, amount })
}

fn apply(world: &mut World<'_>, effects: &[Effect]) {
    for &effect in effects {
        match effect {
            Effect::Mix { from, to, amount } => world.model.mix(Some(from), to, amount),
            Effect::Copy { from, to } => world.model.0[to] = world.model.0[from],
            Effect::Fill { to, value } => world.model.0[to] = [value; LEN],
        }
    }
}
