//! Waiting for queued work, by blocking or as a future.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::Duration;

use super::waker::Signal;
use super::{Queue, Queued};
use crate::error::{Error, Owner, Result};
use crate::runtime::allocation::Collector;
use crate::runtime::observe;
use crate::runtime::ordering::Fence;
use crate::runtime::submission::{Receipt, Span};

/// Marks the end of one or more commands, like a recorded `cudaEvent_t`. Use it to wait for those
/// commands, or to time them.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let queue = context.queue()?;
/// let mut x = context.buffer::<u32>(2)?;
/// let mut y = context.buffer::<u32>(2)?;
/// let first = queue.fill(&mut x, &1)?.event()?;
/// let second = queue.fill(&mut y, &2)?.event()?;
/// let both = first.join(second);
/// both.wait()?;
/// assert!(both.is_done()?);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// You need no events to order commands that use the same memory, even on different queues.
///
/// An event is also a [`Future`] that works under any executor, and does not busy-wait. Dropping or
/// forgetting an event does not cancel its commands.
///
/// The manual has more under [queues and ordering](crate::manual::ordering).
pub struct Event {
    ends: Vec<End>,
    /// `None` unless every command was timed.
    spans: Option<Vec<Span>>,
    /// The position of the end for which the driver has been given a callback, and the signal that
    /// the callback fires.
    signal: Option<(usize, Arc<Signal>)>,
}

/// A fence that an event waits for. An event does not keep its context's memory or queues alive.
#[derive(Clone)]
struct End {
    fence: Arc<Fence>,
    collector: Collector,
}

impl Event {
    /// An event that finishes with the operation of `receipt`.
    pub(super) fn after(receipt: Receipt<'_>) -> Result<Self> {
        receipt.stream.send_through(receipt.number);
        let end = |fence| End {
            fence,
            collector: receipt.context.collector(),
        };
        let ends = match &receipt.spans {
            // The last command's fence is polled first. The others have finished by the time it
            // has, so a future is woken only once.
            Some(spans) => spans
                .iter()
                .rev()
                .map(|span| end(Arc::clone(&span.end)))
                .collect(),
            None => vec![end(Arc::new(receipt.stream.fence()?))],
        };
        Ok(Self {
            ends,
            spans: receipt.spans.map(Arc::unwrap_or_clone),
            signal: None,
        })
    }

    /// Blocks until the work has finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work in the event's context has failed on the device.
    pub fn wait(&self) -> Result<()> {
        let _operation = observe::wait("event");
        // A failure in one context must not cut the wait for another context short.
        let waited = self.fences().map(Fence::wait).fold(Ok(()), Result::and);
        self.collect();
        waited
    }

    /// Whether the work has finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`] if work in the event's context has failed on the device.
    pub fn is_done(&self) -> Result<bool> {
        self.first_running(0).map(|running| running.is_none())
    }

    /// An event that finishes when both events have. They may be of different contexts.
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

    /// Queues `next` on `queue` to start after this event. The host does not wait in between.
    ///
    /// Commands that conflict over memory are ordered anyway. This method is for commands that do
    /// not conflict.
    ///
    /// # Errors
    ///
    /// [`Error::Foreign`] if the event is of another context than `queue`, or the error of `next`.
    pub fn and_then<'q>(
        &self,
        queue: &'q Queue,
        next: impl FnOnce(&'q Queue) -> Result<Queued<'q>>,
    ) -> Result<Self> {
        let link = &queue.inner().context.link;
        if !self.fences().all(|fence| Arc::ptr_eq(fence.link(), link)) {
            return Err(Error::Foreign {
                kernel: None,
                what: "the event".into(),
                owner: Owner::Context,
            });
        }
        for stream in &queue.inner().streams {
            self.fences().try_for_each(|fence| stream.follow(fence))?;
        }
        next(queue)?.event()
    }

    /// Waits, and returns how long the work ran on the device.
    ///
    /// For an operation of several commands, such as a sort or a long write, and for joined events,
    /// the result is the sum over all commands.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a queue was not [timed](crate::QueueBuilder::timed), and
    /// [`Error::Lost`] if work in the event's context has failed on the device.
    pub fn duration(&self) -> Result<Duration> {
        let Some(spans) = &self.spans else {
            return Err(Error::Invalid(
                "the queue keeps no times: make it with `queue_builder().timed()`".into(),
            ));
        };
        self.wait()?;
        // SAFETY: both fences of a span are of one timed stream. The later fence has finished, and
        // so the earlier one has too.
        let duration = |span: &Span| unsafe { span.end.duration_since(&span.start) };
        spans.iter().map(duration).sum()
    }

    fn fences(&self) -> impl Iterator<Item = &Fence> {
        self.ends.iter().map(|end| &*end.fence)
    }

    /// The position of the first end that has not finished, given that all before `from` have.
    fn first_running(&self, from: usize) -> Result<Option<usize>> {
        for (position, end) in self.ends.iter().enumerate().skip(from) {
            if !end.fence.is_done()? {
                return Ok(Some(position));
            }
        }
        self.collect();
        Ok(None)
    }

    /// Lets each context that is still open release what the finished work has kept alive.
    fn collect(&self) {
        let same_context = |a: &End, b: &End| Arc::ptr_eq(a.fence.link(), b.fence.link());
        for ends in self.ends.chunk_by(same_context) {
            ends[0].collector.collect();
        }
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
                // The signal has fired, so this returns at once, with the failure if there was one.
                self.ends[*position].fence.wait()?;
                from = position + 1;
            }
            let Some(position) = self.first_running(from)? else {
                return Poll::Ready(Ok(()));
            };
            self.signal = Some((position, Signal::after(&self.ends[position].fence)?));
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
