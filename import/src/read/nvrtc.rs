//! Reads CUDA C++ with NVRTC, from the same texts and with the same headers as a load has.

use devcopy::__import::Described;
use devcopy::{Compiler, Dialect, Options};

use super::Reader;
use crate::embed::Embedded;
use crate::error::{Error, Result};
use crate::sources::{Sources, settings, with_slashes};

/// The compute capabilities whose `__CUDA_ARCH__` the source sees. They are fixed, so that the
/// output does not depend on the machine. NVRTC has both from version 11.8 on.
const ARCHITECTURE: usize = 90;
const LEAST_ARCHITECTURE: usize = 75;

pub(crate) struct Nvrtc<'a> {
    sources: &'a Sources<'a>,
    compiler: Compiler,
    text: String,
    options: Options,
    /// Whether the source asks for the architecture, and the user has stated none.
    depends_on_device: bool,
}

impl<'a> Nvrtc<'a> {
    pub fn new(sources: &'a Sources<'a>, embedded: &Embedded) -> Result<Self> {
        let mut architecture = None;
        let mut options = settings(sources.import, Dialect::Cuda);
        for flag in &sources.import.reader_flags {
            match flag
                .strip_prefix("-arch=sm_")
                .and_then(|it| it.parse().ok())
            {
                Some(stated) => architecture = Some(stated),
                None => options = options.flag(Dialect::Cuda, flag),
            }
        }
        for (name, text) in &embedded.headers {
            options = options.header(name, text.content());
        }
        let compiler = Compiler::cuda(architecture.unwrap_or(ARCHITECTURE))
            .map_err(|error| no_nvrtc(&error.to_string(), architecture.is_some()))?;
        let content = embedded.main.content().trim_start_matches('\u{feff}');
        Ok(Self {
            sources,
            compiler,
            text: format!("#line 1 \"{}\"\n{content}", with_slashes(sources.file)),
            options,
            depends_on_device: architecture.is_none()
                && embedded.words_of_directives().contains("__CUDA_ARCH__"),
        })
    }
}

/// Rewords devcopy's `reason` for having no NVRTC. The reason starts with the architecture, which
/// means something to the user only if it `is_stated`.
fn no_nvrtc(reason: &str, is_stated: bool) -> Error {
    Error::NoCompiler(match reason.split_once(" Found:").filter(|_| !is_stated) {
        Some((_, found)) => format!("importing CUDA C++ needs NVRTC 11.8 or later. Found:{found}"),
        None => reason.into(),
    })
}

impl Reader for Nvrtc<'_> {
    fn describe(&self, after: &str) -> Result<Described> {
        let Sources { import, file, .. } = self.sources;
        let names = &import.instances;
        let described =
            Described::by_nvrtc(&self.compiler, &self.text, &self.options, after, names);
        described.map_err(|error| match error {
            devcopy::Error::Build { log, .. } => Error::Compile {
                file: file.into(),
                compiler: "NVRTC",
                log,
            },
            other => Error::Invalid(format!("{}: {other}", file.display())),
        })
    }

    fn describe_for_least_device(&self) -> Option<Described> {
        let compiler = self
            .depends_on_device
            .then(|| Compiler::cuda(LEAST_ARCHITECTURE))?
            .ok()?;
        Described::by_nvrtc(&compiler, &self.text, &self.options, "", &[]).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A test cannot hide every NVRTC, but no NVRTC builds for `sm_10`.
    #[test]
    fn an_architecture_that_the_user_did_not_choose_is_not_the_reason() {
        let reason = Compiler::cuda(10).unwrap_err().to_string();
        let text = no_nvrtc(&reason, false).to_string();
        let start = "importing CUDA C++ needs NVRTC 11.8 or later. Found:";
        assert!(text.starts_with(start), "{text}");
    }
}
