//! A driver for the CPU runs none of a source during a safe load.

use std::sync::atomic::{AtomicI32, Ordering};

use devcopy::{Context, Dialect, GlobalMut, Options, Program, UnsafeKernel};

use crate::harness::{Outcome, refused, require};

tests![
    a_safe_load_runs_no_constructor,
    a_binary_is_refused_for_code_that_loading_could_run,
    harmless_code_with_the_same_words_builds,
    a_cpp_variable_with_a_constructor_is_refused,
];

type Signature = (GlobalMut<'static, i32>,);

const KERNEL: &str = "kernel void test(global int *out) { *out = 1; }";

fn is_intel_cpu(context: &Context) -> bool {
    context.device().platform().starts_with("Intel(R) OpenCL,")
}

fn require_affected_driver(context: &Context) -> Outcome {
    let is_pocl = context.device().platform().contains("Portable Computing");
    require(is_pocl || is_intel_cpu(context), "PoCL or Intel's runtime")
}

fn a_safe_load_runs_no_constructor(context: &Context) -> Outcome {
    static WITNESS: AtomicI32 = AtomicI32::new(0);

    require_affected_driver(context)?;
    let constructor = format!(
        "#define JOIN(a, b) a##b
        #ifdef __CUDACC__
        void start(void) {{}}
        #else
        __attribute__((JOIN(const, ructor), noinline)) void start(void) {{
            *(volatile global int *){}UL = 1;
        }}
        #endif\n",
        WITNESS.as_ptr().expose_provenance()
    );
    let functor = format!("{constructor}DEVCOPY_KERNEL(test) {{ DEVCOPY_FUNCTOR(f); start(); }}");
    let existing = format!("{constructor}kernel void test(global int *out) {{ start(); }}");
    let loads = [
        UnsafeKernel::<Signature>::functor(context, &functor, "test").map(drop),
        Program::new(context, &existing).map(drop),
    ];
    let compiler = context.compiler();
    let binary = compiler.binary::<Signature>(&existing, "test", &Options::new());
    assert_eq!(WITNESS.load(Ordering::Relaxed), 0);

    refused(binary, &["without a launch", "constructor"]);
    for load in loads {
        if is_intel_cpu(context) {
            refused(load, &["constructor"]);
        } else {
            load?;
        }
    }
    Ok(())
}

fn a_binary_is_refused_for_code_that_loading_could_run(context: &Context) -> Outcome {
    require_affected_driver(context)?;
    for (code, word) in [
        ("__attribute__((destructor)) void f(void) {}", "destructor"),
        ("__asm__(\".text\");", "assembly"),
        ("kernel void f(int x) { __asm__(\"nop\"); }", "assembly"),
        (
            "__attribute__((used, section(\"own\"))) constant int x = 1;",
            "section",
        ),
        (
            "#pragma clang section rodata=\"own\"\n__attribute__((used)) constant int x = 1;",
            "section",
        ),
    ] {
        let source = format!("{code}\n{KERNEL}");
        let compiler = context.compiler();
        let binary = compiler.binary::<Signature>(&source, "test", &Options::new());
        refused(binary, &["without a launch", word]);
    }
    Ok(())
}

fn harmless_code_with_the_same_words_builds(context: &Context) -> Outcome {
    require_affected_driver(context)?;
    let source = "__attribute__((used)) constant char constructor[] = \"llvm.global_ctors\";
        kernel void test(global int *section) {
            __asm__ volatile(\"\" ::: \"memory\");
            *section = constructor[*section];
        }";
    let compiler = context.compiler();
    compiler.binary::<Signature>(source, "test", &Options::new())?;
    Ok(())
}

fn a_cpp_variable_with_a_constructor_is_refused(context: &Context) -> Outcome {
    require(is_intel_cpu(context), "Intel's runtime")?;
    let options = Options::new().flag(Dialect::OpenCl, "-cl-std=CLC++");
    let class = "struct S { S() { x = 1; } volatile int x; };";
    Program::with_options(context, &format!("{class} {KERNEL}"), &options)?;
    let source = format!("{class} global S s; {KERNEL}");
    let program = Program::with_options(context, &source, &options);
    refused(program, &["C++ variable"]);
    Ok(())
}
