//! Has the driver compile or build a program, and reads what the driver says about that.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use opencl3::error_codes::{
    CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS,
    CL_INVALID_COMPILER_OPTIONS,
};
use opencl3::program::{CL_BUILD_ERROR, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_STATUS};
use opencl3::types::cl_program;

use super::api::{cl, cl_new, number, text};
use super::includes::Aliases;
use super::{OpenCl, device_id};
use crate::backend::{DeviceInfo, LoadedProgram, RawProgram};
use crate::check::log::{errors_first, renumber};
use crate::error::{Error, Result};

/// How far the driver takes a source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Goal {
    /// The source is compiled, and not linked. The program has no kernels.
    Verdict,
    Kernels,
}

/// A program that may not have been built.
pub(super) struct Draft<'a> {
    driver: &'a OpenCl,
    /// Owns the handle.
    program: LoadedProgram<'a>,
    /// Empty if the program was made from binaries.
    source: String,
    aliases: Aliases,
}

impl<'a> Draft<'a> {
    pub fn from_source(driver: &'a OpenCl, source: String, aliases: Aliases) -> Result<Self> {
        let start = source.as_ptr().cast();
        let len = source.len();
        // SAFETY: one string is passed, with its length.
        let handle = unsafe {
            cl_new!(clCreateProgramWithSource(
                driver.context,
                1,
                &raw const start,
                &raw const len
            ))
        }?;
        // SAFETY: the driver has just made the program.
        let draft = unsafe { Self::new(driver, handle) };
        Ok(Self {
            source,
            aliases,
            ..draft
        })
    }

    /// Takes ownership of `handle`.
    ///
    /// # Safety
    ///
    /// `handle` is a new program of the driver's context, and nothing else releases it.
    pub unsafe fn new(driver: &'a OpenCl, handle: cl_program) -> Self {
        Self {
            driver,
            // SAFETY: the caller gives the program up.
            program: unsafe { LoadedProgram::new(driver, RawProgram(handle)) },
            source: String::new(),
            aliases: Aliases::default(),
        }
    }

    /// Runs the compiler. An error is the driver's own, for [`explain`](Self::explain).
    ///
    /// Without `flags`, a program that was made from a binary keeps those that it was built with.
    pub fn run(&self, goal: Goal, flags: Option<&CStr>) -> Result<()> {
        let handle = self.program.raw().0;
        let flags = flags.map_or(null(), CStr::as_ptr);
        match goal {
            // SAFETY: the program is alive, any flags end in a NUL, no headers are passed, and the
            // call blocks.
            Goal::Verdict => unsafe {
                cl!(clCompileProgram(
                    handle,
                    0,
                    null(),
                    flags,
                    0,
                    null(),
                    null(),
                    None,
                    null_mut()
                ))
            },
            // SAFETY: the program is alive, any flags end in a NUL, and the call blocks.
            Goal::Kernels => unsafe {
                cl!(clBuildProgram(handle, 0, null(), flags, None, null_mut()))
            },
        }
    }

    /// The program. It has kernels only after a run has reached [`Goal::Kernels`].
    pub fn into_program(self) -> LoadedProgram<'a> {
        self.program
    }

    /// What the compiler wrote for the first device. A run that fails late may leave a binary too.
    pub fn binary(&self) -> Result<Vec<u8>> {
        self.program.binary()
    }

    /// What the compiler wrote for each device.
    pub fn binaries(&self) -> Result<Vec<Vec<u8>>> {
        // SAFETY: the program is alive.
        unsafe { self.driver.binaries(self.program.raw()) }
    }

    /// The compiler's warnings about a source that it has accepted.
    pub fn warnings(&self) -> String {
        self.log(self.driver.devices[0])
    }

    /// Turns the `error` of a run into an [`Error::Build`] with the compiler's log, if the source
    /// or the flags are the cause.
    #[cold]
    pub fn explain(&self, error: Error, flags: Option<&CStr>) -> Error {
        let blames_source = matches!(
            error,
            Error::Driver {
                code: CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE,
                ..
            }
        );
        if !blames_source && !blames_flags(&error) {
            return error;
        }
        let has_failed = |device| {
            let status = number(self.query(device, CL_PROGRAM_BUILD_STATUS));
            matches!(status, Ok(CL_BUILD_ERROR))
        };
        let devices = &self.driver.devices;
        let failed = devices.iter().find(|&&device| has_failed(device));
        let device = *failed.unwrap_or(&devices[0]);

        let mut log = errors_first(&self.log(device));
        let bad_option_log = device.quirks.bad_option_log;
        if blames_flags(&error) || bad_option_log.is_some_and(|words| log.contains(words)) {
            log = format!("invalid options {:?}\n{log}", flags.unwrap_or_default());
        }
        Error::Build {
            kernel: None,
            device: device.name.clone(),
            log,
            program: self.source.clone(),
        }
    }

    /// The log for `device`, with the user's line numbers and without the driver's chatter.
    fn log(&self, device: &DeviceInfo) -> String {
        let log = text(self.query(device, CL_PROGRAM_BUILD_LOG));
        let log = self.aliases.undo(log);
        let chatter = device.quirks.log_chatter;
        let is_kept = |line: &&str| !chatter.iter().any(|start| line.starts_with(start));
        let log = log.lines().filter(is_kept).collect::<Vec<_>>().join("\n");
        match device.quirks.log_file_name {
            Some(file) => renumber(log.trim(), file, &self.source),
            None => log.trim().into(),
        }
    }

    /// A query about the run for `device`, to be passed to [`number`] or [`text`].
    fn query(
        &self,
        device: &DeviceInfo,
        what: u32,
    ) -> impl Fn(usize, *mut c_void, *mut usize) -> Result<()> {
        // SAFETY: the program is alive, and `number` and `text` pass `size` bytes at `out`.
        move |size, out, needed| unsafe {
            cl!(clGetProgramBuildInfo(
                self.program.raw().0,
                device_id(device),
                what,
                size,
                out,
                needed
            ))
        }
    }
}

/// Whether `error` is a driver's refusal of the flags. AMD's driver uses the code that belongs to
/// compiling for a build too.
pub(super) fn blames_flags(error: &Error) -> bool {
    matches!(
        error,
        Error::Driver {
            code: CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS,
            ..
        }
    )
}
