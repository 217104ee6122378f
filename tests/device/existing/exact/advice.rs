//! Each test provokes an error, follows every alternative that the error offers, and sees a match.
//!
//! The advice about names, constants, overloads and C++ is followed where those are tested.

use devcopy::{
    Context, DeviceCopy, DevicePtr, DevicePtrMut, Dialect, Global, GlobalMut, Local, Options,
    UnsafeKernel, vector,
};

use super::{Out, Source};
use crate::harness::{Outcome, refused};

tests![
    advice_about_parameters_works,
    advice_about_vectors_works,
    advice_about_missing_members_works,
    advice_about_offsets_works,
    advice_about_ignored_fields_works,
    advice_about_size_and_alignment_works,
    advice_about_enums_with_fields_works,
    advice_about_pointers_in_structs_works,
    advice_about_address_spaces_works,
    advice_about_incomplete_types_works,
    advice_about_a_binary_s_parameters_works,
    advice_about_function_pointers_works,
    a_typedef_is_explained_with_its_pointers_and_lengths,
    advice_about_a_kernel_s_namespace_works,
];

structs! {
    Point { x: i32, y: i32 }
    Padded { tag: u8, value: i32 }
}

fn sources(context: &Context, text: &str) -> Outcome<Vec<Source>> {
    Source::for_fast_compilers(context, text, &Options::new())
}

fn advice_about_parameters_works(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(transparent)]
    struct Transparent(f32);

    structs! { Metres { value: f32 } }
    let text = "typedef struct { int x, y; } point; typedef float real;
        kernel void whole(point p) {}
        kernel void number(real r) {}
        kernel void integer(int r) {}
        kernel void writes(global int *p) {}
        kernel void reads(global const int *p) {}
        kernel void flags(global bool *p) {}";
    for source in sources(context, text)? {
        source.refuses::<Point>("whole", "", &["one field for each", "`(S,)`"]);
        source.takes::<(Point,)>("whole");

        let cure = "Rust has `i32` where C has `real` (float): change one of them";
        source.refuses::<(i32,)>("number", "0", &[cure]);
        source.takes::<(f32,)>("number");
        source.takes::<(i32,)>("integer");
        source.refuses::<(Metres,)>("number", "0", &["`repr(transparent)`"]);
        source.takes::<(Transparent,)>("number");
        source.refuses::<(Metres,)>("integer", "0", &["change one of them"]);

        source.refuses::<(Out,)>("integer", "0", &["pass the value itself"]);
        source.refuses::<(i32,)>("writes", "0", &["pass a view"]);
        let words = [
            "add `const` in C",
            "`GlobalMut`",
            "assume_const(\"0\")",
            "assume_all_const",
        ];
        source.refuses::<(Global<i32>,)>("writes", "0", &words);
        source.takes::<(Global<i32>,)>("reads");
        source.takes::<(Out,)>("writes");
        if source.is_cuda() || context.device().has_shared_pointers() {
            source.takes::<(DevicePtrMut<i32>,)>("writes");
        }
        for options in [
            Options::new().assume_const("0"),
            Options::new().assume_all_const(),
        ] {
            source.assert_ok(source.load_with::<(Global<i32>,)>("writes", &options));
        }

        source.refuses::<(GlobalMut<u32>,)>("flags", "0", &["use Rust's `bool`"]);
        source.takes::<(GlobalMut<bool>,)>("flags");
        source.refuses::<(GlobalMut<[bool; 2]>,)>("flags", "0", &["change one of them"]);
    }
    Ok(())
}

fn advice_about_vectors_works(context: &Context) -> Outcome {
    structs! { Lanes { x: f32, y: f32, z: f32 } }
    let text = "typedef float3 position;
        kernel void three(global position *p) {}
        kernel void wide(ulong2 n) {}
        kernel void bytes(char4 n) {}";
    for source in sources(context, text)? {
        let module = if source.is_cuda() {
            "vector::cuda"
        } else {
            "vector"
        };
        let cure = |c_type, rust| format!("for `{c_type}` use `{module}::{rust}`");
        source.refuses::<(GlobalMut<[f32; 3]>,)>("three", "0", &[&cure("float3", "Float3")]);
        source.refuses::<([u64; 2],)>("wide", "0", &[&cure("ulong2", "Ulong2")]);
        source.refuses::<(u32,)>("bytes", "0", &[&cure("char4", "Char4")]);
        if source.is_cuda() {
            source.refuses::<(GlobalMut<vector::Float3>,)>(
                "three",
                "0",
                &["`vector::cuda::Float3`"],
            );
            source.takes::<(GlobalMut<vector::cuda::Float3>,)>("three");
            source.takes::<(GlobalMut<Lanes>,)>("three");
            source.takes::<(vector::cuda::Ulong2,)>("wide");
            source.takes::<(vector::cuda::Char4,)>("bytes");
        } else {
            source.refuses::<(GlobalMut<vector::cuda::Float3>,)>(
                "three",
                "0",
                &["`vector::Float3`"],
            );
            source.takes::<(GlobalMut<vector::Float3>,)>("three");
            source.takes::<(vector::Ulong2,)>("wide");
            source.takes::<(vector::Char4,)>("bytes");
        }
    }
    Ok(())
}

fn advice_about_missing_members_works(context: &Context) -> Outcome {
    structs! {
        Other { x: i32, height: i32 }
        Misspelt { x: i32, #[device_copy(c_name = "why")] height: i32 }
        Renamed { x: i32, #[device_copy(c_name = "y")] height: i32 }
        Longer { x: i32, y: i32, z: i32 }
        Shorter { x: i32 }
        Ignoring { x: i32, #[device_ignore] rest: f32 }
    }
    for source in sources(context, "typedef struct { int x, y; } point;")? {
        source.refuses_type::<Other>("point", "height", &["c_name = \"y\""]);
        source.refuses_type::<Misspelt>("point", "height", &["no member `why`", "c_name = \"y\""]);
        source.takes_type::<Renamed>("point");
        source.refuses_type::<Longer>("point", "z", &["no member `z`", "remove the field"]);
        source.refuses_type::<Shorter>("point", "", &["`y`", "add a field", "#[device_ignore]"]);
        source.takes_type::<Point>("point");
        source.takes_type::<Ignoring>("point");
    }
    Ok(())
}

fn advice_about_offsets_works(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, packed)]
    struct Packed {
        tag: u8,
        value: i32,
    }

    #[derive(DeviceCopy)]
    #[repr(C, align(8))]
    struct Spaced {
        tag: u8,
        #[device_ignore]
        gap: [u8; 7],
        value: i32,
    }

    structs! { Reversed { value: i32, tag: u8 } }
    let text = "typedef struct __attribute__((packed)) { uchar tag; int value; } packed_t;
        typedef struct { int value; uchar tag; } reversed_t;
        typedef struct { uchar tag; int value __attribute__((aligned(8))); } spaced_t;";
    for source in sources(context, text)? {
        source.refuses_type::<Padded>("packed_t", "value", &["comes earlier", "`repr(packed)`"]);
        source.takes_type::<Packed>("packed_t");
        source.refuses_type::<Padded>("reversed_t", "tag", &["comes later", "in its order"]);
        source.takes_type::<Reversed>("reversed_t");
        source.refuses_type::<Padded>("spaced_t", "value", &["comes later", "#[device_ignore]"]);
        source.takes_type::<Spaced>("spaced_t");
    }
    Ok(())
}

fn advice_about_ignored_fields_works(context: &Context) -> Outcome {
    structs! {
        Narrow { #[device_ignore] cache: u32, count: i32 }
        Wide { #[device_ignore] cache: [u32; 2], count: i32 }
        Further { #[device_ignore] cache: [u32; 2], count: i32, #[device_ignore] host: u32 }
    }
    let text = "typedef float pair[2]; typedef struct { pair scratch; int count; } S;";
    for source in sources(context, text)? {
        source.refuses_type::<Narrow>("S", "cache", &["pair scratch", "has 8 bytes in C"]);
        source.refuses_type::<Further>("S", "host", &["remove the field"]);
        source.takes_type::<Wide>("S");
    }
    Ok(())
}

fn advice_about_size_and_alignment_works(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct Aligned {
        x: i32,
        y: i32,
    }

    #[derive(DeviceCopy)]
    #[repr(C, packed(1))]
    struct Packed {
        x: i32,
        y: i32,
    }

    let text = "typedef struct { int x, y; } plain_t;
        typedef struct __attribute__((aligned(16))) { int x, y; } aligned_t;
        typedef struct __attribute__((packed)) { int x, y; } packed_t;";
    for source in sources(context, text)? {
        source.refuses_type::<Point>("aligned_t", "", &["`repr(align(16))`"]);
        source.takes_type::<Aligned>("aligned_t");
        source.refuses_type::<Point>("packed_t", "", &["`repr(packed(1))`"]);
        source.takes_type::<Packed>("packed_t");
        source.refuses_type::<Aligned>("plain_t", "", &["remove `repr(align)`"]);
        source.refuses_type::<Packed>("plain_t", "", &["remove `repr(packed)`"]);
        source.takes_type::<Point>("plain_t");
    }
    Ok(())
}

#[expect(dead_code, reason = "only the types are checked")]
fn advice_about_enums_with_fields_works(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, i32)]
    enum One {
        Circle { radius: i32 },
    }

    #[derive(DeviceCopy)]
    #[repr(C, i32)]
    enum Both {
        Circle {
            radius: i32,
        },
        #[device_copy(c_name = "rect")]
        Rectangle {
            w: i32,
            h: i32,
        },
    }

    #[derive(DeviceCopy)]
    #[repr(C, i32)]
    enum Unnamed {
        Circle { radius: i32 },
        Rectangle { w: i32, h: i32 },
    }

    #[derive(DeviceCopy, Clone, Copy)]
    #[repr(C)]
    union Payload {
        radius: i32,
        side: f32,
    }

    structs! { Tagged { kind: i32, data: Payload } }
    let text = "typedef struct {
            int tag; union { struct { int radius; } circle; struct { int w, h; } rect; };
        } shape_t;
        typedef struct { int kind; union { int radius; float side; } data; } tagged_t;";
    for source in sources(context, text)? {
        source.refuses_type::<One>("shape_t", "", &["add the largest variant"]);
        source.refuses_type::<Unnamed>("shape_t", "Rectangle", &["c_name", "on the variant"]);
        source.takes_type::<Both>("shape_t");
        source.refuses_type::<One>("tagged_t", "tag", &["a struct with C's members"]);
        source.takes_type::<Tagged>("tagged_t");
    }
    Ok(())
}

fn advice_about_pointers_in_structs_works(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Holder<P> {
        data: P,
    }

    structs! { Span { data: DevicePtr<'static, i32>, size: u64 } }
    let text = "typedef struct { global int *data; } writes_t;
        typedef struct { global const int *data; } reads_t;
        typedef struct { global const int *data; ulong size; } span_t;";
    for source in sources(context, text)? {
        let cure = "pass a `DevicePtr` or a `DevicePtrMut`";
        source.refuses_type::<Holder<Out>>("writes_t", "data", &[cure]);
        source.takes_type::<Holder<DevicePtrMut<i32>>>("writes_t");
        source.takes_type::<Holder<DevicePtr<i32>>>("reads_t");

        type ReadOnly<'a> = Holder<DevicePtr<'a, i32>>;
        let words = [
            "`DevicePtrMut`",
            "assume_const(\"data\")",
            "assume_all_const()",
        ];
        source.refuses_type::<ReadOnly>("writes_t", "data", &words);
        for options in [
            Options::new().assume_const("data"),
            Options::new().assume_all_const(),
        ] {
            source
                .compiler
                .check_struct::<ReadOnly>(&source.text, "writes_t", &options)?;
        }

        source.refuses_type::<Global<i32>>("span_t", "ptr", &["a struct with C's members"]);
        source.takes_type::<Span>("span_t");
    }
    Ok(())
}

fn advice_about_address_spaces_works(context: &Context) -> Outcome {
    structs! { Holder { data: DevicePtrMut<'static, i32> } }
    let text = "kernel void tile(local int *p) {}
        kernel void table(constant int *p) {}
        kernel void plain(global int *p) {}
        typedef struct { local int *data; } near_t;
        typedef struct { global int *data; } far_t;";
    let source = Source::only(context, Dialect::OpenCl, text)?;
    source.refuses::<(i32,)>("tile", "0", &["pass a `Local`"]);
    source.refuses::<(Out,)>("tile", "0", &["local int *p", "a `Local` is `local`"]);
    source.takes::<(Local<i32>,)>("tile");
    source.refuses::<(Local<i32>,)>("table", "0", &["a view is `global` or `constant`"]);
    source.takes::<(Global<i32>,)>("table");
    source.takes::<(Out,)>("plain");
    source.refuses_type::<Holder>(
        "near_t",
        "data",
        &["local int *", "inside a struct is `global`"],
    );
    source.takes_type::<Holder>("far_t");
    Ok(())
}

fn advice_about_incomplete_types_works(context: &Context) -> Outcome {
    structs! {
        Typed { state: DevicePtrMut<'static, Point> }
        Untyped { state: DevicePtrMut<'static, ()> }
    }
    let text = "struct state; typedef struct { global struct state *state; } holder_t;
        kernel void test(global int *out, global struct state *state) {
            *out = *(global int *)state;
        }";
    for source in sources(context, text)? {
        let words = ["state *", "include its definition", "`u8`"];
        source.refuses::<(Out, GlobalMut<Point>)>("test", "1", &words);
        let mut out = source.out()?;
        let mut bytes = context.buffer_from(&[42_u8, 0, 0, 0])?;
        source.run("test", (out.view_mut(), bytes.view_mut()))?;
        source.assert_wrote(&out, 42)?;
        source.refuses_type::<Typed>("holder_t", "state", &["`()`"]);
        source.takes_type::<Untyped>("holder_t");
    }
    for source in sources(context, &format!("struct state {{ int x, y; }};\n{text}"))? {
        source.takes::<(Out, GlobalMut<Point>)>("test");
        source.refuses::<(Out, GlobalMut<u8>)>("test", "1", &["u8", "state *"]);
    }
    Ok(())
}

fn advice_about_a_binary_s_parameters_works(context: &Context) -> Outcome {
    let text = "kernel void test(global int *out, int n) { *out = n; }
        kernel void other(int n) {}";
    let source = Source::only(context, context.device().dialect(), text)?;
    let options = Options::new().without_fingerprint();
    // Only `other` gets a fingerprint.
    let binary = source
        .compiler
        .binary::<(i32,)>(&source.text, "other", &options)?;
    // SAFETY: the binary is what the compiler wrote.
    let short = unsafe { UnsafeKernel::<(Out,)>::binary(context, &binary.bytes, "test", &options) };
    refused(short, &["give the signature one field", "in its order"]);
    // SAFETY: the same.
    unsafe { UnsafeKernel::<(Out, i32)>::binary(context, &binary.bytes, "test", &options) }?;
    Ok(())
}

fn advice_about_function_pointers_works(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    #[device_copy(opaque)]
    struct Code(u64);
    structs! {
        Table { call: Code }
        Pointing { call: DevicePtr<'static, ()> }
    }
    let text = "typedef float unary(float);
        struct table { unary *call; };
        __global__ void test(float (*)(float), table) {}";
    let source = Source::checked(context, text)?;
    let words = ["function pointer", "`#[device_copy(opaque)]`"];
    source.refuses::<(Global<u8>, Table)>("test", "0", &words);
    source.refuses::<(Code, Pointing)>("test", "1.call", &words);
    source.takes::<(Code, Table)>("test");
    Ok(())
}

fn a_typedef_is_explained_with_its_pointers_and_lengths(context: &Context) -> Outcome {
    let source = Source::checked(context, "typedef float *rows[2]; struct point { rows x; };")?;
    source.refuses_type::<Point>("point", "x", &["`rows` (float *[2])"]);
    Ok(())
}

fn advice_about_a_kernel_s_namespace_works(context: &Context) -> Outcome {
    let text = "struct point { int x, y; };
        namespace sim { extern \"C\" __global__ void test(point) {} }
        constexpr auto pointer = sim::test;";
    let source = Source::checked(context, text)?;
    let words = ["write the kernel's namespace", "`constexpr` pointer"];
    refused(source.load::<(Point,)>("test"), &words);
    source.takes::<(Point,)>("sim::test");
    source.takes::<(Point,)>("pointer");
    Ok(())
}
