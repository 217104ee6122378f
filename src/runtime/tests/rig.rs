//! Runs a test on the host back end, once for each profile and schedule, and checks the verdict.

use std::collections::BTreeSet;
use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use super::kernels;
use crate::backend::host::{Control, Counts, Host, Profile, Rule, Schedule};
use crate::{Context, Device, DeviceCopy, Queue, Result};

/// What one run of a test works with.
pub struct Rig<'a> {
    pub context: Context,
    pub control: &'a Control,
    pub profile: Profile,
    pub seed: u64,
}

impl Rig<'_> {
    /// The calls of the driver that `work` makes.
    pub fn calls<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Counts> {
        let before = self.control.counts();
        work()?;
        Ok(self.control.counts().since(&before))
    }

    /// Queues a command that uses `views`, and that does not end until the gates are opened.
    pub fn close_gate(&self, queue: &Queue, views: impl DeviceCopy) -> Result<()> {
        queue.lend(views, |_, native| self.control.close_gate(native))
    }

    /// In-order queues, on each of the context's devices in turn.
    pub fn queues(&self, count: usize) -> Result<Vec<Queue>> {
        let devices = self.context.devices().iter().cycle().take(count);
        let build = |&device| self.context.queue_builder().on(device).build();
        devices.map(build).collect()
    }
}

/// Runs `test` on each of `profiles` with `seeds` schedules. Returns the calls of all runs.
pub fn on_seeds(profiles: &[Profile], seeds: u64, test: impl Fn(&Rig) -> Result<()>) -> Counts {
    let factor = env::var("DEVCOPY_SEED_FACTOR").map_or(1, |factor| {
        factor.parse().expect("`DEVCOPY_SEED_FACTOR` is a number")
    });
    let mut counts = Counts::default();
    for &profile in profiles {
        for seed in 0..seeds * factor {
            counts.add(&passing(profile, Schedule::seeded(seed), seed, &test).counts());
        }
    }
    counts
}

/// Runs `test` on each of `profiles`, with a device that runs only what the host waits for.
pub fn lazily(profiles: &[Profile], test: impl Fn(&Rig) -> Result<()>) {
    for &profile in profiles {
        passing(profile, Schedule::lazy(), 0, &test);
    }
}

/// Runs `test` with every order of its commands that the driver may choose, and returns the orders.
pub fn in_every_order(profile: Profile, test: impl Fn(&Rig) -> Result<()>) -> BTreeSet<Vec<u64>> {
    let mut orders = BTreeSet::new();
    let mut next = Some(Schedule::first_order());
    while let Some(schedule) = next {
        let control = passing(profile, schedule, 0, &test);
        orders.insert(control.order());
        next = control.schedule().next_order();
    }
    orders
}

/// Runs `test` once, and returns the rules that the judge found broken. The test itself may fail.
pub fn broken_rules(profile: Profile, seed: u64, test: impl Fn(&Rig) -> Result<()>) -> Vec<Rule> {
    let (control, _) = run(profile, Schedule::seeded(seed), seed, test);
    let violations = control.violations();
    violations.iter().map(|violation| violation.rule).collect()
}

/// Runs `test` once, and panics if it fails or breaks a rule.
pub fn passing(
    profile: Profile,
    schedule: Schedule,
    seed: u64,
    test: impl Fn(&Rig) -> Result<()>,
) -> Control {
    let (control, failure) = run(profile, schedule, seed, test);
    let violations = control.violations();
    let first_violations = violations.iter().take(5).map(ToString::to_string);
    let problems: Vec<_> = failure.into_iter().chain(first_violations).collect();
    assert!(
        problems.is_empty(),
        "on {profile:?} with seed {seed}:\n{}",
        problems.join("\n")
    );
    control
}

/// Opens a context that has the tests' kernels.
pub fn open(profile: Profile, schedule: Schedule) -> (Context, Control) {
    let (driver, control) = Host::open(profile, schedule);
    kernels::define_all(&control);
    let devices = profile.devices().iter().map(Device).collect();
    (Context::around(Box::new(driver), devices), control)
}

/// Runs `test` in a new context, and closes that context. Returns why the test failed, if it did.
fn run(
    profile: Profile,
    schedule: Schedule,
    seed: u64,
    test: impl Fn(&Rig) -> Result<()>,
) -> (Control, Option<String>) {
    // Contexts share a few locks. If another test held one, the same seed could give another run.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);

    let (context, control) = open(profile, schedule);
    let rig = Rig {
        context,
        control: &control,
        profile,
        seed,
    };
    let outcome = catch_unwind(AssertUnwindSafe(|| test(&rig)));
    control.open_gates();
    drop(rig);
    let failure = match outcome {
        Ok(result) => result.err().map(|error| error.to_string()),
        Err(_) => Some("the test panicked".into()),
    };
    (control, failure)
}
