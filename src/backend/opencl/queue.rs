//! Implements [`Queues`] with OpenCL command queues and events.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::time::Duration;

use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::event::{CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END};
use opencl3::types::cl_event;

use super::api::{cl, cl_new, error, number};
use super::{OpenCl, device_id};
use crate::backend::{Callback, Queues, RawEvent, RawQueue};
use crate::error::Result;

// SAFETY: every queue is an in-order queue, and an event completes only after the commands before
// it.
unsafe impl Queues for OpenCl {
    fn native_context(&self) -> *mut c_void {
        self.context
    }

    fn create_queue(&self, device: usize, timed: bool) -> Result<RawQueue> {
        let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        let device = device_id(self.devices[device]);
        // SAFETY: the device is one of the context's.
        unsafe { cl_new!(clCreateCommandQueue(self.context, device, properties)) }.map(RawQueue)
    }

    unsafe fn destroy_queue(&self, queue: RawQueue) {
        // SAFETY: this gives up the caller's reference. The driver flushes the queue first.
        let _ = unsafe { cl!(clReleaseCommandQueue(queue.0)) };
    }

    unsafe fn flush(&self, queue: RawQueue) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { cl!(clFlush(queue.0)) }
    }

    unsafe fn finish(&self, queue: RawQueue) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { cl!(clFinish(queue.0)) }
    }

    unsafe fn record(&self, queue: RawQueue, _timed: bool) -> Result<RawEvent> {
        let mut event = null_mut();
        // SAFETY: the queue is alive, and the wait list is empty.
        unsafe {
            cl!(clEnqueueMarkerWithWaitList(
                queue.0,
                0,
                null(),
                &raw mut event
            ))
        }?;
        let event = RawEvent(event);
        // Without a flush, a poll, a callback or another queue could wait for the event for ever.
        // SAFETY: the queue is alive.
        let flushed = unsafe { self.flush(queue) };
        if flushed.is_err() {
            // SAFETY: the event has not left this function.
            unsafe { self.release_event(event) };
        }
        flushed.map(|()| event)
    }

    unsafe fn release_event(&self, event: RawEvent) {
        // SAFETY: this gives up the caller's reference. Commands that wait for it keep their own.
        let _ = unsafe { cl!(clReleaseEvent(event.0)) };
    }

    unsafe fn is_done(&self, event: RawEvent) -> Result<bool> {
        let query = CL_EVENT_COMMAND_EXECUTION_STATUS;
        // SAFETY: the event is alive, and `number` gives room for `size` bytes.
        let status = number::<i32>(|size, out, needed| unsafe {
            cl!(clGetEventInfo(event.0, query, size, out, needed))
        })?;
        match status {
            // A negative status is the error with which a command failed.
            ..CL_COMPLETE => Err(error("a queued command", status)),
            // Only a wait makes the commands' writes visible to the host and to other queues. The
            // event is complete, so the wait returns at once.
            // SAFETY: the event is alive.
            CL_COMPLETE => unsafe { self.wait(event) }.map(|()| true),
            _ => Ok(false),
        }
    }

    unsafe fn wait(&self, event: RawEvent) -> Result<()> {
        // SAFETY: the list holds one live event.
        unsafe { cl!(clWaitForEvents(1, &raw const event.0)) }
    }

    unsafe fn queue_after(&self, queue: RawQueue, event: RawEvent) -> Result<()> {
        // SAFETY: the queue is alive, and the list holds one live event of its context.
        unsafe {
            cl!(clEnqueueBarrierWithWaitList(
                queue.0,
                1,
                &raw const event.0,
                null_mut()
            ))
        }
    }

    unsafe fn notify(&self, event: RawEvent, done: Callback) -> Result<()> {
        extern "C" fn run(_: cl_event, _status: i32, done: *mut c_void) {
            // SAFETY: this is the box that is leaked below, and the driver calls back only once.
            let done = unsafe { Box::from_raw(done.cast::<Callback>()) };
            done();
        }
        // Oclgrind misses a callback that is set after its event has finished.
        // SAFETY: the event is alive.
        if unsafe { self.is_done(event) }? {
            done();
            return Ok(());
        }
        let done = Box::into_raw(Box::new(done));
        // SAFETY: the event is alive, and `run` expects this box.
        let set = unsafe {
            cl!(clSetEventCallback(
                event.0,
                CL_COMPLETE,
                Some(run),
                done.cast()
            ))
        };
        if set.is_err() {
            // SAFETY: the driver has refused the callback, so the box is still ours.
            drop(unsafe { Box::from_raw(done) });
        }
        set
    }

    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let query = CL_PROFILING_COMMAND_END;
        let completed_at = |event: RawEvent| {
            // SAFETY: the event is alive, and `number` gives room for `size` bytes.
            number::<u64>(|size, out, needed| unsafe {
                cl!(clGetEventProfilingInfo(event.0, query, size, out, needed))
            })
        };
        let nanos = completed_at(end)?.saturating_sub(completed_at(start)?);
        Ok(Duration::from_nanos(nanos))
    }
}
