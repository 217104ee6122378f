//! Mistakes that must not compile, and their twins, which must build and run.
//!
//! Each folder of `tests/ui` is a topic. It holds the mistakes, a `.stderr` snapshot of the errors
//! of each, and the twins in `pass`. To renew the snapshots, run
//! `TRYBUILD=overwrite cargo test --test ui` on the release that wrote them.
//!
//! rustc's wording changes between releases, so the snapshots are compared in full only on
//! that release. On any other release, each error of a snapshot must still be reported, with the
//! same code and on the same line.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use tempfile::TempDir;

/// Whether this is the release of Rust that wrote the snapshots.
const IS_SNAPSHOT_RELEASE: bool = rustversion::cfg!(stable(1.95));

/// If this variable names a topic's folder, the program only runs trybuild on that folder.
const CHILD_TOPIC: &str = "DEVCOPY_UI_TOPIC";

fn main() -> ExitCode {
    if let Some(topic) = env::var_os(CHILD_TOPIC) {
        run_trybuild(Path::new(&topic));
        return ExitCode::SUCCESS;
    }
    let mut trials: Vec<_> = entries(Path::new("tests/ui")).map(topic_trial).collect();
    trials.push(Trial::test(
        "planted_faults_are_caught_without_full_messages",
        planted_faults_are_caught,
    ));
    let mut arguments = Arguments::from_args();
    // Every run of trybuild writes the same scratch project.
    arguments.test_threads = Some(1);
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn topic_trial(topic: PathBuf) -> Trial {
    let name = file_name(&topic).to_owned();
    let lacks_feature = name == "trace" && !cfg!(feature = "trace");
    let trial = if IS_SNAPSHOT_RELEASE {
        Trial::test(format!("{name}::full_messages"), move || {
            run_trybuild(&topic);
            Ok(())
        })
    } else {
        Trial::test(format!("{name}::codes_and_lines"), move || {
            check_codes_and_lines(&topic).map_err(Failed::from)
        })
    };
    trial.with_ignored_flag(lacks_feature)
}

/// Panics unless each mistake of `topic` fails as its snapshot says, and each twin builds and runs.
fn run_trybuild(topic: &Path) {
    let twins = topic.join("pass");
    assert!(
        sources(topic).count() > 0 && sources(&twins).count() > 0,
        "{} needs both mistakes and twins",
        topic.display()
    );
    let cases = trybuild::TestCases::new();
    cases.compile_fail(topic.join("*.rs"));
    // With a passing case, trybuild builds instead of only checking, so constants are evaluated.
    cases.pass(twins.join("*.rs"));
}

/// Checks `topic` without depending on rustc's wording.
///
/// trybuild can only compare whole messages or overwrite them. So it overwrites the snapshots of a
/// copy of the topic, which still fails if a mistake compiles or a twin does not. The errors in the
/// new snapshots are then compared with the errors in the stored ones.
fn check_codes_and_lines(topic: &Path) -> Result<(), String> {
    let copy = scratch_topic();
    for folder in ["", "pass"] {
        for source in sources(&topic.join(folder)) {
            fs::copy(&source, copy.path().join(folder).join(file_name(&source))).unwrap();
        }
    }
    let child = Command::new(env::current_exe().unwrap())
        .env(CHILD_TOPIC, copy.path())
        .env("TRYBUILD", "overwrite")
        .output()
        .unwrap();
    if !child.status.success() {
        return Err(String::from_utf8_lossy(&child.stderr).into_owned());
    }

    let mut report = String::new();
    for case in sources(topic) {
        let name = file_name(&case);
        let stored = read_snapshot(&case)?;
        let fresh = read_snapshot(&copy.path().join(name))?;
        let expected = errors_in(&stored, name);
        let found = errors_in(&fresh, name);
        if expected.is_empty() || !expected.iter().all(|error| found.contains(error)) {
            report += &format!("{name} should fail with {expected:?}, but rustc said:\n{fresh}\n");
        }
    }
    if report.is_empty() {
        Ok(())
    } else {
        Err(report)
    }
}

/// The parts of a compile error that stay the same from one release of Rust to the next.
#[derive(Debug, PartialEq)]
struct CompileError<'a> {
    /// A code such as `E0277`. An error without a code, such as a derive's, has its message here.
    kind: &'a str,
    /// The line of the case that the error points at. `None` if it points into another file.
    line: Option<u32>,
}

/// The errors in rustc's output for the file called `case`.
fn errors_in<'a>(output: &'a str, case: &str) -> Vec<CompileError<'a>> {
    let parse = |heading: &'a str, location: &str| {
        let kind = match heading.strip_prefix("error[") {
            Some(rest) => rest.split_once(']')?.0,
            None => heading.strip_prefix("error: ")?,
        };
        let line = location
            .split_once(&format!("{case}:"))
            .and_then(|(_, position)| position.split(':').next()?.parse().ok());
        Some(CompileError { kind, line })
    };
    let next_lines = output.lines().skip(1).chain([""]);
    let pairs = output.lines().zip(next_lines);
    pairs
        .filter_map(|(heading, location)| parse(heading, location))
        .collect()
}

/// Shows that [`check_codes_and_lines`] accepts other wording, and fails for each kind of fault.
fn planted_faults_are_caught() -> Result<(), Failed> {
    const MISTAKE: &str = "fn main() {\n    devcopy::ArgBlock::new().push(&String::new());\n}\n";
    const TWIN: &str = "fn main() {\n    devcopy::ArgBlock::new().push(&1_u8);\n}\n";
    const SNAPSHOT: &str = "error[E0277]: the words of another release\n --> case.rs:2:1\n";

    let check = |case: &str, snapshot: &str, twin: &str| {
        let topic = scratch_topic();
        fs::write(topic.path().join("case.rs"), case).unwrap();
        fs::write(topic.path().join("case.stderr"), snapshot).unwrap();
        fs::write(topic.path().join("pass/twin.rs"), twin).unwrap();
        check_codes_and_lines(topic.path())
    };
    check(MISTAKE, SNAPSHOT, TWIN)?;

    let missing_crate = MISTAKE.replace("devcopy", "missing");
    let on_another_line = format!("\n{MISTAKE}");
    for (case, snapshot, twin, words) in [
        (
            TWIN,
            SNAPSHOT,
            TWIN,
            "Expected test case to fail to compile",
        ),
        (MISTAKE, SNAPSHOT, MISTAKE, "1 of 2 tests failed"),
        (&missing_crate, SNAPSHOT, TWIN, "error[E0433]"),
        (&on_another_line, SNAPSHOT, TWIN, "case.rs:3:"),
        (MISTAKE, "", TWIN, "should fail with []"),
    ] {
        let report = check(case, snapshot, twin).expect_err(words);
        assert!(report.contains(words), "no `{words}` in:\n{report}");
    }
    Ok(())
}

/// An empty topic in a temporary folder.
fn scratch_topic() -> TempDir {
    let topic = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::create_dir(topic.path().join("pass")).unwrap();
    topic
}

fn read_snapshot(case: &Path) -> Result<String, String> {
    let path = case.with_extension("stderr");
    fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// The paths in `folder`, in sorted order.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter()
}

/// The Rust files in `folder`.
fn sources(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder).filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
}

fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
