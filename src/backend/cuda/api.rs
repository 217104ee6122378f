//! Calls into the CUDA driver, through cudarc's bindings.
//!
//! cudarc panics on a missing library or symbol, so each is looked for before its first use.

use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};

use crate::error::{Error, Result};

/// Calls a driver function.
macro_rules! cu {
    ($function:ident($($arg:expr),* $(,)?)) => {{
        static PRESENT: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
        let name = stringify!($function);
        if *PRESENT.get_or_init(|| $crate::backend::cuda::api::symbol(name).is_some()) {
            $crate::backend::cuda::api::check(name, cudarc::driver::sys::$function($($arg),*))
        } else {
            Err($crate::backend::cuda::api::too_old(name))
        }
    }};
}

/// Calls a driver function that cudarc binds for some CUDA versions only. The types are stated here.
macro_rules! cu_by_name {
    ($function:ident($($arg:expr => $type:ty),* $(,)?)) => {{
        type Function = unsafe extern "system" fn($($type),*) -> cudarc::driver::sys::CUresult;
        static FOUND: std::sync::OnceLock<Option<Function>> = std::sync::OnceLock::new();
        fn find() -> Option<Function> {
            let found = $crate::backend::cuda::api::symbol(stringify!($function))?;
            // SAFETY: the macro's caller vouches for the signature.
            Some(unsafe { std::mem::transmute::<unsafe extern "system" fn(), Function>(found) })
        }
        match *FOUND.get_or_init(find) {
            Some(function) => $crate::backend::cuda::api::check(stringify!($function), function($($arg),*)),
            None => Err($crate::backend::cuda::api::too_old(stringify!($function))),
        }
    }};
}

pub(super) use {cu, cu_by_name};

pub fn driver_is_installed() -> bool {
    static INSTALLED: OnceLock<bool> = OnceLock::new();
    // SAFETY: loading NVIDIA's driver library runs only its own initialisers.
    *INSTALLED.get_or_init(|| unsafe { sys::is_culib_present() })
}

pub fn symbol(name: &str) -> Option<unsafe extern "system" fn()> {
    // SAFETY: as above.
    let library = driver_is_installed().then(|| unsafe { sys::culib() })?;
    // SAFETY: the symbol is a function, and the library is never unloaded.
    unsafe { library.get(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

#[inline]
pub fn check(call: &'static str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(error(call, result)) }
}

#[cold]
fn error(call: &'static str, result: CUresult) -> Error {
    let code = result as i32;
    let error = Error::Driver { call, code, name: format!("{result:?}") };
    // After a fault in a kernel, every later call in the process returns its code.
    if matches!(code, 214 | 700 | 702 | 710 | 714..=719) { Error::Lost(Box::new(error)) } else { error }
}

#[cold]
pub fn too_old(name: &str) -> Error {
    Error::Unsupported(format!("the CUDA driver is too old: it has no `{name}`"))
}

/// Turns a failure with the code `expected` into `None`.
pub fn unless<T>(expected: CUresult, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Driver { code, .. }) if code == expected as i32 => Ok(None),
        other => other.map(Some),
    }
}
