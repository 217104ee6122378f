//! Compiles OpenCL C with the driver's own compiler.

use super::OpenCl;
use super::api::cl_new;
use super::options::BuildOptions;
use crate::backend::{
    BuildReport, Code, Compile, Compiled, KernelReport, LoadedProgram, Reuse, Source,
};
use crate::check::declared::POCL_PREFIX;
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// Makes the driver keep the declarations of each kernel's parameters.
const KEEP_DECLARATIONS: &str = "-cl-kernel-arg-info";

impl Compile for OpenCl {
    fn dialect(&self) -> Dialect {
        Dialect::OpenCl
    }

    fn reuse(&self) -> Option<&dyn Reuse> {
        Some(self)
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        let built = self.build_and_find_variables(source, || {
            if source.describes {
                self.build_with_declarations(source)
            } else {
                self.build(source)
            }
        });
        let program = built.map_err(|error| self.with_users_lines(error, source))?;
        let mut report = BuildReport {
            symbols: source.names.to_vec(),
            variables: program.variables(),
            ..BuildReport::default()
        };
        if source.describes {
            report.kernels = self.describe_kernels(&program)?;
        }
        Ok(Compiled {
            code: Code::Loaded(program),
            report,
        })
    }
}

impl OpenCl {
    /// The kernels of `program`, under the names that the source gives them.
    fn describe_kernels(&self, program: &LoadedProgram<'_>) -> Result<Vec<KernelReport>> {
        let renames = self.has_quirk(|quirks| quirks.renames_builtins);
        let describe = |name: String| {
            let original = name.strip_prefix(POCL_PREFIX).filter(|_| renames);
            Ok(KernelReport {
                parameters: program.parameters(&name)?,
                symbol: original.unwrap_or(&name).into(),
            })
        };
        program.kernel_names().into_iter().map(describe).collect()
    }

    /// Builds `source` so that the driver can report its kernels' parameters, where it is able to.
    fn build_with_declarations(&self, source: &Source<'_>) -> Result<LoadedProgram<'_>> {
        let flags = [source.flags, &[KEEP_DECLARATIONS.into()]].concat();
        let built = self.build(&Source {
            flags: &flags,
            ..*source
        });
        let flag_can_fail = self.has_quirk(|quirks| quirks.fails_on_argument_info);
        match built {
            Err(Error::Build { log, .. }) if flag_can_fail && log.contains("Parsing error") => {
                self.build(source)
            }
            other => other,
        }
    }

    pub(super) fn build(&self, source: &Source<'_>) -> Result<LoadedProgram<'_>> {
        let options = BuildOptions::new(self, source)?;
        let text = [&options.preamble, source.text].concat();
        let start = text.as_ptr().cast();
        let len = text.len();
        // SAFETY: one string is passed, with its length.
        let handle = unsafe {
            cl_new!(clCreateProgramWithSource(
                self.context,
                1,
                &raw const start,
                &raw const len
            ))
        }?;
        // SAFETY: the driver has just made the program.
        let program = unsafe { self.build_program(handle, Some(&options.flags), &text) }?;
        self.mend(program, source.hazards.packs_tightly)
    }

    /// Gives a build error the line numbers of the user's source, if the driver ignores `#line`.
    fn with_users_lines(&self, mut error: Error, source: &Source<'_>) -> Error {
        let file = self.devices[0].quirks.log_file_name;
        if let (Error::Build { log, .. }, Some(file)) = (&mut error, file) {
            let fix = |line| renumber(line, file, source.lines_before).unwrap_or(line.into());
            *log = log.lines().map(fix).collect::<Vec<_>>().join("\n");
        }
        error
    }
}

/// Rewrites a log line that starts like `input.cl:57:` to start like `source:3:`.
///
/// Returns `None` for a line that names no place in `file`, or a place before the user's source.
fn renumber(line: &str, file: &str, lines_before: usize) -> Option<String> {
    let place = line.strip_prefix(file)?.strip_prefix(':')?;
    let (number, rest) = place.split_once(':')?;
    let number = number.parse::<usize>().ok()?.checked_sub(lines_before)?;
    (number > 0).then(|| format!("source:{number}:{rest}"))
}

#[cfg(test)]
mod tests {
    use super::renumber;

    #[test]
    fn only_places_in_the_users_source_are_renumbered() {
        let fix = |line| renumber(line, "<kernel>", 54);
        let fixed = fix("<kernel>:57:9: error: no");
        assert_eq!(fixed.as_deref(), Some("source:3:9: error: no"));
        assert_eq!(fix("<kernel>:54:9: error: no"), None);
        assert_eq!(fix("body.h:57:9: error: no"), None);
    }
}
