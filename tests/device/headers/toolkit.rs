//! The CUDA toolkit's headers, found with no set-up. These tests fail if they are not installed.

use devcopy::{Context, GlobalMut, Options};

use super::standard::STANDARD;
use super::{Args, nvrtc, run_cuda};
use crate::harness::{Outcome, load};

tests![
    small_floats_and_groups_build,
    cub_builds,
    cuda_std_and_the_standard_headers_agree,
    small_floats_compute_right,
    cooperative_groups_compute_right,
    cub_computes_right,
    a_functor_kernel_may_use_the_toolkit,
];

const SMALL_FLOATS: &str = r#"
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>
extern "C" __global__ void test(float *out) {
    nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> tile;
    nvcuda::wmma::fill_fragment(tile, 5);
    if (threadIdx.x) return;
    out[0] = __half2float(__hadd(__float2half(2048 + out[0]), __float2half(3)));
    out[1] = __bfloat162float(__float2bfloat16(259 + out[1]));
    out[2] = float(__nv_fp8_e4m3(19.5f + out[2]));
    out[3] = tile.x[0];
}"#;

const GROUPS: &str = r#"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
extern "C" __global__ void test(float *out) {
    auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    int sum = cg::reduce(tile, (int)threadIdx.x, cg::plus<int>());
    if (tile.thread_rank() == 0) out[tile.meta_group_rank()] = sum;
}"#;

const CUB: &str = r#"
#include <cub/cub.cuh>
extern "C" __global__ void test(float *out) {
    using Reduce = cub::BlockReduce<int, 128>;
    __shared__ Reduce::TempStorage storage;
    int sum = Reduce(storage).Sum((int)threadIdx.x);
    if (threadIdx.x == 0) *out = sum;
}"#;

fn check(context: &Context, source: &str) -> Outcome {
    Ok(nvrtc(context)?.check_kernel::<Args>(source, "test", &Options::new())?)
}

fn small_floats_and_groups_build(context: &Context) -> Outcome {
    check(context, SMALL_FLOATS)?;
    check(context, GROUPS)
}

fn cub_builds(context: &Context) -> Outcome {
    check(context, CUB)
}

fn cuda_std_and_the_standard_headers_agree(context: &Context) -> Outcome {
    let headers = "type_traits cstdint cstddef climits cfloat limits cmath utility".split(' ');
    let head: String = headers
        .map(|name| format!("#include <cuda/std/{name}>\n"))
        .collect();
    let tail = "#include <array>\n#include <complex>\n#include <functional>\n#include <tuple>\n\
                SAME(std::int64_t, cuda::std::int64_t);\n\
                SAME(std::uintptr_t, cuda::std::uintptr_t);\n\
                HOLDS(std::get<1>(std::make_tuple(1, 2)) == std::array<int, 2>().size());\n\
                HOLDS(std::plus<int>()(1, 2) == std::complex<float>(3, 4).real());";
    check(context, &format!("{head}{STANDARD}{tail}"))?;
    check(context, &format!("{STANDARD}{head}{tail}"))
}

fn small_floats_compute_right(context: &Context) -> Outcome {
    let out = run_cuda(context, SMALL_FLOATS, 32, 4)?;
    assert_eq!(out, [2052.0, 260.0, 20.0, 5.0]);
    Ok(())
}

fn cooperative_groups_compute_right(context: &Context) -> Outcome {
    assert_eq!(run_cuda(context, GROUPS, 64, 2)?, [496.0, 1520.0]);
    Ok(())
}

fn cub_computes_right(context: &Context) -> Outcome {
    assert_eq!(run_cuda(context, CUB, 128, 1)?, [8128.0]);
    Ok(())
}

fn a_functor_kernel_may_use_the_toolkit(context: &Context) -> Outcome {
    // On another device, `DEVCOPY_CHECK_CUDA` has NVRTC compile the source too.
    nvrtc(context)?;
    let source = "#ifdef DEVCOPY_CUDA
                  #include <cooperative_groups.h>
                  #include <cub/block/block_scan.cuh>
                  #include <cuda_fp16.h>
                  #include <math.h>
                  #include <sys/types.h>
                  #define ROUNDED __half2float(__float2half(M_PI))
                  #else
                  #define ROUNDED 3.140625f
                  #endif
                  DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->ptr[0] = ROUNDED; }";
    let kernel = load::<GlobalMut<f32>>(context, source, &Options::new())?;
    let queue = context.queue()?;
    let mut out = context.buffer_from(&[0.0])?;
    kernel.launch(&queue, 1, out.view_mut())?;
    assert_eq!(out.to_vec()?, [3.140625]);
    Ok(())
}
