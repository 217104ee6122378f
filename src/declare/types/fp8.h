#ifdef __CUDACC__
#define DEVCOPY_INLINE static inline __device__
#else
#define DEVCOPY_INLINE static inline
#endif
DEVCOPY_INLINE float SELF_to_float(SELF value) {
    unsigned int magnitude = value.bits & 0x7fu;
    union { unsigned int bits; float real; } wide = { (magnitude << (23 - MANTISSA)) + ((127u - BIAS) << 23) };
    if (magnitude >> MANTISSA == 0) wide.real = (float)magnitude * (1.0f / (1 << (BIAS - 1 + MANTISSA)));
    if (magnitude > GREATEST) wide.bits = magnitude == 0x7cu ? 0x7f800000u : 0x7fc00000u;
    wide.bits |= (value.bits & 0x80u) << 24;
    return wide.real;
}
/* Rounds to nearest, ties to even. Too great a magnitude becomes the greatest finite one. A NaN stays one. */
DEVCOPY_INLINE SELF SELF_from_float(float value) {
    union { float real; unsigned int bits; } wide = { value };
    unsigned int magnitude = wide.bits & 0x7fffffffu, exponent = magnitude >> 23, least = 128u - BIAS;
    unsigned int steps = exponent > least ? exponent - least : 0u;
    unsigned int dropped = 23 - MANTISSA + least + steps - exponent;
    unsigned int shift = dropped < 25u ? dropped : 25u, digits = (magnitude & 0x7fffffu) | 0x800000u;
    unsigned int units = (digits + (1u << (shift - 1u)) - 1u + ((digits >> shift) & 1u)) >> shift;
    unsigned int rounded = (steps << MANTISSA) + units;
    unsigned int finite = (rounded < GREATEST ? rounded : GREATEST) | ((wide.bits >> 24) & 0x80u);
    SELF result = { (unsigned char)(magnitude > 0x7f800000u ? 0x7fu : finite) };
    return result;
}
#undef DEVCOPY_INLINE
