//! Calls into the OpenCL loader.
//!
//! opencl3's own enqueue functions always ask for an event, which costs more than a tenth of a
//! launch, so commands go through the function table beneath it.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;
use opencl3::error_codes::{CL_SUCCESS, error_text};

use super::turns::in_turn;
use crate::error::{Error, Result};

/// Set when Oclgrind is present. It is not thread-safe, so calls then take turns.
pub static TAKE_TURNS: AtomicBool = AtomicBool::new(false);

/// Calls a function that returns a status.
macro_rules! cl {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::backend::opencl::api::call(stringify!($function), |api| api.$function($($arg),*))
    };
}

/// Calls a function that returns a handle, and takes the place for its status last.
macro_rules! cl_new {
    ($function:ident($($arg:expr),* $(,)?)) => {{
        let (mut made, mut status) = (std::ptr::null_mut(), 0);
        $crate::backend::opencl::api::call(stringify!($function), |api| {
            made = api.$function($($arg,)* &raw mut status)?;
            Some(status)
        })
        .map(|()| made)
    }};
}

pub(super) use {cl, cl_new};

/// # Safety
///
/// `function` keeps the rules of the OpenCL call that it makes. The table does not say so itself.
#[inline]
pub unsafe fn call(
    name: &'static str,
    function: impl FnOnce(&cl3::OpenCl) -> Option<i32>,
) -> Result<()> {
    let call = || {
        cl3::load_library()
            .as_ref()
            .ok()
            .and_then(|api| function(api))
    };
    // SAFETY: an OpenCL call does the same on any thread, and `function` holds only its arguments.
    let status = if TAKE_TURNS.load(Ordering::Relaxed) {
        unsafe { in_turn(call) }
    } else {
        call()
    };
    match status {
        Some(status) => check(name, status),
        None => Err(Error::Unsupported(format!(
            "the OpenCL driver is too old: it has no `{name}`"
        ))),
    }
}

#[inline]
pub fn check(call: &'static str, status: i32) -> Result<()> {
    if status == CL_SUCCESS {
        Ok(())
    } else {
        Err(error(call, status))
    }
}

#[cold]
pub fn error(call: &'static str, code: i32) -> Error {
    Error::Driver {
        call,
        code,
        name: error_text(code).into(),
    }
}

/// Turns a failure with one of `codes` into `None`.
pub fn unless<T>(codes: &[i32], result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Driver { code, .. }) if codes.contains(&code) => Ok(None),
        other => other.map(Some),
    }
}

/// The answer to a query for text, which is asked for its size first. Empty if the query fails.
pub fn text(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> String {
    let mut size = 0;
    let _ = query(0, null_mut(), &raw mut size);
    let mut bytes = vec![0_u8; size];
    if size > 0 {
        let _ = query(size, bytes.as_mut_ptr().cast(), null_mut());
    }
    String::from_utf8_lossy(&bytes)
        .trim_end_matches('\0')
        .trim()
        .into()
}

/// The answer to a query for one number.
pub fn number<T: Pod>(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<T> {
    let mut value = T::zeroed();
    query(size_of::<T>(), (&raw mut value).cast(), null_mut()).map(|()| value)
}
