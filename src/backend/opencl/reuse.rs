//! Identifies an OpenCL compiler, and saves and restores its programs, for the cache on disk.

use opencl3::device::{
    CL_DEVICE_EXTENSIONS, CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
    CL_DRIVER_VERSION,
};

use super::api::{cl, text};
use super::{OpenCl, device_id, pocl};
use crate::backend::quirks::{CachedCode, Constructors};
use crate::backend::reuse::describe_variables;
use crate::backend::{BuildReport, Class, Code, DeviceInfo, LoadedProgram, Purpose, Reuse, Source};
use crate::error::Result;

/// The longest source that counts as small for [`CachedCode::SmallFunctors`]. Generated text takes
/// about half of this. A binary saves a fixed time at each load, but its cost grows with the code.
const MAX_SMALL_BYTES: usize = 16 << 10;

impl Reuse for OpenCl {
    fn identity(&self, _source: &Source<'_>) -> Option<String> {
        self.devices.iter().map(|info| identify(info)).collect()
    }

    fn save(&self, code: &Code<'_>, source: &Source<'_>) -> Result<Vec<Vec<u8>>> {
        match code {
            // SAFETY: a `LoadedProgram` is alive, and built.
            Code::Loaded(program) if self.is_worth_saving(program, source) => unsafe {
                self.binaries(program.raw())
            },
            _ => Ok(Vec::new()),
        }
    }

    unsafe fn restore(
        &self,
        binaries: &[&[u8]],
        source: &Source<'_>,
        report: &BuildReport,
    ) -> Result<Code<'_>> {
        if binaries.is_empty() {
            return self.build_again(source, report).map(Code::Loaded);
        }
        // SAFETY: the identity lists every device in order, so `save` gave one binary for each.
        unsafe { self.load_each(binaries, source.hazards.packs_tightly) }.map(Code::Loaded)
    }
}

impl OpenCl {
    /// Whether the program that is built from `source` may be asked for its binary afterwards.
    pub(super) fn may_give_binary(&self, source: &Source<'_>) -> bool {
        match source.purpose {
            Purpose::Keep => source.wants_binary,
            Purpose::Load => source.is_cached && self.saves(source, || true),
            Purpose::Check | Purpose::Describe => false,
        }
    }

    fn is_worth_saving(&self, program: &LoadedProgram<'_>, source: &Source<'_>) -> bool {
        // Once PoCL has given a program's binary, it no longer initialises the variables.
        // SAFETY: a `LoadedProgram` is alive, and built.
        let has_no_variables = || unsafe { self.variable_bytes(program.raw()) } == Some(0);
        self.saves(source, || {
            program.kernel_names().len() == 1 && has_no_variables()
        })
    }

    /// Whether every device's [`CachedCode`] takes the code of `source`. `is_one_plain_kernel` says
    /// whether that code is a single kernel without variables.
    fn saves(&self, source: &Source<'_>, is_one_plain_kernel: impl Fn() -> bool) -> bool {
        // To judge the source would take another compilation, which costs more than a hit saves.
        if !source.is_vouched_for && self.runs_constructors(Constructors::RunForBinary) {
            return false;
        }
        let is_small = !source.describes && source.text.len() <= MAX_SMALL_BYTES;
        let mut policies = self.devices.iter().map(|info| info.quirks.cached_code);
        policies.all(|policy| match policy {
            CachedCode::All => true,
            CachedCode::SmallFunctors => is_small && pocl::has_own_cache() && is_one_plain_kernel(),
            CachedCode::None => false,
        })
    }
}

/// All that is known about the compiler for one device. `None` if the driver does not answer.
fn identify(info: &DeviceInfo) -> Option<String> {
    let ask = |what| {
        // SAFETY: the driver listed the device, and `text` passes `size` bytes at `out`.
        let answer = text(|size, out, needed| unsafe {
            cl!(clGetDeviceInfo(device_id(info), what, size, out, needed))
        });
        (!answer.is_empty()).then_some(answer)
    };
    let answers = [
        ask(CL_DRIVER_VERSION)?,
        ask(CL_DEVICE_VERSION)?,
        ask(CL_DEVICE_OPENCL_C_VERSION)?,
        ask(CL_DEVICE_VENDOR)?,
        ask(CL_DEVICE_EXTENSIONS)?,
    ];
    let limits = (info.group_size, info.group_memory, info.images);
    let processor = (info.class == Class::Cpu).then(processor);
    let variables = describe_variables(info.quirks.compiler_variables)?;
    Some(format!(
        "{:?} {:?} {answers:?} {limits:?} {processor:?} {variables}\n",
        info.platform, info.name
    ))
}

/// The host's model and instruction sets. Machines that share a home folder may differ in these,
/// although a virtual machine gives them all one name.
#[cfg(target_arch = "x86_64")]
fn processor() -> [u32; 6] {
    use std::arch::x86_64::__cpuid_count;

    #[allow(
        unused_unsafe,
        reason = "newer releases of Rust call the function safe"
    )]
    // SAFETY: every x86-64 processor has the instruction, and answers for any leaf.
    let [basic, extended] = [1, 7].map(|leaf| unsafe { __cpuid_count(leaf, 0) });
    // `basic.ebx` is left out, because it holds the number of the current core.
    [
        basic.eax,
        basic.ecx,
        basic.edx,
        extended.ebx,
        extended.ecx,
        extended.edx,
    ]
}

/// On other architectures, the device's name must stand for the processor.
#[cfg(not(target_arch = "x86_64"))]
fn processor() -> [u32; 0] {
    []
}
