//! Times rivals against each other in one run, and reports their ratios.

mod caches;
pub mod imported;
pub mod plain;
mod raw;
mod report;
mod target;

use std::time::Instant;

pub use caches::{Caches, child_seconds};
pub use raw::{EarlyKernel, Edges, Raw, RawGraph, RawKernel, RawMemory};
pub use report::{Figure, Report, Row};
pub use target::Target;

/// A benchmark gives up at the first error, whichever crate the error comes from.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The `sections` that are named in `wanted`, or all if it is empty. `None` if a name is unknown.
pub fn choose<'a, S>(
    sections: &'a [(&'a str, S)],
    wanted: &[String],
) -> Option<Vec<&'a (&'a str, S)>> {
    let is_known = |word: &String| sections.iter().any(|(name, _)| name == word);
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|word| word == name);
    let chosen = sections.iter().filter(|(name, _)| is_wanted(name));
    wanted.iter().all(is_known).then(|| chosen.collect())
}

/// One way to do the work that is timed.
pub struct Rival<'a> {
    name: &'static str,
    /// Starts the work the given number of times. The loop is inside the box, so that a sample pays
    /// for one dynamic call.
    repeat: Box<dyn FnMut(usize) -> Result + 'a>,
    finish: Box<dyn FnMut() -> Result + 'a>,
    prepare: Box<dyn FnMut() -> Result + 'a>,
}

impl<'a> Rival<'a> {
    /// A rival whose `work` starts the work once, and whose `finish` waits for all started work.
    pub fn new(
        name: &'static str,
        mut work: impl FnMut() -> Result + 'a,
        finish: impl FnMut() -> Result + 'a,
    ) -> Self {
        Self {
            name,
            repeat: Box::new(move |times| (0..times).try_for_each(|_| work())),
            finish: Box::new(finish),
            prepare: Box::new(|| Ok(())),
        }
    }

    /// A rival whose `repeat` does the work the given number of times, and finishes it.
    pub fn repeating(name: &'static str, repeat: impl FnMut(usize) -> Result + 'a) -> Self {
        Self {
            name,
            repeat: Box::new(repeat),
            finish: Box::new(|| Ok(())),
            prepare: Box::new(|| Ok(())),
        }
    }

    /// A rival whose work is finished when `work` returns.
    pub fn blocking(name: &'static str, work: impl FnMut() -> Result + 'a) -> Self {
        Self::new(name, work, || Ok(()))
    }

    /// A rival whose `work` starts the work on `queue`.
    pub fn on(
        name: &'static str,
        queue: &'a devcopy::Queue,
        work: impl FnMut() -> Result + 'a,
    ) -> Self {
        Self::new(name, work, || Ok(queue.finish()?))
    }

    /// Renames the rival.
    #[must_use]
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Runs `prepare` before each sample, while the clock is stopped. It must finish its work.
    #[must_use]
    pub fn prepared_by(self, prepare: impl FnMut() -> Result + 'a) -> Self {
        let prepare = Box::new(prepare);
        Self { prepare, ..self }
    }

    /// Does the work `times` times, and returns the mean seconds for doing it once.
    fn sample(&mut self, timing: Timing, times: usize) -> Result<f64> {
        (self.prepare)()?;
        let start = Instant::now();
        match timing {
            Timing::Dispatch => (self.repeat)(times)?,
            Timing::Batch => {
                (self.repeat)(times)?;
                (self.finish)()?;
            }
            Timing::Fenced => {
                for _ in 0..times {
                    (self.repeat)(1)?;
                    (self.finish)()?;
                }
            }
        }
        let seconds = start.elapsed().as_secs_f64();
        (self.finish)()?;
        Ok(seconds / times as f64)
    }
}

/// Where the clock stops. These are the three figures of Kokkos's launch benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// The clock stops when the last repeat has been queued.
    Dispatch,
    /// The clock stops after one wait for all the repeats.
    Batch,
    /// Each repeat is waited for before the next starts.
    Fenced,
}

/// Samples the rivals in turn, round after round, so that drift in the machine affects them all
/// alike. Returns the samples of each rival, in seconds.
fn race(
    rivals: &mut [Rival<'_>],
    timing: Timing,
    times: usize,
    rounds: usize,
) -> Result<Vec<Vec<f64>>> {
    const WARM_UP_ROUNDS: usize = 3;
    let mut samples = vec![Vec::new(); rivals.len()];
    for round in 0..WARM_UP_ROUNDS + rounds {
        for turn in 0..rivals.len() {
            // Each round starts with another rival.
            let index = (round + turn) % rivals.len();
            let seconds = rivals[index].sample(timing, times)?;
            if round >= WARM_UP_ROUNDS {
                samples[index].push(seconds);
            }
        }
    }
    Ok(samples)
}
