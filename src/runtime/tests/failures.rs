//! Whichever call of the driver fails, no result is wrong, and nothing is leaked or freed too soon.

use std::cell::Cell;

use super::model::{Kernels, World};
use super::rig::{Rig, on_seeds, passing};
use crate::backend::host::{Fault, Profile, Schedule};
use crate::{Error, Result};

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

/// Runs one program again and again, with `fault` at every `stride`th chance that it has.
fn plant_everywhere(profile: Profile, fault: Fault, stride: usize, check: impl Fn(&[Error])) {
    let has_passed_the_end = Cell::new(false);
    for (run, skipped) in (0..).step_by(stride).enumerate() {
        // The program stays the same, while the device's speed changes from run to run.
        let schedule = Schedule::seeded(run as u64);
        passing(profile, schedule, profile as u64, |rig| {
            let errors = persevere(rig, 30, || rig.control.plant(fault, skipped))?;
            has_passed_the_end.set(rig.control.withdraw_fault());
            if !has_passed_the_end.get() {
                check(&errors);
            }
            Ok(())
        });
        if has_passed_the_end.get() {
            assert!(run > 10, "the program ended after {skipped} chances");
            return;
        }
    }
}

#[test]
fn any_call_may_be_refused() {
    let usable = Cell::new(0);
    let lost = Cell::new(0);
    for profile in Profile::ALL {
        plant_everywhere(profile, Fault::RefuseAny, 1, |errors| match errors {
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
    for profile in Profile::ALL {
        plant_everywhere(profile, Fault::Trap, 1, |errors| {
            let is_lost = matches!(errors, [Error::Lost(_)] | []);
            assert!(is_lost, "a trap led to {errors:?}");
        });
    }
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
