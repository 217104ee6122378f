//! Algorithms on buffers, written in the traced language.

#![forbid(unsafe_code)]

mod map;
mod pass;
mod reduce;
mod scan;
mod scratch;
mod sort;
mod tile;
mod totals;

pub use map::Map;
pub use reduce::Reduce;
pub use scan::Scan;
pub use sort::Sort;

use crate::error::{Error, Result};

/// Fails unless an algorithm's output is as long as its input.
fn check_lengths(input: usize, output: usize) -> Result<()> {
    if input == output {
        return Ok(());
    }
    Err(Error::LengthMismatch {
        what: "the output",
        expected: input,
        found: output,
    })
}
