use crate::trace::control::{branch_once, when_once};
use crate::trace::recorder::{self, Varies};
use crate::trace::{Val, Value};

/// At most one item for each work-item. All the work-items take theirs at once.
///
/// A work-item outside the launch's range has none. So a short range leaves the end of a buffer
/// alone, and a long one has work-items that do nothing.
#[must_use = "nothing happens until `for_each`"]
pub struct Iter<'a, I> {
    has_item: Val<bool>,
    /// Runs only in a block that `has_item` guards.
    item: Box<dyn FnOnce() -> I + 'a>,
}

/// Hands each work-item of the range its index. With several dimensions, the first axis is the
/// fastest.
pub fn range<'a>() -> Iter<'a, Val<usize>> {
    Iter::new(Val::builtin("in_range()", Varies::ByItem), item)
}

/// An item for the first work-item alone.
pub fn once<'a>() -> Iter<'a, ()> {
    range().filter(|item| item.eq(0)).then(drop)
}

/// This work-item's place along axis 0, 1 or 2. With fixed groups it may lie outside the range.
pub fn global_id(axis: usize) -> Val<usize> {
    recorder::with(|recorder| match axis {
        0..3 => recorder.dimensions = recorder.dimensions.max(axis + 1),
        _ => recorder.fail(format!(
            "there is no axis {axis}: a range has the axes 0, 1 and 2"
        )),
    });
    Val::builtin(&format!("global_id({axis})"), Varies::ByItem)
}

/// It is different for each work-item of the range, until it saturates.
fn item() -> Val<usize> {
    Val::builtin("@item@", Varies::ByItem)
}

impl<'a> Iter<'a, Val<usize>> {
    /// Keeps the work-items whose index passes `test`.
    pub(super) fn filter(self, test: impl FnOnce(Val<usize>) -> Val<bool>) -> Self {
        Self {
            has_item: self.has_item & test(item()),
            ..self
        }
    }
}

impl<'a, I: 'a> Iter<'a, I> {
    pub(in crate::trace) fn new(has_item: Val<bool>, item: impl FnOnce() -> I + 'a) -> Self {
        Self {
            has_item,
            item: Box::new(item),
        }
    }

    pub(super) fn then<J: 'a>(self, next: impl FnOnce(I) -> J + 'a) -> Iter<'a, J> {
        Iter::new(self.has_item, || next((self.item)()))
    }

    /// Changes each item.
    pub fn map<J: 'a>(self, change: impl Fn(I) -> J + 'a) -> Iter<'a, J> {
        self.then(change)
    }

    /// Both items, for the work-items that have both. So it is as long as the shorter.
    pub fn zip<J: 'a>(self, other: impl Into<Iter<'a, J>>) -> Iter<'a, (I, J)> {
        let other = other.into();
        Iter::new(self.has_item & other.has_item, || {
            ((self.item)(), (other.item)())
        })
    }

    /// Adds the work-item's index, as [`range`] counts it.
    pub fn enumerate(self) -> Iter<'a, (Val<usize>, I)> {
        self.then(|own| (item(), own))
    }

    /// Adds the work-item's place in the range, as `[x, y]` or `[x, y, z]`.
    pub fn enumerate_axes<const N: usize>(self) -> Iter<'a, ([Val<usize>; N], I)> {
        self.then(|own| (std::array::from_fn(global_id), own))
    }

    /// Runs `body` in each work-item that has an item.
    pub fn for_each(self, body: impl Fn(I)) {
        when_once(self.has_item, || body((self.item)()));
    }

    /// This work-item's item, or `fallback`. With it, work-items past the end go on to reach a
    /// barrier.
    pub fn unwrap_or(self, fallback: impl Into<I>) -> I
    where
        I: Value,
    {
        let fallback = fallback.into();
        branch_once(self.has_item, self.item, || fallback)
    }
}
