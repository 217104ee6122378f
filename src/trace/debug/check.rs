//! The checks of checked mode. Outside that mode they record nothing.
//!
//! A check blames its caller, through `#[track_caller]`. If that caller is this crate's own code,
//! such as an algorithm that reads past the end on purpose, there is no check.

use std::fmt;
use std::panic::Location;

use super::is_checked;
use super::reports::{Purpose, send};
use crate::trace::control::record_if;
use crate::trace::coverage::{Bound, note_iteration};
use crate::trace::{Val, recorder, val};

/// Whether the operation that the caller records is to be checked.
#[track_caller]
pub(in crate::trace) fn is_wanted() -> bool {
    recorder::locate();
    !recorder::is_own_code() && is_checked()
}

/// Reports `index` unless it is below `len`.
#[track_caller]
pub(in crate::trace) fn index(index: Val<usize>, len: impl Into<Val<usize>>) {
    let len = len.into();
    index_below(index, len, len);
}

/// Reports `index`, and the length `len`, unless the index is below `limit`.
#[track_caller]
pub(in crate::trace) fn index_below(index: Val<usize>, limit: Val<usize>, len: Val<usize>) {
    if is_wanted() {
        report_unless(
            is_below(index, limit),
            format_args!("index {index} is out of range for length {len}"),
        );
    }
}

/// Reports `position` unless each of its indices is below its extent.
#[track_caller]
pub(in crate::trace) fn position(position: &[Val<usize>], extents: &[Val<usize>]) {
    if is_wanted() {
        report_unless(
            all(position, extents, is_below),
            format_args!("index {position:?} is out of range for extents {extents:?}"),
        );
    }
}

/// Reports a zip of two views unless they have the same extents. Views of different ranks need
/// only have equally many items.
#[track_caller]
pub(in crate::trace) fn zip(left: &[Val<usize>], right: &[Val<usize>]) {
    if !is_wanted() {
        return;
    }
    // The worked-out range is that of the shorter view, which may be empty.
    note_iteration(&[Bound::Items(val(1))]);
    let count = |extents: &[Val<usize>]| extents.iter().fold(val(1), |all, &one| all * one);
    let are_equal = if left.len() == right.len() {
        all(left, right, |left, right| left.eq(right))
    } else {
        count(left).eq(count(right))
    };
    if let ([left], [right]) = (left, right) {
        report_unless(
            are_equal,
            format_args!("zip of unequal lengths {left} and {right}"),
        );
    } else {
        report_unless(
            are_equal,
            format_args!("zip of unequal extents {left:?} and {right:?}"),
        );
    }
}

/// Like `lt`, but the constant `true` if the trace can prove it.
fn is_below(index: Val<usize>, len: Val<usize>) -> Val<bool> {
    match len.constant_bits() {
        Some(len) => index.is_below(len as usize),
        None => index.lt(len),
    }
}

fn all(
    left: &[Val<usize>],
    right: &[Val<usize>],
    holds: impl Fn(Val<usize>, Val<usize>) -> Val<bool>,
) -> Val<bool> {
    let pairs = left.iter().zip(right);
    pairs.fold(val(true), |all, (&left, &right)| all & holds(left, right))
}

#[track_caller]
fn report_unless(holds: Val<bool>, message: fmt::Arguments<'_>) {
    if !holds.is_always_true() {
        let purpose = Purpose::Fail(Location::caller());
        record_if(!holds, || send(purpose, message));
    }
}
