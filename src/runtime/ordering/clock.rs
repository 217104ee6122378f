//! The vector clocks of allocations and streams. The [page of this layer](super) states the
//! protocol and argues for the memory orderings.

use std::array;
use std::iter::successors;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{AtomicU16, AtomicU64, OnceLock};

/// Identifies a command by the index of its stream and its sequence number on that stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub stream: usize,
    pub number: u64,
}

/// Identifies the context that a clock belongs to. A stream's index has a meaning only within its
/// own context.
#[derive(Clone, Copy)]
pub(crate) struct ContextKey(u64);

impl ContextKey {
    pub fn new(id: u32) -> Self {
        Self(u64::from(id) << 32)
    }
}

/// The bit of an access clock's key that says that the clock has overflow entries.
const HAS_OVERFLOW: u64 = 1 << 31;
/// The bit of the key that says that an overflow entry holds the stamp of a write. While this bit
/// is clear, a read ignores the overflow entries.
const HAS_OVERFLOW_WRITE: u64 = 1 << 30;
const FLAGS: u64 = HAS_OVERFLOW | HAS_OVERFLOW_WRITE;
/// The bits of the key that count the reasons to leave the fast path.
const REASONS: u64 = HAS_OVERFLOW_WRITE - 1;

/// How many streams' stamps fit one cache line with the key.
const INLINE: usize = 3;

/// The number of overflow lists, which is as many as fit the clock's second cache line.
const OVERFLOW_LISTS: usize = 4;

/// The tag of an inline entry that is still free. The tag of a stream is its index plus one.
const UNCLAIMED: u16 = 0;

/// The stamps of one allocation: for each stream that has used it, the last use and the last write.
///
/// Most allocations are used by few streams: one stream fills the memory, and one or two compute
/// with it. The first three streams to use the allocation, whatever their indices, claim inline
/// entries in the cache line of the key.
///
/// A fourth stream, or a reader that joins another reader, gets an overflow entry. From then on
/// every stream stamps its own overflow entry, and the first cache line is only read. So threads
/// that read one allocation at the same time do not slow each other down.
#[repr(C, align(64))]
pub(crate) struct AccessClock {
    /// The high 32 bits are the context's id, and the next two are `FLAGS`. The low 30 bits count
    /// the reasons to leave the fast path. One comparison checks all three parts.
    key: AtomicU64,
    /// The tag of the stream that owns each inline entry. Entries are claimed in order, and are
    /// never given up.
    tags: [AtomicU16; INLINE],
    used: [AtomicU64; INLINE],
    written: [AtomicU64; INLINE],
    /// Linked lists. A stream's index chooses its list, so a stream finds its entry in a few steps.
    overflow: [OnceLock<Box<OverflowEntry>>; OVERFLOW_LISTS],
}

struct OverflowEntry {
    stream: usize,
    /// Every read stores to this stamp, and no read loads it from another stream. A cache line of
    /// its own keeps concurrent readers from contending.
    used: OwnCacheLine,
    written: AtomicU64,
    next: OnceLock<Box<Self>>,
}

/// Processors fetch cache lines in pairs, hence 128 bytes.
#[repr(align(128))]
struct OwnCacheLine(AtomicU64);

/// The two stamps of one stream, from either an inline entry or an overflow entry.
struct Entry<'a> {
    stream: usize,
    /// The stream's last command that read or wrote the allocation, or zero.
    used: &'a AtomicU64,
    /// The stream's last command that wrote the allocation, or zero.
    written: &'a AtomicU64,
}

impl AccessClock {
    pub fn new(context: ContextKey) -> Self {
        Self {
            key: AtomicU64::new(context.0),
            tags: array::from_fn(|_| AtomicU16::new(UNCLAIMED)),
            used: array::from_fn(|_| AtomicU64::new(0)),
            written: array::from_fn(|_| AtomicU64::new(0)),
            overflow: array::from_fn(|_| OnceLock::new()),
        }
    }

    /// Makes [`try_stamp`](Self::try_stamp) fail until a matching call of
    /// [`reopen_fast_path`](Self::reopen_fast_path). The calls are counted, so they may nest.
    pub fn close_fast_path(&self) {
        let count_one_more = |key: u64| (key & REASONS != REASONS).then(|| key + 1);
        self.key
            .fetch_update(Relaxed, Relaxed, count_one_more)
            .expect("an allocation is captured fewer than 2³⁰ times at once");
    }

    /// Undoes one call of [`close_fast_path`](Self::close_fast_path).
    pub fn reopen_fast_path(&self) {
        self.key.fetch_sub(1, Release);
    }

    /// Does what [`try_stamp`](Self::try_stamp) does, but only in the usual case: the command's
    /// stream is the last that has claimed an inline entry. A launch calls this for each view.
    #[inline(always)]
    pub fn try_stamp_inline(&self, command: &CommandClock<'_>, writes: bool) -> Option<bool> {
        // The key is loaded first, so that the stamps of a recording that has just released the
        // allocation are visible.
        if self.key.load(Acquire) != command.context.0 {
            return None;
        }
        self.stamp_last_inline(command, writes)
    }

    /// Does what [`try_stamp_inline`](Self::try_stamp_inline) does, for a caller that has dealt
    /// with every reason to leave the fast path, and knows the allocation to be of its context.
    #[inline(always)]
    pub fn try_stamp_admitted(&self, command: &CommandClock<'_>, writes: bool) -> Option<bool> {
        if self.key.load(Acquire) & FLAGS != 0 {
            return None;
        }
        self.stamp_last_inline(command, writes)
    }

    /// Stamps the last inline entry, if that is the command's stream's and the command follows all
    /// other entries. The clock has no overflow entries.
    #[inline(always)]
    fn stamp_last_inline(&self, command: &CommandClock<'_>, writes: bool) -> Option<bool> {
        let mut entry = self.inline_entry_at(0)?;
        for position in 1..INLINE {
            let Some(next) = self.inline_entry_at(position) else {
                break;
            };
            if !command.follows(entry.conflict(writes)) {
                return None;
            }
            entry = next;
        }
        (entry.stream == command.stamp.stream).then(|| entry.stamp(command.stamp.number, writes))
    }

    /// Calls [`stamp`](Self::stamp) and returns its result, if the use needs no wait and no check.
    ///
    /// Returns `None` and changes nothing if the allocation is of another context, its fast path is
    /// closed, or `command` has yet to wait for a conflicting command.
    #[inline]
    pub fn try_stamp(&self, command: &CommandClock<'_>, writes: bool) -> Option<bool> {
        // The key is loaded first, so that the stamps of a recording that has just released the
        // allocation are visible.
        if self.key.load(Acquire) & !FLAGS != command.context.0 {
            return None;
        }
        let is_covered = self.conflicts(writes).all(|stamp| command.covers(stamp));
        is_covered.then(|| self.stamp(command, writes))
    }

    /// Records a use by `command`, and returns whether it is that command's first use of the
    /// allocation.
    #[inline]
    pub fn stamp(&self, command: &CommandClock<'_>, writes: bool) -> bool {
        let Stamp { stream, number } = command.stamp;
        self.claim_inline(stream, writes)
            .unwrap_or_else(|| self.claim_overflow(stream, writes))
            .stamp(number, writes)
    }

    /// The commands that a read, or a write, must come after. A stream may be named twice.
    #[inline]
    pub fn conflicts(&self, writes: bool) -> impl Iterator<Item = Stamp> {
        let flag = if writes {
            HAS_OVERFLOW
        } else {
            HAS_OVERFLOW_WRITE
        };
        let has_conflicts = self.key.load(Relaxed) & flag != 0;
        let lists: &[_] = if has_conflicts { &self.overflow } else { &[] };
        let overflow = lists
            .iter()
            .flat_map(|list| successors(list.get(), |entry| entry.next.get()));
        self.inline_entries()
            .chain(overflow.map(|overflow| overflow.entry()))
            .map(move |entry| entry.conflict(writes))
            .filter(|stamp| stamp.number > 0)
    }

    /// The inline entries that have been claimed.
    #[inline]
    fn inline_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        (0..INLINE).map_while(|position| self.inline_entry_at(position))
    }

    /// The inline entry at `position`, if there is one and a stream has claimed it.
    #[inline(always)]
    fn inline_entry_at(&self, position: usize) -> Option<Entry<'_>> {
        let tag = self.tags.get(position)?.load(Relaxed);
        Some(Entry {
            stream: usize::from(tag).checked_sub(1)?,
            used: &self.used[position],
            written: &self.written[position],
        })
    }

    /// Finds or claims the inline entry of `stream`, unless the stream must use an overflow entry.
    #[inline]
    fn claim_inline(&self, stream: usize, writes: bool) -> Option<Entry<'_>> {
        if self.key.load(Relaxed) & HAS_OVERFLOW != 0 {
            return None;
        }
        let find_own = || self.inline_entries().find(|entry| entry.stream == stream);
        find_own().or_else(|| {
            if !writes && self.inline_entries().any(|entry| entry.ends_with_read()) {
                return None;
            }
            let tag = u16::try_from(stream + 1).ok()?;
            let claim = |entry_tag: &&AtomicU16| {
                let swapped = entry_tag.compare_exchange(UNCLAIMED, tag, Relaxed, Relaxed);
                swapped.is_ok()
            };
            self.tags.iter().find(claim)?;
            find_own()
        })
    }

    /// Finds the overflow entry of `stream`, or appends one.
    #[inline]
    fn claim_overflow(&self, stream: usize, writes: bool) -> Entry<'_> {
        let flags = if writes { FLAGS } else { HAS_OVERFLOW };
        if self.key.load(Relaxed) & flags != flags {
            self.key.fetch_or(flags, Relaxed);
        }
        let mut link = &self.overflow[stream % OVERFLOW_LISTS];
        loop {
            let overflow = link.get_or_init(|| OverflowEntry::new(stream));
            if overflow.stream == stream {
                return overflow.entry();
            }
            link = &overflow.next;
        }
    }
}

impl Drop for AccessClock {
    /// Drops each list in a loop. If each entry dropped the next, a long list could overflow the
    /// stack.
    fn drop(&mut self) {
        for list in &mut self.overflow {
            let mut next = list.take();
            while let Some(mut entry) = next {
                next = entry.next.take();
            }
        }
    }
}

impl OverflowEntry {
    fn new(stream: usize) -> Box<Self> {
        Box::new(Self {
            stream,
            used: OwnCacheLine(AtomicU64::new(0)),
            written: AtomicU64::new(0),
            next: OnceLock::new(),
        })
    }

    #[inline]
    fn entry(&self) -> Entry<'_> {
        Entry {
            stream: self.stream,
            used: &self.used.0,
            written: &self.written,
        }
    }
}

impl Entry<'_> {
    /// The stream's last command that a read, or a write, must come after.
    #[inline(always)]
    fn conflict(&self, writes: bool) -> Stamp {
        let last = if writes { self.used } else { self.written };
        Stamp {
            stream: self.stream,
            number: last.load(Relaxed),
        }
    }

    /// Whether the stream's last use of the allocation was a read.
    fn ends_with_read(&self) -> bool {
        self.used.load(Relaxed) > self.written.load(Relaxed)
    }

    /// Stamps a use by command `number`, and returns whether it is that command's first use.
    ///
    /// Only the thread that submits to the entry's stream calls this, so plain stores are enough.
    #[inline(always)]
    fn stamp(&self, number: u64, writes: bool) -> bool {
        let is_first_use = self.used.load(Relaxed) != number;
        self.used.store(number, Relaxed);
        if writes {
            self.written.store(number, Relaxed);
        }
        is_first_use
    }
}

/// The vector clock of one stream. For each other stream of the context, the clock holds the last
/// command that all new commands of this stream come after.
pub(crate) struct StreamClock {
    context: ContextKey,
    stream: usize,
    /// Sequence numbers, indexed by stream. A missing entry counts as zero.
    after: Vec<u64>,
}

impl StreamClock {
    /// The clock of the stream at index `stream`, which comes after nothing but its own commands.
    pub fn new(context: ContextKey, stream: usize) -> Self {
        Self {
            context,
            stream,
            after: Vec::new(),
        }
    }

    /// The clock of this stream's command `number`.
    #[inline]
    pub fn command(&self, number: u64) -> CommandClock<'_> {
        CommandClock {
            context: self.context,
            stamp: Stamp {
                stream: self.stream,
                number,
            },
            after: &self.after,
        }
    }

    /// Whether all new commands of this stream come after `other`.
    #[inline]
    pub fn covers(&self, other: Stamp) -> bool {
        self.command(0).covers(other)
    }

    /// Notes that all new commands of this stream come after `other`.
    pub fn raise(&mut self, other: Stamp) {
        if self.after.len() <= other.stream {
            self.after.resize(other.stream + 1, 0);
        }
        let entry = &mut self.after[other.stream];
        *entry = other.number.max(*entry);
    }
}

/// A command that is being submitted: the stamp that it leaves, and the commands that it comes
/// after.
#[derive(Clone, Copy)]
pub(crate) struct CommandClock<'a> {
    context: ContextKey,
    stamp: Stamp,
    after: &'a [u64],
}

impl CommandClock<'_> {
    /// Whether the command comes after `other`, which may be of the command's own stream.
    #[inline(always)]
    fn covers(&self, other: Stamp) -> bool {
        other.stream == self.stamp.stream || self.follows(other)
    }

    /// Whether the clock's entry for the stream of `other` has reached `other`. Unlike `covers`,
    /// this does not count the order within the command's own stream.
    #[inline(always)]
    fn follows(&self, other: Stamp) -> bool {
        other.number <= self.after.get(other.stream).copied().unwrap_or(0)
    }
}
