//! Writes NVRTC's command line.

use super::choice::Output;
use super::includes::Includes;
use crate::backend::Source;

/// The command line for NVRTC. The user's flags come after all that they may override.
pub(super) fn options(
    source: &Source<'_>,
    includes: &Includes<'_>,
    output: Output,
    is_optimised: bool,
) -> Vec<String> {
    let target = match output {
        Output::Cubin(architecture) => format!("-arch=sm_{architecture}"),
        Output::Ptx(architecture) => format!("-arch=compute_{architecture}"),
    };
    let mut options = vec![target];
    // nvcc has `__int128` on Linux, and NVRTC only if it is asked. NVRTC 11 refuses a second flag.
    let asks_for_int128 = |flag: &String| flag.trim_matches([' ', '-']) == "device-int128";
    if cfg!(target_os = "linux") && !source.flags.iter().any(asks_for_int128) {
        options.push("--device-int128".into());
    }
    // This makes a function without a qualifier a device function, as in OpenCL.
    options.push("-default-device".into());
    // NVRTC 11 defaults to C++03, and later versions to C++17.
    let sets_standard = |flag: &String| flag.trim_start_matches([' ', '-']).starts_with("std");
    if !source.flags.iter().any(sets_standard) {
        options.push("-std=c++17".into());
    }
    options.extend_from_slice(&includes.first_options);
    for folder in source.include_folders() {
        options.push(format!("-I{}", folder.display()));
    }
    if !is_optimised {
        options.push("--ptxas-options=-O0".into());
    }
    options.extend_from_slice(source.flags);
    options.extend_from_slice(&includes.last_options);
    options
}
