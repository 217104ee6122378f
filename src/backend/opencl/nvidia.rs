//! Keeps NVIDIA's `clSVMFree` from destroying the memory of other threads, on Linux.
//!
//! An SVM allocation has host pages at its address. The driver gives the addresses up first, and
//! only then unpins those pages and replaces them with `mmap(MAP_FIXED)`. Two things go wrong in
//! between:
//!
//! - If the addresses were the last in use of one of the driver's blocks, the block is unmapped.
//!   Another thread may get a stack or a large `Vec` there, which the `mmap` then destroys. No lock
//!   can keep other threads from mapping memory, so that `mmap` is made to fail.
//! - Another allocation of the driver, in any context, may get the addresses. That allocation
//!   fails, and leaves a gap in the block that a later one maps over. So a free has the driver's
//!   addresses to itself, under a lock of the process.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;
use std::sync::{PoisonError, RwLock, RwLockWriteGuard};

use super::seccomp::without_mmap_at;
use crate::error::{Error, Result};

/// No system has larger pages.
const MAX_PAGE_BYTES: usize = 64 << 10;

/// The size of each live SVM allocation, by its address.
static ALLOCATIONS: RwLock<BTreeMap<usize, usize>> = RwLock::new(BTreeMap::new());

fn lock_allocations() -> RwLockWriteGuard<'static, BTreeMap<usize, usize>> {
    ALLOCATIONS.write().unwrap_or_else(PoisonError::into_inner)
}

/// Fails if [`free_svm`] cannot work in this process.
pub fn check_support() -> Result<()> {
    without_mmap_at(u64::MAX, || ()).map_err(|error| {
        Error::Unsupported(format!(
            "NVIDIA's OpenCL can destroy other threads' memory when it frees SVM, and the system \
             refuses the thread or the seccomp filter that prevents this: {error}"
        ))
    })
}

/// Runs `call`, in which the driver maps or unmaps host memory of its own, while no SVM is
/// allocated or freed.
pub fn excluding_svm_calls<R>(call: impl FnOnce() -> R) -> R {
    let _shared = ALLOCATIONS.read();
    call()
}

/// Runs `allocate`, which calls `clSVMAlloc` for `bytes`.
pub fn allocate_svm(
    bytes: usize,
    allocate: impl FnOnce() -> Result<*mut c_void>,
) -> Result<*mut c_void> {
    let mut allocations = lock_allocations();
    let pointer = allocate()?;
    if !pointer.is_null() {
        allocations.insert(pointer.expose_provenance(), bytes);
    }
    Ok(pointer)
}

/// Runs `free`, which calls `clSVMFree` for `address`. If no thread can be started for the call,
/// the allocation stays until the process ends.
///
/// # Safety
///
/// `address` came from [`allocate_svm`], and nothing uses that memory again.
pub unsafe fn free_svm(address: usize, free: impl FnOnce() + Send) {
    let mut allocations = lock_allocations();
    let bytes = allocations.remove(&address).unwrap_or(0);
    // The driver's `mmap` would have given the host pages back, so that is done here. The pages
    // past `whole_pages` go when the driver reuses their addresses, or unmaps their block.
    let whole_pages = bytes - bytes % MAX_PAGE_BYTES;
    let start = with_exposed_provenance_mut(address);
    // SAFETY: this discards only the contents of pages that lie wholly within the allocation.
    unsafe { libc::madvise(start, whole_pages, libc::MADV_REMOVE) };
    let _ = without_mmap_at(address as u64, free);
}
