//! The kernels of a round of the radix sort. A group has one work-item for each digit.

use super::rank::{self, MAX_PER_ITEM, SLOT_BITS};
use crate::error::Result;
use crate::layout::Scalar;
use crate::runtime::{Context, Global, GlobalOut};
use crate::trace::algorithms::tile::{Tile, has_only_gpus, round_down_to_odd};
use crate::trace::words::to_words;
use crate::trace::{Element, Number, Traced, Val, select, symbol, val, when};

/// The number of values that a byte can have.
pub(super) const DIGITS: usize = 256;

/// The keys, the position of the byte in bits, the number of tiles, and a row of counts for each
/// digit.
pub(super) type Count<'a, K> = (Global<'a, K>, u32, usize, GlobalOut<'a, usize>);

/// The keys and their output, the same for any values, the position of the byte in bits, the number
/// of tiles, and the running totals of the counts.
pub(super) type Place<'a, K, V> = (
    (Global<'a, K>, GlobalOut<'a, K>),
    (Option<Global<'a, V>>, Option<GlobalOut<'a, V>>),
    u32,
    usize,
    Global<'a, usize>,
);

/// The largest tile of `K`s for which `place` fits into group memory.
pub(super) fn tile<K>(context: &Context) -> Tile {
    /// What each work-item takes for its counters, its digit's range and the collectives.
    const FIXED_BYTES: usize = 62;
    /// CUDA allows no more in arrays of a fixed size.
    const MAX_GROUP_BYTES: usize = 48 << 10;
    let group_bytes = context.inner().limit(|info| info.group_memory);
    let for_keys = (group_bytes.min(MAX_GROUP_BYTES) / DIGITS).saturating_sub(FIXED_BYTES);
    let per_item = for_keys / (size_of::<K>() + size_of::<u32>());
    Tile {
        group_size: DIGITS,
        per_item: round_down_to_odd(per_item.min(MAX_PER_ITEM)),
        is_for_gpu: has_only_gpus(context),
    }
}

/// The byte at `shift` of a number whose unsigned order is the order of the keys.
fn digit<K: Number>(key: Val<K>, shift: Val<u32>) -> Val<u32> {
    let words = to_words(key);
    let top_word = words[words.len() - 1];
    let is_top_byte = shift.eq(8 * (size_of::<K>() as u32 - 1));
    let sign_bit = select(is_top_byte, val(0x80), val(0));
    let flipped_bits = match K::SCALAR {
        // A greater magnitude makes a negative float less.
        Scalar::F32 | Scalar::F64 => (top_word.cast::<i32>() >> 31).cast::<u32>() | sign_bit,
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => sign_bit,
        _ => val(0),
    };
    // The count of a shift is taken modulo 32.
    let word = select(shift.lt(32), words[0], top_word);
    ((word >> shift) ^ flipped_bits) & 0xff
}

/// Traces the kernel in which work-item `[tile, digit]` stores the count of that digit in that
/// tile.
pub(super) fn trace_count<K: Number>(tile: Tile) -> Result<Traced<Count<'static, K>>> {
    Traced::<Count<K>>::in_groups([1, DIGITS], |(keys, shift, tiles, counts), group| {
        let stripe = group.stripes(keys, tile.per_item);
        let keys: Vec<_> = (0..tile.per_item)
            .map(|k| stripe.get_or(k, symbol::zeros::<K>()))
            .collect();
        let histogram = group.share([val(0_u32)]).barrier(group).atomics(group);
        let stripe_len = stripe.len().cast::<u32>();
        for (k, &key) in keys.iter().enumerate() {
            when(stripe_len.gt(k as u32), || {
                _ = histogram.fetch_add(digit(key, shift), 1)
            });
        }
        let count = histogram.barrier(group).get(group.local());
        counts
            .grid(tiles)
            .cells()
            .for_each(|cell| cell.set(count.cast::<usize>()));
    })
}

/// Traces the kernel in which each group moves the keys of one tile to their places.
pub(super) fn trace_place<K: Number, V: Element>(
    tile: Tile,
    has_values: bool,
) -> Result<Traced<Place<'static, K, V>>> {
    let per_item = tile.per_item;
    Traced::<Place<K, V>>::in_groups([DIGITS], |(keys, values, shift, tiles, ends), group| {
        let (from, to) = keys;
        let (from_values, to_values) = values;

        // Each work-item finds its digit's range in the output, and in the sorted tile.
        let bin = group.local() * tiles + group.index();
        let start = ends.get_or(bin - 1, 0);
        let count = (ends.get(bin) - start).cast::<u32>();
        let stripe = group.stripes(from, per_item);
        let keys = group
            .share_with(per_item, |k| stripe.get_or(k, symbol::zeros::<K>()))
            .barrier(group);
        let (first_place, _) = group.exclusive_scan(val(0), count, |a, b| a + b);
        let ranges = group
            .share([(start, (first_place << SLOT_BITS) | count)])
            .barrier(group);

        // Only the digit and the slot of each key are sorted. A missing key goes last.
        let filled = tile.filled(group, from.len());
        let tags = (0..per_item).map(|k| {
            let slot = (group.local() * per_item + k).cast::<u32>();
            let digit = select(slot.lt(filled), digit(keys.get(slot), shift), val(0xff));
            (digit << SLOT_BITS) | slot
        });
        let tags = tags.collect();
        let sorted = rank::sort_by_digit(group, tags);

        let low_half = |word: Val<u32>| word & ((1 << SLOT_BITS) - 1);
        for k in 0..per_item {
            let place = group.local() + k * DIGITS;
            let tag = sorted.get(place);
            let (start, range) = ranges.get((tag >> SLOT_BITS) & 0xff);
            let offset = place.cast::<u32>() - (range >> SLOT_BITS);
            let index = start + offset.cast::<usize>();
            let slot = low_half(tag);
            let key = keys.get(slot);
            // This leaves out the missing keys. It would also keep the writes apart if the keys had
            // changed since they were counted.
            when(offset.lt(low_half(range)), || {
                // SAFETY: the index lies in the range of this tile and digit, in which each place
                // has an offset of its own. The ranges are consecutive running totals of the
                // counts, from scratch memory that only this call writes, so they do not overlap.
                // The counts add up to the number of keys, which is the length of each output.
                unsafe { to.set_unchecked(index, key) };
                if has_values {
                    let value = from_values.get(tile.start(group) + slot.cast::<usize>());
                    // SAFETY: the same holds for the values.
                    unsafe { to_values.set_unchecked(index, value) };
                }
            });
        }
    })
}
