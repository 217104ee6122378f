//! Existing sources load without being tidied first, and kernels are found by the names that users
//! give.

use devcopy::{Context, Dialect, Error, GlobalMut, Options, UnsafeKernel};
use half::{bf16, f16};

use super::{check_kernel, compiler, compilers, differs, spelled};
use crate::harness::{Outcome, refused, require};

tests![
    marks_and_line_endings_change_nothing,
    includes_and_defines_reach_the_source,
    a_source_s_macros_do_not_disturb_the_checks,
    a_source_may_have_its_own_half,
    a_language_too_old_for_the_checks_is_unsupported,
    a_kernel_may_be_called_as_a_built_in_function_is,
    an_open_comment_is_not_closed_by_the_checks,
    an_empty_folder_is_the_current_one,
    unknown_kernels_are_refused,
    templates_and_namespaces_are_found,
];

type Args<'a> = (GlobalMut<'a, f32>, i32);

fn marks_and_line_endings_change_nothing(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let check = |count, body| {
            let source = format!(
                "\u{feff}#pragma once\r\n\r\n\
                 kernel void test(global float *p, {count} n) {{\r\n{body}}} // end"
            );
            compiler.check_kernel::<Args>(
                &spelled(compiler.dialect(), &source),
                "test",
                &Options::new(),
            )
        };
        check("int", "")?;
        differs(check("float", ""), "1", &["i32", "float"]);
        let line = if compiler.dialect() == Dialect::Cuda {
            "source(4)"
        } else {
            "source:4:"
        };
        let error = refused(check("int", "p[0] = missing;"), &[line, "missing"]);
        assert!(!error.to_string().contains("devcopy_"), "{error}");
    }
    Ok(())
}

fn includes_and_defines_reach_the_source(context: &Context) -> Outcome {
    let folder = std::env::temp_dir().join(format!("devcopy-existing-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    for compiler in &compilers(context)? {
        let kernel = spelled(
            compiler.dialect(),
            "kernel void test(volatile global REAL *p, int n) {}\n",
        );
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
    let macros = "#define T 1\n#define N 2\n#define A 3\n#define S 4\n\
                  #define value 5\n#define type 6\n#define bits 8\n#define overloadable\n\
                  #define static_assert(a, b)\n#define _Static_assert(a, b)\n";
    for compiler in &compilers(context)? {
        let check = |more| {
            let source = format!("{macros}{more}\nkernel void test(global float *p, int n) {{}}");
            compiler.check_kernel::<Args>(
                &spelled(compiler.dialect(), &source),
                "test",
                &Options::new(),
            )
        };
        check("")?;
        differs(check("#define float int"), "0", &["f32", "int"]);
    }
    Ok(())
}

fn a_source_may_have_its_own_half(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::Cuda)?;
    let numbers = "typedef ushort __half; typedef ushort __nv_bfloat16;";
    let classes = "struct __half { ushort x; }; struct __nv_bfloat16 { ushort x; };";
    check_kernel::<(GlobalMut<u16>, i32)>(compiler, numbers, "__half *p, int n")?;
    differs(
        check_kernel::<GlobalMut<f16>>(compiler, numbers, "__half *p"),
        "0",
        &["f16", "unsigned short"],
    );
    check_kernel::<(GlobalMut<f16>, bf16)>(compiler, classes, "const __half *p, __nv_bfloat16 b")?;
    differs(
        check_kernel::<(bf16,)>(compiler, classes, "__half h"),
        "0",
        &["bf16", "__half"],
    );
    Ok(())
}

fn a_language_too_old_for_the_checks_is_unsupported(context: &Context) -> Outcome {
    let options = Options::new()
        .flag(Dialect::OpenCl, "-cl-std=CL1.1")
        .flag(Dialect::Cuda, "--std=c++03");
    for compiler in &compilers(context)? {
        let source = spelled(
            compiler.dialect(),
            "typedef int S; kernel void test(global float *p, S n) {}",
        );
        for result in [
            compiler.check_kernel::<Args>(&source, "test", &options),
            compiler.check_struct::<i32>(&source, "S", &options),
        ] {
            // Some drivers build the checks all the same.
            assert!(
                matches!(result, Ok(()) | Err(Error::Unsupported(_))),
                "{result:?}"
            );
        }
    }
    Ok(())
}

fn a_kernel_may_be_called_as_a_built_in_function_is(context: &Context) -> Outcome {
    require(context.device().dialect() == Dialect::OpenCl, "OpenCL")?;
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    let options = Options::new();
    for (name, n) in ["step", "dot", "rotate", "normalize", "select"]
        .into_iter()
        .zip(1..)
    {
        let source = format!("kernel void {name}(global float *p, int n) {{ *p = n; }}");
        let kernel = match UnsafeKernel::<Args>::existing(context, &source, name) {
            Err(Error::Build { .. }) => return require(false, "a compiler that allows such names"),
            kernel => kernel?,
        };
        // SAFETY: one work-item writes the one element.
        unsafe { kernel.launch(&queue, 1, (out.view_mut(), n)) }?;
        assert_eq!(out.to_vec()?, [n as f32]);
        differs(
            UnsafeKernel::<(GlobalMut<f32>, u32)>::existing(context, &source, name),
            "1",
            &["u32"],
        );
        let built = context.compiler().binary::<Args>(&source, name, &options)?;
        // SAFETY: these bytes are what the compiler wrote.
        unsafe { UnsafeKernel::<Args>::binary(context, &built.bytes, &built.symbol, &options) }?;
    }
    Ok(())
}

fn an_open_comment_is_not_closed_by_the_checks(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let source = spelled(
            compiler.dialect(),
            "kernel void test(global float *p, int n) {} /* open",
        );
        refused(
            compiler.check_kernel::<Args>(&source, "test", &Options::new()),
            &["does not build"],
        );
    }
    Ok(())
}

fn an_empty_folder_is_the_current_one(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let options = Options::new()
            .include("")
            .flag(compiler.dialect(), "-DREAL=float");
        compiler.check_struct::<f32>("typedef REAL S;", "S", &options)?;
    }
    Ok(())
}

fn unknown_kernels_are_refused(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let source = spelled(
            compiler.dialect(),
            "kernel void test(global float *p, int n) {}",
        );
        refused(
            compiler.check_kernel::<Args>(&source, "tset", &Options::new()),
            &["kernel `tset`"],
        );
        refused(
            compiler.check_kernel::<Args>(&source, "test); //", &Options::new()),
            &["names no kernel"],
        );
    }
    Ok(())
}

pub const TEMPLATE: &str = "namespace ops {
    template <class T, int N> __global__ void fill(T *p, int n) { p[threadIdx.x] = n * N; }
}";

fn templates_and_namespaces_are_found(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    let check = |name| compiler.check_kernel::<Args>(TEMPLATE, name, &Options::new());
    check("ops::fill<float, 3>")?;
    differs(check("ops::fill<double, 3>"), "0", &["f32", "double"]);
    refused(check("ops::fill"), &["a template needs its arguments"]);
    Ok(())
}
