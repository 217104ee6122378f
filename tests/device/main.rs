//! The device suite. It runs on the device that `DEVCOPY_DEVICE` names, or else on the best.
//!
//! A test that needs what the device lacks is reported as ignored. Without a device the suite
//! fails.

#[macro_use]
mod harness;

mod audit;
mod drivers;
mod existing;
mod functors;
mod gate;
mod headers;
mod inspecting;
mod kernels;
mod launches;
mod limits;
mod math;
mod memory;
mod nd;
mod ordering;
mod replay;
#[cfg(feature = "trace")]
mod trace;
mod types;
mod variables;

fn main() -> std::process::ExitCode {
    harness::run()
}
