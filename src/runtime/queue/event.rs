//! Waiting for queued work, by blocking or as a future.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::Duration;

use super::waker::Signal;
use super::{Lane, Marker, Queue};
use crate::error::{Error, Result};

/// The receipt for a queued operation. It costs nothing, and may be ignored.
///
/// Take its [`event`](Self::event) before queueing more: a driver event can only be put at the end
/// of a queue, so one that is made later also waits for what has come since.
#[derive(Clone)]
pub struct Queued<'q> {
    pub(super) lane: &'q Arc<Lane>,
    pub(super) number: u64,
    /// On a timed queue, the span of each command that the operation took, in order.
    spans: Option<Arc<Vec<Span>>>,
}

/// The markers on either side of a command on a timed queue.
#[derive(Clone)]
pub(super) struct Span {
    pub start: Arc<Marker>,
    pub end: Arc<Marker>,
}

impl<'q> Queued<'q> {
    #[inline]
    pub(super) fn new(lane: &'q Arc<Lane>, number: u64, span: Option<Span>) -> Self {
        Self {
            lane,
            number,
            spans: span.map(|span| Arc::new(vec![span])),
        }
    }

    /// One receipt for an operation of several commands: those of `earlier`, and then this
    /// receipt's.
    ///
    /// Only the last command is waited for. So each earlier command must conflict with a later one,
    /// which puts the two in order even on different lanes.
    #[inline]
    pub(crate) fn after(mut self, earlier: impl Into<Option<Self>>) -> Self {
        if let (Some(own), Some(mut all)) = (
            &self.spans,
            earlier.into().and_then(|earlier| earlier.spans),
        ) {
            Arc::make_mut(&mut all).extend_from_slice(own);
            self.spans = Some(all);
        }
        self
    }

    /// An event that finishes with the operation.
    ///
    /// # Errors
    ///
    /// If the driver cannot make one.
    pub fn event(self) -> Result<Event> {
        let ends = match &self.spans {
            // The last command comes first, so that a future is woken once.
            Some(spans) => spans
                .iter()
                .rev()
                .map(|span| Arc::clone(&span.end))
                .collect(),
            None => vec![Arc::new(self.lane.mark()?)],
        };
        Ok(Event {
            ends,
            spans: self.spans.map(Arc::unwrap_or_clone),
            signal: None,
        })
    }

    /// Blocks until the operation has finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work in this context has failed on the device.
    pub fn wait(self) -> Result<()> {
        let waited = self.lane.wait_for(self.number);
        self.lane.link.collect();
        waited
    }
}

impl fmt::Debug for Queued<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queued")
            .field("number", &self.number)
            .finish_non_exhaustive()
    }
}

/// The end of one or more commands. It is a [`Future`] under any executor, and does not spin.
///
/// Nothing depends on an event being kept: dropping or forgetting one cancels nothing.
pub struct Event {
    ends: Vec<Arc<Marker>>,
    /// `None` unless every command was timed.
    spans: Option<Vec<Span>>,
    /// The marker that a callback has been asked for, by position, and its signal.
    signal: Option<(usize, Arc<Signal>)>,
}

impl Event {
    /// Blocks until the work has finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work in its context has failed on the device.
    pub fn wait(&self) -> Result<()> {
        let waited = self.ends.iter().try_for_each(|end| end.wait());
        self.collect();
        waited
    }

    /// Whether the work has finished.
    ///
    /// # Errors
    ///
    /// As for [`wait`](Self::wait).
    pub fn is_done(&self) -> Result<bool> {
        self.first_running(0).map(|running| running.is_none())
    }

    /// An event that finishes when both have. They may be of different contexts.
    #[must_use]
    pub fn join(self, other: Self) -> Self {
        // Only the shorter lists move, so a fold from either side takes linear time.
        let (mut longer, shorter) = if self.ends.len() < other.ends.len() {
            (other, self)
        } else {
            (self, other)
        };
        longer.ends.extend(shorter.ends);
        longer.spans = longer.spans.zip(shorter.spans).map(|(mut all, more)| {
            all.extend(more);
            all
        });
        longer
    }

    /// Queues `next` on `queue` to start after this event, without the host waiting in between.
    ///
    /// Commands that share memory are ordered anyway. This is for those that do not.
    ///
    /// # Errors
    ///
    /// If the event is of another context than `queue`, or `next` fails.
    pub fn and_then<'q>(
        &self,
        queue: &'q Queue,
        next: impl FnOnce(&'q Queue) -> Result<Queued<'q>>,
    ) -> Result<Self> {
        if self
            .ends
            .iter()
            .any(|end| !Arc::ptr_eq(end.link(), &queue.context().0.link))
        {
            return Err(Error::Foreign {
                what: "the event".into(),
                owner: crate::Owner::Context,
            });
        }
        for lane in &queue.lanes {
            self.ends.iter().try_for_each(|end| lane.follow(end))?;
        }
        next(queue)?.event()
    }

    /// Waits, and returns how long the work ran on the device.
    ///
    /// For an operation of several commands, such as a sort or a long write, and for joined events,
    /// that is the sum over all commands.
    ///
    /// # Errors
    ///
    /// If a queue was not [timed](crate::QueueBuilder::timed), or as for [`wait`](Self::wait).
    pub fn duration(&self) -> Result<Duration> {
        let untimed = || {
            Error::Invalid(
                "the queue keeps no times: make it with `queue_builder().timed()`".into(),
            )
        };
        let spans = self.spans.as_ref().ok_or_else(untimed)?;
        self.wait()?;
        let elapsed = |Span { start, end }: &Span| {
            // SAFETY: both events are of one timed lane. The later has finished, and so has the
            // earlier.
            unsafe { end.link().driver.elapsed(start.raw, end.raw) }
        };
        spans.iter().map(elapsed).sum()
    }

    /// The position of the first marker, from `from` on, that has not finished. Those before `from`
    /// have.
    fn first_running(&self, from: usize) -> Result<Option<usize>> {
        for (position, end) in self.ends.iter().enumerate().skip(from) {
            if !end.is_done()? {
                return Ok(Some(position));
            }
        }
        self.collect();
        Ok(None)
    }

    /// Lets each context release what the finished work has kept alive.
    fn collect(&self) {
        let contexts = self.ends.chunk_by(|a, b| Arc::ptr_eq(a.link(), b.link()));
        contexts.for_each(|ends| ends[0].link().collect());
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self {
            ends: self.ends.clone(),
            spans: self.spans.clone(),
            signal: None,
        }
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<()>> {
        loop {
            let mut from = 0;
            if let Some((position, signal)) = &self.signal {
                task::ready!(signal.poll(task.waker()));
                // This returns at once, with the failure if there was one.
                self.ends[*position].wait()?;
                from = position + 1;
            }
            let Some(position) = self.first_running(from)? else {
                return Poll::Ready(Ok(()));
            };
            self.signal = Some((position, Signal::after(&self.ends[position])?));
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event")
            .field("commands", &self.ends.len())
            .finish_non_exhaustive()
    }
}
