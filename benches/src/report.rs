use std::num::NonZero;

use serde_json::{Value, json};

use crate::{Result, Rival, Timing, race};

/// The quartiles of some samples.
#[derive(Clone, Copy)]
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
pub struct Row {
    /// What was done.
    pub case: String,
    /// How many bytes it was done with.
    pub bytes: usize,
    /// Where the clock stopped.
    pub timing: Timing,
    /// Who did it.
    pub rival: &'static str,
    /// Microseconds for doing it once.
    pub micros: Figure,
    /// The time over that of the case's first rival, round by round.
    pub ratio: Figure,
}

/// The results so far. Each is printed as it comes, which is also the progress.
#[derive(Default)]
pub struct Report {
    /// In the order in which they were measured.
    pub rows: Vec<Row>,
    /// How many samples to take of each rival, if not 31.
    pub rounds: Option<NonZero<usize>>,
}

impl Report {
    /// Times `rivals`, the first of which is the baseline, in samples of `times` repeats.
    ///
    /// # Errors
    ///
    /// If a rival fails.
    pub fn race(
        &mut self,
        case: &str,
        bytes: usize,
        timing: Timing,
        times: usize,
        rivals: &mut [Rival<'_>],
    ) -> Result {
        if self.rows.is_empty() {
            println!(
                "{:<24}{:>10} {:<9}{:<24}{:>11}{:>8}  quartiles",
                "case", "bytes", "timing", "rival", "median µs", "ratio"
            );
        }
        let samples = race(rivals, timing, times, self.rounds.map_or(31, NonZero::get))?;
        for (rival, own) in rivals.iter().zip(&samples) {
            let micros = Figure::of(own.iter().map(|seconds| seconds * 1e6));
            let ratio = Figure::of(
                own.iter()
                    .zip(&samples[0])
                    .map(|(own, baseline)| own / baseline),
            );
            let Figure([low, median, high]) = ratio;
            let name = rival.name;
            let when = format!("{timing:?}").to_lowercase();
            println!(
                "{case:<24}{bytes:>10} {when:<9}{name:<24}{:>11.3}{median:>8.3}  {low:.3} to {high:.3}",
                micros.median()
            );
            self.rows.push(Row {
                case: case.into(),
                bytes,
                timing,
                rival: name,
                micros,
                ratio,
            });
        }
        Ok(())
    }

    /// Every row, with the three quartiles of each figure.
    pub fn to_json(&self, device: &str) -> Value {
        let row = |Row {
                       case,
                       bytes,
                       timing,
                       rival,
                       micros,
                       ratio,
                   }: &Row| json!({ "case": case, "bytes": bytes, "timing": format!("{timing:?}"), "rival": rival, "micros": micros.0, "ratio": ratio.0 });
        json!({ "device": device, "rows": self.rows.iter().map(row).collect::<Value>() })
    }
}
