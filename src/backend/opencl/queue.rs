//! Queues and events.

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

// SAFETY: queues are made in order, and an event completes only after the commands before it.
unsafe impl Queues for OpenCl {
    fn native_context(&self) -> *mut c_void {
        self.context
    }

    fn create_queue(&self, device: usize, timed: bool) -> Result<RawQueue> {
        let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is one of the context's.
        unsafe {
            cl_new!(clCreateCommandQueue(
                self.context,
                device_id(self.devices[device]),
                properties
            ))
        }
        .map(RawQueue)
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
        let mut event = RawEvent(null_mut());
        // SAFETY: the queue is alive, and the wait list is empty.
        unsafe {
            cl!(clEnqueueMarkerWithWaitList(
                queue.0,
                0,
                null(),
                &raw mut event.0
            ))
        }?;
        // SAFETY: the queue is alive. Polling, callbacks and other queues all need this flush.
        let flushed = unsafe { self.flush(queue) };
        // SAFETY: nobody else has the event.
        flushed
            .map(|()| event)
            .inspect_err(|_| unsafe { self.release_event(event) })
    }

    unsafe fn release_event(&self, event: RawEvent) {
        // SAFETY: this gives up the caller's reference. Commands that wait for it keep their own.
        let _ = unsafe { cl!(clReleaseEvent(event.0)) };
    }

    unsafe fn is_done(&self, event: RawEvent) -> Result<bool> {
        // SAFETY: the event is alive, and `number` gives room for `size` bytes.
        let status = number::<i32>(|size, out, needed| unsafe {
            cl!(clGetEventInfo(
                event.0,
                CL_EVENT_COMMAND_EXECUTION_STATUS,
                size,
                out,
                needed
            ))
        })?;
        match status {
            ..CL_COMPLETE => Err(error("a queued command", status)),
            // Only a wait makes the work's writes visible to the host and to other queues. This one
            // is over at once.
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
        extern "C" fn finished(_: cl_event, _: i32, done: *mut c_void) {
            // SAFETY: this is the box that was leaked below, and the driver calls back once.
            (unsafe { Box::from_raw(done.cast::<Callback>()) })();
        }
        // Oclgrind misses a callback that is set after its event has finished.
        // SAFETY: the event is alive.
        if unsafe { self.is_done(event) }? {
            done();
            return Ok(());
        }
        let done = Box::into_raw(Box::new(done));
        // SAFETY: the event is alive, and `finished` expects that box.
        let set = unsafe {
            cl!(clSetEventCallback(
                event.0,
                CL_COMPLETE,
                Some(finished),
                done.cast()
            ))
        };
        // SAFETY: the driver has not taken the box.
        set.inspect_err(|_| drop(unsafe { Box::from_raw(done) }))
    }

    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let time = |event: RawEvent| {
            // SAFETY: the event is alive, and `number` gives room for `size` bytes.
            number::<u64>(|size, out, needed| unsafe {
                cl!(clGetEventProfilingInfo(
                    event.0,
                    CL_PROFILING_COMMAND_END,
                    size,
                    out,
                    needed
                ))
            })
        };
        Ok(Duration::from_nanos(
            time(end)?.saturating_sub(time(start)?),
        ))
    }
}
