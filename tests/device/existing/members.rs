//! Members that a struct has through a base class, or an anonymous struct or union.

use devcopy::vector::Float4;
use devcopy::{Compiler, Context, DeviceCopy, Dialect, Error, Options};
use half::f16;

use super::{check_struct, compiler, compilers, differs, spelled};
use crate::harness::Outcome;

tests![
    anonymous_structs_are_counted_member_by_member,
    no_anonymous_union_reaches_into_padding,
    a_union_is_no_padded_struct,
    an_ignored_member_may_have_members_of_its_own,
    anonymous_unions_clear_of_padding_match,
    opencl_s_halves_are_counted_without_their_extension,
    base_classes_are_counted_member_by_member,
    a_word_of_the_other_dialect_names_a_member,
    a_struct_named_like_a_number_has_members,
];

structs! {
    Point { f: u8, x: f32, y: f32 }
    Halves { f: u8, low: u32, high: u32 }
    Listed { flag: u8, a: [f32; 2], b: f32 }
    Long { flag: u8, a: [f32; 100], b: [f32; 100] }
    Nested { flag: u8, point: Point, b: f32 }
    Short { id: u32, a: u16 }
    Flagged { x: f32, y: f32, z: f32, flag: u8 }
    Later { id: u32, x: f32, flag: u8 }
    Cached { id: u32, #[device_ignore] cache: u32, a: u16 }
    Leading { #[device_ignore] cache: u32, x: f32, flag: u8 }
    Halfway { flag: u8, one: f16, two: [f16; 2], x: f32, last: f16 }
    Wide { at: Float4, flag: u8 }
}

/// Checks a struct with these members. On CUDA the check runs under C++11, 17 and 20, as each of
/// those versions needs its own way to count members.
fn check<T: DeviceCopy>(compiler: &Compiler, members: &str) -> Vec<Result<(), Error>> {
    let source = spelled(
        compiler.dialect(),
        &format!("typedef struct {{ {members} }} S;"),
    );
    let versions = if compiler.dialect() == Dialect::Cuda {
        &[11, 17, 20][..]
    } else {
        &[17]
    };
    let options = |version| Options::new().flag(Dialect::Cuda, format!("--std=c++{version}"));
    versions
        .iter()
        .map(|version| compiler.check_struct::<T>(&source, "S", &options(version)))
        .collect()
}

#[track_caller]
fn matches<T: DeviceCopy>(compiler: &Compiler, members: &str) {
    for result in check::<T>(compiler, members) {
        assert!(
            result.is_ok(),
            "{}: {}",
            compiler.dialect(),
            result.unwrap_err()
        );
    }
}

#[track_caller]
fn hides<T: DeviceCopy>(compiler: &Compiler, members: &str) {
    for result in check::<T>(compiler, members) {
        assert!(result.is_err(), "{} accepts it", compiler.dialect());
        differs(result, "", &["padding"]);
    }
}

fn anonymous_structs_are_counted_member_by_member(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        matches::<Point>(compiler, "uchar f; struct { float x, y; };");
        hides::<Point>(compiler, "uchar f, hidden; struct { float x, y; };");
        matches::<Listed>(compiler, "uchar flag; struct { float a[2]; float b; };");
        hides::<Listed>(
            compiler,
            "uchar flag, hidden; struct { float a[2]; float b; };",
        );
        matches::<Long>(compiler, "uchar flag; float a[100], b[100];");
        hides::<Long>(
            compiler,
            "uchar flag, hidden[2]; struct { float a[100], b[100]; };",
        );
        let point = "struct { uchar f; float x, y; } point;";
        matches::<Nested>(
            compiler,
            &format!("uchar flag; struct {{ {point} float b; }};"),
        );
        hides::<Nested>(
            compiler,
            &format!("uchar flag, hidden; struct {{ {point} float b; }};"),
        );
    }
    Ok(())
}

fn no_anonymous_union_reaches_into_padding(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        hides::<Short>(compiler, "uint id; union { ushort a; uint b; };");
        hides::<Short>(compiler, "uint id; union { uint b; ushort a; };");
        hides::<Point>(compiler, "union { uchar f; uint all; }; float x, y;");
        hides::<Flagged>(
            compiler,
            "union { struct { float x, y, z; uchar flag; }; float v[4]; };",
        );
        hides::<Flagged>(
            compiler,
            "union { float v[4]; struct { float x, y, z; uchar flag; }; };",
        );
        hides::<Later>(
            compiler,
            "uint id; union { struct { float x; uchar flag; }; float v[2]; };",
        );
        hides::<Cached>(compiler, "uint id, cache; union { ushort a; uint b; };");
        hides::<Leading>(
            compiler,
            "uint cache; union { struct { float x; uchar flag; }; float v[2]; };",
        );
        hides::<Leading>(
            compiler,
            "union { struct { uint cache; float x; uchar flag; }; float v[3]; };",
        );
        hides::<Halves>(
            compiler,
            "uchar f, hidden; union { uint one; struct { uint low, high; }; };",
        );
    }
    Ok(())
}

fn an_ignored_member_may_have_members_of_its_own(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        check_struct::<Leading>(
            compiler,
            "typedef struct { uchar cache[2][2]; float x; uchar flag; } S;",
        )?;
        check_struct::<Cached>(
            compiler,
            "typedef struct { uint id; struct { uchar bytes[4]; } cache; ushort a; } S;",
        )?;
    }
    Ok(())
}

fn a_union_is_no_padded_struct(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(4))]
    struct Aligned {
        a: u16,
    }
    for compiler in &compilers(context)? {
        differs(
            check_struct::<Aligned>(compiler, "typedef union { ushort a; uint b; } S;"),
            "",
            &["union"],
        );
    }
    Ok(())
}

fn anonymous_unions_clear_of_padding_match(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        matches::<Flagged>(
            compiler,
            "union { struct { float x, y, z; }; float v[3]; }; uchar flag;",
        );
        matches::<Flagged>(
            compiler,
            "union { float v[3]; struct { float x, y, z; }; }; uchar flag;",
        );
        matches::<Point>(compiler, "uchar f; union { float x; int bits; }; float y;");
        matches::<Point>(compiler, "uchar f; union { int bits; float x; }; float y;");
        matches::<Point>(
            compiler,
            "uchar f; union { float v[2]; struct { float x, y; }; };",
        );
        matches::<Wide>(compiler, "union { float4 at; float v[4]; }; uchar flag;");
    }
    Ok(())
}

fn opencl_s_halves_are_counted_without_their_extension(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::OpenCl)?;
    matches::<Halfway>(
        compiler,
        "uchar flag; half one, two[2]; float x; half last;",
    );
    hides::<Halfway>(
        compiler,
        "uchar flag, hidden; half one, two[2]; float x; half last;",
    );
    Ok(())
}

fn base_classes_are_counted_member_by_member(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::Cuda)?;
    let check = |base, own| {
        check_struct::<Point>(
            compiler,
            &format!("struct B {{ {base} }}; struct S : B {{ {own} }};"),
        )
    };
    check("uchar f;", "float x, y;")?;
    check("uchar f; float x;", "float y;")?;
    check("", "uchar f; float x, y;")?;
    differs(
        check("uchar f, hidden; float x;", "float y;"),
        "",
        &["padding"],
    );
    differs(
        check("uchar f;", "uchar hidden; float x, y;"),
        "",
        &["padding"],
    );
    check_struct::<Short>(
        compiler,
        "struct B { uint id; }; struct S : B { ushort a; };",
    )?;
    let built = "struct H { __device__ H(int) {} }; struct S { uint id; ushort a; H hidden; };";
    differs(check_struct::<Short>(compiler, built), "", &["padding"]);
    Ok(())
}

#[expect(non_snake_case, reason = "it is named as in C")]
fn a_word_of_the_other_dialect_names_a_member(context: &Context) -> Outcome {
    structs! {
        Words { kernel: u8, class: i32, M_inv: f32 }
    }
    for compiler in &compilers(context)? {
        let (kernel, class) = if compiler.dialect() == Dialect::Cuda {
            ("kernel", "class_")
        } else {
            ("kernel_", "class")
        };
        let of = |last| format!("typedef struct {{ uchar {kernel}; int {class}; {last}; }} S;");
        check_struct::<Words>(compiler, &of("float M_inv"))?;
        differs(
            check_struct::<Words>(compiler, &of("int M_inv")),
            "M_inv",
            &["f32", "int"],
        );
        differs(
            check_struct::<Words>(compiler, &of("float other")),
            "M_inv",
            &["no member `M_inv`"],
        );
        let declared = devcopy::declare::<Words>(compiler.dialect());
        compiler.check_struct::<Words>(&declared, "Words", &Options::new())?;
    }
    Ok(())
}

/// Generated declarations wrap an `f16` in a `struct f16`, which a Rust struct may match as well.
fn a_struct_named_like_a_number_has_members(context: &Context) -> Outcome {
    structs! {
        Bits { bits: u16 }
        Holder { narrow: Bits, x: f32 }
    }
    let of = |bits, x| {
        format!("struct f16 {{ {bits} bits; }}; typedef struct {{ struct f16 narrow; {x} x; }} S;")
    };
    for compiler in &compilers(context)? {
        let check = |bits, x| check_struct::<Holder>(compiler, &of(bits, x));
        check("ushort", "float")?;
        differs(check("short", "float"), "narrow.bits", &["u16", "short"]);
        differs(check("ushort", "int"), "x", &["f32", "int"]);
    }
    Ok(())
}
