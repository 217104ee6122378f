//! Lets the fuzz targets call the readers of PTX and of machine code.

use std::collections::BTreeMap;

use super::{Variables, fatbin, ptx, tiles, variables};
use crate::check::fuzzing::Hooks;

impl Hooks {
    /// `ptx` with its 16-bit instructions widened, if any is at risk.
    pub fn mend(ptx: &[u8]) -> Option<Vec<u8>> {
        ptx::mend(ptx)
    }

    /// Whether the assembler has noted in `binary` that it optimised.
    pub fn is_optimised(binary: &[u8]) -> bool {
        ptx::is_optimised_machine_code(binary)
    }

    /// The tiles of each kernel.
    pub fn tiles(ptx: &[u8]) -> BTreeMap<String, Vec<String>> {
        tiles::of_kernels(ptx).into_iter().collect()
    }

    /// The images of a fatbin, with `None` for each that cannot be read.
    pub fn images(binary: &[u8]) -> Vec<Option<&[u8]>> {
        fatbin::images(binary)
    }

    /// Whether kernels may write variables, by the PTX, the cubin or the fatbin `binary`.
    pub fn writes_variables(binary: &[u8]) -> bool {
        variables::of_cuda_binary(binary) == Variables::Writable
    }

    /// The variables whose symbols name the translation unit.
    pub fn internal_variables(ptx: &[u8]) -> Vec<String> {
        variables::internal_variables(ptx)
    }

    /// Whether the host may be given the variable `symbol`.
    pub fn is_open_to_host(symbol: &str) -> bool {
        variables::is_open_to_host(symbol)
    }

    /// Whether two builds mean the same variable by these symbols.
    pub fn is_same_variable(first: &str, second: &str) -> bool {
        variables::is_same_variable(first, second)
    }
}
