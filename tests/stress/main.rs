//! Faults and load, on the device that `DEVCOPY_DEVICE` names, with a layer between the crate and
//! its driver.
//!
//! The layer needs glibc's loader on x86-64, so these tests run only when named: `cargo test --test
//! stress`.

#[macro_use]
#[path = "../device/harness.rs"]
#[expect(dead_code, reason = "the device suite uses the rest")]
mod harness;
#[path = "../device/kernels.rs"]
mod kernels;

mod cache;
mod calls;
mod drivers;
mod faults;
mod heap;
mod kept;
mod layer;
mod linker;
mod load;
mod mismatches;
mod programs;
mod rules;

use std::process::{self, ExitCode};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, thread};

fn main() -> ExitCode {
    let Ok(job) = env::var(drivers::JOB) else {
        // A hit would hide the compiler's calls from the layer. `cache.rs` turns the cache on.
        // SAFETY: the process has no other thread yet.
        unsafe { env::set_var(harness::CACHE, "") };
        return harness::run();
    };
    drivers::work(&job);
    ExitCode::SUCCESS
}

/// Runs `work`, and ends the process if it hangs.
fn within_a_minute<R>(work: impl FnOnce() -> R) -> R {
    let (working, watched) = channel::<()>();
    let watch = thread::spawn(move || {
        if watched.recv_timeout(Duration::from_secs(60)) == Err(RecvTimeoutError::Timeout) {
            eprintln!("a call hangs");
            process::abort();
        }
    });
    let result = work();
    drop(working);
    watch.join().expect("it returns");
    result
}
