//! CUDA kernels are found by their names in C++, and templates can share one build.

use devcopy::{Context, DeviceCopy, Dialect, GlobalMut, Options, Program, UnsafeKernel};

use super::programs::{added, counting_builds};
use super::{compiler, differs, is_cuda};
use crate::harness::{Outcome, refused, require};

tests![
    kernels_are_listed_as_the_source_names_them,
    templates_that_are_named_together_are_built_once,
    templates_without_variables_may_come_one_at_a_time,
    a_late_template_never_gets_its_own_variables_in_silence,
    the_order_of_parameters_is_known_through_macros,
    types_of_one_name_are_told_apart,
    debug_data_describes_the_code_that_runs,
];

structs! {
    Point { x: f32, y: f32 }
    Size { rows: i32, columns: i32 }
}

type Add<'a> = (GlobalMut<'a, i32>, i32);

const ADD: &str = "typedef int count;
    namespace ops { template <class T, int N> __global__ void add(T *p, T by) { *p += by + N; } }";

fn kernels_are_listed_as_the_source_names_them(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    let source = format!(
        "{ADD}
         template __global__ void ops::add<int, 1>(int *, int);
         namespace {{ __global__ void hidden(int *p, int by) {{ *p = by + 2; }} }}
         static __global__ void f(int *p, int by) {{ *p = by + 3; }}
         __global__ void twice(int *p, int by) {{}} __global__ void twice(float *p, int by) {{}}
         #define RENAMED hidden"
    );
    let program = Program::new(context, &source)?;
    assert_eq!(
        program.kernel_names(),
        ["f", "hidden", "ops::add<int, 1>", "twice"]
    );
    for (name, sum) in [
        ("ops::add<int,1>", 11),
        ("::ops::add<count, 1>", 11),
        ("hidden", 12),
        ("RENAMED", 12),
        ("f", 13),
    ] {
        assert_eq!(added(context, &program.kernel(name)?, 10)?, sum, "{name}");
    }
    program.kernel::<Add>("twice")?;
    refused(
        program.kernel::<Add>("ops::add"),
        &["no one kernel `ops::add`"],
    );
    Ok(())
}

fn templates_that_are_named_together_are_built_once(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    counting_builds(
        "templates_that_are_named_together_are_built_once",
        |builds| {
            let names = [1, 2, 3].map(|n| format!("ops::add<int, {n}>"));
            let options = names.iter().fold(Options::new(), Options::kernel::<Add>);
            let program = Program::with_options(context, ADD, &options)?;
            assert_eq!(program.kernel_names(), names);
            for (name, sum) in names.iter().zip(11..) {
                assert_eq!(added(context, &program.kernel(name)?, 10)?, sum);
            }
            assert_eq!(builds(), 1);
            Ok(())
        },
    )
}

fn templates_without_variables_may_come_one_at_a_time(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    let load = |n| UnsafeKernel::existing(context, ADD, &format!("ops::add<int, {n}>"));
    let without_arguments = UnsafeKernel::<Add>::existing(context, ADD, "ops::add");
    refused(without_arguments, &["a template needs its arguments"]);
    let kernels = [load(1)?, load(2)?, load(3)?, load(1)?];
    for (kernel, sum) in kernels.iter().zip([11, 12, 13, 11]) {
        assert_eq!(added(context, kernel, 10)?, sum);
    }
    Ok(())
}

fn a_late_template_never_gets_its_own_variables_in_silence(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    let source = "__device__ int total;
        template <int N> __global__ void add(int *p, int by) { *p = total += by * N; }";
    let load =
        |name, options: &Options| UnsafeKernel::existing_with(context, source, name, options);
    let once = load("add<1>", &Options::new())?;
    assert_eq!(added(context, &once, 1)?, 1);
    refused(
        load("add<2>", &Options::new()),
        &["`add<2>`", "Options::kernel", "Options::separate"],
    );

    // Both remedies work.
    let own = load("add<2>", &Options::new().separate())?;
    assert_eq!(added(context, &own, 1)?, 2);
    let both = Options::new()
        .kernel::<Add>("add<1>")
        .kernel::<Add>("add<2>");
    let program = Program::with_options(context, source, &both.separate())?;
    assert_eq!(added(context, &program.kernel("add<1>")?, 1)?, 1);
    assert_eq!(added(context, &program.kernel("add<2>")?, 1)?, 3);
    assert_eq!(added(context, &once, 1)?, 2);
    Ok(())
}

fn the_order_of_parameters_is_known_through_macros(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    let source = "#define MAKE(name, a, b) __global__ void name(int a, int b) {}
        MAKE(right, rows, columns) MAKE(swapped, columns, rows)";
    for flag in ["-lineinfo", "--dopt=on", "--use_fast_math"] {
        let options = Options::new().flag(Dialect::Cuda, flag);
        let check = |name| compiler.check_kernel::<Size>(source, name, &options);
        check("right")?;
        differs(check("swapped"), "rows", &["another place"]);
    }
    Ok(())
}

/// Debug data has no namespaces, no alignment, and no members for a pointer that is not followed.
fn types_of_one_name_are_told_apart(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    let source = "#define MAKE(space, aligned, T, body) namespace space { \
            struct aligned point { T x, y; }; __global__ void k(point *p) { body; } }
        #define ALL MAKE(a, , float, ) MAKE(b, , int, ) \
            MAKE(c, , float, p->x = 1) MAKE(d, alignas(8), float, p->x = 1)
        ALL";
    let program = Program::new(context, source)?;
    let load = |name| program.kernel::<GlobalMut<Point>>(name);
    load("a::k")?;
    differs(load("b::k"), "0.x", &["f32", "int"]);
    load("c::k")?;
    differs(load("d::k"), "0", &["alignment"]);
    Ok(())
}

fn debug_data_describes_the_code_that_runs(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    let source = "#ifdef __CUDACC_DEBUG__\ntypedef double real;\n#else\ntypedef float real;\n#endif
        extern \"C\" __global__ void test(real x) {}";
    let options = Options::new();
    compiler.check_kernel::<f32>(source, "test", &options)?;
    differs(
        compiler.check_kernel::<f64>(source, "test", &options),
        "0",
        &["f64", "float"],
    );
    let debug = options.flag(Dialect::Cuda, "-G");
    compiler.check_kernel::<f64>(source, "test", &debug)?;
    Ok(())
}
