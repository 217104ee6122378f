//! When each lane last used an allocation.
//!
//! Only a lane's leaseholder writes that lane's stamps, and none is ever cleared, so no lock is
//! needed. Relaxed access is enough: two uses that conflict are kept apart by a borrow (or by the
//! context's lock on captured memory), and whatever hands that over also orders these loads.

use std::iter::successors;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// How many lanes one link of the chain covers.
const WIDTH: usize = 4;

#[derive(Default)]
#[repr(C)]
pub(crate) struct Stamps {
    /// The last command of each lane that read or wrote the allocation.
    used: [AtomicU64; WIDTH],
    /// The last that wrote it.
    written: [AtomicU64; WIDTH],
    /// The same for the next lanes.
    more: OnceLock<Box<Self>>,
}

impl Stamps {
    /// Records a use by command `number` of `lane`. Returns whether it is that command's first.
    #[inline]
    pub fn mark(&self, mut lane: usize, number: u64, writes: bool) -> bool {
        let mut link = self;
        while lane >= WIDTH {
            link = link.more.get_or_init(Box::default);
            lane -= WIDTH;
        }
        let first = link.used[lane].load(Relaxed) != number;
        link.used[lane].store(number, Relaxed);
        if writes {
            link.written[lane].store(number, Relaxed);
        }
        first
    }

    /// The lanes, and their commands, that a read or a write must come after.
    pub fn conflicts(&self, writes: bool) -> impl Iterator<Item = (usize, u64)> {
        let stamps = self.links().flat_map(move |link| link.against(writes));
        stamps.map(|stamp| stamp.load(Relaxed)).enumerate().filter(|&(_, number)| number > 0)
    }

    /// Whether `known` already covers every conflict. This is the launch path's whole check.
    #[inline]
    pub fn within(&self, known: &Horizon, writes: bool) -> bool {
        let covers = |link: &Self, known: &[u64; WIDTH]| {
            link.against(writes)
                .iter()
                .zip(known)
                .fold(true, |all, (stamp, known)| all & (stamp.load(Relaxed) <= *known))
        };
        let later = |(index, link)| covers(link, known.more.get(index).unwrap_or(&[0; WIDTH]));
        covers(self, &known.first) && self.more.get().is_none_or(|more| more.links().enumerate().all(later))
    }

    #[inline]
    fn against(&self, writes: bool) -> &[AtomicU64; WIDTH] {
        if writes { &self.used } else { &self.written }
    }

    fn links(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |link| link.more.get().map(Box::as_ref))
    }
}

/// For each lane, a command that new work on one particular lane is known to come after.
#[derive(Default)]
pub(crate) struct Horizon {
    first: [u64; WIDTH],
    more: Vec<[u64; WIDTH]>,
}

impl Horizon {
    /// What the lane knows from the start: it comes after all of its own commands.
    pub fn of(lane: usize) -> Self {
        let mut this = Self::default();
        *this.at(lane) = u64::MAX;
        this
    }

    pub fn at(&mut self, lane: usize) -> &mut u64 {
        let Some(later) = lane.checked_sub(WIDTH) else { return &mut self.first[lane] };
        if self.more.len() <= later / WIDTH {
            self.more.resize(later / WIDTH + 1, [0; WIDTH]);
        }
        &mut self.more[later / WIDTH][later % WIDTH]
    }
}
