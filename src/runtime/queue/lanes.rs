//! A context's lanes, and the indices by which stamps name them.
//!
//! A [`Queue`](super::Queue) leases lanes and gives them back, so there are only as many as were in
//! use at once. A lane over another library's queue cannot be leased again. It is released once its
//! work has finished, and a later lane takes its index. That lane goes on counting where the
//! released one stopped, so the stamps that are left behind read as finished work.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::lane::Owner;
use super::{Duty, Lane, Marker};
use crate::backend::{RawQueue, lock};
use crate::error::Result;
use crate::runtime::link::Link;

/// How many spare lanes may be busy before a new queue has to start behind old work.
const MAX_BUSY: usize = 8;
/// How many dropped, adopted queues may be busy before the next adoption waits for the oldest.
const MAX_LEAVING: usize = 64;

#[derive(Default)]
pub(crate) struct Lanes(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    /// By index.
    all: Vec<Option<Arc<Lane>>>,
    /// The indices that have no lane, each with the number of its last command.
    vacant: BTreeMap<usize, u64>,
    /// The context's own lanes that no queue holds. Work may still be running on them.
    spare: Vec<Arc<Lane>>,
    /// The adopted lanes that no queue holds, each with a marker behind its work. The oldest is
    /// first.
    leaving: VecDeque<(Arc<Lane>, Arc<Marker>)>,
}

impl Lanes {
    /// The lane with `index`, unless its command `number` is known to have finished.
    pub fn running(&self, index: usize, number: u64) -> Option<Arc<Lane>> {
        lock(&self.0).all[index]
            .as_ref()
            .filter(|lane| !lane.has_passed(number))
            .cloned()
    }

    pub fn lease(&self, link: &Arc<Link>, device: usize, duty: Duty) -> Result<Arc<Lane>> {
        let mut pool = lock(&self.0);
        let fitting = || {
            pool.spare
                .iter()
                .enumerate()
                .filter(|(_, lane)| (lane.device, lane.duty) == (device, duty))
        };
        let idle = fitting().find(|(_, lane)| duty == Duty::Service || lane.is_idle());
        let oldest = || fitting().next().filter(|_| fitting().count() >= MAX_BUSY);
        if let Some((position, _)) = idle.or_else(oldest) {
            return Ok(pool.spare.remove(position));
        }
        let raw = link.driver.create_queue(device, duty == Duty::Timed)?;
        Ok(pool.add(link, raw, device, duty, None))
    }

    /// A lane over another library's in-order queue, which `owner` keeps alive.
    pub fn adopt(&self, link: &Arc<Link>, raw: RawQueue, device: usize, owner: Owner) -> Arc<Lane> {
        let excess = lock(&self.0)
            .leaving
            .iter()
            .nth_back(MAX_LEAVING - 1)
            .map(|(_, end)| Arc::clone(end));
        if let Some(end) = excess {
            // A failure loses the context, which the new queue's first command reports.
            let _ = end.wait();
        }
        self.collect(link);
        let mut pool = lock(&self.0);
        let position = pool.leaving.iter().position(|(lane, _)| lane.raw == raw);
        match position.and_then(|position| pool.leaving.remove(position)) {
            Some((lane, _)) => lane,
            None => pool.add(link, raw, device, Duty::Adopted, Some(owner)),
        }
    }

    /// Takes back a lane from a queue. The lane's work may still be running.
    pub fn give_back(&self, lane: Arc<Lane>) {
        if lane.duty != Duty::Adopted {
            return lock(&self.0).spare.push(lane);
        }
        let end = if lane.is_idle() {
            None
        } else {
            lane.mark_or_finish()
        };
        let mut pool = lock(&self.0);
        if let Some(end) = end {
            lane.link.has_leaving_lanes.store(true, Ordering::Relaxed);
            pool.leaving.push_back((lane, Arc::new(end)));
        } else if lane.is_idle() {
            pool.vacate(&lane);
        }
    }

    /// Releases the adopted queues that have been dropped and whose work has finished. It does not
    /// wait.
    pub fn collect(&self, link: &Link) {
        // Another library's destructors run when this is dropped, which is after the lock.
        let mut released = Vec::new();
        let mut pool = lock(&self.0);
        pool.leaving.retain(|(lane, end)| {
            let has_ended = end.poll_passed();
            released.extend(has_ended.then(|| Arc::clone(lane)));
            !has_ended
        });
        released.iter().for_each(|lane| pool.vacate(lane));
        link.has_leaving_lanes
            .store(!pool.leaving.is_empty(), Ordering::Relaxed);
    }

    pub fn finish_all(&mut self) {
        for lane in lock(&self.0).all.iter().flatten() {
            // A failure has nobody left to tell.
            let _ = lane.finish();
        }
    }
}

impl Pool {
    /// The lowest index is taken, as the first few have the fastest stamps.
    fn add(
        &mut self,
        link: &Arc<Link>,
        raw: RawQueue,
        device: usize,
        duty: Duty,
        owner: Option<Owner>,
    ) -> Arc<Lane> {
        let (index, last) = self.vacant.pop_first().unwrap_or_else(|| {
            self.all.push(None);
            (self.all.len() - 1, 0)
        });
        let lane = Arc::new(Lane::new(link, raw, (index, last), device, duty, owner));
        Arc::clone(self.all[index].insert(lane))
    }

    /// No queue holds `lane`, and its work has finished.
    fn vacate(&mut self, lane: &Lane) {
        self.all[lane.index] = None;
        self.vacant.insert(lane.index, lane.submitted());
    }
}
