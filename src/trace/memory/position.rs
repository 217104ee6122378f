//! Gives each work-item a position within the extents of the views that an iteration zips.
//!
//! The last axis of the views lies along the range's `x`, and the axis before it along `y`. All
//! earlier axes are counted through along `z`, in row-major order.

use super::global_id;
use crate::trace::coverage::Bound;
use crate::trace::recorder::{self, Varies};
use crate::trace::{Val, val};

/// Returns whether this work-item has a position within all the [`Bound::Axes`] among `bounds`, and
/// that position. No two work-items have the same position. Without such bounds, returns `None`.
pub(super) fn locate(bounds: &[Bound]) -> Option<(Val<bool>, Vec<Val<usize>>)> {
    let shapes = bounds.iter().filter_map(|bound| match bound {
        Bound::Axes(extents) => Some(extents),
        _ => None,
    });
    let rank = shapes.clone().map(Vec::len).max()?;
    if shapes.clone().any(|shape| shape.len() != rank) {
        recorder::fail("the zipped views differ in rank: `broadcast` the one of lower rank");
    }

    // Zipped views must agree on the position, so `z` is split by the extents that they all have.
    let common_extent = |axis| {
        let extents = shapes.clone().filter_map(|shape| shape.get(axis).copied());
        extents.reduce(Val::min).unwrap_or(val(0))
    };
    let mut position = Vec::new();
    let mut in_range = "(in_range() && global_id(2) == 0)";
    if rank > 2 {
        let leading: Vec<_> = (0..rank - 2).map(common_extent).collect();
        for extent in &leading[1..] {
            let reason = "the extents of a view of rank 4 or more may differ between work-items";
            extent.require_varies_at_most(Varies::Never, reason);
        }
        position = unflatten(global_id(2), &leading);
        in_range = "in_range()";
    }
    position.extend([global_id(1), global_id(0)]);

    let in_range = Val::named(in_range, Varies::ByItem);
    let exists = shapes.fold(in_range, |exists, shape| {
        exists & is_within(&position, shape)
    });
    Some((exists, position))
}

/// The position that is `number` in row-major order. Different numbers have different positions,
/// unless an extent is 0.
pub(super) fn unflatten(mut number: Val<usize>, extents: &[Val<usize>]) -> Vec<Val<usize>> {
    let mut position = vec![number; extents.len()];
    for axis in (1..extents.len()).rev() {
        position[axis] = number % extents[axis];
        number /= extents[axis];
        position[0] = number;
    }
    position
}

/// Whether each index of `position` is below its extent.
pub(super) fn is_within(position: &[Val<usize>], extents: &[Val<usize>]) -> Val<bool> {
    let checks = position.iter().zip(extents).rev();
    let checks = checks.map(|(index, &extent)| index.lt(extent));
    checks
        .reduce(|left, right| left & right)
        .unwrap_or(val(true))
}
