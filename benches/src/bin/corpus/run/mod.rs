//! Runs one kernel of each code base, and compares the result with plain Rust in `f64`.

mod candle;
mod darktable;
mod ggml;

use std::path::Path;

use devcopy_bench::{Result, Target};

use crate::Outcome;
use crate::code_base::CodeBase;

/// Returns `None` for a code base of which no file builds.
pub fn one_kernel(corpus: &Path, code_base: CodeBase, target: &Target) -> Result<Option<Outcome>> {
    let (name, run): (_, fn(&_, &_) -> _) = match code_base {
        CodeBase::Darktable => (darktable::FILE, darktable::run),
        CodeBase::Ggml => (ggml::FILE, ggml::run),
        CodeBase::Candle => (candle::FILE, candle::run),
        CodeBase::GgmlCuda => return Ok(None),
    };
    let Some(context) = target.context() else {
        return Ok(Some(Outcome::Skipped("there is no CUDA device".into())));
    };
    run(context, &code_base.file(corpus, name, target)?).map(Some)
}

/// `count` numbers between `low` and `high`, the same in every run.
fn numbers(seed: u64, count: usize, low: f32, high: f32) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let next = || low + (high - low) * random.f32();
    std::iter::repeat_with(next).take(count).collect()
}

/// How far a result may be from the reference: `absolute + relative * |reference|`.
struct Tolerance {
    absolute: f64,
    relative: f64,
}

impl Tolerance {
    /// Compares each result of `kernel` with the reference. A NaN is a failure.
    fn judge(&self, kernel: &str, found: &[f32], expected: &[f64]) -> Outcome {
        assert_eq!(found.len(), expected.len());
        let Self { absolute, relative } = self;
        let tolerance = format!("{absolute:.0e} + {relative:.0e} |x|");
        let mut worst = 0.0_f64;
        for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
            let share =
                (f64::from(found) - expected).abs() / (absolute + relative * expected.abs());
            if share.is_nan() || share > 1.0 {
                return Outcome::Failed(format!(
                    "{kernel}: value {index} is {found}, which is not within {tolerance} of \
                     {expected}"
                ));
            }
            worst = worst.max(share);
        }
        Outcome::Passed(format!(
            "{kernel}: {} values are within {tolerance}; the worst error is {:.0}% of that",
            found.len(),
            worst * 100.0
        ))
    }
}
