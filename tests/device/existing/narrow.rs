//! Kernels that take narrow floats, their vectors and 128-bit integers.

use devcopy::vector::cuda::{Bfloat162, Fp8x2E4M3, Fp8x2E5M2, Fp8x4E4M3, Fp8x4E5M2};
use devcopy::vector::{Half2, Half3, Half4, Half8, Half16, Ushort4};
use devcopy::{
    Assertions, Context, DeviceCopy, Dialect, Fp8E4M3, Fp8E5M2, Global, GlobalMut, Options, bf16,
    declare, f16,
};

use super::{check_kernel, check_struct, compiler, compilers, differs, is_cuda, load};
use crate::harness::{Outcome, refused, require};

tests![
    opencls_half_vectors_are_told_apart,
    opencls_half_vectors_compute,
    cudas_narrow_floats_are_told_apart,
    cudas_narrow_floats_compute,
    integers_of_128_bits_are_told_apart,
    integers_of_128_bits_compute,
    generated_declarations_match_their_own_types,
];

const FP16: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
const HEADERS: &str = "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n#include <cuda_fp8.h>\n";

type To<'a, T> = (GlobalMut<'a, T>,);

fn require_opencl_halves(context: &Context) -> Outcome {
    require(context.device().has_extension("cl_khr_fp16"), "cl_khr_fp16")
}

fn opencls_half_vectors_are_told_apart(context: &Context) -> Outcome {
    require_opencl_halves(context)?;
    let compiler = context.compiler();
    structs! { Mixed { tag: u8, a: Half2, b: Half3, c: [Half4; 2], d: Half8, e: Half16 } }
    let mixed = "typedef struct { uchar tag; half2 a; half3 b; half4 c[2]; half8 d; half16 e; } S;";
    check_struct::<Mixed>(&compiler, &format!("{FP16}{mixed}"))?;
    let exported = Assertions::new(Dialect::OpenCl).structure::<Mixed>("S");
    compiler.kernel_names(&format!("{FP16}{mixed}\n{exported}"), &Options::new())?;

    let check = "global half4 *p";
    differs(
        check_kernel::<To<Ushort4>>(&compiler, FP16, check),
        "0",
        &["half4", "`vector::Half4`"],
    );
    differs(
        check_kernel::<To<Half3>>(&compiler, FP16, check),
        "0",
        &["half4", "`vector::Half4`"],
    );
    check_kernel::<To<Half4>>(&compiler, FP16, check)?;
    differs(
        check_kernel::<To<Half4>>(&compiler, FP16, "global ushort4 *p"),
        "0",
        &["ushort4"],
    );
    Ok(())
}

fn opencls_half_vectors_compute(context: &Context) -> Outcome {
    require_opencl_halves(context)?;
    let source = "kernel void test(global half4 *out, global const half8 *in, half2 by) {
        float4 upper = vload_half4(1, (global const half *)in);
        vstore_half4(upper * vload_half(1, (const half *)&by), 0, (global half *)out);
    }";
    type Arguments<'a> = (GlobalMut<'a, Half4>, Global<'a, Half8>, Half2);
    let kernel = load::<Arguments>(context, &format!("{FP16}{source}"), &Options::new())?;
    let input = context.buffer_from(&[Half8::from([0, 1, 2, 3, 4, 5, 6, 7_u8].map(f16::from))])?;
    let mut out = context.buffer(1)?;
    let by = Half2::from([9, 3_u8].map(f16::from));
    kernel.launch(&context.queue()?, 1, (out.view_mut(), input.view(), by))?;
    assert_eq!(
        out.to_vec()?,
        [Half4::from([12, 15, 18, 21_u8].map(f16::from))]
    );
    Ok(())
}

fn cudas_narrow_floats_are_told_apart(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    structs! {
        Mixed {
            a: Fp8E4M3, b: Half2, c: Fp8E5M2, d: [Bfloat162; 2],
            e: Fp8x2E4M3, f: Fp8x4E4M3, g: Fp8x2E5M2, h: Fp8x4E5M2
        }
    }
    let mixed = "struct S {
        __nv_fp8_e4m3 a; half2 b; __nv_fp8_e5m2 c; __nv_bfloat162 d[2];
        __nv_fp8x2_e4m3 e; __nv_fp8x4_e4m3 f; __nv_fp8x2_e5m2 g; __nv_fp8x4_e5m2 h;
    };";
    check_struct::<Mixed>(&compiler, &format!("{HEADERS}{mixed}"))?;
    let exported = Assertions::new(Dialect::Cuda).structure::<Mixed>("S");
    compiler.kernel_names(&format!("{HEADERS}{mixed}\n{exported}"), &Options::new())?;

    // Each mistake is mended as its error suggests, until the kernel passes.
    let list = "__nv_fp8_e5m2 *a, __nv_fp8x4_e4m3 b, __nv_bfloat162 c, __half2 d";
    macro_rules! check {
        ($A:ty, $($Rest:ty),*) => {
            check_kernel::<(GlobalMut<$A>, $($Rest),*)>(&compiler, HEADERS, list)
        };
    }
    differs(
        check!(Fp8E4M3, Fp8x4E5M2, Half2, Bfloat162),
        "0",
        &["__nv_fp8_e5m2", "`Fp8E5M2`"],
    );
    let words = ["__nv_fp8x4_e4m3", "`vector::cuda::Fp8x4E4M3`"];
    differs(check!(Fp8E5M2, Fp8x4E5M2, Half2, Bfloat162), "1", &words);
    let words = ["__nv_bfloat162", "`vector::cuda::Bfloat162`"];
    differs(check!(Fp8E5M2, Fp8x4E4M3, Half2, Bfloat162), "2", &words);
    differs(
        check!(Fp8E5M2, Fp8x4E4M3, Bfloat162, Bfloat162),
        "3",
        &["__half2", "Half2`"],
    );
    check!(Fp8E5M2, Fp8x4E4M3, Bfloat162, Half2)?;

    // CUDA 12.8 added this format of scales.
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Scales<'a>(#[device_copy(opaque)] GlobalMut<'a, u8>);
    let scale = "struct __nv_fp8_e8m0 { unsigned char __x; };";
    let list = "__nv_fp8_e8m0 *p";
    differs(
        check_kernel::<To<Fp8E4M3>>(&compiler, scale, list),
        "0",
        &["opaque"],
    );
    check_kernel::<Scales>(&compiler, scale, list)?;
    Ok(())
}

/// CUDA's own conversions must agree with the host's.
fn cudas_narrow_floats_compute(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Convert<'a> {
        input: Global<'a, f32>,
        e4m3: GlobalMut<'a, Fp8E4M3>,
        e5m2: GlobalMut<'a, Fp8E5M2>,
        lanes: GlobalMut<'a, f32>,
        halves: Half2,
        brains: Bfloat162,
        four: Fp8x4E4M3,
        two: Fp8x2E5M2,
    }
    let source = HEADERS.to_owned()
        + "extern \"C\" __global__ void test(
            const float *input, __nv_fp8_e4m3 *e4m3, __nv_fp8_e5m2 *e5m2, float *lanes,
            __half2 halves, __nv_bfloat162 brains, __nv_fp8x4_e4m3 four, __nv_fp8x2_e5m2 two) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            e4m3[i] = __nv_fp8_e4m3(input[i]);
            e5m2[i] = __nv_fp8_e5m2(input[i]);
            if (i) return;
            lanes[0] = __high2float(halves);
            lanes[1] = __high2float(brains);
            lanes[2] = static_cast<float4>(four).z;
            lanes[3] = static_cast<float2>(two).y;
        }";
    if !is_cuda(context) {
        compiler.check_kernel::<Convert>(&source, "test", &Options::new())?;
    }
    require(
        is_cuda(context),
        "CUDA to run the kernel, which has passed its checks",
    )?;

    let all = (0..1024).map(|index| f16::from_bits(index << 6).to_f32());
    let values: Vec<_> = all.filter(|value| !value.is_nan()).collect();
    let input = context.buffer_from(&values)?;
    let mut e4m3 = context.buffer(values.len())?;
    let mut e5m2 = context.buffer(values.len())?;
    let mut lanes = context.buffer(4)?;
    let arguments = Convert {
        input: input.view(),
        e4m3: e4m3.view_mut(),
        e5m2: e5m2.view_mut(),
        lanes: lanes.view_mut(),
        halves: [1.0, 2.5].map(f16::from_f32).into(),
        brains: [3.0, 4.5].map(bf16::from_f32).into(),
        four: [5.0, 6.0, 7.5, 8.0].map(Fp8E4M3::from_f32).into(),
        two: [10.0, 12.0].map(Fp8E5M2::from_f32).into(),
    };
    let kernel = load::<Convert>(context, &source, &Options::new())?;
    kernel.launch(&context.queue()?, values.len(), arguments)?;
    assert_eq!(lanes.to_vec()?, [2.5, 4.5, 7.5, 12.0]);
    for (value, found) in values.iter().zip(e4m3.to_vec()?) {
        assert_eq!(found, Fp8E4M3::from_f32(*value), "{value}");
    }
    for (value, found) in values.iter().zip(e5m2.to_vec()?) {
        assert_eq!(found, Fp8E5M2::from_f32(*value), "{value}");
    }
    Ok(())
}

/// OpenCL C has no `__int128`, but PoCL's compiler does.
fn is_pocl(context: &Context) -> bool {
    context.device().platform().contains("Portable Computing")
}

fn integers_of_128_bits_are_told_apart(context: &Context) -> Outcome {
    structs! { Wide { tag: u8, sum: i128 } }
    structs! { Unsigned { tag: u8, sum: u128 } }
    let compiler = if is_pocl(context) {
        context.compiler()
    } else {
        compiler(context, Dialect::Cuda)?
    };
    let wide = "typedef struct { uchar tag; __int128 sum; } S;";
    differs(
        check_struct::<Unsigned>(&compiler, wide),
        "sum",
        &["__int128", "`i128`"],
    );
    check_struct::<Wide>(&compiler, wide)?;
    let list = "global unsigned __int128 *p";
    differs(
        check_kernel::<To<i128>>(&compiler, "", list),
        "0",
        &["__int128", "`u128`"],
    );
    differs(
        check_kernel::<To<u64>>(&compiler, "", list),
        "0",
        &["__int128", "`u128`"],
    );
    check_kernel::<To<u128>>(&compiler, "", list)?;
    // NVRTC 11 refuses this flag if it comes twice.
    let options = Options::new().flag(Dialect::Cuda, "--device-int128");
    compiler.check_struct::<u128>("typedef unsigned __int128 S;", "S", &options)?;
    Ok(())
}

fn integers_of_128_bits_compute(context: &Context) -> Outcome {
    let has_them = is_cuda(context) || is_pocl(context);
    require(has_them, "a compiler that is known to have `__int128`")?;
    let source = "kernel void test(global unsigned __int128 *p, global const __int128 *add) {
        p[1] = p[0] * 3 + *add;
    }";
    let kernel = load::<(GlobalMut<u128>, Global<i128>)>(context, source, &Options::new())?;
    let start = u128::from(u64::MAX) << 7;
    let mut numbers = context.buffer_from(&[start, 0])?;
    let add = context.buffer_from(&[-1 << 65])?;
    kernel.launch(&context.queue()?, 1, (numbers.view_mut(), add.view()))?;
    assert_eq!(numbers.to_vec()?, [start, start * 3 - (1 << 65)]);
    Ok(())
}

fn generated_declarations_match_their_own_types(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[device_copy(c_name = "S")]
    #[repr(C)]
    struct All<Fp8 = Fp8E4M3, Pair = Half2> {
        a: Fp8,
        b: Pair,
        c: (Fp8E5M2, Half3, Half16, Bfloat162, Fp8x2E4M3, Fp8x4E5M2),
        d: u128,
        e: i128,
    }
    for compiler in compilers(context)? {
        let source = declare::<All>(compiler.dialect()) + "typedef S_Fp8E4M3_Half2 S;";
        let options = Options::new();
        compiler.check_struct::<All>(&source, "S", &options)?;
        differs(
            compiler.check_struct::<All<Fp8E5M2>>(&source, "S", &options),
            "a",
            &[],
        );
        let swapped = compiler.check_struct::<All<Fp8E4M3, Bfloat162>>(&source, "S", &options);
        differs(swapped, "b.x", &[]);

        let assertions = || Assertions::new(compiler.dialect());
        let build =
            |text: Assertions| compiler.kernel_names(&format!("{source}\n{text}"), &options);
        build(assertions().structure::<All>("S"))?;
        refused(
            build(assertions().structure::<All<Fp8E5M2>>("S")),
            &["Fp8E5M2"],
        );
        refused(
            build(assertions().structure::<All<Fp8E4M3, Bfloat162>>("S")),
            &["in Rust"],
        );
    }
    Ok(())
}
