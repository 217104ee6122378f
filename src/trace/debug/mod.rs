//! Printing, assertions and checked mode, which all send messages to the host.
//!
//! | File | Job |
//! |---|---|
//! | `format` | Turns `format_args!` over symbols into a text with holes, and fills the holes. |
//! | `reports` | Sends the values for the holes from the kernel, and reads them on the host. |
//! | `check` | The checks of checked mode. |
//!
//! A work-item goes on after it has failed. So a failure changes no control flow, and cannot make a
//! work-item skip a barrier.

pub(super) mod check;
mod format;
mod reports;

use std::fmt;

pub(super) use reports::{Message, Messages};

use super::recorder;
use reports::Purpose;

/// Prints a line from each work-item that gets here, with the syntax of [`println!`].
///
/// The launch waits for the kernel, and then prints the lines in the order of the work-items.
///
/// ```
/// use devcopy::trace::{Traced, kernel_println};
///
/// Traced::<devcopy::Global<f32>>::new(|x| {
///     x.iter().enumerate().for_each(|(i, x)| kernel_println!("x[{i}] = {x:.2}"));
/// })?;
/// # Ok::<(), devcopy::Error>(())
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_println {
    () => {
        $crate::trace::kernel_println!("")
    };
    ($($message:tt)+) => {
        $crate::trace::__print_line(::core::format_args!($($message)+))
    };
}

/// Makes the launch fail unless a `Val<bool>` holds, with the syntax of [`assert!`].
///
/// The launch waits for the kernel, and returns the first failure as
/// [`Error::Assertion`](crate::Error::Assertion). The work-item goes on after a failure, so an
/// assertion does not protect an unchecked access.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_assert {
    ($condition:expr $(,)?) => {
        $crate::trace::kernel_assert!(
            $condition,
            "assertion failed: {}",
            ::core::stringify!($condition)
        )
    };
    ($condition:expr, $($message:tt)+) => {
        $crate::trace::when(
            !<$crate::trace::Val<::core::primitive::bool> as ::core::convert::From<_>>::from(
                $condition,
            ),
            || $crate::trace::__fail(::core::format_args!($($message)+)),
        )
    };
}

/// Like [`kernel_assert!`](crate::trace::kernel_assert), but only in checked mode, which
/// `DEVCOPY_CHECKED=1` turns on. Otherwise the assertion costs nothing.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_debug_assert {
    ($($assertion:tt)+) => {
        if $crate::trace::__is_checked() {
            $crate::trace::kernel_assert!($($assertion)+)
        }
    };
}

#[doc(inline)]
pub use {
    __kernel_assert as kernel_assert, __kernel_debug_assert as kernel_debug_assert,
    __kernel_println as kernel_println,
};

/// Records the printing of a line.
#[track_caller]
pub fn print_line(line: fmt::Arguments<'_>) {
    reports::send(Purpose::Print, line);
}

/// Records a failure of the launch.
#[track_caller]
pub fn fail(message: fmt::Arguments<'_>) {
    reports::send(Purpose::Fail(std::panic::Location::caller()), message);
}

/// Whether the current trace is in checked mode.
pub fn is_checked() -> bool {
    recorder::with(|recorder| recorder.is_checked)
}
