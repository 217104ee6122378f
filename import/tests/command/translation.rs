//! What becomes of unusual C.

use std::fmt::Write;

use crate::{Project, assert_has};

#[test]
fn an_opencl_kernel_that_rust_cannot_express_is_reported() {
    let source = "kernel void piped(read_only pipe int numbers) {}
                  kernel void deep(read_only image2d_depth_t depth) {}
                  kernel void queued(queue_t queue) {}
                  kernel void plain(int value) {}";
    let project = Project::with(&[("a.cl", source)]);
    let run = project.run("a.cl --flag -cl-std=CL2.0 -o a.rs");
    let reasons = [
        "`piped` is not imported, because `numbers` leads to `pipe`",
        "`deep` is not imported, because `depth` leads to `read_only image2d_depth_t`",
        "`queued` is not imported",
    ];
    run.succeeds(&[&reasons[..], &["has 1 kernel"]].concat());
    let flag = "flag(devcopy::Dialect::OpenCl, \"-cl-std=CL2.0\")";
    assert_has(
        &project.read("a.rs"),
        &["pub struct Plain", reasons[2], flag],
    );
}

#[test]
fn a_cuda_kernel_that_cannot_be_checked_does_not_stop_the_others() {
    let source = "struct Good { int a; }; struct Lost { int b; };
                  namespace inner { extern \"C\" __global__ void lost(Lost, Good) {} }
                  __global__ void first(Good value) {}
                  __global__ void second(Good *value) {}";
    let project = Project::with(&[("a.cu", source)]);
    let run = project.run("a.cu -o a.rs");
    run.succeeds(&["`lost` is not imported", "cannot be checked", "2 kernels"]);
    let rust = project.read("a.rs");
    assert_has(
        &rust,
        &["pub struct Good", "pub struct First", "pub struct Second"],
    );
    assert!(!rust.contains("pub struct Lost"), "{rust}");
}

#[test]
fn a_reader_flag_stands_for_the_device() {
    let source = "#ifdef cl_khr_fp64\nkernel void wide(double x) {}\n#endif\n\
                  #ifdef cl_vendor_thing\nkernel void special(int x) {}\n#endif\n";
    let project = Project::with(&[("a.cl", source)]);
    let flags = "--reader-flag -Dcl_vendor_thing --reader-flag -Ucl_khr_fp64";
    project.run(&format!("a.cl {flags} -o a.rs")).succeeds(&[]);
    let rust = project.read("a.rs");
    assert_has(&rust, &["pub struct Special"]);
    let (_command, code) = rust.split_once("*/").unwrap();
    assert!(!code.contains("Wide") && !code.contains("vendor"), "{rust}");
}

#[test]
fn a_kernel_that_only_lesser_devices_have_is_reported() {
    let source = "#if __CUDA_ARCH__ >= 800\n__global__ void fast() {}\n\
                  #else\n__global__ void slow() {}\n#endif\n";
    let project = Project::with(&[("a.cu", source)]);
    project
        .run("a.cu -o a.rs")
        .succeeds(&["`slow` is not imported"]);
    assert_has(
        &project.read("a.rs"),
        &["pub fast: Option<UnsafeKernel<Fast>>"],
    );
    project
        .run("a.cu --reader-flag -arch=sm_75 -o a.rs")
        .succeeds(&[]);
    assert_has(&project.read("a.rs"), &["pub slow: UnsafeKernel<Slow>"]);
}

/// NVRTC reads only the embedded texts, so the import shows that they suffice.
#[test]
fn an_include_may_climb_out_of_an_include_folder() {
    let project = Project::with(&[
        (
            "src/a.cu",
            "#include \"../t.h\"\n__global__ void k(t value) {}",
        ),
        ("lib/t.h", "typedef short t;"),
        ("lib/include/empty.h", ""),
    ]);
    project.run("src/a.cu -I lib/include -o a.rs").succeeds(&[]);
    assert_has(&project.read("a.rs"), &["pub value: i16"]);
}

#[test]
fn a_header_in_any_branch_is_embedded() {
    let source = "#ifdef NEVER\n#include <other.h>\n#endif\nkernel void k(int x) {}";
    let project = Project::with(&[
        ("src/a.cl", source),
        ("lib/other.h", "#include \"more.h\""),
        ("lib/more.h", ""),
        ("lib/unused.h", ""),
    ]);
    project.run("src/a.cl -I lib -o a.rs").succeeds(&[]);
    let rust = project.read("a.rs");
    let words = [
        r##"SOURCE: &str = "#include <src/a.cl>\n""##,
        r#"header("lib/more.h", include_str!("lib/more.h"))"#,
        r##"header("other.h", "#include <lib/other.h>\n")"##,
    ];
    assert_has(&rust, &words);
    assert!(!rust.contains("unused"), "{rust}");
}

#[test]
fn a_long_chain_of_pointers_is_followed() {
    let mut source = String::from("struct s0 { int end; };\n");
    for level in 1..500 {
        writeln!(
            source,
            "struct s{level} {{ global struct s{} *next; }};",
            level - 1
        )
        .unwrap();
    }
    source += "kernel void k(global struct s499 *first) {}";
    let project = Project::with(&[("a.cl", &source)]);
    project.run("a.cl -o a.rs").succeeds(&[]);
    assert_has(
        &project.read("a.rs"),
        &["pub struct S0 {", "pub struct S499<'a>"],
    );
}

#[test]
fn further_derives_go_on_types_without_pointers() {
    let source = "struct Plain { int a; }; struct Linked { const Plain *p; };
                  __global__ void k(Linked linked) {}";
    let project = Project::with(&[("a.cu", source)]);
    project
        .run("a.cu --derive x::Zeroable -o a.rs")
        .succeeds(&[]);
    let rust = project.read("a.rs");
    assert_has(&rust, &["x::Zeroable)]\n#[repr(C)]\npub struct Plain"]);
    assert_eq!(rust.matches("Zeroable)]").count(), 1);
}
