//! Ranges of work-items.

use std::fmt;

/// How many work-items (threads) a launch runs, in one to three dimensions. It is CUDA's grid,
/// counted in threads and not in blocks.
///
/// A `usize`, or an array of up to three, converts into a range. The index along the first axis
/// varies fastest.
///
/// ```
/// use devcopy::Range;
///
/// assert_eq!(Range::from([640, 480]).to_string(), "[640, 480]");
/// // This range counts groups (blocks), as `gridDim` does.
/// assert_eq!(Range::groups(4).to_string(), "[4] groups");
/// ```
///
/// The manual has more under [launches](crate::manual::launches).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub(crate) extent: [usize; 3],
    pub(crate) dimensions: usize,
    pub(crate) counts_groups: bool,
}

impl Range {
    /// Counts whole groups instead of work-items, for a kernel with a [fixed
    /// group](crate::Options::group), or for a launch that [chooses
    /// one](crate::LaunchConfig::group).
    #[inline]
    pub fn groups(count: impl Into<Self>) -> Self {
        Self {
            counts_groups: true,
            ..count.into()
        }
    }

    /// These numbers as an offset, which is zero along the axes that they leave out. `None` if the
    /// offset is zero along every axis.
    pub(super) fn as_offset(self) -> Option<[usize; 3]> {
        let mut offset = self.extent;
        offset[self.dimensions..].fill(0);
        (offset != [0; 3]).then_some(offset)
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
        Self {
            extent,
            dimensions: N,
            counts_groups: false,
        }
    }
}

/// Prints the extents, as in `[640, 480]` or `[4] groups`.
impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.counts_groups { " groups" } else { "" };
        write!(f, "{:?}{unit}", &self.extent[..self.dimensions])
    }
}
