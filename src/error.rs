//! What can go wrong with a device.

use std::fmt;

use crate::pack::UnpackError;

/// The result of an operation that involves a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. After any error but [`Lost`](Self::Lost), the context is still usable.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No driver offers a device.
    #[error("no device was found ({reasons}); install a GPU driver, or PoCL to run on the CPU")]
    NoDevice {
        /// What each back end said.
        reasons: String,
    },
    /// No device matches the name that was asked for.
    #[error("no device matches `{wanted}`{reason}; there are:{}", list(available))]
    UnknownDevice {
        /// The name, usually from `DEVCOPY_DEVICE`.
        wanted: String,
        /// Why the back end in the name has no devices, in brackets, if that is the cause.
        reason: String,
        /// The devices that there are.
        available: Vec<String>,
    },
    /// The device compiler refused a source.
    #[error("the source does not build for {device}:\n{log}")]
    Build {
        /// The device that it was built for.
        device: String,
        /// The compiler's messages. Lines of your own text are given as `source`, counted from 1.
        log: String,
        /// All that the compiler was given, generated text included.
        program: String,
    },
    /// A C type or a kernel's parameters are not what Rust describes.
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    /// A binary does not show that a kernel was built for this signature.
    #[error("{}", fingerprint(kernel, *stale))]
    Fingerprint {
        /// The kernel's symbol.
        kernel: String,
        /// Whether the binary was seen to have another fingerprint for it.
        stale: bool,
    },
    /// A program has no kernel of that name.
    #[error("the source has no kernel `{name}`; it has:{}", list(available))]
    UnknownKernel {
        /// The name that was asked for.
        name: String,
        /// The kernels that there are, as far as the driver tells.
        available: Vec<String>,
    },
    /// Memory or a kernel was used on a queue that cannot reach it.
    #[error("{what} belongs to another {owner} than the queue does")]
    Foreign {
        /// The field, argument or kernel.
        what: String,
        /// `"context"` or `"device"`.
        owner: &'static str,
    },
    /// A number is past a limit of the device or of this crate.
    #[error("{}: {asked} is over the limit of {allowed}; {}", limit.words().0, limit.words().1)]
    OverLimit {
        /// Which limit.
        limit: Limit,
        /// The number that was asked for.
        asked: u64,
        /// The largest that is allowed.
        allowed: u64,
    },
    /// An allocation failed.
    #[error(
        "out of memory: {bytes} bytes were asked of a device that gives at most {largest} at once"
    )]
    OutOfMemory {
        /// The size asked for.
        bytes: u128,
        /// The largest allocation that the device allows when it is empty.
        largest: u64,
    },
    /// The host has no room for what was read.
    #[error("out of memory: the host has no room for {bytes} bytes")]
    OutOfHostMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// An argument makes no sense. The text says which, and why.
    #[error("{0}")]
    Invalid(String),
    /// The device or its driver lacks a feature.
    #[error("{0}")]
    Unsupported(String),
    /// What the device wrote is no valid value.
    #[error("element {index} of what was read is not valid: {cause}")]
    Unpack {
        /// Its position among the elements that were read.
        index: usize,
        /// What is wrong with it.
        cause: UnpackError,
    },
    /// The driver refused a call.
    #[error("{call} failed with {name} ({code})")]
    Driver {
        /// The driver function.
        call: &'static str,
        /// The code that it returned.
        code: i32,
        /// The driver's name for that code.
        name: String,
    },
    /// Work on the device failed, so nothing in the context can be trusted any more.
    #[error("the context is lost, because work on the device failed: {0}")]
    Lost(Box<Error>),
}

/// `unwrap` and `fn main() -> Result` print this, so it is the message too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How a C type or a kernel differs from Rust.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{subject} does not match Rust{}:\n\n{table}\n{cure}", at(field))]
#[non_exhaustive]
pub struct Mismatch {
    /// The C type or the kernel.
    pub subject: String,
    /// The Rust fields that lead to the first difference, as in `body.mass`. Empty if it is in the
    /// whole.
    pub field: String,
    /// The two sides, next to each other.
    pub table: String,
    /// What most likely helps.
    pub cure: String,
}

fn at(field: &str) -> String {
    if field.is_empty() {
        String::new()
    } else {
        format!(" at `{field}`")
    }
}

fn fingerprint(kernel: &str, stale: bool) -> String {
    if stale {
        return format!(
            "the binary's kernel `{kernel}` was built for another signature or layout: write its `Header` or \
             `Assertions` again, and rebuild it"
        );
    }
    format!(
        "the binary has no fingerprint of this signature for the kernel `{kernel}`: build it with a `Header` or \
         `Assertions` that names the kernel, or load it with `Options::without_fingerprint`"
    )
}

fn list(items: &[String]) -> String {
    if items.is_empty() {
        " none".into()
    } else {
        items.iter().map(|item| format!("\n  {item}")).collect()
    }
}

/// The limits that [`Error::OverLimit`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// The size of a functor.
    FunctorBytes,
    /// The size of a functor with views, on a device without shared pointers.
    RebuiltBytes,
    /// The size of all of a kernel's parameters together.
    ParameterBytes,
    /// What one pointer to constant memory reaches.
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
}

impl Limit {
    /// What is counted, and the remedy.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::FunctorBytes => ("bytes in the functor", "move its large arrays into buffers"),
            Self::RebuiltBytes => (
                "bytes in a functor with views, on a device without shared pointers",
                "move its large arrays into buffers",
            ),
            Self::ParameterBytes => (
                "bytes of kernel parameters",
                "pass less by value (on a device without shared pointers, each view takes 8 bytes)",
            ),
            Self::ConstantBytes => (
                "bytes behind a `constant` pointer",
                "pass a part of the buffer, or make the pointer `global`",
            ),
            Self::Alignment => ("bytes of alignment", "lower it"),
            Self::GroupSize => (
                "work-items in a group",
                "load the kernel with a smaller group",
            ),
            Self::GroupExtent => (
                "work-items along one axis of a group",
                "load the kernel with another shape",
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
        }
    }

    /// Refuses `asked` if it is more than `allowed`.
    #[inline]
    pub(crate) fn check(self, asked: impl TryInto<u64>, allowed: impl TryInto<u64>) -> Result<()> {
        let asked = asked.try_into().unwrap_or(u64::MAX);
        let allowed = allowed.try_into().unwrap_or(u64::MAX);
        if asked > allowed {
            Err(Error::OverLimit {
                limit: self,
                asked,
                allowed,
            })
        } else {
            Ok(())
        }
    }
}

/// A conversion that did not happen. It gives the value back, and `?` turns it into its [`Error`].
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct Refused<T> {
    /// What was to be converted.
    pub value: T,
    /// Why it was not.
    pub error: Error,
}

impl<T> From<Refused<T>> for Error {
    fn from(refused: Refused<T>) -> Self {
        refused.error
    }
}
