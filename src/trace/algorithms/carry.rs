//! Gives each group of a scan the total of all the tiles before its own.
//!
//! Most devices do not let a group wait for another. There, earlier passes reduce each tile and
//! scan the totals, so the input is read twice.
//!
//! Where a group may wait for earlier groups, one pass is enough. Each group publishes one *link*,
//! and *looks back* at the links of others. The tiles form blocks of as many tiles as a group has
//! work-items:
//!
//! - The link of a block's last tile is the total of all the tiles up to the end of that block.
//! - The link of any other tile is that tile's own total, which it publishes before it waits.
//!
//! So a group needs the last link of the block before, and the earlier links of its own block. Each
//! work-item waits for one of those. Only one tile in each block makes a chain of waits longer, and
//! every run groups the operands in the same way, so a scan of floats is exactly repeatable.
//!
//! A link is a row of 64-bit words that start as zeros. Each word gets 32 bits of the total, and a
//! flag. So relaxed atomics are enough: a word that has its flag also has its bits.

use super::scratch::{Loan, Scratch};
use crate::error::Result;
use crate::runtime::access::SharedWrite;
use crate::runtime::{Context, Global, GlobalMut, Queue, Queued};
use crate::trace::group::Prefix;
use crate::trace::words::{from_words, to_words};
use crate::trace::{Element, Group, Slice, Sym, Val, Value, symbol, val, when, while_loop};

const IS_PUBLISHED: u64 = 1 << 32;

/// What a kernel is given to find its prefix: the links, or the running totals of the tiles. A
/// single tile needs neither.
pub(super) type Carried<'a, T> = (Option<GlobalMut<'a, u64>>, Option<Global<'a, T>>);

/// Whether the groups on all the devices of `context` may look back.
pub(super) fn can_look_back(context: &Context) -> bool {
    context
        .inner()
        .limit(|info| info.quirks.starts_groups_in_order)
}

/// Reserves the links of `tiles` totals, and queues the command that clears them.
pub(super) fn clear_links<'a, 'q, T: Element>(
    queue: &'q Queue,
    scratch: &'a Scratch<u64>,
    tiles: usize,
) -> Result<(Loan<'a, u64>, Queued<'q>)> {
    // A word holds half of a 64-bit scalar, or the whole of any other.
    let len = tiles * to_words(symbol::zeros::<T>()).len();
    let mut links = scratch.reserve(queue, len)?;
    let cleared = queue.fill(links.view_mut().range(..len)?, &0)?;
    Ok((links, cleared))
}

/// Returns the total of the tiles before this group's, whose own total is `total`.
pub(super) fn earlier_tiles<T: Element>(
    group: &mut Group,
    looks_back: bool,
    (links, running_totals): Sym<Carried<'_, T>>,
    total: Sym<T>,
    combine: impl Fn(Sym<T>, Sym<T>) -> Sym<T>,
) -> Prefix<Sym<T>> {
    if looks_back {
        return look_back(group, links.into_atomic(), total, combine);
    }
    Prefix {
        exists: group.index().gt(0),
        total: running_totals.get_or(group.index() - 1, total),
    }
}

fn look_back<V: Value>(
    group: &mut Group,
    links: Slice<u64, SharedWrite>,
    total: V,
    combine: impl Fn(V, V) -> V,
) -> Prefix<V> {
    let tile = group.index();
    let local = group.local();
    let link_len = to_words(total).len();
    let publish = |value: V| {
        for (k, word) in to_words(value).into_iter().enumerate() {
            links.store(tile * link_len + k, word.cast::<u64>() | IS_PUBLISHED);
        }
    };
    let place_in_block = tile % group.size();
    let ends_block = place_in_block.eq(group.size() - 1);
    when(local.eq(0) & !ends_block, || publish(total));

    // Work-item 0 waits for the last link of the block before.
    let after_awaited = tile - place_in_block + local;
    let exists = local.le(place_in_block) & after_awaited.gt(0);
    let poll = |_| {
        let first_word = (after_awaited - 1) * link_len;
        let words: Vec<_> = (0..link_len).map(|k| links.load(first_word + k)).collect();
        let is_missing = |missing, word: &Val<u64>| missing | word.lt(IS_PUBLISHED);
        let bits = words.iter().map(|word| word.cast());
        (
            words.iter().fold(val(false), is_missing),
            from_words(total, bits),
        )
    };
    let (_, link) = while_loop((exists, total), |(is_missing, _)| is_missing, poll);

    let link = Prefix {
        exists,
        total: link,
    };
    let before = group.reduce(link, |a, b| a.join(b, &combine));
    when(local.eq(0) & ends_block, || {
        publish(before.total_with(total, &combine));
    });
    before
}
