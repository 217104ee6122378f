//! [`Iter`], which runs a closure in each work-item that has an item, and the work-items' indices.

use std::fmt;

use super::position;
use crate::trace::control::{record_if, record_if_else};
use crate::trace::coverage::{self, Bound};
use crate::trace::debug::check;
use crate::trace::recorder::{self, Varies};
use crate::trace::{IntoIndex, Val, Value, val};

/// A parallel iterator, with at most one item for each work-item. It stands in for CUDA's
/// `i = blockIdx.x * blockDim.x + threadIdx.x` and `if (i < n)`.
///
/// ```
/// use devcopy::{Global, GlobalMut, trace::Traced};
///
/// // Work-item `i` runs the body if both views have an element `i`.
/// let traced = Traced::<(Global<f32>, GlobalMut<f32>)>::new(|(x, y)| {
///     let roots = x.iter().map(|x| x.sqrt());
///     y.iter_mut().zip(roots).for_each(|(mut y, root)| *y += root);
/// })?;
/// assert!(traced.to_string().contains("sqrt("));
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A work-item outside the launch's range has no item. So a short range leaves the end of a buffer
/// alone, and a long range has work-items that do nothing.
///
/// The manual has more under [kernels in Rust](crate::manual::kernels_in_rust).
#[must_use = "nothing happens until `for_each`"]
pub struct Iter<'a, I> {
    /// Whether the work-item has an item, if it also lies within each [`Bound::Axes`].
    has_item: Val<bool>,
    /// Every work-item that has an item lies within these bounds.
    bounds: Vec<Bound>,
    /// The extents of the view that is iterated, which checked mode compares in a zip. They are
    /// `None` without a view, and after `take`.
    extents: Option<Vec<Val<usize>>>,
    make_item: MakeItem<'a, I>,
}

/// Records the code that gets the item, in a block that only work-items with an item enter.
///
/// The argument is the work-item's position within the iterator's [`Bound::Axes`], or else its
/// index in the range.
type MakeItem<'a, I> = Box<dyn FnOnce(&[Val<usize>]) -> I + 'a>;

/// Gives each work-item of the range its index. With several dimensions, the first axis is the
/// fastest.
pub fn range<'a>() -> Iter<'a, Val<usize>> {
    Iter::new(Val::named("in_range()", Varies::ByItem), work_item_index)
}

/// Gives an item to the first work-item alone.
pub fn once<'a>() -> Iter<'a, ()> {
    range().take(1).map_once(drop)
}

/// This work-item's position along axis 0, 1 or 2. Any other axis makes the trace an error.
///
/// If the groups have a fixed size, the position may lie outside the range.
#[track_caller]
pub fn global_id(axis: usize) -> Val<usize> {
    if axis < 3 {
        recorder::with(|recorder| {
            recorder.needs.dimensions = recorder.needs.dimensions.max(axis + 1);
            recorder.coverage.asked_axes = recorder.coverage.asked_axes.max(axis + 1);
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
            bounds: Vec::new(),
            extents: None,
            make_item: Box::new(|_| make_item()),
        }
    }

    /// Gives each position within `extents` to one work-item, which `make_item` is told.
    pub(super) fn over(
        extents: Vec<Val<usize>>,
        make_item: impl FnOnce(&[Val<usize>]) -> I + 'a,
    ) -> Self {
        let iter = match extents[..] {
            [] => once().map_once(|()| make_item(&[])),
            [len] => range().take(len).map_once(|index| make_item(&[index])),
            _ => {
                let rank = extents.len();
                Self {
                    has_item: val(true),
                    bounds: vec![Bound::Axes(extents.clone())],
                    extents: None,
                    // The position is longer only if a zip has failed the trace.
                    make_item: Box::new(move |position| make_item(&position[..rank])),
                }
            }
        };
        iter.with_extents(extents)
    }

    /// Notes that there is one item for each position within `extents`.
    pub(in crate::trace) fn with_extents(mut self, extents: Vec<Val<usize>>) -> Self {
        self.extents = Some(extents);
        self
    }

    /// Notes that `bound`, which is no [`Bound::Axes`], holds for every work-item with an item.
    pub(in crate::trace) fn within(mut self, bound: Bound) -> Self {
        self.bounds.push(bound);
        self
    }

    /// Like [`map`](Self::map), for this crate's own closures, which may be `FnOnce`.
    pub(super) fn map_once<J: 'a>(self, change: impl FnOnce(I) -> J + 'a) -> Iter<'a, J> {
        self.map_at(|_, item| change(item))
    }

    /// Like [`map_once`](Self::map_once), and gives `change` the argument of [`MakeItem`].
    fn map_at<J: 'a>(self, change: impl FnOnce(&[Val<usize>], I) -> J + 'a) -> Iter<'a, J> {
        Iter {
            has_item: self.has_item,
            bounds: self.bounds,
            extents: self.extents,
            make_item: Box::new(|position| change(position, (self.make_item)(position))),
        }
    }

    /// Keeps the items of the work-items whose index in the range is below `count`.
    ///
    /// With `range().take(count)`, a kernel that zips no view can still work out its range.
    pub fn take(mut self, count: impl IntoIndex) -> Self {
        let count = count.into_bound();
        self.has_item = both(self.has_item, work_item_index().lt(count));
        self.extents = None;
        self.within(Bound::Items(count))
    }

    /// Applies `change` to each item.
    pub fn map<J: 'a>(self, change: impl Fn(I) -> J + 'a) -> Iter<'a, J> {
        self.map_once(change)
    }

    /// Pairs the items of two iterators. Only the work-items that have both items get a pair.
    #[track_caller]
    pub fn zip<J: 'a>(self, other: impl Into<Iter<'a, J>>) -> Iter<'a, (I, J)> {
        let other = other.into();
        if let (Some(left), Some(right)) = (&self.extents, &other.extents) {
            check::zip(left, right);
        }
        let mut bounds = self.bounds;
        bounds.extend(other.bounds);
        Iter {
            has_item: both(self.has_item, other.has_item),
            bounds,
            extents: self.extents.or(other.extents),
            make_item: Box::new(|position| {
                ((self.make_item)(position), (other.make_item)(position))
            }),
        }
    }

    /// Pairs each item with the work-item's index, as [`range`] counts it.
    pub fn enumerate(self) -> Iter<'a, (Val<usize>, I)> {
        self.map_once(|item| (work_item_index(), item))
    }

    /// Pairs each item with the work-item's position in the range, as `[x, y]` or `[x, y, z]`.
    pub fn enumerate_axes<const N: usize>(self) -> Iter<'a, ([Val<usize>; N], I)> {
        self.map_once(|item| (std::array::from_fn(global_id), item))
    }

    /// Pairs each item with its position among the cells, rows or tiles of an
    /// [`NdSlice`](super::NdSlice), in the order of the view's axes.
    ///
    /// The trace is an error unless the position has `N` indices.
    pub fn enumerate_nd<const N: usize>(self) -> Iter<'a, ([Val<usize>; N], I)> {
        self.map_at(|position, item| {
            let position = position.try_into().unwrap_or_else(|_| {
                let rank = position.len();
                recorder::fail(format!(
                    "`enumerate_nd` has {rank} indices to give, not {N}"
                ));
                [val(0); N]
            });
            (position, item)
        })
    }

    /// Returns whether this work-item has an item, and the closure that records how to get it.
    #[track_caller]
    fn start(self) -> (Val<bool>, impl FnOnce() -> I) {
        recorder::locate();
        coverage::note_iteration(&self.bounds);
        let (is_within, position) =
            position::locate(&self.bounds).unwrap_or_else(|| (val(true), vec![work_item_index()]));
        let make_item = move || (self.make_item)(&position);
        (both(is_within, self.has_item), make_item)
    }

    /// Runs `body` in each work-item that has an item.
    #[track_caller]
    pub fn for_each(self, body: impl Fn(I)) {
        let (has_item, make_item) = self.start();
        record_if(has_item, || body(make_item()));
    }

    /// Returns this work-item's item, or `fallback` if it has none.
    ///
    /// Unlike the body of [`for_each`](Self::for_each), the code that uses the result runs in every
    /// work-item, so it may wait at a barrier.
    #[track_caller]
    pub fn unwrap_or(self, fallback: impl Into<I>) -> I
    where
        I: Value,
    {
        let fallback = fallback.into();
        let (has_item, make_item) = self.start();
        record_if_else(has_item, make_item, || fallback)
    }
}

/// Like `&`, but records nothing for the constant `true`.
fn both(left: Val<bool>, right: Val<bool>) -> Val<bool> {
    match (left.is_always_true(), right.is_always_true()) {
        (true, _) => right,
        (_, true) => left,
        _ => left & right,
    }
}

impl<I> fmt::Debug for Iter<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").finish_non_exhaustive()
    }
}
