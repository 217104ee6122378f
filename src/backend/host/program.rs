//! Programs. Nothing is compiled: every program has the kernels that the test has defined.
//!
//! A program has one variable, a `u32` that starts as zero, if its source holds [`WRITABLE`] or
//! [`READ_ONLY`].

use super::judge::require;
use super::{Call, Host};
use crate::backend::{
    BuildReport, Code, Compile, Compiled, KernelReport, LoadedProgram, MemoryKind, Programs,
    RawProgram, Source, Storage, Variables, host_pointer,
};
use crate::check::Parameters;
use crate::check::declared::{Declared, Space};
use crate::check::model::{Description, Type};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// The source of a program whose kernels write its variable.
pub(crate) const WRITABLE: &str = "__device__ unsigned state;";
/// The source of a program whose kernels only read its variable.
pub(crate) const READ_ONLY: &str = "__constant__ unsigned state;";

fn no_binaries() -> Error {
    Error::Unsupported("the host back end has no binaries".into())
}

impl Compile for Host {
    fn dialect(&self) -> Dialect {
        self.profile.device().dialect
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        let variables = match source.text {
            text if text.contains(WRITABLE) => Variables::Writable,
            text if text.contains(READ_ONLY) => Variables::ReadOnly,
            _ => Variables::None,
        };
        let mut kernels = Vec::new();
        let raw = self.call(Call::Build, |machine| {
            let existing = machine
                .definitions
                .iter()
                .filter(|kernel| kernel.is_existing);
            kernels.extend(existing.map(|kernel| KernelReport {
                symbol: kernel.symbol.clone(),
                tiles: Vec::new(),
                parameters: Parameters::Declared(vec![Declared::reported(
                    String::new(),
                    "functor",
                    Space::Private,
                    false,
                )]),
            }));
            let mut variable = None;
            if variables != Variables::None {
                let storage = Storage::Addressed(MemoryKind::Device);
                let address = machine.blocks.allocate(storage, size_of::<u32>())?;
                // SAFETY: the new block has room for a `u32`, and is aligned.
                unsafe { host_pointer(address).cast::<u32>().write(0) };
                variable = Some(address);
            }
            Ok(RawProgram(machine.programs.insert(variable)))
        })?;
        let mut description = Description::default();
        let unsigned = description.types.add(Type::built_in("unsigned int", 4));
        description.answers.push((unsigned, 4));
        // A variable is named by its address.
        let symbol = |name: &String| name.trim_start_matches('&').into();
        Ok(Compiled {
            // SAFETY: the program is new, and nothing else holds it.
            code: Code::Loaded(unsafe { LoadedProgram::new(self, raw) }.with_variables(variables)),
            report: BuildReport {
                symbols: source.names.iter().map(symbol).collect(),
                kernels,
                description,
                variables,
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
            let variable = machine.programs.remove(program.0)?;
            machine.unloaded_variables.extend(variable);
            let has_kernels = machine.kernels.live().any(|own| own.program == program);
            require(!has_kernels, "a program outlives its kernels")
        });
    }

    unsafe fn variables(&self, _program: RawProgram, _binary: &[u8]) -> Variables {
        unreachable!("no binary loads")
    }

    unsafe fn find_variable(&self, program: RawProgram, _: &str) -> Result<Option<(u64, usize)>> {
        let address = self.call(Call::FindVariable, |machine| {
            machine.programs.get(program.0).copied()
        })?;
        Ok(address.map(|address| (address, size_of::<u32>())))
    }

    unsafe fn kernel_names(&self, _program: RawProgram) -> Vec<String> {
        Vec::new()
    }

    unsafe fn parameters(&self, _program: RawProgram, _symbol: &str) -> Result<Option<Parameters>> {
        Ok(Some(Parameters::Unknown))
    }
}
