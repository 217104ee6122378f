//! One build serves all the kernels of a file, and each kernel is still checked.

use std::{env, fs, thread};

use devcopy::{
    Context, DeviceCopy, DevicePtr, Error, Global, GlobalMut, Options, Program, UnsafeKernel,
};

use super::{compilers, differs, is_cuda, spelled};
use crate::drivers::quiet::with_warnings;
use crate::harness::{Outcome, in_own_process, refused, require};

tests![
    a_program_may_have_no_kernels,
    a_program_lists_and_runs_its_kernels,
    a_compiler_lists_kernels_without_loading_them,
    a_file_is_built_once_for_all_its_kernels,
    kernels_that_are_named_beforehand_share_their_checks,
    a_confirmed_struct_vouches_for_no_other,
    an_assumption_holds_only_for_its_own_kernel,
    a_programs_assumption_is_for_the_kernels_that_need_it,
    an_edited_header_gives_a_new_program,
    a_check_never_reads_an_edited_header,
    a_kernel_cannot_change_the_build,
    the_log_of_a_build_can_be_read,
    one_binary_holds_many_kernels,
    many_threads_load_from_one_source,
];

structs! {
    Point { x: f32, y: f32 }
    Size { rows: i32, columns: i32 }
}

type Add<'a> = (GlobalMut<'a, i32>, i32);
type Move<'a> = (GlobalMut<'a, Point>, f32);

/// The kernels `add0`, `add1` and so on, which each add their own number too, and as many `move`
/// kernels, which take a struct and a typedef.
fn file(context: &Context, count: usize) -> String {
    let mut source = String::from("typedef struct { float x, y; } point; typedef float real;\n");
    for n in 0..count {
        source += &format!(
            "kernel void add{n}(global int *p, int by) {{ *p += by + {n}; }}
             kernel void move{n}(global point *p, real by) {{ p->x += by; }}\n"
        );
    }
    spelled(context.device().dialect(), &source)
}

fn program(context: &Context, source: &str) -> Result<Program, Error> {
    Program::new(context, &spelled(context.device().dialect(), source))
}

/// Runs `kernel` on a zero, and returns what the kernel leaves there.
pub fn added(context: &Context, kernel: &UnsafeKernel<Add<'static>>, by: i32) -> Outcome<i32> {
    let mut sum = context.buffer(1)?;
    let queue = context.queue()?;
    // SAFETY: one work-item writes the one element.
    unsafe { kernel.launch(&queue, 1, (sum.view_mut(), by)) }?;
    Ok(sum.to_vec()?[0])
}

/// Runs `body` in a process of its own, with a function that counts the different sources that have
/// compiled so far.
pub fn counting_builds(name: &str, body: impl FnOnce(&dyn Fn() -> usize) -> Outcome) -> Outcome {
    in_own_process(name, || {
        let folder = tempfile::tempdir()?;
        // SAFETY: this process runs no other test, and the drivers' threads are idle.
        unsafe { env::set_var("DEVCOPY_KEEP_SOURCES", folder.path()) };
        let is_flags = |entry: &fs::DirEntry| entry.path().extension() == Some("flags".as_ref());
        body(&|| {
            fs::read_dir(&folder)
                .unwrap()
                .flatten()
                .filter(is_flags)
                .count()
        })
    })
}

fn a_program_may_have_no_kernels(context: &Context) -> Outcome {
    let program = Program::new(context, "typedef int count;")?;
    assert_eq!(program.kernel_names(), [""; 0]);
    refused(program.kernel::<Add>("add0"), &["`add0`"]);
    Ok(())
}

fn a_program_lists_and_runs_its_kernels(context: &Context) -> Outcome {
    let program = Program::new(context, &file(context, 2))?;
    assert_eq!(program.kernel_names(), ["add0", "add1", "move0", "move1"]);
    let add0 = program.kernel::<Add>("add0")?;
    let add1 = program.kernel::<Add>("add1")?;
    differs(
        program.kernel::<(GlobalMut<u32>, i32)>("add1"),
        "0",
        &["u32", "int"],
    );
    differs(
        program.kernel::<(GlobalMut<Size>, f32)>("move1"),
        "0.rows",
        &["no member"],
    );
    refused(program.kernel::<Add>("add2"), &["kernel `add2`"]);
    refused(program.kernel::<Add>("add0); //"), &["names no kernel"]);
    refused(program.kernel::<Add>(" add0"), &["names no kernel"]);
    drop(program);
    assert_eq!(added(context, &add0, 10)?, 10);
    // SAFETY: the one launch below has one work-item and one element.
    let add1 = unsafe { add1.assume_sound() };
    let mut sum = context.buffer(1)?;
    add1.launch(&context.queue()?, 1, (sum.view_mut(), 10))?;
    assert_eq!(sum.to_vec()?, [11]);
    Ok(())
}

fn a_compiler_lists_kernels_without_loading_them(context: &Context) -> Outcome {
    let source = "kernel void zero(global int *p) { *p = 0; }
                  kernel void NAME(global int *p) { *p = VALUE; }";
    let options = Options::new().define("NAME", "one");
    for compiler in compilers(context)? {
        let source = spelled(compiler.dialect(), source);
        let names = compiler.kernel_names(&source, &options.clone().define("VALUE", 1))?;
        assert_eq!(names, ["one", "zero"]);
        refused(compiler.kernel_names(&source, &options), &["VALUE"]);
    }
    Ok(())
}

fn a_file_is_built_once_for_all_its_kernels(context: &Context) -> Outcome {
    counting_builds("a_file_is_built_once_for_all_its_kernels", |builds| {
        let source = file(context, 12);
        // Each kernel is dropped before the next is loaded, and the options for launches differ.
        for n in 0..12 {
            let options = Options::new().group(n + 1);
            UnsafeKernel::<Add>::existing_with(context, &source, &format!("add{n}"), &options)?;
        }
        assert_eq!(builds(), 1);
        let program = Program::new(context, &source)?;
        for n in 0..12 {
            program.kernel::<Move>(&format!("move{n}"))?;
        }
        assert_eq!(builds(), 2, "the struct and the typedef are confirmed once");
        Ok(())
    })
}

fn kernels_that_are_named_beforehand_share_their_checks(context: &Context) -> Outcome {
    counting_builds(
        "kernels_that_are_named_beforehand_share_their_checks",
        |builds| {
            let mut source = String::new();
            let mut options = Options::new();
            for n in 0..8 {
                source += &format!(
                    "typedef struct {{ float x, y; }} point{n};
                 kernel void move{n}(global point{n} *p, float by) {{ p->x += by; }}\n"
                );
                options = options.kernel::<Move>(format!("move{n}"));
            }
            let source = spelled(context.device().dialect(), &source);
            let program = Program::with_options(context, &source, &options)?;
            for n in 0..8 {
                program.kernel::<Move>(&format!("move{n}"))?;
            }
            assert!(builds() <= 2, "{} builds", builds());

            // One wrong struct is reported for its own kernel, and the others still load.
            let source = source.replace("float x, y; } point5", "float y, x; } point5");
            let program = Program::with_options(context, &source, &options)?;
            program.kernel::<Move>("move4")?;
            differs(program.kernel::<Move>("move5"), "0.x", &["order"]);
            let absent = options.kernel::<Move>("move8");
            refused(Program::with_options(context, &source, &absent), &["move8"]);
            Ok(())
        },
    )
}

fn a_confirmed_struct_vouches_for_no_other(context: &Context) -> Outcome {
    // No kernel follows its pointer and all are on one line, so debug data has the least to go on.
    let program = program(
        context,
        "typedef struct { float x, y; } good; typedef struct { float y, x; } swapped; \
         typedef struct __attribute__((aligned(8))) { float x, y; } aligned; typedef int real; \
         kernel void a(global good *p, float by) {} kernel void b(global swapped *p, float by) {} \
         kernel void c(global aligned *p, float by) {} kernel void d(global good *p, real by) {}",
    )?;
    program.kernel::<Move>("a")?;
    differs(program.kernel::<Move>("b"), "0.x", &["order"]);
    differs(program.kernel::<Move>("c"), "0", &["alignment"]);
    differs(program.kernel::<Move>("d"), "1", &["f32", "int"]);
    differs(
        program.kernel::<(GlobalMut<Size>, f32)>("a"),
        "0.rows",
        &["no member"],
    );
    differs(
        program.kernel::<(Global<Point>, f32)>("a"),
        "0",
        &["read-only"],
    );
    Ok(())
}

fn an_assumption_holds_only_for_its_own_kernel(context: &Context) -> Outcome {
    structs! {
        Input { values: DevicePtr<'static, f32> }
    }
    require(context.device().has_shared_pointers(), "SVM or USM")?;
    let program = program(
        context,
        "typedef struct { global float *values; } input;
         kernel void a(global const input *p) {} kernel void b(global const input *p) {}",
    )?;
    let assuming = Options::new().assume_const("values");
    program.kernel_with::<Global<Input>>("a", &assuming)?;
    for name in ["a", "b"] {
        differs(
            program.kernel::<Global<Input>>(name),
            "0.values",
            &["read-only"],
        );
    }
    Ok(())
}

fn a_programs_assumption_is_for_the_kernels_that_need_it(context: &Context) -> Outcome {
    let options = Options::new().assume_const("0");
    let program = Program::with_options(context, &file(context, 1), &options)?;
    program.kernel::<(Global<i32>, i32)>("add0")?;
    program.kernel::<Move>("move0")?;
    Ok(())
}

fn an_edited_header_gives_a_new_program(context: &Context) -> Outcome {
    let folder = tempfile::tempdir()?;
    let options = Options::new().include(folder.path());
    let source = "#include \"step.h\"\nkernel void add(global int *p, int by) { *p = by + STEP; }";
    let source = spelled(context.device().dialect(), source);
    let mut kernels = Vec::new();
    for step in 1..=2 {
        fs::write(folder.path().join("step.h"), format!("#define STEP {step}"))?;
        kernels.push(UnsafeKernel::existing_with(
            context, &source, "add", &options,
        )?);
    }
    assert_eq!(added(context, &kernels[0], 10)?, 11);
    assert_eq!(added(context, &kernels[1], 10)?, 12);
    Ok(())
}

fn a_check_never_reads_an_edited_header(context: &Context) -> Outcome {
    let folder = tempfile::tempdir()?;
    let header = folder.path().join("point.h");
    let source = "#include \"point.h\"\nkernel void test(global point *p, float by) { p->x = by; }";
    let source = spelled(context.device().dialect(), source);
    fs::write(&header, "typedef struct { float y, x; } point;")?;
    let program = Program::with_options(context, &source, &Options::new().include(folder.path()))?;
    fs::write(&header, "typedef struct { float x, y; } point;")?;
    let loaded = program.kernel::<Move>("test");
    if is_cuda(context) {
        // The build has described the struct, so no header is read again.
        differs(loaded, "0.x", &["comes later"]);
    } else {
        refused(loaded, &["point.h", "has changed"]);
    }
    Ok(())
}

fn a_kernel_cannot_change_the_build(context: &Context) -> Outcome {
    let options = Options::new().define("UNUSED", 1);
    let program = Program::with_options(context, &file(context, 1), &options)?;
    program.kernel_with::<Add>("add0", &options.clone().group(8))?;
    program.kernel_with::<Add>("add0", &Options::new().group(8))?;
    let separate = Options::new().separate();
    refused(
        program.kernel_with::<Add>("add0", &separate),
        &["a separate one"],
    );
    let other = Options::new().define("UNUSED", 2);
    refused(
        program.kernel_with::<Add>("add0", &other),
        &["other macros"],
    );
    let other = options.header("unused.h", "");
    refused(
        program.kernel_with::<Add>("add0", &other),
        &["other macros"],
    );
    Ok(())
}

fn the_log_of_a_build_can_be_read(context: &Context) -> Outcome {
    let source = "#warning mind the gap\nkernel void test(int n) {}";
    let source = spelled(context.device().dialect(), source);
    let log = Program::with_options(context, &source, &with_warnings(context)?)?.log();
    assert!(log.contains("mind the gap"), "{log}");
    Ok(())
}

fn one_binary_holds_many_kernels(context: &Context) -> Outcome {
    let mut source = file(context, 3);
    if is_cuda(context) {
        source = source.replace("extern \"C\" ", "");
    }
    let options = Options::new().kernel::<Add>("add1").kernel::<Move>("move0");
    let built = context
        .compiler()
        .binary::<Add>(&source, "add0", &options)?;
    // SAFETY: these bytes are what the compiler wrote.
    let program = unsafe { Program::from_binary(context, &built.bytes, &Options::new()) }?;
    assert_eq!(
        program.kernel_names(),
        ["add0", "add1", "add2", "move0", "move1", "move2"]
    );
    assert_eq!(added(context, &program.kernel(&built.symbol)?, 10)?, 10);
    assert_eq!(added(context, &program.kernel("add1")?, 10)?, 11);
    program.kernel::<Move>("move0")?;
    for result in [
        program.kernel::<Add>("add2"),
        program.kernel::<Add>("move0"),
    ] {
        assert!(
            matches!(result, Err(Error::Fingerprint { .. })),
            "{result:?}"
        );
    }
    refused(program.kernel::<Add>("add3"), &["`add3`", "move2"]);
    Ok(())
}

fn many_threads_load_from_one_source(context: &Context) -> Outcome {
    let source = &file(context, 6);
    let kernels = thread::scope(|scope| {
        let load = |n| move || UnsafeKernel::existing(context, source, &format!("add{n}"));
        let threads: Vec<_> = (0..6).map(|n| scope.spawn(load(n))).collect();
        let kernels = threads.into_iter().map(|thread| thread.join().unwrap());
        kernels.collect::<Result<Vec<_>, _>>()
    })?;
    for (kernel, n) in kernels.iter().zip(0..) {
        assert_eq!(added(context, kernel, 10)?, 10 + n);
    }
    Ok(())
}
