//! [`Iter`], which runs a closure in each work-item that has an item, and the work-items' indices.

use std::fmt;

use crate::trace::control::{record_if, record_if_else};
use crate::trace::recorder::{self, Varies};
use crate::trace::{Val, Value};

/// A parallel iterator, with at most one item for each work-item. All items are processed at once.
///
/// A work-item outside the launch's range has no item. So a short range leaves the end of a buffer
/// alone, and a long range has work-items that do nothing.
#[must_use = "nothing happens until `for_each`"]
pub struct Iter<'a, I> {
    has_item: Val<bool>,
    /// Records the code that gets the item. It may run only in a block that `has_item` guards.
    make_item: Box<dyn FnOnce() -> I + 'a>,
}

/// Gives each work-item of the range its index. With several dimensions, the first axis is the
/// fastest.
pub fn range<'a>() -> Iter<'a, Val<usize>> {
    Iter::new(Val::named("in_range()", Varies::ByItem), work_item_index)
}

/// Gives an item to the first work-item alone.
pub fn once<'a>() -> Iter<'a, ()> {
    range().filter(|index| index.eq(0)).map_once(drop)
}

/// This work-item's position along axis 0, 1 or 2. Any other axis makes the trace an error.
///
/// If the groups have a fixed size, the position may lie outside the range.
pub fn global_id(axis: usize) -> Val<usize> {
    if axis < 3 {
        recorder::with(|recorder| {
            recorder.needs.dimensions = recorder.needs.dimensions.max(axis + 1);
        });
    } else {
        recorder::fail(format!(
            "there is no axis {axis}: a range has the axes 0, 1 and 2"
        ));
    }
    Val::named(&format!("global_id({axis})"), Varies::ByItem)
}

/// This work-item's index in the range. No two work-items have the same index, except that an index
/// which would overflow is `usize::MAX`, and so is past the end of every view.
fn work_item_index() -> Val<usize> {
    Val::named("@item@", Varies::ByItem)
}

impl<'a> Iter<'a, Val<usize>> {
    /// Keeps the work-items whose index satisfies `predicate`.
    pub(super) fn filter(self, predicate: impl FnOnce(Val<usize>) -> Val<bool>) -> Self {
        Self {
            has_item: self.has_item & predicate(work_item_index()),
            ..self
        }
    }
}

impl<'a, I: 'a> Iter<'a, I> {
    pub(in crate::trace) fn new(has_item: Val<bool>, make_item: impl FnOnce() -> I + 'a) -> Self {
        Self {
            has_item,
            make_item: Box::new(make_item),
        }
    }

    /// Like [`map`](Self::map), for this crate's own closures, which may be `FnOnce`.
    pub(super) fn map_once<J: 'a>(self, change: impl FnOnce(I) -> J + 'a) -> Iter<'a, J> {
        Iter::new(self.has_item, || change((self.make_item)()))
    }

    /// Applies `change` to each item.
    pub fn map<J: 'a>(self, change: impl Fn(I) -> J + 'a) -> Iter<'a, J> {
        self.map_once(change)
    }

    /// Pairs the items of two iterators. Only the work-items that have both items get a pair.
    pub fn zip<J: 'a>(self, other: impl Into<Iter<'a, J>>) -> Iter<'a, (I, J)> {
        let other = other.into();
        Iter::new(self.has_item & other.has_item, || {
            ((self.make_item)(), (other.make_item)())
        })
    }

    /// Pairs each item with the work-item's index, as [`range`] counts it.
    pub fn enumerate(self) -> Iter<'a, (Val<usize>, I)> {
        self.map_once(|item| (work_item_index(), item))
    }

    /// Pairs each item with the work-item's position in the range, as `[x, y]` or `[x, y, z]`.
    pub fn enumerate_axes<const N: usize>(self) -> Iter<'a, ([Val<usize>; N], I)> {
        self.map_once(|item| (std::array::from_fn(global_id), item))
    }

    /// Runs `body` in each work-item that has an item.
    pub fn for_each(self, body: impl Fn(I)) {
        record_if(self.has_item, || body((self.make_item)()));
    }

    /// Returns this work-item's item, or `fallback` if it has none.
    ///
    /// Unlike the body of [`for_each`](Self::for_each), the code that uses the result runs in every
    /// work-item, so it may wait at a barrier.
    pub fn unwrap_or(self, fallback: impl Into<I>) -> I
    where
        I: Value,
    {
        let fallback = fallback.into();
        record_if_else(self.has_item, self.make_item, || fallback)
    }
}

impl<I> fmt::Debug for Iter<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").finish_non_exhaustive()
    }
}
