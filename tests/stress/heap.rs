//! Counts the bytes that Rust code holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering};

static HELD: AtomicIsize = AtomicIsize::new(0);
thread_local!(static COUNTS: Cell<bool> = const { Cell::new(true) });

pub fn held() -> isize {
    HELD.load(Ordering::Relaxed)
}

/// Runs `work`, whose memory is also freed this way.
pub fn uncounted<R>(work: impl FnOnce() -> R) -> R {
    COUNTS.set(false);
    let result = work();
    COUNTS.set(true);
    result
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it is the system's allocator, with a count that does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.fetch_add(
            isize::from(COUNTS.get()) * layout.size() as isize,
            Ordering::Relaxed,
        );
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(
            isize::from(COUNTS.get()) * layout.size() as isize,
            Ordering::Relaxed,
        );
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
