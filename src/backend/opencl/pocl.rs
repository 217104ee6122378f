//! The workarounds for PoCL's faults that need help from the operating system.

use std::hash::{BuildHasher, RandomState};

use crate::error::Result;

/// The environment variable that lets PoCL recompute a value after a barrier or a loop, instead of
/// keeping it. PoCL recomputes loads too, which is wrong if the memory has changed.
const RECOMPUTE: &str = "POCL_PREGION_VALUE_REMAT";

/// PoCL's cache of programs ignores [`RECOMPUTE`]. This flag gives our builds cache entries of
/// their own, so that we never get a program that was built with recomputation on.
pub const OWN_CACHE_ENTRY: &str = "-DDEVCOPY_KEEPS_LOADS";

/// A flag that no other build has, so that PoCL's cache gives the program a folder of its own.
pub fn unique_flag() -> String {
    let number = RandomState::new().hash_one(std::process::id());
    format!("-DDEVCOPY_BUILD_{number:016X}")
}

/// Turns the recomputation off for the process. No build option or attribute does so, and PoCL
/// reads the variable on a thread of its own, at a kernel's first launch.
#[cfg(target_os = "linux")]
pub fn keep_loads() -> Result<()> {
    if !is_switched_off() {
        super::environment::set(RECOMPUTE, "0");
    }
    Ok(())
}

/// Fails unless the user has turned the recomputation off. Systems other than Linux have no tested
/// way to set the variable while threads run.
#[cfg(not(target_os = "linux"))]
pub fn keep_loads() -> Result<()> {
    if is_switched_off() {
        return Ok(());
    }
    Err(crate::error::Error::Unsupported(format!(
        "this release of PoCL gives wrong results for correct kernels: start the program with \
         {RECOMPUTE}=0"
    )))
}

fn is_switched_off() -> bool {
    std::env::var_os(RECOMPUTE).is_some_and(|value| value == "0")
}

/// Whether PoCL's own cache is on. If it is off, programs from equal binaries are still unpacked
/// into one folder, and the first that is released deletes the code of the others.
pub fn has_own_cache() -> bool {
    std::env::var_os("POCL_KERNEL_CACHE").is_none_or(|value| value == "1")
}

/// The stack size of the threads on which PoCL runs groups.
///
/// PoCL's own threads have the default size. For `borrows_threads`, see
/// [`Quirks`](crate::backend::Quirks).
pub fn thread_stack_bytes(borrows_threads: bool) -> usize {
    const SMALLEST_USUAL: usize = 1 << 20;
    let default = default_stack_bytes().unwrap_or(SMALLEST_USUAL);
    if borrows_threads {
        default.min(SMALLEST_USUAL)
    } else {
        default
    }
}

/// The stack size of a thread that asks for none. With glibc it follows `ulimit -s`.
#[cfg(unix)]
fn default_stack_bytes() -> Option<usize> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let mut bytes = 0;
    // SAFETY: the pointer is valid for a write of the attributes.
    if unsafe { libc::pthread_attr_init(attributes.as_mut_ptr()) } != 0 {
        return None;
    }
    // SAFETY: the attributes are initialised, and `bytes` is valid for a write.
    unsafe { libc::pthread_attr_getstacksize(attributes.as_ptr(), &raw mut bytes) };
    // SAFETY: the attributes are initialised, and are not used again.
    unsafe { libc::pthread_attr_destroy(attributes.as_mut_ptr()) };
    (bytes > 0).then_some(bytes)
}

#[cfg(not(unix))]
fn default_stack_bytes() -> Option<usize> {
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_borrowed_thread_is_trusted_with_one_mib_at_most() {
        let own = super::thread_stack_bytes(false);
        assert_eq!(super::thread_stack_bytes(true), own.min(1 << 20));
    }
}
