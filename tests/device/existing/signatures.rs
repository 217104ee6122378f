//! Parameter lists against Rust signatures.

use devcopy::vector::Uchar3;
use devcopy::{Context, DeviceCopy, Dialect, Error, Global, GlobalMut, Limit, Local, Options};

use super::{check_kernel, compiler, compilers, differs, load, spelled};
use crate::harness::{Outcome, refused};

tests![
    elements_must_have_the_kernel_s_type,
    typedefs_are_seen_through,
    a_number_is_no_pointer,
    a_read_only_view_needs_const,
    structs_are_checked_by_value_and_behind_pointers,
    qualifiers_that_change_nothing_are_accepted,
    parameters_in_another_order_are_refused,
    opencl_knows_address_spaces,
    parameters_past_the_limit_are_refused,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Scale<'a> {
    values: Global<'a, f32>,
    factor: f64,
    count: i32,
}

fn elements_must_have_the_kernel_s_type(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        differs(
            check_kernel::<GlobalMut<[u8; 3]>>(compiler, "", "global uchar3 *p"),
            "0",
            &["[u8; 3]", "uchar3"],
        );
        differs(check_kernel::<GlobalMut<u32>>(compiler, "", "global bool *p"), "0", &["u32", "bool"]);
        differs(check_kernel::<GlobalMut<f64>>(compiler, "", "global float *p"), "0", &["f64", "float"]);
        check_kernel::<(GlobalMut<bool>, GlobalMut<u8>)>(compiler, "", "global bool *p, global void *q")?;
        if compiler.dialect() == Dialect::OpenCl {
            check_kernel::<GlobalMut<Uchar3>>(compiler, "", "global uchar3 *p")?;
        }
    }
    Ok(())
}

fn typedefs_are_seen_through(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let check = |real, count| {
            let parameters = format!("global const float *values, real factor, {count} count");
            check_kernel::<Scale>(compiler, &format!("typedef {real} real;"), &parameters)
        };
        check("double", "int")?;
        differs(check("float", "int"), "factor", &["f64", "float"]);
        differs(check("double", "ulong"), "count", &["i32", "long"]);
    }
    Ok(())
}

fn a_number_is_no_pointer(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        differs(check_kernel::<(u64,)>(compiler, "", "global float *p"), "0", &["u64", "pass a view"]);
        differs(check_kernel::<(GlobalMut<u64>,)>(compiler, "", "ulong p"), "0", &["takes a value"]);
        differs(check_kernel::<(i32,)>(compiler, "", "int a, int b"), "", &["parameter count", "1", "2"]);
        differs(check_kernel::<(i32, i32)>(compiler, "", "int a"), "", &["parameter count"]);
        check_kernel::<()>(compiler, "", "")?;
        check_kernel::<i32>(compiler, "kernel void idle(void) {}", "int a")?;
        refused(
            check_kernel::<i32>(compiler, "kernel void idle(void) {}", "uint a"),
            &["the kernel `test`", "int"],
        );
    }
    Ok(())
}

fn a_read_only_view_needs_const(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let source = spelled(
            compiler.dialect(),
            "kernel void test(global float *values, double factor, int count) {}",
        );
        let check = |options| compiler.check_kernel::<Scale>(&source, "test", &options);
        differs(check(Options::new()), "values", &["GlobalMut", "assume_const(\"values\")"]);
        check(Options::new().assume_const("values"))?;
        refused(check(Options::new().assume_const("factor")), &["`factor`", "no read-only pointer"]);
    }
    Ok(())
}

fn structs_are_checked_by_value_and_behind_pointers(context: &Context) -> Outcome {
    type Both<'a> = (GlobalMut<'a, Point>, Point);
    for compiler in &compilers(context)? {
        check_kernel::<Both>(compiler, "typedef struct { float x, y; } Point;", "global Point *p, Point q")?;
        // The kernel takes the second type, whatever Rust calls its own.
        let two = |members| format!("struct Point {{ float x, y; }}; struct other {{ {members} }};");
        check_kernel::<Both>(compiler, &two("float x, y;"), "global struct other *p, struct Point q")?;
        let (pointer, value) =
            ("global struct other *p, struct Point q", "global struct Point *p, struct other q");
        differs(check_kernel::<Both>(compiler, &two("float y, x;"), pointer), "0.x", &["order"]);
        differs(check_kernel::<Both>(compiler, &two("float x; int y;"), value), "1.y", &["f32", "int"]);
    }
    Ok(())
}

fn qualifiers_that_change_nothing_are_accepted(context: &Context) -> Outcome {
    type All<'a> = (GlobalMut<'a, i32>, GlobalMut<'a, f32>, Global<'a, [f32; 3]>, i32, i8);
    for compiler in &compilers(context)? {
        let parameters = "volatile global int *restrict a, global const real *const b, global const float (*c)[3], \
                          const enum mode d, signed char e";
        check_kernel::<All>(compiler, "typedef float real; enum mode { FAST };", parameters)?;
        differs(
            check_kernel::<All>(compiler, "typedef int real; enum mode { FAST };", parameters),
            "1",
            &["f32"],
        );
    }
    Ok(())
}

fn parameters_in_another_order_are_refused(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Size {
        rows: i32,
        columns: i32,
    }
    for compiler in &compilers(context)? {
        check_kernel::<Size>(compiler, "", "int m, int n")?;
        check_kernel::<Size>(compiler, "// void test(int columns, int rows) {}", "int rows, int columns")?;
        differs(
            check_kernel::<Size>(compiler, "", "int columns /* x, y */, int rows"),
            "rows",
            &["another place"],
        );
    }
    Ok(())
}

fn opencl_knows_address_spaces(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::OpenCl)?;
    differs(check_kernel::<GlobalMut<f32>>(compiler, "", "local float *p"), "0", &["address spaces"]);
    differs(check_kernel::<Local<f32>>(compiler, "", "global float *p"), "0", &["address spaces"]);
    differs(check_kernel::<Local<f32>>(compiler, "", "local int *p"), "0", &["f32", "int"]);
    differs(check_kernel::<Global<f32>>(compiler, "", "constant int *p"), "0", &["f32", "constant int"]);
    Ok(())
}

fn parameters_past_the_limit_are_refused(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Half {
        bytes: [u8; 20_000],
    }
    let source = "typedef struct { uchar bytes[20000]; } Half; kernel void test(Half a, Half b) {}";
    let most = context.device().max_parameter_bytes().to_string();
    let error = refused(load::<(Half, Half)>(context, source, &Options::new()), &["40000", &most]);
    assert!(matches!(error, Error::OverLimit { limit: Limit::ParameterBytes, .. }));
    Ok(())
}
