//! C structs that were written without this crate are checked against Rust structs.

use devcopy::vector::{Float2, Float3, cuda};
use devcopy::{
    Context, DeviceCopy, DeviceOption, DevicePtr, DevicePtrMut, Dialect, Error, GlobalMut, Header,
    Options,
};
use half::{bf16, f16};

use super::{check_struct, compiler, compilers, differs, spelled};
use crate::harness::{Outcome, refused, require_doubles};

tests![
    an_array_is_no_vector,
    packing_must_agree,
    the_same_size_is_not_enough,
    no_member_hides_in_padding,
    an_ignored_field_is_one_member_of_any_name,
    c_names_can_be_stated,
    harmless_differences_have_a_way_through,
    a_fault_inside_is_named_by_its_path,
    pointers_are_followed,
    our_own_declarations_match,
    our_own_16_bit_floats_are_told_apart,
    flags_change_no_verdict,
    five_hundred_fields_are_checked,
    cpp_structs_are_understood,
];

structs! {
    Arrays { position: [f32; 3], velocity: [f32; 3], mass: f32 }
    Vectors { position: Float3, velocity: Float3, mass: f32 }
    CudaVectors { position: cuda::Float3, velocity: cuda::Float3, mass: f32 }
    Pair { id: i32, at: Float2 }
    Size { rows: i32, columns: i32 }
    Holes { flag: u8, count: u32, last: u16 }
    Middle { id: u32, #[device_ignore] label: String, scale: f32 }
    Leading { #[device_ignore] cache: u32, id: u64 }
    Twice { #[device_ignore] cache: u32, id: u32, #[device_ignore] more: u32, flag: u8 }
    Named { flag: u8, #[device_ignore] #[device_copy(c_name = "spare")] cache: u8, count: u32 }
    Renamed { #[device_copy(c_name = "num_rows")] rows: i32, columns: i32 }
    Outer { first: u8, sizes: [Size; 2], last: u8 }
}

const PARTICLE: &str = "typedef struct { float3 position, velocity; float mass; } S;";

fn an_array_is_no_vector(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        differs(
            check_struct::<Arrays>(compiler, PARTICLE),
            "position",
            &["[f32; 3]", "float3", "Float3"],
        );
        if compiler.dialect() == Dialect::OpenCl {
            check_struct::<Vectors>(compiler, PARTICLE)?;
        } else {
            check_struct::<CudaVectors>(compiler, PARTICLE)?;
            differs(
                check_struct::<Vectors>(compiler, PARTICLE),
                "position",
                &["16", "12"],
            );
        }
    }
    Ok(())
}

fn packing_must_agree(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, packed)]
    struct Tight {
        id: i32,
        at: [f32; 2],
    }
    for compiler in &compilers(context)? {
        let packed = "#pragma pack(1)\ntypedef struct { int id; float2 at; } S;";
        differs(
            check_struct::<Pair>(compiler, packed),
            "at",
            &["16", "12", "packed"],
        );
        check_struct::<Tight>(
            compiler,
            "typedef struct __attribute__((packed)) { int id; float at[2]; } S;",
        )?;
    }
    Ok(())
}

fn the_same_size_is_not_enough(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        differs(
            check_struct::<Size>(compiler, "typedef struct { int columns, rows; } S;"),
            "rows",
            &["order"],
        );
        let retyped = "typedef struct { int rows; float columns; } S;";
        differs(
            check_struct::<Size>(compiler, retyped),
            "columns",
            &["i32", "float"],
        );
    }
    Ok(())
}

fn no_member_hides_in_padding(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        check_struct::<Holes>(
            compiler,
            "typedef struct { uchar flag; uint count; ushort last; } S;",
        )?;
        for members in [
            "uchar flag, x; uint count; ushort last;",
            "uchar flag; uint count; ushort last; char x[2];",
        ] {
            differs(
                check_struct::<Holes>(compiler, &format!("typedef struct {{ {members} }} S;")),
                "",
                &["padding"],
            );
        }
    }
    Ok(())
}

fn an_ignored_field_is_one_member_of_any_name(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let of = |members| format!("typedef struct {{ {members} }} S;");
        check_struct::<Middle>(compiler, &of("uint id; ulong reserved[3]; float scale;"))?;
        check_struct::<Middle>(
            compiler,
            &of("uint id; struct { long a, b, c; } host; float scale;"),
        )?;
        differs(
            check_struct::<Middle>(compiler, &of("uint id, x; ulong label[3]; float scale;")),
            "",
            &["padding"],
        );
        // With a name, the member's own offset and size can be asked for.
        check_struct::<Named>(compiler, &of("uchar flag, spare; uint count;"))?;
        differs(
            check_struct::<Named>(compiler, &of("uchar flag; ushort spare; uint count;")),
            "cache",
            &["2 bytes"],
        );
        for cache in [
            "float x;",
            "char x[4];",
            "short2 x;",
            "struct { short a, b; } x;",
        ] {
            check_struct::<Leading>(
                compiler,
                &format!("typedef struct {{ {cache} ulong id; }} S;"),
            )?;
        }
        for cache in ["float x;", "short2 x;", "struct { char a[2], b[2]; } x;"] {
            check_struct::<Twice>(
                compiler,
                &format!("typedef struct {{ {cache} uint id; short2 y; uchar flag; }} S;"),
            )?;
        }
        let source = of("uint cache, x; ulong id;");
        let quiet = Options::new().flag(compiler.dialect(), "-w");
        differs(
            compiler.check_struct::<Leading>(&spelled(compiler.dialect(), &source), "S", &quiet),
            "",
            &["padding"],
        );
    }
    Ok(())
}

fn c_names_can_be_stated(context: &Context) -> Outcome {
    let source = "struct size { int num_rows, columns; };";
    context.check_struct::<Renamed>(source, "struct size")?;
    context.check_struct::<Renamed>(source, "size")?;
    differs(
        context.check_struct::<Size>(source, "struct size"),
        "rows",
        &["no member `rows`", "c_name"],
    );
    let unknown = context.check_struct::<Size>(source, "Size");
    assert!(
        matches!(&unknown, Err(Error::UnknownType { name, .. }) if name == "Size"),
        "{unknown:?}"
    );
    refused(
        context.check_struct::<Size>(source, "int; int"),
        &["names no C type"],
    );
    Ok(())
}

fn harmless_differences_have_a_way_through(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(transparent)]
    struct Id(i32);
    #[derive(DeviceCopy)]
    #[repr(C)]
    #[expect(dead_code, reason = "only its layout is used")]
    enum Mode {
        Fast,
        Exact,
    }
    structs! {
        Boxed { id: i32 }
        Right { id: Id, kind: i32, mode: Mode, flag: bool, sign: i8 }
        Wrong { rows: Boxed, columns: i32 }
    }
    for compiler in &compilers(context)? {
        let source = "enum kind { A, B }; typedef int id_type;
            typedef struct {
                const id_type id; enum kind kind, mode; bool flag; signed char sign;
            } S;";
        check_struct::<Right>(compiler, source)?;
        differs(
            check_struct::<Holes>(
                compiler,
                "enum kind { A }; typedef struct { enum kind flag; uint count; ushort last; } S;",
            ),
            "flag",
            &["u8", "enum"],
        );
        differs(
            check_struct::<Wrong>(compiler, "typedef struct { int rows, columns; } S;"),
            "rows",
            &["transparent"],
        );
    }
    Ok(())
}

fn a_fault_inside_is_named_by_its_path(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let of = |inner, len| {
            format!(
                "typedef struct {{
                    uchar first; struct {{ {inner} }} sizes[{len}]; uchar last;
                }} S;"
            )
        };
        differs(
            check_struct::<Outer>(compiler, &of("int rows; long columns;", 2)),
            "sizes.columns",
            &["long"],
        );
        differs(
            check_struct::<Outer>(compiler, &of("int rows, columns;", 3)),
            "sizes",
            &["[Size; 2]", "[3]"],
        );
    }
    Ok(())
}

fn pointers_are_followed(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Node<'a> {
        next: DevicePtrMut<'a, Node<'a>>,
        size: DevicePtr<'a, Size>,
    }
    for compiler in &compilers(context)? {
        let of = |size| {
            let types = "struct Z { int rows, columns; }; struct Y { int rows; uint columns; };";
            format!(
                "{types} typedef struct N {{ global struct N *restrict next; {size} *size; }} S;"
            )
        };
        check_struct::<Node>(compiler, &of("global const struct Z"))?;
        differs(
            check_struct::<Node>(compiler, &of("global const struct Y")),
            "size.columns",
            &["i32"],
        );
        let writable = spelled(compiler.dialect(), &of("global struct Z"));
        differs(
            check_struct::<Node>(compiler, &writable),
            "size",
            &["assume_const(\"size\")"],
        );
        compiler.check_struct::<Node>(&writable, "S", &Options::new().assume_const("size"))?;
        if compiler.dialect() == Dialect::OpenCl {
            differs(
                check_struct::<Node>(compiler, &of("local const struct Z")),
                "size",
                &["address space"],
            );
        }
    }
    Ok(())
}

fn our_own_declarations_match(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(u8)]
    #[expect(dead_code, reason = "only its layout is used")]
    enum Shape {
        Point,
        Circle(f64),
        Box { width: u16, height: f32 },
    }
    #[derive(DeviceCopy, Clone, Copy)]
    #[repr(C)]
    union Bits {
        real: f32,
        bytes: [u8; 4],
    }
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct S<'a> {
        class: u8,
        shapes: [Shape; 2],
        maybe: DeviceOption<u64>,
        bits: Bits,
        halves: (f16, bf16, bool),
        wide: Float3,
        narrow: cuda::Float3,
        view: GlobalMut<'a, Holes>,
        nothing: DevicePtr<'a, ()>,
        many: [[u8; 1000]; 1000],
    }
    require_doubles(context)?;
    for compiler in &compilers(context)? {
        let source = Header::new(compiler.dialect()).declare::<S>().to_string();
        let options = Options::new();
        compiler.check_struct::<S>(&source, "S", &options)?;
        // Without their own assertions, the declarations can be made to differ.
        let lines = source
            .lines()
            .filter(|line| !line.starts_with("DEVCOPY_ASSERT_"));
        let changed = lines
            .collect::<Vec<_>>()
            .join("\n")
            .replace("float height;", "int height;");
        differs(
            compiler.check_struct::<S>(&changed, "S", &options),
            "shapes.Box.height",
            &["Shape::Box"],
        );
    }
    Ok(())
}

fn our_own_16_bit_floats_are_told_apart(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let header = Header::new(compiler.dialect()).declare::<(f16, bf16)>();
        let of = |name| format!("{header}typedef {name} S;");
        compiler.check_struct::<f16>(&of("f16"), "S", &Options::new())?;
        compiler.check_struct::<bf16>(&of("bf16"), "S", &Options::new())?;
        differs(
            compiler.check_struct::<f16>(&of("bf16"), "S", &Options::new()),
            "",
            &["f16"],
        );
        differs(
            compiler.check_struct::<bf16>(&of("f16"), "S", &Options::new()),
            "",
            &["bf16"],
        );
    }
    Ok(())
}

fn flags_change_no_verdict(context: &Context) -> Outcome {
    for compiler in &compilers(context)? {
        let of = |members| {
            spelled(
                compiler.dialect(),
                &format!("typedef struct {{ {members} }} S;"),
            )
        };
        let options = Options::new()
            .flag(Dialect::OpenCl, "-cl-mad-enable -w")
            .flag(Dialect::Cuda, "--std=c++11");
        compiler.check_struct::<Holes>(
            &of("uchar flag; uint count; ushort last;"),
            "S",
            &options,
        )?;
        let hidden = of("uchar flag, x; uint count; ushort last;");
        differs(
            compiler.check_struct::<Holes>(&hidden, "S", &options),
            "",
            &["padding"],
        );
        differs(
            compiler.check_struct::<Leading>(&of("uint cache, x; ulong id;"), "S", &options),
            "",
            &["padding"],
        );
    }
    Ok(())
}

fn five_hundred_fields_are_checked(context: &Context) -> Outcome {
    macro_rules! doubled {
        ([] $($fields:tt)*) => {
            #[derive(DeviceCopy)]
            #[repr(C)]
            struct Wide($($fields)*);
        };
        ([x $($more:tt)*] $($fields:tt)*) => { doubled!([$($more)*] $($fields)* $($fields)*); };
    }
    doubled!([x x x x x x x x] u8, f32,);
    let members: String = (0..512)
        .map(|at| format!("{} _{at}; ", ["uchar", "float"][at % 2]))
        .collect();
    let source = format!("typedef struct {{ {members}}} S;");
    for compiler in &compilers(context)? {
        check_struct::<Wide>(compiler, &source)?;
        differs(
            check_struct::<Wide>(compiler, &source.replace("float _401;", "int _401;")),
            "401",
            &["int"],
        );
    }
    Ok(())
}

fn cpp_structs_are_understood(context: &Context) -> Outcome {
    let compiler = &compiler(context, Dialect::Cuda)?;
    let built = |more| {
        format!("struct S {{ uchar flag{more}; uint count; ushort last; __device__ S(int) {{}} }};")
    };
    check_struct::<Holes>(compiler, &built(""))?;
    differs(
        check_struct::<Holes>(compiler, &built(", x")),
        "",
        &["padding"],
    );
    check_struct::<Holes>(
        compiler,
        "struct S { uchar flag; union { uint count; float real; }; ushort last; };",
    )?;
    check_struct::<Size>(
        compiler,
        "struct B { int rows; }; struct S : B { int columns; };",
    )?;
    let template = "namespace geo { template <class T, int N> struct Size { T rows, columns; }; }";
    compiler.check_struct::<Size>(template, "geo::Size<int, 2>", &Options::new())?;
    differs(
        compiler.check_struct::<Size>(template, "geo::Size<float, 2>", &Options::new()),
        "rows",
        &["float"],
    );
    check_struct::<Size>(compiler, "struct S { int rows : 4; int columns; };")?;
    check_struct::<Size>(compiler, "class S { int rows, columns; };")?;
    Ok(())
}
