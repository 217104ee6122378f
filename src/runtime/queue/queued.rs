//! The receipt that users get for a queued operation.

use std::fmt;

use super::Event;
use crate::error::Result;
use crate::runtime::observe;
use crate::runtime::submission::Receipt;

/// The receipt that a launch, a copy or a fill returns. Use it to wait for that operation, or to
/// get an [`Event`]. A receipt costs nothing, and may be ignored.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let queue = context.queue()?;
/// let mut buffer = context.buffer::<u32>(2)?;
/// let event = queue.fill(&mut buffer, &1)?.event()?;
/// queue.fill(&mut buffer, &2)?.wait()?;
/// assert!(event.is_done()?);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// [`event`](Self::event) stands in for `cudaEventRecord`. Call it before you queue more work. A
/// driver's event can only be put at the end of a queue, so an event that is made later also waits
/// for the work that has come since.
///
/// The manual has more under [queues and ordering](crate::manual::ordering).
#[derive(Clone)]
pub struct Queued<'q>(pub(crate) Receipt<'q>);

impl Queued<'_> {
    /// An event that finishes with the operation.
    ///
    /// # Errors
    ///
    /// [`Error::Driver`](crate::Error::Driver) if the driver cannot make an event.
    pub fn event(self) -> Result<Event> {
        Event::after(self.0)
    }

    /// Blocks until the operation has finished.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if work in this context has failed on the device.
    pub fn wait(self) -> Result<()> {
        let _operation = observe::wait("command");
        let waited = self.0.stream.wait_for(self.0.number);
        self.0.context.collect();
        waited
    }

    /// See [`Receipt::after`].
    #[cfg(feature = "trace")]
    pub(crate) fn after(self, earlier: impl Into<Option<Self>>) -> Self {
        Self(self.0.after(earlier.into().map(|earlier| earlier.0)))
    }
}

impl fmt::Debug for Queued<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queued")
            .field("number", &self.0.number)
            .finish_non_exhaustive()
    }
}
