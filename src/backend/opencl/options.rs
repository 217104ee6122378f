//! What an OpenCL compiler is given besides the source: options, and text that answers its quirks.

use std::ffi::{CStr, CString};
use std::fs::File;

use super::pocl;
use crate::backend::compiler::c_string;
use crate::backend::{DeviceInfo, INLINED_MARKER, Quirks, Source};
use crate::error::{Error, Result};

pub(super) struct BuildOptions {
    pub flags: CString,
    /// The lines that go before the source.
    pub preamble: String,
    /// Include folders that `flags` names by their descriptors.
    _folders: Vec<File>,
}

impl BuildOptions {
    pub fn new(source: &Source<'_>, devices: &[&DeviceInfo]) -> Result<Self> {
        let has = |quirk: fn(&Quirks) -> bool| devices.iter().any(|device| quirk(&device.quirks));
        let mut flags = source.flags.to_vec();
        let is_set = |name| source.flags.iter().any(|flag| flag.contains(name));
        if has(|quirks| quirks.assembles_ptx) {
            // After one build with this flag, NVIDIA's compiler takes packed numbers for aligned
            // ones in every later build of the process, and those kernels fault. The assembler's
            // own flag takes its place.
            flags
                .iter_mut()
                .for_each(|flag| *flag = flag.replace("-cl-opt-disable", ""));
            if (source.packs_tightly || is_set("-cl-opt-disable")) && !is_set("-cl-nv-opt-level") {
                flags.push(UNOPTIMISED.to_string_lossy().into());
            }
        }
        if has(|quirks| quirks.repeats_loads) {
            flags.push(pocl::OWN_CACHE_ENTRY.into());
        }
        // Drivers differ in their default, and later versions change what a bare pointer means.
        if !is_set("-cl-std=") {
            flags.push("-cl-std=CL1.2".into());
            if has(|quirks| quirks.hides_image_functions) && devices[0].image_extent.is_some() {
                flags.push("-D__opencl_c_images=1".into());
            }
        }

        let mut folders = Vec::new();
        for folder in source.include_folders() {
            let path = folder.to_string_lossy();
            if path.contains(|letter: char| letter == '"' || letter.is_control()) {
                return Err(Error::Invalid(format!(
                    "OpenCL cannot be given the folder {path:?}: its name holds a quote or a control character"
                )));
            }
            if !path.contains(' ') {
                flags.push(format!("-I {path}"));
            } else if let Some((alias, file)) = has(|quirks| quirks.splits_include_folders)
                .then(|| pocl::alias(folder))
                .flatten()
            {
                flags.push(format!("-I {}", alias.display()));
                folders.push(file);
            } else {
                flags.push(format!("-I \"{path}\""));
            }
        }

        let must_inline =
            source.has_aligned_parameters && has(|quirks| quirks.misplaces_aligned_structs);
        Ok(Self {
            flags: c_string(&flags.join(" "))?,
            preamble: if must_inline {
                inline_kernels()
            } else {
                String::new()
            },
            _folders: folders,
        })
    }
}

/// Turns off optimisation in NVIDIA's assembler.
pub(super) const UNOPTIMISED: &CStr = c"-cl-nv-opt-level=0";

/// Macros that inline every kernel into PoCL's launcher. Inlining removes the call in which the
/// launcher would misplace an aligned struct.
fn inline_kernels() -> String {
    format!(
        "__kernel void {INLINED_MARKER}(void) {{}}\n\
         #define kernel __attribute__((always_inline)) kernel\n\
         #define __kernel __attribute__((always_inline)) __kernel\n"
    )
}
