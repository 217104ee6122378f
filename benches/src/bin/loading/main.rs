//! Measures how long a file of kernels takes to load, beside the driver's own calls.
//!
//! `loading [ROUNDS [nvrtc]]` runs on the device that `DEVCOPY_DEVICE` names. With `nvrtc` it needs
//! no device, and compiles and checks for `sm_90` without loading.
//!
//! Each sample is a new process, whose clock starts once its context is open. A cold process starts
//! with empty caches, both devcopy's and the driver's. A warm one follows it, with the same caches.

mod file;
mod load;
mod plain;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use devcopy::Context;
use devcopy_bench::{Caches, Report, Result, Timing, child_seconds};
use tempfile::tempdir;

const USAGE: &str = "usage: loading [ROUNDS [nvrtc]]";

/// Runs the ways of loading that `load.rs` defines, each in a process of its own.
struct Runner<'a> {
    /// Holds the header, and the sources of the traced kernels.
    folder: &'a Path,
    is_nvrtc: bool,
    rounds: usize,
    report: Report,
}

impl Runner<'_> {
    fn command(&self, way: &str, caches: &Caches) -> Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["--child", way]).arg(self.folder);
        command.args(self.is_nvrtc.then_some("nvrtc"));
        command.envs(caches.variables());
        Ok(command)
    }

    /// Races `ways`, the first of which is the baseline. With `warm`, each also runs a second time.
    fn race(&mut self, case: &str, ways: &[&'static str], warm: bool) -> Result {
        let mut cold_samples = vec![Vec::new(); ways.len()];
        let mut warm_samples = cold_samples.clone();
        for round in 0..self.rounds {
            for turn in 0..ways.len() {
                let index = (round + turn) % ways.len();
                let caches = Caches::new()?;
                let mut command = self.command(ways[index], &caches)?;
                cold_samples[index].push(child_seconds(&mut command)?);
                if warm {
                    warm_samples[index].push(child_seconds(&mut command)?);
                }
            }
        }
        let mut record = |state, samples: &[Vec<f64>]| {
            let case = format!("{case}, {state}");
            self.report.record(&case, 0, Timing::Batch, ways, samples);
        };
        record("cold", &cold_samples);
        if warm {
            record("warm", &warm_samples);
        }
        Ok(())
    }

    /// Saves the sources of the traced kernels, for the plain API to build.
    fn keep_traced_sources(&self) -> Result {
        let caches = Caches::new()?;
        let mut command = self.command("traced", &caches)?;
        child_seconds(command.env("DEVCOPY_KEEP_SOURCES", self.folder.join("traced"))).map(drop)
    }
}

fn main() -> Result {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    let is_nvrtc = arguments.last() == Some(&"nvrtc");
    let rounds = match arguments[..] {
        ["--child", way, folder, ..] => {
            println!("{}", load::time(way, folder.as_ref(), is_nvrtc)?);
            return Ok(());
        }
        [] => 5,
        [rounds] | [rounds, "nvrtc"] => rounds.parse().ok().filter(|&n| n > 0).ok_or(USAGE)?,
        _ => return Err(USAGE.into()),
    };
    let folder = tempdir()?;
    fs::write(folder.path().join(file::HEADER_NAME), file::HEADER)?;
    let mut runner = Runner {
        folder: folder.path(),
        is_nvrtc,
        rounds,
        report: Report::default(),
    };
    let file_case = format!("{} kernels", file::KERNELS);
    if is_nvrtc {
        println!("NVRTC for sm_90");
        runner.race(&file_case, &["plain", "Options::kernel"], true)?;
    } else {
        let device = Context::new()?.device();
        println!("{device} [{}]", device.platform());
        let ways = ["plain", "existing", "Program", "Options::kernel"];
        runner.race(&file_case, &ways, true)?;
        runner.keep_traced_sources()?;
        let traced_case = format!("{} traced", load::TRACED_KERNELS);
        runner.race(&traced_case, &["plain traced", "traced"], true)?;
    }
    let mismatches = ["match", "wrong number", "wrong member", "missing member"];
    runner.race("one kernel", &mismatches, false)
}
