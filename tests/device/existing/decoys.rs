//! Sources in which something else looks like the answer, or hides it.

use devcopy::{Context, DeviceCopy, DevicePtrMut, Dialect, Error, GlobalMut, Options};

use super::{check_kernel, check_struct, compiler, compilers, differs, spelled};
use crate::harness::{Outcome, refused, require};

tests![
    a_macro_does_not_hide_a_member_of_its_name,
    another_struct_does_not_hide_a_member,
    a_member_that_gives_no_answer_is_counted,
    an_ignored_field_is_counted_under_the_name_in_its_place,
    fields_may_differ_only_in_case_and_underscores,
    a_constant_does_not_wrap_around,
    the_constants_are_those_of_the_enum_behind_a_typedef,
    constants_are_found_in_a_nested_namespace,
    each_typedef_of_an_integer_has_its_own_constants,
    an_empty_class_is_no_larger_than_its_unit_struct,
    an_overload_may_have_an_inner_restrict,
    a_c_kernel_may_share_its_name,
    a_struct_that_no_code_uses_is_not_incomplete,
    a_template_without_end_is_refused,
];

structs! {
    Padded { a: u8, b: i32 }
    Spare { a: u8, #[device_ignore] spare: u8, b: i32 }
    Cached { a: u8, #[device_ignore] first: u8, #[device_ignore] second: u32, b: i32 }
    One { a: i32 }
    Alike { a_b: [One; 2], ab: i32, last: f32 }
    Unit {}
    Head { next: DevicePtrMut<'static, ()> }
    List { next: DevicePtrMut<'static, List> }
}

#[allow(dead_code, reason = "only the description is used")]
#[derive(DeviceCopy)]
#[repr(u8)]
enum Small {
    Add,
    Mul = 255,
}

#[allow(dead_code, reason = "only the description is used")]
#[derive(DeviceCopy)]
#[repr(i32)]
enum Op {
    Add,
    Mul,
}

fn a_macro_does_not_hide_a_member_of_its_name(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::OpenCl)?;
    let extra = "typedef struct { uchar a; char low; int b; } S;";
    for source in [
        format!("#define low(x) (x)\n{extra}"),
        format!("{extra}\n#define low 3"),
    ] {
        differs(check_struct::<Padded>(&compiler, &source), "", &["low"]);
    }
    let shorthand = "typedef struct { uchar a; int b; } S;\n#define b (params.b)";
    Ok(check_struct::<Padded>(&compiler, shorthand)?)
}

fn another_struct_does_not_hide_a_member(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::OpenCl)?;
    let renamed = "struct Old { char a, spare; int b; };
        typedef struct { uchar a; char x; short extra; int b; } S;";
    differs(check_struct::<Spare>(&compiler, renamed), "", &["extra"]);
    let pasted = "struct Old { char wide; int count; };\n#define JOIN(x, y) x##y
        typedef struct { uchar JOIN(wi, de); char extra; int JOIN(cou, nt); } S;";
    structs! { Pasted { wide: u8, count: i32 } }
    refused(check_struct::<Pasted>(&compiler, pasted), &["padding"]);
    Ok(())
}

fn a_member_that_gives_no_answer_is_counted(context: &Context) -> Outcome {
    let source = "#pragma OPENCL EXTENSION __cl_clang_bitfields : enable
        typedef struct { uchar a; uchar flags : 3; int b; } S;";
    match check_struct::<Padded>(&compiler(context, Dialect::OpenCl)?, source) {
        Err(Error::Build { .. }) => require(false, "a compiler with bit-fields"),
        result => {
            refused(result, &["padding"]);
            Ok(())
        }
    }
}

fn an_ignored_field_is_counted_under_the_name_in_its_place(context: &Context) -> Outcome {
    let source = "#define JOIN(x, y) x##y
        typedef struct { uchar JOIN(a, ); char z; float y; union { int b; float w; }; } S;";
    let compiler = compiler(context, Dialect::OpenCl)?;
    Ok(check_struct::<Cached>(&compiler, source)?)
}

fn fields_may_differ_only_in_case_and_underscores(context: &Context) -> Outcome {
    let source = "typedef struct { int a; } one; typedef struct { one AB[2]; int ab, last; } S;";
    let compiler = compiler(context, Dialect::OpenCl)?;
    differs(check_struct::<Alike>(&compiler, source), "last", &["f32"]);
    Ok(())
}

fn a_constant_does_not_wrap_around(context: &Context) -> Outcome {
    for compiler in compilers(context)? {
        let check = |constants| check_kernel::<(Small,)>(&compiler, constants, "uchar op");
        check("enum { OP_ADD, OP_MUL = -1 };")?;
        differs(check("enum { OP_ADD = 256, OP_MUL = 255 };"), "0", &["256"]);
    }
    Ok(())
}

fn the_constants_are_those_of_the_enum_behind_a_typedef(context: &Context) -> Outcome {
    let types = "enum { OP_ADD, OP_MUL }; enum step { STEP_MUL, STEP_ADD };
        typedef enum step first_t; typedef first_t second_t;";
    let compiler = compiler(context, Dialect::OpenCl)?;
    let result = check_kernel::<(Op,)>(&compiler, types, "second_t op");
    differs(result, "0", &["STEP_ADD"]);
    Ok(())
}

fn constants_are_found_in_a_nested_namespace(context: &Context) -> Outcome {
    let types = "namespace sim::ops { constexpr int kMul{0}, kAdd{1}; }";
    let result = check_kernel::<(Op,)>(&compiler(context, Dialect::Cuda)?, types, "int op");
    differs(result, "0", &["sim::ops::kAdd"]);
    Ok(())
}

fn each_typedef_of_an_integer_has_its_own_constants(context: &Context) -> Outcome {
    let source = "typedef int old_t; enum { OLD_ADD, OLD_MUL };
        typedef int new_t; enum { NEW_MUL, NEW_ADD };
        kernel void first(old_t op) {}
        kernel void second(new_t op) {}";
    let source = spelled(Dialect::Cuda, source);
    let options = Options::new().kernel::<(Op,)>("second");
    let result =
        compiler(context, Dialect::Cuda)?.check_kernel::<(Op,)>(&source, "first", &options);
    differs(result, "0", &["second", "NEW_ADD"]);
    Ok(())
}

fn an_empty_class_is_no_larger_than_its_unit_struct(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    let types = "struct tag {}; struct tags { tag a, b; };";
    differs(
        check_kernel::<(Unit,)>(&compiler, types, "tags t"),
        "0",
        &[],
    );
    Ok(())
}

fn an_overload_may_have_an_inner_restrict(context: &Context) -> Outcome {
    let source = "struct one { int a; };
        __global__ void test(one *__restrict__ *rows) {}
        __global__ void test(int) {}";
    type Rows<'a> = (GlobalMut<'a, DevicePtrMut<'a, One>>,);
    let compiler = compiler(context, Dialect::Cuda)?;
    Ok(compiler.check_kernel::<Rows>(source, "test", &Options::new())?)
}

fn a_c_kernel_may_share_its_name(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    for other in ["__device__ int test(int);", "__global__ void test(int) {}"] {
        let types = format!("struct one {{ int a; }}; struct two {{ int a, b; }}; {other}");
        check_kernel::<(GlobalMut<One>,)>(&compiler, &types, "one *all")?;
        let result = check_kernel::<(GlobalMut<One>,)>(&compiler, &types, "two *all");
        assert!(matches!(result, Err(Error::Mismatch(_))), "{result:?}");
    }
    Ok(())
}

fn a_struct_that_no_code_uses_is_not_incomplete(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    let check =
        |node| check_struct::<Head>(&compiler, &format!("{node} struct S {{ node *next; }};"));
    check("struct node;")?;
    check("struct node { virtual __device__ int visit() = 0; };")?;
    differs(check("struct node { int value; };"), "next", &["node"]);
    Ok(())
}

fn a_template_without_end_is_refused(context: &Context) -> Outcome {
    let types = "template <int N> struct list { list<N + 1> *next; };";
    let compiler = compiler(context, Dialect::Cuda)?;
    let result = check_kernel::<(GlobalMut<List>,)>(&compiler, types, "list<0> *all");
    refused(result, &["different structs in a row"]);
    Ok(())
}
