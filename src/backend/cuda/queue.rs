//! Streams and events.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::time::Duration;

use super::Cuda;
use super::api::{CU, unless};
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
        // SAFETY: the result has a place to go.
        unsafe { CU.cuStreamCreate(&raw mut stream, CU_STREAM_NON_BLOCKING) }?;
        Ok(RawQueue(stream.cast()))
    }

    unsafe fn destroy_queue(&self, queue: RawQueue) {
        let _entered = self.enter();
        // SAFETY: the caller gives the stream up. The driver keeps it until its work is done.
        let _ = unsafe { CU.cuStreamDestroy_v2(queue.0.cast()) };
    }

    /// CUDA has no call for this alone. Asking whether the stream is idle sends what the driver has
    /// collected.
    unsafe fn flush(&self, queue: RawQueue) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: the stream is alive.
        unless(CUDA_ERROR_NOT_READY, unsafe {
            CU.cuStreamQuery(queue.0.cast())
        })
        .map(drop)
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
        // SAFETY: the result has a place to go.
        unsafe { CU.cuEventCreate(&raw mut event, flags) }?;
        // SAFETY: the event and the stream are alive, in one context.
        let recorded = unsafe { CU.cuEventRecord(event, queue.0.cast()) };
        let event = RawEvent(event.cast());
        // SAFETY: nobody else has the event.
        recorded
            .map(|()| event)
            .inspect_err(|_| unsafe { self.release_event(event) })
    }

    unsafe fn release_event(&self, event: RawEvent) {
        let _entered = self.enter();
        // SAFETY: the caller gives the event up. The driver keeps it until it completes.
        let _ = unsafe { CU.cuEventDestroy_v2(event.0.cast()) };
    }

    unsafe fn is_done(&self, event: RawEvent) -> Result<bool> {
        let _entered = self.enter()?;
        // SAFETY: the event is alive.
        let status = unsafe { CU.cuEventQuery(event.0.cast()) };
        unless(CUDA_ERROR_NOT_READY, status).map(|done| done.is_some())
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

    /// A callback holds up its stream, so it gets one of its own. Unlike a host function, it also
    /// runs after a fault.
    unsafe fn notify(&self, event: RawEvent, done: Callback) -> Result<()> {
        extern "C" fn finished(_: CUstream, _status: i32, done: *mut c_void) {
            // SAFETY: this is the box that was leaked below, and the driver calls back once.
            (unsafe { Box::from_raw(done.cast::<Callback>()) })();
        }
        let _entered = self.enter()?;
        let side = self.create_queue(0, false)?;
        // SAFETY: the stream and the event are alive.
        let added = unsafe { self.queue_after(side, event) }.and_then(|()| {
            let done = Box::into_raw(Box::new(done));
            // SAFETY: the stream is alive, and `finished` expects that box.
            let added =
                unsafe { CU.cuStreamAddCallback(side.0.cast(), Some(finished), done.cast(), 0) };
            // SAFETY: the driver has not taken the box.
            added.inspect_err(|_| drop(unsafe { Box::from_raw(done) }))
        });
        // SAFETY: nobody else has the stream.
        unsafe { self.destroy_queue(side) };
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
