//! The judge is worth trusting: it reports each fault that is planted here.
//!
//! To omit a call of the driver is to simulate a runtime that has forgotten to make that call.

use super::kernels::{LargeMix, Mix, SmallMix, load};
use super::rig::{Rig, broken_rules, lazily};
use crate::backend::Queues;
use crate::backend::host::{Call, Fault, Host, Profile, Rule, Schedule};
use crate::{DeviceCopy, Result};

/// Asserts that `test` breaks `rule` at every speed of the device, even where its result is right.
fn assert_caught(profile: Profile, rule: Rule, test: impl Fn(&Rig) -> Result<()>) {
    for seed in 0..8 {
        let broken = broken_rules(profile, seed, &test);
        assert!(
            broken.contains(&rule),
            "on {profile:?} with seed {seed}, the judge found only {broken:?}"
        );
    }
}

#[test]
fn each_missing_wait_between_queues_is_caught() {
    const WAITS: usize = 6;
    // Each launch conflicts with the one before it, which is on the other queue.
    let alternate = |rig: &Rig| {
        let kernel = SmallMix::kernel(&rig.context)?;
        let queues = rig.queues(2)?;
        let mut buffer = rig.context.buffer_from(&[0_u32])?;
        for queue in queues.iter().cycle().take(WAITS + 1) {
            kernel.launch(queue, 1, Mix::new(None, buffer.view_mut(), 1))?;
        }
        Ok(())
    };
    lazily(&Profile::ALL, |rig| {
        assert_eq!(rig.calls(|| alternate(rig))?[Call::QueueAfter], WAITS);
        Ok(())
    });
    for profile in Profile::ALL {
        for omitted in 0..WAITS {
            assert_caught(profile, Rule::Race, |rig| {
                rig.control.plant(Fault::Omit(Call::QueueAfter), omitted);
                alternate(rig)
            });
        }
    }
}

#[test]
fn a_missing_wait_before_a_blocking_read_is_caught() {
    assert_caught(Profile::Cuda, Rule::Race, |rig| {
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0_u32])?;
        let filled = queue.fill(&mut buffer, &1)?;
        rig.control.plant(Fault::Omit(Call::Finish), 0);
        filled.wait()?;
        buffer.to_vec().map(drop)
    });
}

#[test]
fn a_missing_wait_before_a_free_is_caught() {
    assert_caught(Profile::Cuda, Rule::FreedInUse, |rig| {
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0_u32])?;
        queue.fill(&mut buffer, &1)?;
        rig.control.plant(Fault::Omit(Call::Finish), 0);
        queue.finish()?;
        drop(buffer);
        rig.context.trim();
        Ok(())
    });
}

#[test]
fn a_missing_wait_before_a_staging_slot_is_reused_is_caught() {
    for profile in Profile::ALL {
        assert_caught(profile, Rule::RewrittenInUse, |rig| {
            let kernel = LargeMix::kernel(&rig.context)?;
            let queue = rig.context.queue()?;
            let mut buffer = rig.context.buffer_from(&[0_u32])?;
            kernel.launch(&queue, 1, Mix::new(None, buffer.view_mut(), 1))?;
            rig.control.plant(Fault::Omit(Call::Finish), 0);
            queue.finish()?;
            kernel.launch(&queue, 1, Mix::new(None, buffer.view_mut(), 2))?;
            Ok(())
        });
    }
}

#[test]
fn an_address_that_the_launch_does_not_list_is_caught() {
    assert_caught(Profile::SvmGpu, Rule::Unlisted, |rig| {
        rig.control.define("follow", u64::LAYOUT, |run| {
            let address = bytemuck::pod_read_unaligned(&run.functor);
            run.read(address, 4).map(drop)
        });
        let buffer = rig.context.buffer_from(&[0_u32])?;
        let address = buffer.address().expect("the device has SVM");
        load::<u64>(&rig.context, "follow")?
            .launch(&rig.context.queue()?, 1, address)?
            .wait()
    });
}

#[test]
fn a_wait_that_cannot_end_is_caught() {
    assert_caught(Profile::Cuda, Rule::EndlessWait, |rig| {
        let queue = rig.context.queue()?;
        rig.close_gate(&queue, ())?;
        queue.finish()
    });
}

#[test]
fn a_missing_free_is_caught() {
    assert_caught(Profile::Cuda, Rule::Leak, |rig| {
        rig.control.plant(Fault::Omit(Call::Free), 0);
        rig.context.buffer::<u32>(1).map(drop)
    });
}

#[test]
fn a_released_handle_that_is_used_and_a_handle_that_is_left_are_caught() -> Result<()> {
    let (driver, control) = Host::open(Profile::Cuda, Schedule::lazy());
    let queue = driver.create_queue(0, false)?;
    let _left = driver.create_queue(0, false)?;
    // SAFETY: the host back end checks its handles, so any handle will do.
    unsafe { driver.destroy_queue(queue) };
    // SAFETY: as above.
    assert!(unsafe { driver.flush(queue) }.is_err());
    drop(driver);
    let violations = control.violations();
    let broken: Vec<_> = violations.iter().map(|found| found.rule).collect();
    assert_eq!(broken, [Rule::DeadHandle, Rule::Leak]);
    Ok(())
}
