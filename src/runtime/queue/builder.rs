//! Makes queues.

use super::Queue;
use crate::error::Result;
use crate::runtime::context::Context;
use crate::runtime::device::Device;
use crate::runtime::ordering::Duty;
use crate::runtime::submission::QueueInner;

/// The number of streams in an out-of-order queue, and so the most commands that it runs at once.
const OUT_OF_ORDER_STREAMS: usize = 4;

/// Makes a [`Queue`] that is on another device, is out of order, or times its commands. A builder
/// comes from [`Context::queue_builder`].
///
/// ```
/// let context = devcopy::Context::new()?;
/// let queue = context.queue_builder().timed().build()?;
/// let mut buffer = context.buffer::<u8>(2)?;
/// let event = queue.fill(&mut buffer, &1)?.event()?;
/// println!("the fill took {:?}", event.duration()?);
/// assert!(event.is_done()?);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// The manual has more under [queues and ordering](crate::manual::ordering).
#[derive(Clone, Debug)]
#[must_use]
pub struct QueueBuilder<'a> {
    context: &'a Context,
    device: Device,
    out_of_order: bool,
    timed: bool,
}

impl Context {
    /// Makes an in-order queue on the default device.
    ///
    /// # Errors
    ///
    /// [`Error::Driver`](crate::Error::Driver) if the driver cannot make a queue.
    pub fn queue(&self) -> Result<Queue> {
        self.queue_builder().build()
    }

    /// A builder for a queue that is on another device, is out of order, or times its commands.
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
    /// Puts the queue on another of the context's devices.
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Lets commands on unrelated memory overlap, up to four at once. Each command then costs a
    /// driver event.
    pub fn out_of_order(self) -> Self {
        Self {
            out_of_order: true,
            ..self
        }
    }

    /// Times each command on the device, for [`Event::duration`](crate::Event::duration). Each
    /// command then costs two driver events.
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
    /// [`Error::Invalid`](crate::Error::Invalid) if the device is not one of the context's, and
    /// [`Error::Driver`](crate::Error::Driver) if the driver cannot make a queue.
    pub fn build(self) -> Result<Queue> {
        let context = self.context.inner();
        let device = context.position(self.device)?;
        let duty = if self.timed { Duty::Timed } else { Duty::Plain };
        let streams = if self.out_of_order {
            OUT_OF_ORDER_STREAMS
        } else {
            1
        };
        QueueInner::lease(context, device, duty, streams).map(Queue::new)
    }
}
