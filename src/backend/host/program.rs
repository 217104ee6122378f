//! Programs. Nothing is compiled: every program has the kernels that the test has defined.

use super::judge::require;
use super::{Call, Host};
use crate::backend::{Parameters, Programs, RawProgram, Source};
use crate::error::{Error, Result};

fn no_binaries() -> Error {
    Error::Unsupported("the host back end has no binaries".into())
}

// SAFETY: a queued launch holds its kernel's definition, and needs no program.
unsafe impl Programs for Host {
    fn build(&self, _source: &Source<'_>) -> Result<RawProgram> {
        self.call(Call::Build, |machine| {
            Ok(RawProgram(machine.programs.insert(())))
        })
    }

    unsafe fn load(&self, _binary: &[u8], _packs_tightly: bool) -> Result<RawProgram> {
        Err(no_binaries())
    }

    unsafe fn binary(&self, _program: RawProgram) -> Result<Vec<u8>> {
        Err(no_binaries())
    }

    unsafe fn destroy_program(&self, program: RawProgram) {
        self.release(Call::DestroyProgram, |machine| {
            machine.programs.remove(program.0)?;
            let has_kernels = machine.kernels.live().any(|own| own.program == program);
            require(!has_kernels, "a program outlives its kernels")
        });
    }

    unsafe fn kernel_names(&self, _program: RawProgram) -> Vec<String> {
        Vec::new()
    }

    unsafe fn parameters(&self, _program: RawProgram, _symbol: &str) -> Result<Option<Parameters>> {
        Ok(Some(Parameters::Unknown))
    }
}
