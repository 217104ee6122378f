//! Sets the environment variables of libraries that have no other way to be configured.

use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{env, ptr};

// SAFETY: this is C's `char **environ`, and an `AtomicPtr` has the layout of a pointer. Only `set`
// uses the static, and what it stores is a valid array that is never changed or freed.
unsafe extern "C" {
    safe static environ: AtomicPtr<*mut c_char>;
}

/// Sets a variable while other threads may be reading the environment.
///
/// `setenv` may free the array of variables while a driver's thread reads it. So this function
/// publishes a new array, and leaves the old one as it is.
pub fn set(name: &str, value: &str) {
    let others = env::vars_os().filter(|(other, _)| other != name);
    let variables = others.chain([(name.into(), value.into())]);
    let entries = variables.filter_map(|(name, value)| {
        CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).ok()
    });
    let array: Vec<_> = entries
        .map(CString::into_raw)
        .chain([ptr::null_mut()])
        .collect();
    environ.store(array.leak().as_mut_ptr(), Ordering::Release);
}

/// Makes cl3 call Oclgrind if the program runs under the command `oclgrind`.
///
/// That command preloads a library in place of the OpenCL loader. cl3 opens the loader by name,
/// so the program would otherwise run on another device, with nothing checked.
pub fn follow_oclgrind() {
    const LIBRARY: &str = "OPENCL_DYLIB_PATH";
    let preloaded = env::var("LD_PRELOAD").unwrap_or_default();
    let mut libraries = preloaded.split([':', ' ']);
    if let Some(oclgrind) = libraries.find(|path| path.ends_with("liboclgrind-rt.so"))
        && env::var_os(LIBRARY).is_none()
    {
        set(LIBRARY, oclgrind);
    }
}
