//! Finds out whether an OpenCL program has variables, and refuses them where they do not work.
//!
//! OpenCL C 1.2 has no variable that outlasts a launch. For later versions, the driver reports the
//! total size of a program's variables, but some drivers count constant data too, and some report
//! nothing. The compiler settles those cases, by building the source as a version that has no such
//! variables.

use opencl3::program::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE;

use super::api::{cl, number};
use super::build::Goal;
use super::{OpenCl, device_id};
use crate::backend::variables::of_ptx;
use crate::backend::{LoadedProgram, Purpose, RawProgram, Source, Variables};
use crate::error::{Error, Result};

const VERSION_FLAG: &str = "-cl-std=";

/// The end of clang's errors for a variable that the language does not allow.
const REFUSAL: &str = "variable must reside in constant address space";

/// Makes `const` data legal in any version of the language. Pointer parameters become illegal,
/// which does not keep the compiler from judging the variables.
const CONST_AS_CONSTANT: &str = "#define const __constant\n#define global\n#define __global\n";

impl OpenCl {
    /// Builds `source` with `build`, and finds out what its kernels may do with variables.
    ///
    /// Fails with [`Error::Unsupported`] if the source has variables that the driver gets wrong.
    pub(super) fn build_and_find_variables<'a>(
        &'a self,
        source: &Source<'_>,
        build: impl FnOnce() -> Result<LoadedProgram<'a>>,
    ) -> Result<LoadedProgram<'a>> {
        let version = version(source);
        if version < 200 {
            return Ok(build()?.with_variables(Variables::None));
        }
        let crashes = self.has_quirk(|quirks| quirks.crashes_on_variables);
        let copies = self.has_quirk(|quirks| quirks.copies_variables);
        if crashes || copies && source.purpose != Purpose::Check {
            // As OpenCL C 3.0, in which variables are optional, these drivers refuse them.
            if version != 300 {
                self.refuse_variables(source, crashes)?;
            }
            return Ok(build()?.with_variables(Variables::None));
        }
        let program = build()?;
        if source.purpose == Purpose::Check {
            return Ok(program);
        }
        let variables = self.variables_of_source(&program, source)?;
        Ok(program.with_variables(variables))
    }

    /// What the kernels of a program that was loaded from `binary` may do with variables.
    ///
    /// # Safety
    ///
    /// The program is alive, and built.
    pub(super) unsafe fn variables_of_binary(
        &self,
        program: RawProgram,
        binary: &[u8],
    ) -> Variables {
        if self.has_quirk(|quirks| quirks.assembles_ptx) {
            return of_ptx(binary).without_host();
        }
        // SAFETY: the caller vouches for the program.
        match unsafe { self.variable_bytes(program) } {
            Some(0) => Variables::None,
            _ => Variables::Writable,
        }
    }

    fn variables_of_source(
        &self,
        program: &LoadedProgram<'_>,
        source: &Source<'_>,
    ) -> Result<Variables> {
        if self.has_quirk(|quirks| quirks.assembles_ptx) {
            return Ok(of_ptx(&program.binary()?).without_host());
        }
        // SAFETY: a `LoadedProgram` is alive, and built.
        let bytes_of = |program: &LoadedProgram<'_>| unsafe { self.variable_bytes(program.raw()) };
        let has_only_constants = match bytes_of(program) {
            None => false,
            Some(0) => true,
            // OpenCL C 1.2 allows only constant data. If that takes as much room, there is no more.
            bytes => self
                .build_as("CL1.2", "", source, Goal::Kernels)?
                .is_ok_and(|older| bytes_of(&older) == bytes),
        };
        Ok(if has_only_constants {
            Variables::None
        } else {
            Variables::Writable
        })
    }

    /// Fails if `source` has variables in global memory. Those that are `const` count only if
    /// `even_const`.
    fn refuse_variables(&self, source: &Source<'_>, even_const: bool) -> Result<()> {
        let first_refusal = |before| -> Result<Option<String>> {
            let log = self
                .build_as("CL3.0", before, source, Goal::Verdict)?
                .err()
                .unwrap_or_default();
            Ok(log
                .lines()
                .find(|line| line.contains(REFUSAL))
                .map(String::from))
        };
        let mut refusal = first_refusal("")?;
        if refusal.is_some() && !even_const {
            refusal = first_refusal(CONST_AS_CONSTANT)?;
        }
        let Some(refusal) = refusal else {
            return Ok(());
        };
        Err(Error::Unsupported(format!(
            "{} cannot keep a program's variables: keep the data in a `Buffer` and pass it to the \
             kernels, or declare it `constant` if it never changes\n{refusal}",
            self.devices[0].name
        )))
    }

    /// Builds `source`, after the lines `before`, as another `language`. The preprocessor still
    /// sees the version that the source asks for. The inner error is the log of a failed build.
    fn build_as(
        &self,
        language: &str,
        before: &str,
        source: &Source<'_>,
        goal: Goal,
    ) -> Result<Result<LoadedProgram<'_>, String>> {
        let words = source.flags.iter().flat_map(|flag| flag.split(' '));
        let others = words.filter(|word| !word.starts_with(VERSION_FLAG));
        let mut flags: Vec<_> = others.map(String::from).collect();
        flags.extend([format!("{VERSION_FLAG}{language}"), "-w".into()]);
        let text = format!(
            "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ {}\n{before}{}",
            version(source),
            source.text
        );
        let changed = Source {
            text: &text,
            flags: &flags,
            ..*source
        };
        match self.build(&changed, goal)?.accepted() {
            Err(Error::Build { log, .. }) => Ok(Err(log)),
            other => other.map(|draft| Ok(draft.into_program())),
        }
    }

    /// The bytes of the program's variables on all devices, unless a driver does not say.
    ///
    /// # Safety
    ///
    /// The program is alive, and built.
    pub(super) unsafe fn variable_bytes(&self, program: RawProgram) -> Option<usize> {
        let bytes_on = |device| {
            // SAFETY: the program is alive, and `number` passes `size` bytes at `out`.
            number::<usize>(|size, out, needed| unsafe {
                cl!(clGetProgramBuildInfo(
                    program.0,
                    device_id(device),
                    CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                    size,
                    out,
                    needed
                ))
            })
        };
        self.devices
            .iter()
            .map(|&device| bytes_on(device).ok())
            .sum()
    }
}

/// The version of OpenCL C that `source` is built as, in the form of `__OPENCL_C_VERSION__`. A
/// language that is not known here, such as C++ for OpenCL, counts as 2.0.
fn version(source: &Source<'_>) -> u32 {
    let asked = source.flags.iter().flat_map(|flag| flag.split(' '));
    let mut asked = asked.filter_map(|word| word.strip_prefix(VERSION_FLAG));
    match asked.next_back().map(str::to_uppercase).as_deref() {
        None | Some("CL1.0" | "CL1.1" | "CL1.2") => 120,
        Some("CL3.0") => 300,
        Some(_) => 200,
    }
}
