//! The one door to the device. Every command is ordered here, by what it reads and writes.

use std::sync::Arc;

use super::event::Span;
use super::stamps::Horizon;
use super::{Lane, Marker, Queue, Queued};
use crate::backend::{Storage, lock};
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
    /// Whether to gather the addresses of the allocations.
    pub list: bool,
    /// Whether the uses are captured ones, for which the caller has no borrow.
    pub unborrowed: bool,
}

impl<'a> Command<'a> {
    /// A command on borrowed memory that is not a launch.
    pub fn transfer(uses: &'a [Use<'a>]) -> Self {
        Self { uses, name: &|_| "the memory".into(), list: false, unborrowed: false }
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
        Self { horizons, tails: lanes.iter().map(|_| None).collect(), turn: 0, addresses: Vec::new() }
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
        let own = if queue.lanes.len() == 1 { 0 } else { self.choose(queue, command)? };
        let lane = &queue.lanes[own];
        let number = lane.submitted() + 1;
        let mut exclusive = None;

        let run = || {
            self.addresses.clear();
            for &Use { region, writes, at } in command.uses {
                let allocation = region.allocation;
                if let Some(owner) = allocation.refuses(queue) {
                    return Err(Error::Foreign { what: (command.name)(at), owner });
                }
                if allocation.is_captured() {
                    exclusive.get_or_insert_with(|| lock(&shared.captured));
                    if command.unborrowed && allocation.is_mapped_against(writes) {
                        return Err(Error::Invalid(format!("{} is mapped by the host", (command.name)(at))));
                    }
                }
                if !allocation.stamps.within(&self.horizons[own], writes) {
                    catch_up(lane, &mut self.horizons[own], allocation, writes)?;
                }
                let first = allocation.stamps.mark(lane.index, number, writes);
                if command.list && first && matches!(allocation.memory.storage, Storage::Addressed(_)) {
                    self.addresses.push(allocation.memory.address);
                }
            }
            let start = lane.timed.then(|| lane.mark().map(Box::new)).transpose()?;
            enqueue(lane, &self.addresses).map(|()| start)
        };
        let started = { run }();
        // Stamps bear this number by now, and part of the command may be queued even after an error.
        lane.publish(number);
        drop(exclusive);

        let start = started
            .map_err(|error| if matches!(error, Error::Lost(_)) { shared.link.lose(error) } else { error })?;
        // The command is queued, so a failure from here on must not read as if it were not.
        let lose = |cause| shared.link.lose(cause);
        let span =
            start.map(|start| lane.mark().map(|end| Span::new(*start, end))).transpose().map_err(lose)?;
        if queue.lanes.len() > 1 {
            self.tails[own] = lane.mark().ok();
        }
        Ok(Queued::new(lane, number, span))
    }

    /// Picks the lane of an out-of-order queue on which `command` waits for the least that it need not.
    fn choose(&mut self, queue: &Queue, command: &Command<'_>) -> Result<usize> {
        let own_uses = command.uses.iter().filter(|used| used.region.allocation.refuses(queue).is_none());
        for (index, number) in own_uses.flat_map(|used| used.region.allocation.stamps.conflicts(used.writes))
        {
            let ends_with_it = |lane: &Arc<Lane>| lane.index == index && lane.submitted() == number;
            if let Some(own) = queue.lanes.iter().position(ends_with_it) {
                return Ok(own);
            }
        }
        for (own, (lane, tail)) in queue.lanes.iter().zip(&self.tails).enumerate() {
            if lane.has_passed(lane.submitted()) || tail.as_ref().map_or(Ok(false), Marker::is_done)? {
                return Ok(own);
            }
        }
        self.turn = (self.turn + 1) % queue.lanes.len();
        Ok(self.turn)
    }
}

/// Makes `lane` wait, on the device, for the other lanes' conflicting uses of `allocation`.
#[cold]
fn catch_up(lane: &Lane, horizon: &mut Horizon, allocation: &Allocation, writes: bool) -> Result<()> {
    for (index, number) in allocation.stamps.conflicts(writes) {
        let known = horizon.at(index);
        if number > *known {
            let other = allocation.context.0.lanes.get(index);
            *known = if other.has_passed(number) {
                number
            } else {
                let marker = other.mark()?;
                lane.follow(&marker)?;
                marker.number
            };
        }
    }
    Ok(())
}
