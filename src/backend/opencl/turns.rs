//! Makes threads take turns at calling OpenCL, in a process that has loaded Oclgrind.
//!
//! Oclgrind is not thread-safe. It also keeps thread-local state, so a thread must not call it
//! after that state has been destroyed.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::thread;

use crate::backend::lock;

thread_local! {
    /// Whether the driver's thread-locals may have been destroyed. This cell has no destructor, so
    /// it can always be read.
    static IS_EXITING: Cell<bool> = const { Cell::new(false) };
    static EXIT_GUARD: ExitGuard = const { ExitGuard };
}

/// Sets [`IS_EXITING`] before the driver's thread-locals are destroyed.
///
/// Thread-locals are destroyed in the reverse order of their first use. The guard is first used
/// after a call into the driver, so it is destroyed first.
struct ExitGuard;

impl Drop for ExitGuard {
    fn drop(&mut self) {
        IS_EXITING.set(true);
    }
}

/// Runs `call` while no other thread is in the driver.
///
/// A user's thread-local may hold a queue or a buffer, and may be destroyed after the driver's
/// thread-locals. The calls that its destructor makes then run on a new thread.
///
/// # Safety
///
/// It is sound to move `call` to another thread, and its result back, while this thread waits.
#[cold]
pub unsafe fn in_turn<R>(call: impl FnOnce() -> R) -> R {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    if IS_EXITING.get() {
        let call = AssertSend(call);
        let run = || AssertSend(call.into_inner()());
        return match thread::scope(|scope| scope.spawn(run).join()) {
            Ok(result) => result.into_inner(),
            Err(panic) => resume_unwind(panic),
        };
    }
    let result = call();
    // The first use of the guard registers its destructor.
    EXIT_GUARD.with(|_| {});
    result
}

struct AssertSend<T>(T);

// SAFETY: this wraps only the closure and the result of `in_turn`, whose caller vouches for both.
unsafe impl<T> Send for AssertSend<T> {}

impl<T> AssertSend<T> {
    /// Unlike a use of the field, a call of this method makes a closure capture the whole wrapper.
    fn into_inner(self) -> T {
        self.0
    }
}
