//! What the command does to files, and what `--check` says about them.

use std::fs;

use crate::{Project, Run, SCALE, assert_has};

#[test]
fn help_explains_the_options() {
    let words = ["--check", "--read-only <PLACE>", "--nvcc", "Examples:"];
    Project::with(&[]).run("--help").succeeds(&words);
}

#[test]
fn check_fails_only_if_the_rust_would_change() {
    let project = Project::with(&[("a.cl", SCALE)]);
    let check = || project.run("a.cl -o a.rs --check");
    check().fails(&["a.rs does not exist"]);
    assert_eq!(project.list(), ["a.cl"]);
    project.run("a.cl -o a.rs").succeeds(&["a.rs has 1 kernel"]);
    let rust = project.read("a.rs");

    let reformatted = rust
        .replace("`float by`", "`real by`")
        .replace("    ", "\t")
        .replace('\n', "\r\n");
    project.write("a.rs", format!("\u{feff}// A licence.\r\n{reformatted}"));
    project.write("a.cl", SCALE.replace("*=", "/="));
    check().succeeds(&["up to date"]);

    project.write("a.cl", SCALE.replace("float by", "int by"));
    check().fails(&["a.rs is out of date at `struct Scale`", "import it again"]);
    project.write("a.rs", &rust[..rust.len() - 10]);
    check().fails(&["is not valid Rust"]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let header = "typedef struct {\n    float by;\n} args_t;\n";
    for (name, keyword) in [("a.cl", "kernel"), ("a.cu", "__global__")] {
        let source = format!("#include \"a.h\"\n{keyword} void \\\n scale(args_t args) {{}}\n");
        let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let clean = Project::with(&[(name, &source), ("a.h", header)]);
        let windows = Project::with(&[(name, &saved(&source)), ("a.h", &saved(header))]);
        for project in [&clean, &windows] {
            project.run(&format!("{name} -o a.rs")).succeeds(&[]);
        }
        assert_has(&clean.read("a.rs"), &["pub by: f32", "header(\"a.h\""]);
        assert_eq!(clean.read("a.rs"), windows.read("a.rs"));
    }
}

#[test]
fn a_failure_leaves_the_output_as_it_was() {
    let project = Project::with(&[("a.cl", SCALE), ("b.cl", SCALE)]);
    project.run("a.cl b.cl -o out").succeeds(&[]);
    let before = project.read("out/a.rs");
    project.write("a.cl", SCALE.replace("float by", "int by"));

    project.write("b.cl", "kernel void broken(");
    project.run("a.cl b.cl -o out").fails(&["b.cl does not"]);
    assert_eq!(project.read("out/a.rs"), before);

    project.write("b.cl", SCALE);
    project.write("out/mod.rs", "pub mod mine;\n");
    let words = ["mod.rs was not written by devcopy-import"];
    project.run("a.cl b.cl -o out").fails(&words);
    assert_eq!(project.read("out/mod.rs"), "pub mod mine;\n");
    assert_eq!(project.read("out/a.rs"), before);
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 3);
}

#[test]
fn a_file_that_would_not_change_is_not_touched() {
    let project = Project::with(&[("a.cl", SCALE)]);
    let import = || {
        project.run("a.cl -o new/folder/a.rs").succeeds(&[]);
        project.path("new/folder/a.rs").metadata().unwrap()
    };
    let (first, second) = (import(), import());
    assert_eq!(first.modified().unwrap(), second.modified().unwrap());
    let source = project.path("a.cl").metadata().unwrap();
    assert_eq!(first.permissions(), source.permissions());
    let rust = project.read("new/folder/a.rs");
    assert_has(&rust, &["include_str!(\"../../a.cl\")"]);
}

#[test]
fn many_files_show_progress_and_share_only_equal_types() {
    let source = |member| {
        format!(
            "typedef struct {{ {member} value; }} inner; typedef struct {{ inner it; }} outer;\n\
             typedef struct {{ int same; }} common; kernel void k(outer a, common b) {{}}"
        )
    };
    let files = [
        ("a.cl", &*source("int")),
        ("b.cl", &*source("float")),
        ("mod.cl", SCALE),
        ("none.cl", "float twice(float x) { return 2 * x; }"),
    ];
    let project = Project::with(&files);
    let run = project.run("none.cl mod.cl b.cl a.cl -o out");
    run.succeeds(&["[1/4]", "[4/4]", "`none.cl` is not imported", "3 kernels"]);
    let second = project.read("out/b.rs");
    let words = [
        "pub use super::a::Common;",
        "pub struct Outer",
        "value: f32",
    ];
    assert_has(&second, &words);
    assert_has(
        &project.read("out/mod.rs"),
        &["pub mod a;", "pub mod mod_cl;"],
    );

    let quiet = project.run("a.cl b.cl mod.cl -o out --check --quiet");
    quiet.succeeds(&[]);
    assert_eq!(quiet.printed, "");
}

#[test]
fn the_dialects_share_no_type_whose_vectors_differ() {
    let types = "typedef struct { float3 to; } Ray; typedef struct { float depth; } Hit;";
    let project = Project::with(&[
        (
            "a.cl",
            &format!("{types} kernel void k(Ray ray, Hit hit) {{}}"),
        ),
        (
            "b.cu",
            &format!("{types} __global__ void k(Ray ray, Hit hit) {{}}"),
        ),
    ]);
    project.run("a.cl b.cu -o out").succeeds(&[]);
    assert_has(
        &project.read("out/b.rs"),
        &["pub struct Ray", "super::a::Hit"],
    );
}

#[test]
fn text_from_c_stays_text() {
    let name = "a `*' {b}.cl";
    let source = "typedef struct { int a$b; } odd; kernel void k(odd größe, int $, int match) {}";
    let project = Project::with(&[(name, source)]);
    let arguments = [name, "-D", "TEXT=\"); panic!(\"", "-o", "a.rs"];
    Run::of(&mut project.command(&arguments)).succeeds(&[]);
    let rust = project.read("a.rs");
    let words = [
        r#"define("TEXT", "\"); panic!(\"")"#,
        "pub größe: Odd",
        "pub r#match: i32",
        "pub fn get_a_b",
    ];
    assert_has(&rust, &words);
    syn::parse_file(&rust).unwrap();

    let name = "a\nfn main() {}.cl";
    project.write(name, SCALE);
    Run::of(&mut project.command(&[name, "-o", "b.rs"])).fails(&["control characters"]);
    for (option, value, words) in [
        ("-D", "A=1\n#error", "must end on its own line"),
        ("--instantiate", "k<1>; int x", "names no instance"),
        ("--rust-type", "odd=u8; fn f() {}", "is no Rust type"),
        ("--element", "*=int x; int", "is no name of a C type"),
        (
            "--derive",
            "A)] fn f() {} #[derive(B",
            "no path of a derive",
        ),
    ] {
        let arguments = [arguments[0], option, value, "-o", "b.rs"];
        Run::of(&mut project.command(&arguments)).fails(&[words]);
    }
}
