//! Sources as they are found, and names as they are given.

use devcopy::{Context, Dialect, GlobalMut, Options};

use super::{compiler, compilers, differs, spelled};
use crate::harness::{Outcome, refused};

tests![
    marks_and_line_endings_change_nothing,
    includes_and_defines_reach_the_source,
    a_source_s_macros_do_not_disturb_the_checks,
    unknown_kernels_are_refused,
    templates_and_namespaces_are_found,
];

type Args<'a> = (GlobalMut<'a, f32>, i32);

fn marks_and_line_endings_change_nothing(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let check = |count, body| {
            let source = format!(
                "\u{feff}#pragma once\r\n\r\nkernel void test(global float *p, {count} n) {{\r\n{body}}} // end"
            );
            compiler.check_kernel::<Args>(&spelled(compiler.dialect(), &source), "test", &Options::new())
        };
        check("int", "")?;
        differs(check("float", ""), "1", &["i32", "float"]);
        let line = if compiler.dialect() == Dialect::Cuda { "source(4)" } else { "source:4:" };
        let error = refused(check("int", "p[0] = missing;"), &[line, "missing"]);
        assert!(!error.to_string().contains("devcopy_"), "{error}");
    }
    Ok(())
}

fn includes_and_defines_reach_the_source(context: &Context) -> Outcome {
    let folder = std::env::temp_dir().join(format!("devcopy-existing-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    for compiler in &compilers(context)? {
        let kernel = spelled(compiler.dialect(), "kernel void test(volatile global REAL *p, int n) {}\n");
        std::fs::write(folder.join("kernels.h"), kernel)?;
        let check = |real| {
            let options = Options::new().include(&folder).define("REAL", real);
            compiler.check_kernel::<Args>("#include \"kernels.h\"", "test", &options)
        };
        check("float")?;
        differs(check("short"), "0", &["f32", "short"]);
    }
    Ok(std::fs::remove_dir_all(folder)?)
}

fn a_source_s_macros_do_not_disturb_the_checks(context: &Context) -> Outcome {
    let macros = "#define T 1\n#define N 2\n#define A 3\n#define S 4\n#define value 5\n#define type 6\n\
                  #define static_assert(a, b)\n#define _Static_assert(a, b)\n";
    for compiler in &compilers(context)? {
        let check = |more| {
            let source = format!("{macros}{more}\nkernel void test(global float *p, int n) {{}}");
            compiler.check_kernel::<Args>(&spelled(compiler.dialect(), &source), "test", &Options::new())
        };
        check("")?;
        differs(check("#define float int"), "0", &["f32", "int"]);
    }
    Ok(())
}

fn unknown_kernels_are_refused(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let source = spelled(compiler.dialect(), "kernel void test(global float *p, int n) {}");
        refused(compiler.check_kernel::<Args>(&source, "tset", &Options::new()), &["kernel `tset`"]);
        refused(compiler.check_kernel::<Args>(&source, "test); //", &Options::new()), &["names no kernel"]);
    }
    Ok(())
}

pub const TEMPLATE: &str = "namespace ops { template <class T, int N> __global__ void fill(T *p, int n) { p[threadIdx.x] = n * N; } }";

fn templates_and_namespaces_are_found(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    let check = |name| compiler.check_kernel::<Args>(TEMPLATE, name, &Options::new());
    check("ops::fill<float, 3>")?;
    differs(check("ops::fill<double, 3>"), "0", &["f32", "double"]);
    refused(check("ops::fill"), &["a template needs its arguments"]);
    Ok(())
}
