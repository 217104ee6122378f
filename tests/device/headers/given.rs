//! The user's own headers and macros, on both back ends.

use std::{env, fs};

use devcopy::{Context, DeviceCopy, Dialect, Error, GlobalMut, Options, Program};
use tempfile::TempDir;

use super::{Folder, assert_value, value};
use crate::existing::{compilers, spelled};
use crate::harness::{Outcome, in_own_process, load, refused, require};

tests![
    headers_from_memory_find_each_other,
    headers_from_memory_come_before_those_on_disk,
    the_working_directory_is_searched_after_memory,
    a_functor_kernel_takes_headers_from_memory,
    the_name_of_a_header_stays_a_name,
    a_byte_order_mark_and_crlf_change_nothing,
    an_error_names_its_header_and_line,
    an_edited_header_never_gives_stale_code,
    a_new_folder_without_headers_changes_nothing,
    a_deleted_working_directory_hides_no_edit,
    macros_may_have_parameters,
];

fn headers_from_memory_find_each_other(context: &Context) -> Outcome {
    let options = Options::new()
        .header("my lib/a.h", "#include \"b.h\"\n#include \"../top.h\"")
        .header("my lib/b.h", "#define B 20")
        .header("b.h", "#define OTHER_B 300")
        .header("top.h", "#error replaced below")
        .header("top.h", "#pragma once\n#include <b.h>\nenum { TOP = 1 };");
    let head = "#include \"my lib/a.h\"\n#include <top.h>\n#define VALUE (TOP + B + OTHER_B)";
    assert_value(context, head, &options, 321)
}

fn headers_from_memory_come_before_those_on_disk(context: &Context) -> Outcome {
    let folder = Folder::new(&[
        ("a.h", "#error hidden"),
        ("disk.h", "#include <last.h>\n#define DISK 20"),
    ])?;
    let options = Options::new()
        .include(folder.path(""))
        .header("a.h", "#include \"disk.h\"")
        .header("last.h", "#define VALUE (DISK + 1)");
    assert_value(context, "#include \"a.h\"", &options, 21)?;

    // Not every driver takes a space in a flag.
    let named_by_flag = TempDir::new()?;
    fs::write(named_by_flag.path().join("a.h"), "#error hidden")?;
    let flag = format!("-I{}", named_by_flag.path().display());
    let options = options
        .flag(Dialect::OpenCl, &flag)
        .flag(Dialect::Cuda, &flag);
    assert_value(context, "#include \"a.h\"", &options, 21)
}

fn the_working_directory_is_searched_after_memory(context: &Context) -> Outcome {
    in_own_process("the_working_directory_is_searched_after_memory", || {
        let folder = Folder::new(&[("a.h", "#error hidden"), ("b.h", "\u{feff}#define B 2")])?;
        env::set_current_dir(folder.path(""))?;
        let options = Options::new()
            .header(
                "a.h",
                "#pragma once\nenum { A = 10 };\n#define VALUE (A + B)",
            )
            .header("lib/c.h", "#include \"a.h\"");
        let head = "#include \"a.h\"\n#include <lib/c.h>\n#include \"b.h\"";
        assert_value(context, head, &options.clone().include(""), 12)?;
        assert_value(context, "#include <a.h>", &options.define("B", 3), 13)
    })
}

fn a_functor_kernel_takes_headers_from_memory(context: &Context) -> Outcome {
    let kernel = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->ptr[0] = 7; }";
    let options = Options::new().header("kernel.h", kernel);
    let kernel = load::<GlobalMut<u32>>(context, "#include \"kernel.h\"", &options)?;
    let queue = context.queue()?;
    let mut out = context.buffer_from(&[0])?;
    kernel.launch(&queue, 1, out.view_mut())?;
    assert_eq!(out.to_vec()?, [7]);
    Ok(())
}

fn the_name_of_a_header_stays_a_name(context: &Context) -> Outcome {
    let check = |options| {
        let compiler = context.compiler();
        compiler.check_struct::<i32>("typedef int T;", "T", &options)
    };
    let names = [
        "", "/a.h", "../a.h", "a/../b.h", "./a.h", "a//b.h", "a/", "a\\b.h", "c:a.h", "a\".h",
        "a>.h", "a\n.h", "a\0",
    ];
    for name in names {
        let error = refused(check(Options::new().header(name, "")), &["relative path"]);
        assert!(matches!(error, Error::Invalid(_)));
    }
    let both = Options::new().header("a", "").header("a/b.h", "");
    refused(check(both), &["\"a/b.h\"", "a header too"]);
    refused(check(Options::new().header("a.h", "a\0")), &["a.h", "NUL"]);
    Ok(())
}

fn a_byte_order_mark_and_crlf_change_nothing(context: &Context) -> Outcome {
    // Two of the headers have one name, and each must be found from beside it.
    let folder = Folder::new(&[
        (
            "inc/a.h",
            "\u{feff}#include \"same.h\"\r\n#include \"../out/b.h\"\r\n",
        ),
        ("inc/same.h", "\u{feff}#define A \\\r\n  1\r\n"),
        ("out/b.h", "#include \"same.h\"\n"),
        ("out/same.h", "\u{feff}#define B 20\r\n"),
        ("whole.h", "\u{feff}#define C 300\r\n"),
    ])?;
    let memory = "\u{feff}#define VALUE \\\r\n (A + B + C)\r\n";
    let options = Options::new()
        .include(folder.path("inc"))
        .header("memory.h", memory);
    let head = format!(
        "#include <a.h>\n#include \"memory.h\"\n#include \"{}\"",
        folder.path("whole.h").display()
    );
    assert_value(context, &head, &options, 321)
}

fn an_error_names_its_header_and_line(context: &Context) -> Outcome {
    let folder = Folder::new(&[("disk.h", "\u{feff}\n\nwrong disk;")])?;
    let options = Options::new()
        .include(folder.path(""))
        .header("lib/memory.h", "\nwrong memory;");
    let disk = folder.path("disk.h").display().to_string();
    for compiler in compilers(context)? {
        for (name, shown, line) in [("lib/memory.h", "lib/memory.h", 2), ("disk.h", &disk, 3)] {
            let source = format!("#include <{name}>\ntypedef int T;");
            let result = compiler.check_struct::<i32>(&source, "T", &options);
            let message = refused(result, &[]).to_string();
            let places = [format!("{shown}:{line}:"), format!("{shown}({line})")];
            assert!(places.iter().any(|it| message.contains(it)), "{message}");
            assert!(!message.contains(&format!("/{shown}")), "{message}");
        }
    }
    Ok(())
}

/// The source and the folder stay the same, which is all that some drivers' own caches look at.
fn an_edited_header_never_gives_stale_code(context: &Context) -> Outcome {
    let folder = Folder::new(&[("a.h", "#include \"b.h\"")])?;
    let on_disk = Options::new().include(folder.path(""));
    let computed = "#define TEXT(name) #name\n#define JOIN(a, b) TEXT(a##b.h)\n#include JOIN(, a)";
    for number in [1_u8, 2, 1, 3] {
        let text = format!("#define VALUE {number}");
        fs::write(folder.path("b.h"), &text)?;
        let from_memory = Options::new().header("a.h", text);
        let number = f32::from(number);
        assert_eq!(value(context, "#include <a.h>", &on_disk)?, number);
        assert_eq!(value(context, computed, &on_disk)?, number);
        assert_eq!(value(context, "#include <a.h>", &from_memory)?, number);
    }
    Ok(())
}

/// The check of a struct compiles the program's source again.
fn a_new_folder_without_headers_changes_nothing(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Pair {
        a: i32,
        b: i32,
    }

    let header = "typedef struct { int a; int b; } pair_t;";
    let folder = Folder::new(&[("first/a.h", ""), ("second/lib/pair.h", header)])?;
    let options = Options::new()
        .include(folder.path("first"))
        .include(folder.path("second"));
    let kernel = spelled(context.device().dialect(), "kernel void test(pair_t p) {}");
    let source = format!("#include <lib/pair.h>\n{kernel}");
    Program::with_options(context, &source, &options)?;
    fs::create_dir(folder.path("first/lib"))?;
    Program::with_options(context, &source, &options)?.kernel::<(Pair,)>("test")?;
    Ok(())
}

fn a_deleted_working_directory_hides_no_edit(context: &Context) -> Outcome {
    require(cfg!(target_os = "linux"), "Linux")?;
    in_own_process("a_deleted_working_directory_hides_no_edit", || {
        let folder = Folder::new(&[("inc/a.h", "#define VALUE 1"), ("work/b.h", "")])?;
        env::set_current_dir(folder.path("work"))?;
        fs::remove_dir_all(folder.path("work"))?;
        let options = Options::new().include("../inc");
        assert_eq!(value(context, "#include <a.h>", &options)?, 1.0);
        fs::write(folder.path("inc/a.h"), "#define VALUE 2")?;
        assert_eq!(value(context, "#include <a.h>", &options)?, 2.0);
        Ok(())
    })
}

fn macros_may_have_parameters(context: &Context) -> Outcome {
    let options = Options::new()
        .define("SQUARE(x)", "((x) * (x))")
        .define("ADD( a , b )", "(a + b)")
        .define("ONE()", 1);
    let head = "#define VALUE ADD(SQUARE(1 + 2), ONE())";
    assert_value(context, head, &options, 10)?;
    // OpenCL C 1.2 has no variadic macros, and only NVIDIA's compiler insists on that.
    if !context.device().platform().contains("NVIDIA") {
        let options = options.define("CALL(f, ...)", "f(__VA_ARGS__)");
        let head = "#define VALUE CALL(ADD, SQUARE(1 + 2), ONE())";
        assert_value(context, head, &options, 10)?;
    }

    let names = [
        "F(",
        "F(x",
        "F(x))",
        "F(x) y",
        "F (x)",
        "(x)",
        "F(x,)",
        "F(,)",
        "F(1)",
        "F(..., x)",
        "F(x\n)",
        "F(......)",
    ];
    for name in names {
        let options = Options::new().define(name, 1);
        let compiler = context.compiler();
        let result = compiler.check_struct::<i32>("typedef int T;", "T", &options);
        assert!(matches!(refused(result, &["macro"]), Error::Invalid(_)));
    }
    Ok(())
}
