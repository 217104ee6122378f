//! Writes the C text of an exported [`Assertions`](super::Assertions).
//!
//! A load can ask a compiler many questions, and choose each from the answers to the last. An
//! exported file is compiled once, by someone else, and all that it can do is to fail. So it must
//! hold every question, and must build for every source that matches.

pub(super) mod cuda;
pub(super) mod opencl;
mod spelling;
mod symbol;

pub(crate) use symbol::{Symbol, compare_symbol};
