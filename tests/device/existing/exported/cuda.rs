//! What the exported assertions accept and refuse in CUDA C++.

#![expect(non_snake_case, reason = "bindgen keeps the names of C")]

use bytemuck::{Pod, Zeroable};
use devcopy::vector::cuda::{Float4, Fp8x4E5M2, Half2};
use devcopy::{
    Context, DeviceCopy, DeviceOption, DevicePtr, DevicePtrMut, Dialect, Fp8E4M3, Header, bf16, f16,
};

use super::{Cuda, build, for_cuda};
use crate::harness::{Outcome, require};

tests![
    a_mismatch_in_a_struct_is_one_message,
    a_mismatch_in_a_kernel_is_one_message,
    valid_cpp_is_accepted,
    the_toolkit_s_types_are_accepted,
    enum_constants_and_unions_are_compared,
    private_members_are_compared,
    opaque_cures_what_cpp_cannot_tell,
    files_of_any_release_build_together,
    empty_classes_and_bindgen_s_types_are_accepted,
    a_large_file_checks_a_struct_once,
    rare_types_are_accepted_as_at_a_load,
];

structs! {
    Ramp { start: f32, steps: u8 }
    Pair { re: f32, im: f32 }
    Flags { id: u32, kind: u32 }
    Image { image_w: i32, image_h: i32, __x: i32, N: i32 }
    Cached { id: i32, #[device_ignore] cache: [u64; 2], weight: DeviceOption<i16> }
    Padded { tag: u32, __bindgen_padding_0: [u32; 3], at: Float4 }
    Tagged { tag: u8, __bindgen_anon_1: Bits }
    Named { tag: u8, bits: Bits }
}

#[derive(DeviceCopy, Clone, Copy)]
#[repr(C)]
union Bits {
    real: f32,
    bytes: [u8; 4],
}

#[derive(DeviceCopy)]
#[repr(C)]
#[expect(dead_code, reason = "only its description is used")]
enum Op {
    Add,
    MulAdd,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Node<'a> {
    next: DevicePtr<'a, Node<'a>>,
    cells: [[Pair; 2]; 3],
}

fn kernel(parameters: &str) -> String {
    format!("extern \"C\" __global__ void k({parameters}) {{}}\n")
}

fn a_mismatch_in_a_struct_is_one_message(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    let assertions = for_cuda()
        .structure::<Ramp>("Ramp")
        .kernel::<(DevicePtrMut<Ramp>, Ramp)>("k");
    let steps = "unsigned char steps;";
    for (body, words) in [
        ("double start; STEPS", &["Ramp.start is f32", "=double"][..]),
        ("float begin; STEPS", &["no member 'start'", "c_name"]),
        ("STEPS float start;", &["Ramp.start has offset 0", "=4"]),
        ("float start; STEPS char more;", &["other members in C"]),
        (
            "float start; STEPS struct Any { template <class T> Any(T); } more;",
            &["other members in C"],
        ),
        ("float start; STEPS int more;", &["Ramp has size 8", "=12"]),
        (
            "float start; STEPS char more; __device__ Ramp() {}",
            &["other_members_in_C"],
        ),
    ] {
        let source = format!("struct Ramp {{ {} }};", body.replace("STEPS", steps));
        cuda.both_refuse(&(source + &kernel("Ramp *, Ramp")), &assertions, words)?;
    }
    let by_name = for_cuda().structure::<Ramp>("Ramp");
    cuda.refuses("struct Ramp;", &by_name, &["does not define"])?;
    let log = build(&cuda.nvrtc, &by_name.to_string())?.unwrap_err();
    assert!(
        log.lines()
            .next()
            .unwrap()
            .contains("\"Ramp\" is undefined")
    );
    Ok(())
}

fn a_mismatch_in_a_kernel_is_one_message(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    let assertions = for_cuda().kernel::<(DevicePtr<Ramp>, i32)>("k");
    let ramp = "struct Ramp { float start; unsigned char steps; };";
    for (parameters, words) in [
        ("int", &["parameter count 2", "void (int)"][..]),
        ("const Ramp *, int, int", &["parameter count 2"]),
        (
            "const float *, int",
            &["parameter '0' of 'k'", "=const float"],
        ),
        ("const Ramp *, unsigned", &["parameter '1' of 'k' is i32"]),
        ("void *, int", &["read-only", "assume_const"]),
    ] {
        cuda.both_refuse(&(ramp.to_owned() + &kernel(parameters)), &assertions, words)?;
    }
    let source = ramp.to_owned() + &kernel("Ramp *, int");
    for cured in [
        assertions.clone().assume_const("0"),
        assertions.clone().assume_all_const(),
    ] {
        assert_eq!(build(&cuda.nvrtc, &format!("{source}{cured}"))?, Ok(()));
        assert!(assertions.verify(&cured.to_string()).is_err());
    }
    Ok(())
}

fn valid_cpp_is_accepted(context: &Context) -> Outcome {
    structs! {
        Renamed { #[device_copy(c_name = "begin")] start: f32, steps: u8 }
        Words { class: i32, linux: i32, defined: i32, real: i32 }
    }
    let source = r#"
        struct Pair { float re, im; };
        struct Node { const Node *next; volatile Pair cells[3][2]; };
        struct Image { int imageW, IMAGE_H, __x, n; };
        struct Flags { unsigned id; unsigned kind : 3; };
        struct Base { float start; };
        struct Derived : Base { unsigned char steps; };
        struct Empty {};
        struct Marked : Empty { float start; unsigned char steps; };
        struct Built { float begin; unsigned char steps; __device__ Built() {} };
        struct Maybe { unsigned char tag; union { struct { short value; } Some; }; };
        struct Cached { int id; double2 __attribute__((packed, aligned(8))) any; Maybe weight; };
        struct Padded { unsigned tag; float4 at; };
        struct Tagged { unsigned char tag; union { float real; unsigned char bytes[4]; }; };
        struct Named { unsigned char tag; union { unsigned char bytes[4]; float real; } bits; };
        struct Words { int class_, linux_, defined, real; };
        enum { Add = 7 };
        #define START 1
        #define Re +
        #define real(a, b) a
    "#
    .to_owned()
        + &kernel("const float &, Pair &, void *, const void *, int, long, bool");
    type Args<'a> = (
        DevicePtr<'a, f32>,
        DevicePtrMut<'a, Pair>,
        DevicePtrMut<'a, Ramp>,
        DevicePtr<'a, Node<'a>>,
        Op,
        i64,
        bool,
    );
    let assertions = for_cuda()
        .structure::<Node>("Node")
        .structure::<Image>("Image")
        .structure::<Flags>("Flags")
        .structure::<Ramp>("Derived")
        .structure::<Ramp>("Marked")
        .structure::<Renamed>("Built")
        .structure::<Cached>("Cached")
        .structure::<Padded>("Padded")
        .structure::<Tagged>("Tagged")
        .structure::<Named>("Tagged")
        .structure::<Named>("Named")
        .structure::<Words>("Words")
        .kernel::<Args>("k");
    // The user's macros are back after the assertions.
    let cuda = Cuda::new(context)?;
    let after = format!("{source}{assertions}static_assert(Re START == 1, \"\");");
    cuda.accepts(&after, &assertions)
}

fn the_toolkit_s_types_are_accepted(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    let headers = "#include <cuda_fp8.h>\n#include <cuda/std/complex>\n";
    require(cuda.nvcc.is_some(), "nvcc")?;
    #[derive(DeviceCopy)]
    #[repr(C, align(8))]
    struct Complex {
        re: f32,
        im: f32,
    }
    let assertions = for_cuda()
        .structure::<f16>("__half")
        .structure::<bf16>("__nv_bfloat16")
        .structure::<Half2>("half2")
        .structure::<Fp8E4M3>("__nv_fp8_e4m3")
        .structure::<Fp8x4E5M2>("__nv_fp8x4_e5m2")
        .structure::<Complex>("cuda::std::complex<float>")
        .structure::<f16>("__nv_bfloat16");
    // Only the first mismatch is reported, so all claims before the last one hold.
    let result = cuda.run_nvcc(&["-ptx"], &format!("{headers}{assertions}"))?;
    let log = result.unwrap().unwrap_err();
    assert!(log.contains("'__nv_bfloat16' is f16"), "{log}");
    Ok(())
}

fn enum_constants_and_unions_are_compared(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    let mut source = String::new();
    let mut assertions = for_cuda();
    let enums = ["Add, MulAdd", "OP_ADD, OP_MUL_ADD, OP_MORE", "Sum, Fused"];
    for (index, constants) in enums.into_iter().enumerate() {
        source += &format!("enum E{index} {{ {constants} }};\n");
        assertions = assertions.structure::<Op>(format!("E{index}"));
    }
    cuda.accepts(&source, &assertions)?;
    let op = for_cuda().structure::<Op>("E");
    cuda.refuses("enum class E { MulAdd, Add };", &op, &["Op::Add is 0"])?;
    let prefixed = "enum E { OP_ADD, OP_SUB, OP_MUL_ADD };";
    cuda.refuses(prefixed, &op, &["Op::MulAdd is 1", "=2"])?;

    let tagged = for_cuda().structure::<Tagged>("S");
    let source = "struct S { unsigned char tag; union { int real; unsigned char bytes[4]; }; };";
    cuda.refuses(source, &tagged, &["real is f32"])?;

    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct Wide {
        a: i32,
    }
    let source = "struct alignas(16) S { union { int a; double b[2]; }; };";
    let wide = for_cuda().structure::<Wide>("S");
    cuda.refuses(source, &wide, &["other_members_in_C"])
}

fn private_members_are_compared(context: &Context) -> Outcome {
    let cuda = Cuda::new(context)?;
    let assertions = for_cuda().structure::<Pair>("S");
    let class = |members: &str| {
        format!("class S {{ {members} public: __device__ float re() const {{ return re_; }} }};")
    };
    let source = class("float re_, im;");
    let has_access = "#if __CUDACC_VER_MAJOR__ < 13\n#error\n#endif\n";
    if build(&cuda.nvrtc, has_access)?.is_err() {
        let log = build(&cuda.nvrtc, &format!("{source}{assertions}"))?.unwrap_err();
        assert!(log.contains("too old") && log.contains("opaque"), "{log}");
        return Ok(());
    }
    cuda.accepts(&source, &assertions)?;
    cuda.refuses(&class("float im, re_;"), &assertions, &["re has offset 0"])?;
    cuda.refuses(&class("float re_; int im;"), &assertions, &["im is f32"])?;
    let padded = "class S { float start; unsigned char steps; };";
    cuda.refuses(padded, &for_cuda().structure::<Ramp>("S"), &["opaque"])
}

fn opaque_cures_what_cpp_cannot_tell(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Clone, Copy, Pod, Zeroable)]
    #[device_copy(opaque)]
    #[repr(C)]
    struct Whole([u32; 2]);

    let cuda = Cuda::new(context)?;
    let bit_fields = "struct S { unsigned id; unsigned kind : 3, more : 1; };";
    let words = ["bit-fields", "opaque"];
    cuda.refuses(bit_fields, &for_cuda().structure::<Flags>("S"), &words)?;
    let source = format!(
        "{bit_fields} class P {{ float start; unsigned char steps; }}; {}",
        kernel("S *, P")
    );
    let cured = for_cuda().kernel::<(DevicePtrMut<Whole>, Whole)>("k");
    cuda.accepts(&source, &cured)?;
    let longer = source.replace("float", "double");
    cuda.refuses(&longer, &cured, &["size 8 and alignment 4"])
}

fn files_of_any_release_build_together(context: &Context) -> Outcome {
    type Args<'a> = (
        DevicePtr<'a, Node<'a>>,
        Cached,
        DevicePtr<'a, f16>,
        Half2,
        Op,
        u128,
    );
    let header = Header::new(Dialect::Cuda).kernel::<Args>("k").to_string();
    let earlier = include_str!("../../../headers/assertions-1.cuh");
    let source = format!(
        "{header}struct ramp {{ float start; unsigned char steps; }};\n{}{earlier}{}",
        for_cuda().kernel::<Args>("k"),
        for_cuda().structure::<Ramp>("ramp")
    );
    Cuda::new(context)?.accepts(&source, &for_cuda().structure::<Cached>("Cached"))
}

fn empty_classes_and_bindgen_s_types_are_accepted(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Less;
    structs! {
        Args { less: Less, count: i32 }
        Bound { _address: u8 }
        Outer { id: i32, __bindgen_anon_1: Ramp }
    }
    let cuda = Cuda::new(context)?;
    let source = r#"
        struct Less { __device__ bool operator()(int a, int b) const { return a < b; } };
        struct Outer { int id; struct { float start; unsigned char steps; }; };
        extern "C" __global__ void with(Less, int) {}
        extern "C" __global__ void without(int) {}
    "#;
    let assertions = for_cuda()
        .kernel::<Args>("with")
        .kernel::<Args>("without")
        .structure::<Bound>("Less")
        .structure::<Outer>("Outer");
    cuda.accepts(source, &assertions)?;
    let filled = source.replace("Less { ", "Less { char state; ");
    let only_kernel = for_cuda().kernel::<Args>("with");
    cuda.refuses(&filled, &only_kernel, &["parameter 'less'"])?;
    let grown = source.replace("steps;", "steps, more;");
    cuda.refuses(&grown, &assertions, &["Outer has other members"])
}

fn a_large_file_checks_a_struct_once(context: &Context) -> Outcome {
    let nvrtc = Cuda::new(context)?.nvrtc;
    let mut source = String::from("struct A { float re, im; }; struct B { float re, im; };\n");
    let mut assertions = for_cuda();
    let mut sizes = Vec::new();
    for index in 0..80 {
        let name = format!("k{index}");
        source += &format!("extern \"C\" __global__ void {name}(A, A, A, A);\n");
        assertions = assertions.kernel::<(Pair, Pair, Pair, Pair)>(name);
        if index % 40 == 39 {
            sizes.push(assertions.to_string().len());
        }
    }
    assert!(sizes[1] - sizes[0] < sizes[0] / 2, "{sizes:?}");

    source += &kernel("B");
    let assertions = assertions.kernel::<(Pair,)>("k");
    let log = build(&nvrtc, &format!("{source}{assertions}"))?.unwrap_err();
    assert!(log.contains("'k'") && log.contains("::structure"), "{log}");
    let cured = assertions.structure::<Pair>("B");
    assert_eq!(build(&nvrtc, &format!("{source}{cured}"))?, Ok(()));
    Ok(())
}

fn rare_types_are_accepted_as_at_a_load(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Clone, Copy, Pod, Zeroable)]
    #[repr(C)]
    #[device_copy(opaque)]
    struct Code(u64);
    type Args<'a, Handle> = (DevicePtr<'a, Handle>, DevicePtrMut<'a, u8>, Code, u16, u32);

    let cuda = Cuda::new(context)?;
    let parameters = "const Secret *, Shape *, float (*)(float), char16_t, char32_t";
    let types = "struct Secret; struct Shape { __device__ virtual int area() = 0; };";
    let source = format!("{types}\n{}", kernel(parameters));
    cuda.accepts(&source, &for_cuda().kernel::<Args<()>>("k"))?;
    cuda.refuses(
        &source,
        &for_cuda().kernel::<Args<u32>>("k"),
        &["parameter '0'"],
    )
}
