//! The guard through which every command reaches a stream.
//!
//! The step numbers in the comments refer to the protocol in the docs of the `ordering` module.

use std::sync::{Arc, MutexGuard};

use super::schedule::Schedule;
use super::{AddressList, Batch, Command, QueueInner, Receipt, Span};
use crate::error::{Error, Result};
use crate::runtime::allocation::{Allocation, Use};
use crate::runtime::ordering::{CommandClock, Duty, Fence};

/// One command on its way to a queue, whose lock the caller holds.
///
/// However the submission ends, even in an error or a panic, its sequence number is published.
/// Stamps may bear the number by then, so no other command may take it.
pub(super) struct Submission<'s, 'q> {
    queue: &'q QueueInner,
    schedule: &'s mut Schedule,
    /// `None` once the number is published. On an out-of-order queue, or beside a run, it is also
    /// `None` until the command has its place.
    unpublished: Option<Ticket>,
    /// Held from the first use of captured memory until the number is published.
    capture_lock: Option<MutexGuard<'q, ()>>,
}

/// A command's place: the position of its stream in the queue, and its sequence number there.
#[derive(Clone, Copy)]
struct Ticket {
    position: usize,
    number: u64,
}

impl Ticket {
    /// Takes the next sequence number of the queue's stream at `position` (step 1).
    #[inline]
    fn next(queue: &QueueInner, position: usize) -> Self {
        Self {
            position,
            number: queue.streams[position].submitted() + 1,
        }
    }
}

impl<'s, 'q> Submission<'s, 'q> {
    /// Begins a command on `queue`. `schedule` is the queue's own, borrowed from under its lock.
    #[inline]
    pub fn begin(queue: &'q QueueInner, schedule: &'s mut Schedule) -> Self {
        schedule.addresses.clear();
        let is_placed =
            queue.streams.len() == 1 && queue.batch.is_none() && schedule.holder.is_none();
        Self {
            queue,
            schedule,
            unpublished: is_placed.then(|| Ticket::next(queue, 0)),
            capture_lock: None,
        }
    }

    /// A stamper for use before the command is complete. With the stamper, a launch visits each
    /// view only once, while packing it. Returns `None` on an out-of-order queue, which has not
    /// chosen a stream yet, and beside a run, whose commands may have yet to be sent.
    #[inline]
    pub fn stamper(&mut self) -> Option<Stamper<'_>> {
        self.unpublished.map(|ticket| self.stamper_for(ticket))
    }

    #[inline]
    fn stamper_for(&mut self, ticket: Ticket) -> Stamper<'_> {
        Stamper {
            clock: self.schedule.clocks[ticket.position].command(ticket.number),
            addresses: &mut self.schedule.addresses,
        }
    }

    /// Orders `command` after all commands that conflict with it, and gives it to the driver or, in
    /// a run, to the run's batch.
    ///
    /// # Safety
    ///
    /// The command's work is as its variant of [`Work`](super::Work) requires. All device memory
    /// and staging memory that the work touches is among the command's uses, or has been stamped by
    /// this submission's stamper, with the same access.
    #[inline(always)]
    pub unsafe fn submit(self, command: Command<'_>) -> Result<Receipt<'q>> {
        let queue = self.queue;
        match &queue.batch {
            // SAFETY: the caller vouches for the command.
            Some(batch) if queue.can_hold(batch, &command.work) => unsafe {
                self.hold(batch, command)
            },
            // SAFETY: as above.
            _ => unsafe { self.send(command) },
        }
    }

    /// Like [`submit`](Self::submit), but always gives the command to the driver. A plain launch
    /// calls this, and so is compiled without the code for a run.
    ///
    /// # Safety
    ///
    /// As for [`submit`](Self::submit).
    // Out of line, the command and the receipt would pass through memory, which costs 15 ns.
    #[inline(always)]
    pub unsafe fn send(mut self, mut command: Command<'_>) -> Result<Receipt<'q>> {
        let queue = self.queue;
        let link = queue.streams[0].link();
        link.check()?;
        let ticket = match self.unpublished {
            Some(ticket) => ticket,
            None => Ticket::next(queue, self.schedule.choose(queue, command.uses)?),
        };
        self.unpublished = Some(ticket);
        let stream = &queue.streams[ticket.position];

        for used in command.uses {
            self.order(ticket, &command, *used)?;
        }
        let start = match stream.duty {
            Duty::Timed => Some(stream.fence().map_err(|error| self.fail(error))?),
            _ => None,
        };
        // SAFETY: the stream now follows every command that conflicts with the work's memory, whose
        // stamps keep it from being freed before the work has run. The caller vouches for the rest.
        let enqueued = unsafe {
            command
                .work
                .enqueue(stream, self.schedule.addresses.as_slice())
        };
        self.publish();
        enqueued.map_err(|error| self.fail(error))?;

        // The command is queued, so no failure from here on may read as if it had been refused.
        let span = match start {
            Some(start) => Some(self.end_span(ticket, start)?),
            None => None,
        };
        if queue.streams.len() > 1 {
            self.schedule.tails[ticket.position] = stream.fence().ok();
        }
        if link.needs_flush {
            stream.flush()?;
        }
        stream.pace(ticket.number, command.work.weight())?;
        Ok(Receipt::new(&queue.context, stream, ticket.number, span))
    }

    /// Orders `command` on the first stream, and leaves steps 4 and 5 to `batch`.
    ///
    /// # Safety
    ///
    /// As for [`submit`](Self::submit), and the queue [can hold](QueueInner::can_hold) the work.
    #[inline(always)]
    unsafe fn hold(mut self, batch: &Arc<Batch>, mut command: Command<'_>) -> Result<Receipt<'q>> {
        let queue = self.queue;
        let stream = &queue.streams[0];
        stream.link().check()?;
        let schedule = &mut *self.schedule;
        if !schedule
            .holder
            .as_ref()
            .is_some_and(|holder| Arc::ptr_eq(holder, batch))
        {
            stream.set_holder(Some(batch.clone()));
            schedule.holder = Some(Arc::clone(batch));
        }
        let number = schedule.last_held.max(stream.submitted()) + 1;
        schedule.last_held = number;
        schedule.tails[0] = None;

        let ticket = Ticket {
            position: 0,
            number,
        };
        let mut uses = command.uses.iter();
        let mut outcome = uses.try_for_each(|used| self.order(ticket, &command, *used));
        let goes_at_once = command.work.may_go_ahead() || stream.link().driver.graphs().is_none();
        if outcome.is_ok() && goes_at_once {
            let addresses = self.schedule.addresses.as_slice();
            // SAFETY: the stream follows every conflicting command that the driver has. Either the
            // driver has them all, or the work may go ahead. The caller vouches for the rest.
            let enqueued = unsafe { command.work.enqueue(stream, addresses) };
            outcome = enqueued.map_err(|error| self.fail(error));
        }
        // A refused command leaves only its number, which stamps may bear.
        // SAFETY: the command is ordered, and the caller vouches for the rest.
        let is_full =
            unsafe { batch.hold(&queue.context, number, outcome.is_ok().then_some(&command)) };
        self.capture_lock = None;
        outcome?;
        if is_full {
            stream.shed_held();
            stream.pace(number, 1)?;
        }
        Ok(Receipt::new(&queue.context, stream, number, None))
    }

    /// Makes the stream wait for the commands that conflict with `used`, and stamps the allocation
    /// (steps 2 and 3).
    #[inline(always)]
    fn order(&mut self, ticket: Ticket, command: &Command<'_>, used: Use<'_>) -> Result<()> {
        let mut stamper = self.stamper_for(ticket);
        if stamper.try_stamp_inline(used.region.allocation, used.writes) {
            return Ok(());
        }
        self.order_slowly(ticket, command, used)
            .map_err(|error| self.fail(error))
    }

    /// Orders a use that may need more than a stamp: a wait for another stream, a check, the
    /// capture lock, or the same for each allocation that a table reaches.
    fn order_slowly(&mut self, ticket: Ticket, command: &Command<'_>, used: Use<'_>) -> Result<()> {
        let queue = self.queue;
        let stream = &queue.streams[ticket.position];
        used.try_for_each_reached(|used| {
            let allocation = used.region.allocation;
            self.admit(command, used)?;
            if self
                .stamper_for(ticket)
                .try_stamp_admitted(allocation, used.writes)
            {
                return Ok(());
            }
            let clock = &mut self.schedule.clocks[ticket.position];
            let streams = &queue.context.streams;
            stream.catch_up(clock, allocation.ordering_clock(), used.writes, streams)?;
            self.stamper_for(ticket).stamp(allocation, used.writes);
            Ok(())
        })
    }

    /// Refuses memory that the command may not use, and takes the capture lock if the memory needs
    /// it.
    #[inline(always)]
    fn admit(&mut self, command: &Command<'_>, used: Use<'_>) -> Result<()> {
        let context = &self.queue.context;
        let allocation = used.region.allocation;
        let name = || (command.name)(used.at);
        allocation.check_reachable(context, self.queue.device(), name)?;
        if !allocation.is_captured() {
            return Ok(());
        }
        self.capture_lock
            .get_or_insert_with(|| context.lock_captured());
        if command.is_borrowed {
            allocation.claims.note_use(used.writes);
        } else if let Some(by) = allocation.claims.obstacle(used.writes) {
            return Err(Error::InUse {
                kernel: None,
                what: name(),
                by,
            });
        }
        Ok(())
    }

    /// Publishes the sequence number (step 5), and only then releases the capture lock, so that the
    /// next user of captured memory finds the number published.
    #[inline]
    fn publish(&mut self) {
        if let Some(ticket) = self.unpublished.take() {
            self.queue.streams[ticket.position].publish(ticket.number);
        }
        self.capture_lock = None;
    }

    /// Records the fence behind a timed command.
    fn end_span(&self, ticket: Ticket, start: Fence) -> Result<Span> {
        let stream = &self.queue.streams[ticket.position];
        let end = stream.fence().map_err(|cause| stream.link().lose(cause))?;
        Ok(Span {
            start: Arc::new(start),
            end: Arc::new(end),
        })
    }

    /// Returns `error`. If the error is [`Error::Lost`], the context is first marked as lost.
    #[cold]
    fn fail(&self, error: Error) -> Error {
        match error {
            Error::Lost(_) => self.queue.context.link.lose(error),
            _ => error,
        }
    }
}

impl Drop for Submission<'_, '_> {
    #[inline]
    fn drop(&mut self) {
        self.publish();
    }
}

/// Stamps allocations with a submission's number, and lists their addresses.
pub(super) struct Stamper<'a> {
    clock: CommandClock<'a>,
    addresses: &'a mut AddressList,
}

impl Stamper<'_> {
    /// Stamps `allocation` if the use needs nothing more, and returns whether it did. After
    /// `false`, the caller must add the use to the command's uses.
    #[inline]
    pub fn try_stamp(&mut self, allocation: &Allocation, writes: bool) -> bool {
        let stamped = allocation.clock.try_stamp(&self.clock, writes);
        self.list(allocation, stamped == Some(true));
        stamped.is_some()
    }

    /// Like [`try_stamp`](Self::try_stamp), but quicker. It succeeds only if this stream holds the
    /// last inline entry of the allocation's clock, which is the usual case.
    #[inline(always)]
    pub fn try_stamp_inline(&mut self, allocation: &Allocation, writes: bool) -> bool {
        let stamped = allocation.clock.try_stamp_inline(&self.clock, writes);
        self.list(allocation, stamped == Some(true));
        stamped.is_some()
    }

    /// Like [`try_stamp_inline`](Self::try_stamp_inline), for a use that the guard has admitted.
    #[inline(always)]
    fn try_stamp_admitted(&mut self, allocation: &Allocation, writes: bool) -> bool {
        let stamped = allocation
            .ordering_clock()
            .try_stamp_admitted(&self.clock, writes);
        self.list(allocation, stamped == Some(true));
        stamped.is_some()
    }

    fn stamp(&mut self, allocation: &Allocation, writes: bool) {
        let is_first_use = allocation.ordering_clock().stamp(&self.clock, writes);
        self.list(allocation, is_first_use);
    }

    #[inline(always)]
    fn list(&mut self, allocation: &Allocation, is_first_use: bool) {
        if is_first_use {
            self.addresses.add(allocation);
        }
    }
}
