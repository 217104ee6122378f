//! Times loading and checking every kernel of one file, beside a plain build of that file.
//!
//! Each measurement is a child process. The first of a pair starts with empty caches, and the
//! second finds what the first left in them. The clock starts once the context exists.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use devcopy::{Dialect, Program};
use devcopy_bench::{Caches, Result, Target, child_seconds};

use crate::code_base::{CodeBase, File};
use crate::signatures::{self, Signature};
use crate::{Outcome, plain};

/// The first argument of a child process. The folder, a code base and a way follow.
pub const CHILD: &str = "--child";

/// The most that a cold load should take, in plain cold builds.
const MAX_COLD_RATIO: f64 = 1.5;
/// The least factor by which a warm load should beat a cold one.
const MIN_SPEED_UP: f64 = 10.0;
/// The most that a warm load should take, in plain warm builds.
const MAX_WARM_RATIO: f64 = 1.0;

/// A way to get every kernel of a file.
#[derive(Clone, Copy)]
enum Way {
    Plain,
    Program,
    Existing,
    /// One check of all the kernels, for a machine with no GPU. Nothing is loaded.
    Compiler,
}

impl Way {
    /// The ways that `target` allows. The first is the baseline.
    fn all(target: &Target) -> &'static [Self] {
        match target {
            Target::Device(_) => &[Self::Plain, Self::Program, Self::Existing],
            Target::Nvrtc(_) => &[Self::Plain, Self::Compiler],
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain API",
            Self::Program => "one Program",
            Self::Existing => "existing_with for each",
            Self::Compiler => "one check_kernel",
        }
    }

    /// Gets the kernels that have `signatures`, and returns the seconds that this took.
    fn time(self, target: &Target, file: &File, signatures: &[Signature]) -> Result<f64> {
        let options = file.options();
        let mut kernels = Vec::new();
        let start = Instant::now();
        match (self, target) {
            (Self::Program, Target::Device(context)) => {
                let program = Program::with_options(context, &file.text, &options)?;
                for signature in signatures {
                    kernels.push(signature.take(&program)?);
                }
            }
            (Self::Existing, Target::Device(context)) => {
                for signature in signatures {
                    kernels.push(signature.load(context, &file.text, &options)?);
                }
            }
            (Self::Compiler, Target::Nvrtc(compiler)) => {
                Signature::check_all(signatures, compiler, &file.text, options)?;
            }
            (_, Target::Device(context)) if context.device().dialect() == Dialect::OpenCl => {
                plain::opencl(context, file)??;
            }
            _ => plain::cuda(target, file)?,
        }
        Ok(start.elapsed().as_secs_f64())
    }
}

/// Takes one measurement, and prints its seconds.
pub fn child(arguments: &[String]) -> Result {
    let [corpus, code_base, way] = arguments else {
        return Err("a child takes a folder, a code base and a way".into());
    };
    let code_base = CodeBase::named(code_base).ok_or("no such code base")?;
    let target = Target::open(code_base.dialect())??;
    let way = Way::all(&target).iter().find(|one| one.name() == way);
    let (name, signatures) = signatures::of(code_base, &target).ok_or("no signatures")?;
    let file = code_base.file(Path::new(corpus), name, &target)?;
    let seconds = way
        .ok_or("no such way")?
        .time(&target, &file, &signatures)?;
    println!("{seconds}");
    Ok(())
}

/// Prints the times of each way. Returns `None` for a code base that has no signatures here.
///
/// A time that misses its target is marked but is no failure, since a busy machine can cause it.
pub fn race(
    corpus: &Path,
    code_base: CodeBase,
    target: &Target,
    rounds: usize,
) -> Result<Option<Outcome>> {
    let Some((name, signatures)) = signatures::of(code_base, target) else {
        return Ok(None);
    };
    let device = target.context().map(|context| context.device());
    if matches!(code_base, CodeBase::Darktable) && !device.is_some_and(|d| d.has_images()) {
        return Ok(Some(Outcome::Skipped("the device has no images".into())));
    }
    let file = code_base.file(corpus, name, target)?;
    let listed = target.kernel_names(&file.text, &file.options())?;
    let has_signature = |kernel: &&String| signatures.iter().any(|one| one.name() == *kernel);
    let missing: Vec<_> = listed.iter().filter(|one| !has_signature(one)).collect();
    if !missing.is_empty() {
        return Err(format!("{name} has kernels without a signature: {missing:?}").into());
    }

    let ways = Way::all(target);
    let mut cold = vec![Vec::new(); ways.len()];
    let mut warm = cold.clone();
    for round in 0..rounds {
        for turn in 0..ways.len() {
            // Each round starts with another way.
            let index = (round + turn) % ways.len();
            let caches = Caches::new()?;
            cold[index].push(measure(corpus, code_base, ways[index], &caches)?);
            // A `Compiler` does not keep its builds in the cache.
            if device.is_some() {
                warm[index].push(measure(corpus, code_base, ways[index], &caches)?);
            }
        }
    }
    let count = signatures.len();
    println!("{name}, {count} kernels, medians of {rounds}:");
    let misses = print_table(ways, &cold, &warm);
    let done = match target {
        Target::Device(_) => "loaded and checked",
        Target::Nvrtc(_) => "checked, but not loaded",
    };
    Ok(Some(Outcome::Passed(format!(
        "{count} of {} kernels of {name} {done}; targets missed: {misses}",
        listed.len()
    ))))
}

fn measure(corpus: &Path, code_base: CodeBase, way: Way, caches: &Caches) -> Result<f64> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(CHILD).arg(corpus);
    command.args([code_base.name(), way.name()]);
    child_seconds(command.envs(caches.variables()))
}

/// `NAN` if there are no samples.
fn median(samples: &[f64]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    match sorted.len() {
        0 => f64::NAN,
        len => sorted[(len - 1) / 2].midpoint(sorted[len / 2]),
    }
}

/// Prints the cold and the warm time of each way, and their ratios. Returns the number of targets
/// that were missed.
fn print_table(ways: &[Way], cold: &[Vec<f64>], warm: &[Vec<f64>]) -> usize {
    println!(
        "{:<24}{:>10}{:>10}{:>20}{:>20}{:>20}",
        "way",
        "cold ms",
        "warm ms",
        format!("cold/plain <= {MAX_COLD_RATIO}"),
        format!("cold/warm >= {MIN_SPEED_UP}"),
        format!("warm/plain <= {MAX_WARM_RATIO}"),
    );
    let plain_cold = median(&cold[0]);
    let plain_warm = median(&warm[0]);
    let mut misses = 0;
    for (index, way) in ways.iter().enumerate() {
        let cold = median(&cold[index]);
        let warm = median(&warm[index]);
        let mut line = format!("{:<24}{:>10.1}", way.name(), cold * 1e3);
        line += &match warm.is_nan() {
            true => format!("{:>10}", "skipped"),
            false => format!("{:>10.1}", warm * 1e3),
        };
        let ratios = [
            (cold / plain_cold, cold <= MAX_COLD_RATIO * plain_cold),
            (cold / warm, cold >= MIN_SPEED_UP * warm),
            (warm / plain_warm, warm <= MAX_WARM_RATIO * plain_warm),
        ];
        for (ratio, is_met) in ratios {
            if index > 0 && !ratio.is_nan() {
                misses += usize::from(!is_met);
                line += &format!("{ratio:>13.2} {:<6}", if is_met { "met" } else { "MISSED" });
            }
        }
        println!("{}", line.trim_end());
    }
    misses
}
