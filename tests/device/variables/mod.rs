//! A program's variables: the order of their uses, and the host's access to them.

mod ordering;

use devcopy::{Context, Dialect, Error, Options};

use crate::harness::{Outcome, Stop};

/// The result of `load` with the first version of OpenCL C that has variables on this device.
///
/// Skips the test if the device has no variables.
fn with_variables<T>(context: &Context, load: impl Fn(Options) -> Result<T, Error>) -> Outcome<T> {
    let load_as = |version| load(Options::new().flag(Dialect::OpenCl, version));
    let loaded = match load_as("-cl-std=CL2.0") {
        Err(Error::Build { .. }) => load_as("-cl-std=CL3.0"),
        other => other,
    };
    match loaded {
        Err(Error::Unsupported(why)) if why.contains("cannot keep") => Err(Stop::Skipped(why)),
        Err(Error::Build { log, .. })
            if context.device().dialect() == Dialect::OpenCl && log.contains("address space") =>
        {
            Err(Stop::Skipped("needs program-scope variables".into()))
        }
        other => Ok(other?),
    }
}

/// `opencl` or `cuda`, whichever is the device's language.
fn pick<T>(context: &Context, opencl: T, cuda: T) -> T {
    match context.device().dialect() {
        Dialect::OpenCl => opencl,
        Dialect::Cuda => cuda,
    }
}
