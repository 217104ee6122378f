//! The order of the commands that use a program's variables.

use super::rig::{Rig, broken_rules, lazily, on_seeds};
use crate::access::ReadWrite;
use crate::backend::host::threads::{Task, interleave};
use crate::backend::host::{Call, Fault, Invocation, Profile, READ_ONLY, Rule, Verdict, WRITABLE};
use crate::runtime::tests::kernels::mixed;
use crate::{
    Buffer, DeviceCopy, Error, GlobalMut, Kernel, Options, Program, Queue, Result, UnsafeKernel,
    Variable, field,
};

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

type Existing<'a> = UnsafeKernel<(Step<'a>,)>;

/// The program for `source`, its kernel and its variable.
fn open<'a>(rig: &Rig, source: &str) -> Result<(Existing<'a>, Variable<u32, ReadWrite>)> {
    let program = Program::new(&rig.context, source)?;
    // SAFETY: the kernel is sound with any value.
    let variable = unsafe { program.variable_mut("state") }?;
    Ok((program.kernel("step")?, variable))
}

fn launch(kernel: &Existing<'_>, queue: &Queue, amount: u32) -> Result<Buffer<u32>> {
    let mut buffer = queue.context().buffer(1)?;
    let out = buffer.view_mut();
    // SAFETY: the host back end checks each access of a kernel against its allocations.
    unsafe { kernel.launch(queue, 1, (Step { out, amount },)) }?;
    Ok(buffer)
}

#[test]
fn the_host_and_the_kernels_take_turns_even_across_loads() {
    for (source, amount) in [(WRITABLE, 3), (READ_ONLY, 0)] {
        on_seeds(&[Profile::Cuda], 30, |rig| {
            rig.control.define_existing("step", Step::LAYOUT, step);
            let queues = queues(rig)?;
            let mut random = fastrand::Rng::with_seed(rig.seed);
            let mut state = 0;
            let mut results = Vec::new();
            let mut downloads = Vec::new();
            for _ in 0..8 {
                // Nothing of the last load is left, but its commands may still be running.
                let (kernel, mut variable) = open(rig, source)?;
                for _ in 0..5 {
                    let queue = &queues[random.usize(..queues.len())];
                    let value = random.u32(..);
                    match random.u8(..12) {
                        0 => assert_eq!(variable.get()?, state),
                        1 => downloads.push((queue.read_variable(&variable, ..)?, state)),
                        way @ 2..6 => {
                            match way {
                                2 => variable.set(&value)?,
                                3 => drop(queue.fill(&mut variable, &value)?),
                                _ => drop(queue.write(&mut variable, 0, &[value])?),
                            }
                            state = value;
                        }
                        _ => {
                            let result = mixed(state, 0, amount);
                            results.push((launch(&kernel, queue, amount)?, result));
                            state = if amount == 0 { state } else { result };
                        }
                    }
                }
            }
            for (buffer, expected) in results.iter().rev() {
                assert_eq!(buffer.to_vec()?, [*expected]);
            }
            for (download, expected) in downloads {
                assert_eq!(download.wait()?, [expected]);
            }
            Ok(())
        });
    }
}

#[test]
fn a_thread_writes_a_constant_while_others_launch() {
    on_seeds(&[Profile::Cuda], 40, |rig| {
        rig.control.define_existing("step", Step::LAYOUT, step);
        let (kernel, mut variable) = open(rig, READ_ONLY)?;
        let queues = queues(rig)?;
        let read = |queue| {
            let kernel = &kernel;
            move || {
                let first = launch(kernel, queue, 0)?;
                let second = launch(kernel, queue, 0)?;
                assert!(first.to_vec()? <= second.to_vec()?);
                Ok(())
            }
        };
        let write = || {
            variable.set(&1)?;
            queues[0].write(&mut variable, 0, &[2])?;
            variable.set(&3)
        };
        let readers = queues[1..4]
            .iter()
            .map(|queue| Box::new(read(queue)) as Task<'_, _>);
        let tasks = readers.chain([Box::new(write) as Task<'_, _>]).collect();
        interleave(rig.seed, tasks).into_iter().collect()
    });
}

#[test]
fn a_recorded_copy_to_a_variable_stays_ordered() {
    on_seeds(&[Profile::Cuda], 10, |rig| {
        rig.control.define_existing("step", Step::LAYOUT, step);
        let queues = rig.queues(2)?;
        let mut recording = rig.context.recording();
        recording.copy(
            &rig.context.buffer_from(&[5])?,
            &mut open(rig, READ_ONLY)?.1,
        )?;
        let (kernel, _) = open(rig, READ_ONLY)?;
        recording.replay(&queues[0])?;
        assert_eq!(launch(&kernel, &queues[1], 0)?.to_vec()?, [mixed(5, 0, 0)]);
        Ok(())
    });
}

#[test]
fn a_variable_is_confirmed_once() {
    lazily(&[Profile::Cuda], |rig| {
        let program = Program::new(&rig.context, READ_ONLY)?;
        for builds in [1, 0] {
            let calls = rig.calls(|| program.variable::<u32>("state"))?;
            assert_eq!(calls[Call::Build], builds);
        }
        Ok(())
    });
}

#[test]
fn the_host_gets_no_data_whose_reads_are_not_ordered() {
    lazily(&[Profile::Cuda], |rig| {
        let program = Program::new(&rig.context, READ_ONLY)?;
        for symbol in ["_ZZ4stepvE5table", "__unnamed_1", "_ZTV4Base"] {
            let found = program.variable::<u32>(symbol);
            let is_unknown = matches!(found, Err(Error::UnknownVariable { .. }));
            assert!(is_unknown, "{symbol}: {found:?}");
        }
        Ok(())
    });
}
