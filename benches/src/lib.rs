//! Times rivals against each other in one run, and reports their ratios.

mod raw;
mod report;

use std::time::Instant;

pub use raw::{Raw, RawKernel, RawMemory};
pub use report::{Figure, Report, Row};

/// A benchmark gives up at the first error, of whichever crate.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// One way to do the work that is timed.
pub struct Rival<'a> {
    name: &'static str,
    /// Does the work so many times. It is called once for a whole sample.
    repeat: Box<dyn FnMut(usize) -> Result + 'a>,
    finish: Box<dyn FnMut() -> Result + 'a>,
}

impl<'a> Rival<'a> {
    /// `work` starts the work once, and `finish` waits for all that has been started.
    pub fn new(
        name: &'static str,
        mut work: impl FnMut() -> Result + 'a,
        finish: impl FnMut() -> Result + 'a,
    ) -> Self {
        Self {
            name,
            repeat: Box::new(move |times| (0..times).try_for_each(|_| work())),
            finish: Box::new(finish),
        }
    }

    /// `repeat` does the work as many times as it is told, and the work is over when it returns.
    pub fn repeating(name: &'static str, repeat: impl FnMut(usize) -> Result + 'a) -> Self {
        Self {
            name,
            repeat: Box::new(repeat),
            finish: Box::new(|| Ok(())),
        }
    }

    /// Work that is over when `work` returns.
    pub fn blocking(name: &'static str, work: impl FnMut() -> Result + 'a) -> Self {
        Self::new(name, work, || Ok(()))
    }

    /// Work that is started on `queue`.
    pub fn on(
        name: &'static str,
        queue: &'a devcopy::Queue,
        work: impl FnMut() -> Result + 'a,
    ) -> Self {
        Self::new(name, work, || Ok(queue.finish()?))
    }

    /// The same under another name.
    #[must_use]
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Seconds for each of `times` repeats.
    fn sample(&mut self, timing: Timing, times: usize) -> Result<f64> {
        let start = Instant::now();
        match timing {
            Timing::Dispatch => (self.repeat)(times)?,
            Timing::Batch => (self.repeat)(times).and_then(|()| (self.finish)())?,
            Timing::Fenced => {
                (0..times).try_for_each(|_| (self.repeat)(1).and_then(|()| (self.finish)()))?
            }
        }
        let seconds = start.elapsed().as_secs_f64();
        (self.finish)().map(|()| seconds / times as f64)
    }
}

/// Where the clock stops. These are the three figures of Kokkos's launch benchmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// When the last has been queued.
    Dispatch,
    /// After one wait for them all.
    Batch,
    /// After a wait for each.
    Fenced,
}

/// Samples the rivals in turn, round after round, so that drift in the machine reaches them all
/// alike.
fn race(
    rivals: &mut [Rival<'_>],
    timing: Timing,
    times: usize,
    rounds: usize,
) -> Result<Vec<Vec<f64>>> {
    const WARM_UP: usize = 3;
    let mut samples = vec![Vec::new(); rivals.len()];
    for round in 0..WARM_UP + rounds {
        for turn in 0..rivals.len() {
            let index = (round + turn) % rivals.len();
            let seconds = rivals[index].sample(timing, times)?;
            samples[index].extend((round >= WARM_UP).then_some(seconds));
        }
    }
    Ok(samples)
}
