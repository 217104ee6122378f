//! Wakes an async task when a driver reports that a fence has finished.
//!
//! A waker may run any code, and a driver's callback may neither block nor call the driver. So the
//! callback only posts to a thread of devcopy's, which is started by the first future that has to
//! wait.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};
use std::thread;

use crate::backend::lock;
use crate::error::{Error, Result};
use crate::runtime::ordering::Fence;

/// Fires once, and then wakes the task that polled it last.
pub(super) struct Signal(Mutex<State>);

enum State {
    Waiting(Option<Waker>),
    Fired,
}

impl Signal {
    /// A signal that fires once `fence` has finished or failed.
    pub fn after(fence: &Fence) -> Result<Arc<Self>> {
        let signal = Arc::new(Self(Mutex::new(State::Waiting(None))));
        let mailbox = mailbox()?;
        let posted = Arc::clone(&signal);
        // SAFETY: the callback only sends on a channel without a bound, which does not block.
        unsafe { fence.notify(Box::new(move || drop(mailbox.send(posted)))) }?;
        Ok(signal)
    }

    pub fn poll(&self, waker: &Waker) -> Poll<()> {
        // Cloning and dropping a waker run its code, so both happen outside the lock.
        let waker = waker.clone();
        let _old = match &mut *lock(&self.0) {
            State::Waiting(stored) => stored.replace(waker),
            State::Fired => return Poll::Ready(()),
        };
        Poll::Pending
    }

    fn fire(&self) {
        let before = std::mem::replace(&mut *lock(&self.0), State::Fired);
        if let State::Waiting(Some(waker)) = before {
            // A panic in one waker must not stop this thread from waking the other tasks. The
            // payload is leaked, because dropping it could panic again.
            std::mem::forget(catch_unwind(AssertUnwindSafe(|| waker.wake())));
        }
    }
}

/// The channel to the thread that fires signals.
fn mailbox() -> Result<Sender<Arc<Signal>>> {
    static MAILBOX: Mutex<Option<Sender<Arc<Signal>>>> = Mutex::new(None);
    let mut mailbox = lock(&MAILBOX);
    if let Some(sender) = &*mailbox {
        return Ok(sender.clone());
    }
    let (sender, signals) = channel::<Arc<Signal>>();
    let waking = thread::Builder::new().name("devcopy-waker".into());
    waking
        .spawn(move || signals.iter().for_each(|signal| signal.fire()))
        .map_err(|error| Error::io("start the thread that wakes futures", error))?;
    Ok(mailbox.insert(sender).clone())
}
