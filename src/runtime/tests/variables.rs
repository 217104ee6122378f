//! The order of the commands that use a program's variables.

use super::rig::{Rig, broken_rules, lazily, on_seeds};
use crate::backend::host::threads::{Task, interleave};
use crate::backend::host::{Call, Fault, Invocation, Profile, READ_ONLY, Rule, Verdict, WRITABLE};
use crate::runtime::tests::kernels::mixed;
use crate::{DeviceCopy, GlobalMut, Kernel, Options, Queue, Result, field};

/// Mixes `amount` into the program's variable, and writes the result to `out`.
#[derive(DeviceCopy)]
#[repr(C)]
struct Step<'a> {
    out: GlobalMut<'a, u32>,
    amount: u32,
}

fn step(run: &mut Invocation<'_>) -> Verdict {
    let variable = run.variable.expect("the program has a variable");
    let out = bytemuck::pod_read_unaligned(&run.functor[..8]);
    let amount = bytemuck::pod_read_unaligned(&run.functor[size_of::<GlobalMut<u32>>()..][..4]);
    let old = bytemuck::pod_read_unaligned(&run.read(variable, 4)?);
    let new = mixed(old, 0, amount).to_ne_bytes();
    if amount != 0 {
        run.write(variable, &new)?;
    }
    run.write(out, &new)
}

fn load<'a>(rig: &Rig, source: &str, options: &Options) -> Result<Kernel<Step<'a>>> {
    rig.control.define("step", Step::LAYOUT, step);
    // SAFETY: the host back end checks each access of a kernel against its allocations.
    unsafe { Kernel::functor_with(&rig.context, source, "step", options) }
}

fn queues(rig: &Rig) -> Result<Vec<Queue>> {
    let mut queues = rig.queues(4)?;
    queues.push(rig.context.queue_builder().out_of_order().build()?);
    Ok(queues)
}

/// Launches in every way, on one queue after another. No two launches share a buffer.
fn take_turns(rig: &Rig, options: &Options) -> Result<()> {
    let kernel = load(rig, WRITABLE, options)?;
    let resident = kernel.resident()?;
    let mut recording = rig.context.recording();
    let recorded = recording.launch(&kernel, 1)?;
    let queues = queues(rig)?;
    let mut random = fastrand::Rng::with_seed(rig.seed);
    let mut state = 0;
    let mut results = Vec::new();
    for amount in 1..25 {
        let queue = &queues[random.usize(..queues.len())];
        let mut buffer = rig.context.buffer::<u32>(1)?;
        let out = buffer.view_mut();
        match random.u8(..3) {
            0 => kernel.launch(queue, 1, Step { out, amount })?,
            1 => {
                recording.set(recorded, Step { out, amount })?;
                recording.replay(queue)?
            }
            _ => {
                resident.store(Step { out, amount: 0 })?;
                resident.set(field!(Step, amount), amount)?;
                resident.launch(queue, 1)?
            }
        };
        state = mixed(state, 0, amount);
        results.push((buffer, state));
    }
    for (buffer, expected) in results.iter().rev() {
        assert_eq!(buffer.to_vec()?, [*expected]);
    }
    Ok(())
}

#[test]
fn launches_of_every_kind_follow_each_other() {
    for options in [Options::new(), Options::new().staged()] {
        on_seeds(&Profile::ALL, 10, |rig| take_turns(rig, &options));
    }
}

#[test]
fn the_judge_sees_a_launch_that_does_not_wait_for_the_variables() {
    let broken = broken_rules(Profile::ALL[0], 0, |rig| {
        let kernel = load(rig, WRITABLE, &Options::new())?;
        let mut buffers = [
            rig.context.buffer_from(&[0])?,
            rig.context.buffer_from(&[0])?,
        ];
        let queues = rig.queues(2)?;
        rig.close_gate(&queues[0], ())?;
        rig.control.plant(Fault::Omit(Call::QueueAfter), 0);
        for (queue, buffer) in queues.iter().zip(&mut buffers) {
            let out = buffer.view_mut();
            kernel.launch(queue, 1, Step { out, amount: 1 })?;
        }
        Ok(())
    });
    assert!(broken.contains(&Rule::Race), "{broken:?}");
}

#[test]
fn threads_lose_no_update() {
    on_seeds(&Profile::ALL, 20, |rig| {
        let kernel = load(rig, WRITABLE, &Options::new())?;
        let launch = |queue: &Queue| {
            let mut buffer = rig.context.buffer::<u32>(1)?;
            let out = buffer.view_mut();
            kernel.launch(queue, 1, Step { out, amount: 1 })?;
            Ok(buffer)
        };
        let queues = queues(rig)?;
        let work = |queue| move || (0..4).try_for_each(|_| launch(queue).map(drop));
        let tasks = queues
            .iter()
            .map(|queue| Box::new(work(queue)) as Task<'_, _>);
        interleave(rig.seed, tasks.collect())
            .into_iter()
            .collect::<Result<()>>()?;
        let expected = (0..=4 * queues.len()).fold(0, |state, _| mixed(state, 0, 1));
        assert_eq!(launch(&queues[0])?.to_vec()?, [expected]);
        Ok(())
    });
}

#[test]
fn kernels_that_only_read_variables_do_not_wait_for_each_other() {
    lazily(&Profile::ALL, |rig| {
        let kernel = load(rig, READ_ONLY, &Options::new())?;
        let queues = rig.queues(2)?;
        let mut buffers = [
            rig.context.buffer_from(&[9])?,
            rig.context.buffer_from(&[9])?,
        ];
        rig.close_gate(&queues[0], ())?;
        for (queue, buffer) in queues.iter().zip(&mut buffers) {
            let out = buffer.view_mut();
            kernel.launch(queue, 1, Step { out, amount: 0 })?;
        }
        assert_eq!(buffers[1].to_vec()?, [0]);
        Ok(())
    });
}
