//! The output says when to import again, and how.

use std::path::Path;
use std::process::Command;

use crate::{Project, Run, SCALE};

#[test]
fn the_recorded_command_gives_the_same_output() {
    let source = "#include <a.h>\nkernel void k(global void *p, global T *q) {}";
    let files = [("my k's/a.cl", source), ("b.cl", SCALE), ("inc/a.h", "")];
    let project = Project::with(&files);
    for (more, output, recorded_in) in [
        (&[][..], "src/a.rs", "src/a.rs"),
        (&["b.cl"], "src/all", "src/all/mod.rs"),
    ] {
        let mut import = project.command(more);
        import.args([
            project.path("my k's/a.cl"),
            "-I".into(),
            project.path("inc"),
        ]);
        import.args(["-DT=unsigned int", "--element=k.p=f32", "--read-only=q*"]);
        Run::of(import.args(["--reader-flag=-DA=/*/*/", "-o", output])).succeeds(&[]);
        let rust = project.read(recorded_in);
        assert!(!rust.contains(project.0.path().to_str().unwrap()), "{rust}");

        let (_, recorded) = rust.split_once("\ndevcopy-import").unwrap();
        let (arguments, _) = recorded.split_once("\n*/").unwrap();
        let mut shell = Command::new("sh");
        shell.current_dir(project.path(recorded_in).parent().unwrap());
        shell.args(["-c", &format!("\"$0\" {arguments} --check")]);
        Run::of(shell.arg(env!("CARGO_BIN_EXE_devcopy-import"))).succeeds(&["up to date"]);
    }
}

#[test]
fn a_binary_that_is_older_than_its_source_fails_the_build() {
    let source = "#include <a.h>\n__global__ void k(int *p) { *p = VALUE; }\n";
    let project = Project::with(&[("a.cu", source), ("inc/a.h", "#define VALUE 1\n")]);
    project.run("a.cu -Iinc --nvcc 90 -o a.rs").succeeds(&[]);
    // The constant needs no other crate.
    let rust = project.read("a.rs");
    let start = rust.find("/// Fails the build").unwrap();
    let end = rust.find("/// The kernels of").unwrap();
    project.write("constant.rs", &rust[start..end]);
    let build = || {
        let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
        rustc.args(["--crate-type=lib", "--emit=metadata", "-Dwarnings"]);
        let output = rustc.arg("constant.rs").current_dir(&project.0).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };

    project.write("a.cu", format!("\u{feff}{}", source.replace('\n', "\r\n")));
    assert_eq!(build(), "");
    project.write("inc/a.h", "#define VALUE 2\n");
    assert!(build().contains("panicked: `inc/a.h` has changed"));
    project.write("a.cu", source.replace("*p =", "*p +="));
    assert!(build().contains("panicked: `a.cu` has changed"));
}
