//! Calls into a process that has Oclgrind, which is not thread-safe and keeps state for each
//! thread.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::thread;

use crate::backend::lock;

thread_local! {
    /// Whether the driver's thread-locals may be gone. This has no destructor, so it can always be
    /// read.
    static IS_ENDING: Cell<bool> = const { Cell::new(false) };
    static WATCH: Watch = const { Watch };
}

/// Thread-locals are destroyed in the reverse order of their first use. This one is first used
/// after a call into the driver, so it is destroyed before the driver's own.
struct Watch;

impl Drop for Watch {
    fn drop(&mut self) {
        IS_ENDING.set(true);
    }
}

/// Runs `call` while no other thread is in the driver.
///
/// A user's thread-local may hold a queue or a buffer, and be destroyed after the driver's
/// thread-locals. Its calls then run on a new thread.
///
/// # Safety
///
/// `call` and its result may move to another thread while this one waits.
#[cold]
pub unsafe fn in_turn<R>(call: impl FnOnce() -> R) -> R {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    if IS_ENDING.get() {
        let call = Lent(call);
        let outcome = thread::scope(|scope| scope.spawn(|| Lent(call.into_inner()())).join());
        return outcome
            .unwrap_or_else(|panic| resume_unwind(panic))
            .into_inner();
    }
    let result = call();
    WATCH.with(|_| {});
    result
}

struct Lent<T>(T);

// SAFETY: the caller of `in_turn` vouches for the two values that this wraps.
unsafe impl<T> Send for Lent<T> {}

impl<T> Lent<T> {
    fn into_inner(self) -> T {
        self.0
    }
}
