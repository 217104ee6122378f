//! The errors of every operation that involves a device.

mod limit;

use std::sync::Arc;
use std::{fmt, io};

pub use limit::Limit;

use crate::pack::UnpackError;

/// The result of an operation that involves a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. After any error but [`Lost`](Self::Lost), the context is still usable.
///
/// ```
/// use devcopy::{Context, Error};
///
/// let mut buffer = Context::new()?.buffer::<u8>(4)?;
/// let result = buffer.write(3, &[1, 2]);
/// assert!(matches!(result, Err(Error::OutOfBounds { end: 5, len: 4, .. })));
/// # Ok::<(), Error>(())
/// ```
///
/// Any operation that calls a driver can fail with [`Driver`](Self::Driver) or
/// [`Lost`](Self::Lost), even where its documentation lists only other variants.
///
/// The manual has more under [queues, ordering and errors](crate::manual::ordering).
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No driver offers a device.
    #[error("no device was found ({reasons}); install a GPU driver, or PoCL to run on the CPU")]
    #[non_exhaustive]
    NoDevice {
        /// What each back end said.
        reasons: String,
    },
    /// No device matches the name that was asked for.
    #[error("no device matches `{wanted}`{reason}; there are:{}", list(available))]
    #[non_exhaustive]
    UnknownDevice {
        /// The name, usually from `DEVCOPY_DEVICE`.
        wanted: String,
        /// If the name asks for a back end that has no devices, the reason in parentheses.
        /// Otherwise empty.
        reason: String,
        /// The available devices.
        available: Vec<String>,
    },
    /// The device compiler refused a source.
    #[error("{}the source does not build for {device}:\n{log}", prefix(kernel.as_deref()))]
    #[non_exhaustive]
    Build {
        /// The kernel that was being loaded or launched, if any.
        kernel: Option<String>,
        /// The device that the source was built for.
        device: String,
        /// The compiler's messages. They give your own text the file name `source`, and count its
        /// lines from 1. The errors in your text come first, and the warnings last.
        log: String,
        /// All that the compiler was given, generated text included.
        program: String,
    },
    /// A C type or a kernel's parameters are not what Rust describes.
    #[error("{0}")]
    Mismatch(Box<Mismatch>),
    /// A binary does not show that a kernel was built for this signature, or that a variable has
    /// this type.
    #[error("{}", fingerprint_message(kernel, *stale, *is_variable))]
    #[non_exhaustive]
    Fingerprint {
        /// The symbol of the kernel or the variable.
        kernel: String,
        /// Whether the symbol is a variable's.
        is_variable: bool,
        /// Whether the binary was seen to have another fingerprint for the kernel. If `false`, no
        /// fingerprint was found.
        stale: bool,
    },
    /// A program has no kernel of that name.
    #[error("the program has no kernel `{name}`; it has:{}", list(available))]
    #[non_exhaustive]
    UnknownKernel {
        /// The name that was asked for.
        name: String,
        /// The program's kernels, as far as the driver can list them.
        available: Vec<String>,
    },
    /// Memory, a kernel, a recording or an event was used in another context than its own, or
    /// memory was used on a device that cannot reach it.
    #[error("{}{what} belongs to another {owner}", prefix(kernel.as_deref()))]
    #[non_exhaustive]
    Foreign {
        /// The kernel that was being launched, if any.
        kernel: Option<String>,
        /// What was used, such as a field, an argument or a kernel.
        what: String,
        /// Whether the context or only the device differs.
        owner: Owner,
    },
    /// A source defines no type of that name.
    #[error("the source defines no type `{name}`")]
    #[non_exhaustive]
    UnknownType {
        /// The name that was asked for.
        name: String,
    },
    /// A program has no variable of that name.
    #[error(
        "the program has no variable `{name}`; one in a namespace needs its path, and one in a \
         function or in shared memory is out of the host's reach"
    )]
    #[non_exhaustive]
    UnknownVariable {
        /// The name that was asked for.
        name: String,
    },
    /// A driver does not accept a binary, which was probably built for another device or driver.
    #[error("the binary is not one for {device} and its driver; build it for them: {source}")]
    #[non_exhaustive]
    Binary {
        /// The device that the binary was loaded on.
        device: String,
        /// The driver's refusal.
        source: Box<Error>,
    },
    /// A range of elements does not lie within a buffer, a view or an array.
    #[error("elements {start}..{end} are not among the {len} that there are")]
    #[non_exhaustive]
    OutOfBounds {
        /// The first element that was asked for.
        start: usize,
        /// The element after the last that was asked for.
        end: usize,
        /// The length of the buffer, view or array.
        len: usize,
    },
    /// Two things that must be equally long are not.
    #[error("{what} has {found} elements where {expected} are needed")]
    #[non_exhaustive]
    LengthMismatch {
        /// The argument whose length is wrong.
        what: &'static str,
        /// The length that is needed.
        expected: usize,
        /// The length that the argument has.
        found: usize,
    },
    /// Two operands of one command overlap, and the command writes at least one of them.
    #[error(
        "{}{first} overlaps {second}, and one of them is written",
        prefix(kernel.as_deref())
    )]
    #[non_exhaustive]
    Overlap {
        /// The kernel that was being launched, if any.
        kernel: Option<String>,
        /// One of the operands.
        first: String,
        /// The other operand.
        second: String,
    },
    /// Memory cannot be seen as elements of another type.
    #[error("{}", cast_message(target, *bytes, *size, *align))]
    #[non_exhaustive]
    Cast {
        /// The name of that type.
        target: &'static str,
        /// The size of the memory, which must be a multiple of `size`.
        bytes: usize,
        /// The size of the type.
        size: usize,
        /// The alignment of the type, at a multiple of which the memory must start.
        align: usize,
    },
    /// A recording or a resident functor needs memory that the host or other code is using.
    #[error("{}{what} {}", prefix(kernel.as_deref()), by.words())]
    #[non_exhaustive]
    InUse {
        /// The kernel that was being launched, if any.
        kernel: Option<String>,
        /// The field or the step that needs the memory.
        what: String,
        /// What is using the memory.
        by: Holder,
    },
    /// A step of a recording, or a resident functor, was used before it was given a functor.
    #[error("the kernel `{kernel}` has not been given a whole functor yet")]
    #[non_exhaustive]
    NoFunctor {
        /// The kernel's name.
        kernel: String,
    },
    /// The last run of a recording was right for one time only.
    #[error("the last run cannot be replayed, because it {reason}: call `run` again")]
    #[non_exhaustive]
    NoReplay {
        /// What the run did.
        reason: &'static str,
    },
    /// The operating system refused to write a file or to start a thread. Building a source and
    /// awaiting an event both use threads.
    #[error("cannot {action}: {source}")]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: String,
        /// The operating system's error.
        source: Arc<io::Error>,
    },
    /// A number is past a limit of the device or of this crate.
    #[error(
        "{}{}: {asked} is over the limit of {allowed}; {}",
        prefix(kernel.as_deref()),
        limit.words().0,
        limit.words().1
    )]
    #[non_exhaustive]
    OverLimit {
        /// The kernel that was being loaded or launched, if any.
        kernel: Option<String>,
        /// Which limit.
        limit: Limit,
        /// The number that was asked for.
        asked: u64,
        /// The largest number that is allowed.
        allowed: u64,
    },
    /// An allocation failed.
    #[error(
        "{}out of memory: {bytes} bytes were asked of a device that gives at most {largest} at \
         once",
        prefix(kernel.as_deref())
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The kernel that was being loaded or launched, if any.
        kernel: Option<String>,
        /// The size asked for.
        bytes: u128,
        /// The largest allocation that the device allows when it is empty.
        largest: u64,
    },
    /// The host has no room for the data of a transfer.
    #[error("out of memory: the host has no room for {bytes} bytes")]
    #[non_exhaustive]
    OutOfHostMemory {
        /// The size asked for.
        bytes: usize,
    },
    /// An argument is wrong in a way that no other variant describes. The text says which, and why.
    #[error("{0}")]
    Invalid(String),
    /// The device or its driver lacks a feature.
    #[error("{0}")]
    Unsupported(String),
    /// An element that was read from the device is not a valid value of its type.
    #[error("element {index} of what was read is not valid: {cause}")]
    #[non_exhaustive]
    Unpack {
        /// The element's position among the elements that were read.
        index: usize,
        /// What is wrong with the element.
        #[source]
        cause: UnpackError,
    },
    /// A kernel in Rust failed an assertion, or a check of checked mode. The kernel has run to its
    /// end.
    #[error("kernel `{kernel}` failed at {location}, in work-item {work_item:?}: {message}")]
    #[non_exhaustive]
    Assertion {
        /// The kernel's name.
        kernel: String,
        /// The place in the Rust source.
        location: &'static std::panic::Location<'static>,
        /// The work-item's position along each axis of the kernel.
        work_item: Vec<u64>,
        /// The assertion's message, or what the check found.
        message: String,
    },
    /// The driver refused a call.
    #[error("{}{call} failed with {name} ({code})", prefix(kernel.as_deref()))]
    #[non_exhaustive]
    Driver {
        /// The kernel that was being loaded or launched, if any.
        kernel: Option<String>,
        /// The driver function.
        call: &'static str,
        /// The code that the function returned.
        code: i32,
        /// The driver's name for that code.
        name: String,
    },
    /// Work on the device failed, so nothing in the context can be trusted any more.
    #[error("the context is lost, because work on the device failed: {0}")]
    Lost(#[source] Box<Error>),
}

impl Error {
    /// Wraps an error of the operating system. `action` follows the word "cannot".
    pub(crate) fn io(action: impl Into<String>, source: io::Error) -> Self {
        Self::Io {
            action: action.into(),
            source: Arc::new(source),
        }
    }

    /// Makes an error of a load or a launch name the kernel, unless it does so already.
    ///
    /// A lost context is left as it is, because any earlier command may be the cause.
    #[cold]
    pub(crate) fn name_kernel(&mut self, name: &str) {
        let is_named_in = |text: &str| text.contains(&format!("kernel `{name}`"));
        match self {
            Self::Foreign { what, .. } if is_named_in(what) => {}
            Self::Build { kernel, .. }
            | Self::OverLimit { kernel, .. }
            | Self::OutOfMemory { kernel, .. }
            | Self::Driver { kernel, .. }
            | Self::Foreign { kernel, .. }
            | Self::Overlap { kernel, .. }
            | Self::InUse { kernel, .. } => *kernel = Some(name.into()),
            Self::Invalid(text) | Self::Unsupported(text) if !is_named_in(text) => {
                text.insert_str(0, &prefix(Some(name)));
            }
            _ => {}
        }
    }

    /// Like [`name_kernel`](Self::name_kernel), for `map_err`.
    pub(crate) fn in_kernel(mut self, name: &str) -> Self {
        self.name_kernel(name);
        self
    }
}

/// The start of a message about `kernel`.
fn prefix(kernel: Option<&str>) -> String {
    kernel.map_or_else(String::new, |name| format!("kernel `{name}`: "))
}

/// `unwrap` and a `main` that returns an error print the `Debug` form, so that form is the message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How a C type or a kernel differs from Rust, in an [`Error::Mismatch`].
/// [`Compiler`](crate::Compiler) has an example.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{subject} does not match Rust{}:\n\n{table}\n{cure}", at_field(field))]
#[non_exhaustive]
pub struct Mismatch {
    /// The C type, the kernel or the variable.
    pub subject: String,
    /// The Rust fields that lead to the first difference, as in `body.mass`. The path is empty if
    /// the difference is in the type or the kernel as a whole.
    pub field: String,
    /// A table that shows the Rust side and the C side next to each other.
    pub table: String,
    /// The change that is most likely to fix the mismatch.
    pub cure: String,
}

/// What differs between a queue and the thing that [`Error::Foreign`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Owner {
    /// The two belong to different contexts.
    Context,
    /// The two share a context, but the memory is private to another device.
    Device,
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Context => "context",
            Self::Device => "device",
        })
    }
}

/// What is using the memory that [`Error::InUse`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Holder {
    /// The host, through a [`Map`](crate::Map), a [`MapMut`](crate::MapMut) or a
    /// [`MapOut`](crate::MapOut).
    Map,
    /// Other code, inside [`Queue::lend`](crate::Queue::lend).
    Loan,
}

impl Holder {
    fn words(self) -> &'static str {
        match self {
            Self::Map => {
                "is mapped by the host: drop the map, or if it was forgotten, borrow the buffer \
                 mutably, as `view_mut()` does"
            }
            Self::Loan => "is lent to other code",
        }
    }
}

fn cast_message(target: &str, bytes: usize, size: usize, align: usize) -> String {
    if bytes.is_multiple_of(size) {
        format!("the memory does not start at a multiple of {align}, as `{target}` must")
    } else {
        format!("{bytes} bytes are no whole number of `{target}`, which takes {size}")
    }
}

fn at_field(field: &str) -> String {
    if field.is_empty() {
        String::new()
    } else {
        format!(" at `{field}`")
    }
}

fn fingerprint_message(kernel: &str, stale: bool, is_variable: bool) -> String {
    if is_variable && stale {
        return format!(
            "the binary's variable `{kernel}` was checked for another type, or only for reading: \
             write its `Assertions` again, and rebuild it"
        );
    }
    if is_variable {
        return format!(
            "the binary has no fingerprint of this type for the variable `{kernel}`: build it with \
             `Assertions` that name the variable, or load it with `Options::without_fingerprint`"
        );
    }
    if stale {
        return format!(
            "the binary's kernel `{kernel}` was built for another signature or layout: write its \
             `Header` or `Assertions` again, and rebuild it"
        );
    }
    format!(
        "the binary has no fingerprint of this signature for the kernel `{kernel}`: build it with \
         a `Header` or `Assertions` that names the kernel, or load it with \
         `Options::without_fingerprint`"
    )
}

fn list(items: &[String]) -> String {
    if items.is_empty() {
        " none".into()
    } else {
        items.iter().map(|item| format!("\n  {item}")).collect()
    }
}

/// The error of a conversion that takes its value by move. It gives the value back, and `?` keeps
/// only the [`Error`].
///
/// ```
/// let bytes = devcopy::Context::new()?.buffer_from(&[1_u8, 2, 3])?;
/// // Three bytes are not a whole number of `u16`s.
/// let refused = bytes.cast::<u16>().unwrap_err();
/// assert_eq!(refused.value.to_vec()?, [1, 2, 3]);
/// # Ok::<(), devcopy::Error>(())
/// ```
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct Refused<T> {
    /// What was to be converted.
    pub value: T,
    /// Why the value was not converted.
    #[source]
    pub error: Error,
}

impl<T> From<Refused<T>> for Error {
    fn from(refused: Refused<T>) -> Self {
        refused.error
    }
}
