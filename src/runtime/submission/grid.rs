//! The grid of one launch: turns a launch's config into groups, and checks that the device can run
//! them.

use super::{Function, LaunchConfig, Range};
use crate::backend::Backend;
use crate::error::{Error, Limit, Result};

/// One launch's work-items, and the groups that cover them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Grid {
    pub dimensions: usize,
    pub extent: [usize; 3],
    pub groups: [usize; 3],
    pub group: [usize; 3],
    /// The index of the first work-item, unless that index is zero.
    pub offset: Option<[usize; 3]>,
    pub is_cooperative: bool,
}

impl Grid {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.extent.contains(&0)
    }
}

impl Function {
    /// The grid that `config` asks for.
    #[inline(always)]
    pub fn cover(&self, config: &LaunchConfig) -> Result<Grid> {
        let mut grid = if config.group.is_none() && config.offset.is_none() {
            self.shape.cover(config.range)?
        } else {
            self.cover_as_chosen(config)?
        };
        grid.is_cooperative = config.is_cooperative.unwrap_or(self.info.is_cooperative);
        Ok(grid)
    }

    /// The grid for a `config` that chooses the group or the offset.
    fn cover_as_chosen(&self, config: &LaunchConfig) -> Result<Grid> {
        let chosen = config.group.iter().chain(&config.offset);
        let dimensions = chosen.fold(config.range.dimensions, |most, chosen| {
            most.max(chosen.dimensions)
        });
        let mut shape = self.shape;
        // A functor kernel has a parameter for the extent of each axis, and so takes no more axes.
        if !shape.is_existing {
            Limit::Dimensions.check(dimensions, shape.dimensions)?;
        }
        shape.dimensions = shape.dimensions.max(dimensions);
        if let Some(group) = config.group {
            shape = shape.with_group(group.extent)?;
        }
        let mut grid = shape.cover(config.range)?;
        grid.offset = config.offset.and_then(Range::as_offset);
        if let Some(offset) = grid.offset {
            self.check_offset(offset, &grid)?;
        }
        Ok(grid)
    }

    fn check_offset(&self, offset: [usize; 3], grid: &Grid) -> Result<()> {
        if self.context.info(0).backend == Backend::Cuda {
            return Err(Error::Unsupported(
                "CUDA has no global offset: pass the offset to the kernel as an argument".into(),
            ));
        }
        if !self.shape.is_existing {
            return Err(Error::Unsupported(
                "a functor kernel takes no global offset, as its indices start at zero on both \
                 back ends: put the offset in the functor"
                    .into(),
            ));
        }
        if grid.is_empty() {
            return Ok(());
        }
        let has_32_bits = self.context.has_quirk(|quirks| quirks.has_32_bit_offsets);
        let most = if has_32_bits {
            i32::MAX as usize
        } else {
            isize::MAX as usize
        };
        (0..3).try_for_each(|axis| {
            let end = offset[axis].saturating_add(grid.groups[axis] * grid.group[axis]);
            Limit::OffsetEnd.check(end, most)
        })
    }

    /// Refuses a cooperative `grid` unless the device can hold all its groups at once, each with
    /// `group_bytes` of group memory beyond what the kernel declares.
    #[inline]
    pub fn check_resident(&self, grid: &Grid, group_bytes: u64) -> Result<()> {
        if grid.is_cooperative {
            self.check_cooperative(grid, group_bytes)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn check_cooperative(&self, grid: &Grid, group_bytes: u64) -> Result<()> {
        let most = self.resident_groups(grid.group, group_bytes)?;
        let groups = grid.groups.into_iter().fold(1, usize::saturating_mul);
        Limit::ResidentGroups.check(groups, most)
    }

    /// The most groups of the size `group` that a cooperative launch can have.
    pub fn resident_groups(&self, group: [usize; 3], group_bytes: u64) -> Result<usize> {
        let device = self.context.info(0);
        if !device.has_cooperative_launches {
            return Err(Error::Unsupported(format!(
                "{} has no cooperative launches under {}: split the kernel `{}` where its groups \
                 wait for each other",
                device.name, device.backend, self.name
            )));
        }
        self.shape.with_group(group)?;
        Limit::GroupMemory.check(group_bytes, self.spare_group_memory)?;
        self.context.link.check()?;
        let driver = self.context.driver();
        let items = group.iter().product();
        // SAFETY: the kernel is alive, and the device has cooperative launches.
        unsafe { driver.resident_groups(self.raw, items, group_bytes as usize) }
    }
}
