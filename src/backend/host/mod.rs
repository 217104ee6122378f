//! A back end for tests, whose device is simulated on the host.
//!
//! Commands are queued, and run only when the [`Schedule`] picks them, in any order that a driver
//! may choose. Kernels are Rust functions that read and write real memory. A judge, which knows
//! nothing of the runtime's bookkeeping, reports each [`Rule`] that the runtime breaks.
//!
//! | File | Job |
//! |---|---|
//! | `control.rs` | The test's handle on the simulation. |
//! | `machine.rs` | The simulated device: its queues, and the running of commands. |
//! | `schedule.rs` | When commands run, and in which order. |
//! | `judge.rs`, `clock.rs`, `blocks.rs` | Which accesses to memory are ordered, and which race. |
//! | `calls.rs` | Counts the driver's calls, and makes one of them fail. |
//! | `handles.rs` | Finds handles that are used after their release, or never released. |
//! | `threads.rs` | Runs several threads one at a time, in an order that a seed decides. |
//! | The others | The driver's traits, in the same files as in the real back ends. |

mod blocks;
mod calls;
mod clock;
mod control;
mod device;
mod graph;
mod handles;
mod image;
mod judge;
mod kernel;
mod machine;
mod memory;
mod program;
mod queue;
mod schedule;
pub(crate) mod threads;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use calls::{Call, Counts, Fault};
pub(crate) use control::Control;
pub(crate) use device::Profile;
pub(crate) use judge::{Rule, Verdict, Violation};
pub(crate) use kernel::{Body, Invocation};
pub(crate) use program::{READ_ONLY, WRITABLE};
pub(crate) use schedule::Schedule;

use crate::error::{Error, Result};
use clock::Clock;
use machine::{Machine, Progress};

/// One open context of the simulated driver.
pub(crate) struct Host {
    profile: Profile,
    machine: Arc<Mutex<Machine>>,
}

impl Host {
    /// Opens a context, and returns the test's handle on that context too.
    pub fn open(profile: Profile, schedule: Schedule) -> (Self, Control) {
        let machine = Arc::new(Mutex::new(Machine::new(profile, schedule)));
        let control = Control::new(Arc::clone(&machine));
        (Self { profile, machine }, control)
    }

    /// Serves one call of the driver. Other threads and the device may run before and after it.
    ///
    /// A violation is recorded and becomes an error. A panic would not do, as the runtime calls the
    /// driver from destructors.
    fn call<T>(&self, call: Call, serve: impl FnOnce(&mut Machine) -> Verdict<T>) -> Result<T> {
        threads::pause();
        let result = {
            let mut machine = enter(&self.machine);
            machine.run_unasked(call);
            if machine.calls.count_and_refuse(call) {
                Err(failure("a planted refusal"))
            } else {
                serve(&mut machine).map_err(|violation| machine.report(violation))
            }
        };
        threads::pause();
        result
    }

    /// Serves a call that releases a handle, and so cannot report an error.
    fn release(&self, call: Call, serve: impl FnOnce(&mut Machine) -> Verdict) {
        // The judge has recorded any violation.
        let _ = self.call(call, serve);
    }

    /// Blocks until the commands in `target` have run.
    fn wait_for(&self, target: &Clock) -> Result<()> {
        loop {
            let progress = enter(&self.machine).run_towards(target)?;
            match progress {
                Progress::Reached => return Ok(()),
                Progress::Closer => threads::pause(),
                Progress::Stuck if threads::wait_for_others() => {}
                Progress::Stuck => {
                    let violation = Rule::EndlessWait.broken(format!("a wait for {target:?}"));
                    return Err(enter(&self.machine).report(violation));
                }
            }
        }
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        enter(&self.machine).close();
    }
}

/// Locks the machine, and has the judge look at what the host has written since the last time.
///
/// This does not go through `backend::lock`, where other threads would get a turn.
fn enter(machine: &Mutex<Machine>) -> MutexGuard<'_, Machine> {
    let mut machine = machine.lock().unwrap_or_else(PoisonError::into_inner);
    machine.notice_host_writes();
    machine
}

/// The error of a call that the simulated driver does not serve.
fn failure(reason: &str) -> Error {
    Error::Driver {
        kernel: None,
        call: "a call of the host back end",
        code: -1,
        name: reason.into(),
    }
}
