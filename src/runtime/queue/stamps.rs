//! When each lane last used an allocation.
//!
//! Only a lane's leaseholder writes that lane's stamps, and none is ever cleared, so no lock is
//! needed. Relaxed access is enough: two uses that conflict are kept apart by a borrow (or by the
//! context's lock on captured memory), and whatever hands that over also orders these loads. Where
//! a capture ends, the key does that.

use std::iter::successors;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// How many lanes one row covers. With three, all that a usual launch needs fits one cache line.
const WIDTH: usize = 3;

#[repr(C, align(64))]
pub(crate) struct Stamps {
    /// The context's key, plus one for each reason why a command needs more than this line.
    key: AtomicU64,
    /// The address by which a driver knows the allocation, or zero.
    pub listed_as: u64,
    first: Row,
}

#[derive(Default)]
#[repr(C)]
struct Row {
    /// The last command of each lane that read or wrote the allocation.
    used: [AtomicU64; WIDTH],
    /// The last that wrote it.
    written: [AtomicU64; WIDTH],
    /// The same for the next lanes.
    next: OnceLock<Box<Self>>,
}

impl Stamps {
    /// The low half of `key` is zero.
    pub fn new(key: u64, listed_as: u64) -> Self {
        Self {
            key: AtomicU64::new(key),
            listed_as,
            first: Row::default(),
        }
    }

    /// Counts a reason why [`try_mark`](Self::try_mark) will not do, or the end of one.
    pub fn set_unusual(&self, unusual: bool) {
        self.key
            .fetch_add(if unusual { 1 } else { u64::MAX }, Release);
    }

    /// The launch path: does what [`mark`](Self::mark) does, if the allocation is a usual one of
    /// the command's context and the command is known to come after every conflict.
    #[inline(always)]
    pub fn try_mark(&self, command: &Front, writes: bool) -> Option<bool> {
        // The key comes first. After the stamps, it would hide a replay whose capture has ended in
        // between.
        let is_usual = self.key.load(Acquire) == command.key;
        let stamps = self.first.against(writes).iter().zip(&command.known);
        let covered = stamps.fold(true, |all, (stamp, known)| {
            all && stamp.load(Relaxed) <= *known
        });
        (covered && is_usual).then(|| {
            self.first
                .mark(command.lane as usize, command.number, writes)
        })
    }

    /// Records a use by command `number` of `lane`. Returns whether it is that command's first.
    pub fn mark(&self, lane: usize, number: u64, writes: bool) -> bool {
        let mut row = &self.first;
        for _ in 0..lane / WIDTH {
            row = row.next.get_or_init(|| {
                self.set_unusual(true);
                Box::default()
            });
        }
        row.mark(lane % WIDTH, number, writes)
    }

    /// The lanes, and their commands, that a read or a write must come after.
    pub fn conflicts(&self, writes: bool) -> impl Iterator<Item = (usize, u64)> {
        let rows = successors(Some(&self.first), |row| row.next.get().map(Box::as_ref));
        let stamps = rows.flat_map(move |row| row.against(writes));
        stamps
            .map(|stamp| stamp.load(Relaxed))
            .enumerate()
            .filter(|&(_, number)| number > 0)
    }
}

impl Row {
    #[inline(always)]
    fn against(&self, writes: bool) -> &[AtomicU64; WIDTH] {
        if writes { &self.used } else { &self.written }
    }

    #[inline(always)]
    fn mark(&self, lane: usize, number: u64, writes: bool) -> bool {
        let first = self.used[lane].load(Relaxed) != number;
        self.used[lane].store(number, Relaxed);
        if writes {
            self.written[lane].store(number, Relaxed);
        }
        first
    }
}

/// A position in a row. As an enum, it needs no bounds check.
#[derive(Clone, Copy)]
enum Column {
    First,
    Second,
    Third,
}

/// A command, as far as the first row of an allocation's stamps is concerned.
pub(crate) struct Front {
    key: u64,
    known: [u64; WIDTH],
    lane: Column,
    pub number: u64,
}

/// For each lane, a command that new work on one particular lane is known to come after.
#[derive(Default)]
pub(crate) struct Horizon {
    first: [u64; WIDTH],
    later: Vec<u64>,
}

impl Horizon {
    /// What the lane knows from the start: it comes after all of its own commands.
    pub fn of(lane: usize) -> Self {
        let mut this = Self::default();
        *this.at(lane) = u64::MAX;
        this
    }

    /// Command `number` of `lane`, whose horizon this is, in the context with `key`.
    #[inline]
    pub fn front(&self, key: u64, lane: usize, number: u64) -> Front {
        let column = [Column::First, Column::Second, Column::Third]
            .get(lane)
            .copied();
        // A lane beyond the first row gets a key that no allocation has.
        let (key, lane) = column.map_or((u64::MAX, Column::First), |column| (key, column));
        Front {
            key,
            known: self.first,
            lane,
            number,
        }
    }

    pub fn at(&mut self, lane: usize) -> &mut u64 {
        let Some(later) = lane.checked_sub(WIDTH) else {
            return &mut self.first[lane];
        };
        if self.later.len() <= later {
            self.later.resize(later + 1, 0);
        }
        &mut self.later[later]
    }
}
