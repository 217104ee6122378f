//! Tries devcopy on the kernels of darktable, ggml and candle, as their authors wrote them.
//!
//! `corpus FOLDER [--rounds N] [PART]... [CODE_BASE]...` reads the folder that `scripts/corpus`
//! fills. Without a part it runs all four, and without a code base it takes all four.
//!
//! | Part | Does |
//! |---|---|
//! | `build` | Builds every file, and says why any does not build. |
//! | `import` | Imports every file, compiles the Rust, and loads every kernel. |
//! | `load` | Times loading and checking every kernel of one file, beside the driver's own API. |
//! | `run` | Runs one kernel, and compares its result with plain Rust. |
//!
//! The exit status is 1 if any part found a fault.

mod build;
mod code_base;
mod import;
mod load;
mod plain;
mod refusal;
mod run;
mod signatures;

use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use devcopy_bench::{Caches, Result, Target};

use code_base::CodeBase;

const USAGE: &str = "usage: corpus FOLDER [--rounds N] [build|import|load|run]... \
                     [darktable|ggml|candle|ggml-cuda]...";

const PARTS: [&str; 4] = ["build", "import", "load", "run"];

/// What one part found about one code base, in one line.
enum Outcome {
    Passed(String),
    /// The part cannot run on this machine.
    Skipped(String),
    Failed(String),
}

struct Arguments {
    folder: PathBuf,
    /// The number of times that `load` takes each measurement.
    rounds: usize,
    parts: Vec<&'static str>,
    code_bases: Vec<CodeBase>,
}

impl Arguments {
    fn parse(words: &[String]) -> Result<Self> {
        let (folder, words) = words.split_first().ok_or(USAGE)?;
        let mut arguments = Self {
            folder: std::path::absolute(folder)?,
            rounds: 5,
            parts: Vec::new(),
            code_bases: Vec::new(),
        };
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word == "--rounds" {
                let rounds = words.next().and_then(|n| n.parse::<NonZero<usize>>().ok());
                arguments.rounds = rounds.ok_or("`--rounds` takes a number above 0")?.get();
            } else if let Some(part) = PARTS.iter().find(|part| *part == word) {
                arguments.parts.push(part);
            } else if let Some(code_base) = CodeBase::named(word) {
                arguments.code_bases.push(code_base);
            } else {
                return Err(format!("`{word}` is no part and no code base\n{USAGE}").into());
            }
        }
        if arguments.parts.is_empty() {
            arguments.parts = PARTS.into();
        }
        if arguments.code_bases.is_empty() {
            arguments.code_bases = CodeBase::ALL.into();
        }
        Ok(arguments)
    }
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let result = match words.split_first() {
        Some((first, rest)) if first == load::CHILD => load::child(rest),
        _ => Arguments::parse(&words).and_then(|arguments| try_all(&arguments)),
    };
    if let Err(error) = result {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Runs the chosen parts on the chosen code bases, and prints a summary.
fn try_all(arguments: &Arguments) -> Result {
    let folder = &arguments.folder;
    let versions = std::fs::read_to_string(folder.join("versions")).map_err(|error| {
        format!("{folder:?} is not a folder that `scripts/corpus fetch` filled: {error}")
    })?;
    print!("{versions}");

    // With empty caches, the times of `build` are those of real builds.
    let caches = Caches::new()?;
    for (name, value) in caches.variables() {
        // SAFETY: the process has no other thread yet.
        unsafe { std::env::set_var(name, value) };
    }

    let mut outcomes = Vec::new();
    for &code_base in &arguments.code_bases {
        let name = code_base.name();
        let target = match Target::open(code_base.dialect())? {
            Ok(target) => target,
            Err(reason) => {
                outcomes.push((name.to_owned(), Outcome::Skipped(reason)));
                continue;
            }
        };
        println!("\n== {name} on {target}");
        for &part in &arguments.parts {
            let outcome = match part {
                "build" => Some(build::all_files(folder, code_base, &target)),
                "import" => import::all_files(folder, code_base, &target).transpose(),
                "load" => load::race(folder, code_base, &target, arguments.rounds).transpose(),
                _ => run::one_kernel(folder, code_base, &target).transpose(),
            };
            if let Some(outcome) = outcome {
                let outcome = outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string()));
                outcomes.push((format!("{name} {part}"), outcome));
            }
        }
    }
    summarise(&outcomes)
}

/// Prints each outcome, and fails if any is a failure.
fn summarise(outcomes: &[(String, Outcome)]) -> Result {
    println!("\n== summary");
    let mut failures = 0;
    for (title, outcome) in outcomes {
        let (verdict, text) = match outcome {
            Outcome::Passed(text) => ("ok", text),
            Outcome::Skipped(text) => ("skipped", text),
            Outcome::Failed(text) => {
                failures += 1;
                ("FAILED", text)
            }
        };
        println!("{title:<18}{verdict:<9}{text}");
    }
    match failures {
        0 => Ok(()),
        _ => Err(format!("{failures} of {} parts failed", outcomes.len()).into()),
    }
}
