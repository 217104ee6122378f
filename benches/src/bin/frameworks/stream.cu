// BabelStream's five operations in plain CUDA. `BODY` is one of the first four.
#ifdef BODY
KERNEL void run(double *RESTRICT out, const double *RESTRICT x, const double *RESTRICT y, uint len) {
    WAIT;
    const double scalar = 0.4;
    uint i = ID;
    if (i < len) out[i] = BODY;
}
#else
KERNEL void run(double *RESTRICT out, const double *RESTRICT x, const double *RESTRICT y, uint len) {
    WAIT;
    __shared__ double sums[8];
    double sum = 0;
    for (uint i = ID; i < len; i += gridDim.x * blockDim.x) sum += x[i] * y[i];
    for (int delta = 16; delta > 0; delta /= 2) sum += __shfl_down_sync(~0u, sum, delta);
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (int warp = 1; warp < 8; warp++) sum += sums[warp];
    out[blockIdx.x] = sum;
}
#endif
