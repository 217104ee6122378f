//! Puts the layer between the crate and its drivers.
//!
//! The crate finds every driver function with `dlsym`. This program defines its own `dlsym`, which
//! is hidden from shared libraries. So the crate calls that definition, and the drivers do not.

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::ptr::without_provenance_mut;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use crate::calls::CALLS;

/// Functions and libraries with any of these words in their names do not exist.
pub const MISSING: &str = "DEVCOPY_TEST_MISSING";

std::arch::global_asm!(".hidden dlsym", ".hidden dlopen");

unsafe extern "C" {
    fn dlvsym(library: *mut c_void, name: *const c_char, version: *const c_char) -> *mut c_void;
}

/// The C library's own function, which takes two words.
fn libc(name: &CStr) -> extern "C" fn(usize, usize) -> usize {
    const NEXT: *mut c_void = without_provenance_mut(usize::MAX);
    // SAFETY: both strings end in a NUL.
    let found = unsafe { dlvsym(NEXT, name.as_ptr(), c"GLIBC_2.2.5".as_ptr()) };
    assert!(!found.is_null());
    // SAFETY: that is the shape of `dlsym` and of `dlopen`.
    unsafe { transmute(found) }
}

/// Returns `name`, or a name that nothing has if `name` is to be missing. The loader then reports
/// the failure in its usual way.
fn unless_missing(name: &CStr) -> usize {
    static WORDS: LazyLock<String> = LazyLock::new(|| std::env::var(MISSING).unwrap_or_default());
    let is_missing = WORDS
        .split_whitespace()
        .any(|word| name.to_string_lossy().contains(word));
    if is_missing { c"missing" } else { name }
        .as_ptr()
        .expose_provenance()
}

/// The address to give the crate for the function `name`, which the driver has at `real`.
pub fn wrap(name: &CStr, real: usize) -> usize {
    let Some(call) = CALLS
        .iter()
        .find(|call| real != 0 && call.name.as_bytes() == name.to_bytes())
    else {
        return real;
    };
    call.real.store(real, Ordering::Release);
    (call.wrapper)()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(library: usize, name: *const c_char) -> usize {
    // SAFETY: `dlsym` takes a string.
    let name = unsafe { CStr::from_ptr(name) };
    wrap(name, libc(c"dlsym")(library, unless_missing(name)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn dlopen(path: *const c_char, flags: usize) -> usize {
    let path = if path.is_null() {
        0
    } else {
        // SAFETY: a path that is not null is a string.
        unless_missing(unsafe { CStr::from_ptr(path) })
    };
    libc(c"dlopen")(path, flags)
}
