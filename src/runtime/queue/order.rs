//! The one door to the device. Every command is ordered here, by what it reads and writes.

use std::sync::{Arc, MutexGuard};

use super::event::Span;
use super::stamps::Horizon;
use super::{Duty, Lane, Marker, Queue, Queued, Stamper};
use crate::backend::lock;
use crate::error::{Error, Result};
use crate::runtime::memory::{Allocation, Region};

/// A range of memory that a command reads or writes.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub region: Region<'a>,
    pub writes: bool,
    /// Which of the command's operands it is. For a launch, its pointer's offset in the functor.
    pub at: usize,
}

pub(crate) struct Command<'a> {
    pub uses: &'a [Use<'a>],
    /// Names an operand in an error, given its `at`.
    pub name: &'a dyn Fn(usize) -> String,
    /// If the addresses of the allocations are wanted, those that a [`Stamper`] has gathered.
    pub list: Option<&'a [u64]>,
    /// Whether the uses are captured ones, for which the caller has no borrow.
    pub unborrowed: bool,
}

impl<'a> Command<'a> {
    /// A command on borrowed memory that is not a launch.
    pub fn transfer(uses: &'a [Use<'a>]) -> Self {
        Self {
            uses,
            name: &|_| "the memory".into(),
            list: None,
            unborrowed: false,
        }
    }
}

/// What a queue knows about its lanes' places among all others.
pub(crate) struct Order {
    horizons: Vec<Horizon>,
    /// On a queue with several lanes, a marker behind each one's last command.
    tails: Vec<Option<Marker>>,
    turn: usize,
    addresses: Vec<u64>,
}

impl Order {
    pub fn new(lanes: &[Arc<Lane>]) -> Self {
        let horizons = lanes.iter().map(|lane| Horizon::of(lane.index)).collect();
        Self {
            horizons,
            tails: lanes.iter().map(|_| None).collect(),
            turn: 0,
            addresses: Vec::new(),
        }
    }

    /// A head start for the command that is submitted next, unless its lane has yet to be chosen.
    #[inline]
    pub fn stamper<'a>(
        &self,
        queue: &'a Queue,
        listed: Option<&'a mut Vec<u64>>,
    ) -> Option<Stamper<'a>> {
        let ([lane], [horizon]) = (&queue.lanes[..], &self.horizons[..]) else {
            return None;
        };
        let front = horizon.front(queue.context().0.key, lane.index, lane.submitted() + 1);
        Some(Stamper::new(lane, front, listed))
    }

    /// Calls `enqueue` with a lane on which all that conflicts with `command` comes first, and with
    /// the listed addresses. The memory outlives whatever `enqueue` puts on that lane.
    #[inline]
    pub fn submit<'q>(
        &mut self,
        queue: &'q Queue,
        command: &Command<'_>,
        enqueue: impl FnOnce(&Lane, &[u64]) -> Result<()>,
    ) -> Result<Queued<'q>> {
        let shared = &*queue.context().0;
        shared.link.check()?;
        let own = if queue.lanes.len() == 1 {
            0
        } else {
            self.choose(queue, command)?
        };
        let lane = &queue.lanes[own];
        let number = lane.submitted() + 1;
        let mut exclusive = None;

        let run = || {
            self.stamp(queue, own, number, command, &mut exclusive)?;
            let start = (lane.duty == Duty::Timed)
                .then(|| lane.mark().map(Arc::new))
                .transpose()?;
            enqueue(lane, &self.addresses).map(|()| start)
        };
        let started = { run }();
        // Stamps bear this number by now, and part of the command may be queued even after an
        // error.
        lane.publish(number);
        drop(exclusive);

        let start = started.map_err(|error| {
            if matches!(error, Error::Lost(_)) {
                shared.link.lose(error)
            } else {
                error
            }
        })?;
        // The command is queued, so a failure from here on must not read as if it were not.
        let lose = |cause| shared.link.lose(cause);
        let span = start
            .map(|start| {
                lane.mark().map(|end| Span {
                    start,
                    end: Arc::new(end),
                })
            })
            .transpose()
            .map_err(lose)?;
        if queue.lanes.len() > 1 {
            self.tails[own] = lane.mark().ok();
        }
        if shared.needs_flush {
            lane.flush()?;
        }
        lane.pace(number)?;
        Ok(Queued::new(lane, number, span))
    }

    /// Stamps the command's memory as used by `number` of lane `own`, after all that conflicts.
    #[inline]
    fn stamp<'q>(
        &mut self,
        queue: &'q Queue,
        own: usize,
        number: u64,
        command: &Command<'_>,
        exclusive: &mut Option<MutexGuard<'q, ()>>,
    ) -> Result<()> {
        let key = queue.context().0.key;
        let lane = &*queue.lanes[own];
        let horizon = &mut self.horizons[own];
        let index = lane.index;
        let list = command.list.is_some();
        let addresses = &mut self.addresses;
        addresses.clear();
        addresses.extend_from_slice(command.list.unwrap_or_default());
        let mut note = |first: bool, allocation: &Allocation| {
            if list && first && allocation.stamps.listed_as != 0 {
                addresses.push(allocation.stamps.listed_as);
            }
        };
        for used in command.uses {
            let allocation = used.region.allocation;
            if let Some(first) = allocation
                .stamps
                .try_mark(&horizon.front(key, index, number), used.writes)
            {
                note(first, allocation);
                continue;
            }
            for used in used.with_reached() {
                let allocation = used.region.allocation;
                admit(queue, command, &used, exclusive)?;
                catch_up(lane, horizon, allocation, used.writes)?;
                note(
                    allocation.stamps.mark(index, number, used.writes),
                    allocation,
                );
            }
        }
        Ok(())
    }

    /// Picks the lane of an out-of-order queue on which `command` waits for the least that it need
    /// not.
    fn choose(&mut self, queue: &Queue, command: &Command<'_>) -> Result<usize> {
        let own_uses = command
            .uses
            .iter()
            .flat_map(|used| used.with_reached())
            .filter(|used| used.region.allocation.refuses(queue).is_none());
        for (index, number) in
            own_uses.flat_map(|used| used.region.allocation.stamps.conflicts(used.writes))
        {
            let ends_with_it = |lane: &Arc<Lane>| lane.index == index && lane.submitted() == number;
            if let Some(own) = queue.lanes.iter().position(ends_with_it) {
                return Ok(own);
            }
        }
        for (own, (lane, tail)) in queue.lanes.iter().zip(&self.tails).enumerate() {
            if lane.is_idle() || tail.as_ref().map_or(Ok(false), Marker::is_done)? {
                return Ok(own);
            }
        }
        self.turn = (self.turn + 1) % queue.lanes.len();
        Ok(self.turn)
    }
}

/// Refuses memory that the command may not use, and takes the context's lock for memory that is
/// captured.
fn admit<'q>(
    queue: &'q Queue,
    command: &Command<'_>,
    used: &Use<'_>,
    exclusive: &mut Option<MutexGuard<'q, ()>>,
) -> Result<()> {
    let allocation = used.region.allocation;
    let name = || (command.name)(used.at);
    if let Some(owner) = allocation.refuses(queue) {
        return Err(Error::Foreign {
            what: name(),
            owner,
        });
    }
    if allocation.is_captured() {
        exclusive.get_or_insert_with(|| lock(&queue.context().0.captured));
        if !command.unborrowed {
            allocation.claims.note_use(used.writes);
        } else if let Some(obstacle) = allocation.claims.obstacle(used.writes) {
            return Err(Error::Invalid(format!("{} {obstacle}", name())));
        }
    }
    Ok(())
}

/// Makes `lane` wait, on the device, for the other lanes' conflicting uses of `allocation`.
fn catch_up(
    lane: &Lane,
    horizon: &mut Horizon,
    allocation: &Allocation,
    writes: bool,
) -> Result<()> {
    for (index, number) in allocation.stamps.conflicts(writes) {
        let known = horizon.at(index);
        if number > *known {
            *known = if let Some(other) = allocation.context.0.lanes.running(index, number) {
                let marker = other.mark()?;
                lane.follow(&marker)?;
                marker.number
            } else {
                number
            };
        }
    }
    Ok(())
}
