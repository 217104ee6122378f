//! The parameters of existing kernels are checked against Rust signatures.

use devcopy::image::{ImageIn, Sampler};
use devcopy::vector::Uchar3;
use devcopy::{
    Context, DeviceCopy, DevicePtr, DevicePtrMut, Dialect, Error, Global, GlobalMut, Limit, Local,
    Options,
};

use super::{check_kernel, compiler, compilers, differs, load, spelled};
use crate::harness::{Outcome, refused, require, require_doubles};

tests![
    elements_must_have_the_kernel_s_type,
    typedefs_are_seen_through,
    a_number_is_no_pointer,
    a_read_only_view_needs_const,
    structs_are_checked_by_value_and_behind_pointers,
    qualifiers_that_change_nothing_are_accepted,
    parameters_in_another_order_are_refused,
    the_order_is_found_among_templates_and_literals,
    opencl_knows_address_spaces,
    opencl_s_atomics_are_their_numbers,
    a_sampler_may_have_a_typedef,
    an_image_may_have_a_typedef,
    a_pointer_may_have_a_typedef,
    parameters_may_be_called_as_built_in_functions_are,
    opencl_knows_each_level_of_a_pointer,
    parameters_past_the_limit_are_refused,
];

#[derive(DeviceCopy)]
#[repr(C)]
struct Scale<'a> {
    values: Global<'a, f32>,
    factor: f64,
    count: i32,
}

structs! {
    Point { x: f32, y: f32 }
    Size { rows: i32, columns: i32 }
}

fn opencl_c_2() -> Options {
    Options::new().flag(Dialect::OpenCl, "-cl-std=CL2.0")
}

/// NVIDIA accepts the option for OpenCL C 2.0, but implements only part of that language.
fn require_opencl_c_2(context: &Context) -> Outcome {
    let source = "typedef int S; kernel void test(global float *global *p) {}";
    let compiler = context.compiler();
    let built = compiler.check_struct::<i32>(source, "S", &opencl_c_2());
    require(built.is_ok(), "OpenCL C 2.0")
}

/// Like [`check_kernel`], in OpenCL C 2.0.
fn check_c_2<A: DeviceCopy>(context: &Context, types: &str, parameters: &str) -> Result<(), Error> {
    let source = format!("{types} kernel void test({parameters}) {{}}");
    let compiler = context.compiler();
    compiler.check_kernel::<A>(&source, "test", &opencl_c_2())
}

fn elements_must_have_the_kernel_s_type(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        differs(
            check_kernel::<GlobalMut<[u8; 3]>>(compiler, "", "global uchar3 *p"),
            "0",
            &["[u8; 3]", "uchar3"],
        );
        differs(
            check_kernel::<GlobalMut<u32>>(compiler, "", "global bool *p"),
            "0",
            &["u32", "bool"],
        );
        if context.device().has_doubles() {
            differs(
                check_kernel::<GlobalMut<f64>>(compiler, "", "global float *p"),
                "0",
                &["f64", "float"],
            );
        }
        check_kernel::<(GlobalMut<bool>, GlobalMut<u8>)>(
            compiler,
            "",
            "global bool *p, global void *q",
        )?;
        if compiler.dialect() == Dialect::OpenCl {
            check_kernel::<GlobalMut<Uchar3>>(compiler, "", "global uchar3 *p")?;
        }
    }
    Ok(())
}

fn typedefs_are_seen_through(context: &Context) -> Outcome {
    require_doubles(context)?;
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
        differs(
            check_kernel::<(u64,)>(compiler, "", "global float *p"),
            "0",
            &["u64", "pass a view"],
        );
        differs(
            check_kernel::<(GlobalMut<u64>,)>(compiler, "", "ulong p"),
            "0",
            &["takes a value"],
        );
        differs(
            check_kernel::<(i32,)>(compiler, "", "int a, int b"),
            "",
            &["parameter count", "1", "2"],
        );
        differs(
            check_kernel::<(i32, i32)>(compiler, "", "int a"),
            "",
            &["parameter count"],
        );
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
    require_doubles(context)?;
    for compiler in &compilers(context)? {
        let source = spelled(
            compiler.dialect(),
            "kernel void test(global float *values, double factor, int count) {}",
        );
        let check = |options| compiler.check_kernel::<Scale>(&source, "test", &options);
        differs(
            check(Options::new()),
            "values",
            &["GlobalMut", "assume_const(\"values\")"],
        );
        check(Options::new().assume_const("values"))?;
        refused(
            check(Options::new().assume_const("factor")),
            &["`factor`", "no read-only pointer"],
        );
    }
    Ok(())
}

fn structs_are_checked_by_value_and_behind_pointers(context: &Context) -> Outcome {
    type Both<'a> = (GlobalMut<'a, Point>, Point);
    for compiler in &compilers(context)? {
        check_kernel::<Both>(
            compiler,
            "typedef struct { float x, y; } Point;",
            "global Point *p, Point q",
        )?;
        // The check follows the type that the kernel takes, and not the C type that has the name of
        // the Rust type.
        let two =
            |members| format!("struct Point {{ float x, y; }}; struct other {{ {members} }};");
        check_kernel::<Both>(
            compiler,
            &two("float x, y;"),
            "global struct other *p, struct Point q",
        )?;
        let pointer = "global struct other *p, struct Point q";
        let value = "global struct Point *p, struct other q";
        differs(
            check_kernel::<Both>(compiler, &two("float y, x;"), pointer),
            "0.x",
            &["order"],
        );
        differs(
            check_kernel::<Both>(compiler, &two("float x; int y;"), value),
            "1.y",
            &["f32", "int"],
        );
    }
    Ok(())
}

fn qualifiers_that_change_nothing_are_accepted(context: &Context) -> Outcome {
    type All<'a> = (
        GlobalMut<'a, i32>,
        GlobalMut<'a, f32>,
        Global<'a, [f32; 3]>,
        i32,
        i8,
    );
    for compiler in &compilers(context)? {
        let parameters = "volatile global int *restrict a, global const real *const b, \
                          global const float (*c)[3], const enum mode d, signed char e";
        check_kernel::<All>(
            compiler,
            "typedef float real; enum mode { FAST };",
            parameters,
        )?;
        differs(
            check_kernel::<All>(
                compiler,
                "typedef int real; enum mode { FAST };",
                parameters,
            ),
            "1",
            &["f32"],
        );
    }
    Ok(())
}

fn parameters_in_another_order_are_refused(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        check_kernel::<Size>(compiler, "", "int m, int n")?;
        check_kernel::<Size>(
            compiler,
            "// void test(int columns, int rows) {}",
            "int rows, int columns",
        )?;
        differs(
            check_kernel::<Size>(compiler, "", "int columns /* x, y */, int rows"),
            "rows",
            &["another place"],
        );
    }
    Ok(())
}

fn the_order_is_found_among_templates_and_literals(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::Cuda)?;
    let template = "template <class A, int N> struct Pick { typedef A T; };";
    for (before, first, default) in [
        (template, "Pick<int, 2>::T", ""),
        (template, "int", " = Pick<int, 2>::T()"),
        (template, "Pick<int, (1 > 2) == 0>::T", " = 1 << 2"),
        (r#"__device__ const char *glob = "\"/*";"#, "int", ""),
        (
            r#"__device__ char quote = '"', glob[] = "/*";"#,
            "int",
            " = ','",
        ),
        (r#"__device__ const char *raw = R"x(")/*)x";"#, "int", ""),
        (
            "__device__ int many = 1'000; /* it's\n void test(int a, int b) {} */",
            "int",
            "",
        ),
    ] {
        let check = |a, b| {
            check_kernel::<Size>(
                compiler,
                before,
                &format!("{first} {a}{default}, int {b}{default}"),
            )
        };
        check("rows", "columns")?;
        differs(check("columns", "rows"), "rows", &["another place"]);
    }
    Ok(())
}

fn opencl_s_atomics_are_their_numbers(context: &Context) -> Outcome {
    structs! {
        Counter { flag: u8, count: u32, last: u16 }
    }
    require_opencl_c_2(context)?;
    require_doubles(context)?;
    check_c_2::<GlobalMut<i32>>(context, "", "global atomic_int *p")?;
    check_c_2::<(Local<u32>, GlobalMut<f32>)>(
        context,
        "",
        "volatile local atomic_uint *p, global atomic_float *q",
    )?;
    check_c_2::<(i64, u64, f64)>(context, "", "long a, ulong b, double c")?;
    let counter = "typedef struct { uchar flag; atomic_uint count; ushort last; } Counter;";
    check_c_2::<GlobalMut<Counter>>(context, counter, "global Counter *p")?;
    differs(
        check_c_2::<GlobalMut<u32>>(context, "", "global atomic_int *p"),
        "0",
        &["u32", "atomic_int"],
    );
    Ok(())
}

fn a_sampler_may_have_a_typedef(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::OpenCl)?;
    check_kernel::<(Sampler,)>(compiler, "typedef sampler_t S;", "S s")?;
    differs(
        check_kernel::<(Sampler, i32)>(compiler, "typedef sampler_t S;", "S s, float n"),
        "1",
        &["float"],
    );
    for other in [
        "typedef int S;",
        "typedef ulong S;",
        "typedef struct { ulong a; } S;",
    ] {
        differs(
            check_kernel::<(Sampler,)>(compiler, other, "S s"),
            "0",
            &["Sampler"],
        );
    }
    refused(
        check_kernel::<(u32,)>(compiler, "typedef sampler_t S;", "S s"),
        &["does not match", "sampler_t"],
    );
    refused(
        check_kernel::<(u64,)>(compiler, "typedef sampler_t S;", "S s"),
        &["does not match", "sampler_t"],
    );
    Ok(())
}

fn an_image_may_have_a_typedef(context: &Context) -> Outcome {
    type In<'a> = ImageIn<'a, f32, 2>;
    require(context.device().has_images(), "images")?;
    let compiler = &compiler(context, Dialect::OpenCl)?;
    let source = "typedef read_only image2d_t I; typedef struct { float x; int y; } P;";
    check_kernel::<(In, In)>(compiler, source, "I a, I b")?;
    let with_struct = check_kernel::<(In, Point)>(compiler, source, "I a, P p");
    differs(with_struct, "1.y", &["f32", "int"]);
    differs(
        check_kernel::<(u64,)>(compiler, source, "I a"),
        "0",
        &["u64"],
    );
    for other in ["write_only image2d_t", "read_only image3d_t", "sampler_t"] {
        let checked = check_kernel::<(In,)>(compiler, &format!("typedef {other} I;"), "I a");
        differs(checked, "0", &["ImageIn"]);
    }
    Ok(())
}

fn a_pointer_may_have_a_typedef(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let of = |y| format!("typedef global struct {{ float x; {y} y; }} *points;");
        check_kernel::<GlobalMut<Point>>(compiler, &of("float"), "points p")?;
        differs(
            check_kernel::<GlobalMut<Point>>(compiler, &of("int"), "points p"),
            "0.y",
            &["f32", "int"],
        );
        differs(
            check_kernel::<Global<Point>>(compiler, &of("float"), "points p"),
            "0",
            &["read-only"],
        );
        check_kernel::<GlobalMut<Point>>(
            compiler,
            &of("float").replace("struct", "const struct"),
            "points p",
        )?;
        check_kernel::<GlobalMut<f32>>(compiler, "typedef global float *reals;", "reals p")?;
        check_kernel::<GlobalMut<[f32; 2]>>(
            compiler,
            "typedef global float (*pairs)[2];",
            "pairs p",
        )?;
        check_kernel::<GlobalMut<u8>>(compiler, "typedef global void *bytes;", "bytes p")?;
    }
    Ok(())
}

fn opencl_knows_address_spaces(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::OpenCl)?;
    differs(
        check_kernel::<GlobalMut<f32>>(compiler, "", "local float *p"),
        "0",
        &["address spaces"],
    );
    differs(
        check_kernel::<Local<f32>>(compiler, "", "global float *p"),
        "0",
        &["address spaces"],
    );
    differs(
        check_kernel::<Local<f32>>(compiler, "", "local int *p"),
        "0",
        &["f32", "int"],
    );
    differs(
        check_kernel::<Global<f32>>(compiler, "", "constant int *p"),
        "0",
        &["f32", "constant int"],
    );
    Ok(())
}

fn parameters_may_be_called_as_built_in_functions_are(context: &Context) -> Outcome {
    structs! {
        Clamp { min: f32, max: f32 }
    }
    for compiler in &compilers(context)? {
        check_kernel::<Clamp>(compiler, "", "float min, float max")?;
        differs(
            check_kernel::<Clamp>(compiler, "", "float max, float min"),
            "min",
            &["another place"],
        );
        let renamed =
            check_kernel::<(Clamp,)>(compiler, "struct S { float low, max; };", "struct S s");
        differs(renamed, "0.min", &["no member `min`"]);
    }
    Ok(())
}

fn opencl_knows_each_level_of_a_pointer(context: &Context) -> Outcome {
    require_opencl_c_2(context)?;
    check_c_2::<GlobalMut<DevicePtr<f32>>>(context, "", "global const float *global *p")?;
    check_c_2::<Global<DevicePtr<f32>>>(context, "", "global const float *global const *p")?;
    differs(
        check_c_2::<Global<DevicePtrMut<f32>>>(context, "", "global const float *global *p"),
        "0",
        &["read-only"],
    );
    differs(
        check_c_2::<GlobalMut<DevicePtrMut<f32>>>(context, "", "local float *global *p"),
        "0",
        &["address spaces"],
    );
    Ok(())
}

fn parameters_past_the_limit_are_refused(context: &Context) -> Outcome {
    structs! {
        Half { bytes: [u8; 20_000] }
    }
    let source = "typedef struct { uchar bytes[20000]; } Half; kernel void test(Half a, Half b) {}";
    let most = context.device().max_parameter_bytes().to_string();
    let error = refused(
        load::<(Half, Half)>(context, source, &Options::new()),
        &["40000", &most],
    );
    assert!(matches!(
        error,
        Error::OverLimit {
            limit: Limit::ParameterBytes,
            ..
        }
    ));
    Ok(())
}
