//! The binary that nvcc builds. The package in `../nvcc/` loads one.

use std::fs;

use devcopy_import::Import;

use crate::{Project, assert_has};

fn has(binary: &[u8], text: &str) -> bool {
    binary.windows(text.len()).any(|it| it == text.as_bytes())
}

#[test]
fn check_notices_an_edit_that_only_the_binary_shows() {
    let source = "#include <vector>\n#include \"a.h\"\n__global__ void k(int *p) { *p = VALUE; }\n\
                  void host(std::vector<int> &v) { k<<<1, 1>>>(v.data()); }\n";
    let project = Project::with(&[("a.cu", source), ("lib/a.h", "#define VALUE 1\n")]);
    // Only nvcc knows this folder, as the importer does not read flags.
    let import = format!(
        "a.cu --flag=-I{} --nvcc 90 -o a.rs",
        project.path("lib").display()
    );
    project.write("a.fatbin", "another tool's");
    project
        .run(&import)
        .fails(&["a.fatbin was not written by devcopy-import"]);
    fs::remove_file(project.path("a.fatbin")).unwrap();
    project.run(&import).succeeds(&[]);
    assert_eq!(project.list(), ["a.cu", "a.fatbin", "a.rs", "lib"]);
    assert_has(&project.read("a.rs"), &["include_bytes!(\"a.fatbin\")"]);

    project.write("lib/a.h", "\u{feff}#define VALUE 1\r\n");
    project.run(&format!("{import} --check")).succeeds(&[]);
    project.write("lib/a.h", "#define VALUE 2\n");
    let words = ["a.fatbin was built from other sources"];
    project.run(&format!("{import} --check")).fails(&words);
}

#[test]
fn symbols_with_internal_linkage_are_the_same_in_each_run() {
    let source = "namespace { __global__ void hidden(int *p) {} }
                  static __device__ int one() { return 1; }
                  template <int (*F)()> __global__ void call(int *p) { *p = F(); }
                  void host() { hidden<<<1, 1>>>(0); call<one><<<1, 1>>>(0); }";
    let project = Project::with(&[("a.cu", source)]);
    project.run("a.cu --nvcc 90 -o a.rs").succeeds(&[]);
    assert_has(&project.read("a.rs"), &["_GLOBAL__N_", "_INTERNAL_"]);
    project.run("a.cu --nvcc 90 -o a.rs --check").succeeds(&[]);
}

#[test]
fn the_inputs_are_the_files_that_nvcc_has_read() {
    let source = "#include <b.h>\n#if 0\n#include \"dead.h\"\n#endif\n__global__ void k() {}";
    let project = Project::with(&[("a.cu", source), ("my lib/b.h", ""), ("dead.h", "")]);
    let import = Import::new().file(project.path("a.cu")).nvcc([90]);
    let import = import.include(project.path("my lib"));
    let bindings = import.generate(project.path("a.rs")).unwrap();
    let inputs = bindings.inputs();
    let lists = |name| inputs.iter().any(|path| path.ends_with(name));
    assert!(lists("a.cu") && lists("my lib/b.h") && lists("cuda_runtime.h"));
    // Cargo would run the build script every time if a file did not exist.
    assert!(!lists("dead.h") && inputs.iter().all(|path| path.is_file()));
}

#[test]
fn the_checks_hold_for_each_architecture() {
    let source =
        "struct Args {\n#if __CUDA_ARCH__ >= 900\nfloat value;\n#else\nint value;\n#endif\n};
                  __global__ void k(Args args) {}";
    let project = Project::with(&[("a.cu", source)]);
    let words = ["for sm_80", "in Rust, Args.value is f32"];
    project.run("a.cu --nvcc 80,90 -o a.rs").fails(&words);
}

#[test]
fn a_failed_check_does_not_stop_the_other_kernels() {
    let source = "#include <complex>
                  namespace inner { extern \"C\" __global__ void lost(int) {} }
                  __global__ void turn(std::complex<float> *) {}
                  __global__ void plain(int) {}";
    let project = Project::with(&[("a.cu", source)]);
    let words = [
        "`lost` is not imported, because its check under nvcc fails",
        "2 kernels",
    ];
    project.run("a.cu --nvcc 90 -o a.rs").succeeds(&words);
    assert_has(
        &project.read("a.rs"),
        &["The bytes of `complex<float>`", "pub struct Plain"],
    );
}

#[test]
fn code_that_the_assembler_gets_wrong_is_not_optimised() {
    for (source, is_optimised) in [
        ("__global__ void k(int *p) { *p = -*p; }", true),
        (
            "__global__ void k(short *p) { asm(\"neg.s16 %0, %0;\" : \"+h\"(*p)); }",
            false,
        ),
        (
            "struct __attribute__((packed)) P { char c; long x; }; __global__ void k(P *) {}",
            false,
        ),
    ] {
        let project = Project::with(&[("a.cu", source)]);
        project.run("a.cu --nvcc 90 -o a.rs").succeeds(&[]);
        let binary = fs::read(project.path("a.fatbin")).unwrap();
        assert_eq!(!has(&binary, "-O 0"), is_optimised, "{source}");
    }
}

#[test]
fn pointers_to_too_many_types_are_refused() {
    let members = (1..=1025).map(|len| format!("char (*to_{len})[{len}];"));
    let members = String::from_iter(members);
    let source = format!("struct All {{ {members} }}; __global__ void k(All *all) {{}}");
    let project = Project::with(&[("a.cu", &source)]);
    let words = ["1024 different types", "fewer kernels"];
    project.run("a.cu --nvcc 90 -o a.rs").fails(&words);
}
