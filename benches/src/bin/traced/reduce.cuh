// Reductions over a block of BLOCK threads: shuffles in each warp, and then over the warps' totals.
// Each call has shared memory of its own, named by `Id`, so one barrier is enough.

struct Add { __device__ float operator()(float a, float b) const { return a + b; } };
struct Max { __device__ float operator()(float a, float b) const { return fmaxf(a, b); } };

template <int Lanes, class Op> __device__ __forceinline__ float warp_reduce(float value, Op op) {
#pragma unroll
    for (int mask = Lanes / 2; mask > 0; mask /= 2)
        value = op(value, __shfl_xor_sync(0xffffffffu, value, mask));
    return value;
}

// Every thread gets the total if `ForAll`, and otherwise only the threads of the first warp do.
template <int Id, bool ForAll, class Op>
__device__ __forceinline__ float block_reduce(float value, Op op) {
    __shared__ float totals[BLOCK / 32];
    value = warp_reduce<32>(value, op);
    if (threadIdx.x % 32 == 0) totals[threadIdx.x / 32] = value;
    __syncthreads();
    if (ForAll || threadIdx.x < 32)
        value = warp_reduce<BLOCK / 32>(totals[threadIdx.x % (BLOCK / 32)], op);
    return value;
}

#define SUM_FOR_FIRST(value) block_reduce<__LINE__, false>(value, Add())
#define SUM_FOR_ALL(value) block_reduce<__LINE__, true>(value, Add())
#define MAX_FOR_ALL(value) block_reduce<__LINE__, true>(value, Max())
#define RUN KERNEL void __launch_bounds__(BLOCK) run

