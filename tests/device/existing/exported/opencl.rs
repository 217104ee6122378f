//! What the exported assertions accept and refuse in OpenCL C.

use devcopy::vector::Float4;
use devcopy::{
    Assertions, Compiler, Context, DeviceCopy, DevicePtr, DevicePtrMut, Dialect, Local, Options,
};

use super::build;
use crate::existing::compiler;
use crate::harness::{Outcome, require};

tests![
    any_declaration_that_a_load_accepts_builds,
    atomics_match_their_numbers,
    any_other_declaration_stops_the_build,
    a_stated_type_is_confirmed,
    bindgen_s_types_are_accepted,
    an_older_compiler_gets_a_prototype,
];

structs! {
    Body { mass: f32, id: u8 }
    Grid { cells: i32 }
}

#[derive(DeviceCopy)]
#[repr(C)]
#[expect(dead_code, reason = "only its description is used")]
enum Op {
    Add,
    Mul,
}

const TYPES: &str = "
    struct Body { float mass; uchar id; };
    typedef struct { float mass; uchar id; } body_t;
    typedef struct { int cells; } Grid;
    typedef enum { Add, Mul } op_t;
    typedef enum { Less = -1 } sign_t;
    typedef global const float *floats;
";

/// Has the assertions take the compiler for one that cannot name a kernel's type.
const OLDER: &str = "#undef __clang_major__\n#define __clang_major__ 7\n";

fn new() -> Assertions {
    Assertions::new(Dialect::OpenCl)
}

/// The device's compiler, if it can name a kernel's type.
fn recent_compiler(context: &Context) -> Outcome<Compiler> {
    let compiler = compiler(context, Dialect::OpenCl)?;
    let probe = "#if __clang_major__ < 14\n#error\n#endif\nkernel void k(int n) {}";
    require(build(&compiler, probe)?.is_ok(), "Clang 14")?;
    Ok(compiler)
}

fn source(parameters: &str, assertions: &Assertions) -> String {
    format!("{TYPES}kernel void k({parameters}) {{}}\n{assertions}")
}

#[track_caller]
fn refuses(compiler: &Compiler, source: &str, words: &[&str]) -> Outcome {
    let Err(log) = build(compiler, source)? else {
        panic!("expected {words:?}, but the source builds")
    };
    let has_words = words.iter().all(|word| log.contains(word));
    assert!(has_words, "expected {words:?} in:\n{log}");
    Ok(())
}

fn any_declaration_that_a_load_accepts_builds(context: &Context) -> Outcome {
    let compiler = recent_compiler(context)?;
    let kernels = "
        kernel void spaces(constant float *a, global const volatile float *restrict b, floats c,
                           constant float *d, local volatile float4 *e, constant float (*f)[3]) {}
        kernel void structs(global struct Body *a, const struct Body b, constant Grid *c, Grid d) {}
        kernel void voids(global void *a, constant void *b, local void *c) {}
        kernel void numbers(op_t a, op_t b, sign_t c, global op_t *d,
                            signed char e, global bool *f) {}
        kernel void Body(global struct Body *a) {}
        kernel void lax(global float *a, global const float *b) {}
    ";
    type In<'a, T = f32> = DevicePtr<'a, T>;
    type Out<'a, T = f32> = DevicePtrMut<'a, T>;
    let assertions = new()
        .parameter_type("numbers", "3", "global op_t *")
        .kernel::<(In, In, In, Out, Local<Float4>, In<[f32; 3]>)>("spaces")
        .kernel::<(Out<Body>, Body, In<Grid>, Grid)>("structs")
        .kernel::<(Out, In<Grid>, Local<i32>)>("voids")
        .kernel::<(Op, i32, u32, Out<Op>, i8, Out<bool>)>("numbers")
        .kernel::<(Out<Body>,)>("Body");
    let lax = new().kernel::<(In, In)>("lax").assume_all_const();
    let whole = format!("{TYPES}{kernels}{assertions}{lax}");
    assert_eq!(build(&compiler, &whole)?, Ok(()));

    let renamed = new().structure::<Grid>("grid_t").kernel::<(Grid,)>("k");
    let whole = "typedef struct { int cells; } grid_t; kernel void k(grid_t g) {}\n";
    assert_eq!(build(&compiler, &format!("{whole}{renamed}"))?, Ok(()));
    Ok(())
}

fn atomics_match_their_numbers(context: &Context) -> Outcome {
    let compiler = recent_compiler(context)?;
    let options = Options::new().flag(Dialect::OpenCl, "-cl-std=CL3.0");
    let kernel = "kernel void k(global volatile atomic_int *a) {}\n";
    require(
        compiler.kernel_names(kernel, &options).is_ok(),
        "OpenCL C 3",
    )?;
    let right = new().kernel::<(DevicePtrMut<i32>,)>("k");
    compiler.kernel_names(&format!("{kernel}{right}"), &options)?;
    let wrong = new().kernel::<(DevicePtrMut<u32>,)>("k");
    let result = compiler.kernel_names(&format!("{kernel}{wrong}"), &options);
    crate::harness::refused(result, &["'k' takes"]);
    Ok(())
}

fn any_other_declaration_stops_the_build(context: &Context) -> Outcome {
    let compiler = recent_compiler(context)?;
    let assertions = new().kernel::<(DevicePtr<Body>, i32)>("k");
    for (parameters, word) in [
        ("", "'k' takes"),
        ("constant struct Body *a", "'k' takes"),
        ("constant float *a, int b", "'k' takes"),
        ("local const struct Body *a, int b", "'k' takes"),
        ("constant struct Body *a, float b", "'k' takes"),
        ("constant struct Body *a, uint b", "'1' of 'k' is i32"),
        ("global struct Body *a, int b", "assume_const"),
        ("global void *a, int b", "assume_const"),
        ("constant body_t *a, int b", "parameter_type"),
    ] {
        refuses(&compiler, &source(parameters, &assertions), &[word])?;
    }
    let right = source("constant struct Body *a, int b", &assertions);
    let retyped = right.replacen("float mass", "int mass", 1);
    refuses(&compiler, &retyped, &["Body.mass is f32"])?;
    let undeclared = format!("kernel void k(constant void *a, int b) {{}}\n{assertions}");
    refuses(
        &compiler,
        &undeclared,
        &["C has no 'Body'", "parameter_type"],
    )?;
    let unsigned = new().kernel::<(DevicePtrMut<u32>, u32)>("k");
    refuses(
        &compiler,
        &source("global int *a, uint b", &unsigned),
        &["'k' takes"],
    )?;
    refuses(
        &compiler,
        &source("global uint *a, int b", &unsigned),
        &["'1' of 'k'"],
    )
}

fn a_stated_type_is_confirmed(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::OpenCl)?;
    let plain = new().kernel::<(DevicePtr<Body>, i32)>("k");
    let stating = |c_type: &str| plain.clone().parameter_type("k", "0", c_type);
    let with = |c_type: &str| source(&format!("{c_type} a, int b"), &stating(c_type));
    assert_eq!(build(&compiler, &with("constant body_t *"))?, Ok(()));
    let void = stating("global const void *");
    let undeclared = format!("kernel void k(global const void *a, int b) {{}}\n{void}");
    assert_eq!(build(&compiler, &undeclared)?, Ok(()));

    refuses(&compiler, &with("global body_t *"), &["read-only"])?;
    refuses(&compiler, &with("local const body_t *"), &["'0' of 'k'"])?;
    refuses(&compiler, &with("constant float *"), &["in Rust"])?;
    let untrue = source("constant float *a, int b", &stating("constant body_t *"));
    assert!(build(&compiler, &untrue)?.is_err());

    assert!(plain.verify(&void.to_string()).is_err());
    for bad in [
        stating("int); //"),
        stating("int\n"),
        plain.clone().parameter_type("k", "2", "int"),
        plain.clone().parameter_type("other", "0", "int"),
    ] {
        assert!(bad.to_string().contains("#error"), "{bad}");
    }
    Ok(())
}

fn an_older_compiler_gets_a_prototype(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::OpenCl)?;
    let older = |parameters: &str, assertions: &Assertions| {
        format!("{TYPES}kernel void k({parameters}) {{}}\n{OLDER}{assertions}")
    };
    let plain = new().kernel::<(DevicePtr<f32>, Grid)>("k");
    let usual = older("global const float *a, Grid b", &plain);
    assert_eq!(build(&compiler, &usual)?, Ok(()));
    let retyped = usual.replacen("int cells", "uint cells", 1);
    refuses(&compiler, &retyped, &["Grid.cells is i32"])?;

    let parameters = "constant float *a, Grid b";
    refuses(
        &compiler,
        &older(parameters, &plain),
        &["conflicting types"],
    )?;
    let cured = plain.parameter_type("k", "0", "constant float *");
    assert_eq!(build(&compiler, &older(parameters, &cured))?, Ok(()));
    Ok(())
}

fn bindgen_s_types_are_accepted(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Clone, Copy)]
    #[repr(C)]
    union Bits {
        real: f32,
        bytes: [u8; 4],
    }
    structs! {
        Tagged { tag: u8, __bindgen_anon_1: Bits }
        Outer { __x: i32, __bindgen_anon_1: Grid }
        Padded { tag: u32, __bindgen_padding_0: [u32; 3], at: Float4 }
        Pointer { to: DevicePtr<'static, f32> }
    }
    let compiler = compiler(context, Dialect::OpenCl)?;
    let source = "
        typedef struct { uchar tag; union { float real; uchar bytes[4]; }; } Tagged;
        typedef struct { int __x; struct { int cells; }; } Outer;
        typedef struct { uint tag; float4 at; } Padded;
        typedef struct { global const void *to; } Pointer;
        kernel void k(int n) {}
    ";
    let assertions = new()
        .structure::<Tagged>("Tagged")
        .structure::<Outer>("Outer")
        .structure::<Padded>("Padded")
        .structure::<Pointer>("Pointer");
    let with = |from, to| format!("{}{assertions}", source.replacen(from, to, 1));
    assert_eq!(build(&compiler, &with("", ""))?, Ok(()));
    refuses(&compiler, &with("float real", "int real"), &["real is f32"])?;
    refuses(
        &compiler,
        &with("uchar tag", "uchar tag, more"),
        &["other members"],
    )?;
    assert!(build(&compiler, &with("uint tag", "uint tag, more"))?.is_err());
    Ok(())
}
