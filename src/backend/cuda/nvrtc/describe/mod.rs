//! Lists the kernels of a CUDA source, with the names and types of their parameters and tiles.
//!
//! NVRTC has no query for either. But with `-G` it writes DWARF into the PTX, and that build skips
//! the optimiser and the assembler, so it costs a small part of the real one.

mod dwarf;
mod ptx;
mod types;

use std::collections::{HashMap, HashSet};

use self::dwarf::Dwarf;
use crate::backend::variables::of_described_ptx;
use crate::backend::{BuildReport, KernelReport, tiles};
use crate::check::Parameters;
use crate::check::model::mangled::demangled;
use crate::check::model::{Parameter, Shape, Type};

/// The user's `flags`, with those that make NVRTC write DWARF for the same source.
pub(super) fn debug_flags(flags: &[String]) -> Vec<String> {
    // A warning that only `-G` causes must not become an error.
    let mut kept = vec![String::from("-w")];
    let is_debug = |flag: &String| matches!(flag.trim(), "-G" | "--device-debug");
    if !flags.iter().any(is_debug) {
        // `-G` defines this macro, by which a source could choose other types. The user's flags
        // come later, as they may define it too.
        kept.extend(["-G", "-U__CUDACC_DEBUG__"].map(String::from));
    }
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let option = flag.trim_matches([' ', '-']);
        match option.split_once('=').map_or(option, |(name, _)| name) {
            // With these, `-G` optimises and the DWARF loses parameters. The value may be the next
            // flag.
            "dopt" | "Ofc" | "Ofast-compile" => {
                if !option.contains('=') {
                    flags.next();
                }
            }
            // These make no PTX.
            "dlto" | "dlink-time-opt" => {}
            // NVRTC 11 refuses a second `-w`.
            "w" | "disable-warnings" => {}
            _ => kept.push(flag.clone()),
        }
    }
    kept
}

/// Every kernel in `ptx` with its types, and what the kernels do with variables. `debug_ptx` is the
/// same source built with `-G`.
///
/// A kernel that the DWARF does not describe in full has [`Parameters::Unknown`].
pub(crate) fn describe(ptx: &[u8], debug_ptx: &[u8]) -> BuildReport {
    let Dwarf {
        mut description,
        kernels,
        tiles: elements,
        constants,
    } = read_dwarf(debug_ptx).unwrap_or_default();
    // The symbol of a kernel in an unnamed namespace may differ between the two builds.
    let mut kernels: HashMap<_, _> = kernels
        .into_iter()
        .map(|(symbol, all)| (demangled(&symbol), all))
        .collect();
    let elements: HashMap<_, _> = elements
        .into_iter()
        .map(|(symbol, element)| (demangled(&symbol), element))
        .collect();
    // The optimised code tells which tiles a kernel uses, as the other keeps its dead branches.
    let mut tiles = tiles::of_kernels(ptx);
    let mut describe_tile = |symbol: String| {
        let name = demangled(&symbol);
        // DWARF lacks a tile that inline assembly declares.
        let undescribed = || description.types.add(Type::new("unknown", 0, Shape::Other));
        let of_type = elements.get(&name).copied().unwrap_or_else(undescribed);
        Parameter { name, of_type }
    };
    let report = |entry: ptx::Entry<'_>| KernelReport {
        tiles: (tiles.remove(entry.symbol).into_iter().flatten())
            .map(&mut describe_tile)
            .collect(),
        symbol: entry.symbol.into(),
        parameters: match kernels.remove(&demangled(entry.symbol)) {
            Some(described) if described.len() == entry.parameters => {
                Parameters::Described(described)
            }
            _ => Parameters::Unknown,
        },
    };
    BuildReport {
        kernels: ptx::entries(&String::from_utf8_lossy(ptx))
            .map(report)
            .collect(),
        description,
        variables: of_described_ptx(ptx, constants),
        ..BuildReport::default()
    }
}

fn read_dwarf(debug_ptx: &[u8]) -> Option<Dwarf> {
    let text = String::from_utf8_lossy(debug_ptx);
    let info = ptx::section(&text, ".debug_info")?;
    let abbreviations = ptx::section(&text, ".debug_abbrev")?;
    let kernels: HashSet<_> = ptx::entries(&text).map(|entry| entry.symbol).collect();
    let dwarf = dwarf::read(&info, &abbreviations, &kernels).ok()?;
    dwarf.description.is_sound([]).then_some(dwarf)
}
