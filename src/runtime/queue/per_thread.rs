//! Each thread's queue in the process-wide context.
//!
//! Dropping a queue calls the driver. A thread-local's destructor must not call the driver, because
//! the driver's own thread-locals may be gone by then. So a thread that ends only parks its queue,
//! and the next call of `Queue::per_thread` or `Context::trim` drops the parked queues. A new queue
//! is made only after such a drop, so no more queues are parked than there were threads at one
//! time.

use std::cell::OnceCell;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::Queue;
use crate::backend::lock;
use crate::error::Result;
use crate::runtime::context::Context;

static PARKED: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());
/// Whether `PARKED` holds a queue. The flag is written under the lock of `PARKED`, and lets most
/// calls return without locking.
static ANY_PARKED: AtomicBool = AtomicBool::new(false);

struct ParkOnExit(OnceCell<Arc<Queue>>);

impl Drop for ParkOnExit {
    fn drop(&mut self) {
        let Some(queue) = self.0.take() else { return };
        let mut parked = lock(&PARKED);
        parked.push(queue);
        ANY_PARKED.store(true, Ordering::Relaxed);
    }
}

impl Queue {
    /// This thread's queue in the [process-wide context](Context::global).
    ///
    /// The queue's work still runs after the thread has ended.
    ///
    /// # Errors
    ///
    /// Those of [`Context::new`] and [`Context::queue`].
    pub fn per_thread() -> Result<Arc<Self>> {
        thread_local!(static QUEUE: ParkOnExit = const { ParkOnExit(OnceCell::new()) });
        let make = || Context::global()?.queue().map(Arc::new);
        let cached = QUEUE.try_with(|ParkOnExit(cell)| {
            drop_parked();
            match cell.get() {
                Some(queue) => Ok(Arc::clone(queue)),
                None => make().map(|queue| Arc::clone(cell.get_or_init(|| queue))),
            }
        });
        // A thread that is ending has no storage left.
        cached.unwrap_or_else(|_| make())
    }
}

/// Drops the queues of the threads that have ended.
pub(super) fn drop_parked() {
    if !ANY_PARKED.load(Ordering::Relaxed) {
        return;
    }
    let mut parked = lock(&PARKED);
    ANY_PARKED.store(false, Ordering::Relaxed);
    let queues = mem::take(&mut *parked);
    // The lock is released first, so that a thread that ends never waits for the driver.
    drop(parked);
    drop(queues);
}
