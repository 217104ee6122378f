/* Fast maths. CUDA gets all of it from `--use_fast_math`. */
#ifdef DEVCOPY_CUDA
#define devcopy_fast(name) name
#else
#pragma OPENCL FP_CONTRACT ON
/* Clang then fuses across statements too. */
#pragma clang fp contract(fast)
#define devcopy_fast(name) devcopy_fast_##name
/* The `native_` functions take only floats. */
#define DEVCOPY_FAST(real, name, callee) \
    static inline real __attribute__((overloadable)) name(real x) { return callee(x); }
#ifdef cl_khr_fp64
#define DEVCOPY_NATIVE(name) \
    DEVCOPY_FAST(float, devcopy_fast_##name, native_##name) \
    DEVCOPY_FAST(double, devcopy_fast_##name, name)
#else
#define DEVCOPY_NATIVE(name) DEVCOPY_FAST(float, devcopy_fast_##name, native_##name)
#endif
DEVCOPY_NATIVE(cos) DEVCOPY_NATIVE(sin) DEVCOPY_NATIVE(tan)
DEVCOPY_NATIVE(exp) DEVCOPY_NATIVE(exp2)
DEVCOPY_NATIVE(log) DEVCOPY_NATIVE(log2) DEVCOPY_NATIVE(log10)
DEVCOPY_NATIVE(sqrt) DEVCOPY_NATIVE(rsqrt)
#endif
