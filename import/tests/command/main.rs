//! Runs the command as a user would. These tests need Clang, NVRTC and nvcc, and fail without them.

mod errors;
mod files;
mod golden;
mod nvcc;
mod repeating;
mod translation;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A temporary folder in which the command runs.
struct Project(TempDir);

/// What one run has printed, and how it ended.
struct Run {
    has_succeeded: bool,
    printed: String,
}

const SCALE: &str = "kernel void scale(global float *values, float by) { *values *= by; }\n";

fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_devcopy-import"));
    command.current_dir(folder);
    command
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let project = Self(TempDir::new().unwrap());
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of the files at the top of the folder, sorted.
    fn list(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap().flatten();
        let mut names = Vec::from_iter(entries.map(|it| it.file_name().into_string().unwrap()));
        names.sort();
        names
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command(self.0.path());
        command.args(arguments);
        command
    }

    /// Runs the command with `arguments`, which are parted by spaces.
    fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(&Vec::from_iter(arguments.split(' '))))
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!printed.contains("panicked"), "{printed}");
        Self {
            has_succeeded: output.status.success(),
            printed,
        }
    }

    /// Asserts that the run has succeeded, and has printed all of `words`.
    #[track_caller]
    fn succeeds(&self, words: &[&str]) {
        assert!(self.has_succeeded, "{}", self.printed);
        assert_has(&self.printed, words);
    }

    /// Asserts that the run has failed, and has printed all of `words`.
    #[track_caller]
    fn fails(&self, words: &[&str]) {
        assert!(!self.has_succeeded, "{}", self.printed);
        assert_has(&self.printed, words);
    }
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "expected {word:?} in:\n{text}");
    }
}
