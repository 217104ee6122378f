//! Ranges of work-items, and how they are cut into groups.

use super::Options;
use crate::error::{Error, Limit, Result};
use crate::runtime::Context;

/// How many work-items a launch runs, in one to three dimensions.
///
/// A `usize`, or an array of up to three, converts into one. The first axis is the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    extent: [usize; 3],
    dimensions: usize,
    counts_groups: bool,
}

impl Range {
    /// Counts whole groups instead of work-items, for a kernel with a [fixed group](Options::group).
    pub fn groups(count: impl Into<Self>) -> Self {
        Self { counts_groups: true, ..count.into() }
    }
}

impl From<usize> for Range {
    #[inline]
    fn from(len: usize) -> Self {
        [len].into()
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    #[inline]
    fn from(extent: [usize; N]) -> Self {
        const { assert!(1 <= N && N <= 3, "a range has 1 to 3 dimensions") };
        let extent = [0, 1, 2].map(|axis| extent.get(axis).copied().unwrap_or(1));
        Self { extent, dimensions: N, counts_groups: false }
    }
}

/// The ranges that one kernel takes.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub dimensions: usize,
    pub fixed: Option<[usize; 3]>,
    /// The size of a group that is not fixed. It is a power of two.
    free: usize,
    /// Whether the groups must cover the range with no work-item to spare.
    exact: bool,
    most_extent: [usize; 3],
    most_groups: [usize; 3],
}

/// One launch's work-items, and the groups that cover them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Grid {
    pub extent: [usize; 3],
    pub groups: [usize; 3],
    pub group: [usize; 3],
}

impl Grid {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.extent.contains(&0)
    }
}

impl Shape {
    /// Large enough to fill any GPU's scheduler, and small enough for any kernel's registers.
    const USUAL_GROUP: usize = 256;

    pub fn new(context: &Context, options: &Options) -> Result<Self> {
        let implied = options.group.map_or(1, |group| group.dimensions);
        let dimensions = options.dimensions.unwrap_or(implied);
        Limit::Dimensions.check(dimensions, 3)?;
        if dimensions < implied {
            return Err(Error::Invalid(format!(
                "a kernel of {dimensions} dimensions needs at least {implied}"
            )));
        }
        let shape = Self {
            dimensions,
            fixed: options.group.map(|group| group.extent),
            free: Self::USUAL_GROUP,
            exact: false,
            most_extent: [0, 1, 2].map(|axis| context.limit(|info| info.group_extent[axis])),
            most_groups: [0, 1, 2].map(|axis| context.limit(|info| info.group_count[axis])),
        };
        shape.limited_to(context.limit(|info| info.group_size))
    }

    /// The same for groups of at most `most` work-items.
    pub fn limited_to(self, most: usize) -> Result<Self> {
        if let Some(group) = self.fixed {
            if group.contains(&0) {
                return Err(Error::Invalid(format!("a group of {group:?} has no work-items")));
            }
            Limit::GroupSize.check(group.into_iter().fold(1, usize::saturating_mul), most)?;
            (0..3).try_for_each(|axis| Limit::GroupExtent.check(group[axis], self.most_extent[axis]))?;
        }
        Ok(Self { free: self.free.min(1 << most.max(1).ilog2()), ..self })
    }

    /// The same for an existing kernel, whose source may demand a group.
    ///
    /// Such a kernel cannot be made to skip work-items, so there are none to spare unless whoever
    /// loaded it has fixed the group, and so knows.
    pub fn for_existing(self, required: Option<[usize; 3]>) -> Result<Self> {
        let exact = self.fixed.is_none();
        let Some(required) = required else { return Ok(Self { exact, ..self }) };
        if let Some(fixed) = self.fixed.filter(|&fixed| fixed != required) {
            return Err(Error::Invalid(format!(
                "the kernel's source requires groups of {required:?}, and `Options::group` asks for {fixed:?}"
            )));
        }
        let axes = required.iter().rposition(|&extent| extent > 1).map_or(1, |last| last + 1);
        if axes > self.dimensions {
            return Err(Error::Invalid(format!(
                "the kernel's source requires groups of {required:?}: load it with `Options::dimensions({axes})`"
            )));
        }
        Ok(Self { fixed: Some(required), exact, ..self })
    }

    #[inline(always)]
    pub fn cover(&self, range: Range) -> Result<Grid> {
        Limit::Dimensions.check(range.dimensions, self.dimensions)?;
        let Range { mut extent, counts_groups, .. } = range;
        let group = match self.fixed {
            Some(group) if self.exact && !counts_groups => divides(group, extent)?,
            Some(group) => group,
            None if counts_groups => return Err(no_fixed_group()),
            None if self.exact => self.dividing_group(extent),
            None => self.free_group(extent),
        };
        let mut groups = extent;
        for axis in 0..self.dimensions {
            if counts_groups {
                extent[axis] = groups[axis].saturating_mul(group[axis]);
            } else if group[axis].is_power_of_two() {
                // A division would be a tenth of this crate's share of a launch.
                let whole = extent[axis] >> group[axis].trailing_zeros();
                groups[axis] = whole + usize::from(extent[axis] & (group[axis] - 1) != 0);
            } else {
                groups[axis] = extent[axis].div_ceil(group[axis]);
            }
            if !range.extent.contains(&0) {
                Limit::GroupCount.check(groups[axis], self.most_groups[axis])?;
            }
        }
        Ok(Grid { extent, groups, group })
    }

    /// Gives each axis as much of the group as it can use, the first axis first.
    ///
    /// The last takes all that is left: some drivers compile again for each new size.
    #[inline]
    fn free_group(&self, extent: [usize; 3]) -> [usize; 3] {
        let (mut group, mut left) = ([1; 3], self.free);
        for axis in 0..self.dimensions {
            let wanted =
                if axis + 1 == self.dimensions { left } else { extent[axis].min(left).next_power_of_two() };
            group[axis] = wanted.min(1 << self.most_extent[axis].max(1).ilog2());
            left >>= group[axis].trailing_zeros();
        }
        group
    }

    /// Gives each axis the largest part of the group that divides it, the first axis first.
    fn dividing_group(&self, extent: [usize; 3]) -> [usize; 3] {
        let (mut group, mut left) = ([1; 3], self.free);
        for axis in 0..self.dimensions {
            let most = left.min(self.most_extent[axis]).min(extent[axis]);
            group[axis] = (1..=most).rev().find(|&size| extent[axis].is_multiple_of(size)).unwrap_or(1);
            left /= group[axis];
        }
        group
    }
}

fn divides(group: [usize; 3], extent: [usize; 3]) -> Result<[usize; 3]> {
    if extent.contains(&0) || (0..3).all(|axis| extent[axis].is_multiple_of(group[axis])) {
        return Ok(group);
    }
    Err(Error::Invalid(format!(
        "a range of {extent:?} is no whole number of the groups of {group:?} that the kernel requires: if it \
         tests its own bounds, load it with `Options::group`, and the range is rounded up"
    )))
}

#[cold]
fn no_fixed_group() -> Error {
    Error::Invalid("a range can count groups only if their size is fixed: load with `Options::group`".into())
}
