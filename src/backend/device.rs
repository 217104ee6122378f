//! What a driver says about a device.

use std::fmt;

use super::{Backend, Quirks};
use crate::declare::Dialect;

#[derive(Debug)]
pub(crate) struct DeviceInfo {
    pub backend: Backend,
    /// The language of its kernels.
    pub dialect: Dialect,
    /// The position among the back end's devices.
    pub index: usize,
    /// The driver's handles, as numbers. Devices of one platform can share a context.
    pub id: usize,
    pub platform_id: usize,
    pub name: String,
    /// The platform's name and version.
    pub platform: String,
    pub class: Class,
    pub quirks: Quirks,
    /// Whether it shares the host's memory, as a CPU or an integrated GPU does.
    pub is_integrated: bool,
    pub compute_units: usize,
    /// How many floats a compute unit works on at once. Vendors mean very different things by a
    /// unit.
    pub unit_width: usize,
    pub has_doubles: bool,
    pub has_64_bit_atomics: bool,
    pub memory_bytes: u64,
    pub largest_allocation: u64,
    /// What every allocation is aligned to, and where a sub-buffer may start.
    pub base_align: usize,
    /// The compute capability of a CUDA device, as in `sm_90`.
    pub architecture: Option<usize>,
    pub parameter_bytes: usize,
    /// The most that one pointer to constant memory may reach.
    pub constant_bytes: u64,
    pub group_size: usize,
    pub group_extent: [usize; 3],
    pub group_count: [usize; 3],
    /// The most groups in one launch, over all axes.
    pub total_groups: usize,
    /// The most work-items along one axis.
    pub range_extent: usize,
    /// On a CPU, the room for private memory on the stack of a thread that runs groups.
    pub stack_bytes: Option<usize>,
    pub group_memory: usize,
    /// Indexed by [`MemoryKind`].
    pub kinds: [Option<MemorySupport>; 3],
    /// The same in a context with other devices.
    pub joint_kinds: [Option<MemorySupport>; 3],
    /// The largest 2-D and 3-D images, on a device that has images.
    pub image_extent: Option<[[usize; 3]; 2]>,
}

impl DeviceInfo {
    pub fn support(&self, kind: MemoryKind) -> Option<MemorySupport> {
        self.kinds[kind as usize]
    }

    /// The support for `kind` in a context of `devices`.
    pub fn joint_support<'a>(
        devices: impl ExactSizeIterator<Item = &'a Self>,
        kind: MemoryKind,
    ) -> Option<MemorySupport> {
        let is_alone = devices.len() == 1;
        let each = devices.map(|info| if is_alone { info.kinds } else { info.joint_kinds }[kind as usize]);
        each.min_by_key(|support| support.map(|support| support.concurrent))?
    }
}

/// What sort of device it is, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(
    not(feature = "opencl"),
    expect(dead_code, reason = "CUDA has only GPUs")
)]
pub(crate) enum Class {
    Gpu,
    Accelerator,
    Cpu,
    /// It can run binaries, but has no compiler that suits it.
    NoCompiler,
    Simulator,
}

/// Where memory lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// On the host, where the device reads it over the bus.
    Host,
    /// On one device. The host reaches it only by copies.
    Device,
    /// Wherever it was last needed. The driver moves it.
    Shared,
}

impl fmt::Display for MemoryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["host", "device", "shared"][*self as usize])
    }
}

/// How a device supports one [`MemoryKind`].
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
