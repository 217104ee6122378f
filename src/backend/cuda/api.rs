//! Calls into the CUDA driver, with the types of cudarc's bindings.
//!
//! The bindings themselves panic on a missing library or symbol, and return an enum that lacks the
//! codes of any newer driver. So each function is looked up here, and returns a number.

use std::ffi::{CStr, c_char};
use std::mem::transmute_copy;
use std::ptr::null;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUresult};

use crate::error::{Error, Result};

/// Calls a driver function.
macro_rules! cu {
    (@inferred $arg:expr) => { _ };
    (@as $binding:expr, $function:ident($($arg:expr),*)) => {{
        use $crate::backend::cuda::api;
        static FOUND: std::sync::OnceLock<Option<api::Symbol>> = std::sync::OnceLock::new();
        let name = stringify!($function);
        match *FOUND.get_or_init(|| api::symbol(name)) {
            Some(found) => api::check(name, api::Binding::typed($binding, found)($($arg),*)),
            None => Err(api::too_old(name)),
        }
    }};
    ($function:ident($($arg:expr),* $(,)?)) => {{
        let binding: unsafe fn($(cu!(@inferred $arg)),*) -> _ = cudarc::driver::sys::$function;
        cu!(@as Some(binding), $function($($arg),*))
    }};
}

/// Calls a driver function that cudarc binds for some CUDA versions only. The types are stated here.
macro_rules! cu_by_name {
    ($function:ident($($arg:expr => $type:ty),* $(,)?)) => {
        $crate::backend::cuda::api::cu!(@as None::<unsafe fn($($type),*)>, $function($($arg),*))
    };
}

pub(super) use {cu, cu_by_name};

/// A function of any type.
pub type Symbol = unsafe extern "system" fn();

/// The type of a binding, which has the parameters of the library's function.
pub trait Binding: Sized {
    type Function;

    /// Whoever calls the result vouches that `symbol` is the function that is bound.
    fn typed(_like: Option<Self>, symbol: Symbol) -> Self::Function;
}

macro_rules! bindings {
    (@one $($arg:ident)*) => {
        impl<$($arg,)* Status> Binding for unsafe fn($($arg),*) -> Status {
            type Function = unsafe extern "system" fn($($arg),*) -> i32;

            #[inline]
            fn typed(_: Option<Self>, symbol: Symbol) -> Self::Function {
                // SAFETY: both are function pointers, and it is unsafe to call either.
                unsafe { transmute_copy(&symbol) }
            }
        }
    };
    () => { bindings!(@one); };
    ($first:ident $($rest:ident)*) => {
        bindings!(@one $first $($rest)*);
        bindings!($($rest)*);
    };
}

bindings!(A B C D E F G H I J K);

pub fn driver_is_installed() -> bool {
    static INSTALLED: OnceLock<bool> = OnceLock::new();
    // SAFETY: loading NVIDIA's driver library runs only its own initialisers.
    *INSTALLED.get_or_init(|| unsafe { sys::is_culib_present() })
}

pub fn symbol(name: &str) -> Option<Symbol> {
    // SAFETY: as above.
    let library = driver_is_installed().then(|| unsafe { sys::culib() })?;
    // SAFETY: the symbol is a function, and the library is never unloaded.
    unsafe { library.get(name.as_bytes()) }.ok().map(|symbol| *symbol)
}

#[inline]
pub fn check(call: &'static str, code: i32) -> Result<()> {
    if code == CUresult::CUDA_SUCCESS as i32 { Ok(()) } else { Err(error(call, code)) }
}

#[cold]
fn error(call: &'static str, code: i32) -> Error {
    let error = Error::Driver { call, code, name: name_of(code).unwrap_or("an unknown error").into() };
    // After one of these, such as a fault in a kernel, every later call in the process fails.
    let is_fatal = matches!(code, 214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911);
    if is_fatal { Error::Lost(Box::new(error)) } else { error }
}

fn name_of(code: i32) -> Option<&'static str> {
    static FOUND: OnceLock<Option<Symbol>> = OnceLock::new();
    let found = (*FOUND.get_or_init(|| symbol("cuGetErrorName")))?;
    let (get_name, mut name) = (Binding::typed(None::<unsafe fn(i32, *mut *const c_char)>, found), null());
    // SAFETY: that is the function's signature, and the result has a place to go.
    let is_known = unsafe { get_name(code, &raw mut name) } == 0;
    // SAFETY: the driver gave a static string.
    is_known.then(|| unsafe { CStr::from_ptr(name) })?.to_str().ok()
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
