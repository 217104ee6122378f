//! The driver's in-order queues, each with a count of its commands.
//!
//! A [`Queue`](super::Queue) leases lanes from its context and gives them back. A stamp on an
//! allocation can therefore name a lane by its index for as long as the context lives, and there
//! are only ever as many lanes as were in use at once.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::backend::{RawEvent, RawQueue, lock};
use crate::error::Result;
use crate::runtime::link::Link;

pub(crate) type Owner = Box<dyn Any + Send + Sync>;

/// What a lane is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    Plain,
    Timed,
    /// Filling new memory, and copies that block. These never wait for other work, so one lane serves all.
    Service,
    /// It is another library's queue.
    Adopted,
}

pub(crate) struct Lane {
    pub link: Arc<Link>,
    pub raw: RawQueue,
    pub index: usize,
    pub device: usize,
    pub duty: Duty,
    /// What keeps an adopted queue alive.
    owner: Option<Owner>,
    /// The number of the last command given to the driver. Only the leaseholder writes it.
    submitted: AtomicU64,
    /// The number of a command that is known to have finished.
    completed: AtomicU64,
}

impl Lane {
    #[inline]
    pub fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    #[inline]
    pub fn publish(&self, number: u64) {
        self.submitted.store(number, Ordering::Release);
    }

    /// Whether command `number` is known to have finished. The driver is not asked.
    #[inline]
    pub fn has_passed(&self, number: u64) -> bool {
        self.completed.load(Ordering::Acquire) >= number
    }

    pub fn note_passed(&self, number: u64) {
        self.completed.fetch_max(number, Ordering::Release);
    }

    /// Waits for command `number`, and for whatever has been queued since.
    pub fn wait_for(&self, number: u64) -> Result<()> {
        if self.has_passed(number) { self.link.check() } else { self.finish() }
    }

    /// Asks the driver even when the context is lost: a caller may be about to free memory.
    pub fn finish(&self) -> Result<()> {
        let submitted = self.submitted();
        // SAFETY: the queue lives as long as the lane.
        unsafe { self.link.driver.finish(self.raw) }.map_err(|cause| self.link.lose(cause))?;
        self.note_passed(submitted);
        self.link.check()
    }

    /// A marker behind all that has been submitted. Any thread may ask for one.
    pub fn mark(self: &Arc<Self>) -> Result<Marker> {
        let number = self.submitted();
        // SAFETY: the queue lives as long as the lane.
        let raw = unsafe { self.link.driver.record(self.raw, self.duty == Duty::Timed) }?;
        Ok(Marker { lane: Arc::clone(self), raw, number })
    }

    /// Holds back this lane's later commands until `marker`, which is of the same context.
    pub fn follow(&self, marker: &Marker) -> Result<()> {
        // SAFETY: the queue and the event live as long as their owners.
        unsafe { self.link.driver.queue_after(self.raw, marker.raw) }
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        if self.owner.is_none() {
            // SAFETY: the queue is ours, and is not used again.
            unsafe { self.link.driver.destroy_queue(self.raw) };
        }
    }
}

/// A driver event that finishes after command `number` of its lane.
pub(crate) struct Marker {
    pub lane: Arc<Lane>,
    pub raw: RawEvent,
    pub number: u64,
}

impl Marker {
    pub fn is_done(&self) -> Result<bool> {
        let link = &self.lane.link;
        // SAFETY: the event lives as long as the marker.
        let done = unsafe { link.driver.is_done(self.raw) }.map_err(|cause| link.lose(cause))?;
        if done {
            self.lane.note_passed(self.number);
        }
        link.check().map(|()| done)
    }

    pub fn wait(&self) -> Result<()> {
        let link = &self.lane.link;
        // SAFETY: the event lives as long as the marker.
        unsafe { link.driver.wait(self.raw) }.map_err(|cause| link.lose(cause))?;
        self.lane.note_passed(self.number);
        link.check()
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the event is ours, and is not used again.
        unsafe { self.lane.link.driver.release_event(self.raw) };
    }
}

/// All of a context's lanes.
#[derive(Default)]
pub(crate) struct Lanes(Mutex<Pool>);

#[derive(Default)]
struct Pool {
    all: Vec<Arc<Lane>>,
    /// Those that no queue holds. Work may still be running on them.
    spare: Vec<Arc<Lane>>,
}

impl Lanes {
    /// How many spare lanes may be busy before a new queue has to start behind old work.
    const MOST_BUSY: usize = 8;

    pub fn get(&self, index: usize) -> Arc<Lane> {
        Arc::clone(&lock(&self.0).all[index])
    }

    pub fn lease(&self, link: &Arc<Link>, device: usize, duty: Duty) -> Result<Arc<Lane>> {
        let mut pool = lock(&self.0);
        let fitting =
            || pool.spare.iter().enumerate().filter(|(_, lane)| (lane.device, lane.duty) == (device, duty));
        let idle = fitting().find(|(_, lane)| duty == Duty::Service || lane.has_passed(lane.submitted()));
        let oldest = || fitting().next().filter(|_| fitting().count() >= Self::MOST_BUSY);
        if let Some((position, _)) = idle.or_else(oldest) {
            return Ok(pool.spare.remove(position));
        }
        let raw = link.driver.create_queue(device, duty == Duty::Timed)?;
        Ok(pool.add(link, raw, device, duty, None))
    }

    /// A lane over another library's in-order queue, which `owner` keeps alive.
    pub fn adopt(&self, link: &Arc<Link>, raw: RawQueue, device: usize, owner: Owner) -> Arc<Lane> {
        let mut pool = lock(&self.0);
        match pool.spare.iter().position(|lane| lane.raw == raw) {
            Some(position) => pool.spare.remove(position),
            None => pool.add(link, raw, device, Duty::Adopted, Some(owner)),
        }
    }

    pub fn give_back(&self, lanes: impl Iterator<Item = Arc<Lane>>) {
        lock(&self.0).spare.extend(lanes);
    }

    pub fn finish_all(&mut self) {
        for lane in &lock(&self.0).all {
            // A failure has nobody left to tell.
            let _ = lane.finish();
        }
    }
}

impl Pool {
    fn add(
        &mut self,
        link: &Arc<Link>,
        raw: RawQueue,
        device: usize,
        duty: Duty,
        owner: Option<Owner>,
    ) -> Arc<Lane> {
        let (link, index, (submitted, completed)) = (Arc::clone(link), self.all.len(), Default::default());
        self.all.push(Arc::new(Lane { link, raw, index, device, duty, owner, submitted, completed }));
        Arc::clone(&self.all[index])
    }
}
