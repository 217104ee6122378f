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
mod coverage;
mod drivers;
mod faults;
mod heap;
mod kept;
mod layer;
mod linker;
mod load;
mod loads;
mod mismatches;
mod programs;
mod rules;

use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, thread};

/// A folder for the files that several tests share. It lasts until the last test has ended.
static SCRATCH: OnceLock<PathBuf> = OnceLock::new();

fn scratch(name: &str) -> PathBuf {
    SCRATCH.get().expect("this is no job").join(name)
}

fn main() -> ExitCode {
    let Ok(job) = env::var(drivers::JOB) else {
        // A hit would hide the compiler's calls from the layer. A job may turn the cache on.
        // SAFETY: the process has no other thread yet.
        unsafe { env::set_var(harness::CACHE, "") };
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        SCRATCH.get_or_init(|| folder.path().into());
        return harness::run();
    };
    match job.strip_prefix("sweep ") {
        Some(name) => faults::sweep(name).expect("the program runs without a fault"),
        None => drivers::work(&job),
    }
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
