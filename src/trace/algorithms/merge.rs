//! Merges two sorted runs in parallel, by the *merge path*.
//!
//! Whoever is to produce a piece of the merged run first searches for its *split*: how many of the
//! elements before the piece come from the left run. The pieces are then independent.
//!
//! If the comparison is no strict weak order, the splits of neighbouring pieces may not agree, and
//! elements would be lost or repeated. So they are compared, and such runs are left unmerged.

use crate::trace::{Group, Integer, Reader, Val, Value, branch, select, val, when, while_loop};

/// Two neighbouring sorted runs, `start..middle` and `middle..end`.
#[derive(Clone, Copy)]
pub(super) struct Runs<I> {
    pub start: Val<I>,
    pub middle: Val<I>,
    pub end: Val<I>,
}

impl<I: Integer> Runs<I> {
    /// The runs of `run_len` elements from `start` on, cut off after `len` elements in all.
    pub fn new(start: Val<I>, run_len: Val<I>, len: Val<I>) -> Self {
        Self {
            start: start.min(len),
            middle: (start + run_len).min(len),
            end: (start + run_len + run_len).min(len),
        }
    }

    /// The index of the first element of the left run that the merge puts at `position` or later.
    ///
    /// `is_less` compares the elements at two indices. Of equal elements the left run's go first.
    pub fn split(self, position: Val<I>, is_less: impl Fn(Val<I>, Val<I>) -> Val<bool>) -> Val<I> {
        let one = val(1_u8).cast::<I>();
        let right_len = self.end - self.middle;
        let least = position.max(self.start + right_len) - right_len;
        let halve = |(low, high): (Val<I>, Val<I>)| {
            let left = (low + high) >> 1;
            let goes_later = is_less(self.right_of(position, left) - one, left);
            select(goes_later, (low, left), (left + one, high))
        };
        let bounds = (least, position.min(self.middle));
        while_loop(bounds, |(low, high)| low.lt(high), halve).0
    }

    /// The split of the right run at `position`, given the split of the `left` run.
    pub fn right_of(self, position: Val<I>, left: Val<I>) -> Val<I> {
        self.middle + position - left
    }
}

/// Merges runs in group memory. Each work-item produces its own block of `per_item` slots, and
/// `runs` are the runs that hold that block. Their start is a multiple of `per_item`.
pub(super) fn merge_in_group<V: Value>(
    group: &mut Group,
    values: Reader<V>,
    per_item: usize,
    runs: Runs<u32>,
    is_less: impl Fn(V, V) -> Val<bool>,
) -> Reader<V> {
    let block_start = (group.local() * per_item).cast::<u32>();
    let position = block_start.min(runs.end);
    let mut left = runs.split(position, |a, b| is_less(values.get(a), values.get(b)));
    let mut right = runs.right_of(position, left);
    let splits = group.share([left]);

    let mut left_value = values.get(left);
    let mut right_value = values.get(right);
    let mut merged = Vec::new();
    for _ in 0..per_item {
        let [has_left, has_right] = [left.lt(runs.middle), right.lt(runs.end)];
        let is_right_first = || is_less(right_value, left_value);
        let takes_right = branch(has_left & has_right, is_right_first, || has_right);
        merged.push(select(takes_right, right_value, left_value));
        let next = select(takes_right, right, left) + 1;
        let next_value = values.get_or(next, left_value);
        (left, left_value, right, right_value) = select(
            takes_right,
            (left, left_value, next, next_value),
            (next, next_value, right, right_value),
        );
    }

    let next_split = splits.barrier(group).get_or(group.local() + 1, left);
    let is_last_block = (block_start + per_item as u32).ge(runs.end);
    let splits_agree = group.all(is_last_block | left.eq(next_split));
    let block = values.blocks(group);
    when(splits_agree, || {
        for (k, &value) in merged.iter().enumerate() {
            block.set(k, value);
        }
    });
    block.barrier(group)
}
