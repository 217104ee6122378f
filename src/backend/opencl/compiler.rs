//! Compiles OpenCL C with the driver's own compiler.

use std::collections::HashMap;

use super::build::{Draft, Goal, blames_flags};
use super::options::BuildOptions;
use super::{OpenCl, metadata};
use crate::backend::{
    BuildReport, Code, Compile, Compiled, KernelReport, LoadedProgram, Purpose, Reuse, Source,
    SystemHeaders,
};
use crate::check::Parameters;
use crate::check::declared::{Declared, POCL_PREFIX};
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

    /// Intel's compiler searches the host's folders, and no query tells which others do.
    fn system_headers(&self) -> SystemHeaders {
        SystemHeaders {
            shared_folders: &["/usr/local/include", "/usr/include"],
            ..SystemHeaders::default()
        }
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        let goal = match source.purpose {
            Purpose::Check if !source.describes => Goal::Verdict,
            _ => Goal::Kernels,
        };
        let mut report = BuildReport {
            symbols: source.names.to_vec(),
            ..BuildReport::default()
        };
        let program = self.build_and_find_variables(source, || {
            let (draft, known) = if source.describes {
                self.build_with_declarations(source)?
            } else {
                (self.build(source, goal)?.accepted()?, HashMap::new())
            };
            report.log = draft.warnings();
            let program = draft.into_program();
            // A mended program is made from a binary, which may have lost the declarations.
            if source.describes {
                report.kernels = self.describe_kernels(&program, known)?;
            }
            match goal {
                Goal::Verdict => Ok(program),
                Goal::Kernels => self.mend(program, source.hazards.packs_tightly),
            }
        })?;
        report.variables = program.variables();
        let code = match goal {
            Goal::Verdict => Code::None,
            Goal::Kernels => Code::Loaded(program),
        };
        Ok(Compiled { code, report })
    }
}

/// A program whose build has ended.
pub(super) struct Outcome<'a> {
    draft: Draft<'a>,
    /// Why the build failed, if it did.
    error: Option<Error>,
}

impl<'a> Outcome<'a> {
    /// The program, unless its build has failed.
    pub fn accepted(self) -> Result<Draft<'a>> {
        self.error.map_or(Ok(self.draft), Err)
    }
}

/// The parameters of some kernels, by the kernels' names.
type Declarations = HashMap<String, Vec<Declared>>;

impl OpenCl {
    /// The kernels of `program`, under the names that the source gives them. The driver is asked
    /// about the parameters that are not `known`.
    fn describe_kernels(
        &self,
        program: &LoadedProgram<'_>,
        mut known: Declarations,
    ) -> Result<Vec<KernelReport>> {
        let renames = self.has_quirk(|quirks| quirks.renames_builtins);
        let describe = |name: String| {
            let original = name.strip_prefix(POCL_PREFIX).filter(|_| renames);
            Ok(KernelReport {
                tiles: Vec::new(),
                parameters: match known.remove(&name) {
                    Some(declared) => Parameters::Declared(declared),
                    // One kernel that the driver cannot create must not keep the others from
                    // loading.
                    None => program.parameters(&name)?.unwrap_or(Parameters::Unknown),
                },
                symbol: original.unwrap_or(&name).into(),
            })
        };
        program.kernel_names().into_iter().map(describe).collect()
    }

    /// Builds `source` so that the driver can report its kernels' parameters, where it is able to.
    /// Also returns the parameters that were found in another way.
    fn build_with_declarations(&self, source: &Source<'_>) -> Result<(Draft<'_>, Declarations)> {
        let flags = [source.flags, &[KEEP_DECLARATIONS.into()]].concat();
        let with_flag = Source {
            flags: &flags,
            ..*source
        };
        let failure = self.devices[0].quirks.argument_info_failure;
        let outcome = self.build(&with_flag, Goal::Kernels)?;
        match &outcome.error {
            Some(Error::Build { log, .. }) if failure.is_some_and(|words| log.contains(words)) => {
                let ptx = outcome.draft.binary().unwrap_or_default();
                let known = metadata::declarations(&String::from_utf8_lossy(&ptx));
                Ok((self.build(source, Goal::Kernels)?.accepted()?, known))
            }
            _ => Ok((outcome.accepted()?, HashMap::new())),
        }
    }

    /// Builds a `source` whose `report` is known. The driver gets the flags of the build that
    /// succeeded before, so that its own cache has the result.
    pub(super) fn build_again(
        &self,
        source: &Source<'_>,
        report: &BuildReport,
    ) -> Result<LoadedProgram<'_>> {
        let has_no_parameters = |kernel: &KernelReport| match &kernel.parameters {
            Parameters::Declared(declared) => declared.is_empty(),
            _ => false,
        };
        let has_failed_with_flag = self.has_quirk(|quirks| quirks.argument_info_failure.is_some())
            && report.kernels.iter().any(has_no_parameters);
        let draft = if source.describes && !has_failed_with_flag {
            self.build_with_declarations(source)?.0
        } else {
            self.build(source, Goal::Kernels)?.accepted()?
        };
        self.mend(draft.into_program(), source.hazards.packs_tightly)
    }

    /// Takes `source` at least as far as `goal`.
    pub(super) fn build(&self, source: &Source<'_>, goal: Goal) -> Result<Outcome<'_>> {
        let options = BuildOptions::new(self, source)?;
        if goal == Goal::Kernels {
            self.judge_before_build(source, &options)?;
        }
        // A driver may take one of the user's flags only where it also links.
        let outcome = self.run_compiler(source, &options, goal, Goal::Kernels)?;
        if goal == Goal::Kernels && outcome.error.is_none() {
            self.judge_after_build(&outcome.draft)?;
        }
        Ok(outcome)
    }

    /// Takes `source` as far as `goal`, with the flags that are meant for Clang.
    ///
    /// If the driver refuses a flag, a second run without Clang's flags goes as far as `fallback`.
    /// That run then decides, so the error names none of Clang's flags.
    pub(super) fn run_compiler(
        &self,
        source: &Source<'_>,
        options: &BuildOptions,
        goal: Goal,
        fallback: Goal,
    ) -> Result<Outcome<'_>> {
        let attempt = |goal, flags| {
            let text = [&options.preamble, source.text].concat();
            let draft = Draft::from_source(self, text, options.includes.aliases.clone())?;
            let outcome = draft.run(goal, Some(flags));
            Ok::<_, Error>((draft, outcome))
        };
        let all_flags = options.with_clang_flags(self, goal)?;
        let (draft, outcome) = match attempt(goal, &all_flags)? {
            (_, Err(error)) if blames_flags(&error) => attempt(fallback, &options.flags)?,
            first => first,
        };
        let explain = |error| draft.explain(error, Some(&options.flags));
        let error = outcome.err().map(explain);
        Ok(Outcome { draft, error })
    }
}
