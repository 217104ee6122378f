//! Finds Clang and nvcc, and runs them.

use std::collections::HashMap;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::error::{Error, Result};

/// The environment variables that choose a compiler.
pub(crate) const VARIABLES: [&str; 4] = ["CLANG", "NVCC", "CUDA_HOME", "CUDA_PATH"];

/// The oldest Clang whose debug data has the address spaces of pointers, and a number beyond the
/// newest. Debian's packages put the version in the program's name.
const CLANG_VERSIONS: std::ops::Range<u32> = 13..40;

/// A compiler that runs as a process of its own, in a temporary folder of its own.
pub(crate) struct Tool<'a> {
    name: &'static str,
    program: PathBuf,
    /// The user's source, for errors.
    file: &'a Path,
    folder: TempDir,
}

impl<'a> Tool<'a> {
    pub fn clang(stated: Option<&Path>, file: &'a Path) -> Result<Self> {
        let versions = CLANG_VERSIONS.rev().map(|it| format!("clang-{it}").into());
        let candidates = [PathBuf::from("clang")].into_iter().chain(versions);
        let remedy = "Importing OpenCL C needs Clang 13 or later. Install it, as with `apt install \
                      clang`, `dnf install clang` or `conda install -c conda-forge clang`";
        Self::find("Clang", "CLANG", stated, candidates, remedy, file)
    }

    pub fn nvcc(stated: Option<&Path>, file: &'a Path) -> Result<Self> {
        let below = |variable, path| Some(Path::new(&env::var_os(variable)?).join(path));
        let from_pip = below("VIRTUAL_ENV", "lib").and_then(|lib| {
            let lib = glob::Pattern::escape(lib.to_str()?);
            let pattern = format!("{lib}/python*/site-packages/nvidia/cu*/bin/nvcc");
            glob::glob(&pattern).ok()?.flatten().last()
        });
        let candidates = [
            below("CUDA_HOME", "bin/nvcc"),
            below("CUDA_PATH", "bin/nvcc"),
            Some("nvcc".into()),
            from_pip,
            Some("/usr/local/cuda/bin/nvcc".into()),
        ];
        let remedy = "Install the CUDA toolkit and a C++ compiler. In a virtual environment of \
                      Python, `pip install nvidia-cuda-nvcc nvidia-cuda-cccl` gives the toolkit's \
                      part, and no GPU is needed";
        let candidates = candidates.into_iter().flatten();
        Self::find("nvcc", "NVCC", stated, candidates, remedy, file)
    }

    /// Takes the `stated` program, or the one that `variable` names, or the first of `candidates`
    /// that exists.
    fn find(
        name: &'static str,
        variable: &str,
        stated: Option<&Path>,
        mut candidates: impl Iterator<Item = PathBuf>,
        remedy: &str,
        file: &'a Path,
    ) -> Result<Self> {
        let from_variable = env::var_os(variable).filter(|value| !value.is_empty());
        let stated = stated.map(PathBuf::from).or(from_variable.map(Into::into));
        let found = match &stated {
            Some(program) => which::which(program).ok(),
            None => candidates.find_map(|program| which::which(program).ok()),
        };
        let program = found.ok_or_else(|| {
            let place = stated.map_or_else(String::new, |it| format!(" at {}", it.display()));
            Error::NoCompiler(format!(
                "{name} was not found{place}. {remedy}. If it is installed, set `{variable}` to \
                 its path."
            ))
        })?;
        let folder = tempfile::Builder::new().prefix("devcopy-").tempdir();
        Ok(Self {
            name,
            program: std::path::absolute(&program).map_err(Error::io("find", &program))?,
            file,
            folder: folder.map_err(Error::io("create a folder in", &env::temp_dir()))?,
        })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    /// Writes `text` to the file `name`, runs `command` on that file, and returns its output.
    pub fn compile(&self, command: &mut Command, name: &str, text: &str) -> Result<Vec<u8>> {
        let path = self.folder().join(name);
        fs::write(&path, text).map_err(Error::io("write", &path))?;
        let output = command.arg(name).output();
        let output = output.map_err(Error::io("run", &self.program))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        // The user does not know the file `name`, which only includes the source.
        let log = String::from_utf8_lossy(&output.stderr);
        let lines = log.split_inclusive('\n');
        let log = String::from_iter(lines.filter(|it| !it.contains(&format!(" from {name}:"))));
        let mut log = log.replace(&format!("{name:?}"), &format!("{:?}", self.file));
        if log.trim().is_empty() {
            log = format!("it gave no message, and ended with {}", output.status);
        }
        Err(Error::Compile {
            file: self.file.into(),
            compiler: self.name,
            log,
        })
    }

    /// The folder that the compiler is installed in, above its `bin`.
    pub fn home(&self) -> Result<PathBuf> {
        let program =
            dunce::canonicalize(&self.program).map_err(Error::io("find", &self.program))?;
        Ok(program.ancestors().nth(2).unwrap_or(&program).into())
    }

    /// The folder in which the compiler runs.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The content of the file `name`, which the compiler has written.
    pub fn read(&self, name: impl AsRef<Path>) -> Result<Vec<u8>> {
        let path = self.folder().join(name);
        fs::read(&path).map_err(Error::io("read", &path))
    }
}

/// The first error in `log` for each file whose name is `prefix` and a number, by that number.
///
/// Generated text gets such names from `#line`, so that an error shows which part is at fault.
pub(crate) fn blamed_files(log: &str, prefix: &str) -> HashMap<usize, String> {
    let mut errors = HashMap::new();
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((place, message)) = line.split_once(" error") else {
            continue;
        };
        let number = place
            .strip_prefix(prefix)
            .and_then(|rest| rest.split([':', '(']).next());
        if let Some(number) = number.and_then(|digits| digits.parse().ok()) {
            let message = message.split_once(": ").map_or(message, |(_, text)| text);
            // The line of source that follows an error may hold the text of an assertion.
            let quoted = lines.peek().unwrap_or(&"").trim();
            errors
                .entry(number)
                .or_insert(format!("{message}\n{quoted}"));
        }
    }
    errors
}
