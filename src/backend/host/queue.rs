//! Queues and events.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use super::clock::Clock;
use super::judge::{Verdict, require};
use super::machine::Machine;
use super::{Call, Fault, Host};
use crate::backend::{Callback, Queues, RawEvent, RawQueue};
use crate::error::Result;

pub(super) struct Event {
    /// The commands that have run when the event is done.
    after: Clock,
    /// The position of its queue.
    queue: usize,
    is_timed: bool,
}

impl Machine {
    /// The commands that `call` has to wait for: those before `event`, or none if a planted fault
    /// omits the call.
    fn awaited_by(&mut self, call: Call, event: RawEvent) -> Verdict<Clock> {
        let after = self.events.get(event.0)?.after.clone();
        Ok(self.unless_omitted(call, after))
    }

    fn unless_omitted(&mut self, call: Call, awaited: Clock) -> Clock {
        if self.calls.strikes(Fault::Omit(call)) {
            Clock::default()
        } else {
            awaited
        }
    }
}

// SAFETY: only the first command of a queue ever runs, and a command has ended once it has run.
unsafe impl Queues for Host {
    fn native_context(&self) -> *mut c_void {
        Arc::as_ptr(&self.machine).cast_mut().cast()
    }

    fn create_queue(&self, _device: usize, _timed: bool) -> Result<RawQueue> {
        self.call(Call::CreateQueue, |machine| Ok(machine.create_queue()))
    }

    unsafe fn destroy_queue(&self, queue: RawQueue) {
        self.release(Call::DestroyQueue, |machine| {
            machine.flush(queue)?;
            machine.queue_handles.remove(queue.0).map(drop)
        });
    }

    unsafe fn flush(&self, queue: RawQueue) -> Result<()> {
        self.call(Call::Flush, |machine| machine.flush(queue).map(drop))
    }

    unsafe fn finish(&self, queue: RawQueue) -> Result<()> {
        let awaited = self.call(Call::Finish, |machine| {
            let queued = machine.flush(queue)?;
            Ok(machine.unless_omitted(Call::Finish, queued))
        })?;
        self.wait_for(&awaited)
    }

    unsafe fn record(&self, queue: RawQueue, timed: bool) -> Result<RawEvent> {
        self.call(Call::Record, |machine| {
            let event = Event {
                after: machine.flush(queue)?,
                queue: *machine.queue_handles.get(queue.0)?,
                is_timed: timed,
            };
            Ok(RawEvent(machine.events.insert(event)))
        })
    }

    unsafe fn release_event(&self, event: RawEvent) {
        self.release(Call::ReleaseEvent, |machine| {
            machine.events.remove(event.0).map(drop)
        });
    }

    unsafe fn is_done(&self, event: RawEvent) -> Result<bool> {
        self.call(Call::IsDone, |machine| {
            let awaited = machine.awaited_by(Call::IsDone, event)?;
            Ok(machine.poll(&awaited))
        })?
    }

    unsafe fn wait(&self, event: RawEvent) -> Result<()> {
        let awaited = self.call(Call::Wait, |machine| machine.awaited_by(Call::Wait, event))?;
        self.wait_for(&awaited)
    }

    unsafe fn queue_after(&self, queue: RawQueue, event: RawEvent) -> Result<()> {
        self.call(Call::QueueAfter, |machine| {
            let awaited = machine.awaited_by(Call::QueueAfter, event)?;
            machine.queue_after(queue, &awaited)
        })
    }

    unsafe fn notify(&self, event: RawEvent, done: Callback) -> Result<()> {
        self.call(Call::Notify, |machine| {
            let awaited = machine.awaited_by(Call::Notify, event)?;
            machine.call_after(awaited, done);
            Ok(())
        })
    }

    /// Each command takes one microsecond.
    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        self.call(Call::Elapsed, |machine| {
            let start = machine.events.get(start.0)?;
            let end = machine.events.get(end.0)?;
            for event in [start, end] {
                require(event.is_timed, "both events are timed")?;
                let has_finished = machine.seen.contains_all(&event.after);
                require(has_finished, "both events have finished")?;
            }
            let commands = end.after.last(end.queue) - start.after.last(end.queue);
            Ok(Duration::from_micros(commands))
        })
    }
}
