//! Exported assertions, under each compiler that may be given them.

mod cuda;
mod opencl;
mod symbols;

use std::ffi::OsString;
use std::process::Command;

use devcopy::{Assertions, Compiler, Context, Dialect, Error, Options};

use crate::harness::Outcome;

/// Builds `source`, and returns the log if it does not build.
fn build(compiler: &Compiler, source: &str) -> Outcome<Result<(), String>> {
    match compiler.kernel_names(source, &Options::new()) {
        Ok(_) => Ok(Ok(())),
        Err(Error::Build { log, .. }) => Ok(Err(log)),
        Err(other) => Err(other.into()),
    }
}

/// NVRTC, and nvcc too if `DEVCOPY_NVCC` names it or it is on the path.
struct Cuda {
    nvrtc: Compiler,
    nvcc: Option<OsString>,
}

impl Cuda {
    fn new(context: &Context) -> Outcome<Self> {
        let on_path = || {
            let runs = Command::new("nvcc").arg("--version").output().is_ok();
            runs.then(|| "nvcc".into())
        };
        Ok(Self {
            nvrtc: super::compiler(context, Dialect::Cuda)?,
            nvcc: std::env::var_os("DEVCOPY_NVCC").or_else(on_path),
        })
    }

    /// What nvcc writes for `source`, or its log. A warning counts as a failure.
    fn run_nvcc(&self, flags: &[&str], source: &str) -> Outcome<Option<Result<Vec<u8>, String>>> {
        let Some(nvcc) = &self.nvcc else {
            return Ok(None);
        };
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("in.cu"), source)?;
        let output = Command::new(nvcc)
            .current_dir(&folder)
            .args(["-std=c++17", "-arch=sm_80", "-o", "out", "in.cu"])
            .args(flags)
            .output()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(Some(if output.status.success() && log.is_empty() {
            Ok(std::fs::read(folder.path().join("out"))?)
        } else {
            Err(log)
        }))
    }

    /// Asserts that `source` builds with `assertions` after it.
    #[track_caller]
    fn accepts(&self, source: &str, assertions: &Assertions) -> Outcome {
        let whole = format!("{source}\n{assertions}");
        if let Err(log) = build(&self.nvrtc, &whole)? {
            panic!("NVRTC refuses:\n{log}");
        }
        if let Some(Err(log)) = self.run_nvcc(&["-c"], &whole)? {
            panic!("nvcc refuses:\n{log}");
        }
        Ok(())
    }

    /// Asserts that `assertions` stop NVRTC's build of `source` with one error, which has all of
    /// `words`. nvcc has the same front end, and takes much longer.
    #[track_caller]
    fn refuses(&self, source: &str, assertions: &Assertions, words: &[&str]) -> Outcome {
        let result = build(&self.nvrtc, &format!("{source}\n{assertions}"))?;
        assert_one_error(result, source, words);
        Ok(())
    }

    /// Like [`refuses`](Self::refuses), for nvcc too.
    #[track_caller]
    fn both_refuse(&self, source: &str, assertions: &Assertions, words: &[&str]) -> Outcome {
        if let Some(result) = self.run_nvcc(&["-ptx"], &format!("{source}\n{assertions}"))? {
            assert_one_error(result.map(drop), source, words);
        }
        self.refuses(source, assertions, words)
    }
}

#[track_caller]
fn assert_one_error(result: Result<(), String>, source: &str, words: &[&str]) {
    let Err(log) = result else {
        panic!("expected {words:?}, but this builds:\n{source}")
    };
    let errors = log.lines().filter(|line| line.contains(": error"));
    assert_eq!(errors.count(), 1, "for {source}\n{log}");
    let has_words = words.iter().all(|word| log.contains(word));
    assert!(has_words, "expected {words:?} for {source}\n{log}");
}

fn for_cuda() -> Assertions {
    Assertions::new(Dialect::Cuda)
}
