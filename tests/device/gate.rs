//! Holds up a queue until the test opens the gate. A test can then tell, without a clock, which
//! operations wait for that queue.
//!
//! A test with a gate runs alone: a CUDA driver makes some calls wait for the whole device.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use cudarc::driver::sys;
use devcopy::{Buffer, Context, DeviceCopy, Dialect, MemoryKind, Queue, Result, usm};

use crate::harness::{Outcome, is_simulator, require};

/// After this long a gate opens by itself and fails its test, which would otherwise hang.
const PATIENCE: Duration = Duration::from_secs(20);

pub struct Gate {
    key: Sender<()>,
    keeper: JoinHandle<bool>,
}

impl Gate {
    /// Queues a command that uses `views`, and that does not end until the gate is opened.
    pub fn close(queue: &Queue, views: impl DeviceCopy) -> Outcome<Self> {
        let context = queue.context();
        require(!is_simulator(context), "a device that runs beside the host")?;
        let release = queue.lend(views, |_, native| match context.device().dialect() {
            Dialect::OpenCl => hold_opencl(context.native(), native),
            Dialect::Cuda => hold_cuda(native),
        })?;
        let (key, turned) = channel();
        let keeper = thread::spawn(move || {
            let in_time = turned.recv_timeout(PATIENCE).is_ok();
            release();
            in_time
        });
        Ok(Self { key, keeper })
    }

    pub fn open(self) {
        let _ = self.key.send(());
        assert!(
            self.keeper.join().is_ok_and(|in_time| in_time),
            "the host waited for the gate"
        );
    }
}

/// A buffer that is not ordered with any other. On NVIDIA's OpenCL, ordinary small buffers are.
pub fn lone_buffer(context: &Context, data: &[u32]) -> Result<Buffer<u32>> {
    match context.device().memory(MemoryKind::Device) {
        Some(_) => Ok(context.usm(usm::Device).copy_of(data)?.into_buffer()),
        None => context.buffer_from(data),
    }
}

type Release = Box<dyn FnOnce() + Send>;

fn hold_opencl(context: *mut c_void, queue: *mut c_void) -> Release {
    // NVIDIA's driver can hang while it destroys a context whose work has waited for a user event.
    // SAFETY: the context is alive. This reference is never given up.
    unsafe { cl3::context::retain_context(context) }.expect("a reference");
    let event = opencl3::event::create_user_event(context).expect("a user event");
    // SAFETY: the queue is alive, and the list holds one event of its context.
    let barrier =
        unsafe { cl3::command_queue::enqueue_barrier_with_wait_list(queue, 1, &raw const event) };
    drop(opencl3::event::Event::new(barrier.expect("a barrier")));
    let event = opencl3::event::Event::new(event);
    Box::new(move || opencl3::event::set_user_event_status(event.get(), 0).expect("a status"))
}

/// Makes the stream wait for a flag in host memory. A host function could block the stream too, but
/// it would also block the thread on which the driver runs callbacks.
fn hold_cuda(stream: *mut c_void) -> Release {
    let mut flag = null_mut();
    // SAFETY: the result has a place to go. The memory goes with the context.
    unsafe { sys::cuMemHostAlloc(&raw mut flag, 4, sys::CU_MEMHOSTALLOC_DEVICEMAP) }
        .result()
        .expect("memory");
    // SAFETY: it is aligned, and the context outlives the last use, as it waits for the stream.
    let flag = unsafe { AtomicU32::from_ptr(flag.cast()) };
    flag.store(0, Ordering::SeqCst);
    // SAFETY: the stream is alive, and the device can read the flag.
    unsafe { sys::cuStreamWaitValue32_v2(stream.cast(), flag.as_ptr().addr() as u64, 1, 0) }
        .result()
        .expect("a wait");
    Box::new(|| flag.store(1, Ordering::SeqCst))
}
