//! Runs NVRTC on one source with its headers, and explains a failure.

use super::advice::with_advice;
use super::choice::Output;
use super::includes::Includes;
use super::installed::Nvrtc;
use super::options::options;
use super::program::{self, Outputs};
use super::stand_ins::implicit_headers;
use crate::backend::{Source, SystemHeaders};
use crate::check::log::errors_first;
use crate::error::Result;

/// If NVRTC rejects the source or its flags, the inner error is the log for the user.
pub(super) fn translate(
    nvrtc: &'static Nvrtc,
    source: &Source<'_>,
    output: Output,
    is_optimised: bool,
) -> Result<Result<Outputs, String>> {
    let run = |system, implicit: &[&str]| -> Result<_> {
        let includes = Includes::new(source, system)?;
        let mut options = options(source, &includes, output, is_optimised);
        options.extend(implicit.iter().map(|name| format!("--pre-include={name}")));
        let text = &includes.text;
        let headers = &includes.in_memory;
        let outputs = program::compile(&nvrtc.api, text, headers, &options, source.names)?;
        Ok(match outputs {
            Ok(outputs) => Ok(Outputs {
                log: includes.restore_names(outputs.log),
                ..outputs
            }),
            Err(log) => Err(includes.restore_names(log)),
        })
    };
    // Looking for the toolkit takes time, which a source without includes is spared.
    let system = match source.headers.stamp {
        Some(_) => nvrtc.headers(),
        None => SystemHeaders::default(),
    };
    let mut outcome = run(system, &[])?;
    let mut implicit = Vec::new();
    // One missing name can hide another, so this goes on for as long as the log asks for more.
    while let Err(log) = &outcome {
        let known = implicit.len();
        for header in implicit_headers(log) {
            if !implicit.contains(&header) {
                implicit.push(header);
            }
        }
        if implicit.len() == known {
            break;
        }
        outcome = run(nvrtc.headers(), &implicit)?;
    }
    let version = nvrtc.abilities.version;
    Ok(outcome.map_err(|log| with_advice(errors_first(&log), version, || nvrtc.toolkit())))
}
