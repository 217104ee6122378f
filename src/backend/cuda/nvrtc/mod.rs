//! Compiles CUDA C++ with NVRTC, NVIDIA's run-time compiler. No GPU is needed.
//!
//! A machine may have several versions of NVRTC, and not every version suits every card and driver.
//! `search` lists the libraries, `installed` loads them on demand, and `choice` judges them. The
//! list and its order are fixed for the life of the process, so a device always gets the NVRTC that
//! its limits were derived from.
//!
//! NVRTC comes without headers. `toolkit` chooses the toolkit's, `stand_ins` supplies the standard
//! ones, and `includes` hands both to a compilation.

mod advice;
pub(super) mod api;
mod choice;
pub(crate) mod describe;
#[cfg(fuzzing)]
mod fuzzing;
mod includes;
mod installed;
mod options;
mod program;
mod reuse;
mod search;
mod stand_ins;
mod toolkit;
mod translate;

use std::panic::resume_unwind;
use std::thread;

use self::choice::{Needs, Output};
use self::installed::{Nvrtc, choose, none_suits};
use self::program::Outputs;
use self::translate::translate;
use super::Version;
use super::device::driver_version;
use super::early_start::waiting_kernels;
use crate::backend::variables::{internal_variables, of_ptx};
use crate::backend::{
    BuildReport, Code, Compile, Compiled, Purpose, Reuse, Source, SystemHeaders, ptx,
};
use crate::declare::Dialect;
use crate::error::{Error, Result};

/// The first NVRTC that can stop after its front end.
const HAS_SYNTAX_ONLY: Version = Version(12, 4);

/// The version of the NVRTC that compiles for such a card under such a driver, if any NVRTC suits.
pub(super) fn version_for(architecture: usize, driver: Version) -> Option<Version> {
    let (nvrtc, _) = choose(Needs {
        architecture,
        driver: Some(driver),
    })?;
    Some(nvrtc.abilities.version)
}

/// Compiles for one compute capability: to a cubin if an NVRTC knows that capability, else to PTX.
pub(crate) struct NvrtcCompiler {
    architecture: usize,
    /// What errors call the target.
    device: String,
}

impl NvrtcCompiler {
    /// Loads no library yet. If no NVRTC suits, each compilation fails and says why.
    pub fn new(architecture: usize, device: &str) -> Self {
        Self {
            architecture,
            device: device.into(),
        }
    }

    /// Prefers an NVRTC that suits this machine's driver. Any other will do for code that is not
    /// going to be loaded here.
    fn choose(&self, purpose: Purpose) -> Result<(&'static Nvrtc, Output)> {
        let here = Needs {
            architecture: self.architecture,
            driver: driver_version().ok(),
        };
        let anywhere = Needs {
            driver: None,
            ..here
        };
        let chosen = match choose(here) {
            None if purpose != Purpose::Load => choose(anywhere),
            chosen => chosen,
        };
        chosen.ok_or_else(|| none_suits(here, &self.device))
    }

    /// Compiles `source` to one kind of output.
    fn run(
        &self,
        nvrtc: &'static Nvrtc,
        source: &Source<'_>,
        output: Output,
        is_optimised: bool,
    ) -> Result<Outputs> {
        let outputs = translate(nvrtc, source, output, is_optimised)?;
        outputs.map_err(|log| Error::Build {
            kernel: None,
            device: self.device.clone(),
            log,
            program: source.text.into(),
        })
    }

    /// Finds the verdict on `source` and the symbols of its names, and assembles nothing.
    fn check(
        &self,
        nvrtc: &'static Nvrtc,
        source: &Source<'_>,
        output: Output,
    ) -> Result<Compiled<'_>> {
        let mut flags = source.flags.to_vec();
        if nvrtc.abilities.version >= HAS_SYNTAX_ONLY {
            flags.push("-fdevice-syntax-only".into());
        }
        let source = Source {
            flags: &flags,
            ..*source
        };
        let Outputs { symbols, log, .. } = self.run(nvrtc, &source, output.as_ptx(), true)?;
        Ok(Compiled {
            code: Code::None,
            report: BuildReport {
                log,
                symbols,
                ..BuildReport::default()
            },
        })
    }

    /// Makes only the build that writes DWARF.
    fn describe(
        &self,
        nvrtc: &'static Nvrtc,
        source: &Source<'_>,
        output: Output,
    ) -> Result<Compiled<'_>> {
        let source = Source {
            flags: &describe::debug_flags(source.flags),
            ..*source
        };
        let Outputs { ptx, symbols, .. } = self.run(nvrtc, &source, output.as_ptx(), true)?;
        Ok(Compiled {
            code: Code::None,
            report: BuildReport {
                symbols,
                ..describe::describe(&ptx, &ptx)
            },
        })
    }

    /// Runs `build`, and beside it the build that writes DWARF. Returns the PTX of the latter too.
    ///
    /// Both must succeed. A program that went on without DWARF would be kept, and would refuse all
    /// its kernels long after a passing failure.
    fn with_debug_build(
        &self,
        nvrtc: &'static Nvrtc,
        source: &Source<'_>,
        output: Output,
        build: impl FnOnce() -> Result<Outputs>,
    ) -> Result<(Outputs, Vec<u8>)> {
        let debug_source = Source {
            flags: &describe::debug_flags(source.flags),
            ..*source
        };
        thread::scope(|scope| {
            let debug_build = thread::Builder::new()
                .name("devcopy-compiler".into())
                .stack_size(source.stack_bytes)
                .spawn_scoped(scope, || {
                    self.run(nvrtc, &debug_source, output.as_ptx(), true)
                })
                .map_err(|error| Error::io("start the thread that compiles", error))?;
            let outputs = build()?;
            match debug_build
                .join()
                .unwrap_or_else(|panic| resume_unwind(panic))
            {
                Ok(debug) => Ok((outputs, debug.ptx)),
                Err(Error::Build { log, .. }) => Err(Error::Unsupported(format!(
                    "the kernels cannot be checked, as the source does not build with `-G`:\n{log}"
                ))),
                Err(other) => Err(other),
            }
        })
    }
}

impl Compile for NvrtcCompiler {
    fn dialect(&self) -> Dialect {
        Dialect::Cuda
    }

    fn reuse(&self) -> Option<&dyn Reuse> {
        Some(self)
    }

    fn system_headers(&self) -> SystemHeaders {
        let chosen = self.choose(Purpose::Check);
        chosen.map_or_else(|_| SystemHeaders::default(), |(nvrtc, _)| nvrtc.headers())
    }

    fn compile(&self, source: &Source<'_>) -> Result<Compiled<'_>> {
        let (nvrtc, output) = self.choose(source.purpose)?;
        if source.purpose == Purpose::Check && !source.describes {
            return self.check(nvrtc, source, output);
        }
        if source.purpose == Purpose::Describe {
            return self.describe(nvrtc, source, output);
        }
        let run = |is_optimised| self.run(nvrtc, source, output, is_optimised);
        let is_optimised = !source.hazards.packs_tightly;
        let (outputs, described) = if source.describes {
            let (outputs, debug_ptx) =
                self.with_debug_build(nvrtc, source, output, || run(is_optimised))?;
            let described = describe::describe(&outputs.ptx, &debug_ptx);
            (outputs, described)
        } else {
            let outputs = run(is_optimised)?;
            let variables = of_ptx(&outputs.ptx);
            (
                outputs,
                BuildReport {
                    variables,
                    ..BuildReport::default()
                },
            )
        };
        let Outputs {
            cubin,
            ptx,
            symbols,
            log,
        } = outputs;
        let internal_variables = internal_variables(&ptx);
        let waiting_kernels = waiting_kernels(&ptx);

        // The optimising assembler gets some 16-bit instructions wrong, and NVRTC cannot assemble
        // PTX that has been mended. So mended PTX is left to the driver to assemble. A driver that
        // may be too old for the PTX gets a cubin that is not optimised.
        let is_kept = source.purpose == Purpose::Keep;
        let driver_takes_ptx =
            !is_kept && driver_version().is_ok_and(|driver| driver >= nvrtc.abilities.version);
        let binary = if cubin.is_empty() {
            // Our own loader mends PTX, but a binary that is kept may be loaded by other code.
            let mended = is_kept.then(|| ptx::mend(&ptx)).flatten();
            mended.unwrap_or(ptx)
        } else if !is_optimised {
            cubin
        } else {
            match ptx::mend(&ptx) {
                None => cubin,
                Some(mended) if driver_takes_ptx => mended,
                Some(_) => run(false)?.cubin,
            }
        };
        Ok(Compiled {
            code: Code::Binary(binary),
            report: BuildReport {
                log,
                symbols,
                internal_variables,
                waiting_kernels,
                ..described
            },
        })
    }
}
