//! The checks of checked mode. Outside that mode they record nothing.
//!
//! A check blames its caller, through `#[track_caller]`. If that caller is this crate's own code,
//! such as an algorithm that reads past the end on purpose, there is no check.

use std::fmt;
use std::panic::Location;

use super::is_checked;
use super::reports::{Purpose, send};
use crate::trace::control::record_if;
use crate::trace::{Val, recorder};

/// Whether the operation that the caller records is to be checked.
#[track_caller]
pub(in crate::trace) fn is_wanted() -> bool {
    recorder::locate();
    !recorder::is_own_code() && is_checked()
}

/// Reports `message` wherever the condition that `holds` records is false.
#[track_caller]
pub(in crate::trace) fn that(holds: impl FnOnce() -> Val<bool>, message: fmt::Arguments<'_>) {
    if is_wanted() {
        let holds = holds();
        if !holds.is_always_true() {
            let purpose = Purpose::Fail(Location::caller());
            record_if(!holds, || send(purpose, message));
        }
    }
}

/// Reports `index` unless it is below `len`.
#[track_caller]
pub(in crate::trace) fn index(index: Val<usize>, len: impl Into<Val<usize>>) {
    let len = len.into();
    let is_in_range = || match len.constant_bits() {
        Some(len) => index.is_below(len as usize),
        None => index.lt(len),
    };
    that(
        is_in_range,
        format_args!("index {index} is out of range for length {len}"),
    );
}
