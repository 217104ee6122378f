//! Algorithms on buffers, written in the traced language.
//!
//! An algorithm is a few kernels (`pass`) and the memory between them (`scratch`). In most kernels
//! each group works on one `tile` of consecutive elements.

mod carry;
mod compact;
mod input;
mod map;
mod merge;
mod pass;
mod radix;
mod reduce;
mod scan;
mod scatter;
mod scratch;
mod sort;
mod tile;
mod totals;

pub use compact::Compact;
pub use input::{Indexed, Input};
pub use map::Map;
pub use radix::{NoValues, RadixSort};
pub use reduce::Reduce;
pub use scan::Scan;
pub use scatter::Scatter;
pub use sort::Sort;

use crate::error::{Error, Result};

/// Fails unless the view that errors call `what` is as long as the input.
fn check_len(what: &'static str, input: usize, found: usize) -> Result<()> {
    if input == found {
        return Ok(());
    }
    Err(Error::LengthMismatch {
        what,
        expected: input,
        found,
    })
}
