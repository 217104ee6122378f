//! The part of a [`Driver`](super::Driver) that makes programs.

use std::path::PathBuf;

use super::RawProgram;
use crate::error::Result;

pub(crate) struct Source<'a> {
    pub text: &'a str,
    pub includes: &'a [PathBuf],
    pub flags: &'a [String],
}

/// # Safety
///
/// Destroying a program does not disturb launches that are queued.
pub(crate) unsafe trait Programs {
    fn build(&self, source: &Source<'_>) -> Result<RawProgram>;
    /// Its kernels are destroyed.
    unsafe fn destroy_program(&self, program: RawProgram);
    /// Empty if the driver cannot tell.
    unsafe fn kernel_names(&self, program: RawProgram) -> Vec<String>;
}
