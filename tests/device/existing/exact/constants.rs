//! The variants of an enum have the values of C's constants.

use devcopy::{Context, DeviceCopy, Dialect, Global, Options};

use super::{Out, Source};
use crate::harness::Outcome;

tests![
    a_c_enum_is_compared_by_value,
    constants_beside_an_integer_are_compared,
    constants_from_macros_and_headers_are_compared,
    constants_in_cpp_scopes_are_compared,
    unrelated_constants_are_left_alone,
    the_tags_of_an_enum_with_fields_are_compared,
    a_variant_can_name_its_constant,
    a_stated_name_is_exact_and_gives_its_prefix,
    a_member_has_the_constants_of_its_own_enum,
];

macro_rules! enums {
    ($($name:ident { $($body:tt)* })*) => {$(
        #[derive(DeviceCopy)]
        #[repr(i32)]
        #[allow(dead_code, reason = "only the values of some variants matter")]
        pub(super) enum $name { $($body)* }
    )*};
}

enums! { Op { Add, Mul } }

/// The same enum, with the values that most C sources here have.
mod right {
    use devcopy::DeviceCopy;

    enums! { Op { Add = 1, Mul = 0 } }
}

const CURE: &str = "write `Add = 1`";

fn a_c_enum_is_compared_by_value(context: &Context) -> Outcome {
    structs! { Step { ops: [Op; 2] } }
    enums! { Sign { Minus = -1, Plus = 1 } Positive { Minus = 255, Plus = 1 } }
    let text = "typedef enum { Mul, Add } op_t;
        kernel void apply(global int *out, op_t op) { *out = op == Add ? 6 + 7 : 6 * 7; }
        enum action { kDoMul, kDoAdd, kDoNothing };
        kernel void prefixed(global const enum action *action) {}
        typedef struct { enum action ops[2]; } step_t;
        typedef enum { SIGN_MINUS = -1, SIGN_PLUS = 1 } sign_t;";
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        source.refuses::<(Out, Op)>("apply", "1", &["`Add` is 1 in C", CURE]);
        let mut out = source.out()?;
        source.run("apply", (out.view_mut(), right::Op::Add))?;
        source.assert_wrote(&out, 13)?;
        source.refuses::<(Global<Op>,)>("prefixed", "0", &["`kDoAdd` is 1", CURE]);
        source.takes::<(Global<right::Op>,)>("prefixed");
        source.refuses_type::<Step>("step_t", "ops", &["`kDoAdd` is 1"]);
        source.refuses_type::<Positive>("sign_t", "", &["write `Minus = -1`"]);
        source.takes_type::<Sign>("sign_t");
    }
    Ok(())
}

/// Asserts that `constant` is compared with `Add`, for the one parameter of the kernel `test`.
#[track_caller]
fn assert_compared(source: &Source, constant: &str) {
    source.refuses::<(Op,)>("test", "0", &[&format!("`{constant}` is 1 in C"), CURE]);
    source.takes::<(right::Op,)>("test");
}

fn with_kernel(constants: &str) -> String {
    format!("{constants}\nkernel void test(int op) {{}}")
}

fn constants_beside_an_integer_are_compared(context: &Context) -> Outcome {
    for (constants, constant) in [
        ("enum { OP_MUL, OP_ADD };", "OP_ADD"),
        ("#define MUL 0\n#define ADD (MUL + 1)", "ADD"),
    ] {
        let text = with_kernel(constants);
        for source in Source::for_each_compiler(context, &text, &Options::new())? {
            assert_compared(&source, constant);
        }
    }
    Ok(())
}

fn constants_from_macros_and_headers_are_compared(context: &Context) -> Outcome {
    let list = "#define OPS(X) X(MUL) X(ADD)\n";
    let plain = Options::new;
    let variables = "#ifdef __CUDACC__\n#define constant const\n#endif
        constant int OP_MUL = 0, OP_ADD = 1;";
    let cases = [
        (variables.into(), plain(), "OP_ADD"),
        (String::new(), plain().define("OP_ADD", 1), "OP_ADD"),
        (
            "#include \"ops.h\"".into(),
            plain().header("ops.h", "enum { GGML_OP_MUL, GGML_OP_ADD };"),
            "GGML_OP_ADD",
        ),
        (
            format!("{list}#define ONE(n) n,\nenum {{ OPS(ONE) }};"),
            plain(),
            "ADD",
        ),
        (
            format!("{list}#define ONE(n) OP_##n,\nenum {{ OPS(ONE) }};"),
            plain(),
            "OP_ADD",
        ),
        (
            "#define ONE(n) OP_##n,\nenum {\n#include \"ops.def\"\n};\n#undef ONE".into(),
            plain().header("ops.def", "ONE(MUL)\nONE(ADD)\n"),
            "OP_ADD",
        ),
        (
            "#define DECLARE(p, a, b) enum { p##_##a, p##_##b };\nDECLARE(OP, MUL, ADD)".into(),
            plain(),
            "OP_ADD",
        ),
    ];
    for (constants, options, constant) in cases {
        for source in Source::for_fast_compilers(context, &with_kernel(&constants), &options)? {
            assert_compared(&source, constant);
        }
    }
    Ok(())
}

fn constants_in_cpp_scopes_are_compared(context: &Context) -> Outcome {
    for (constants, constant) in [
        (
            "namespace a { namespace b { enum { Mul, Add }; } }",
            "a::b::Add",
        ),
        ("enum class Op : char { Mul, Add };", "Op::Add"),
        (
            "struct Calculator { enum Op { kMul, kAdd }; };",
            "Calculator::kAdd",
        ),
        (
            "struct Op { static constexpr int MUL = 0, ADD = 1; };",
            "Op::ADD",
        ),
        (
            "namespace { constexpr int kMul{0}; constexpr int kAdd{1}; }",
            "kAdd",
        ),
    ] {
        let source = Source::only(context, Dialect::Cuda, &with_kernel(constants))?;
        assert_compared(&source, constant);
    }

    // An enum that is the parameter's type is compared whatever else has such constants.
    let text = "enum class Op { Add, Mul };
        namespace math { template <class T> struct Unit { enum class Kind { Mul, Add }; }; }
        __device__ int is_sum;
        kernel void test(math::Unit<int>::Kind op) { is_sum = op == decltype(op)::Add; }";
    assert_compared(&Source::only(context, Dialect::Cuda, text)?, "Add");
    Ok(())
}

fn unrelated_constants_are_left_alone(context: &Context) -> Outcome {
    for constants in [
        // The enum has constants of its own.
        "enum { OP_ADD, OP_MUL }; enum { COST_ADD = 4, COST_MUL = 9 };\n#define ADD 7",
        // These only happen to end alike, or are no integers, or do not exist.
        "#define UNROLL_ADD 4\n#define PADD 3\n#define Add(a, b) a + b\n#define MUL 1.5f
         #define OP_MUL \"mul\"\n#if 0\nenum { OP_ADD = 5 };\n#endif // OP_ADD = 6",
    ] {
        let text = with_kernel(constants);
        for source in Source::for_each_compiler(context, &text, &Options::new())? {
            source.takes::<(Op,)>("test");
        }
    }

    // The parameter's own enum has no such constants, and another enum does.
    let text = "typedef enum { PLUS, TIMES } sign_t; typedef enum { MUL, ADD } other_t;
        kernel void test(sign_t op) {}";
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        source.takes::<(Op,)>("test");
    }
    Ok(())
}

fn the_tags_of_an_enum_with_fields_are_compared(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, i32)]
    #[expect(dead_code, reason = "only the type is checked")]
    enum Shape {
        Circle { radius: i32 },
        Square { side: i32 },
    }

    #[derive(DeviceCopy)]
    #[repr(C, i32)]
    #[expect(dead_code, reason = "only the device reads the fields")]
    enum Figure {
        Circle { radius: i32 } = 1,
        Square { side: i32 } = 0,
    }

    structs! { Radius { radius: i32 } Plain { tag: i32, circle: Radius } }
    let text =
        "#define VARIANTS union { struct { int radius; } circle; struct { int side; } square; }
        typedef enum { IS_SQUARE, IS_CIRCLE } kind_t;
        enum { CORNERS_CIRCLE = 0, CORNERS_SQUARE = 4 };
        enum { SHAPE_SQUARE, SHAPE_CIRCLE };
        typedef struct { kind_t tag; VARIANTS; } typed_t;
        typedef struct { int tag; VARIANTS; } plain_t;
        kernel void area(global int *out, typed_t shape) {
            *out = shape.tag == IS_CIRCLE ? 3 * shape.circle.radius : shape.square.side;
        }";
    for source in Source::for_each_compiler(context, text, &Options::new())? {
        source.refuses::<(Out, Shape)>("area", "1", &["`IS_CIRCLE` is 1", "`Circle = 1`"]);
        source.refuses_type::<Shape>("plain_t", "", &["`SHAPE_CIRCLE` is 1", "write a struct"]);
        source.takes_type::<Plain>("plain_t");
        let mut out = source.out()?;
        source.run("area", (out.view_mut(), Figure::Circle { radius: 14 }))?;
        source.assert_wrote(&out, 42)?;
    }
    Ok(())
}

fn a_variant_can_name_its_constant(context: &Context) -> Outcome {
    enums! {
        Named { #[device_copy(c_name = "DO_SUM")] Add, #[device_copy(c_name = "DO_PRODUCT")] Mul }
        Misspelt { #[device_copy(c_name = "DO_TOTAL")] Sum, Product }
        Removed { Sum, Product }
    }
    let text = with_kernel("enum { COST_ADD = 4, COST_MUL = 9 }; enum { DO_SUM, DO_PRODUCT };");
    for source in Source::for_each_compiler(context, &text, &Options::new())? {
        source.refuses::<(Op,)>(
            "test",
            "0",
            &["`COST_ADD` is 4", "c_name", "pass an integer"],
        );
        source.takes::<(Named,)>("test");
        source.takes::<(i32,)>("test");
        let cure = "no constant `DO_TOTAL`: correct the `c_name` of `Sum`, or remove it";
        source.refuses::<(Misspelt,)>("test", "0", &[cure]);
        source.takes::<(Removed,)>("test");
    }
    Ok(())
}

fn a_stated_name_is_exact_and_gives_its_prefix(context: &Context) -> Outcome {
    enums! {
        Inexact { #[device_copy(c_name = "SUM")] Add }
        Partly { #[device_copy(c_name = "DO_SUM")] Add, Mul }
    }
    let text = "#ifdef __CUDACC__\nnamespace ops { enum { DO_SUM, DO_MUL = 5 }; }
        #else\nenum { DO_SUM, DO_MUL = 5 };\n#endif
        typedef int op_t;";
    for source in Source::for_fast_compilers(context, text, &Options::new())? {
        source.refuses_type::<Inexact>("op_t", "", &["no constant `SUM`"]);
        source.refuses_type::<Partly>("op_t", "", &["DO_MUL` is 5"]);
    }
    Ok(())
}

fn a_member_has_the_constants_of_its_own_enum(context: &Context) -> Outcome {
    structs! { Step { op: Op } }
    enums! { Mask { Add = 1, Mul = 2 } }
    let text = "typedef enum { OP_ADD, OP_MUL } op_t;
        typedef enum { BIT_ADD = (1 << OP_ADD), BIT_MUL = (1 << OP_MUL) } bits_t;
        typedef enum { K_MUL, K_ADD } __attribute__((aligned(4))) first_t, kind_t;
        #define MEMBER(type, name) type name;
        typedef struct { op_t op; } right_t;
        typedef struct { MEMBER(kind_t, op) } wrong_t;
        typedef struct { enum { OWN_MUL, OWN_ADD } op; } own_t;";
    for source in Source::for_fast_compilers(context, text, &Options::new())? {
        source.takes_type::<Mask>("bits_t");
        source.takes_type::<Step>("right_t");
        source.refuses_type::<Step>("wrong_t", "op", &["`K_ADD` is 1"]);
        source.refuses_type::<Step>("own_t", "op", &["`OWN_ADD` is 1"]);
    }
    Ok(())
}
