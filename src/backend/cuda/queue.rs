//! Implements [`Queues`] with CUDA streams and events.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::time::Duration;

use super::Cuda;
use super::api::CU;
use super::types::*;
use crate::backend::{Callback, Queues, RawEvent, RawQueue};
use crate::error::Result;

// SAFETY: a stream runs in order, and an event completes only after the commands before it.
unsafe impl Queues for Cuda {
    fn native_context(&self) -> *mut c_void {
        self.context.cast()
    }

    fn create_queue(&self, _device: usize, _timed: bool) -> Result<RawQueue> {
        let _entered = self.enter()?;
        let mut stream = null_mut();
        // SAFETY: `stream` is valid for a write.
        unsafe { CU.cuStreamCreate(&raw mut stream, CU_STREAM_NON_BLOCKING) }?;
        Ok(RawQueue(stream.cast()))
    }

    unsafe fn destroy_queue(&self, queue: RawQueue) {
        let _entered = self.enter();
        // SAFETY: the caller gives the stream up. The driver keeps it until its work is done.
        let _ = unsafe { CU.cuStreamDestroy_v2(queue.0.cast()) };
    }

    /// CUDA has no flush call, but querying a stream makes the driver submit its batched commands.
    unsafe fn flush(&self, queue: RawQueue) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the stream is alive.
        unsafe { CU.poll("cuStreamQuery", CU.cuStreamQuery, queue.0.cast()) }.map(drop)
    }

    unsafe fn finish(&self, queue: RawQueue) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the stream is alive.
        unsafe { CU.cuStreamSynchronize(queue.0.cast()) }
    }

    unsafe fn record(&self, queue: RawQueue, timed: bool) -> Result<RawEvent> {
        let _entered = self.enter()?;
        let mut event = null_mut();
        let flags = if timed {
            CU_EVENT_DEFAULT
        } else {
            CU_EVENT_DISABLE_TIMING
        };
        // SAFETY: `event` is valid for a write.
        unsafe { CU.cuEventCreate(&raw mut event, flags) }?;
        // SAFETY: the event and the stream are alive, in one context.
        let recorded = unsafe { CU.cuEventRecord(event, queue.0.cast()) };
        let event = RawEvent(event.cast());
        if recorded.is_err() {
            // SAFETY: the event has not left this function.
            unsafe { self.release_event(event) };
        }
        recorded.map(|()| event)
    }

    unsafe fn release_event(&self, event: RawEvent) {
        let _entered = self.enter();
        // SAFETY: the caller gives the event up. The driver keeps it until it completes.
        let _ = unsafe { CU.cuEventDestroy_v2(event.0.cast()) };
    }

    unsafe fn is_done(&self, event: RawEvent) -> Result<bool> {
        let _entered = self.enter()?;
        // SAFETY: the event is alive.
        unsafe { CU.poll("cuEventQuery", CU.cuEventQuery, event.0.cast()) }
    }

    unsafe fn wait(&self, event: RawEvent) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the event is alive.
        unsafe { CU.cuEventSynchronize(event.0.cast()) }
    }

    unsafe fn queue_after(&self, queue: RawQueue, event: RawEvent) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the stream and the event are alive.
        unsafe { CU.cuStreamWaitEvent(queue.0.cast(), event.0.cast(), 0) }
    }

    /// A callback blocks the stream that it is in, so each callback gets a stream of its own.
    ///
    /// This uses a stream callback because a host function would not run after a fault.
    unsafe fn notify(&self, event: RawEvent, done: Callback) -> Result<()> {
        let _entered = self.enter()?;
        let stream = self.create_queue(0, false)?;
        // SAFETY: the stream and the event are alive.
        let waiting = unsafe { self.queue_after(stream, event) };
        // SAFETY: the stream is alive.
        let added = waiting.and_then(|()| unsafe { add_callback(stream, done) });
        // SAFETY: the stream has not left this function.
        unsafe { self.destroy_queue(stream) };
        added
    }

    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let _entered = self.enter()?;
        let mut millis = 0_f32;
        // SAFETY: both events are alive.
        unsafe { CU.cuEventElapsedTime(&raw mut millis, start.0.cast(), end.0.cast()) }?;
        Ok(Duration::try_from_secs_f32(millis / 1000.0).unwrap_or_default())
    }
}

/// Has the driver call `done` after the commands that are in `stream` so far.
///
/// # Safety
///
/// The stream is alive.
unsafe fn add_callback(stream: RawQueue, done: Callback) -> Result<()> {
    extern "C" fn run(_: CUstream, _status: i32, done: *mut c_void) {
        // SAFETY: this is the box that is leaked below, and the driver calls back only once.
        let done = unsafe { Box::from_raw(done.cast::<Callback>()) };
        done();
    }
    let done = Box::into_raw(Box::new(done));
    // SAFETY: the stream is alive, and `run` expects this box.
    let added = unsafe { CU.cuStreamAddCallback(stream.0.cast(), Some(run), done.cast(), 0) };
    if added.is_err() {
        // SAFETY: the driver has refused the callback, so the box is still ours.
        drop(unsafe { Box::from_raw(done) });
    }
    added
}
