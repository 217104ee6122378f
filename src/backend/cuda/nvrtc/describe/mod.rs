//! Lists the kernels of a CUDA source, with the names and types of their parameters.
//!
//! NVRTC has no query for either. But with `-G` it writes DWARF into the PTX, and that build skips
//! the optimiser and the assembler, so it costs a small part of the real one.

mod dwarf;
mod ptx;

use self::dwarf::Description;
use crate::backend::variables::of_described_ptx;
use crate::backend::{KernelReport, Variables};
use crate::check::Parameters;

/// The user's `flags`, with those that make NVRTC write DWARF for the same source.
pub(super) fn debug_flags(flags: &[String]) -> Vec<String> {
    let is_debug = |flag: &String| matches!(flag.trim(), "-G" | "--device-debug");
    let mut flags = flags.to_vec();
    // With this flag, `-G` optimises, and the DWARF loses what the optimiser removes.
    flags.retain(|flag| !flag.trim_start_matches([' ', '-']).starts_with("dopt"));
    if !flags.iter().any(is_debug) {
        // `-G` defines this macro, by which a source could choose other types.
        flags.extend(["-G", "-U__CUDACC_DEBUG__"].map(String::from));
    }
    // A warning that only `-G` causes must not become an error.
    flags.push("-w".into());
    flags
}

/// Every kernel in `ptx` and what the kernels do with variables, with the help of `debug_ptx` if
/// the source has been built with `-G`.
///
/// A kernel that the DWARF does not describe in full has [`Parameters::Unknown`], and is left to
/// the assertions.
pub(super) fn describe(ptx: &[u8], debug_ptx: Option<&[u8]>) -> (Vec<KernelReport>, Variables) {
    let Description {
        mut functions,
        constants,
    } = debug_ptx.and_then(read_dwarf).unwrap_or_default();
    let variables = of_described_ptx(ptx, constants);
    let ptx = String::from_utf8_lossy(ptx);
    let report = |entry: ptx::Entry<'_>| KernelReport {
        symbol: entry.symbol.into(),
        parameters: match functions.remove(entry.symbol) {
            Some(declared) if declared.len() == entry.parameters => Parameters::Declared(declared),
            _ => Parameters::Unknown,
        },
    };
    (ptx::entries(&ptx).map(report).collect(), variables)
}

fn read_dwarf(debug_ptx: &[u8]) -> Option<Description> {
    let text = String::from_utf8_lossy(debug_ptx);
    let info = ptx::section(&text, ".debug_info")?;
    let abbreviations = ptx::section(&text, ".debug_abbrev")?;
    dwarf::read(&info, &abbreviations).ok()
}
