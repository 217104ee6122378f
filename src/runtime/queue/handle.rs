//! The queue that users hold.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use super::lane::Owner;
use super::order::Order;
use super::staging::Staging;
use super::{Command, Duty, Lane, Queued, Use};
use crate::backend::{RawQueue, lock};
use crate::error::Result;
use crate::runtime::kernel::Scratch;
use crate::runtime::{Context, Device};

/// A line of work for one device.
///
/// Its methods return once the work is queued. Each command waits for the earlier ones, on any
/// queue, that write what it uses or read what it writes; so does access from the host. Dropping a
/// queue does not wait, and its work still runs.
///
/// A host that gets 8,192 commands ahead of the device waits until half of them have run.
pub struct Queue {
    context: Context,
    /// One for an in-order queue.
    pub(crate) lanes: Vec<Arc<Lane>>,
    state: Mutex<State>,
}

/// What the queue's lock guards.
pub(crate) struct State {
    pub order: Order,
    pub staging: Staging,
    pub scratch: Scratch,
}

/// Makes a [`Queue`] that is not the usual one. It comes from [`Context::queue_builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder<'a> {
    context: &'a Context,
    device: Device,
    out_of_order: bool,
    timed: bool,
}

impl Context {
    /// An in-order queue on the default device.
    ///
    /// # Errors
    ///
    /// If the driver cannot make one.
    pub fn queue(&self) -> Result<Queue> {
        self.queue_builder().build()
    }

    /// Starts a queue on another device, out of order, or with timing.
    pub fn queue_builder(&self) -> QueueBuilder<'_> {
        QueueBuilder {
            context: self,
            device: self.device(),
            out_of_order: false,
            timed: false,
        }
    }
}

impl QueueBuilder<'_> {
    /// How many chains of commands an out-of-order queue can run side by side.
    const LANES: usize = 4;

    /// Puts the queue on another of the context's devices.
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Lets commands on unrelated memory overlap, up to four at once. Each costs a driver event.
    pub fn out_of_order(self) -> Self {
        Self {
            out_of_order: true,
            ..self
        }
    }

    /// Times each command on the device, for [`Event::duration`](crate::Event::duration). Each
    /// costs two driver events.
    pub fn timed(self) -> Self {
        Self {
            timed: true,
            ..self
        }
    }

    /// Makes the queue.
    ///
    /// # Errors
    ///
    /// If the device is not the context's, or the driver cannot make a queue.
    pub fn build(self) -> Result<Queue> {
        let shared = &self.context.0;
        let device = self.context.position(self.device)?;
        let mut lanes = Vec::new();
        for _ in 0..if self.out_of_order { Self::LANES } else { 1 } {
            let lane = shared.lanes.lease(
                &shared.link,
                device,
                if self.timed { Duty::Timed } else { Duty::Plain },
            );
            let lane = lane.inspect_err(|_| {
                lanes
                    .drain(..)
                    .for_each(|lane| shared.lanes.give_back(lane))
            })?;
            lanes.push(lane);
        }
        Ok(Queue::over(self.context, lanes))
    }
}

impl Queue {
    /// A queue over another library's, which is in order and which `owner` keeps alive.
    #[cfg_attr(
        not(any(feature = "opencl", feature = "cudarc")),
        expect(dead_code, reason = "interop adopts")
    )]
    pub(crate) fn adopted(context: &Context, raw: RawQueue, device: usize, owner: Owner) -> Self {
        Self::over(
            context,
            vec![context.0.lanes.adopt(&context.0.link, raw, device, owner)],
        )
    }

    pub(crate) fn for_service(context: &Context, device: usize) -> Result<Self> {
        Ok(Self::over(
            context,
            vec![
                context
                    .0
                    .lanes
                    .lease(&context.0.link, device, Duty::Service)?,
            ],
        ))
    }

    fn over(context: &Context, lanes: Vec<Arc<Lane>>) -> Self {
        let state = State {
            order: Order::new(&lanes),
            staging: Staging::default(),
            scratch: Scratch::default(),
        };
        Self {
            context: context.clone(),
            lanes,
            state: Mutex::new(state),
        }
    }

    /// The context that it belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The device that it runs on.
    pub fn device(&self) -> Device {
        self.context.devices()[self.position()]
    }

    /// Sends the queued commands to the device, and does not wait for them.
    ///
    /// devcopy's own commands start by themselves, on every device but a simulator. This is for
    /// commands that other code has put on an adopted queue.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if work in this context has failed on the device.
    pub fn flush(&self) -> Result<()> {
        self.lanes.iter().try_for_each(|lane| lane.flush())
    }

    /// Waits for all that has been queued.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if work in this context has failed on the device.
    pub fn finish(&self) -> Result<()> {
        // Every lane is waited for, whatever an earlier one said.
        let finished = self
            .lanes
            .iter()
            .map(|lane| lane.finish())
            .reduce(Result::and);
        self.context.0.link.collect();
        finished.unwrap_or(Ok(()))
    }

    /// The position of its device among the context's.
    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.lanes[0].device
    }

    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Queues a command that is no launch. See [`Order::submit`].
    pub(crate) fn submit(
        &self,
        uses: &[Use<'_>],
        enqueue: impl FnOnce(&Lane) -> Result<()>,
    ) -> Result<Queued<'_>> {
        self.lock()
            .order
            .submit(self, &Command::transfer(uses), |lane, _| enqueue(lane))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.lanes
            .drain(..)
            .for_each(|lane| self.context.0.lanes.give_back(lane));
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", &self.device())
            .finish_non_exhaustive()
    }
}
