//! A load prints nothing, and its log speaks of the user's source alone, errors first.

use std::process::{self, Command};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fmt};

use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Kernel, Options, Program};
use half::{bf16, f16};

use super::spelled;
use crate::harness::{Outcome, in_own_process, is_simulator, load, refused, require};

tests![
    a_load_that_succeeds_prints_nothing,
    a_load_that_fails_prints_nothing,
    generated_text_causes_no_warning,
    the_first_error_comes_before_the_warnings,
    a_log_holds_the_users_warnings_and_nothing_else,
    a_check_sees_the_macros_of_a_build,
    a_kernel_without_parameters_hides_no_others,
];

/// Makes the prelude define all its helpers.
#[derive(DeviceCopy)]
#[repr(C)]
struct Functor<'a> {
    out: GlobalMut<'a, u32>,
    narrow: (f16, bf16),
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Padded {
    flag: i8,
    count: i32,
}

const PADDED: &str = "typedef struct { signed char flag; int count; } S;";

/// A statement that every compiler warns about.
const IDLE: &str = "*out == 1;";

fn is_nvidias_opencl(context: &Context) -> bool {
    context.device().platform().starts_with("NVIDIA CUDA")
        && context.device().dialect() == Dialect::OpenCl
}

/// Options under which a build that succeeds has warnings in its log. Skips the test if there are
/// none.
pub fn with_warnings(context: &Context) -> Outcome<Options> {
    let reports_warnings = !context.device().platform().contains("rusticl");
    require(reports_warnings, "a driver that reports warnings")?;
    Ok(verbose(context))
}

/// Options under which the compiler gives warnings.
fn verbose(context: &Context) -> Options {
    if is_nvidias_opencl(context) {
        Options::new().flag(Dialect::OpenCl, "-cl-nv-verbose")
    } else {
        Options::new()
    }
}

/// How a log names `line` of the user's source.
fn place(context: &Context, line: usize) -> String {
    match context.device().dialect() {
        Dialect::OpenCl => format!("source:{line}:"),
        Dialect::Cuda => format!("source({line})"),
    }
}

/// Appends a line to `source` that no cache has seen, so that the compiler really runs.
fn fresh(source: impl fmt::Display) -> String {
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    format!("{source}\ntypedef int fresh_{};\n", time.as_nanos())
}

/// A functor kernel whose third line is `statements`.
fn functor_source(statements: &str) -> String {
    fresh(format_args!(
        "DEVCOPY_KERNEL(test) {{\n\
         DEVCOPY_FUNCTOR(f); DEVCOPY_GLOBAL uint *out = f->out.ptr; *out = 0;\n\
         {statements}\n}}"
    ))
}

/// Loads an existing kernel that takes a `Padded` by the name `S`, which `types` defines.
fn load_existing(context: &Context, types: &str, body: &str) -> Result<(), Error> {
    let source = format!("{types}\nkernel void test(global uint *out, S s) {{ {body} }}");
    let source = fresh(spelled(context, &source));
    // SAFETY: the kernel is never launched.
    unsafe { Kernel::<(GlobalMut<u32>, Padded)>::existing(context, &source, "test") }.map(drop)
}

/// Runs `body` in a process of its own, which must print nothing from then on. `name` is the
/// calling test's.
fn assert_silent(name: &str, body: impl FnOnce() -> Outcome) -> Outcome {
    const START: &str = "the loads start\n";
    if env::var_os("DEVCOPY_TEST_CHILD").is_some() {
        print!("{START}");
        eprint!("{START}");
        body()?;
        process::exit(0);
    }
    let mut child = Command::new(env::current_exe()?);
    let output = child.env("DEVCOPY_TEST_CHILD", "1").arg(name).output()?;
    let printed = [output.stdout, output.stderr].map(String::from_utf8);
    for text in printed {
        let text = text?;
        assert!(text.ends_with(START), "{text}");
    }
    assert!(output.status.success());
    Ok(())
}

fn a_load_that_succeeds_prints_nothing(context: &Context) -> Outcome {
    assert_silent("a_load_that_succeeds_prints_nothing", || {
        load::<Functor>(context, &functor_source(IDLE), &Options::new())?;
        load_existing(context, PADDED, IDLE)?;
        // Builds fail until the keyword `struct` is tried, and NVIDIA's OpenCL counts their errors.
        if !is_nvidias_opencl(context) {
            let source = fresh("struct S { signed char flag; int count; };");
            context.check_struct::<Padded>(&source, "S")?;
        }
        Ok(())
    })
}

fn a_load_that_fails_prints_nothing(context: &Context) -> Outcome {
    require(
        !is_nvidias_opencl(context),
        "a compiler that can be silenced",
    )?;
    assert_silent("a_load_that_fails_prints_nothing", || {
        let slip = functor_source("undeclared;");
        refused(
            load::<Functor>(context, &slip, &Options::new()),
            &["undeclared"],
        );
        let other = PADDED.replace("count", "amount");
        refused(load_existing(context, &other, ""), &["no member `count`"]);
        Ok(())
    })
}

/// NVIDIA's OpenCL would apply `-Werror` to every later build of the process.
fn generated_text_causes_no_warning(context: &Context) -> Outcome {
    in_own_process("generated_text_causes_no_warning", || {
        build_strictly(context)
    })
}

fn build_strictly(context: &Context) -> Outcome {
    let strict = Options::new()
        .flag(Dialect::OpenCl, "-Werror")
        .flag(Dialect::Cuda, "--diag-error=177");
    load::<Functor>(context, &functor_source(""), &strict)?;
    context
        .compiler()
        .check_struct::<Padded>(&fresh(PADDED), "S", &strict)?;
    // The user's own code still gets its warnings. Oclgrind ignores `-Werror`.
    let warned = functor_source(&format!("int unused; {IDLE}"));
    if !is_simulator(context) {
        refused(load::<Functor>(context, &warned, &strict), &["unused"]);
    }

    // The second slip reaches NVRTC also on an OpenCL device, if `DEVCOPY_CHECK_CUDA` is set.
    for condition in ["1", "DEVCOPY_CUDA"] {
        let slip = functor_source(&format!("#if {condition}\n*out = undeclared;\n#endif"));
        match load::<Functor>(context, &slip, &Options::new()) {
            Err(Error::Build { log, .. }) => assert!(!log.contains("warning"), "{log}"),
            other => assert!(other.is_ok() && condition != "1"),
        }
    }
    Ok(())
}

fn the_first_error_comes_before_the_warnings(context: &Context) -> Outcome {
    let warnings = format!("{IDLE}\n").repeat(30);
    let source = functor_source(&format!(
        "{warnings}*out = first_slip;\n*out = second_slip;"
    ));
    let options = verbose(context);
    let Err(Error::Build { log, .. }) = load::<Functor>(context, &source, &options) else {
        panic!("the source is not refused by the compiler");
    };
    let place = |line| place(context, line);
    let first_line = log.lines().next().unwrap();
    assert!(
        first_line.contains(&place(33)) && first_line.contains("first_slip"),
        "{log}"
    );
    let positions: Option<Vec<_>> = [33, 34]
        .into_iter()
        .chain(3..33)
        .map(|line| log.find(&place(line)))
        .collect();
    assert!(positions.is_some_and(|found| found.is_sorted()), "{log}");
    Ok(())
}

fn a_log_holds_the_users_warnings_and_nothing_else(context: &Context) -> Outcome {
    let log = |body: &str, options: Options| -> Outcome<String> {
        let source = format!("{PADDED}\nkernel void test(global uint *out, S s) {{\n{body} }}");
        let source = fresh(spelled(context, &source));
        let program =
            Program::with_options(context, &source, &options.define("SHIFTS_NO_LINE", 1))?;
        Ok(program.log())
    };
    assert_eq!(log("*out = s.count;", Options::new())?, "");
    let warned = log(IDLE, with_warnings(context)?)?;
    let first_line = warned.lines().next().unwrap_or_default();
    assert!(first_line.contains(&place(context, 3)), "{warned}");
    Ok(())
}

/// A check skips the optimiser, but must judge the layout that an optimised build has.
fn a_check_sees_the_macros_of_a_build(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Optimised {
        fast: i32,
    }
    let types = "#if defined(__OPTIMIZE__) && !defined(__NO_INLINE__)
        typedef struct { int fast; } S;
        #else
        typedef struct { int slow; } S;
        #endif\n";
    let source = format!("{types}kernel void test(S s) {{ (void)s.fast; }}");
    let source = fresh(spelled(context, &source));
    let built = context
        .compiler()
        .binary::<(Optimised,)>(&source, "test", &Options::new());
    let in_build = !matches!(built, Err(Error::Build { .. }));
    require(in_build, "a compiler whose builds define `__OPTIMIZE__`")?;
    built?;
    Ok(context.check_struct::<Optimised>(&fresh(types), "S")?)
}

/// Without the driver's report, a type behind a macro could not be named.
fn a_kernel_without_parameters_hides_no_others(context: &Context) -> Outcome {
    let source = "#define PARAMETERS global uint *out, float scale
        kernel void idle(void) {}
        kernel void test(PARAMETERS) { *out = scale; }";
    let source = fresh(spelled(context, source));
    let compiler = context.compiler();
    compiler.check_kernel::<(GlobalMut<u32>, f32)>(&source, "test", &Options::new())?;
    refused(
        compiler.check_kernel::<(GlobalMut<u32>, i32)>(&source, "test", &Options::new()),
        &["Rust has `i32` where C has `float"],
    );
    Ok(())
}
