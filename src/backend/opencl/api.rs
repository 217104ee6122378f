//! Calls into the OpenCL loader.
//!
//! These helpers use cl3's table of functions directly. The enqueue functions of opencl3 always ask
//! for an event, which costs more than a tenth of a launch.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::Pod;
use opencl3::error_codes::{CL_SUCCESS, error_text};

use super::turns::in_turn;
use crate::error::{Error, Result};

/// Whether only one thread at a time may call a driver. This is set when Oclgrind is present,
/// because Oclgrind is not thread-safe.
pub static TAKE_TURNS: AtomicBool = AtomicBool::new(false);

/// Calls an OpenCL function that returns a status. The call must be in an `unsafe` block.
macro_rules! cl {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::backend::opencl::api::call(stringify!($function), |api| api.$function($($arg),*))
    };
}

/// Calls an OpenCL function that enqueues a command, with no wait list and no event.
///
/// The macro adds those last three arguments.
macro_rules! cl_enqueue {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::backend::opencl::api::cl!(
            $function($($arg,)* 0, std::ptr::null(), std::ptr::null_mut())
        )
    };
}

/// Calls an OpenCL function that returns a handle.
///
/// The macro adds the last argument, which receives the status.
macro_rules! cl_new {
    ($function:ident($($arg:expr),* $(,)?)) => {{
        let mut handle = std::ptr::null_mut();
        let mut status = 0;
        $crate::backend::opencl::api::call(stringify!($function), |api| {
            handle = api.$function($($arg,)* &raw mut status)?;
            Some(status)
        })
        .map(|()| handle)
    }};
}

pub(super) use {cl, cl_enqueue, cl_new};

/// Runs `function`, which makes the OpenCL call `name`, and checks the status that it returns.
///
/// `function` returns `None` if the loader lacks the call.
///
/// # Safety
///
/// `function` keeps the contract of the OpenCL call. cl3 declares these calls as safe functions,
/// although they are not.
#[inline]
pub unsafe fn call(
    name: &'static str,
    function: impl FnOnce(&cl3::OpenCl) -> Option<i32>,
) -> Result<()> {
    let call = || function(cl3::load_library().as_ref().ok()?);
    let status = if TAKE_TURNS.load(Ordering::Relaxed) {
        // SAFETY: an OpenCL call does the same on any thread, and `function` holds only the call's
        // arguments.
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

/// Turns the status of the OpenCL function `call` into a `Result`.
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
        kernel: None,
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

/// Runs a query for text. The result is empty if the query fails.
///
/// `query` takes the last three arguments of an OpenCL query: the size of the output, the
/// output, and the place for the size that is needed.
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

/// Runs a query for a value of a fixed size. `query` takes the same arguments as in [`text`].
pub fn number<T: Pod>(query: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<T> {
    let mut value = T::zeroed();
    query(size_of::<T>(), (&raw mut value).cast(), null_mut()).map(|()| value)
}
