//! The public `Queue`, with its methods that flush and wait, and `Context::trim`.

use std::fmt;

use crate::error::Result;
use crate::runtime::context::Context;
use crate::runtime::device::Device;
use crate::runtime::observe;
use crate::runtime::submission::QueueInner;

/// Runs launches, copies and fills on one device. It is a CUDA stream or an OpenCL command queue.
///
/// ```
/// let context = devcopy::Context::new()?;
/// let first = context.queue()?;
/// let second = context.queue()?;
/// let mut x = context.buffer::<u32>(2)?;
/// let mut y = context.buffer::<u32>(2)?;
///
/// first.write(&mut x, 0, &[1, 2])?;
/// // The copy waits for the write, with no `cudaStreamWaitEvent`.
/// second.copy(&x, &mut y)?;
/// assert_eq!(y.to_vec()?, [1, 2]);
/// # Ok::<(), devcopy::Error>(())
/// ```
///
/// A queue's methods return once the work is queued. Each command waits for the earlier commands,
/// on any queue, that write what it uses or read what it writes. Access from the host waits in the
/// same way. Dropping a queue does not wait, and its work still runs.
///
/// A host that gets 8,192 commands ahead of the device waits until half of them have run.
///
/// The manual has more under [queues and ordering](crate::manual::ordering).
pub struct Queue(QueueInner);

impl Queue {
    pub(crate) fn new(inner: QueueInner) -> Self {
        Self(inner)
    }

    #[inline]
    pub(crate) fn inner(&self) -> &QueueInner {
        &self.0
    }

    /// Identifies the recording whose run this handle belongs to, among those that are alive.
    #[cfg(feature = "trace")]
    pub(crate) fn recording_id(&self) -> Option<usize> {
        let batch = self.0.batch.as_ref()?;
        Some(std::sync::Arc::as_ptr(batch).addr())
    }

    /// Tells the queues of a context apart. A later queue may get the number of a dropped one.
    #[cfg(feature = "trace")]
    pub(crate) fn stream_id(&self) -> usize {
        std::sync::Arc::as_ptr(&self.0.streams[0]).addr()
    }

    /// The context that the queue belongs to.
    #[inline]
    pub fn context(&self) -> &Context {
        Context::from_inner(&self.0.context)
    }

    /// The device that the queue runs on.
    pub fn device(&self) -> Device {
        self.context().devices()[self.0.device()]
    }

    /// Sends the queued commands to the device, and does not wait for them.
    ///
    /// devcopy's own commands start without a flush, on every device but a simulator. This method
    /// is for commands that other code has put on an adopted queue.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if work in this context has failed on the device.
    pub fn flush(&self) -> Result<()> {
        self.0.send_held();
        self.0.streams.iter().try_for_each(|stream| stream.flush())
    }

    /// Waits for all commands that have been queued.
    ///
    /// # Errors
    ///
    /// [`Error::Lost`](crate::Error::Lost) if work in this context has failed on the device.
    pub fn finish(&self) -> Result<()> {
        let _operation = observe::wait("queue");
        self.0.finish()
    }
}

impl Context {
    /// Returns the memory of dropped buffers to the driver, after waiting for the last commands
    /// that use that memory.
    ///
    /// A context keeps up to 1 GiB of such memory for reuse. The context frees that memory itself
    /// before it reports [`Error::OutOfMemory`](crate::Error::OutOfMemory), so this method is for
    /// the sake of other libraries in the process.
    pub fn trim(&self) {
        super::per_thread::drop_parked();
        self.inner().trim();
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("device", &self.device())
            .finish_non_exhaustive()
    }
}
