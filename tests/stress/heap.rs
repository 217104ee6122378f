//! Counts the bytes that Rust code holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering};

static HELD: AtomicIsize = AtomicIsize::new(0);
thread_local!(static COUNTS: Cell<bool> = const { Cell::new(true) });

pub fn held() -> isize {
    HELD.load(Ordering::Relaxed)
}

/// Runs `work` without counting. Whatever `work` allocates must also be freed in such a call.
pub fn uncounted<R>(work: impl FnOnce() -> R) -> R {
    COUNTS.set(false);
    let result = work();
    COUNTS.set(true);
    result
}

fn count(bytes: isize) {
    if COUNTS.get() {
        HELD.fetch_add(bytes, Ordering::Relaxed);
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it is the system's allocator, with a count that does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
