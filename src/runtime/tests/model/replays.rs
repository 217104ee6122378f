//! The operations on a recording and on a resident functor, which keep buffers without a borrow.

use super::{Id, LEN, World};
use crate::runtime::tests::kernels::{LARGE, LargeMix, Mix, SmallMix};
use crate::{Context, Queue, Recording, Resident, Result, Step, field};

/// What a launch of a [`Mix`] does to the model.
#[derive(Clone, Copy)]
struct Effect {
    from: Option<Id>,
    to: Id,
    amount: u32,
}

#[derive(Clone, Copy)]
enum AnyStep {
    Small(Step<SmallMix<'static>>),
    Large(Step<LargeMix<'static>>),
}

enum Entry {
    Launch(AnyStep, Effect),
    Copy { from: Id, to: Id },
}

pub struct Recorded {
    recording: Recording,
    entries: Vec<Entry>,
}

impl Recorded {
    pub fn new(context: &Context) -> Self {
        Self {
            recording: context.recording(),
            entries: Vec::new(),
        }
    }
}

/// Adds a step to the recording, or starts a new recording.
pub fn change_recording(world: &mut World<'_>, _: &[&Queue]) -> Result<()> {
    if world.recorded.entries.len() == 4 {
        world.recorded = Recorded::new(world.context);
    }
    let recording = &mut world.recorded.recording;
    let step = match world.random.u8(..3) {
        0 => AnyStep::Small(recording.launch(&world.kernels.small, LEN)?),
        1 => AnyStep::Large(recording.launch(&world.kernels.large, LEN)?),
        _ => {
            let [from, to] = world.buffers.several(&mut world.random);
            recording.copy(&from.buffer, &mut to.buffer)?;
            world.recorded.entries.push(Entry::Copy {
                from: from.id,
                to: to.id,
            });
            return Ok(());
        }
    };
    let effect = set_step(world, step)?;
    world.recorded.entries.push(Entry::Launch(step, effect));
    Ok(())
}

/// Gives `step` a random functor.
fn set_step(world: &mut World<'_>, step: AnyStep) -> Result<Effect> {
    let amount = world.random.u32(..);
    let [from, to] = world.buffers.several(&mut world.random);
    let source = Some(from.buffer.view());
    let target = to.buffer.view_mut();
    let recording = &mut world.recorded.recording;
    match step {
        AnyStep::Small(step) => recording.set(step, Mix::new(source, target, amount))?,
        AnyStep::Large(step) => recording.set(step, Mix::new(source, target, amount))?,
    }
    Ok(Effect {
        from: Some(from.id),
        to: to.id,
        amount,
    })
}

/// Replays the recording twice, and gives some steps other functors in between.
pub fn replay(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    replay_once(world, queues)?;
    for index in 0..world.recorded.entries.len() {
        if let (&Entry::Launch(step, _), true) =
            (&world.recorded.entries[index], world.random.bool())
        {
            world.recorded.entries[index] = Entry::Launch(step, set_step(world, step)?);
        }
    }
    replay_once(world, queues)
}

fn replay_once(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    world.recorded.recording.replay(queue)?;
    for entry in &world.recorded.entries {
        match *entry {
            Entry::Launch(_, Effect { from, to, amount }) => world.model.mix(from, to, amount),
            Entry::Copy { from, to } => world.model.0[to] = world.model.0[from],
        }
    }
    Ok(())
}

pub struct ResidentMix {
    resident: Resident<LargeMix<'static>>,
    to: Id,
    /// The functor's weights. Its salt is zero.
    weights: [u32; LARGE],
}

/// Makes up to three changes to the resident functor, and launches it.
pub fn launch_resident(world: &mut World<'_>, queues: &[&Queue]) -> Result<()> {
    let queue = world.any_queue(queues);
    let mut own = match world.resident.take() {
        Some(own) => own,
        None => new_resident(world)?,
    };
    for _ in 0..world.random.usize(..4) {
        if world.random.u8(..3) == 0 {
            let to = world.buffers.one(&mut world.random);
            let view = to.buffer.view_mut();
            own.resident.set(field!(LargeMix, to), view)?;
            own.to = to.id;
        } else {
            let index = world.random.usize(..LARGE);
            own.weights[index] = world.random.u32(..);
            let weight = field!(LargeMix, weights).at(index)?;
            own.resident.set(weight, own.weights[index])?;
        }
    }
    own.resident.launch(queue, LEN)?;
    let amount = own.weights.into_iter().fold(0, u32::wrapping_add);
    world.model.mix(None, own.to, amount);
    // Now and then the functor is dropped while its launch is still to run.
    world.resident = (world.random.u8(..6) > 0).then_some(own);
    Ok(())
}

fn new_resident(world: &mut World<'_>) -> Result<ResidentMix> {
    let resident = world.kernels.large.resident()?;
    let to = world.buffers.one(&mut world.random);
    resident.store(Mix::new(None, to.buffer.view_mut(), 0))?;
    Ok(ResidentMix {
        resident,
        to: to.id,
        weights: [0; LARGE],
    })
}
