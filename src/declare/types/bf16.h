#ifdef __CUDACC__
#define DEVCOPY_INLINE static inline __device__
#else
#define DEVCOPY_INLINE static inline
#endif
DEVCOPY_INLINE float SELF_to_float(SELF value) {
    union { unsigned int bits; float real; } wide = { (unsigned int)value.bits << 16 };
    return wide.real;
}
/* Rounds to nearest, ties to even. A NaN stays one. */
DEVCOPY_INLINE SELF SELF_from_float(float value) {
    union { float real; unsigned int bits; } wide = { value };
    unsigned int high = wide.bits >> 16, is_nan = (wide.bits & 0x7fffffffu) > 0x7f800000u;
    SELF result = { (unsigned short)(is_nan ? high | 0x40u : (wide.bits + 0x7fffu + (high & 1u)) >> 16) };
    return result;
}
#undef DEVCOPY_INLINE
