//! What a driver says about a device.

use std::fmt;

use super::{Backend, ImageLimits, Quirks};
use crate::declare::Dialect;

/// The facts and limits of one device. They are queried once, and live as long as the process.
#[derive(Debug)]
pub(crate) struct DeviceInfo {
    pub backend: Backend,
    /// The language of the device's kernels.
    pub dialect: Dialect,
    /// The position among the back end's devices.
    pub index: usize,
    /// The driver's handle of the device, as a number.
    pub id: usize,
    /// The driver's handle of the platform, as a number. Devices of one platform can be in one
    /// context.
    pub platform_id: usize,
    pub name: String,
    /// The platform's name and version.
    pub platform: String,
    pub vendor: String,
    /// The release of an OpenCL driver.
    pub driver_version: Option<String>,
    /// The major and minor number of the newest OpenCL C that the device's compiler takes.
    pub opencl_c_version: Option<(usize, usize)>,
    /// The names of the OpenCL extensions, with spaces between them.
    pub extensions: String,
    pub class: Class,
    pub quirks: Quirks,
    /// Whether the device uses the host's memory, as a CPU or an integrated GPU does.
    pub is_integrated: bool,
    pub compute_units: usize,
    /// How many floats a compute unit works on at once. Vendors mean very different things by a
    /// unit.
    pub unit_width: usize,
    /// The sizes that a sub-group can have, in ascending order. Empty if the driver does not say.
    pub sub_group_sizes: Vec<usize>,
    pub has_doubles: bool,
    pub has_halves: bool,
    pub has_cooperative_launches: bool,
    pub has_64_bit_atomics: bool,
    pub memory_bytes: u64,
    pub largest_allocation: u64,
    /// The alignment in bytes of every allocation, which is also required of a sub-buffer's start.
    pub base_align: usize,
    /// The compute capability of an NVIDIA card, such as 90 for `sm_90`.
    pub architecture: Option<usize>,
    /// The most bytes in all of a kernel's parameters together.
    pub parameter_bytes: usize,
    /// The most bytes that one pointer to constant memory may reach.
    pub constant_bytes: u64,
    /// The most work-items in a group.
    pub group_size: usize,
    /// The most work-items along each axis of a group.
    pub group_extent: [usize; 3],
    /// The most groups along each axis of a launch.
    pub group_count: [usize; 3],
    /// The most groups in one launch, over all axes.
    pub total_groups: usize,
    /// The most work-items along one axis of a launch.
    pub range_extent: usize,
    /// On a CPU, the room for private memory on the stack of a thread that runs groups.
    pub stack_bytes: Option<usize>,
    /// The most bytes of group memory in a group.
    pub group_memory: usize,
    /// The support for each [`MemoryKind`], in a context that has only this device.
    pub kinds: [Option<MemorySupport>; 3],
    /// The support for each [`MemoryKind`], in a context that has other devices too.
    pub joint_kinds: [Option<MemorySupport>; 3],
    /// `None` if the device has no images.
    pub images: Option<ImageLimits>,
}

impl DeviceInfo {
    /// The support for `kind` in a context that has only this device.
    pub fn support(&self, kind: MemoryKind) -> Option<MemorySupport> {
        self.kinds[kind as usize]
    }

    /// The support for `kind` in a context of `devices`, which is the weakest that any of them has.
    pub fn joint_support<'a>(
        devices: impl ExactSizeIterator<Item = &'a Self>,
        kind: MemoryKind,
    ) -> Option<MemorySupport> {
        let is_alone = devices.len() == 1;
        let supports = devices.map(|info| {
            let kinds = if is_alone {
                &info.kinds
            } else {
                &info.joint_kinds
            };
            kinds[kind as usize]
        });
        // `None` orders before any support, and support that is not concurrent before the rest.
        supports.min_by_key(|support| support.map(|support| support.concurrent))?
    }
}

/// The sort of a device. The variants are in the order in which devices are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    not(feature = "opencl"),
    allow(dead_code, reason = "CUDA has only GPUs")
)]
pub(crate) enum Class {
    Gpu,
    Accelerator,
    Cpu,
    /// The device can run binaries, but no installed compiler suits it.
    NoCompiler,
    Simulator,
}

/// Where memory lives: pinned on the host, on the device, or managed by the driver.
/// [`Usm`](crate::Usm) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemoryKind {
    /// Pinned on the host, where the device reads it over the bus.
    Host,
    /// On one device. The host reaches it only by copies.
    Device,
    /// Managed memory, which the driver moves to wherever it is needed.
    Shared,
}

impl fmt::Display for MemoryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Host => "host",
            Self::Device => "device",
            Self::Shared => "managed",
        })
    }
}

/// How a device supports one [`MemoryKind`], as [`Device::memory`](crate::Device::memory) reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemorySupport {
    /// How the host and the device see each other's writes.
    pub granularity: Granularity,
    /// Whether the host may touch such memory while a kernel runs.
    pub concurrent: bool,
}

impl MemorySupport {
    pub(crate) const COARSE: Self = Self {
        granularity: Granularity::Coarse,
        concurrent: false,
    };

    pub(crate) const fn fine(concurrent: bool) -> Self {
        Self {
            granularity: Granularity::Fine,
            concurrent,
        }
    }
}

/// How the host and a device see each other's writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Granularity {
    /// Only through transfers.
    Coarse,
    /// Byte by byte, at the same address.
    Fine,
}
