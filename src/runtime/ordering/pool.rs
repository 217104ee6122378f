//! A context's streams, and the indices by which the clocks name them.
//!
//! A queue leases streams and gives them back, so there are only as many streams as were in use at
//! once. A stream over another library's queue cannot be leased again. Such an *adopted* stream is
//! released once its work has finished, and a later stream takes its index. The later stream goes
//! on counting where the released stream stopped, so the stamps that are left behind read as
//! finished work.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::{Duty, Fence, Keeper, Link, Stamp, Stream};
use crate::backend::{RawQueue, lock};
use crate::error::Result;

/// Once this many suitable spare streams are busy, a lease takes the oldest of them and makes no
/// new stream. The new queue then starts behind old work.
const MAX_BUSY: usize = 8;
/// How many adopted streams may still be busy after their queues were dropped. At this bound, the
/// next adoption waits for an old stream to finish.
const MAX_LEAVING: usize = 64;

pub(crate) struct StreamPool {
    link: Arc<Link>,
    streams: Mutex<Streams>,
    /// Whether `Streams::leaving` has an entry. The flag is written under the lock, and lets most
    /// calls of `collect` return without locking.
    any_leaving: AtomicBool,
}

#[derive(Default)]
struct Streams {
    by_index: Vec<Option<Arc<Stream>>>,
    /// The indices that have no stream, each with the number of its last command.
    vacant: BTreeMap<usize, u64>,
    /// The context's own streams that no queue holds, the oldest first. They may still be busy.
    spare: Vec<Arc<Stream>>,
    /// The adopted streams that no queue holds, the oldest first, each with a fence behind its
    /// work.
    leaving: VecDeque<(Arc<Stream>, Arc<Fence>)>,
}

impl StreamPool {
    pub fn new(link: &Arc<Link>) -> Self {
        Self {
            link: Arc::clone(link),
            streams: Mutex::default(),
            any_leaving: AtomicBool::new(false),
        }
    }

    /// The stream of `command`, unless the command is known to have finished. The command may still
    /// be held back, so a wait for the stream need not cover it.
    pub fn unfinished(&self, command: Stamp) -> Option<Arc<Stream>> {
        lock(&self.streams).by_index[command.stream]
            .as_ref()
            .filter(|stream| !stream.has_finished(command.number))
            .cloned()
    }

    /// Like [`unfinished`](Self::unfinished), but sends the command if it is held back.
    pub fn running(&self, command: Stamp) -> Option<Arc<Stream>> {
        self.unfinished(command)
            .inspect(|stream| stream.send_through(command.number))
    }

    /// Makes every holder send its commands and release its memory. Returns whether there is any
    /// holder.
    pub fn shed_held(&self) -> bool {
        let streams = lock(&self.streams).by_index.clone();
        let holding = streams.iter().flatten().filter(|stream| stream.shed_held());
        holding.count() > 0
    }

    /// Hands out a stream, which the caller alone submits to until it gives the stream back.
    pub fn lease(&self, device: usize, duty: Duty) -> Result<Arc<Stream>> {
        let mut streams = lock(&self.streams);
        if let Some(position) = streams.best_spare(device, duty) {
            return Ok(streams.spare.remove(position));
        }
        let raw = self.link.driver.create_queue(device, duty == Duty::Timed)?;
        Ok(streams.add(&self.link, raw, device, duty, None))
    }

    /// Leases a stream over another library's in-order queue, which `keeper` keeps alive.
    #[cfg_attr(
        not(any(feature = "opencl", feature = "cudarc")),
        expect(dead_code, reason = "only opencl3's and cudarc's queues are adopted")
    )]
    pub fn adopt(&self, raw: RawQueue, device: usize, keeper: Keeper) -> Arc<Stream> {
        let over_the_bound = lock(&self.streams)
            .leaving
            .iter()
            .nth_back(MAX_LEAVING - 1)
            .map(|(_, end)| Arc::clone(end));
        if let Some(end) = over_the_bound {
            // A failure loses the context, which the new queue's first command reports.
            let _ = end.wait();
        }
        self.collect();

        let mut streams = lock(&self.streams);
        let same_queue = streams
            .leaving
            .iter()
            .position(|(stream, _)| stream.raw == raw);
        match same_queue.and_then(|position| streams.leaving.remove(position)) {
            Some((stream, _)) => stream,
            None => streams.add(&self.link, raw, device, Duty::Adopted, Some(keeper)),
        }
    }

    /// Ends a lease. The stream's work may still be running.
    pub fn give_back(&self, stream: Arc<Stream>) {
        if stream.duty != Duty::Adopted {
            lock(&self.streams).spare.push(stream);
            return;
        }
        let end = if stream.is_idle() {
            None
        } else {
            stream.fence_or_finish()
        };
        let mut streams = lock(&self.streams);
        if let Some(end) = end {
            self.any_leaving.store(true, Ordering::Relaxed);
            streams.leaving.push_back((stream, Arc::new(end)));
        } else if stream.is_idle() {
            streams.vacate(&stream);
        }
    }

    /// Releases the adopted queues that have been dropped and whose work has finished. This
    /// function does not wait.
    pub fn collect(&self) {
        if !self.any_leaving.load(Ordering::Relaxed) {
            return;
        }
        // These streams are dropped after the lock is released, because dropping them runs another
        // library's destructors.
        let mut released = Vec::new();
        let mut streams = lock(&self.streams);
        streams.leaving.retain(|(stream, end)| {
            let has_ended = end.poll_passed();
            if has_ended {
                released.push(Arc::clone(stream));
            }
            !has_ended
        });
        for stream in &released {
            streams.vacate(stream);
        }
        self.any_leaving
            .store(!streams.leaving.is_empty(), Ordering::Relaxed);
    }

    /// Waits for every stream, when the context closes.
    pub fn finish_all(&self) {
        for stream in lock(&self.streams).by_index.iter().flatten() {
            // No caller is left to report a failure to.
            let _ = stream.finish();
        }
    }
}

impl Streams {
    /// The position of the spare stream to lease, or `None` if a new stream should be made.
    ///
    /// An idle stream is preferred, and a service stream counts as idle. If there is no idle stream
    /// and `MAX_BUSY` are busy, the oldest is chosen.
    fn best_spare(&self, device: usize, duty: Duty) -> Option<usize> {
        let mut fitting = (0..self.spare.len()).filter(|&position| {
            let stream = &self.spare[position];
            stream.device == device && stream.duty == duty
        });
        let is_free = |&position: &usize| duty == Duty::Service || self.spare[position].is_idle();
        let free = fitting.clone().find(is_free);
        if free.is_none() && fitting.clone().count() >= MAX_BUSY {
            fitting.next()
        } else {
            free
        }
    }

    /// Makes a stream at the lowest vacant index, which keeps the clocks of the streams short.
    fn add(
        &mut self,
        link: &Arc<Link>,
        raw: RawQueue,
        device: usize,
        duty: Duty,
        keeper: Option<Keeper>,
    ) -> Arc<Stream> {
        let (index, number) = self.vacant.pop_first().unwrap_or_else(|| {
            self.by_index.push(None);
            (self.by_index.len() - 1, 0)
        });
        let last = Stamp {
            stream: index,
            number,
        };
        let stream = Arc::new(Stream::new(link, raw, last, device, duty, keeper));
        self.by_index[index] = Some(Arc::clone(&stream));
        stream
    }

    /// Frees the index of `stream`, which no queue holds and whose work has finished.
    fn vacate(&mut self, stream: &Stream) {
        self.by_index[stream.index] = None;
        self.vacant.insert(stream.index, stream.submitted());
    }
}
