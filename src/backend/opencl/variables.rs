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

/// Moves `const` data to the `constant` address space, so that the compiler refuses only variables
/// that can change. These macros also make pointer parameters illegal, but the compiler goes on
/// after those errors.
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
        let version = version(source.flags);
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
        let in_language = |flag: &String| with_language(flag, language);
        let mut flags: Vec<_> = source.flags.iter().map(in_language).collect();
        flags.push("-w".into());
        let text = format!(
            "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ {}\n{before}{}",
            version(source.flags),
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

/// The version of OpenCL C that `flags` ask for, in the form of `__OPENCL_C_VERSION__`. A language
/// that is not known here, such as C++ for OpenCL, counts as 2.0.
///
/// Drivers differ in how they split flags, and in which of two versions they obey. So every mention
/// of a version counts, and the result is the one that is likeliest to allow variables.
pub(super) fn version(flags: &[String]) -> u32 {
    let mentions = flags
        .iter()
        .flat_map(|flag| flag.split(VERSION_FLAG).skip(1));
    let mut version = 120;
    for mention in mentions {
        match split_language(mention).0.to_uppercase().as_str() {
            "CL1.0" | "CL1.1" | "CL1.2" => {}
            "CL3.0" => version = 300,
            _ => return 200,
        }
    }
    version
}

/// `flag`, with `language` in place of each language that it asks for.
pub(super) fn with_language(flag: &str, language: &str) -> String {
    let mut parts = flag.split(VERSION_FLAG);
    let start = String::from(parts.next().unwrap_or_default());
    parts.fold(start, |changed, mention| {
        changed + VERSION_FLAG + language + split_language(mention).1
    })
}

/// Splits the text after a [`VERSION_FLAG`] into the name of the language and the rest.
fn split_language(text: &str) -> (&str, &str) {
    let is_end = |letter: char| !letter.is_ascii_alphanumeric() && !".+".contains(letter);
    text.split_at(text.find(is_end).unwrap_or(text.len()))
}

#[cfg(test)]
mod tests {
    use super::{version, with_language};

    #[test]
    fn every_mention_of_a_version_counts() {
        for (flags, expected) in [
            ("-cl-mad-enable", 120),
            ("-cl-std=CL1.2\r\n", 120),
            ("-cl-std=cl3.0 -cl-std=CL1.2", 300),
            ("-DA=1\t-cl-std=CL2.0", 200),
            ("\"-cl-std=CL2.0\"", 200),
            ("-cl-std=CL2.0 -cl-std=CL3.0", 200),
            ("-cl-std=CLC++", 200),
        ] {
            assert_eq!(version(&[flags.into()]), expected, "{flags:?}");
        }
        assert_eq!(
            with_language("-DA=1\t-cl-std=CLC++ \"-cl-std=CL2.0\"", "CL1.2"),
            "-DA=1\t-cl-std=CL1.2 \"-cl-std=CL1.2\""
        );
    }
}
