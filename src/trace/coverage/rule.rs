//! Makes, for one launch, the range that meets the demands of all a kernel's iterations.

use std::slice;

use super::formula::{Id, Program};
use crate::error::Result;
use crate::runtime::{Range, RangeRule, unknown_range};

const UNEQUAL_WIDTHS: &str =
    "it uses `take` or a flat view with the cells of one view, and also iterates a wider view";

/// What one iteration needs of the range.
#[derive(Debug)]
pub(super) enum Demand {
    /// This many work-items, along any axes.
    Items(Id),
    /// This many groups, along any axes.
    Groups(Id),
    /// These extents, the fastest first. The range's third axis holds all from the third on.
    Axes {
        extents: Vec<Id>,
        /// Whether the iteration also counts its items along the range, as `take` and a zip with a
        /// flat view do. That count is right only in a range that is no wider than `extents`.
        is_counted: bool,
    },
}

impl Demand {
    /// The number of the range's axes that the demand gives an extent.
    pub fn axes(&self) -> usize {
        match self {
            Self::Items(_) | Self::Groups(_) => 1,
            Self::Axes { extents, .. } => extents.len().min(3),
        }
    }

    pub fn formulas(&mut self) -> &mut [Id] {
        match self {
            Self::Items(count) | Self::Groups(count) => slice::from_mut(count),
            Self::Axes { extents, .. } => extents,
        }
    }
}

/// The rule of a kernel whose every iteration has a demand.
#[derive(Debug)]
pub(super) struct Rule {
    pub program: Program,
    pub demands: Vec<Demand>,
    /// The most axes that any demand has.
    pub axes: usize,
    /// The size of a group. It matters only if the kernel has fixed it.
    pub group: [usize; 3],
}

impl Rule {
    /// Returns `None` if no one range suits all the iterations.
    fn extent(&self, values: &[i128]) -> Option<[usize; 3]> {
        let value = |id: &Id| values[*id] as usize;
        let last = self.axes - 1;
        let mut extent = [1; 3];
        extent[last] = 0;
        let mut items = 0;
        let mut groups = 0;
        let mut widest_allowed = [usize::MAX; 2];
        for demand in &self.demands {
            match demand {
                Demand::Items(count) => items = value(count).max(items),
                Demand::Groups(count) => groups = value(count).max(groups),
                Demand::Axes {
                    extents: ids,
                    is_counted,
                } => {
                    let depth = ids[2..].iter().map(value).fold(1, usize::saturating_mul);
                    let wanted = [value(&ids[0]), value(&ids[1]), depth];
                    // An empty view may have any other extents, even ones that no device can run.
                    if wanted.contains(&0) {
                        continue;
                    }
                    extent = [0, 1, 2].map(|axis| extent[axis].max(wanted[axis]));
                    if *is_counted {
                        for axis in 0..demand.axes() - 1 {
                            widest_allowed[axis] = widest_allowed[axis].min(wanted[axis]);
                        }
                    }
                }
            }
        }
        if extent[0] > widest_allowed[0] || extent[1] > widest_allowed[1] {
            return None;
        }
        // Only the last axis grows, which leaves every work-item its index. The numbers become
        // counts of layers along that axis.
        for (extent, group) in extent[..last].iter().zip(self.group) {
            items = items.div_ceil(*extent);
            groups = groups.div_ceil(extent.div_ceil(group));
        }
        let whole_groups = groups.saturating_mul(self.group[last]);
        extent[last] = extent[last].max(items).max(whole_groups);
        Some(extent)
    }
}

impl RangeRule for Rule {
    fn offsets(&self) -> &[usize] {
        &self.program.offsets
    }

    fn range(&self, packed: &[u8]) -> Result<Range> {
        let extent = self.program.evaluate(packed, |values| self.extent(values));
        Ok(Range {
            extent: extent.ok_or_else(|| unknown_range(UNEQUAL_WIDTHS))?,
            dimensions: self.axes,
            counts_groups: false,
        })
    }
}

/// The rule of a kernel that cannot work out its range, for this reason.
#[derive(Debug)]
pub(super) struct Unknown(pub &'static str);

impl RangeRule for Unknown {
    fn offsets(&self) -> &[usize] {
        &[]
    }

    fn range(&self, _: &[u8]) -> Result<Range> {
        Err(unknown_range(self.0))
    }
}
