//! What the caller of an `unsafe` launch may choose beyond its range.

use super::Range;

/// The shape of one launch, as in `<<<blocks, threads>>>`: a range and the size of a group. A
/// config may also set a global offset, or make the launch cooperative.
///
/// Only an [`UnsafeKernel`](crate::UnsafeKernel) takes a `LaunchConfig`, because the promise for a
/// safe [`Kernel`](crate::Kernel) covers only the groups and indices that it was loaded for. A
/// plain range converts into a config that makes no further choice.
///
/// ```
/// use devcopy::{LaunchConfig, Range};
///
/// // CUDA's `<<<132, 256>>>`.
/// let blocks = LaunchConfig::grid(132, 256);
/// assert_eq!(blocks, LaunchConfig::new(Range::groups(132)).group(256));
/// // OpenCL's global size, local size and global offset.
/// let tiles = LaunchConfig::new([640, 480]).group([16, 16]).offset([0, 32]);
/// ```
///
/// The manual has more under [launches](crate::manual::launches).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct LaunchConfig {
    pub(crate) range: Range,
    pub(super) group: Option<Range>,
    pub(super) offset: Option<Range>,
    pub(super) is_cooperative: Option<bool>,
}

impl LaunchConfig {
    /// A launch over `range`, in the groups that the kernel would get for that range alone.
    #[inline]
    pub fn new(range: impl Into<Range>) -> Self {
        Self {
            range: range.into(),
            group: None,
            offset: None,
            is_cooperative: None,
        }
    }

    /// A launch of `groups` groups, each of `size` work-items: CUDA's grid and block.
    #[inline]
    pub fn grid(groups: impl Into<Range>, size: impl Into<Range>) -> Self {
        Self::new(Range::groups(groups)).group(size)
    }

    /// Sets the size of a group, as in `256` or `[16, 16]`.
    ///
    /// The size does not change which work-items run. So for an existing kernel the range must be a
    /// whole number of groups, as in OpenCL. A kernel whose group is fixed, by its source or by
    /// [`Options::group`](crate::Options::group), takes no other size.
    #[inline]
    pub fn group(self, size: impl Into<Range>) -> Self {
        Self {
            group: Some(size.into()),
            ..self
        }
    }

    /// Sets OpenCL's global offset, which `get_global_id` adds to each index. The offset is zero
    /// along any axis that it leaves out.
    ///
    /// Only an existing kernel on OpenCL takes an offset other than zero.
    #[inline]
    pub fn offset(self, offset: impl Into<Range>) -> Self {
        Self {
            offset: Some(offset.into()),
            ..self
        }
    }

    /// Says whether the launch is cooperative. All groups of a cooperative launch are on the device
    /// at once, so they can wait for each other. Only CUDA has such launches.
    ///
    /// By default a launch is cooperative if the kernel [is seen to need
    /// that](crate::KernelAttributes::is_cooperative). With `false`, the caller of the launch
    /// promises that the kernel does not synchronise its grid this time.
    #[inline]
    pub fn cooperative(self, is_cooperative: bool) -> Self {
        Self {
            is_cooperative: Some(is_cooperative),
            ..self
        }
    }
}

impl<R: Into<Range>> From<R> for LaunchConfig {
    #[inline]
    fn from(range: R) -> Self {
        Self::new(range)
    }
}

// The safe kernel types take an `impl Into<Range>`, and must not take a config.
static_assertions::assert_not_impl_any!(LaunchConfig: Into<Range>);
