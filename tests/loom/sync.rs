//! loom's models of the types that the clock is built from.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use loom::sync::atomic::AtomicPtr;
pub use loom::sync::atomic::{AtomicU16, AtomicU64};

/// A `std::sync::OnceLock` that orders no more than the real one promises: whoever sees the value
/// also sees what was done to make it. loom has no model of its own for the type.
pub struct OnceLock<T>(AtomicPtr<T>);

impl<T> OnceLock<T> {
    pub fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    pub fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is null, or is a box that only `take` frees, which needs `&mut self`.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        if let Some(value) = self.get() {
            return value;
        }
        let new = Box::into_raw(Box::new(make()));
        let set = self.0.compare_exchange(null_mut(), new, AcqRel, Acquire);
        if set.is_err() {
            // SAFETY: another thread's value has won, so nothing else knows of this box.
            drop(unsafe { Box::from_raw(new) });
        }
        self.get().expect("one of the values has been set")
    }

    pub fn take(&mut self) -> Option<T> {
        let old = self.0.swap(null_mut(), Acquire);
        // SAFETY: the pointer is a box, which the lock has just given up.
        (!old.is_null()).then(|| *unsafe { Box::from_raw(old) })
    }
}
