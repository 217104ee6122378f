//! One source before one compiler, which may be asked about it several times.

use super::Options;
use super::program::Program;
use super::unit::Unit;
use crate::backend::{Module, compile_cuda};
use crate::check::Compile;
use crate::check::output::{logged_answers, template_arguments};
use crate::declare::Dialect;
use crate::error::{Error, Result};
use crate::runtime::Context;

#[derive(Clone, Debug)]
pub(super) enum Target {
    OpenCl(Context),
    Nvrtc { architecture: usize, device: String },
}

impl Target {
    pub fn of(context: &Context) -> Self {
        let device = context.device();
        match device.0.architecture {
            Some(architecture) => Self::Nvrtc {
                architecture,
                device: device.name().into(),
            },
            None => Self::OpenCl(context.clone()),
        }
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::OpenCl(_) => Dialect::OpenCl,
            Self::Nvrtc { .. } => Dialect::Cuda,
        }
    }
}

pub(super) enum Built {
    Program(Program),
    Module(Module),
}

pub(super) struct Job<'a> {
    pub target: &'a Target,
    pub source: &'a str,
    pub options: &'a Options,
}

impl Job<'_> {
    /// Builds the source with `after` behind it. NVRTC also finds the symbols of `names`.
    pub fn run(&self, after: &str, names: &[&str]) -> Result<Built> {
        let unit = Unit::new(self.target.dialect(), "", self.source, after, self.options)?;
        match self.target {
            Target::OpenCl(context) => unit.build_declared(context).map(Built::Program),
            Target::Nvrtc {
                architecture,
                device,
            } => unit
                .compile(|source| compile_cuda(source, *architecture, device, names))
                .map(Built::Module),
        }
    }

    /// The same, with the log as an inner error if the compiler refuses.
    pub fn attempt(&self, after: &str, names: &[&str]) -> Result<Result<Built, String>> {
        match self.run(after, names) {
            Err(Error::Build { log, .. }) => Ok(Err(log)),
            other => other.map(Ok),
        }
    }
}

impl Compile for Job<'_> {
    type Error = Error;

    fn build(&self, after: &str) -> Result<Result<(), String>> {
        Ok(self.attempt(after, &[])?.map(drop))
    }

    fn evaluate(&self, after: &str, count: usize) -> Result<Result<Vec<u64>, String>> {
        let numbers =
            match self.attempt(after, &["devcopy_probe<devcopy_checks::devcopy_answers>"])? {
                Ok(Built::Module(module)) => template_arguments(&module.symbols.concat()),
                Ok(Built::Program(_)) => Vec::new(),
                Err(log) if self.target.dialect() == Dialect::Cuda => return Ok(Err(log)),
                Err(log) => match logged_answers(&log) {
                    Ok(numbers) => numbers,
                    Err(others) => return Ok(Err(others)),
                },
            };
        let found = numbers.len();
        Ok(if found == count {
            Ok(numbers)
        } else {
            Err(format!("it gave {found} answers to {count} questions"))
        })
    }
}
