//! Kernels whose parameters a compiler describes in a misleading or incomplete way.

use devcopy::{Context, DeviceCopy, Dialect, Error, Global, GlobalMut, Options, Program};

use super::programs::counting_builds;
use super::{check_kernel, check_struct, compiler, compilers, differs, is_cuda, spelled};
use crate::harness::{Outcome, require};

tests![
    a_long_double_is_no_double,
    a_parameter_may_be_declared_with_typeof,
    a_volatile_pointer_may_follow_a_struct_without_a_name,
    a_later_macro_does_not_change_a_parameters_type,
    an_assumption_about_another_kernel_costs_no_build,
    a_missing_struct_after_padding_does_not_crash_the_compiler,
    a_struct_with_an_ignored_fields_name_hides_no_member_of_another,
    names_that_a_macro_pastes_are_found,
    a_constant_beside_an_integer_must_agree,
];

structs! {
    Point { x: f32, y: f32 }
    Tagged { tag: u8, at: Point }
    Noted { tag: u8, #[device_ignore] note: u32 }
    Extent { is_set: u8, size_x: i32 }
}

fn a_long_double_is_no_double(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    let check = |list| check_kernel::<(f64, GlobalMut<f64>)>(&compiler, "", list);
    check("double first, double *values")?;
    differs(check("double first, long double *values"), "1", &["f64"]);
    Ok(())
}

fn a_parameter_may_be_declared_with_typeof(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let source = "kernel void test(__typeof__(1.0f) by, global __typeof__(float) *values) {}";
    let program = match Program::new(context, source) {
        Err(Error::Build { .. }) => return require(false, "a compiler that takes such parameters"),
        program => program?,
    };
    program.kernel::<(f32, GlobalMut<f32>)>("test")?;
    assert!(program.kernel::<(i32, GlobalMut<f32>)>("test").is_err());
    assert!(program.kernel::<(f32, GlobalMut<i32>)>("test").is_err());
    Ok(())
}

fn a_volatile_pointer_may_follow_a_struct_without_a_name(context: &Context) -> Outcome {
    require(!is_cuda(context), "OpenCL")?;
    let source = "typedef global struct { float x, y; } *points;
        kernel void test(points all, volatile global int *count) {}";
    Program::new(context, source)?.kernel::<(GlobalMut<Point>, GlobalMut<i32>)>("test")?;
    Ok(())
}

fn a_later_macro_does_not_change_a_parameters_type(context: &Context) -> Outcome {
    let source = "typedef float real; kernel void test(global real *values) {}\n#define real int";
    let program = Program::new(context, &spelled(context.device().dialect(), source))?;
    differs(program.kernel::<GlobalMut<i32>>("test"), "0", &["float"]);
    program.kernel::<GlobalMut<f32>>("test")?;
    Ok(())
}

fn an_assumption_about_another_kernel_costs_no_build(context: &Context) -> Outcome {
    counting_builds(
        "an_assumption_about_another_kernel_costs_no_build",
        |builds| {
            let source = "typedef struct { float x, y; } first;
                typedef struct { float x, y; } second;
                kernel void reads(global first *p) {} kernel void writes(global second *p) {}";
            let source = spelled(context.device().dialect(), source);
            let options = Options::new()
                .assume_const("0")
                .kernel::<GlobalMut<Point>>("writes");
            let compiler = context.compiler();
            compiler.check_kernel::<Global<Point>>(&source, "reads", &options)?;
            // On CUDA, one more pass asks about the structs of both kernels.
            assert_eq!(builds(), 1 + usize::from(is_cuda(context)));
            Ok(())
        },
    )
}

fn a_missing_struct_after_padding_does_not_crash_the_compiler(context: &Context) -> Outcome {
    let source = "typedef struct { float x, y; } point;
        typedef struct { uchar tag; point other; } S;";
    differs(
        check_struct::<Tagged>(&context.compiler(), source),
        "at",
        &[],
    );
    Ok(())
}

fn a_struct_with_an_ignored_fields_name_hides_no_member_of_another(context: &Context) -> Outcome {
    let check = |members| {
        let other = "typedef struct { uchar tag; int note; } other;";
        let source = format!("{other} typedef struct {{ {members} }} S;");
        check_struct::<Noted>(&context.compiler(), &source)
    };
    check("union { uchar tag; char signed_tag; }; int spare;")?;
    differs(check("uchar tag, hidden; int spare;"), "", &["hidden"]);
    Ok(())
}

fn names_that_a_macro_pastes_are_found(context: &Context) -> Outcome {
    let check = |members| {
        let join = "#define JOIN(head, tail) head##tail";
        let source = format!("{join}\ntypedef struct {{ {members} int JOIN(size, X); }} S;");
        check_struct::<Extent>(&context.compiler(), &source)
    };
    check("union { uchar is_set; char JOIN(as, _char); };")?;
    let wide = check("union { uchar is_set; short JOIN(as, _short); };");
    differs(wide, "", &["as_short"]);
    Ok(())
}

fn a_constant_beside_an_integer_must_agree(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(i32)]
    #[expect(dead_code, reason = "only the layout is used")]
    enum Op {
        Add,
        Mul,
    }
    for compiler in compilers(context)? {
        let check = |constants| check_kernel::<(Op,)>(&compiler, constants, "int op");
        check("enum { OP_ADD, OP_MUL };")?;
        differs(check("enum { OP_MUL, OP_ADD };"), "0", &["OP_ADD"]);
    }
    Ok(())
}
