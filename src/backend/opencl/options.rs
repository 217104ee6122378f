//! Makes what an OpenCL compiler is given besides the source: flags, and a preamble.

use std::ffi::{CStr, CString};

use super::build::Goal;
use super::includes::Includes;
use super::{OpenCl, pocl};
use crate::backend::compiler::c_string;
use crate::backend::{INLINED_MARKER, Source};
use crate::error::Result;

/// Turns off optimisation in NVIDIA's assembler.
pub(super) const UNOPTIMISED: &CStr = c"-cl-nv-opt-level=0";

/// Keeps Clang from printing a line like "3 errors generated." on stderr. The drivers that need
/// this write their logs with settings of their own, so no log loses its source excerpts.
const NO_SUMMARY: &str = "-fno-caret-diagnostics";

/// Skips the optimiser. Unlike `-cl-opt-disable`, this changes no macro that a source can test.
const NO_OPTIMISER: &str = "-disable-llvm-passes";

/// Names the text that is given to the driver, which would otherwise get the name of a temporary
/// file. The numbers of the lines stay as they are.
const FIRST_LINE: &str = "#line 2 \"devcopy\"\n";

/// Gives PoCL's `get_image_width` for an image over a buffer the symbol of the function for a 1-D
/// image. PoCL describes both kinds of image by the same struct.
const BUFFER_IMAGE_WIDTH: &str = r#"#define DEVCOPY_WIDTH(access, suffix) \
int __attribute__((__overloadable__)) get_image_width(access image1d_buffer_t) \
    __asm__("_Z19_cl_get_image_width14ocl_image1d_" #suffix);
DEVCOPY_WIDTH(__read_only, ro)
DEVCOPY_WIDTH(__write_only, wo)
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images)
DEVCOPY_WIDTH(__read_write, rw)
#endif
"#;

/// The user's options, together with those that work round the driver's quirks.
pub(super) struct BuildOptions {
    pub flags: CString,
    /// The lines that go before the source.
    pub preamble: String,
    /// Must live as long as the compiler runs.
    pub includes: Includes,
}

impl BuildOptions {
    pub fn new(driver: &OpenCl, source: &Source<'_>) -> Result<Self> {
        let includes = Includes::new(driver, source)?;
        let mut flags = Vec::from_iter(includes.first_flag.clone());
        flags.extend(compiler_flags(driver, source));
        flags.extend_from_slice(&includes.flags);
        Ok(Self {
            flags: c_string(&flags.join(" "))?,
            preamble: preamble(driver, source),
            includes,
        })
    }

    /// The flags, after those that make Clang quiet and spare it work that `goal` does not need.
    pub fn with_clang_flags(&self, driver: &OpenCl, goal: Goal) -> Result<CString> {
        let Some(prefix) = driver.devices[0].quirks.clang_flag_prefix else {
            return Ok(self.flags.clone());
        };
        let mut flags = format!("{prefix}{NO_SUMMARY} ");
        if goal == Goal::Verdict {
            flags += &format!("{prefix}{NO_OPTIMISER} ");
        }
        c_string(&(flags + &self.flags.to_string_lossy()))
    }
}

/// The lines that go before the source.
fn preamble(driver: &OpenCl, source: &Source<'_>) -> String {
    let mut lines = String::from(FIRST_LINE);
    let is_given = |name| source.flags.iter().any(|flag| flag.contains(name));
    let wants_warnings = is_given("-Werror") || is_given("-cl-nv-verbose");
    if driver.has_quirk(|quirks| quirks.always_counts_warnings) && !wants_warnings {
        // The flag `-w` could also silence the warnings that the checks turn into errors.
        lines += "#pragma clang diagnostic ignored \"-Weverything\"\n";
    }
    if source.hazards.has_over_aligned_parameters
        && driver.has_quirk(|quirks| quirks.misplaces_aligned_structs)
    {
        lines += &inline_kernels();
    }
    if driver.has_quirk(|quirks| quirks.lacks_buffer_image_width) {
        lines += BUFFER_IMAGE_WIDTH;
    }
    lines
}

/// All the flags except those for include folders.
fn compiler_flags(driver: &OpenCl, source: &Source<'_>) -> Vec<String> {
    let is_given = |name| source.flags.iter().any(|flag| flag.contains(name));
    let mut flags = source.flags.to_vec();
    if driver.has_quirk(|quirks| quirks.assembles_ptx) {
        // After one build with this flag, NVIDIA's compiler treats packed numbers as aligned in
        // every later build of the process, and those kernels fault. The assembler's own flag
        // takes its place.
        for flag in &mut flags {
            *flag = flag.replace("-cl-opt-disable", "");
        }
        let must_not_optimise = source.hazards.packs_tightly || is_given("-cl-opt-disable");
        if must_not_optimise && !is_given("-cl-nv-opt-level") {
            flags.push(UNOPTIMISED.to_string_lossy().into());
        }
    }
    if driver.has_quirk(|quirks| quirks.repeats_loads) {
        flags.push(pocl::OWN_CACHE_ENTRY.into());
    }
    if driver.has_quirk(|quirks| quirks.packs_shared_folder) && driver.may_give_binary(source) {
        flags.push(pocl::unique_flag());
    }
    // Drivers differ in their default version, and later versions change the address space of a
    // pointer that has no qualifier.
    if !is_given("-cl-std=") {
        flags.push("-cl-std=CL1.2".into());
        let has_images = driver.devices[0].images.is_some();
        if has_images && driver.has_quirk(|quirks| quirks.hides_image_functions) {
            flags.push("-D__opencl_c_images=1".into());
        }
    }
    flags
}

/// Macros that inline every kernel into PoCL's launcher, and the marker that says so. Inlining
/// removes the call in which the launcher would misplace an aligned struct.
fn inline_kernels() -> String {
    format!(
        "__kernel void {INLINED_MARKER}(void) {{}}\n\
         #define kernel __attribute__((always_inline)) kernel\n\
         #define __kernel __attribute__((always_inline)) __kernel\n"
    )
}
