//! Cuts a range into groups that suit the kernel and the device.

use super::{Grid, Range};
use crate::error::{Error, Limit, Result};
use crate::runtime::allocation::ContextInner;

/// The rules and limits by which one kernel's ranges are cut into groups.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub dimensions: usize,
    /// Whether `Options::dimensions` has set `dimensions`.
    states_dimensions: bool,
    /// Whether the kernel has ordinary parameters. Unlike a functor kernel, it is not told the
    /// extent of each axis, and asks the driver for its indices.
    pub is_existing: bool,
    /// The size of every group, if the kernel or whoever loaded it has fixed one.
    pub fixed: Option<[usize; 3]>,
    /// The most work-items in a group.
    max_items: usize,
    /// The usual number of work-items in a group that is not fixed. The number is a power of two.
    usual_items: usize,
    /// Whether the groups must cover the range with no work-item to spare.
    exact: bool,
    /// The most work-items along each axis of a group.
    max_extent: [usize; 3],
    /// The most groups along each axis.
    max_groups: [usize; 3],
    max_total_groups: usize,
    /// The most work-items along one axis of the range.
    max_range_extent: usize,
    /// Whether a grid with too many groups on one axis may be *folded*: launched as rows of groups,
    /// from which the kernel works out its true position with `declare/fold.cu`.
    pub folds: bool,
}

impl Shape {
    /// Large enough to fill any GPU's scheduler, and small enough for any kernel's registers.
    const USUAL_GROUP: usize = 256;

    /// The shape for ranges of up to `dimensions`, in groups of a fixed size if `group` is given.
    /// `can_fold` says whether the kernel's source can undo [folding](Self::folds).
    pub fn new(
        context: &ContextInner,
        dimensions: Option<usize>,
        group: Option<Range>,
        can_fold: bool,
    ) -> Result<Self> {
        let implied = group.map_or(1, |group| group.dimensions);
        let states_dimensions = dimensions.is_some();
        let dimensions = dimensions.unwrap_or(implied);
        Limit::Dimensions.check(dimensions, 3)?;
        if dimensions < implied {
            return Err(Error::Invalid(format!(
                "a kernel of {dimensions} dimensions needs at least {implied}"
            )));
        }
        let shape = Self {
            dimensions,
            states_dimensions,
            is_existing: false,
            fixed: group.map(|group| group.extent),
            max_items: usize::MAX,
            usual_items: Self::USUAL_GROUP,
            exact: false,
            max_extent: [0, 1, 2].map(|axis| context.limit(|info| info.group_extent[axis])),
            max_groups: [0, 1, 2].map(|axis| context.limit(|info| info.group_count[axis])),
            max_total_groups: context.limit(|info| info.total_groups),
            max_range_extent: context.limit(|info| info.range_extent),
            folds: can_fold && dimensions > 1,
        };
        shape.limited_to(context.limit(|info| info.group_size))
    }

    /// This shape, for a kernel that runs in groups of at most `most` work-items.
    pub fn limited_to(self, most: usize) -> Result<Self> {
        if let Some(group) = self.fixed {
            self.check_group(group, most)?;
        }
        let max_items = self.max_items.min(most).max(1);
        Ok(Self {
            max_items,
            usual_items: self.usual_items.min(1 << max_items.ilog2()),
            ..self
        })
    }

    /// This shape, for a launch that chooses the size of its groups.
    pub fn with_group(self, group: [usize; 3]) -> Result<Self> {
        if let Some(fixed) = self.fixed.filter(|&fixed| fixed != group) {
            return Err(Error::Invalid(format!(
                "the kernel's source or `Options::group` has fixed groups of {fixed:?}, so a \
                 launch cannot have groups of {group:?}"
            )));
        }
        self.check_group(group, self.max_items)?;
        Ok(Self {
            fixed: Some(group),
            ..self
        })
    }

    /// Fails unless `group` has from 1 to `most` work-items, and suits each axis of the device.
    fn check_group(&self, group: [usize; 3], most: usize) -> Result<()> {
        if group.contains(&0) {
            return Err(Error::Invalid(format!(
                "a group of {group:?} has no work-items"
            )));
        }
        Limit::GroupSize.check(group.into_iter().fold(1, usize::saturating_mul), most)?;
        (0..3).try_for_each(|axis| Limit::GroupExtent.check(group[axis], self.max_extent[axis]))
    }

    /// The most work-items that a group of any launch can have.
    pub fn largest_group(&self) -> usize {
        self.fixed
            .map_or(self.max_items, |group| group.iter().product())
    }

    /// This shape, for a kernel whose work-items each need `private_bytes`. On some CPU drivers the
    /// private memory of a whole group must fit one thread's stack.
    pub fn within_stack(self, context: &ContextInner, private_bytes: usize) -> Result<Self> {
        let stack_bytes = context.limit(|info| {
            info.stack_bytes
                .filter(|_| info.quirks.stacks_private_memory)
                .unwrap_or(usize::MAX)
        });
        let min_items = self.fixed.map_or(1, |group| group.iter().product());
        Limit::PrivateMemory.check(private_bytes.saturating_mul(min_items), stack_bytes)?;
        self.limited_to(stack_bytes / private_bytes.max(1))
    }

    /// This shape, for an existing kernel, whose source may require a group size. A required group
    /// implies its dimensions.
    ///
    /// Such a kernel cannot be made to skip work-items, so its groups must cover a range exactly.
    /// The exception is a group size fixed with `Options::group`, by which the user accepts that
    /// ranges are rounded up.
    pub fn for_existing(self, required: Option<[usize; 3]>) -> Result<Self> {
        let existing = Self {
            is_existing: true,
            exact: self.fixed.is_none(),
            ..self
        };
        let Some(required) = required else {
            return Ok(existing);
        };
        if let Some(fixed) = self.fixed.filter(|&fixed| fixed != required) {
            return Err(Error::Invalid(format!(
                "the kernel's source requires groups of {required:?}, and `Options::group` asks \
                 for {fixed:?}"
            )));
        }
        let axes = required
            .iter()
            .rposition(|&extent| extent > 1)
            .map_or(1, |last| last + 1);
        if self.states_dimensions && axes > self.dimensions {
            return Err(Error::Invalid(format!(
                "the kernel's source requires groups of {required:?}, which have more dimensions \
                 than `Options::dimensions({})` allows",
                self.dimensions
            )));
        }
        Ok(Self {
            dimensions: self.dimensions.max(axes),
            fixed: Some(required),
            ..existing
        })
    }

    /// The grid that covers `range`.
    #[inline(always)]
    pub fn cover(&self, range: Range) -> Result<Grid> {
        Limit::Dimensions.check(range.dimensions, self.dimensions)?;
        let Range {
            mut extent,
            counts_groups,
            ..
        } = range;
        let group = match self.fixed {
            Some(group) if counts_groups => {
                extent = [0, 1, 2].map(|axis| extent[axis].saturating_mul(group[axis]));
                group
            }
            Some(group) if self.exact => check_divides(group, extent)?,
            Some(group) => group,
            None if counts_groups => return Err(no_fixed_group()),
            None => self.free_group(extent, [1; 3]),
        };
        let mut grid = self.grid(extent, group);
        if !self.is_plainly_within_limits(&grid) {
            grid = self.fit(grid)?;
        }
        Ok(grid)
    }

    #[inline(always)]
    fn grid(&self, extent: [usize; 3], group: [usize; 3]) -> Grid {
        let mut groups = extent;
        for axis in 0..self.dimensions {
            if group[axis].is_power_of_two() {
                // A division would be a tenth of this crate's share of a launch.
                let whole = extent[axis] >> group[axis].trailing_zeros();
                groups[axis] = whole + usize::from(extent[axis] & (group[axis] - 1) != 0);
            } else {
                groups[axis] = extent[axis].div_ceil(group[axis]);
            }
        }
        Grid {
            dimensions: self.dimensions,
            extent,
            groups,
            group,
            offset: None,
            is_cooperative: false,
        }
    }

    /// A quick test that nearly every launch passes. Every device allows at least 2³¹ − 1
    /// work-items, so only the group counts on the second and third axes need their own limits.
    #[inline(always)]
    fn is_plainly_within_limits(&self, grid: &Grid) -> bool {
        let items = grid.extent[0]
            .saturating_mul(grid.extent[1])
            .saturating_mul(grid.extent[2]);
        items <= i32::MAX as usize
            && grid.groups[1] <= self.max_groups[1]
            && grid.groups[2] <= self.max_groups[2]
    }

    /// Checks `grid` against each limit. Where an axis has too many groups, this first tries larger
    /// groups, and then folds the grid if the kernel allows that.
    #[cold]
    fn fit(&self, mut grid: Grid) -> Result<Grid> {
        if grid.is_empty() {
            return Ok(grid);
        }
        let is_too_long =
            |grid: &Grid| (0..3).any(|axis| grid.groups[axis] > self.max_groups[axis]);
        if self.fixed.is_none() && is_too_long(&grid) {
            grid = self.least_group(grid.extent).map_or(grid, |least| {
                self.grid(grid.extent, self.free_group(grid.extent, least))
            });
        }

        // A kernel that folds its range may have as many groups on every axis as on the first.
        let max_groups = if self.folds {
            [self.max_groups[0]; 3]
        } else {
            self.max_groups
        };
        let mut items = 1_usize;
        for (axis, most) in max_groups.into_iter().enumerate() {
            Limit::GroupCount.check(grid.groups[axis], most)?;
            let along = grid.groups[axis] * grid.group[axis];
            Limit::RangeExtent.check(along, self.max_range_extent)?;
            items = items.saturating_mul(along);
        }
        Limit::RangeSize.check(items, isize::MAX)?;
        let total: usize = grid.groups.iter().product();
        Limit::TotalGroups.check(total, self.max_total_groups)?;

        if is_too_long(&grid) {
            Limit::TotalGroups.check(total, self.max_groups[0] * self.max_groups[1])?;
            let rows = total.div_ceil(self.max_groups[0]);
            grid.groups = [total.div_ceil(rows), rows, 1];
        }
        Ok(grid)
    }

    /// The smallest group with which no axis has too many groups, if the kernel can run in it.
    fn least_group(&self, extent: [usize; 3]) -> Option<[usize; 3]> {
        let mut group = [1; 3];
        for axis in 0..self.dimensions {
            let mut sizes = extent[axis].div_ceil(self.max_groups[axis])..=self.max_extent[axis];
            group[axis] = sizes.find(|&size| !self.exact || extent[axis].is_multiple_of(size))?;
        }
        (group.iter().product::<usize>() <= self.max_items).then_some(group)
    }

    /// Enlarges the group `least` towards the usual size, along the first axis first.
    ///
    /// The usual launch passes `[1; 3]` as `least`, so after inlining the divisions by `least` are
    /// compiled away.
    #[inline(always)]
    fn free_group(&self, extent: [usize; 3], least: [usize; 3]) -> [usize; 3] {
        let mut group = least;
        let spare = (self.usual_items / least.iter().product::<usize>()).max(1);
        let mut left = 1 << spare.ilog2();
        for axis in 0..self.dimensions {
            let room = self.max_extent[axis] / least[axis];
            let factor = if self.exact {
                largest_divisor(extent[axis] / least[axis], left.min(room))
            } else {
                // The last axis takes all that is left, whatever its extent. That keeps the group
                // size the same between launches, and some drivers compile again for each new size.
                let is_last = axis + 1 == self.dimensions;
                let wanted = if is_last {
                    left
                } else {
                    extent[axis].min(left).next_power_of_two()
                };
                wanted.min(1 << room.max(1).ilog2())
            };
            group[axis] *= factor;
            left = if self.exact {
                left / factor
            } else {
                left >> factor.trailing_zeros()
            };
        }
        group
    }
}

fn largest_divisor(number: usize, most: usize) -> usize {
    (1..=most.min(number))
        .rev()
        .find(|&divisor| number.is_multiple_of(divisor))
        .unwrap_or(1)
}

/// Returns `group`, or an error unless whole groups cover `extent` exactly.
fn check_divides(group: [usize; 3], extent: [usize; 3]) -> Result<[usize; 3]> {
    if extent.contains(&0) || (0..3).all(|axis| extent[axis].is_multiple_of(group[axis])) {
        return Ok(group);
    }
    Err(Error::Invalid(format!(
        "a range of {extent:?} is no whole number of groups of {group:?}: if the kernel tests its \
         own bounds, round the range up, or load the kernel with `Options::group`, which does so"
    )))
}

#[cold]
fn no_fixed_group() -> Error {
    Error::Invalid(
        "a range can count groups only if their size is known: load with `Options::group`, or \
         launch an `UnsafeKernel` with `LaunchConfig::grid`"
            .into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAX_GROUPS: usize = i32::MAX as usize;

    /// A free group on a CUDA device.
    const CUDA: Shape = Shape {
        dimensions: 3,
        states_dimensions: true,
        is_existing: false,
        fixed: None,
        max_items: 1024,
        usual_items: 256,
        exact: false,
        max_extent: [1024, 1024, 64],
        max_groups: [MAX_GROUPS, 65_535, 65_535],
        max_total_groups: usize::MAX,
        max_range_extent: usize::MAX,
        folds: false,
    };

    fn cover(shape: Shape, extent: [usize; 3]) -> Result<([usize; 3], [usize; 3]), Limit> {
        match shape.cover(extent.into()) {
            Ok(grid) => Ok((grid.groups, grid.group)),
            Err(Error::OverLimit { limit, .. }) => Err(limit),
            Err(other) => panic!("{other}"),
        }
    }

    #[test]
    fn a_free_group_grows_along_the_axis_that_is_too_long() {
        assert_eq!(
            cover(CUDA, [256, 65_535, 1]),
            Ok(([1, 65_535, 1], [256, 1, 1]))
        );
        assert_eq!(
            cover(CUDA, [256, 70_000, 1]),
            Ok(([2, 35_000, 1], [128, 2, 1]))
        );
        assert_eq!(
            cover(CUDA, [256, 1, 140_000]),
            Ok(([4, 1, 46_667], [64, 1, 3]))
        );
        assert_eq!(
            cover(CUDA, [2, 65_535 * 1024, 1]),
            Ok(([2, 65_535, 1], [1, 1024, 1]))
        );
        assert_eq!(
            cover(CUDA, [2, 65_535 * 1024 + 1, 1]),
            Err(Limit::GroupCount)
        );

        let exact = Shape {
            exact: true,
            ..CUDA
        };
        assert_eq!(
            cover(exact, [256, 70_007, 1]),
            Ok(([8, 10_001, 1], [32, 7, 1]))
        );
        assert_eq!(cover(exact, [256, 65_537, 1]), Err(Limit::GroupCount));
    }

    #[test]
    fn a_kernel_that_folds_gets_its_groups_in_rows() {
        let fixed = Shape {
            fixed: Some([4, 2, 1]),
            ..CUDA
        };
        assert_eq!(cover(fixed, [8, 140_000, 3]), Err(Limit::GroupCount));
        let folds = Shape {
            folds: true,
            ..fixed
        };
        assert_eq!(
            cover(folds, [8, 131_070, 3]),
            Ok(([2, 65_535, 3], [4, 2, 1]))
        );
        assert_eq!(
            cover(folds, [8, 140_000, 3]),
            Ok(([420_000, 1, 1], [4, 2, 1]))
        );
        assert_eq!(
            cover(folds, [4 << 16, 2 << 16, 1]),
            Ok(([1_431_655_766, 3, 1], [4, 2, 1]))
        );
    }

    #[test]
    fn a_chosen_group_keeps_to_the_tightest_limit() {
        let over = |shape: Shape, group| match shape.with_group(group) {
            Err(Error::OverLimit { limit, allowed, .. }) => Some((limit, allowed)),
            other => other.map(|_| None).unwrap(),
        };
        assert_eq!(over(CUDA, [4, 4, 64]), None);
        assert_eq!(over(CUDA, [1, 1, 65]), Some((Limit::GroupExtent, 64)));
        // A limit from the stack is set first, and the kernel's own limit later.
        let tight = CUDA.limited_to(100).unwrap().limited_to(512).unwrap();
        assert_eq!(over(tight, [10, 10, 1]), None);
        assert_eq!(over(tight, [101, 1, 1]), Some((Limit::GroupSize, 100)));
        // A chosen group does not grow to suit a long axis.
        let chosen = CUDA.with_group([256, 1, 1]).unwrap();
        assert_eq!(cover(chosen, [256, 70_000, 1]), Err(Limit::GroupCount));
    }

    #[test]
    fn a_range_that_a_driver_cannot_count_is_refused() {
        let opencl = Shape {
            max_groups: [MAX_GROUPS; 3],
            ..CUDA
        };
        assert_eq!(
            cover(opencl, [1 << 30, 1 << 30, 1 << 12]),
            Err(Limit::RangeSize)
        );
        let cpu = Shape {
            max_total_groups: MAX_GROUPS,
            ..opencl
        };
        assert_eq!(cover(cpu, [256, 1 << 16, 1 << 16]), Err(Limit::TotalGroups));
        let amd = Shape {
            dimensions: 1,
            max_range_extent: u32::MAX as usize,
            ..opencl
        };
        let along = |len: usize| amd.cover(len.into()).map(|grid| grid.groups[0]).ok();
        assert_eq!(along((1 << 32) - 256), Some((1 << 24) - 1));
        assert_eq!(along((1 << 32) - 255), None);
    }
}
