//! Each mistake gets an error that names its cause.

use crate::{Project, Run, SCALE};

#[test]
fn a_source_that_does_not_compile_shows_the_compilers_message() {
    let project = Project::with(&[
        ("a.cl", "\nkernel void k(global int *p) { *p = missing; }"),
        ("a.cu", "\n__global__ void k(int *p) { *p = missing; }"),
        ("host.cu", "#include <vector>\n__global__ void k() {}"),
    ]);
    let of_clang = ["a.cl:2:", "undeclared identifier 'missing'"];
    let of_nvidia = ["a.cu(2)", "\"missing\" is undefined"];
    project.run("a.cl -o a.rs").fails(&of_clang);
    project.run("a.cu -o a.rs").fails(&of_nvidia);
    project.run("a.cu --nvcc 90 -o a.rs").fails(&of_nvidia);
    let both = ["2 files have failed", of_clang[1], of_nvidia[1]];
    project.run("a.cl a.cu -o out").fails(&both);
    project
        .run("host.cu -o a.rs")
        .fails(&["needs nvcc", "--nvcc"]);
    assert_eq!(project.list(), ["a.cl", "a.cu", "host.cu"]);
}

#[test]
fn a_missing_header_asks_for_its_folder() {
    let source = "#include \"absent.h\"\n";
    let project = Project::with(&[("a.cl", source), ("a.cu", source)]);
    for arguments in ["a.cl", "a.cu", "a.cu --nvcc 90"] {
        let run = project.run(&format!("{arguments} -o a.rs"));
        run.fails(&["absent.h", "`-I DIR`"]);
        assert!(!run.printed.contains("devcopy.c"), "{}", run.printed);
    }
}

#[test]
fn a_missing_compiler_says_how_to_get_it() {
    let project = Project::with(&[("a.cl", SCALE), ("a.cu", "__global__ void k() {}")]);
    let mut without_clang = project.command(&["a.cl", "-o", "a.rs"]);
    without_clang
        .env("PATH", project.path("empty"))
        .env_remove("CLANG");
    Run::of(&mut without_clang).fails(&["Clang was not found", "apt install clang", "`CLANG`"]);

    let mut without_nvcc = project.command(&["a.cu", "--nvcc", "sm_90", "-o", "a.rs"]);
    without_nvcc.env("NVCC", "absent/nvcc");
    Run::of(&mut without_nvcc).fails(&["not found at absent/nvcc", "pip install nvidia-cuda-nvcc"]);

    // A machine may have NVRTC in a place that no variable hides, but none builds for this.
    let run = project.run("a.cu --reader-flag -arch=sm_10 -o a.rs");
    run.fails(&["needs NVRTC 11.7 or later"]);
}

#[test]
fn a_setting_that_applies_to_nothing_is_an_error() {
    let project = Project::with(&[("a.cl", SCALE)]);
    for (setting, words) in [
        ("--kernel scael", "`scael` matches no kernel"),
        (
            "--read-only scale.by",
            "matches no pointer that could be read-only",
        ),
        (
            "--nullable other.values",
            "matches no pointer that could be null",
        ),
        ("--host-only values", "matches no member"),
        ("--element values=f16", "matches no `void *`"),
        ("--pixel values=f32", "matches no image"),
        ("--rust-type vec3=Vec3", "matches no type"),
        ("--opaque vec3", "matches no struct"),
        ("--kernel [", "is no pattern"),
        ("--instantiate scale<int>", "no file is CUDA"),
        ("--nvcc 90", "no file is CUDA"),
    ] {
        project
            .run(&format!("a.cl {setting} -o a.rs"))
            .fails(&[words]);
    }
    assert_eq!(project.list(), ["a.cl"]);
}

#[test]
fn bad_files_are_named() {
    let template = "template <class T> __global__ void k(T) {}";
    let project = Project::with(&[("a.cl", SCALE), ("a.txt", SCALE), ("t.cu", template)]);
    project.write("latin.cl", b"// \xe9\nkernel void k() {}");
    project.write("void.cl", "kernel void k(global void *p) {}");
    for (arguments, words) in [
        ("b.cl -o a.rs", "cannot read b.cl"),
        ("a.cl -I absent -o a.rs", "cannot find the folder absent"),
        ("a.txt -o a.rs", "state its dialect"),
        ("a.cl void.cl -o a.rs", "name a folder"),
        ("latin.cl -o a.rs", "valid UTF-8"),
        ("t.cu -o a.rs", "once it is instantiated"),
        (
            "t.cu --instantiate k<absent> -o a.rs",
            "\"absent\" is undefined",
        ),
        ("void.cl --element p=absent -o a.rs", "`absent`"),
        ("a.cl -o a.cl/a.rs", "a.cl/a.rs"),
    ] {
        project.run(arguments).fails(&[words]);
    }
    project.run("a.txt --dialect opencl -o a.rs").succeeds(&[]);
}
