//! CUDA's `extern __shared__` arrays, against the `Local` of a signature.

use devcopy::vector::cuda::Float4;
use devcopy::{
    Compiler, Context, DeviceCopy, Dialect, Error, GlobalMut, Local, Options, UnsafeKernel,
};

use super::{compiler, differs, is_cuda};
use crate::harness::{Outcome, refused, require};

tests![
    a_tile_is_found_however_it_is_written,
    a_kernel_answers_only_for_its_own_tiles,
    bytes_on_either_side_suit_any_type,
    the_element_of_a_tile_is_compared_as_any_type,
    ptx_shows_that_a_kernel_needs_a_local,
];

type Without<'a> = (GlobalMut<'a, f32>,);
type With<'a, T> = (GlobalMut<'a, f32>, Local<T>);

const SOURCE: &str = r#"
#include "tiles.h"
#define READ(type, name) extern __shared__ type name[]; *out += name[threadIdx.x]
#define KERNEL(name) __global__ void name(float *out)
typedef double real;
extern __shared__ real outside[];
namespace { extern __shared__ volatile double unnamed[]; }
__device__ __noinline__ float deep() { extern __shared__ double called[]; return called[1]; }
__device__ __noinline__ float shallow() { return deep() + 1; }
__device__ float first() { extern __shared__ double pointed[]; return pointed[1]; }
__device__ float second() { return 2; }
__device__ float (*table[])() = {first, second};

KERNEL(own) { extern __shared__ double tile[]; *out = tile[threadIdx.x]; }
KERNEL(in_function) { *out = shallow(); }
KERNEL(in_file) { *out = outside[threadIdx.x]; }
KERNEL(in_namespace) { *out = unnamed[threadIdx.x]; }
KERNEL(in_header) { *out = Tile<double>::get()[threadIdx.x]; }
KERNEL(in_macro) { READ(double, expanded); }
KERNEL(by_pointer) { *out = table[threadIdx.x](); }
KERNEL(twice) { READ(double, one); READ(double, two); }
template <class T> KERNEL(generic) { READ(T, typed); }
template __global__ void generic<double>(float *);

KERNEL(none) { *out = 1; }
KERNEL(fixed) { __shared__ double all[4]; all[threadIdx.x] = *out; __syncthreads(); *out = all[1]; }
template <bool uses> KERNEL(optional) { if (uses) { READ(double, maybe); } }
template __global__ void optional<false>(float *);
KERNEL(floats) { READ(float, smem); }
KERNEL(register_of_its_name) { asm volatile("{ .reg .f32 tile; mov.f32 %0, tile; }" : "=f"(*out)); }

enum class byte : unsigned char {};
KERNEL(chars) { READ(char, raw); }
KERNEL(enumerated) { extern __shared__ __align__(16) byte room[]; *out = *(float *)room; }
KERNEL(bytes_and_doubles) { READ(unsigned char, more); READ(double, one); }
KERNEL(mixed) { READ(double, one); READ(float, smem); }

struct Pair { float key; int value; };
KERNEL(pairs) { extern __shared__ Pair sorted[]; *out = sorted[threadIdx.x].key; }
class Owner {
    struct Hidden { float key; int value; };
public:
    static __device__ float read() { extern __shared__ Hidden hidden[]; return hidden[1].key; }
};
enum Side { LEFT = 1, RIGHT = 0 };
KERNEL(is_private) { *out = Owner::read(); }
KERNEL(sides) { READ(Side, chosen); }
KERNEL(vectors) { extern __shared__ float4 wide[]; *out = wide[threadIdx.x].x; }
KERNEL(rows) { extern __shared__ float matrix[][33]; *out = matrix[threadIdx.x][1]; }
"#;

const HEADER: &str = "template <class T> struct Tile {
    static __device__ T *get() { extern __shared__ T memory[]; return memory; }
};";

fn check<A: DeviceCopy>(compiler: &Compiler, name: &str) -> Result<(), Error> {
    compiler.check_kernel::<A>(SOURCE, name, &Options::new().header("tiles.h", HEADER))
}

fn a_tile_is_found_however_it_is_written(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    for name in [
        "own",
        "in_function",
        "in_file",
        "in_namespace",
        "in_header",
        "in_macro",
        "by_pointer",
        "twice",
        "generic<double>",
    ] {
        refused(
            check::<Without>(&compiler, name),
            &["extern __shared__", "`Local<f64>`"],
        );
        differs(
            check::<With<f32>>(&compiler, name),
            "1",
            &["Local<f32>", "`Local<f64>`"],
        );
        check::<With<f64>>(&compiler, name)?;
        check::<With<u8>>(&compiler, name)?;
    }
    Ok(())
}

fn a_kernel_answers_only_for_its_own_tiles(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    for name in ["none", "fixed", "optional<false>", "register_of_its_name"] {
        check::<Without>(&compiler, name)?;
    }
    // Debug data names the tiles too.
    let options = Options::new()
        .header("tiles.h", HEADER)
        .flag(Dialect::Cuda, "-G");
    compiler.check_kernel::<Without>(SOURCE, "none", &options)?;
    refused(
        compiler.check_kernel::<Without>(SOURCE, "in_header", &options),
        &["memory[]"],
    );
    // Room that a kernel does not use harms nothing.
    check::<With<f32>>(&compiler, "none")?;
    check::<With<f32>>(&compiler, "floats")?;
    check::<(Local<f32>, GlobalMut<f32>)>(&compiler, "floats")?;
    Ok(())
}

fn bytes_on_either_side_suit_any_type(context: &Context) -> Outcome {
    let compiler = compiler(context, Dialect::Cuda)?;
    for name in ["chars", "enumerated", "bytes_and_doubles"] {
        refused(check::<Without>(&compiler, name), &["extern __shared__"]);
        check::<With<f64>>(&compiler, name)?;
    }
    differs(
        check::<With<f32>>(&compiler, "bytes_and_doubles"),
        "1",
        &["double"],
    );
    refused(check::<Without>(&compiler, "mixed"), &["`Local<u8>`"]);
    differs(
        check::<With<f32>>(&compiler, "mixed"),
        "1",
        &["`Local<u8>`"],
    );
    differs(
        check::<With<f64>>(&compiler, "mixed"),
        "1",
        &["`Local<u8>`"],
    );
    check::<With<u8>>(&compiler, "mixed")?;
    Ok(())
}

fn the_element_of_a_tile_is_compared_as_any_type(context: &Context) -> Outcome {
    structs! {
        Pair { key: f32, value: i32 }
        Key { key: f32 }
        Floats { key: f32, value: f32 }
    }
    #[derive(DeviceCopy)]
    #[repr(u32)]
    #[expect(dead_code, reason = "only the description is used")]
    enum Side {
        Left,
        Right,
    }

    let compiler = compiler(context, Dialect::Cuda)?;
    differs(check::<With<Key>>(&compiler, "pairs"), "1", &["value"]);
    check::<With<Pair>>(&compiler, "is_private")?;
    differs(
        check::<With<Floats>>(&compiler, "is_private"),
        "1.value",
        &["int"],
    );
    refused(check::<With<Side>>(&compiler, "sides"), &["LEFT"]);
    check::<With<i32>>(&compiler, "sides")?;
    check::<With<Float4>>(&compiler, "vectors")?;
    differs(check::<With<f32>>(&compiler, "vectors"), "1", &["float4"]);
    check::<With<Pair>>(&compiler, "pairs")?;
    differs(
        check::<With<Floats>>(&compiler, "pairs"),
        "1.value",
        &["int"],
    );
    check::<With<[f32; 33]>>(&compiler, "rows")?;
    differs(check::<With<[f32; 32]>>(&compiler, "rows"), "1", &["33"]);
    Ok(())
}

fn ptx_shows_that_a_kernel_needs_a_local(context: &Context) -> Outcome {
    require(is_cuda(context), "CUDA")?;
    require(
        context.device().compute_capability() >= Some((7, 5)),
        "sm_75 or later",
    )?;
    let source = r#"extern "C" __global__ void test(float *out) {
        extern __shared__ float tile[];
        tile[threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = tile[1 - threadIdx.x];
    }"#;
    let options = Options::new().group(2);
    // No NVRTC knows this architecture, so the binary is PTX.
    let ptx = Compiler::cuda(79)?.binary::<With<f32>>(source, "test", &options)?;
    // SAFETY: the binary is what the compiler wrote.
    let without = unsafe { UnsafeKernel::<Without>::binary(context, &ptx.bytes, "test", &options) };
    refused(without, &["extern __shared__", "`Local`"]);
    // SAFETY: as above.
    let with = unsafe { UnsafeKernel::<With<f32>>::binary(context, &ptx.bytes, "test", &options) }?;
    let queue = context.queue()?;
    let mut out = context.buffer(2)?;
    // SAFETY: each of the two work-items has an element of the view and of the tile.
    unsafe { with.launch(&queue, 2, (out.view_mut(), Local::new(2))) }?;
    assert_eq!(out.to_vec()?, [1.0, 0.0]);
    Ok(())
}
