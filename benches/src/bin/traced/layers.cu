// The kernels of examples/layers. Each block has one row. A thread counts its elements first, so
// that its loops unroll into loads with no branch between them.

#define STRIPE \
    x += blockIdx.x * width + threadIdx.x; \
    y += blockIdx.x * width + threadIdx.x; \
    const int len = (width + BLOCK - 1 - threadIdx.x) / BLOCK
#define PRAGMA(text) _Pragma(#text)
#define UNROLLED(times) PRAGMA(unroll times)
#define EACH(k) UNROLLED(UNROLL) for (int k = 0; k < len * BLOCK; k += BLOCK)

#ifdef SOFTMAX
RUN(const float *__restrict__ x, float *__restrict__ y, uint width) {
    STRIPE;
    float own_max = -3.40282347e38f, own_sum = 0;
    EACH(k) {
        const float next_max = fmaxf(own_max, x[k]);
        own_sum = own_sum * expf(own_max - next_max) + expf(x[k] - next_max);
        own_max = next_max;
    }
    const float max = MAX_FOR_ALL(own_max);
    const float scale = 1 / SUM_FOR_ALL(own_sum * expf(own_max - max));
    EACH(k) y[k] = expf(x[k] - max) * scale;
}
#endif

#ifdef LAYER_NORM
RUN(const float *__restrict__ x, float *__restrict__ y, uint width,
    const float *__restrict__ weight, const float *__restrict__ bias) {
    STRIPE;
    weight += threadIdx.x;
    bias += threadIdx.x;
    float sum = 0, squares = 0;
    EACH(k) sum += x[k];
    const float mean = SUM_FOR_ALL(sum) / width;
    EACH(k) squares += (x[k] - mean) * (x[k] - mean);
    const float scale = rsqrtf(SUM_FOR_ALL(squares) / width + 1e-5f);
    EACH(k) y[k] = (x[k] - mean) * scale * weight[k] + bias[k];
}
#endif
