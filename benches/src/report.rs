//! Collects the results of races, and prints them as a table or as JSON.

use std::num::NonZero;

use serde_json::{Value, json};

use crate::{Result, Rival, Timing, race};

const DEFAULT_ROUNDS: usize = 31;

/// The three quartiles of some samples.
#[derive(Clone, Copy, Debug)]
pub struct Figure([f64; 3]);

impl Figure {
    fn of(samples: impl Iterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = samples.collect();
        sorted.sort_by(f64::total_cmp);
        Self([1, 2, 3].map(|quarter| sorted[(sorted.len() - 1) * quarter / 4]))
    }

    /// The middle sample.
    pub fn median(&self) -> f64 {
        self.0[1]
    }
}

/// One rival's result in one case.
#[derive(Debug)]
pub struct Row {
    /// The name of the work.
    pub case: String,
    /// The size of the arguments or the data, in bytes.
    pub bytes: usize,
    /// Where the clock stopped.
    pub timing: Timing,
    /// The rival's name.
    pub rival: &'static str,
    /// The microseconds for doing the work once.
    pub micros: Figure,
    /// The rival's time divided by the baseline's time in the same round.
    pub ratio: Figure,
}

impl Row {
    fn print_header() {
        println!(
            "{:<24}{:>10} {:<9}{:<24}{:>11}{:>8}  quartiles",
            "case", "bytes", "timing", "rival", "median µs", "ratio"
        );
    }

    fn print(&self) {
        let timing = format!("{:?}", self.timing).to_lowercase();
        let micros = self.micros.median();
        let Figure([low, ratio, high]) = self.ratio;
        println!(
            "{:<24}{:>10} {timing:<9}{:<24}{micros:>11.3}{ratio:>8.3}  {low:.3} to {high:.3}",
            self.case, self.bytes, self.rival
        );
    }

    fn to_json(&self) -> Value {
        json!({
            "case": self.case,
            "bytes": self.bytes,
            "timing": format!("{:?}", self.timing),
            "rival": self.rival,
            "micros": self.micros.0,
            "ratio": self.ratio.0,
        })
    }
}

/// The results so far. Each row is printed as soon as it is measured, which shows the progress.
#[derive(Debug, Default)]
pub struct Report {
    /// The rows, in the order in which they were measured.
    pub rows: Vec<Row>,
    /// The number of samples to take of each rival. The default is 31.
    pub rounds: Option<NonZero<usize>>,
}

impl Report {
    /// Times `rivals`, the first of which is the baseline, in samples of `times` repeats.
    ///
    /// # Errors
    ///
    /// The first error of any rival.
    pub fn race(
        &mut self,
        case: &str,
        bytes: usize,
        timing: Timing,
        times: usize,
        rivals: &mut [Rival<'_>],
    ) -> Result {
        let rounds = self.rounds.map_or(DEFAULT_ROUNDS, NonZero::get);
        let samples = race(rivals, timing, times, rounds)?;
        let names: Vec<_> = rivals.iter().map(|rival| rival.name).collect();
        self.record(case, bytes, timing, &names, &samples);
        Ok(())
    }

    /// Adds a row for each of `rivals`, from its seconds in each round. The first is the baseline.
    pub fn record(
        &mut self,
        case: &str,
        bytes: usize,
        timing: Timing,
        rivals: &[&'static str],
        samples: &[Vec<f64>],
    ) {
        if self.rows.is_empty() {
            Row::print_header();
        }
        for (&rival, seconds) in rivals.iter().zip(samples) {
            let pairs = seconds.iter().zip(&samples[0]);
            let row = Row {
                case: case.into(),
                bytes,
                timing,
                rival,
                micros: Figure::of(seconds.iter().map(|seconds| seconds * 1e6)),
                ratio: Figure::of(pairs.map(|(seconds, baseline)| seconds / baseline)),
            };
            row.print();
            self.rows.push(row);
        }
    }

    /// Returns every row, with the three quartiles of each figure.
    pub fn to_json(&self, device: &str) -> Value {
        let rows: Value = self.rows.iter().map(Row::to_json).collect();
        json!({ "device": device, "rows": rows })
    }
}
