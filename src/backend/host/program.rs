//! Programs. Nothing is compiled: every program has the kernels that the test has defined.

use super::judge::require;
use super::{Call, Host};
use crate::backend::{
    BuildReport, Code, Compile, Compiled, LoadedProgram, Programs, RawProgram, Source,
};
use crate::check::Parameters;
use crate::declare::Dialect;
use crate::error::{Error, Result};

fn no_binaries() -> Error {
    Error::Unsupported("the host back end has no binaries".into())
}

impl Compile for Host {
    fn dialect(&self) -> Dialect {
        self.profile.device().dialect
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        let raw = self.call(Call::Build, |machine| {
            Ok(RawProgram(machine.programs.insert(())))
        })?;
        Ok(Compiled {
            // SAFETY: the program is new, and nothing else holds it.
            code: Code::Loaded(unsafe { LoadedProgram::new(self, raw) }),
            report: BuildReport {
                symbols: source.names.to_vec(),
                ..BuildReport::default()
            },
        })
    }
}

// SAFETY: a queued launch holds its kernel's definition, and needs no program.
unsafe impl Programs for Host {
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
