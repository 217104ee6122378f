//! Holds the checks of existing kernels against C that looks as if a person had written it.
//!
//! A case starts from a random Rust [`signature`]. Its [`twin`] in C goes through random
//! [`disguise`]s, and must pass the checks. One more edit, from [`mutate`], makes a mutant, which
//! must be refused as a mismatch. The [`judge`] says which edits keep a twin equal, and the
//! [`oracle`] has the compiler confirm the layouts that the judge went by.
//!
//! Each case runs on the device that `DEVCOPY_DEVICE` names, and on NVRTC if `DEVCOPY_CHECK_CUDA`
//! is set. `MUTANTS` gives the number of mutants for each twin, or one by default. `CASE` gives the
//! number of a case, whose batch then runs alone. A failure is printed, and the run goes on.
//!
//! A compiler may crash, so the batches run in a child process. It prints [`BUILDING`] before each
//! use of the compiler. After a crash, a new child repeats the batch, and takes that use as failed.

mod batch;
mod disguise;
mod judge;
mod mutate;
mod oracle;
mod place;
mod rust;
mod signature;
mod text;
mod twin;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, ExitCode, Stdio};
use std::{env, mem, thread};

use batch::Batch;
use devcopy::{Compiler, Context, DeviceCopy, Error, Options};
use generated::{CASES, SEED};
use signature::BATCH_SIZE;

/// The lines that a child prints for its parent. Any other line is part of a failure's report.
const BUILDING: &str = "@building";
const BATCH_DONE: &str = "@done";
/// Starts a line that names a thing to be counted.
const COUNT: &str = "@count ";

/// Starts the name of each kind of failure.
const FAILED: &str = "FAILED";

#[allow(unused, nonstandard_style, clippy::all, reason = "generated")]
mod generated {
    use std::mem::offset_of;

    use devcopy::vector::*;
    use devcopy::{DeviceCopy, Global, GlobalMut};

    use crate::Checks;

    include!(concat!(env!("OUT_DIR"), "/signatures.rs"));
}

type Check = fn(&Compiler, &str, &str, &Options) -> Result<(), Error>;

/// The operations on the Rust types of one signature.
pub struct Checks {
    kernel: Check,
    /// Checks the last of the signature's records.
    root: Check,
    /// Has another kernel's check cover this kernel too.
    join: fn(Options, String) -> Options,
}

impl Checks {
    const fn of<Args: DeviceCopy, Root: DeviceCopy>() -> Self {
        Self {
            kernel: Compiler::check_kernel::<Args>,
            root: Compiler::check_struct::<Root>,
            join: Options::kernel::<Args>,
        }
    }
}

fn number(variable: &str) -> Option<usize> {
    let text = env::var(variable).ok()?;
    Some(text.parse().expect("a number"))
}

/// Runs the batches from number `first` on. `crashed` lists the uses of the compiler that have
/// ended earlier attempts at the first batch.
fn child(backend: &str, first: usize, mut crashed: Vec<usize>) -> Result<(), Error> {
    let compiler = match backend {
        "NVRTC" => Compiler::cuda(80)?,
        _ => Context::new()?.compiler(),
    };
    let signatures = signature::choose(SEED, CASES);
    let end = number("CASE").map_or(CASES, |case| case + 1);
    for start in (first * BATCH_SIZE..end).step_by(BATCH_SIZE) {
        let mut batch = Batch::new(&compiler, mem::take(&mut crashed));
        let numbers = start..CASES.min(start + BATCH_SIZE);
        batch.run(numbers, &signatures, number("MUTANTS").unwrap_or(1));
        println!("{}{BATCH_DONE}", batch.output);
    }
    Ok(())
}

/// Has children run all batches on `backend`, and returns what they have counted.
fn supervise(backend: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    let mut batch = number("CASE").unwrap_or(0) / BATCH_SIZE;
    let mut crashed = Vec::new();
    loop {
        let mut child = Command::new(env::current_exe().unwrap())
            .args([backend, &batch.to_string()])
            .args(crashed.iter().map(usize::to_string))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut uses = 0;
        // The reports are printed in one piece, as the other compiler runs at the same time.
        let mut failures = String::new();
        for line in BufReader::new(child.stdout.take().unwrap()).lines() {
            let line = line.unwrap();
            if line == BUILDING {
                uses += 1;
            } else if line == BATCH_DONE {
                print!("{}", mem::take(&mut failures));
                batch += 1;
                uses = 0;
                crashed.clear();
            } else if let Some(kind) = line.strip_prefix(COUNT) {
                *counts.entry(kind.into()).or_default() += 1;
            } else {
                failures.extend([&line, "\n"]);
            }
        }
        let status = child.wait().unwrap();
        if status.success() {
            return counts;
        }
        let is_in_compiler = status.code().is_none() && uses > 0 && !crashed.contains(&uses);
        assert!(is_in_compiler, "batch {batch} on {backend}: {status}");
        crashed.push(uses);
    }
}

/// Prints `counts`, and returns whether nothing failed.
fn report(backend: &str, counts: &BTreeMap<String, usize>) -> bool {
    let total = |start: &str| -> usize {
        let kinds = counts.iter().filter(|(kind, _)| kind.starts_with(start));
        kinds.map(|(_, count)| count).sum()
    };
    let twins = total("twin");
    let mutants = total("mutant");
    let failures = total(FAILED);
    println!("{backend}: {twins} twins, {mutants} mutants, {failures} failures");
    for (kind, count) in counts {
        // A short run has too few of each kind to be worth a list.
        if twins >= 10 * BATCH_SIZE || kind.starts_with(FAILED) {
            println!("{count:>8}  {kind}");
        }
    }
    twins > 0 && failures == 0
}

fn main() -> Result<ExitCode, Error> {
    let mut arguments = env::args().skip(1);
    if let Some(backend) = arguments.next() {
        let mut numbers = arguments.map(|text| text.parse().expect("a number"));
        child(&backend, numbers.next().unwrap_or(0), numbers.collect())?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut backends = vec![Context::new()?.device().to_string()];
    if env::var("DEVCOPY_CHECK_CUDA").is_ok_and(|value| !value.is_empty()) {
        backends.push("NVRTC".into());
    }
    let mut status = ExitCode::SUCCESS;
    let start = |backend: &String| {
        let backend = backend.clone();
        thread::spawn(move || supervise(&backend))
    };
    let runs: Vec<_> = backends.iter().map(start).collect();
    for (backend, run) in backends.iter().zip(runs) {
        if !run.join().is_ok_and(|counts| report(backend, &counts)) {
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
