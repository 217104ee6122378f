//! Follows where in the user's Rust the trace has got to, so that an error can say.
//!
//! A public operation has `#[track_caller]`, and so has each function between the operation and
//! its first call of [`with`](super::with). That call notes the place.

use std::panic::Location;

/// Whether the caller is in this module's parent, `trace`.
#[track_caller]
pub(in crate::trace) fn is_own_code() -> bool {
    let folder = &file!()[..file!().len() - "recorder/place.rs".len()];
    Location::caller().file().starts_with(folder)
}

/// The caller's place, if that is in the user's code.
#[track_caller]
pub(super) fn of_user() -> Option<&'static Location<'static>> {
    let caller = Location::caller();
    // The standard library is the caller of an operation that is passed as a closure.
    let is_standard = caller.file().contains("library/core/src/");
    (!is_own_code() && !is_standard).then_some(caller)
}

/// Notes the caller's place, for an operation that reaches the recorder only through closures.
#[track_caller]
pub(in crate::trace) fn locate() {
    super::with(|_| ());
}
