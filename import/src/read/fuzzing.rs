//! Lets the fuzz targets call the readers of what Clang and nvcc write.

use std::path::PathBuf;

use devcopy::__import::Described;

use super::{llvm, nvcc};
use crate::fuzzing::Hooks;

impl Hooks {
    /// The kernels and the types that LLVM's `ir` describes.
    pub fn read_llvm(ir: &str) -> Described {
        llvm::read(ir)
    }

    /// The absolute paths on which a rule for `make` depends.
    pub fn prerequisites(rule: &str) -> Vec<PathBuf> {
        nvcc::prerequisites(rule)
    }
}
