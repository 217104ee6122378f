//! Whichever call of the driver fails, no result is wrong, and nothing is leaked or freed too soon.

use std::cell::Cell;

use super::kernels::{Mix, SmallMix};
use super::model::{Kernels, World};
use super::rig::{Rig, on_seeds, open, passing};
use crate::backend::host::{Call, Fault, Profile, Schedule};
use crate::{Error, GlobalMut, Result};

/// Runs a random program. After an error that leaves the context usable, the program drops its
/// buffers, whose contents are then unknown, and goes on with new ones. Returns the errors.
fn persevere(rig: &Rig, steps: usize, arm: impl FnOnce()) -> Result<Vec<Error>> {
    let kernels = Kernels::load(&rig.context)?;
    let mut queues = rig.queues(2)?;
    queues.push(rig.context.queue_builder().out_of_order().timed().build()?);
    arm();
    let mut errors = Vec::new();
    let mut steps = 0..steps;
    while !steps.is_empty() && !matches!(errors.last(), Some(Error::Lost(_))) {
        let seed = rig.seed + steps.next().unwrap_or(0) as u64;
        let outcome = World::new(&rig.context, &kernels, seed).and_then(|mut world| {
            steps.try_for_each(|_| world.step(&queues))?;
            world.check()
        });
        errors.extend(outcome.err());
    }
    Ok(errors)
}

/// Runs one program again and again, with `fault` at each chance that it has in turn.
fn plant_everywhere(profile: Profile, fault: Fault, check: impl Fn(&[Error])) {
    let has_passed_the_end = Cell::new(false);
    for skipped in 0.. {
        // The program stays the same, while the device's speed changes from run to run.
        let schedule = Schedule::seeded(skipped as u64);
        passing(profile, schedule, profile as u64, |rig| {
            let errors = persevere(rig, 30, || rig.control.plant(fault, skipped))?;
            has_passed_the_end.set(rig.control.withdraw_fault());
            if !has_passed_the_end.get() {
                check(&errors);
            }
            Ok(())
        });
        if has_passed_the_end.get() {
            assert!(skipped > 10, "the program ended after {skipped} chances");
            return;
        }
    }
}

#[test]
fn any_call_may_be_refused() {
    let usable = Cell::new(0);
    let lost = Cell::new(0);
    for profile in Profile::ALL {
        plant_everywhere(profile, Fault::RefuseAny, |errors| match errors {
            // The runtime can do without some calls.
            [] => {}
            [Error::Driver { .. }] => usable.set(usable.get() + 1),
            [Error::Lost(_)] | [Error::Driver { .. }, Error::Lost(_)] => lost.set(lost.get() + 1),
            _ => panic!("one refusal led to {errors:?}"),
        });
    }
    assert!(usable.get() > 0 && lost.get() > 0);
}

#[test]
fn any_command_may_trap() {
    let lost = Cell::new(0);
    for profile in Profile::ALL {
        plant_everywhere(profile, Fault::Trap, |errors| {
            // The program may end without a wait that comes after the trap.
            let is_lost = matches!(errors, [Error::Lost(_)] | []);
            lost.set(lost.get() + errors.len());
            assert!(is_lost, "a trap led to {errors:?}");
        });
    }
    assert!(lost.get() > 0);
}

#[test]
fn memory_may_run_out_at_any_point() {
    let failures = Cell::new(0);
    on_seeds(&Profile::ALL, 12, |rig| {
        let limit = 1000 + 5000 * (rig.seed as usize % 12);
        for error in persevere(rig, 60, || rig.control.limit_memory(limit))? {
            assert!(matches!(error, Error::OutOfMemory { .. }), "{error}");
            failures.set(failures.get() + 1);
        }
        Ok(())
    });
    assert!(failures.get() > 0);
}

/// A launch stamps its views before it can fail. The next launch must not take those stamps for its
/// own, and so leave an allocation out of its list of addresses.
#[test]
fn a_failed_launch_leaves_its_buffers_and_its_queue_usable() {
    on_seeds(&Profile::ALL, 4, |rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let (other_context, _) = open(rig.profile, Schedule::lazy());
        let mut foreign = other_context.buffer_from(&[0])?;
        let builder = || rig.context.queue_builder();
        for queue in [builder().build()?, builder().out_of_order().build()?] {
            let from = rig.context.buffer_from(&[7])?;
            let launch = |to: GlobalMut<'_, u32>| {
                let functor = Mix::new(Some(from.view()), to, 0);
                kernel.launch(&queue, 1, functor).map(drop)
            };
            let assert_usable = || {
                let mut to = rig.context.buffer_from(&[0])?;
                launch(to.view_mut())?;
                to.to_vec().map(|values| assert_eq!(values, [7]))
            };
            assert!(matches!(
                launch(foreign.view_mut()),
                Err(Error::Foreign { .. })
            ));
            assert_usable()?;

            rig.control.plant(Fault::Refuse(Call::Launch), 0);
            let mut untouched = rig.context.buffer_from(&[1])?;
            assert!(matches!(
                launch(untouched.view_mut()),
                Err(Error::Driver { .. })
            ));
            assert_usable()?;
            assert_eq!(untouched.to_vec()?, [1]);
        }
        Ok(())
    });
}

/// A real driver queues a blocking copy and then waits, and the wait alone can fail.
#[test]
fn a_blocking_copy_that_fails_after_it_was_queued_has_ended_on_return() {
    on_seeds(&Profile::ALL, 4, |rig| {
        let buffer = rig.context.buffer_from(&[7_u32])?;
        let mut out = [0];
        rig.control.plant(Fault::AbandonCopy, 0);
        let read = buffer.read(0, &mut out);
        let waiting = rig.control.waiting();
        // If the copy is still queued, it must run while `out` exists.
        rig.control.run_device();
        assert!(read.is_err());
        assert_eq!(waiting, 0);
        Ok(())
    });
}
