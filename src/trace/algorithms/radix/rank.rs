//! Sorts the *tags* of a tile by their digits, in group memory. A tag is a digit above a slot.
//!
//! There is one stable counting sort for each half of the digit. Each work-item counts the 16
//! values of that half among its own block of tags. A scan of all those counters, ordered by value
//! and then by work-item, tells each work-item where its tags of each value go.

use crate::trace::{Group, Reader, Val, val};

/// The number of bits below the digit of a tag. It is also the width of a counter in group memory.
pub(super) const SLOT_BITS: u32 = 16;

/// A work-item keeps its 16 counters in one `u64`, so each has four bits.
pub(super) const MAX_PER_ITEM: usize = 15;

/// In group memory, word `j` of a work-item has its counters for the values `j` and `j + 8`.
const WORDS: usize = 8;

/// One more word makes the count odd, which keeps neighbouring work-items in different banks.
const PADDED_WORDS: usize = WORDS + 1;

/// Returns all the group's tags in order, given each work-item's block of them.
pub(super) fn sort_by_digit(group: &mut Group, mut tags: Vec<Val<u32>>) -> Reader<Val<u32>> {
    let per_item = tags.len();
    let mut sorted = group.share_with(per_item, |k| tags[k]).barrier(group);
    let mut table: Option<Reader<_>> = None;
    for lowest_bit in [SLOT_BITS, SLOT_BITS + 4] {
        // The position of a tag's counter within the `u64`.
        let counter_of = |tag: Val<u32>| (tag >> (lowest_bit - 2)) & 0b11_1100;
        let mut counters = val(0_u64);
        let mut earlier_equals = Vec::new();
        for &tag in &tags {
            earlier_equals.push((counters >> counter_of(tag)).cast::<u32>() & 0xf);
            counters += val(1_u64) << counter_of(tag);
        }

        let counter = |value: usize| (counters >> (4 * value as u32)).cast::<u32>() & 0xf;
        let word = |j| match j {
            WORDS => val(0),
            _ => counter(j) | (counter(j + WORDS) << SLOT_BITS),
        };
        let counts = match table {
            None => group.share_with(PADDED_WORDS, word),
            Some(table) => {
                let own = table.stripes(group);
                (0..PADDED_WORDS).for_each(|j| own.set(j, word(j)));
                own
            }
        };
        let counts = counts.barrier(group);
        let starts = scan_counters(group, counts).stripes(group);

        let places = sorted.atomics(group);
        for (&tag, earlier_equals) in std::iter::zip(&tags, earlier_equals) {
            let value = counter_of(tag) >> 2;
            let start = starts.get(value & 7) >> ((value & 8) << 1);
            places.store((start & 0xffff) + earlier_equals, tag);
        }
        sorted = places.barrier(group);
        table = Some(starts.barrier(group));
        tags = (0..per_item)
            .map(|k| sorted.get(group.local() * per_item + k))
            .collect();
    }
    sorted
}

/// Replaces each counter with the sum of the counters before it. All the low halves of the words
/// come before the high halves.
fn scan_counters(group: &mut Group, counts: Reader<Val<u32>>) -> Reader<Val<u32>> {
    let run = counts.blocks(group);
    let words: Vec<_> = (0..PADDED_WORDS).map(|j| run.get(j)).collect();
    let in_run = words.iter().fold(val(0), |sum, &word| sum + word);
    let (before_run, total) = group.exclusive_scan(val(0), in_run, |a, b| a + b);
    let mut sum = before_run + (total << SLOT_BITS);
    for (j, word) in words.into_iter().enumerate() {
        run.set(j, sum);
        sum += word;
    }
    run.barrier(group)
}
