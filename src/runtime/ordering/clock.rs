//! The vector clocks of allocations and streams. The [page of this layer](super) states the
//! protocol and argues for the memory orderings.

use std::array;
use std::iter::successors;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{AtomicU16, AtomicU64, OnceLock};

/// One command: the index of its stream, and its sequence number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub stream: usize,
    pub number: u64,
}

/// Tells the clocks of one context from those of another, where the same indices mean other
/// streams.
#[derive(Clone, Copy)]
pub(crate) struct ContextKey(u64);

impl ContextKey {
    pub fn new(id: u32) -> Self {
        Self(u64::from(id) << 32)
    }
}

/// The bit of an access clock's key that says that the clock has overflow entries.
const HAS_OVERFLOW: u64 = 1 << 31;
/// The bit that says that an overflow entry has stamped a write. Until then, a read ignores them.
const HAS_OVERFLOW_WRITE: u64 = 1 << 30;
const FLAGS: u64 = HAS_OVERFLOW | HAS_OVERFLOW_WRITE;

/// How many streams' stamps fit one cache line with the key.
const INLINE: usize = 3;

/// As many lists as fit the clock's second cache line.
const OVERFLOW_LISTS: usize = 4;

/// The tag of an inline entry that is still free. The tag of a stream is its index plus one.
const UNCLAIMED: u16 = 0;

/// The last commands that used one allocation, for each stream that ever has.
///
/// Few streams use the usual allocation: one fills it, and one or two compute with it. The first
/// three to come, whatever their indices, claim inline entries in the cache line of the key.
///
/// A fourth stream, or a reader that joins another reader, gets an overflow entry. From
/// then on every stream stamps its own overflow entry, and the first cache line is only read. So
/// threads that read one allocation at the same time do not slow each other down.
#[repr(C, align(64))]
pub(crate) struct AccessClock {
    /// The high 32 bits are the context's id, and the next two are `FLAGS`. The low 30 bits count
    /// the reasons why a command needs more than a stamp. One comparison checks all three.
    key: AtomicU64,
    /// Which stream has each inline entry. The entries are claimed in order, and for good.
    tags: [AtomicU16; INLINE],
    used: [AtomicU64; INLINE],
    written: [AtomicU64; INLINE],
    /// Linked lists. A stream's index chooses its list, so a stream finds its entry in a few steps.
    overflow: [OnceLock<Box<OverflowEntry>>; OVERFLOW_LISTS],
}

struct OverflowEntry {
    stream: usize,
    /// Each read stores this stamp and no read loads another stream's, so it lies apart.
    used: OwnCacheLine,
    written: AtomicU64,
    next: OnceLock<Box<Self>>,
}

/// Processors fetch cache lines in pairs, hence 128 bytes.
#[repr(align(128))]
struct OwnCacheLine(AtomicU64);

/// The two stamps of one stream, wherever they lie.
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

    /// Makes [`try_stamp`](Self::try_stamp) fail, until each such call has been undone.
    pub fn close_fast_path(&self) {
        self.key.fetch_add(1, Relaxed);
    }

    /// Undoes one call of [`close_fast_path`](Self::close_fast_path).
    pub fn reopen_fast_path(&self) {
        self.key.fetch_sub(1, Release);
    }

    /// Does what [`try_stamp`](Self::try_stamp) does, but only in the usual case: the command's
    /// stream is the last that has claimed an inline entry. This is what a launch does for each
    /// view.
    #[inline(always)]
    pub fn try_stamp_inline(&self, command: &CommandClock<'_>, writes: bool) -> Option<bool> {
        // The key is loaded first, so that the stamps of a recording that has just let go are seen.
        if self.key.load(Acquire) != command.context.0 {
            return None;
        }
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

    /// Does what [`stamp`](Self::stamp) does, if a stamp is all that this use needs.
    ///
    /// Returns `None` and changes nothing if the allocation is of another context, its fast path is
    /// closed, or `command` has yet to wait for a conflicting command.
    #[inline]
    pub fn try_stamp(&self, command: &CommandClock<'_>, writes: bool) -> Option<bool> {
        // The key is loaded first, so that the stamps of a recording that has just let go are seen.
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
            let claim = |slot: &&AtomicU16| {
                let swapped = slot.compare_exchange(UNCLAIMED, tag, Relaxed, Relaxed);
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
    /// A loop drops the list, which could overflow the stack if each entry dropped the next.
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

    fn ends_with_read(&self) -> bool {
        self.used.load(Relaxed) > self.written.load(Relaxed)
    }

    /// Only the thread that submits to the entry's stream calls this, so plain stores will do.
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

/// For each stream of a context, the last command that all new commands of one stream come after.
pub(crate) struct StreamClock {
    context: ContextKey,
    stream: usize,
    /// By the index of the stream. An entry that is missing is zero.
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

    /// Whether the command comes after `other`, which is of another stream.
    #[inline(always)]
    fn follows(&self, other: Stamp) -> bool {
        other.number <= self.after.get(other.stream).copied().unwrap_or(0)
    }
}
