#ifdef __CUDACC__
static inline __device__ float SELF_to_float(SELF value) {
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(value.bits));
    return result;
}
static inline __device__ SELF SELF_from_float(float value) {
    SELF result;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
    return result;
}
#endif
