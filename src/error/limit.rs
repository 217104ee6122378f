//! The limits of devices and of this crate.

use super::{Error, Result};

/// The limits that [`Error::OverLimit`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The size of a functor.
    FunctorBytes,
    /// The size of a functor with views, on a device without SVM or USM.
    RebuiltBytes,
    /// The size of all of a kernel's parameters together.
    ParameterBytes,
    /// The size of the view behind one pointer to constant memory.
    ConstantBytes,
    /// The alignment of a type or an allocation.
    Alignment,
    /// The work-items in a group.
    GroupSize,
    /// The work-items along one axis of a group.
    GroupExtent,
    /// The groups along one axis of a range.
    GroupCount,
    /// The groups of a range, over all its axes.
    TotalGroups,
    /// The work-items along one axis of a range.
    RangeExtent,
    /// The work-items of a range, over all its axes.
    RangeSize,
    /// The sum of a global offset and the range, along one axis.
    OffsetEnd,
    /// The groups of a cooperative launch, which must all be on the device at once.
    ResidentGroups,
    /// The private memory that a CPU keeps on one thread's stack.
    PrivateMemory,
    /// The operators in one expression of a source.
    ExpressionLength,
    /// The group memory of one launch.
    GroupMemory,
    /// The dimensions of a range.
    Dimensions,
    /// The pixels along one axis of an image.
    ImageExtent,
    /// The layers of an array of images.
    ImageLayers,
    /// The length of a kernel's name, where the driver names files after kernels.
    KernelName,
}

impl Limit {
    /// Two phrases for the error message: what the limit counts, and how to stay within the limit.
    pub(super) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::FunctorBytes => ("bytes in the functor", "move its large arrays into buffers"),
            Self::RebuiltBytes => (
                "bytes in a functor with views, on a device without SVM or USM",
                "move its large arrays into buffers",
            ),
            Self::ParameterBytes => (
                "bytes of kernel parameters",
                "pass less by value (on a device without SVM or USM, each view takes 8 bytes)",
            ),
            Self::ConstantBytes => (
                "bytes behind a `constant` pointer",
                "pass a part of the buffer, or make the pointer `global`",
            ),
            Self::Alignment => ("bytes of alignment", "lower it"),
            Self::GroupSize => ("work-items in a group", "choose a smaller group"),
            Self::GroupExtent => (
                "work-items along one axis of a group",
                "choose a group of another shape",
            ),
            Self::GroupCount => (
                "groups along one axis",
                "put the long axis first, or loop in the kernel",
            ),
            Self::TotalGroups => (
                "groups in a range",
                "split the launch, or loop in the kernel",
            ),
            Self::RangeExtent => (
                "work-items along one axis",
                "add an axis, or loop in the kernel",
            ),
            Self::RangeSize => (
                "work-items in a range",
                "split the launch, or loop in the kernel",
            ),
            Self::OffsetEnd => (
                "work-items up to the end of a range with an offset",
                "pass the offset to the kernel as an argument",
            ),
            Self::ResidentGroups => (
                "groups that a cooperative launch needs on the device at once",
                "launch at most `max_resident_groups`, and loop in the kernel",
            ),
            Self::PrivateMemory => (
                "bytes of private memory for a group, on the stack of one of the CPU's threads",
                "use a smaller group, or keep large arrays and elements in buffers",
            ),
            Self::ExpressionLength => (
                "operators in one expression of the source",
                "split it into several statements",
            ),
            Self::GroupMemory => ("bytes of group memory", "use smaller tiles"),
            Self::Dimensions => (
                "dimensions",
                "a kernel has up to 3, stated at load with `Options::dimensions`",
            ),
            Self::ImageExtent => (
                "pixels along one axis of an image",
                "use a buffer or several images",
            ),
            Self::ImageLayers => ("layers in an array of images", "use several arrays"),
            Self::KernelName => (
                "bytes in the kernel's name, after which the driver names a file",
                "shorten the name",
            ),
        }
    }

    /// Refuses `asked` if it is more than `allowed`.
    #[inline]
    pub(crate) fn check(self, asked: impl TryInto<u64>, allowed: impl TryInto<u64>) -> Result<()> {
        let asked = asked.try_into().unwrap_or(u64::MAX);
        let allowed = allowed.try_into().unwrap_or(u64::MAX);
        if asked > allowed {
            Err(Error::OverLimit {
                kernel: None,
                limit: self,
                asked,
                allowed,
            })
        } else {
            Ok(())
        }
    }
}
