//! What a host can ask about a loaded kernel, to choose among kernels and group sizes.

use super::{Kernel, UnsafeKernel};
use crate::error::Result;
use crate::runtime::submission::Range;

/// The limits of a loaded kernel and the resources that it uses, as from `cudaFuncGetAttributes`.
///
/// [`Kernel::attributes`] returns them, as the example of [`Kernel`] shows. A value that the driver
/// cannot give is `None`.
///
/// In a context of several devices, the largest group suits them all, and the other values are
/// those of the first device.
///
/// The manual has more under [launches](crate::manual::launches).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelAttributes {
    /// The most work-items in a group of this kernel. If the group is fixed, this is its size.
    pub max_group_size: usize,
    /// The size of every group, if the source or [`Options::group`](crate::Options::group) fixes
    /// one.
    pub fixed_group: Option<[usize; 3]>,
    /// The group size with which the device holds the most work-items at once, if a launch adds no
    /// group memory. Only CUDA gives one, and only for a group that is not fixed.
    pub preferred_group_size: Option<usize>,
    /// A group runs best if its size is a multiple of this number. On CUDA it is the warp size.
    pub preferred_group_multiple: Option<usize>,
    /// The registers of one work-item. Only CUDA gives them.
    pub registers: Option<usize>,
    /// The group memory that the kernel declares, without the [`Local`](crate::Local)s of a launch.
    pub group_memory_bytes: usize,
    /// The memory that one work-item needs beyond its registers, which CUDA calls local memory.
    pub private_memory_bytes: Option<usize>,
    /// The `__constant__` memory of the kernel's program. Only CUDA gives it.
    pub constant_memory_bytes: Option<usize>,
    /// Whether the kernel was seen to synchronise its grid, as `this_grid().sync()` does. Its
    /// launches are then [cooperative](crate::LaunchConfig::cooperative).
    pub is_cooperative: bool,
    /// Whether CUDA may start the kernel before the kernel ahead of it has ended, which makes a
    /// launch cheaper and changes no result. CUDA calls this programmatic dependent launch.
    pub starts_early: bool,
}

impl<F> UnsafeKernel<F> {
    /// The kernel's limits, and the resources that it uses.
    pub fn attributes(&self) -> KernelAttributes {
        let info = &self.function.info;
        let shape = &self.function.shape;
        let quirks = &self.function.context.info(0).quirks;
        KernelAttributes {
            max_group_size: shape.largest_group(),
            fixed_group: shape.fixed,
            preferred_group_size: info.preferred_group.filter(|_| shape.fixed.is_none()),
            preferred_group_multiple: info.group_multiple,
            registers: info.registers,
            group_memory_bytes: info.group_memory,
            private_memory_bytes: (!quirks.misreports_private_memory)
                .then_some(info.private_memory),
            constant_memory_bytes: info.constant_memory,
            is_cooperative: info.is_cooperative,
            starts_early: self.function.waits && !info.is_cooperative,
        }
    }

    /// How many groups of this kernel the device can hold at once. A cooperative launch can have no
    /// more.
    ///
    /// `group` is the size of a group, and `local_bytes` the size of the launch's
    /// [`Local`](crate::Local)s, with any padding between them.
    ///
    /// # Errors
    ///
    /// - [`Error::Unsupported`](crate::Error::Unsupported) if the device [has no cooperative
    ///   launches](crate::Device::has_cooperative_launches).
    /// - [`Error::OverLimit`](crate::Error::OverLimit) if the group or its memory is too large.
    /// - [`Error::Invalid`](crate::Error::Invalid) if the group is empty, or is not the kernel's
    ///   fixed group.
    pub fn max_resident_groups(
        &self,
        group: impl Into<Range>,
        local_bytes: usize,
    ) -> Result<usize> {
        let group = group.into().extent;
        self.function.resident_groups(group, local_bytes as u64)
    }
}

impl<F> Kernel<F> {
    /// The kernel's limits, and the resources that it uses.
    pub fn attributes(&self) -> KernelAttributes {
        self.0.attributes()
    }

    /// How many groups of this kernel the device can hold at once, as for an
    /// [`UnsafeKernel`](UnsafeKernel::max_resident_groups).
    ///
    /// # Errors
    ///
    /// Those of [`UnsafeKernel::max_resident_groups`].
    pub fn max_resident_groups(
        &self,
        group: impl Into<Range>,
        local_bytes: usize,
    ) -> Result<usize> {
        self.0.max_resident_groups(group, local_bytes)
    }
}
