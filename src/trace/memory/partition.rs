//! The ways to divide a [`Slice`] among work-items, so that no two of them get the same element.

use super::element::Single;
use super::{Iter, Shareable, Slice, SliceMode, once, range};
use crate::trace::coverage::Bound;
use crate::trace::recorder::{self, Varies};
use crate::trace::{Element, IntoIndex, Val, val};

/// Gives element `i` to work-item `i`. This is what `iter` and `iter_mut` do, and it lets
/// [`Iter::zip`] take a slice.
impl<T: Element, M: Shareable> From<Slice<T, M>> for Iter<'_, M::Item<T>> {
    fn from(slice: Slice<T, M>) -> Self {
        Iter::over(vec![slice.len()], move |position| {
            slice.take_element(position[0])
        })
    }
}

impl<T: Element, M> Slice<T, M> {
    /// Gives all the elements to the first work-item, for work that it does alone.
    pub fn whole<'a>(self) -> Iter<'a, Slice<T, M::Part>>
    where
        M: Shareable,
    {
        once().map_once(move |()| self.take_part(val(0), 1, self.len()))
    }

    /// Gives each work-item two elements whose indices differ in the bits of `mask`, with the lower
    /// index first.
    ///
    /// Work-item `i` gets the `i`th such pair, if both elements exist. A `mask` of 0 counts as 1.
    /// If the slice is writable, `mask` must be the same throughout the launch, or the trace is an
    /// error.
    #[track_caller]
    pub fn pairs<'a>(self, mask: impl Into<Val<usize>>) -> Iter<'a, (M::Item<T>, M::Item<T>)>
    where
        M: Shareable,
    {
        let mask = mask.into();
        Self::require_launch_constant(mask, "the mask of `pairs`");
        let has_pair = |item: Val<usize>| {
            // This keeps the pair's number small enough for `pair_indices`.
            let is_small = item.lt(self.len());
            let [_, high] = pair_indices(item, mask);
            is_small & high.lt(self.len())
        };
        let bound = Bound::Items(count_lower_indices(self.len(), mask));
        range()
            .filter(has_pair)
            .within(bound)
            .map_once(move |item| {
                let [low, high] = pair_indices(item, mask);
                (self.take_element(low), self.take_element(high))
            })
    }

    /// This work-item's part: the `len` elements at `start + i * stride`.
    ///
    /// The caller must ensure that in the innermost block these elements exist, and that no other
    /// work-item takes any of them.
    pub(in crate::trace) fn take_part(
        &self,
        start: Val<usize>,
        stride: impl Into<Val<usize>>,
        len: Val<usize>,
    ) -> Slice<T, M::Part>
    where
        M: Shareable,
    {
        self.require_held_by_launch();
        self.part(start, stride, len, M::IS_EXCLUSIVE)
    }

    /// Like [`take_part`](Self::take_part), for one element.
    pub(in crate::trace) fn take_element(&self, index: Val<usize>) -> M::Item<T>
    where
        M: Shareable,
    {
        self.require_held_by_launch();
        M::item(Single(self.part(index, 1, val(1), M::IS_EXCLUSIVE)))
    }
}

impl<T, M: SliceMode> Slice<T, M> {
    /// The elements from `start` up to, but not including, `end`.
    ///
    /// Both bounds are clamped to the slice, and the result is empty unless `start < end`. If the
    /// slice is writable and not yet shared out, the bounds must be the same throughout the launch,
    /// or the trace is an error.
    #[track_caller]
    pub fn slice(self, start: impl IntoIndex, end: impl IntoIndex) -> Self {
        let end = self.clamp_bound(end);
        self.between(self.clamp_bound(start).narrow_min(end), end)
    }

    /// The elements before `middle`, and the rest. `middle` is a bound as [`slice`](Self::slice)
    /// takes one.
    #[track_caller]
    pub fn split_at(self, middle: impl IntoIndex) -> (Self, Self) {
        let middle = self.clamp_bound(middle);
        (
            self.between(val(0), middle),
            self.between(middle, self.len()),
        )
    }

    #[track_caller]
    fn clamp_bound(&self, bound: impl IntoIndex) -> Val<usize> {
        let bound = bound.into_bound();
        Self::require_launch_constant(bound, "a bound of a writable sub-slice");
        bound.narrow_min(self.len())
    }

    /// Checks that the slice, if it is writable, is no view of a table's entry. Only the work-items
    /// that took the entry have such a view, so the others would never do their share.
    pub(in crate::trace) fn require_held_by_launch(&self) {
        if M::IS_EXCLUSIVE && self.holder() != Varies::Never {
            recorder::fail(
                "a view in a table's entry is shared out among the whole launch: call `into_own` \
                 in an entry from `entries`, or `group.columns` in one from `group.entry`",
            );
        }
    }

    /// Checks a `number` that decides how the slice is divided, and that errors call `name`.
    ///
    /// If such a number differed between work-items, their parts of a writable slice could overlap.
    #[track_caller]
    pub(super) fn require_launch_constant(number: Val<usize>, name: &str) {
        if M::IS_EXCLUSIVE {
            let reason = format!(
                "{name} may differ between work-items: make it of constants, lengths and integers \
                 of the functor"
            );
            number.require_varies_at_most(Varies::Never, &reason);
        }
    }
}

/// The two indices of pair `number`, which differ in the bits of `mask`. The lower index is first.
///
/// The lower index is `number` with a 0 inserted at the highest bit of `mask`. So pairs with
/// different numbers below `2^63` have no index in common.
pub(in crate::trace) fn pair_indices(number: Val<usize>, mask: Val<usize>) -> [Val<usize>; 2] {
    let mask = mask.max(1);
    let highest_bit = 63 - mask.leading_zeros();
    let upper_bits = number & (val(usize::MAX) << highest_bit);
    // Adding the upper bits to themselves shifts them left by one.
    let low = number + upper_bits;
    [low, low ^ mask]
}

/// The number of pairs whose lower index, from [`pair_indices`], is below `len`.
fn count_lower_indices(len: Val<usize>, mask: Val<usize>) -> Val<usize> {
    // Runs of `run` lower indices alternate with runs of as many higher ones.
    let run = val(1_usize) << (63 - mask.max(1).leading_zeros());
    let in_last_two_runs = len & (2 * run - 1);
    (len - in_last_two_runs) / 2 + in_last_two_runs.min(run)
}
